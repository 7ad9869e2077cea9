//! The rules file. It is read strictly, since a misread rule is a false pass.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use regex::Regex;
use strum::VariantNames;

use crate::compare::statistics::Statistic;
use crate::formula::ast::Formula;
use crate::formula::operator::Reduction;
use crate::gate::limits::{Limits, Tolerance};
use crate::profile::kernel::Kernel;
use crate::util::csv::number;
use crate::util::error::{Error, Result};
use crate::util::escape::{printable, quote};
use crate::util::wording::suggestion;
use crate::util::yaml;
use crate::util::yaml::{Entry, Yaml};

const FILE_KEYS: [&str; 2] = ["skip", "rules"];
const RULE_KEYS: [&str; 15] = [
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
    "min_share",
];

pub struct Rule {
    pub line: u64,
    pub name: Option<String>,
    pub kernel: Option<Regex>,
    pub exclude: Option<Regex>,
    pub baseline_kernel: Option<Regex>,
    pub together: bool,
    /// The metric's selector or the formula's text, and its line.
    pub subject: (String, u64),
    /// `None` for a metric.
    pub formula: Option<Formula>,
    pub column: Option<(String, u64)>,
    pub statistic: Option<Statistic>,
    pub skip: usize,
    pub limits: Limits,
    /// Of the time of the rule's kernels. A kernel with less is judged together with the other small ones.
    pub min_share: Option<f64>,
    /// Whether it is left out if the baseline has no values for it. Only a default rule can be.
    pub is_optional: bool,
}

impl Rule {
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.subject_with_column())
    }

    pub fn subject_with_column(&self) -> String {
        self.column
            .as_ref()
            .map_or_else(|| self.subject.0.clone(), |(column, _)| format!("{} [{column}]", self.subject.0))
    }

    /// Whether the rule judges this kernel.
    pub fn covers(&self, kernel: &Kernel) -> bool {
        self.kernel.as_ref().is_none_or(|pattern| kernel.matches(pattern))
            && self.exclude.as_ref().is_none_or(|pattern| !kernel.matches(pattern))
    }

    /// Whether `baseline_kernel` matches it.
    pub fn was_named(&self, kernel: &Kernel) -> bool {
        self.baseline_kernel.as_ref().is_some_and(|pattern| kernel.matches(pattern))
    }
}

pub struct Rules {
    pub path: PathBuf,
    pub list: Vec<Rule>,
}

impl Rules {
    pub fn load(path: &Path) -> Result<Self> {
        Self::of(path, &yaml::load(path)?)
    }

    pub fn of(path: &Path, document: &Yaml) -> Result<Self> {
        let file = Section::new(path, document, &FILE_KEYS)?;
        let skip = file.skip()?.unwrap_or(0);
        let nodes = document.get("rules").map(Yaml::items).unwrap_or_default();
        if nodes.is_empty() {
            let line = file.entry("rules").map_or(1, |entry| entry.line);
            return Err(Error::at(
                path,
                line,
                "the file has no list of rules",
                "start each rule with `- ` under `rules:`",
            ));
        }
        let list = nodes.iter().map(|node| Section::new(path, node, &RULE_KEYS)?.rule(skip));
        Ok(Self { path: path.to_owned(), list: list.collect::<Result<_>>()? })
    }

    pub fn use_metrics(&self) -> bool {
        self.list.iter().any(|rule| rule.formula.is_none())
    }

    pub fn use_variables(&self) -> bool {
        self.list.iter().filter_map(|rule| rule.formula.as_ref()).any(|formula| formula.variables().next().is_some())
    }

    /// The patterns for the kernels that the rules read. `None` if one reads them all.
    pub fn patterns(&self) -> Option<Vec<&Regex>> {
        let own: Option<Vec<&Regex>> = self.list.iter().map(|rule| rule.kernel.as_ref()).collect();
        Some(own?.into_iter().chain(self.list.iter().filter_map(|rule| rule.baseline_kernel.as_ref())).collect())
    }

    pub fn require_no_baseline(&self) -> Result<()> {
        let Some(rule) = self.list.iter().find(|rule| rule.limits.need_baseline()) else { return Ok(()) };
        let next_step = "pass --baseline with a workload, or with a file from `pmcdump baseline`";
        Err(Error::at(&self.path, rule.line, "max_drop and max_rise need a baseline", next_step))
    }
}

/// A map of the file whose keys are all known and none repeated.
struct Section<'a> {
    path: &'a Path,
    node: &'a Yaml,
}

impl<'a> Section<'a> {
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
        let is_number = ["formula", "skip", "min", "max", "max_drop", "max_rise", "min_share"].contains(&key);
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

    fn limits(&self) -> Result<Limits> {
        let bound = |key| {
            self.value(
                key,
                |text| number::finite(text.as_bytes()),
                |_| "write a plain number in the metric's unit, such as 75 or 0.5".into(),
            )
        };
        let parse_tolerance = |text: &str| {
            let amount = number::finite(text.strip_suffix('%').unwrap_or(text).trim().as_bytes())
                .filter(|amount| *amount >= 0.0)?;
            Some(Tolerance { amount, is_percent: text.ends_with('%') })
        };
        let tolerance = |key| {
            self.value(key, parse_tolerance, |_| {
                "write a share such as 2%, or an amount such as 0.5, without a sign".into()
            })
        };
        let limits = Limits {
            min: bound("min")?,
            max: bound("max")?,
            max_drop: tolerance("max_drop")?,
            max_rise: tolerance("max_rise")?,
        };
        if limits.min.or(limits.max).is_none() && !limits.need_baseline() {
            return Err(self.error("", "the rule has no limit", "add min, max, max_drop or max_rise"));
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

    fn rule(&self, file_skip: usize) -> Result<Rule> {
        let (subject, formula) = match (self.text("metric")?, self.text("formula")?) {
            (Some(metric), None) => (metric, None),
            (None, Some(source)) => {
                let formula = Formula::parse(&source.0)
                    .map_err(|error| self.error("formula", error.show(&source.0), &error.next_step))?;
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
        let (names, find) = (Statistic::VARIANTS, |text: &str| text.parse().ok());
        let statistic = self
            .value("statistic", find, |text| format!("{}use one of {}", suggestion(text, names), names.join(", ")))?;

        let statistic = match statistic {
            Some(statistic) => Some(statistic),
            None => self.implied_statistic(formula.as_ref(), column.as_ref().map(|(title, _)| title.as_str()))?,
        };
        let together =
            self.value("together", |text| text.to_lowercase().parse().ok(), |_| "write true or false".into())?;
        if together == Some(true) && self.entry("baseline_kernel").is_some() {
            let next_step = "let `kernel` match the old name too, and take `baseline_kernel` out";
            return Err(self.error("baseline_kernel", "`together` does not pair kernels by name", next_step));
        }
        let share = |text: &str| {
            let percent = number::finite(text.strip_suffix('%').or((text == "0").then_some(text))?.trim().as_bytes())?;
            (0.0..100.0).contains(&percent).then_some(percent / 100.0)
        };
        Ok(Rule {
            min_share: self
                .value("min_share", share, |_| "write a share of the time under 100%, such as 0% or 2%".into())?,
            is_optional: false,
            line: self.node.line,
            name: self.text("name")?.map(|(name, _)| name),
            kernel: self.pattern("kernel")?,
            exclude: self.pattern("exclude")?,
            together: together.unwrap_or(false),
            baseline_kernel: self.pattern("baseline_kernel")?,
            statistic,
            skip: self.skip()?.unwrap_or(file_skip),
            limits: self.limits()?,
            subject,
            formula,
            column,
        })
    }
}
