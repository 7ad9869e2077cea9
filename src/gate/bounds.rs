//! Judges a kernel by `min` and `max`, and tells whether it has enough values to be judged at all.

use crate::compare::change::MIN_SHARE;
use crate::compare::devices::RunInfo;
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{OnDevice, Summary};
use crate::gate::reason::{Reason, ReasonKind};
use crate::gate::result::{RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::gate::rules::limits::exact;
use crate::util::wording::{amount, count};

/// Fills in the line from the best of the new runs. Each comes with its summary of the kernel.
pub fn judge_bounds<'a>(line: &mut RuleResult<'a>, runs: impl Iterator<Item = (&'a RunInfo, &'a Summary)>) {
    let statistic = line.rule.statistic.unwrap_or(Statistic::Median);
    let judged = runs.map(|(info, summary)| {
        let broken = broken_bound(line, statistic, info, summary);
        (summary, broken, lacking_values(line.rule, summary))
    });
    // A run without values must not outvote one that breaks the bound.
    let best = judged.min_by_key(|(_, broken, lack)| (lack.is_some(), broken.is_some()));
    let Some((summary, broken, lack)) = best else { return };
    line.summaries.new = Some(summary);
    line.values = line.summaries.map(|summary| summary?.value(statistic));
    line.dispatches = summary.dispatches;
    line.remarks.extend(summary.remarks.iter().map(|words| Reason::new(ReasonKind::Caveat, words)));
    if let Some((value, words)) = broken {
        if line.values.new != Some(value) {
            line.values = Sides { old: None, new: Some(value) };
        }
        line.findings.push((Verdict::Fail, words.into()));
    } else if let (Some(statistics), Statistic::Median | Statistic::Mean) = (summary.statistics, statistic) {
        for words in [statistics.min, statistics.max].map(|value| out_of_bounds(line, value)).into_iter().flatten() {
            line.remarks.push(format!("at least one dispatch is out of bounds: {words}").into());
        }
    }
    if let Some(reason) = lack {
        line.leave_unjudged(reason);
    }
}

fn out_of_bounds(line: &RuleResult, value: f64) -> Option<String> {
    let RuleResult { limits, unit, .. } = line;
    let bound = limits.min.filter(|&min| value < min).or(limits.max.filter(|&max| value > max))?;
    let is_close = amount(value, unit) == amount(bound, unit);
    let shown = if is_close { exact(value, unit, amount) } else { amount(value, unit) };
    let side = if value < bound { "below the minimum" } else { "above the maximum" };
    Some(format!("{shown} is {side} of {}", exact(bound, unit, amount)))
}

/// A bound holds for the whole kernel and on each device. A sum is over the whole kernel only.
fn broken_bound(line: &RuleResult, statistic: Statistic, info: &RunInfo, summary: &Summary) -> Option<(f64, String)> {
    let broken = |value: f64| Some((value, out_of_bounds(line, value)?));
    let whole = broken(summary.value(statistic)?);
    // In a folder of mixed runs, a device may be that of an earlier build.
    if whole.is_some() || statistic == Statistic::Sum || summary.devices.len() < 2 || info.invalid_reason.is_some() {
        return whole;
    }
    let offence = |on: &OnDevice| Some((on.device, broken(on.statistics?.get(statistic))?));
    // Ranking the devices goes through all kernels of the run, so it waits until one breaks a bound.
    summary.devices.iter().find_map(offence)?;
    let main = summary.main_devices(&info.is_main(0));
    let mut offenders = main.iter().filter_map(offence);
    let (device, (value, words)) = offenders.next()?;
    let id = info.devices[device].id;
    Some((value, format!("on {id}, {words} ({} of {} devices)", 1 + offenders.count(), main.len())))
}

/// Why the rule cannot be judged on this summary.
pub fn lacking_values(rule: &Rule, summary: &Summary) -> Option<Reason> {
    let Summary { incomplete, dispatches, .. } = *summary;
    if summary.statistics.is_none() {
        let kind = if dispatches == 0 { ReasonKind::AllSkipped } else { ReasonKind::Other };
        return Some(Reason::new(kind, summary.problem.as_deref().unwrap_or("no reason is stored")));
    }
    // One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
    let needs_all =
        rule.equals.is_some() || matches!(rule.statistic, Some(Statistic::Min | Statistic::Max | Statistic::Sum));
    if incomplete > if needs_all { 0 } else { dispatches / 2 } {
        let purpose = rule.statistic.map_or("to judge".into(), |statistic| format!("for the {statistic}"));
        let all = count(dispatches, "dispatch");
        return Some(format!("there is no value in {incomplete} of {all}, too many {purpose}").into());
    }
    let blank = summary.devices.iter().filter(|_| incomplete > 0 && rule.limits.need_baseline()).find_map(|on| {
        let least = MIN_SHARE * on.work().ns;
        on.shapes.iter().find(|known| known.value.is_none() && (known.work.ns >= least || known.work.ns == 0.0))
    })?;
    Some(match blank.shape.grid {
        Some(_) => format!("most dispatches with grid/workgroup {} have no value", blank.shape).into(),
        None => "most dispatches of a shape or device have no value".into(),
    })
}
