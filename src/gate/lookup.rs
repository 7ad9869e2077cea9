//! Finds a rule's values in a baseline run. They go by their formula, so rules can be renamed, reordered and given
//! other limits.

use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::{Selector, Subject, View};
use crate::compare::table::{Detail, Each, Patterns, Table};
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::result::Reason;
use crate::gate::rules::Rule;
use crate::gate::rules::plan::RulePlan;
use crate::profile::kernel::Kernel;
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;
use crate::util::escape::{quote, shorten};
use crate::util::wording::count;

pub const WRITE_AGAIN: &str = "write it again with `pmcdump baseline`";

/// One of the baseline's chosen runs, beside one new run.
pub struct OldRun<'a> {
    pub run: &'a Run,
    /// Among the baseline's runs that were given.
    pub position: usize,
    /// By device.
    pub is_busy: Vec<bool>,
}

/// Where a baseline run has a rule's values.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub old: &'a OldRun<'a>,
    pub view: View<'a>,
    /// The table to look for missing work in. An older baseline can have shapes only in another one than `view`.
    pub with_shapes: View<'a>,
    /// Whether it was measured with patterns that take in every kernel of the rule.
    pub is_complete: bool,
}

/// The table that serves the rule best. An error says why there is none.
pub fn find<'a>(old: &'a OldRun, plan: &RulePlan) -> Result<Found<'a>, Reason> {
    let rule = &plan.rule;
    let patterns = rule.selector.patterns();
    let serving = |table: &'a Table| {
        let covers = covers(table, plan)?;
        let is_complete = table.only_for.is_some() || covers.iter().any(|covered| covered.include(&patterns));
        let view = plan.view(old.run, table);
        let serves = table.skip == rule.skip
            && tells_apart(table, rule, &patterns)
            && (rule.statistic != Some(Statistic::Median) || view.medians.is_some())
            && (is_complete || !rule.each().is_total());
        serves.then_some(Found { old, view, with_shapes: view, is_complete })
    };
    let mut tables = Vec::from_iter(old.run.tables.iter().filter_map(serving));
    tables.order_by_key(|found| !found.is_complete);
    let Some(best) = tables.first() else {
        return Err(Reason::no_values(why_missing(old.run, rule, plan)).advising(WRITE_AGAIN));
    };
    let with_shapes = tables.iter().find(|found| found.view.detail.has_shapes()).unwrap_or(best).view;
    Ok(Found { with_shapes, ..*best })
}

/// The patterns that the table has the value for. `None` if it lacks the value.
fn covers<'t>(table: &'t Table, plan: &RulePlan) -> Option<&'t [Patterns]> {
    let covers = if plan.method.kind == Kind::Duration { &table.covers } else { &table.column(&plan.formula)?.covers };
    Some(&covers[..]).filter(|covers| !covers.is_empty())
}

/// Whether the table's rows are fine enough for the rule's subjects.
fn tells_apart(table: &Table, rule: &Rule, patterns: &Patterns) -> bool {
    let has_statistic = rule.statistic.is_none() || table.detail != Detail::Gpus;
    match (&table.only_for, rule.each()) {
        (Some((each, only)), _) => (*each, only) == (rule.each(), patterns) && has_statistic,
        (_, Each::Step) => !table.steps.is_empty(),
        _ if table.detail == Detail::Full => table.knows_ranges || !rule.selector.needs_ranges(),
        _ if patterns.operator.is_some() || patterns.range.is_some() => false,
        (_, each) => each == Each::Kernel && has_statistic || each == Each::Together && table.detail == Detail::Shapes,
    }
}

fn why_missing(run: &Run, rule: &Rule, plan: &RulePlan) -> String {
    let mut alike = run.tables.iter().filter(|table| covers(table, plan).is_some());
    let Some(first) = alike.clone().next_back() else {
        let mut columns = run.tables.iter().flat_map(|table| &table.columns);
        return columns.find(|column| column.quantity == rule.quantity_with_column()).map_or(
            "the baseline has no rule with this formula".into(),
            |stored| {
                let [now, before] = [&plan.formula, &stored.formula].map(|formula| shorten(formula, 200));
                format!("the formula differs: {now} here, {before} in the baseline")
            },
        );
    };
    match rule.each() {
        _ if alike.all(|table| table.skip != rule.skip) => {
            format!("`skip` is {} here and {} in the baseline", rule.skip, first.skip)
        }
        Each::Step => "the baseline has no step times".into(),
        _ if rule.statistic == Some(Statistic::Median) => "the baseline has no medians for this rule".into(),
        Each::Kernel => "the baseline has no values for single kernels".into(),
        Each::Shape | Each::Case | Each::StepKind => {
            format!("the baseline has no values for each {}", rule.each().noun())
        }
        _ => "the baseline has no total for these patterns".into(),
    }
}

/// The kernel that `baseline_kernel` pairs with one of another name. An error is why a new kernel has no partner.
pub fn renaming(rule: &Rule, old: View, new: View) -> Result<Option<Sides<Kernel>>, Reason> {
    let Some(pattern) = &rule.baseline_kernel else { return Ok(None) };
    let kernels_of = |view: View, selector: &Selector| -> IndexSet<Kernel> {
        view.select(selector).groups.keys().filter_map(Subject::kernel).cloned().collect()
    };
    let any_name = Selector { kernel: None, exclude: None, ..rule.selector.clone() };
    let kernels = Sides { old: kernels_of(old, &any_name), new: kernels_of(new, &rule.selector) };
    let is_new = |kernel: &&Kernel| kernels.new.len() == 1 || !kernels.old.contains(*kernel);
    let new: Vec<&Kernel> = kernels.new.iter().filter(is_new).collect();
    let old: Vec<&Kernel> = kernels.old.iter().filter(|kernel| rule.was_named(kernel)).collect();
    if new.len() > 1 {
        let fact = format!("`baseline_kernel` stands for one kernel, but {} are new", new.len());
        return Err(Reason::no_values(fact).advising("narrow `kernel`"));
    }
    let [old] = old[..] else {
        let kernels = if old.is_empty() { "no kernel".into() } else { count(old.len(), "kernel") };
        return Err(Reason::no_values(format!(
            "`baseline_kernel` {} matches {kernels} of the baseline",
            quote(pattern.as_str())
        )));
    };
    Ok(new.first().map(|&new| Sides { old: old.clone(), new: new.clone() }))
}
