//! One new run beside the baseline, and how far the two can be compared. Whatever cannot is unjudged, never a pass.

use crate::compare::align::pair_by_rank;
use crate::compare::missing::{Mismatch, busy_devices, lacks_work, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::View;
use crate::compare::steps::CommonSteps;
use crate::compare::table::Each;
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::choose::{most_alike, other_filters, preferring};
use crate::gate::lookup;
use crate::gate::lookup::{Found, WRITE_AGAIN};
use crate::gate::measure::Measured;
use crate::gate::result::{Reason, ReasonKind};
use crate::gate::rules::Rule;
use crate::gate::rules::plan::RulePlan;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::collections::order::Order;
use crate::util::wording::percent;

/// A rule on operators cannot speak for a run in which more of the time than this has none.
const MAX_SHARE_WITHOUT_OPERATOR: f64 = 0.5;

/// One new run beside the baseline's chosen runs: all that is the same for every rule.
pub struct Trial<'a> {
    pub new: &'a Measured,
    /// Among the new runs that were given.
    pub position: usize,
    /// Each with its position among those that were given. The typical one is first.
    pub old: Vec<(usize, &'a Run, Vec<bool>)>,
    pub is_busy: Vec<bool>,
    pub is_by_rank: bool,
    pub other_filters: Option<String>,
    pub mismatches: Vec<Mismatch>,
    /// Whether it may lack work of the baseline, and whether it may lack a case of a suite.
    pub allows_less_work: bool,
    pub allows_missing_cases: bool,
    pub labels: &'a KernelLabels,
}

/// How far a run can be trusted with a rule, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Complete,
    /// It lacks work, which the user has allowed.
    Smaller,
    Doubtful,
}

