//! Judges the new runs by each rule. Whatever is not comparable is unjudged, never a pass.

use crate::compare::change::MIN_SHARE;
use crate::compare::devices::RunInfo;
use crate::compare::matching::{Method, Runs};
use crate::compare::mismatch::Mismatch;
use crate::compare::pairing::{Sides, pair_kernels};
use crate::compare::statistics::Statistic;
use crate::compare::summary::Summary;
use crate::formula::quantity::Kind;
use crate::gate::bounds::{judge_bounds, lacking_values};
use crate::gate::equals::judge_equals;
use crate::gate::lookup;
use crate::gate::lookup::{Lookup, RunValues, WRITE_AGAIN};
use crate::gate::notes::notes;
use crate::gate::reason::{Reason, ReasonKind};
use crate::gate::repeats::Chosen;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::gate::rules::{Patterns, Rule, Rules, Target};
use crate::gate::snapshot::{NEWEST_VERSION, RuleStats, Snapshot};
use crate::gate::tolerances::{Comparison, KernelRuns};
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::collections::IndexSet;
use crate::util::escape::quote;
use crate::util::wording::{count, list_inline, percent};

/// The kernels that `skip` leaves without dispatches are waived while they have less of the time than this together.
const MAX_SKIPPED_SHARE: f64 = 0.05;

pub struct Judgement<'a> {
    pub results: Vec<RuleResult<'a>>,
    /// What was left out of the comparison as a whole.
    pub notes: Vec<String>,
    /// How many rules are for other architectures.
    pub skipped: usize,
    pub labels: KernelLabels,
    pub chosen: Chosen<'a>,
}

struct Judge<'a> {
    chosen: Chosen<'a>,
    lookups: Vec<Lookup<'a>>,
    /// Of the baseline.
    version: u64,
    /// How the baseline's filters differ.
    other_filters: Option<String>,
    allows_less_work: bool,
    labels: KernelLabels,
}

/// Each run of `current` has an entry for each rule.
pub fn judge<'a>(
    rules: &'a Rules,
    current: &'a Snapshot,
    baseline: Option<&'a Snapshot>,
    allows_less_work: bool,
) -> Judgement<'a> {
    let old = baseline.map_or(&[][..], |baseline| &baseline.runs);
    let chosen = Chosen::new(old, &current.runs, allows_less_work);
    let lookups = chosen.runs.old.iter().map(|run| Lookup::new(run)).collect();
    let labels = KernelLabels::new(current.kernels().chain(baseline.into_iter().flat_map(Snapshot::kernels)));
    let version = baseline.map_or(NEWEST_VERSION, |baseline| baseline.version);
    let other_filters = baseline.and_then(|baseline| baseline.filters.as_ref()?.difference(current.filters.as_ref()?));
    let judge = Judge { chosen, lookups, version, other_filters, allows_less_work, labels };
    let mut notes = notes(rules, &judge.chosen, Sides { old: old.len(), new: current.runs.len() });
    let mut results = Vec::new();
    for (index, rule) in rules.list.iter().enumerate() {
        let old = judge.old_values(index);
        let has_values = |run: &RunValues| run.kernels.values().any(|summary| summary.statistics.is_some());
        let is_other_gpu = old.as_ref().is_err_and(|reason| reason.kind == ReasonKind::Incomparable);
        if rule.is_optional && !is_other_gpu && !old.iter().flatten().any(has_values) {
            notes.push(format!("The baseline has no values for {}, so that rule is left out.", quote(&rule.label())));
        } else {
            results.extend(judge.judge_rule(rule, index, old));
        }
    }
    let found = judge.chosen.runs.new[0].info.gpu.arch_name();
    let may_skip = found.is_some() && !results.is_empty();
    for rule in rules.for_other_gpus.iter().filter(|_| !may_skip) {
        let method = Method { kind: Kind::Count, statistic: rule.statistic, is_total: false };
        let mut line = RuleResult::new(rule, "", method, LineScope::NoKernel);
        let wanted = list_inline(&rule.archs);
        line.leave_unjudged(match &found {
            Some(found) => format!("no rule applies to {found}; this one is for {wanted}"),
            None => format!("the rule is for {wanted}, and the workload does not name its GPU; pass --gpu"),
        });
        results.push(line);
    }
    let skipped = if may_skip { rules.for_other_gpus.len() } else { 0 };
    if skipped > 0 {
        notes.push(format!("Skipped: {} for other architectures.", count(skipped, "rule")));
    }
    // Only a complete run that passes is worth storing.
    if allows_less_work || results.iter().any(|line| line.verdict() != Verdict::Pass) {
        results.iter_mut().for_each(|line| line.remarks.retain(|remark| remark.kind != ReasonKind::Gain));
    }
    Judgement { results, notes, skipped, labels: judge.labels, chosen: judge.chosen }
}

