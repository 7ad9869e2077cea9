//! Judges each new run on its own, and makes one comparison of their answers.

use std::sync::Arc;

use crate::compare::missing::{Mismatch, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::gate::choose::{choose_baselines, fullest_first};
use crate::gate::decide::{Answer, decide};
use crate::gate::measure::Measured;
use crate::gate::notes::notes;
use crate::gate::result::{NoteKind, Reason, ReasonKind, RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::gate::rules::defaults::{RuleSource, total_rule};
use crate::gate::rules::plan::RulePlan;
use crate::gate::trial::{Standing, Trial};
use crate::gpu::description::Gpu;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, IndexSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::wording::{count, list_inline};

/// All that the log, the JSON, JUnit, the Markdown and the page read.
pub struct Comparison {
    /// In the order of the rules.
    pub results: Vec<RuleResult>,
    /// The total GPU time as the default rule judges it, whatever the rules are. `None` for a suite.
    pub total: Option<RuleResult>,
    /// Whether every rule is on cases.
    pub is_suite: bool,
    /// What holds for the comparison as a whole.
    pub notes: Vec<String>,
    /// How many rules are for other architectures.
    pub skipped: usize,
    pub labels: KernelLabels,
    pub gpu: Gpu,
    /// The positions of the runs that counted, among those that were given. The first of each side stands for it.
    pub runs: Sides<Vec<usize>>,
    /// Between those first two.
    pub mismatches: Vec<Mismatch>,
    /// The kernels that are gone, if less work was allowed because the repeats agree on it.
    pub removed: Option<Vec<Kernel>>,
}

/// When a run that lacks work of the baseline is judged all the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LessWork {
    Never,
    /// For programs that are known to have ended well: two that lack the same work do so on purpose.
    IfRepeated,
    Always,
}

/// There must be a new run. `old` is empty without a baseline.
pub fn judge(source: &RuleSource, old: &[Run], new: &[Measured], less_work: LessWork) -> Result<Comparison> {
    require_one_gpu(new)?;
    let mut order = Vec::from_iter(0..new.len());
    if new.len() > 1 {
        order.order_by_key(|&run| (new[run].run.gpu.is_unknown(), fullest_first(&new[run].run)));
    }
    let fullest = &new[order[0]].run;
    let chosen = choose_baselines(old, fullest, source.to_measure().are_a_suite());
    let baselines = Vec::from_iter(chosen.iter().map(|&run| (run, &old[run])));
    let models = if baselines.is_empty() { vec![fullest] } else { baselines.iter().map(|(_, run)| *run).collect() };
    let rules = source.rules_for(&models);

    let rows = old.iter().flat_map(|run| &run.tables).flat_map(|table| &table.rows);
    let named = rows.filter(|row| row.is_of_named_kernel()).map(|row| &row.kernel);
    let labels = kernel_labels(new.iter().flat_map(|run| &run.kernels).chain(named));

    let mut trials = Vec::from_iter(order.iter().map(|&run| Trial::new(&new[run], run, &baselines, &labels)));
    let agreeing = if less_work == LessWork::IfRepeated { lack_the_same_work(&trials) } else { Vec::new() };
    let removed = agreeing.first().and_then(|&trial| gone_from(&trials[trial]).map(<[Kernel]>::to_vec));
    for (at, trial) in trials.iter_mut().enumerate() {
        trial.allows_less_work = less_work == LessWork::Always || agreeing.contains(&at);
        trial.allows_missing_cases = less_work == LessWork::Always;
    }
    let is_short = |trial: &Trial| trial.position != order[0] && lacks_work_of(fullest, &trial.new.run);
    let jury = Jury { are_short: trials.iter().map(is_short).collect(), trials, has_baseline: !old.is_empty() };

    let mut results = Vec::new();
    let mut notes_of_rules = IndexSet::default();
    let mut counted = IndexSet::default();
    let mut for_other_gpus = Vec::new();
    for rule in &rules.list {
        match jury.verdicts(rule) {
            Some((answer, trials)) => {
                results.extend(answer.results);
                notes_of_rules.extend(answer.notes);
                counted.extend(trials);
            }
            None => for_other_gpus.push(rule),
        }
    }
    let may_skip = fullest.gpu.arch_name().is_some() && for_other_gpus.len() < rules.list.len();
    let skipped = if may_skip { for_other_gpus.len() } else { 0 };
    results.extend(for_other_gpus.iter().filter(|_| !may_skip).map(|rule| not_for_gpu(rule, &fullest.gpu)));
    // The rules on time and on scratch memory would each name every missing case.
    let mut missing = HashSet::default();
    results.retain(|result| !is_missing_case(result) || missing.insert(result.subject.clone()));

    let of_total = (!rules.are_a_suite()).then(|| jury.verdicts(&total_rule(models[0]))).flatten();
    let total =
        of_total.and_then(|(answer, _)| answer.results.into_iter().find(|result| result.subject == Subject::Together));

    let mut counted = Vec::from_iter(counted);
    counted.order_by_key(|&trial| {
        (Some(jury.trials[trial].position) != total.as_ref().and_then(|total| total.basis.runs.new), trial)
    });
    let first = &jury.trials[counted.first().copied().unwrap_or(0)];
    let runs = Sides { old: chosen, new: counted.iter().map(|&trial| jury.trials[trial].position).collect() };
    let runs = Sides { new: if runs.new.is_empty() { vec![first.position] } else { runs.new }, ..runs };
    let is_default = !matches!(source, RuleSource::File(_));
    let mut all_notes = notes(
        &rules,
        is_default,
        first,
        baselines.first().map(|(_, run)| *run),
        Sides { old: old.len(), new: new.len() }.zip(runs.as_ref().map(Vec::len)),
    );
    all_notes.extend(notes_of_rules);
    if skipped > 0 {
        all_notes.push(format!("Skipped: {} for other architectures.", count(skipped, "rule")));
    }
    let (gpu, mismatches) = (fullest.gpu.clone(), first.mismatches.clone());
    drop(jury);
    Ok(Comparison {
        results,
        total,
        is_suite: rules.are_a_suite(),
        notes: all_notes,
        skipped,
        labels,
        gpu,
        runs,
        mismatches,
        removed,
    })
}

/// Generated kernels also get a label without their number.
pub fn kernel_labels<'k>(kernels: impl Iterator<Item = &'k Kernel>) -> KernelLabels {
    let known: IndexSet<&Kernel> = kernels.collect();
    let generated =
        Vec::from_iter(known.iter().filter(|kernel| kernel.is_generated()).map(|kernel| kernel.without_number()));
    KernelLabels::new(known.iter().copied().chain(&generated))
}

