//! From statistics to verdicts. Whatever is missing or not comparable is unjudged, never a pass.

use super::Verdict;
use super::noise::overlap;
use super::rules::{Limits, Rule, Rules, Statistic};
use super::snapshot::{Measured, Sample, Snapshot, Statistics};
use crate::support::collections::IndexMap;
use crate::support::escape::{quote, shorten};
use crate::support::wording::{count, list_inline, rounded};
use crate::workload::kernel_name::{short_name, without_suffix};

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
    pub reason: Option<String>,
    pub remarks: Vec<String>,
}

type Finding = (Verdict, String);

/// Samples with their recorded names, by the name that kernels are paired by.
type Kernels<'a> = IndexMap<&'a str, (&'a str, &'a Sample)>;

fn by_pairing_name<'a>(rules: impl Iterator<Item = &'a Measured>) -> Kernels<'a> {
    rules.flat_map(|rule| &rule.kernels).map(|(name, sample)| (without_suffix(name), (name.as_str(), sample))).collect()
}

/// `current` has an entry for each rule.
pub fn judge<'a>(rules: &'a Rules, current: &'a Snapshot, baseline: Option<&'a Snapshot>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (rule, measured) in rules.list.iter().zip(&current.rules) {
        let mut kernels = by_pairing_name([measured].into_iter());
        kernels.retain(|_, (name, _)| rule.covers(name));
        let earlier = baseline
            .ok_or_else(|| "there is no baseline".to_owned())
            .and_then(|baseline| comparable(baseline, current, measured));
        let unjudged = |kernel, reason| Line {
            rule,
            kernel,
            verdict: Verdict::Unjudged,
            value: None,
            baseline: None,
            dispatches: 0,
            reason: Some(reason),
            remarks: Vec::new(),
        };
        if kernels.is_empty() {
            let pattern = quote(measured.kernel.as_deref().unwrap_or_default());
            lines.push(unjudged(None, format!("no kernel matches {pattern}; `pmcdump info` shows the kernels")));
            continue;
        }
        let mut unpaired = earlier.as_ref().map(|(earlier, _)| earlier.clone()).unwrap_or_default();
        let renamed = earlier
            .as_ref()
            .map_err(String::clone)
            .and_then(|(earlier, _)| partner_if_renamed(rule, &kernels, earlier));
        // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
        let pairs_by_name = rule.baseline_kernel.is_none() || kernels.len() > 1;
        for (&key, &(name, sample)) in &kernels {
            let namesake = earlier.as_ref().ok().and_then(|(earlier, _)| earlier.get(key)).filter(|_| pairs_by_name);
            let partner = namesake.map_or_else(|| renamed.clone(), |&namesake| Ok(namesake));
            if let Ok((old_name, _)) = partner {
                unpaired.swap_remove(without_suffix(old_name));
            }
            let mut line = judge_kernel(rule, name, sample, partner.map(|(_, sample)| sample));
            if rule.limits.need_baseline() {
                line.remarks.extend(earlier.iter().flat_map(|(_, remarks)| remarks.clone()));
            }
            lines.push(line);
        }
        for &(name, sample) in unpaired.values().filter(|(name, _)| rule.limits.need_baseline() && rule.covers(name)) {
            let baseline = sample.statistics.map(|statistics| statistics.get(rule.statistic));
            lines.push(Line { baseline, ..unjudged(Some(name), "the kernel is in the baseline only".into()) });
        }
    }
    lines
}