impl<'a> Judge<'a> {
    /// The rule's values in each baseline run that has them.
    fn old_values(&self, index: usize) -> Result<Vec<RunValues<'a>>, Reason> {
        if let Some(other_gpu) = self.chosen.mismatches.iter().find(|found| matches!(found, Mismatch::GpusDiffer(_))) {
            return Err(because_of(other_gpu));
        }
        let wanted = &self.chosen.runs.new[0].rules[index];
        let mut values = self.lookups.iter().map(|lookup| lookup.values(wanted));
        let first = values.next().ok_or("there is no baseline")??;
        Ok([first].into_iter().chain(values.flatten()).collect())
    }

    fn judge_rule(&self, rule: &'a Rule, index: usize, old: Result<Vec<RunValues<'a>>, Reason>) -> Vec<RuleResult<'a>> {
        let stats = &self.chosen.runs.new[0].rules[index];
        // An older baseline has some values only for the whole kernel.
        let is_whole = self.version == 1 || self.version == 2 && (rule.is_total() || rule.statistic.is_some());
        let statistic = rule.statistic.or((is_whole || !rule.limits.need_baseline()).then_some(Statistic::Median));
        let method = Method { kind: stats.kind, statistic, is_total: rule.is_total() };
        let mut blank = RuleResult::new(rule, &stats.unit, method, LineScope::NoKernel);

        let new: Vec<RunValues> = self.chosen.runs.new.iter().map(|run| RunValues::measured(run, index)).collect();
        if new.iter().all(|run| run.kernels.is_empty()) {
            blank.leave_unjudged(why_no_kernel(stats));
            return vec![blank];
        }
        let (old, problem) = old.map_or_else(|reason| (Vec::new(), Some(reason)), |old| (old, None));
        let runs = Sides { old, new };
        let kernels = start_lines(&blank, &runs, problem.as_ref());

        let mut lines = if rule.limits.need_baseline() && problem.is_none() {
            self.compare(Comparison { blank, stats, runs: &runs, labels: &self.labels, is_whole }, kernels)
        } else {
            finish(kernels.into_iter().filter_map(|kernel| kernel.line).collect(), runs.new[0].info)
        };
        for line in &mut lines {
            line.operator = line.kernel().and_then(|kernel| self.chosen.runs.new[0].kernels.get(kernel)?.as_deref());
        }
        lines
    }

    /// Judges the tolerances, none of which can pass unless the runs are comparable.
    fn compare(&self, comparison: Comparison<'a, '_>, kernels: Vec<KernelRuns<'a>>) -> Vec<RuleResult<'a>> {
        let has_renaming = kernels.iter().filter_map(|kernel| kernel.names.complete()).any(|pair| pair.old != pair.new);
        let (lines, missing_share) = comparison.judge(kernels);
        let mut lines = finish(lines, comparison.runs.new[0].info);
        let invalid = comparison.runs.old[0].info.invalid_reason.iter();
        let mut doubts: Vec<Reason> = invalid.map(|why| format!("in the baseline, {why}").into()).collect();
        if let Some(words) = &self.other_filters {
            doubts.push(Reason::new(ReasonKind::Incomparable, words));
            // A total over other dispatches says nothing, while the value of one dispatch still does.
            for line in
                lines.iter_mut().filter(|line| line.method.is_total || line.rule.statistic == Some(Statistic::Sum))
            {
                line.findings.retain(|(_, reason)| !reason.is_change());
            }
        } else {
            let applies = |mismatch: &&Mismatch| match mismatch {
                Mismatch::CountersOnOneSide { .. } => comparison.stats.kind != Kind::Count,
                // The whole run's work goes by names, and so would miss the renamed kernel.
                Mismatch::LessWork(_) => !has_renaming,
                _ => true,
            };
            let mut mismatches: Vec<Mismatch> = self.chosen.mismatches.iter().filter(applies).cloned().collect();
            if mismatches.is_empty() && !self.allows_less_work {
                mismatches.extend(missing_share.map(Mismatch::LessWork));
            }
            doubts.extend(mismatches.iter().map(because_of));
        }
        for line in &mut lines {
            doubts.iter().for_each(|doubt| line.leave_unjudged(doubt.clone()));
        }
        lines
    }
}

/// What holds for the lines of every rule, with or without a baseline.
fn finish<'a>(mut lines: Vec<RuleResult<'a>>, new: &RunInfo) -> Vec<RuleResult<'a>> {
    waive_skipped(&mut lines);
    if let Some(why) = &new.invalid_reason {
        lines.iter_mut().for_each(|line| line.leave_unjudged(Reason::new(ReasonKind::Incomparable, why)));
    }
    lines
}

fn because_of(mismatch: &Mismatch) -> Reason {
    let or_allow = ", or pass --allow-less-work if that is intended";
    match mismatch {
        Mismatch::LessWork(_) => Reason::new(ReasonKind::Incomplete, format!("{mismatch}{or_allow}")),
        Mismatch::DeviceCount(_) => Reason::new(ReasonKind::Incomplete, mismatch.to_string()),
        _ => Reason::new(ReasonKind::Incomparable, mismatch.to_string()),
    }
}