/// The new runs, in an order that goes by what they hold.
struct Jury<'a> {
    trials: Vec<Trial<'a>>,
    /// By trial: whether it lacks work that the fullest new run has.
    are_short: Vec<bool>,
    has_baseline: bool,
}

impl Jury<'_> {
    /// One answer from those of the runs that stand best with the rule, and the positions of those trials.
    ///
    /// A result fails if it fails in every such run that can answer it, and is unjudged if none can.
    fn verdicts(&self, rule: &Arc<Rule>) -> Option<(Answer, Vec<usize>)> {
        let mut answers =
            Vec::from_iter(self.trials.iter().enumerate().filter_map(|(at, trial)| Some((at, decide(trial, rule)?))));
        // Where no baseline shows a run to be complete, a crashed one must not outvote a fuller one.
        let rank = |(at, answer): &(usize, Answer)| {
            let is_proven = answer.standing == Standing::Complete && self.has_baseline || rule.each() == Each::Case;
            (answer.standing, !is_proven && self.are_short[*at])
        };
        let best = answers.iter().map(rank).min()?;
        answers.retain(|answer| rank(answer) == best);
        let trials = Vec::from_iter(answers.iter().map(|(at, _)| *at));
        let notes = answers[0].1.notes.clone();

        // A run that has answered the whole rule without some result, as without added kernels, has passed it.
        let whole_answers =
            answers.iter().filter(|(_, answer)| answers.len() > 1 && answer.results.iter().all(is_answered));
        let subjects_of_each = Vec::from_iter(
            whole_answers
                .map(|(_, answer)| HashSet::from_iter(answer.results.iter().map(|result| result.subject.clone()))),
        );
        let by_subject =
            group_by(answers.into_iter().flat_map(|(_, answer)| answer.results), |result| result.subject.clone());
        let mut results =
            Vec::from_iter(by_subject.into_values().filter_map(|results| results.into_iter().min_by(best_first)));
        results.retain(|result| {
            result.verdict() == Verdict::Pass
                || subjects_of_each.iter().all(|subjects: &HashSet<Subject>| subjects.contains(&result.subject))
        });

        // The net on the plain sum has nothing to add to another failure.
        let is_net = |result: &RuleResult| result.subject == Subject::SlowDispatches;
        let has_failure = results.iter().any(|result| !is_net(result) && result.verdict() == Verdict::Fail);
        results.retain(|result| !is_net(result) || result.verdict() == Verdict::Fail && !has_failure);
        Some((Answer { results, standing: best.0, notes }, trials))
    }
}

