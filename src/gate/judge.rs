//! From statistics to verdicts. Whatever is missing or not comparable is unjudged, never a pass.

use super::Verdict;
use super::limits::Limits;
use super::reason::Reason;
use super::rules::{Rule, Rules};
use super::snapshot::{Measured, Snapshot};
use crate::analysis::change::Change;
use crate::analysis::summary::{Statistic, Summary};
use crate::profile::kernel_name::{base_name, short_name};
use crate::support::collections::IndexMap;

/// A change that only rounding puts over its tolerance is within it.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// The verdict on one rule and kernel.
pub struct Line<'a> {
    pub rule: &'a Rule,
    /// `None` if no kernel matches.
    pub kernel: Option<&'a str>,
    pub verdict: Verdict,
    pub value: Option<f64>,
    pub baseline: Option<f64>,
    pub dispatches: usize,
    /// Why it did not pass.
    pub reasons: Vec<Reason>,
    pub remarks: Vec<Reason>,
}

type Finding = (Verdict, Reason);

/// Summaries with their recorded names, by the name that kernels are paired by.
type Kernels<'a> = IndexMap<&'a str, (&'a str, &'a Summary)>;

fn by_pairing_name<'a>(rules: impl Iterator<Item = &'a Measured>) -> Kernels<'a> {
    rules.flat_map(|rule| &rule.kernels).map(|(name, summary)| (base_name(name), (name.as_str(), summary))).collect()
}

/// `current` has an entry for each rule.
pub fn judge<'a>(rules: &'a Rules, current: &'a Snapshot, baseline: Option<&'a Snapshot>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (rule, measured) in rules.list.iter().zip(&current.rules) {
        let mut kernels = by_pairing_name([measured].into_iter());
        kernels.retain(|_, (name, _)| rule.covers(name));
        let earlier = baseline.ok_or(Reason::NoBaseline).and_then(|baseline| comparable(baseline, current, measured));
        let unjudged = |kernel, reason| Line {
            rule,
            kernel,
            verdict: Verdict::Unjudged,
            value: None,
            baseline: None,
            dispatches: 0,
            reasons: vec![reason],
            remarks: Vec::new(),
        };
        if kernels.is_empty() {
            lines.push(unjudged(None, Reason::NoKernel { pattern: measured.kernel.clone().unwrap_or_default() }));
            continue;
        }
        let mut unpaired = earlier.as_ref().map(|(earlier, _)| earlier.clone()).unwrap_or_default();
        let renamed = earlier
            .as_ref()
            .map_err(Reason::clone)
            .and_then(|(earlier, _)| partner_if_renamed(rule, &kernels, earlier));
        // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
        let pairs_by_name = rule.baseline_kernel.is_none() || kernels.len() > 1;
        for (&key, &(name, summary)) in &kernels {
            let namesake = earlier.as_ref().ok().and_then(|(earlier, _)| earlier.get(key)).filter(|_| pairs_by_name);
            let partner = namesake.map_or_else(|| renamed.clone(), |&namesake| Ok(namesake));
            if let Ok((old_name, _)) = partner {
                unpaired.swap_remove(base_name(old_name));
            }
            let mut line = judge_kernel(rule, name, summary, partner.map(|(_, summary)| summary));
            if rule.limits.need_baseline() {
                line.remarks.extend(earlier.iter().flat_map(|(_, remarks)| remarks.clone()));
            }
            lines.push(line);
        }
        for &(name, summary) in unpaired.values().filter(|(name, _)| rule.limits.need_baseline() && rule.covers(name)) {
            let baseline = summary.value(rule.statistic);
            lines.push(Line { baseline, ..unjudged(Some(name), Reason::OnlyInBaseline) });
        }
    }
    lines
}

/// The baseline's summaries of the same quantity, with remarks on the comparison, or why there are none.
///
/// Entries are found by formula, so rules can be renamed, reordered and given other limits.
fn comparable<'a>(
    baseline: &'a Snapshot,
    current: &Snapshot,
    rule: &Measured,
) -> Result<(Kernels<'a>, Vec<Reason>), Reason> {
    if let Some(difference) = baseline.machine.difference(&current.machine) {
        return Err(Reason::OtherMachine(difference));
    }
    let same_formula = || baseline.rules.iter().filter(|stored| stored.formula == rule.formula);
    let same = || same_formula().filter(|stored| stored.skip == rule.skip);
    if same().next().is_none() {
        return Err(
            match (same_formula().next(), baseline.rules.iter().find(|stored| stored.subject == rule.subject)) {
                (Some(stored), _) => Reason::OtherSkip { now: rule.skip, before: stored.skip },
                (_, Some(stored)) => Reason::OtherFormula { now: rule.formula.clone(), before: stored.formula.clone() },
                _ => Reason::FormulaNotStored,
            },
        );
    }
    let mut remarks = Vec::new();
    if !same().any(|stored| stored.kernel.is_none() || stored.kernel == rule.kernel) {
        remarks.push(Reason::OtherPattern);
    }
    if let Some((before, now)) =
        baseline.machine.rocm_version.as_ref().zip(current.machine.rocm_version.as_ref()).filter(|(a, b)| a != b)
    {
        remarks.push(Reason::OtherRocm { now: now.clone(), before: before.clone() });
    }
    Ok((by_pairing_name(same()), remarks))
}