/// The baseline's samples of the same quantity, with remarks on the comparison, or why there are none.
///
/// Entries are found by formula, so rules can be renamed, reordered and given other limits.
fn comparable<'a>(
    baseline: &'a Snapshot,
    current: &Snapshot,
    rule: &Measured,
) -> Result<(Kernels<'a>, Vec<String>), String> {
    if let Some(difference) = baseline.gpu.difference(&current.gpu) {
        return Err(difference);
    }
    let same_formula = || baseline.rules.iter().filter(|stored| stored.formula == rule.formula);
    let same = || same_formula().filter(|stored| stored.skip == rule.skip);
    if same().next().is_none() {
        let problem = match (same_formula().next(), baseline.rules.iter().find(|stored| stored.subject == rule.subject))
        {
            (Some(stored), _) => format!("`skip` is {} here and {} in the baseline", rule.skip, stored.skip),
            (_, Some(stored)) => format!(
                "the formula differs: {} here, {} in the baseline",
                shorten(&rule.formula, 200),
                shorten(&stored.formula, 200)
            ),
            _ => "the baseline has no rule with this formula".into(),
        };
        return Err(format!("{problem}; write it again with `pmcdump baseline`"));
    }
    let mut remarks = Vec::new();
    if !same().any(|stored| stored.kernel.is_none() || stored.kernel == rule.kernel) {
        remarks.push("the baseline was written for another `kernel` pattern".to_owned());
    }
    if let Some((before, now)) =
        baseline.gpu.rocm_version.as_ref().zip(current.gpu.rocm_version.as_ref()).filter(|(a, b)| a != b)
    {
        remarks.push(format!("ROCm {now} here, {before} in the baseline"));
    }
    Ok((by_pairing_name(same()), remarks))
}

/// The baseline's kernel that the rule's renamed kernel is compared with, or why there is none.
fn partner_if_renamed<'a>(
    rule: &Rule,
    current: &Kernels,
    earlier: &Kernels<'a>,
) -> Result<(&'a str, &'a Sample), String> {
    let Some(pattern) = &rule.baseline_kernel else {
        let mut gone = earlier.keys().filter(|key| !current.contains_key(*key));
        let old_name = gone.next().filter(|_| gone.next().is_none()).map_or("OLD_NAME".into(), |name| short_name(name));
        let old_name = shorten(&old_name, 60);
        return Err(format!("the kernel is not in the baseline; if it was renamed, add `baseline_kernel: {old_name}`"));
    };
    let new_kernels = current.keys().filter(|key| !earlier.contains_key(*key)).count();
    let pattern = quote(pattern.as_str());
    match earlier.values().filter(|(name, _)| rule.was_named(name)).collect::<Vec<_>>()[..] {
        _ if new_kernels > 1 => {
            Err(format!("`baseline_kernel` stands for one kernel, but {new_kernels} are new; narrow `kernel`"))
        }
        [only] => Ok(*only),
        [] => Err(format!("`baseline_kernel` {pattern} matches no kernel of the baseline")),
        ref several => {
            Err(format!("`baseline_kernel` {pattern} matches {} of the baseline", count(several.len(), "kernel")))
        }
    }
}

fn judge_kernel<'a>(rule: &'a Rule, kernel: &'a str, sample: &Sample, partner: Result<&Sample, String>) -> Line<'a> {
    let value_of = |sample: &Sample| sample.statistics.map(|statistics| statistics.get(rule.statistic));
    let no_value = |sample: &Sample| sample.problem.clone().unwrap_or_else(|| "no reason is stored".into());
    let mut findings: Vec<Finding> = Vec::new();
    let mut remarks = sample.remarks.clone();
    match sample.statistics {
        None => findings.push((Verdict::Unjudged, no_value(sample))),
        Some(now) => {
            findings.extend(check_bounds(&rule.limits, now.get(rule.statistic)));
            findings.extend(too_incomplete(sample, rule.statistic).map(|reason| (Verdict::Unjudged, reason)));
            match &partner {
                _ if !rule.limits.need_baseline() => {}
                Err(reason) => findings.push((Verdict::Unjudged, reason.clone())),
                Ok(earlier) => {
                    let doubt = earlier
                        .statistics
                        .map_or_else(|| Some(no_value(earlier)), |_| too_incomplete(earlier, rule.statistic));
                    findings.extend(doubt.map(|doubt| (Verdict::Unjudged, format!("in the baseline, {doubt}"))));
                    findings.extend(
                        earlier.statistics.and_then(|before| check_change(&rule.limits, rule.statistic, &now, &before)),
                    );
                    remarks.extend(compare_launches(sample, earlier, rule.statistic));
                }
            }
        }
    }
    findings.sort_by_key(|(verdict, _)| *verdict);
    let reasons: Vec<&str> = findings.iter().map(|(_, reason)| reason.as_str()).collect();
    Line {
        rule,
        kernel: Some(kernel),
        verdict: findings.first().map_or(Verdict::Pass, |(verdict, _)| *verdict),
        value: value_of(sample),
        baseline: partner.ok().and_then(value_of),
        dispatches: sample.dispatches,
        reason: (!reasons.is_empty()).then(|| reasons.join("; ")),
        remarks,
    }
}