/// Whether the run had the values to judge it, whatever may be wrong with the run as a whole.
fn is_answered(result: &RuleResult) -> bool {
    let is_open = |reason: &Reason| reason.verdict() == Verdict::Unjudged && !reason.is_of_run();
    result.verdict() == Verdict::Fail || !result.reasons.iter().any(is_open) && result.note(NoteKind::Removed).is_none()
}

fn best_first(a: &RuleResult, b: &RuleResult) -> std::cmp::Ordering {
    let rank = |result: &RuleResult| (!is_answered(result), std::cmp::Reverse(result.verdict()));
    rank(a).cmp(&rank(b)).then_with(|| match (a.worst_device(), b.worst_device()) {
        (Some(a), Some(b)) => b.decision.worst_first(&a.decision),
        (a, b) => a.is_none().cmp(&b.is_none()),
    })
}

fn is_missing_case(result: &RuleResult) -> bool {
    let is_missing = result.has_reason(ReasonKind::MissingCase) || result.note(NoteKind::Removed).is_some();
    is_missing && result.verdict() != Verdict::Fail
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

/// The best run counts, so one from another GPU could pass for a build that fails on this one.
pub fn require_one_gpu(runs: &[Measured]) -> Result<()> {
    let mut pairs = runs.iter().flat_map(|a| runs.iter().map(move |b| (a, b)));
    let Some(difference) = pairs.find_map(|(a, b)| a.run.gpu.difference(&b.run.gpu)) else { return Ok(()) };
    let cause = format!(
        "the runs are no repeats, as they differ in their {}: {} and {}",
        difference.what, difference.old, difference.new
    );
    Err(Error::new(cause, "pass runs of one program from one kind of GPU, and judge the others on their own"))
}

fn not_for_gpu(rule: &Arc<Rule>, gpu: &Gpu) -> RuleResult {
    let wanted = list_inline(&rule.archs);
    let reason = match gpu.arch_name() {
        Some(found) => {
            Reason::no_values(format!("no rule applies to {found}")).advising(format!("this one is for {wanted}"))
        }
        None => Reason::no_values(format!("the rule is for {wanted}, and the workload does not name its GPU"))
            .advising("pass --gpu"),
    };
    RuleResult::new(&Arc::new(RulePlan::without_value(rule)), Subject::NoKernel).with_reasons([reason])
}

impl Comparison {
    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(RuleResult::verdict).min().unwrap_or(Verdict::Unjudged)
    }

    /// Whether the new runs that counted can be trusted as a whole, and so could become a baseline.
    pub fn is_trusted(&self) -> bool {
        let is_doubt = |reason: &Reason| reason.is_of_run() || reason.kind == ReasonKind::MissingCase;
        !self.results.iter().flat_map(|result| &result.reasons).any(is_doubt)
    }
}