/// The baseline's kernel that the rule's renamed kernel is compared with, or why there is none.
fn partner_if_renamed<'a>(
    rule: &Rule,
    current: &Kernels,
    earlier: &Kernels<'a>,
) -> Result<(&'a str, &'a Summary), Reason> {
    let Some(pattern) = &rule.baseline_kernel else {
        let mut gone = earlier.keys().filter(|key| !current.contains_key(*key));
        return Err(Reason::NotInBaseline(gone.next().filter(|_| gone.next().is_none()).map(|name| short_name(name))));
    };
    let new_kernels = current.keys().filter(|key| !earlier.contains_key(*key)).count();
    match earlier.values().filter(|(name, _)| rule.was_named(name)).collect::<Vec<_>>()[..] {
        _ if new_kernels > 1 => Err(Reason::SeveralRenamed(new_kernels)),
        [only] => Ok(*only),
        ref others => Err(Reason::OldNameMatches { pattern: pattern.to_string(), kernels: others.len() }),
    }
}

fn judge_kernel<'a>(rule: &'a Rule, kernel: &'a str, summary: &Summary, partner: Result<&Summary, Reason>) -> Line<'a> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut remarks: Vec<Reason> = summary.remarks.iter().cloned().map(Reason::Of).collect();
    findings.extend(summary.value(rule.statistic).and_then(|value| check_bounds(&rule.limits, value)));
    findings.extend(missing_data(summary, rule.statistic).map(|reason| (Verdict::Unjudged, reason)));
    match (&summary.statistics, &partner) {
        _ if !rule.limits.need_baseline() => {}
        (Err(_), _) => {}
        (_, Err(reason)) => findings.push((Verdict::Unjudged, reason.clone())),
        (Ok(now), Ok(earlier)) => {
            findings.extend(
                missing_data(earlier, rule.statistic)
                    .map(|doubt| (Verdict::Unjudged, Reason::InBaseline(doubt.into()))),
            );
            let change = earlier.statistics.as_ref().ok().map(|before| Change::between(before, now, rule.statistic));
            findings.extend(change.and_then(|change| check_change(&rule.limits, change)));
            remarks.extend(compare_launches(summary, earlier, rule.statistic));
        }
    }
    findings.sort_by_key(|(verdict, _)| *verdict);
    Line {
        rule,
        kernel: Some(kernel),
        verdict: findings.first().map_or(Verdict::Pass, |(verdict, _)| *verdict),
        value: summary.value(rule.statistic),
        baseline: partner.ok().and_then(|earlier| earlier.value(rule.statistic)),
        dispatches: summary.dispatches,
        reasons: findings.into_iter().map(|(_, reason)| reason).collect(),
        remarks,
    }
}

/// One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
fn missing_data(summary: &Summary, statistic: Statistic) -> Option<Reason> {
    let &Summary { incomplete, dispatches, .. } = summary;
    let bearable = if matches!(statistic, Statistic::Median | Statistic::Mean) { dispatches / 2 } else { 0 };
    let problem = summary.statistics.as_ref().err().cloned().map(Reason::Of);
    problem.or((incomplete > bearable).then_some(Reason::TooIncomplete { incomplete, dispatches, statistic }))
}

fn check_bounds(limits: &Limits, value: f64) -> Option<Finding> {
    let bound = limits.min.filter(|&min| value < min).or(limits.max.filter(|&max| value > max))?;
    Some((Verdict::Fail, Reason::OutOfBounds { value, bound }))
}

pub(super) fn check_change(limits: &Limits, change: Change) -> Option<Finding> {
    let Change { before, now, overlapping } = change;
    let tolerance = if now < before { limits.max_drop? } else { limits.max_rise? };
    let allowed = if tolerance.is_percent { before.abs() * tolerance.amount / 100.0 } else { tolerance.amount };
    let verdict = if overlapping.is_some() { Verdict::Unjudged } else { Verdict::Fail };
    (change.size() > allowed + ROUNDING * now.abs().max(before.abs()))
        .then_some((verdict, Reason::BeyondTolerance(change, tolerance)))
}

fn compare_launches(now: &Summary, before: &Summary, statistic: Statistic) -> Vec<Reason> {
    let sizes = |summary: &Summary| summary.launch_sizes.iter().copied().collect();
    let mut remarks = Vec::new();
    if now.launch_sizes != before.launch_sizes {
        remarks.push(Reason::OtherSizes { now: sizes(now), before: sizes(before) });
    }
    if statistic == Statistic::Sum && now.dispatches != before.dispatches {
        remarks.push(Reason::SumOfOtherCount(before.dispatches));
    }
    remarks
}