fn why_no_kernel(stats: &RuleStats) -> String {
    if stats.target == Target::Step {
        return "the workload has no steps; trace it with torch.profiler, and call `prof.step()` after each".into();
    }
    let Patterns { kernel, exclude, operator, range } = &stats.patterns;
    let conditions = [
        (kernel, "matches"),
        (operator, "has an operator that matches"),
        (range, "has a range that matches"),
        (exclude, "is left by `exclude`"),
    ];
    let conditions =
        conditions.iter().filter_map(|(pattern, how)| Some(format!(" {how} {}", quote(pattern.as_ref()?))));
    format!("no kernel{}; `pmcdump report` shows what the workload has", conditions.collect::<Vec<_>>().join(" and"))
}

/// Pairs the kernels, and gives each new one a line that is judged by the bounds. `problem` is why there are no old runs.
fn start_lines<'a>(
    blank: &RuleResult<'a>,
    runs: &Sides<Vec<RunValues<'a>>>,
    problem: Option<&Reason>,
) -> Vec<KernelRuns<'a>> {
    let rule = blank.rule;
    let kernels: Sides<IndexSet<&Kernel>> =
        runs.as_ref().map(|side| side.iter().flat_map(|run| run.kernels.keys().copied()).collect());
    let (renaming, not_renamed) =
        lookup::renamed(rule, kernels.as_ref()).map_or_else(|why| (None, Some(Reason::from(why))), |pair| (pair, None));
    let why_not_compared = |names: Sides<Option<&Kernel>>, old: &[Option<&Summary>]| {
        // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
        let not_renamed = not_renamed.as_ref().filter(|_| names.old.is_none() || kernels.new.len() == 1);
        let is_not_stored = names.old.is_none() && runs.old.iter().any(|run| !run.is_complete);
        let not_stored = || format!("the baseline was stored for other patterns, and lacks this kernel; {WRITE_AGAIN}");
        let known = problem.or(not_renamed).cloned().or_else(|| is_not_stored.then(|| not_stored().into()));
        known.or_else(|| lacking_in_baseline(rule, old))
    };
    let start = |names: Sides<Option<&'a Kernel>>| {
        let of_side = |(side, kernel): (&Vec<RunValues<'a>>, Option<&Kernel>)| {
            side.iter().map(|run| run.kernels.get(&kernel?).copied()).collect()
        };
        let summaries: Runs<&Summary> = runs.as_ref().zip(names).map(of_side);
        let Some(kernel) = names.new else {
            return KernelRuns { names, summaries, line: None, placed: Sides::default() };
        };
        let scope = match rule.target {
            Target::Kernel => LineScope::Kernel(kernel),
            Target::Together => LineScope::Together,
            Target::Operator => LineScope::Operator(kernel.name()),
            Target::Range => LineScope::Range(kernel.name()),
            Target::Step => LineScope::Step,
        };
        let mut line = RuleResult::new(rule, blank.unit, blank.method, scope);
        line.summaries.old = summaries.old.iter().flatten().copied().next();
        let in_new = runs.new.iter().zip(&summaries.new).filter_map(|(run, summary)| Some((run.info, (*summary)?)));
        judge_bounds(&mut line, in_new);
        judge_equals(&mut line, runs.new.iter().filter_map(|run| run.agreements?.get(kernel)));
        if rule.limits.need_baseline()
            && !line.is_doubted()
            && let Some(reason) = why_not_compared(names, &summaries.old)
        {
            line.leave_unjudged(reason);
        }
        KernelRuns { names, summaries, line: Some(line), placed: Sides::default() }
    };
    let covered = kernels.old.iter().copied().filter(|kernel| rule.is_total() || rule.covers(kernel));
    pair_kernels(covered, kernels.new.iter().copied(), renaming.as_slice()).into_iter().map(start).collect()
}

/// The reason of the first run that has the kernel, if no run has enough values.
fn lacking_in_baseline(rule: &Rule, summaries: &[Option<&Summary>]) -> Option<Reason> {
    let lacks: Option<Vec<Reason>> = summaries.iter().flatten().map(|summary| lacking_values(rule, summary)).collect();
    lacks?.first().map(|Reason { kind, words }| Reason::new(*kind, format!("in the baseline, {words}")))
}

/// A real job has kernels that run only once, at its start. Their warm-ups tell whether they are small.
fn waive_skipped(lines: &mut [RuleResult]) {
    let ns =
        |summary: Option<&Summary>| summary.map_or(0.0, |summary| summary.total_ns.unwrap_or(0.0) + summary.skipped_ns);
    let total: f64 = lines.iter().map(|line| ns(line.summaries.new)).sum();
    let small_share = |line: &RuleResult| {
        let share = ns(line.summaries.new).max(ns(line.summaries.old)) / total;
        let is_skipped = line.findings.len() == 1 && line.has(ReasonKind::AllSkipped);
        (is_skipped && share < line.rule.min_share.unwrap_or(MIN_SHARE)).then_some(share)
    };
    if lines.iter().filter_map(small_share).sum::<f64>() >= MAX_SKIPPED_SHARE {
        return;
    }
    for line in lines {
        if let Some(share) = small_share(line) {
            line.findings.clear();
            let share = percent(100.0 * share);
            let words = format!("waived: `skip` leaves no dispatch of this kernel, which has {share} of the time");
            line.remark(ReasonKind::Waiver, words);
        }
    }
}
