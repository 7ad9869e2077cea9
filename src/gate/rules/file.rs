//! Reads a rules file. It is read strictly, since a misread rule is a false pass.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use strum::VariantNames;

use crate::compare::select::Selector;
use crate::compare::table::Each;
use crate::compare::values::Statistic;
use crate::formula::ast::{DURATION, Formula};
use crate::formula::operator::Reduction;
use crate::gate::rules::limits::{Limits, Tolerance};
use crate::gate::rules::{Equals, Rule, Rules};
use crate::gpu::arch::{ARCHS, is_arch_name};
use crate::util::csv::number;
use crate::util::error::{Error, Result};
use crate::util::escape::{printable, quote};
use crate::util::wording::{list_inline, suggestion};
use crate::util::yaml;
use crate::util::yaml::{Entry, Yaml};

pub fn load(path: &Path) -> Result<Rules> {
    read(path, &yaml::load(path)?)
}

pub fn read(path: &Path, document: &Yaml) -> Result<Rules> {
    let file = Mapping::new(path, document, &FILE_KEYS)?;
    let skip = file.skip()?.unwrap_or(0);
    let nodes = document.get("rules").map(Yaml::items).unwrap_or_default();
    if nodes.is_empty() {
        let line = file.entry("rules").map_or(1, |entry| entry.line);
        return Err(Error::at(path, line, "the file has no list of rules", "start each rule with `- ` under `rules:`"));
    }
    let list =
        nodes.iter().enumerate().map(|(at, node)| Mapping::new(path, node, &RULE_KEYS)?.rule(at, skip).map(Arc::new));
    Ok(Rules { path: path.to_owned(), list: list.collect::<Result<_>>()? })
}

const FILE_KEYS: [&str; 2] = ["skip", "rules"];

pub const RULE_KEYS: [&str; 22] = [
    "name",
    "kernel",
    "metric",
    "formula",
    "column",
    "statistic",
    "skip",
    "min",
    "max",
    "max_drop",
    "max_rise",
    "baseline_kernel",
    "exclude",
    "together",
    "each",
    "min_share",
    "equals",
    "within",
    "arch",
    "operator",
    "range",
    "time",
];
/// A step has no kernels to choose from.
const STEP_KEYS: [&str; 9] = ["name", "time", "statistic", "skip", "min", "max", "max_drop", "max_rise", "arch"];

/// A map of the file whose keys are all known and none repeated.
struct Mapping<'a> {
    path: &'a Path,
    node: &'a Yaml,
}

impl<'a> Mapping<'a> {
    fn new(path: &'a Path, node: &'a Yaml, keys: &[&str]) -> Result<Self> {
        let known = format!("use the keys {}", keys.join(", "));
        if !node.is_map() {
            return Err(Error::at(path, node.line, "expected lines of the form `key: value`", known));
        }
        for (index, Entry { key, line, .. }) in node.entries().iter().enumerate() {
            if !keys.contains(&key.as_str()) {
                return Err(Error::at(
                    path,
                    *line,
                    format!("unknown key {}", quote(key)),
                    suggestion(key, keys) + &known,
                ));
            }
            if node.entries()[..index].iter().any(|earlier| earlier.key == *key) {
                let next_step = "keep one; a new rule starts with `- `";
                return Err(Error::at(path, *line, format!("{} is given twice", quote(key)), next_step));
            }
        }
        Ok(Self { path, node })
    }

    fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.node.entries().iter().find(|entry| entry.key == key)
    }

    fn error(&self, key: &str, cause: impl Display, next_step: impl Display) -> Error {
        Error::at(self.path, self.entry(key).map_or(self.node.line, |entry| entry.line), cause, next_step)
    }

    fn text(&self, key: &str) -> Result<Option<(String, u64)>> {
        let Some(entry) = self.entry(key) else { return Ok(None) };
        let is_number =
            ["formula", "skip", "min", "max", "max_drop", "max_rise", "min_share", "equals", "within"].contains(&key);
        let text = if is_number { entry.node.plain() } else { entry.node.scalar() }.filter(|text| !text.is_empty());
        let next_step = "give it one, in quotes if it starts with a bracket, or take the key out";
        let text = text.ok_or_else(|| self.error(key, format!("`{key}` needs a single value"), next_step))?;
        Ok(Some((text.to_owned(), entry.line)))
    }

    /// The value of `key` as `parse` reads it. `advice` gets the text that it could not read.
    fn value<T>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Option<T>,
        advice: impl Fn(&str) -> String,
    ) -> Result<Option<T>> {
        let Some((text, _)) = self.text(key)? else { return Ok(None) };
        parse(&text)
            .map(Some)
            .ok_or_else(|| self.error(key, format!("`{key}` cannot be {}", quote(&text)), advice(&text)))
    }

    fn skip(&self) -> Result<Option<usize>> {
        self.value("skip", |text| text.parse().ok(), |_| "write how many dispatches to drop, such as 1".into())
    }

    fn pattern(&self, key: &str) -> Result<Option<Regex>> {
        self.value(
            key,
            |text| Regex::new(text).ok(),
            |text| {
                let error = Regex::new(text).err().map(|error| error.to_string()).unwrap_or_default();
                let reason = printable(error.lines().last().unwrap_or_default().trim_start_matches("error: "));
                format!("fix the regular expression ({reason}); write `\\(` for `(`")
            },
        )
    }

    fn tolerance(&self, key: &str) -> Result<Option<Tolerance>> {
        let parse = |text: &str| {
            let amount = number::finite(text.strip_suffix('%').unwrap_or(text).trim().as_bytes())
                .filter(|amount| *amount >= 0.0)?;
            Some(Tolerance { amount, is_percent: text.ends_with('%') })
        };
        self.value(key, parse, |_| "write a share such as 2%, or an amount such as 0.5, without a sign".into())
    }

    fn formula(&self, key: &str, text: &str) -> Result<Formula> {
        Formula::parse(text).map_err(|error| self.error(key, error.show(text), &error.next_step))
    }

    fn equals(&self) -> Result<Option<Equals>> {
        match (self.text("equals")?, self.tolerance("within")?) {
            (Some((text, _)), within) => Ok(Some(Equals { formula: self.formula("equals", &text)?, text, within })),
            (None, None) => Ok(None),
            (None, Some(_)) => Err(self.error("within", "`within` needs `equals`", "add the value that is expected")),
        }
    }

    /// A mistyped name would skip the rule on every GPU, so it is refused.
    fn archs(&self) -> Result<Vec<String>> {
        let Some(Entry { node, .. }) = self.entry("arch") else { return Ok(Vec::new()) };
        let nodes = if node.items().is_empty() { std::slice::from_ref(node) } else { node.items() };
        let name = |node: &Yaml| {
            let name = node.scalar().unwrap_or_default().to_lowercase();
            if is_arch_name(&name) {
                return Ok(name);
            }
            let known = || ARCHS.iter().map(|arch| arch.name);
            let next_step = format!("write a name such as {}, or a list of them in brackets", list_inline(known()));
            Err(self.error("arch", format!("{} is not an architecture", quote(&name)), next_step))
        };
        nodes.iter().map(name).collect()
    }

    fn limits(&self) -> Result<Limits> {
        let bound = |key| {
            self.value(
                key,
                |text| number::finite(text.as_bytes()),
                |_| "write a plain number in the metric's unit, such as 75 or 0.5".into(),
            )
        };
        let limits = Limits {
            min: bound("min")?,
            max: bound("max")?,
            max_drop: self.tolerance("max_drop")?,
            max_rise: self.tolerance("max_rise")?,
        };
        if limits.min.or(limits.max).is_none() && !limits.need_baseline() && self.entry("equals").is_none() {
            return Err(self.error("", "the rule has no limit", "add min, max, equals, max_drop or max_rise"));
        }
        if limits.min.zip(limits.max).is_some_and(|(min, max)| min > max) {
            return Err(self.error("min", "`min` is above `max`, so nothing can pass", "swap them"));
        }
        Ok(limits)
    }

    /// A formula is evaluated for each dispatch, where `MAX(x)` is just `x`. The statistic then does what it asks for.
    fn implied_statistic(&self, formula: Option<&Formula>, column: Option<&str>) -> Result<Option<Statistic>> {
        let Some(formula) = formula else {
            let named = column.and_then(|title| title.parse().ok());
            return Ok(named.filter(|statistic| matches!(statistic, Statistic::Min | Statistic::Max)));
        };
        Ok(match formula.outer_reduction() {
            Some(Reduction::Min) => Some(Statistic::Min),
            Some(Reduction::Max) => Some(Statistic::Max),
            Some(Reduction::Sum) if formula.reduces_times() => Some(Statistic::Sum),
            Some(Reduction::Mean) if formula.reduces_times() => Some(Statistic::Mean),
            Some(Reduction::Median) => Some(Statistic::Median),
            // A rate such as `SUM(bytes) / SUM(time)` means the same for one dispatch. A span of time does not.
            _ if formula.reduces_times() && !formula.reads_counters() => {
                let cause = "a formula is evaluated for each dispatch, so it cannot reduce the times of several";
                let next_step =
                    "write `formula: End_Timestamp - Start_Timestamp` with `statistic: sum`, `max` or another";
                return Err(self.error("formula", cause, next_step));
            }
            _ => None,
        })
    }

    fn each(&self) -> Result<Each> {
        let is_step = |text: &str| (text == "step").then_some(());
        if self
            .value("time", is_step, |_| "write `time: step`, or a `formula` for the time of kernels".into())?
            .is_some()
        {
            let Some(Entry { key, .. }) =
                self.node.entries().iter().find(|entry| !STEP_KEYS.contains(&entry.key.as_str()))
            else {
                return Ok(Each::Step);
            };
            return Err(self.error(key, format!("a rule on the step time takes no `{key}`"), "take it out"));
        }
        let together =
            self.value("together", |text| text.to_lowercase().parse().ok(), |_| "write true or false".into())?;
        let named = [("kernel", Each::Kernel), ("shape", Each::Shape), ("case", Each::Case), ("step", Each::StepKind)];
        let find = |text: &str| named.iter().find(|(name, _)| *name == text).map(|(_, each)| *each);
        let each = match (self.value("each", find, |_| "write kernel, shape, case or step".into())?, together) {
            (Some(_), Some(true)) => {
                return Err(self.error("each", "the rule has both `each` and `together`", "keep one"));
            }
            (Some(each), _) => each,
            (_, Some(true)) => Each::Together,
            _ if self.entry("operator").is_some() => Each::Operator,
            _ if self.entry("range").is_some() => Each::Range,
            _ => Each::Kernel,
        };
        if each.is_total() && self.entry("baseline_kernel").is_some() {
            let cause =
                "a rule that adds kernels up, as with `together`, `operator` or `range`, does not pair them by name";
            return Err(self.error(
                "baseline_kernel",
                cause,
                "let `kernel` match the old name too, and take `baseline_kernel` out",
            ));
        }
        Ok(each)
    }

    fn rule(&self, position: usize, file_skip: usize) -> Result<Rule> {
        let each = self.each()?;
        let (quantity, formula) = match (self.text("metric")?, self.text("formula")?) {
            _ if each == Each::Step => {
                (("Step time".to_owned(), self.node.line), Some(self.formula("time", DURATION)?))
            }
            (Some(metric), None) => (metric, None),
            (None, Some(source)) => {
                let formula = self.formula("formula", &source.0)?;
                (source, Some(formula))
            }
            (None, None) => {
                return Err(self.error(
                    "",
                    "the rule has neither `metric` nor `formula`",
                    "add one; `pmcdump list` shows the metrics",
                ));
            }
            _ => {
                return Err(self.error(
                    "formula",
                    "the rule has both `metric` and `formula`",
                    "keep one; a new rule starts with `- `",
                ));
            }
        };
        let column = self.text("column")?;
        if column.is_some() && formula.is_some() {
            return Err(self.error("column", "a formula has no columns", "take `column` out, or use `metric`"));
        }
        let names = Statistic::VARIANTS;
        let find = |text: &str| text.parse().ok();
        let statistic = self
            .value("statistic", find, |text| format!("{}use one of {}", suggestion(text, names), names.join(", ")))?;

        let statistic = match statistic {
            Some(statistic) => Some(statistic),
            None => self.implied_statistic(formula.as_ref(), column.as_ref().map(|(title, _)| title.as_str()))?,
        };
        let share = |text: &str| {
            let percent = number::finite(text.strip_suffix('%').or((text == "0").then_some(text))?.trim().as_bytes())?;
            (0.0..100.0).contains(&percent).then_some(percent / 100.0)
        };
        let limits = self.limits()?;
        let equals = self.equals()?;
        let selector = Selector {
            kernel: self.pattern("kernel")?,
            exclude: self.pattern("exclude")?,
            operator: self.pattern("operator")?,
            range: self.pattern("range")?,
            each,
            // A bound must hold for each kernel by its own name.
            merges_generated: limits.min.or(limits.max).is_none() && equals.is_none(),
        };
        Ok(Rule {
            position,
            min_share: self
                .value("min_share", share, |_| "write a share of the time under 100%, such as 0% or 2%".into())?,
            equals,
            archs: self.archs()?,
            line: self.node.line,
            name: self.text("name")?.map(|(name, _)| name),
            selector,
            baseline_kernel: self.pattern("baseline_kernel")?,
            statistic,
            skip: self.skip()?.unwrap_or(file_skip),
            limits,
            quantity,
            formula,
            column,
        })
    }
}
