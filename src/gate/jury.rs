//! The new runs together: which of them count for a rule, and what their answers come to.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::missing::Shortfall;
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
    less_work: LessWork,
    /// By trial: whether it lacks work that the fullest has.
    are_short: Vec<bool>,
}

/// What the new runs say to one rule.
pub struct Vote {
    pub results: Vec<RuleResult>,
    pub notes: Vec<String>,
    /// The positions of the trials that counted.
    pub trials: Vec<usize>,
    /// The kernels that are gone, if less work was allowed because the repeats agree on it.
    pub removed: Option<Vec<Kernel>>,
}

impl<'a> Jury<'a> {
    pub fn new(trials: Vec<Trial<'a>>, less_work: LessWork) -> Self {
        let is_short = |(at, trial): (usize, &Trial)| at > 0 && lacks_work_of(&trials[0].new.run, &trial.new.run);
        Self { are_short: trials.iter().enumerate().map(is_short).collect(), trials, less_work }
    }

    /// Only the trials that stand best with the rule count. `None` if the rule is for other GPUs.
    pub fn vote(&self, rule: &Arc<Rule>) -> Option<Vote> {
        let answer = |at: usize, allows_less_work| Some((at, decide(&self.trials[at], rule, allows_less_work)?));
        let mut answers =
            Vec::from_iter((0..self.trials.len()).filter_map(|at| answer(at, self.less_work == LessWork::Always)));
        let mut removed = None;
        if self.less_work == LessWork::IfRepeated
            && let Some((gone, agreeing)) = self.same_work_lacking(&answers)
        {
            removed = Some(gone);
            answers = agreeing.into_iter().filter_map(|at| answer(at, true)).collect();
        }
        // Where no baseline shows a run to be complete, a crashed one must not outvote a fuller one.
        let rank = |(at, answer): &(usize, Answer)| {
            let has_baseline = self.trials[*at].typical().is_some();
            let is_proven = answer.standing == Standing::Complete && has_baseline || rule.each() == Each::Case;
            (answer.standing, !is_proven && self.are_short[*at])
        };
        let best = answers.iter().map(rank).min()?;
        answers.retain(|answer| rank(answer) == best);
        let trials = Vec::from_iter(answers.iter().map(|(at, _)| *at));
        let notes = answers[0].1.notes.clone();
        let mut results = best_results(answers.into_iter().map(|(_, answer)| answer.results).collect());

        // The net on the plain sum has nothing to add to another failure.
        let is_net = |result: &RuleResult| result.subject == Subject::SlowDispatches;
        let has_failure = results.iter().any(|result| !is_net(result) && result.verdict() == Verdict::Fail);
        results.retain(|result| !is_net(result) || result.verdict() == Verdict::Fail && !has_failure);
        Some(Vote { results, notes, trials, removed })
    }

    /// The kernels that are gone from two trials or more, and those trials. A complete one shows that the work is still
    /// there.
    fn same_work_lacking(&self, answers: &[(usize, Answer)]) -> Option<(Vec<Kernel>, Vec<usize>)> {
        if answers.iter().any(|(_, answer)| !answer.mismatches.iter().any(Mismatch::is_incomplete)) {
            return None;
        }
        let smaller = Vec::from_iter(answers.iter().filter_map(|(at, answer)| Some((*at, smaller_by(answer)?))));
        let &(first, lacking) = smaller.first()?;
        let run = |at: usize| &self.trials[at].new.run;
        let agrees = |&(at, other): &(usize, &Shortfall)| {
            other.is_like(lacking) && !lacks_work_of(run(first), run(at)) && !lacks_work_of(run(at), run(first))
        };
        let agreeing = Vec::from_iter(smaller.iter().copied().filter(agrees).map(|(at, _)| at));
        (agreeing.len() >= 2).then(|| (lacking.gone.clone(), agreeing))
    }
}

/// A result fails if it fails in every run that can answer it, and is unjudged if none can.
fn best_results(by_run: Vec<Vec<RuleResult>>) -> Vec<RuleResult> {
    let subjects = |results: &Vec<RuleResult>| {
        HashSet::from_iter(
            results.iter().filter(|result| !is_only_listed(result)).map(|result| result.in_baseline().clone()),
        )
    };
    let subjects_by_run = Vec::from_iter(by_run.iter().map(subjects));
    // Each run can have added other kernels.
    let is_shared = |subject: &Subject| {
        *subject != Subject::Unmatched && subjects_by_run.iter().all(|subjects| subjects.contains(subject))
    };
    // A run that has answered the whole rule without some result, as without added kernels, has passed that result. But
    // not if something of its own is red, which may be the same kernel under another name.
    let is_in_order = |result: &RuleResult| {
        is_answered(result) && (result.verdict() == Verdict::Pass || is_shared(result.in_baseline()))
    };
    let clean_runs = by_run.iter().zip(&subjects_by_run).filter(|(results, _)| results.iter().all(is_in_order));
    let clean_runs = Vec::from_iter(clean_runs.map(|(_, subjects)| subjects));

    let mut best = IndexMap::<Subject, RuleResult>::default();
    for result in by_run.into_iter().flatten() {
        if best.get(result.in_baseline()).is_none_or(|known| best_first(&result, known).is_lt()) {
            best.insert(result.in_baseline().clone(), result);
        }
    }
    let stands = |result: &RuleResult| {
        result.verdict() == Verdict::Pass || clean_runs.iter().all(|subjects| subjects.contains(result.in_baseline()))
    };
    best.into_values().filter(stands).collect()
}

/// Whether the run had the values to judge it, whatever may be wrong with the run as a whole.
fn is_answered(result: &RuleResult) -> bool {
    let is_open = |reason: &Reason| reason.verdict() == Verdict::Unjudged && !reason.is_of_run();
    result.verdict() == Verdict::Fail || !result.reasons.iter().any(is_open) && result.note(NoteKind::Removed).is_none()
}

/// A kernel whose shapes are all new has a pass of its own, but is judged among the added kernels.
fn is_only_listed(result: &RuleResult) -> bool {
    result.verdict() == Verdict::Pass && result.note(NoteKind::Added).is_some()
}

fn best_first(a: &RuleResult, b: &RuleResult) -> Ordering {
    let rank = |result: &RuleResult| (!is_answered(result) || is_only_listed(result), Reverse(result.verdict()));
    rank(a).cmp(&rank(b)).then_with(|| match (a.worst_device(), b.worst_device()) {
        (Some(a), Some(b)) => b.decision.worst_first(&a.decision),
        (a, b) => a.is_none().cmp(&b.is_none()),
    })
}

fn lacks_work_of(old: &Run, new: &Run) -> bool {
    mismatches(Sides { old, new }).iter().any(Mismatch::is_incomplete)
}

/// What a run lacks, if it has less work and shows no sign of having stopped early or of having lost a rank or steps.
fn smaller_by(answer: &Answer) -> Option<&Shortfall> {
    match answer.mismatches.iter().find(|mismatch| mismatch.is_incomplete())? {
        Mismatch::LessWork(shortfall) if !shortfall.stopped_early => Some(shortfall),
        _ => None,
    }
}