/// One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
fn too_incomplete(sample: &Sample, statistic: Statistic) -> Option<String> {
    let bearable = if matches!(statistic, Statistic::Median | Statistic::Mean) { sample.dispatches / 2 } else { 0 };
    (sample.incomplete > bearable).then(|| {
        format!(
            "an input is missing in {} of {}, too many for the {statistic}",
            sample.incomplete,
            count(sample.dispatches, "dispatch")
        )
    })
}

fn check_bounds(limits: &Limits, value: f64) -> Option<Finding> {
    let below = limits.min.filter(|&min| value < min).map(|min| ("below the minimum", min));
    let (side, bound) = below.or(limits.max.filter(|&max| value > max).map(|max| ("above the maximum", max)))?;
    let shown = if rounded(value) == rounded(bound) { value.to_string() } else { rounded(value) };
    Some((Verdict::Fail, format!("{shown} is {side} of {bound}")))
}

pub(super) fn check_change(
    limits: &Limits,
    statistic: Statistic,
    now: &Statistics,
    before: &Statistics,
) -> Option<Finding> {
    let (value, baseline) = (now.get(statistic), before.get(statistic));
    let (tolerance, verb) = if value < baseline { (limits.max_drop?, "dropped") } else { (limits.max_rise?, "rose") };
    let change = (value - baseline).abs();
    let allowed = if tolerance.is_percent { baseline.abs() * tolerance.amount / 100.0 } else { tolerance.amount };
    if change <= allowed + ROUNDING * value.abs().max(baseline.abs()) {
        return None;
    }
    let amount = if tolerance.is_percent && baseline != 0.0 {
        format!("{}%", rounded(100.0 * change / baseline.abs()))
    } else {
        rounded(change)
    };
    let finding = format!("{verb} by {amount}, more than {tolerance}");
    Some(match now.median_interval.zip(before.median_interval) {
        Some((new, old)) if statistic == Statistic::Median && overlap(new, old) => {
            let [new, old] = [new, old].map(|[low, high]| format!("{} to {}", rounded(low), rounded(high)));
            (
                Verdict::Unjudged,
                format!("{finding}, but within the noise: the medians' 95% intervals, {new} and {old}, overlap"),
            )
        }
        _ => (Verdict::Fail, finding),
    })
}

fn compare_launches(now: &Sample, before: &Sample, statistic: Statistic) -> Vec<String> {
    let sizes = |sample: &Sample| {
        let show = |size: Option<u64>| size.map_or("?".into(), |size| size.to_string());
        list_inline(sample.launch_sizes.iter().map(|&(grid, workgroup)| format!("{}/{}", show(grid), show(workgroup))))
    };
    let mut remarks = Vec::new();
    if now.launch_sizes != before.launch_sizes {
        remarks.push(format!(
            "launch sizes (grid/workgroup) differ: {} here, {} in the baseline",
            sizes(now),
            sizes(before)
        ));
    }
    if statistic == Statistic::Sum && now.dispatches != before.dispatches {
        remarks.push(format!("the baseline sums {}", count(before.dispatches, "dispatch")));
    }
    remarks
}
