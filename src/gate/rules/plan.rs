//! The formula that each rule stands for on one GPU.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::compare::amount::{Method, Source};
use crate::compare::run::Run;
use crate::compare::select::{Selection, View};
use crate::compare::table::Table;
use crate::config::configs::Configs;
use crate::config::metric::{Content, Metric};
use crate::config::selector::select_one;
use crate::eval::catalog::Catalog;
use crate::formula::ast::{DURATION, Formula, Node};
use crate::formula::quantity::Kind;
use crate::gate::rules::{Rule, Rules};
use crate::profile::store::launch::{Field, LaunchColumn};
use crate::profile::table::Profile;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::{list_inline, suggestion};

/// A rule with what judging needs to know of its formula.
#[derive(Debug, Clone)]
pub struct RulePlan {
    pub rule: Arc<Rule>,
    pub method: Method,
    /// With its variables expanded.
    pub formula: String,
    /// Empty if it is not known.
    pub unit: String,
    /// Whether only the code and its launch decide the value.
    pub is_exact: bool,
    /// The parts of the value whose counters were not recorded.
    pub left_out: Vec<String>,
}

impl RulePlan {
    /// `None` if the formula is too long to print. It must be expanded.
    fn new(rule: &Arc<Rule>, formula: &Formula, unit: &str) -> Option<Self> {
        Some(Self {
            rule: rule.clone(),
            method: Method {
                kind: formula.kind(),
                factor: formula.factor(),
                statistic: rule.statistic,
                each: rule.each(),
            },
            formula: formula.print()?,
            unit: if formula.is_nanoseconds() { "ns" } else { unit }.to_owned(),
            is_exact: formula.is_exact(),
            left_out: formula.left_out().map(|part| part.to_string()).collect(),
        })
    }

    /// Every table has the time, so a rule on it can be judged although it was not measured for that rule.
    pub fn of_time(rule: &Arc<Rule>) -> Option<Self> {
        Self::new(rule, rule.formula.as_ref()?, "").filter(|plan| plan.method.kind == Kind::Duration)
    }

    /// For a rule that is not for this GPU.
    pub fn without_value(rule: &Arc<Rule>) -> Self {
        Self::new(rule, &Formula { nodes: vec![Node::None] }, "").expect("`None` can be printed")
    }

    /// The plan of another rule on the same value.
    pub fn for_rule(&self, rule: &Arc<Rule>) -> Self {
        Self {
            rule: rule.clone(),
            method: Method { statistic: rule.statistic, each: rule.each(), ..self.method },
            ..self.clone()
        }
    }

    /// What a table calls the value. It has a time only in nanoseconds.
    pub fn stored_formula(&self) -> &str {
        if self.method.kind == Kind::Duration { DURATION } else { &self.formula }
    }

    /// The table, with its medians for this rule.
    pub fn view<'a>(&self, run: &'a Run, table: &'a Table) -> View<'a> {
        let medians = table.medians.get(&self.rule.selector.median_key(self.stored_formula()));
        View { medians, ..View::of(run, table) }
    }

    /// The table must have the value.
    pub fn source<'a>(&self, selection: &Selection<'a>) -> Source<'a> {
        Source { rows: selection.rows, column: selection.view.table.column(self.stored_formula()) }
    }

    pub fn is_scratch(&self) -> bool {
        LaunchColumn::named(&self.formula) == Some(LaunchColumn::Field(Field::Scratch))
    }
}

/// A rule's metric or formula on one GPU.
pub struct Resolved<'a> {
    pub metric: Option<&'a Metric>,
    /// Those that the metric comes from.
    pub configs: Option<&'a Configs>,
    /// Expanded. Just `None` for a metric's cell that has no formula.
    pub formula: Formula,
    /// The formula of `equals`, expanded.
    pub expected: Option<Formula>,
    pub plan: RulePlan,
}

impl Resolved<'_> {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        [&self.formula].into_iter().chain(&self.expected)
    }
}

/// By ID.
pub fn metrics_among<'a>(subjects: &[Resolved<'a>]) -> Vec<&'a Metric> {
    let by_id: BTreeMap<_, _> =
        subjects.iter().filter_map(|subject| subject.metric).map(|metric| (metric.id, metric)).collect();
    by_id.into_values().collect()
}

/// One for each rule. Formulas of times and raw counters need no configs, and so work on any GPU.
pub fn resolve<'a>(rules: &Rules, catalog: &'a Catalog, profile: Option<&Profile>) -> Result<Vec<Resolved<'a>>> {
    let configs = if rules.use_metrics() {
        Some(catalog.configs()?)
    } else if rules.use_variables() {
        catalog.gpu.require_one_chip()?;
        catalog.configs_if_any()?
    } else {
        None
    };
    let metrics = configs.map_or(&[][..], |configs| &configs.definitions.metrics);
    let scope = &catalog.scope(configs, profile);
    let resolve = |rule: &Arc<Rule>| {
        let at = |line| move |error: Error| Error::at(&rules.path, line, error.cause, error.next_step);
        let (metric, formula, unit) = match &rule.formula {
            Some(formula) => (None, formula.expand(None, scope)?, ""),
            None => {
                let metric = find_metric(metrics, &rule.quantity.0).map_err(at(rule.quantity.1))?;
                let line = rule.column.as_ref().map_or(rule.line, |(_, line)| *line);
                let (formula, unit) = find_formula(metric, rule).map_err(at(line))?;
                (Some(metric), metric.expand(&formula, scope)?, unit)
            }
        };
        let too_long = || {
            Error::at(
                &rules.path,
                rule.line,
                "the formula is over the limit of 1 MiB with its variables expanded",
                "simplify it",
            )
        };
        Ok(Resolved {
            expected: rule.equals.as_ref().map(|equals| equals.formula.expand(None, scope)).transpose()?,
            metric,
            configs: metric.and(configs),
            plan: RulePlan::new(rule, &formula, unit).ok_or_else(too_long)?,
            formula,
        })
    };
    rules.list.iter().map(resolve).collect()
}

fn find_metric<'a>(metrics: &'a [Metric], selector: &str) -> Result<&'a Metric> {
    select_one(metrics, selector).map_err(|error| {
        let mut counters = metrics.iter().flat_map(Metric::formulas).flat_map(|(formula, _)| formula.names());
        match counters.any(|counter| counter == selector) {
            true => Error::new(
                format!("{} is a counter, not a metric", quote(selector)),
                "write `formula:` in place of `metric:`",
            ),
            false => error,
        }
    })
}

/// With its unit.
fn find_formula<'m>(metric: &'m Metric, rule: &Rule) -> Result<(Formula, &'m str)> {
    let numeric = || metric.cells.iter().filter(|cell| !matches!(cell.content, Content::Text(_)));
    let cell = match &rule.column {
        None => metric.main.map(|main| &metric.cells[main]),
        Some((title, _)) => Some(numeric().find(|cell| cell.title.eq_ignore_ascii_case(title)).ok_or_else(|| {
            let titles = || numeric().map(|cell| &cell.title);
            let next_step = format!("{}use one of {}", suggestion(title, titles()), list_inline(titles()));
            Error::new(format!("{} has no column {}", quote(&metric.name), quote(title)), next_step)
        })?),
    };
    let formula = match cell.map(|cell| &cell.content) {
        Some(Content::Formula(formula, _)) => formula.clone(),
        _ => Formula { nodes: vec![Node::None] },
    };
    Ok((formula, cell.map_or("", |cell| metric.unit_of(cell))))
}
