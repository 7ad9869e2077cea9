//! The new runs together: which of them count for a rule, and what their answers come to.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::gate::decide::{Answer, decide};
use crate::gate::result::{NoteKind, Reason, RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::gate::trial::{Standing, Trial};
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashSet, IndexMap};

/// When a run that lacks work of the baseline is judged all the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LessWork {
    Never,
    /// For programs that are known to have ended well: two that lack the same work do so on purpose.
    IfRepeated,
    Always,
}

pub struct Jury<'a> {
    /// One for each new run, the fullest first.
    pub trials: Vec<Trial<'a>>,
    /// By trial: whether it lacks work that the fullest has.
    are_short: Vec<bool>,
    /// The kernels that are gone, if less work is allowed because the repeats agree on it.
    pub removed: Option<Vec<Kernel>>,
}

impl<'a> Jury<'a> {
    pub fn new(mut trials: Vec<Trial<'a>>, less_work: LessWork) -> Self {
        let agreeing = if less_work == LessWork::IfRepeated { lack_the_same_work(&trials) } else { Vec::new() };
        let removed = agreeing.first().and_then(|&first| gone_from(&trials[first])).map(<[Kernel]>::to_vec);
        let fullest = &trials[0].new.run;
        let mut are_short = Vec::new();
        for (at, trial) in trials.iter_mut().enumerate() {
            trial.allows_less_work = less_work == LessWork::Always || agreeing.contains(&at);
            trial.allows_missing_cases = less_work == LessWork::Always;
            are_short.push(at > 0 && lacks_work_of(fullest, &trial.new.run));
        }
        Self { trials, are_short, removed }
    }

    /// One answer from those of the trials that stand best with the rule, and the positions of those trials. `None` if
    /// the rule is for other GPUs.
    pub fn answer(&self, rule: &Arc<Rule>) -> Option<(Answer, Vec<usize>)> {
        let mut answers =
            Vec::from_iter(self.trials.iter().enumerate().filter_map(|(at, trial)| Some((at, decide(trial, rule)?))));
        // Where no baseline shows a run to be complete, a crashed one must not outvote a fuller one.
        let rank = |(at, answer): &(usize, Answer)| {
            let has_baseline = self.trials[*at].typical().is_some();
            let is_proven = answer.standing == Standing::Complete && has_baseline || rule.each() == Each::Case;
            (answer.standing, !is_proven && self.are_short[*at])
        };
        let best @ (standing, _) = answers.iter().map(rank).min()?;
        answers.retain(|answer| rank(answer) == best);
        let trials = Vec::from_iter(answers.iter().map(|(at, _)| *at));
        let notes = answers[0].1.notes.clone();
        let mut results = best_results(answers.into_iter().map(|(_, answer)| answer.results).collect());

        // The net on the plain sum has nothing to add to another failure.
        let is_net = |result: &RuleResult| result.subject == Subject::SlowDispatches;
        let has_failure = results.iter().any(|result| !is_net(result) && result.verdict() == Verdict::Fail);
        results.retain(|result| !is_net(result) || result.verdict() == Verdict::Fail && !has_failure);
        Some((Answer { results, standing, notes }, trials))
    }
}

/// A result fails if it fails in every run that can answer it, and is unjudged if none can.
fn best_results(by_run: Vec<Vec<RuleResult>>) -> Vec<RuleResult> {
    // A run that has answered the whole rule without some result, as without added kernels, has passed it.
    let whole_answers = by_run.iter().filter(|results| results.iter().all(is_answered));
    let subjects_of_each: Vec<HashSet<Subject>> =
        whole_answers.map(|results| results.iter().map(|result| result.subject.clone()).collect()).collect();
    let stands = |result: &RuleResult| {
        result.verdict() == Verdict::Pass || subjects_of_each.iter().all(|subjects| subjects.contains(&result.subject))
    };
    let mut best = IndexMap::<Subject, RuleResult>::default();
    for result in by_run.into_iter().flatten() {
        if best.get(&result.subject).is_none_or(|known| best_first(&result, known).is_lt()) {
            best.insert(result.subject.clone(), result);
        }
    }
    best.into_values().filter(stands).collect()
}

/// Whether the run had the values to judge it, whatever may be wrong with the run as a whole.
fn is_answered(result: &RuleResult) -> bool {
    let is_open = |reason: &Reason| reason.verdict() == Verdict::Unjudged && !reason.is_of_run();
    result.verdict() == Verdict::Fail || !result.reasons.iter().any(is_open) && result.note(NoteKind::Removed).is_none()
}

fn best_first(a: &RuleResult, b: &RuleResult) -> Ordering {
    let rank = |result: &RuleResult| (!is_answered(result), Reverse(result.verdict()));
    rank(a).cmp(&rank(b)).then_with(|| match (a.worst_device(), b.worst_device()) {
        (Some(a), Some(b)) => b.decision.worst_first(&a.decision),
        (a, b) => a.is_none().cmp(&b.is_none()),
    })
}

fn lacks_work_of(old: &Run, new: &Run) -> bool {
    mismatches(Sides { old, new }).iter().any(Mismatch::is_incomplete)
}

/// The baseline's kernels that a run lacks, if it has less work and shows no sign of having stopped early or lost some.
fn gone_from<'t>(trial: &'t Trial) -> Option<&'t [Kernel]> {
    match Vec::from_iter(trial.mismatches.iter().filter(|mismatch| mismatch.is_incomplete()))[..] {
        [Mismatch::LessWork(shortfall)] if !shortfall.stopped_early => Some(&shortfall.gone),
        _ => None,
    }
}

/// The trials that lack the same work as the fullest of them. There are none, or at least two. A complete run shows that
/// the work is still there.
fn lack_the_same_work(trials: &[Trial]) -> Vec<usize> {
    let is_complete = |trial: &Trial| !trial.mismatches.iter().any(Mismatch::is_incomplete);
    let Some(first) = trials.iter().find(|trial| gone_from(trial).is_some()) else { return Vec::new() };
    // The numbers of dispatches alone would take two different gaps for one kernel with a new name.
    let agrees = |other: &Trial| {
        gone_from(other) == gone_from(first)
            && !lacks_work_of(&first.new.run, &other.new.run)
            && !lacks_work_of(&other.new.run, &first.new.run)
    };
    let agreeing = Vec::from_iter((0..trials.len()).filter(|&at| agrees(&trials[at])));
    if agreeing.len() < 2 || trials.iter().any(is_complete) { Vec::new() } else { agreeing }
}