impl<'a> Trial<'a> {
    pub fn new(new: &'a Measured, position: usize, old: &[(usize, &'a Run)], labels: &'a KernelLabels) -> Self {
        let beside = |old| Sides { old, new: &new.run };
        let typical = old.first().map(|(_, run)| *run);
        Self {
            new,
            position,
            old: old.iter().map(|&(position, run)| (position, run, busy_devices(beside(run)).old)).collect(),
            is_busy: busy_devices(beside(typical.unwrap_or(&new.run))).new,
            is_by_rank: pair_by_rank(old.iter().map(|(_, run)| *run).chain([&new.run])),
            other_filters: typical.and_then(|typical| other_filters(typical, &new.run)),
            mismatches: mismatches(beside(typical.unwrap_or(&new.run))),
            allows_less_work: false,
            allows_missing_cases: false,
            labels,
        }
    }

    /// The devices of the new run that have too little work to be compared.
    pub fn idle_devices(&self) -> impl Iterator<Item = usize> {
        (0..self.is_busy.len()).filter(|&device| !self.is_busy[device])
    }

    /// The chosen runs that have the rule's values: each as its position in `self.old`, with its tables.
    pub fn baselines(&self, plan: &RulePlan) -> Result<Vec<(usize, Vec<Found<'a>>)>, Reason> {
        let rule = &plan.rule;
        if let Some(other_gpu) = self.mismatches.iter().find(|found| matches!(found, Mismatch::GpusDiffer(_))) {
            return Err(because_of(other_gpu));
        }
        let all = Vec::from_iter(self.old.iter().map(|(_, run, _)| lookup::find(run, plan)));
        let found = Vec::from_iter(all.iter().enumerate().filter_map(|(at, tables)| Some((at, tables.clone().ok()?))));
        if found.is_empty() {
            return Err(all.into_iter().find_map(Result::err).unwrap_or(Reason::no_values("there is no baseline")));
        }
        if found.len() == 1 || matches!(rule.each(), Each::Case | Each::Step) {
            return Ok(found);
        }
        // A run that lacks little of the job can lack most of one rule's work.
        let found = preferring(found, |(_, tables)| self.new.run.has_steps() && tables[0].view.run.has_steps());
        let differs = |old: &(usize, Vec<Found>), new: &(usize, Vec<Found>)| {
            let steps = CommonSteps::of(&[old.1[0].view.run], new.1[0].view.run, self.is_by_rank);
            self.lacks_work(rule, &old.1, new.1[0].view, steps.as_ref()).is_some()
        };
        let mut alike = most_alike(found, |(_, tables)| tables[0].view.run, differs);
        alike.order_by_key(|(at, _)| *at);
        Ok(alike)
    }

    /// What the new run lacks of the rule's own work.
    fn lacks_work(&self, rule: &Rule, old: &[Found], new: View, steps: Option<&CommonSteps>) -> Option<Mismatch> {
        let old = old.iter().find(|found| found.view.detail.has_shapes()).unwrap_or(&old[0]).view;
        let detail = old.detail.max(new.detail);
        let renamed = Vec::from_iter(lookup::renaming(rule, old, new).ok().flatten());
        let views = Sides { old: View { renamed: &renamed, ..old }, new };
        let selections =
            views.map(|view| View { detail, steps, keeps_kinds: steps.is_some(), ..view }.select(&rule.selector));
        let is_busy = self.old.iter().find(|(_, run, _)| std::ptr::eq(*run, old.run)).map(|(.., is_busy)| &is_busy[..]);
        lacks_work(selections.as_ref(), is_busy, old.run.table().rows.is_empty()).map(Mismatch::LessWork)
    }

    /// What keeps every result of the rule from passing. A failure still fails.
    pub fn doubts(
        &self,
        plan: &RulePlan,
        old: Option<&[Found]>,
        new: View,
        steps: Option<&CommonSteps>,
    ) -> (Vec<Reason>, Standing) {
        let RulePlan { rule, method, .. } = plan;
        let incomparable = |fact: &str| Reason::new(ReasonKind::Incomparable, fact);
        let mut doubts = Vec::from_iter(self.new.run.invalid_reason.as_deref().map(incomparable));
        let compares = rule.limits.need_baseline();
        if let Some(why) = self.old.first().and_then(|(_, run, _)| run.invalid_reason.as_ref()).filter(|_| compares) {
            doubts.push(incomparable(&format!("in the baseline, {why}")));
        }
        doubts.extend(without_operator(rule, new));
        let applies = |mismatch: &&Mismatch| match mismatch {
            Mismatch::GpusDiffer(_) => false,
            Mismatch::CountersOnOneSide { .. } => compares && method.kind != Kind::Count,
            Mismatch::LostGraphs { in_new } => *in_new || compares && method.kind != Kind::Count,
            // Work that other filters left out is not missing, and the number of a case's calls does not matter.
            _ => self.other_filters.is_none() && rule.each() != Each::Case,
        };
        let mut found = Vec::from_iter(self.mismatches.iter().filter(applies).cloned());
        let counts_work = (compares || method.is_additive()) && !matches!(rule.each(), Each::Case | Each::Step);
        match &self.other_filters {
            Some(words) if compares => doubts.push(with_other_filters(words)),
            None if counts_work && !found.iter().any(Mismatch::is_incomplete) => {
                found.extend(old.and_then(|old| self.lacks_work(rule, old, new, steps)));
            }
            _ => {}
        }
        let is_smaller = found.iter().any(Mismatch::is_less_work);
        doubts.extend(
            found.iter().filter(|mismatch| !(self.allows_less_work && mismatch.is_less_work())).map(because_of),
        );
        let standing = match doubts[..] {
            [] if is_smaller => Standing::Smaller,
            [] => Standing::Complete,
            _ => Standing::Doubtful,
        };
        (doubts, standing)
    }

    /// Why a change would say nothing, so that it can neither pass nor fail.
    pub fn obstacle(&self, plan: &RulePlan, found: &[(usize, Vec<Found>)]) -> Option<Reason> {
        let RulePlan { rule, method, .. } = plan;
        let is_total = rule.each().is_total() && rule.each() != Each::Case || rule.statistic == Some(Statistic::Sum);
        let lost_graphs = self.mismatches.iter().find(|found| matches!(found, Mismatch::LostGraphs { .. }));
        let lost_graphs = lost_graphs.filter(|_| method.kind != Kind::Count).map(because_of);
        // A total over other dispatches says nothing, while the value of one dispatch still does.
        let other_filters = self.other_filters.as_deref().filter(|_| is_total).map(with_other_filters);
        let typical = found.first().map(|(_, tables)| tables[0].view);
        let is_empty = |view: &View| rule.each() == Each::Together && view.select(&rule.selector).groups.is_empty();
        let no_total = || {
            typical
                .filter(is_empty)
                .map(|_| Reason::no_values("the baseline has no total for these patterns").advising(WRITE_AGAIN))
        };
        lost_graphs.or(other_filters).or_else(no_total)
    }
}

/// The kernels of a graph have no operator, so they could all get slower and leave every operator as it was.
fn without_operator(rule: &Rule, view: View) -> Option<Reason> {
    rule.selector.operator.as_ref()?;
    let rows = view.table.rows.iter().filter(|row| !row.kernel.is_collective() && rule.selector.covers(&row.kernel));
    let total: f64 = rows.clone().map(|row| row.times.sum).sum();
    let share = rows.filter(|row| row.operator.is_none()).map(|row| row.times.sum).sum::<f64>() / total;
    let fact = format!("{} of the time has no operator, as in graphs", percent(100.0 * share));
    let reason = Reason::new(ReasonKind::Incomparable, fact).advising("judge its kernels or its steps instead");
    (share > MAX_SHARE_WITHOUT_OPERATOR && share < 1.0).then_some(reason)
}

pub fn with_other_filters(words: &str) -> Reason {
    Reason::new(ReasonKind::Incomparable, words).advising("pass the same filters to both")
}

fn because_of(mismatch: &Mismatch) -> Reason {
    let kind = if mismatch.is_incomplete() { ReasonKind::Incomplete } else { ReasonKind::Incomparable };
    let or_allow =
        if matches!(mismatch, Mismatch::LessWork(_)) { ", or pass --allow-less-work if that is intended" } else { "" };
    Reason { kind, fact: mismatch.fact(), advice: mismatch.advice().map(|advice| format!("{advice}{or_allow}")) }
}
