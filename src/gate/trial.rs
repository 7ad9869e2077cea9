//! One new run beside the baseline, and how far the two can be compared. Whatever cannot is unjudged, never a pass.

use crate::compare::align::pair_by_rank;
use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::missing::lacks_work;
use crate::compare::pairing::Sides;
use crate::compare::run::{Run, busy_devices};
use crate::compare::select::View;
use crate::compare::steps::CommonSteps;
use crate::compare::table::Each;
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::choose::{most_alike, other_filters, preferring};
use crate::gate::lookup;
use crate::gate::lookup::{Found, OldRun, WRITE_AGAIN};
use crate::gate::measure::Measured;
use crate::gate::result::{Reason, ReasonKind};
use crate::gate::rules::Rule;
use crate::gate::rules::plan::RulePlan;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::wording::percent;

/// A rule on operators cannot speak for a run in which more of the time than this has none.
const MAX_SHARE_WITHOUT_OPERATOR: f64 = 0.5;

/// One new run beside the baseline's chosen runs: all that is the same for every rule.
pub struct Trial<'a> {
    pub new: &'a Measured,
    /// Among the new runs that were given.
    pub position: usize,
    /// The typical one is first. It is empty without a baseline.
    pub old: Vec<OldRun<'a>>,
    /// By device of the new run.
    pub is_busy: Vec<bool>,
    pub is_by_rank: bool,
    /// How the filters of a stored baseline differ from those of the new run.
    pub other_filters: Option<String>,
    /// With the typical run.
    pub mismatches: Vec<Mismatch>,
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
    /// `chosen` has positions in `old`.
    pub fn new(new: &'a Measured, position: usize, old: &'a [Run], chosen: &[usize], labels: &'a KernelLabels) -> Self {
        let beside = |old| Sides { old, new: &new.run };
        let old_run = |&position: &usize| {
            let run = &old[position];
            OldRun { run, position, is_busy: busy_devices(beside(run)).old }
        };
        let old = Vec::from_iter(chosen.iter().map(old_run));
        // Without a baseline, the run stands beside itself. That still shows lost graphs and idle devices.
        let typical = old.first().map_or(&new.run, |typical| typical.run);
        Self {
            new,
            position,
            is_busy: busy_devices(beside(typical)).new,
            is_by_rank: pair_by_rank(old.iter().map(|old| old.run).chain([&new.run])),
            other_filters: other_filters(typical, &new.run),
            mismatches: mismatches(beside(typical)),
            old,
            labels,
        }
    }

    pub fn typical(&self) -> Option<&'a Run> {
        self.old.first().map(|typical| typical.run)
    }

    /// The chosen runs that have the rule's values, in the order of `self.old`. There is one at least.
    pub fn baselines(&self, plan: &RulePlan) -> Result<Vec<Found<'_>>, Reason> {
        let rule = &plan.rule;
        if let Some(other_gpu) = self.mismatches.iter().find(|found| matches!(found, Mismatch::GpusDiffer(_))) {
            return Err(because_of(other_gpu));
        }
        let all = Vec::from_iter(self.old.iter().map(|old| lookup::find(old, plan)));
        let mut found = Vec::from_iter(all.iter().flatten().copied());
        if found.is_empty() {
            return Err(all.into_iter().find_map(Result::err).unwrap_or(Reason::no_values("there is no baseline")));
        }
        if matches!(rule.each(), Each::Case | Each::Step) {
            return Ok(found);
        }
        if self.new.run.has_steps() {
            found = preferring(found, |found| found.old.run.has_steps());
        }
        // A run that lacks little of the job can lack most of one rule's work.
        let differs = |a: &Found, b: &Found| {
            let steps = CommonSteps::of(&[a.old.run], b.old.run, self.is_by_rank);
            lacks_work_of_rule(rule, a, b.view, steps.as_ref()).is_some()
        };
        let alike = most_alike(found.clone(), |found| found.old.run, differs);
        found.retain(|found| alike.iter().any(|kept| kept.old.position == found.old.position));
        Ok(found)
    }

    /// What keeps every result of the rule from passing. A failure still fails.
    pub fn doubts(
        &self,
        plan: &RulePlan,
        new: View,
        mismatches: &[Mismatch],
        allows_less_work: bool,
    ) -> (Vec<Reason>, Standing) {
        let compares = plan.rule.limits.need_baseline();
        let incomparable = |fact: &str| Reason::new(ReasonKind::Incomparable, fact);
        let mut doubts = Vec::from_iter(self.new.run.invalid_reason.as_deref().map(incomparable));
        if compares && let Some(why) = self.typical().and_then(|typical| typical.invalid_reason.as_ref()) {
            doubts.push(incomparable(&format!("in the baseline, {why}")));
        }
        doubts.extend(without_operator(&plan.rule, new));
        if compares && let Some(words) = &self.other_filters {
            doubts.push(with_other_filters(words));
        }
        let mut standing = Standing::Complete;
        for mismatch in mismatches {
            if allows_less_work && mismatch.is_less_work() {
                standing = Standing::Smaller;
            } else {
                doubts.push(because_of(mismatch));
            }
        }
        if !doubts.is_empty() {
            standing = Standing::Doubtful;
        }
        (doubts, standing)
    }

    /// Those of the whole run that matter to the rule, and any work of its own that the run lacks.
    pub fn mismatches_for(
        &self,
        RulePlan { rule, method, .. }: &RulePlan,
        old: Option<&Found>,
        new: View,
        steps: Option<&CommonSteps>,
    ) -> Vec<Mismatch> {
        let compares = rule.limits.need_baseline();
        let compares_timing = compares && method.kind != Kind::Count;
        // Work that other filters left out is not missing, and the number of a case's calls does not matter.
        let can_lack_work = self.other_filters.is_none() && rule.each() != Each::Case;
        let matters = |mismatch: &&Mismatch| match mismatch {
            Mismatch::GpusDiffer(_) => false,
            Mismatch::CountersOnOneSide { .. } => compares_timing,
            Mismatch::LostGraphs { in_new } => *in_new || compares_timing,
            _ => can_lack_work,
        };
        let mut found = Vec::from_iter(self.mismatches.iter().filter(matters).cloned());
        // The kernels of a run without steps are all there, though in no step.
        let has_own_work = rule.each() != Each::Step && (rule.each() != Each::StepKind || new.run.has_steps());
        let adds_up_or_compares = compares || method.is_additive();
        if can_lack_work && has_own_work && adds_up_or_compares && !found.iter().any(Mismatch::is_incomplete) {
            found.extend(old.and_then(|old| lacks_work_of_rule(rule, old, new, steps)));
        }
        found
    }

    /// Why a change would say nothing, so that it can neither pass nor fail.
    pub fn obstacle(&self, RulePlan { rule, method, .. }: &RulePlan, typical: &Found) -> Option<Reason> {
        let lost_graphs = self.mismatches.iter().find(|found| matches!(found, Mismatch::LostGraphs { .. }));
        if lost_graphs.is_some() && method.kind != Kind::Count {
            return lost_graphs.map(because_of);
        }
        // A total over other dispatches says nothing, while the value of one dispatch still does.
        let is_total = rule.each().is_total() && rule.each() != Each::Case || rule.statistic == Some(Statistic::Sum);
        if is_total && let Some(words) = &self.other_filters {
            return Some(with_other_filters(words));
        }
        let has_no_total = rule.each() == Each::Together && typical.view.select(&rule.selector).groups.is_empty();
        has_no_total.then(|| Reason::no_values("the baseline has no total for these patterns").advising(WRITE_AGAIN))
    }
}

fn lacks_work_of_rule(rule: &Rule, found: &Found, new: View, steps: Option<&CommonSteps>) -> Option<Mismatch> {
    let old = found.with_shapes;
    let detail = old.detail.max(new.detail);
    let renamed = Vec::from_iter(lookup::renaming(rule, old, new).ok().flatten());
    let views = Sides { old: View { renamed: &renamed, ..old }, new };
    let selections = views.map(|view| View { detail, ..view }.by_steps(steps).select(&rule.selector));
    // An older baseline without a table of the whole run has only its rules to show that a run ended.
    let is_whole_run = old.run.table().rows.is_empty();
    lacks_work(selections.as_ref(), &found.old.is_busy, is_whole_run).map(Mismatch::LessWork)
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
    let reason = Reason::new(kind, mismatch.fact());
    match (mismatch.advice(), mismatch) {
        (None, _) => reason,
        (Some(advice), Mismatch::LessWork(_)) => {
            reason.advising(format!("{advice}, or pass --allow-less-work if that is intended"))
        }
        (Some(advice), _) => reason.advising(advice),
    }
}
