//! Judges a kernel by `min` and `max`, and tells whether it has enough values to be judged at all.

use crate::compare::change::MIN_SHARE;
use crate::compare::devices::Busiest;
use crate::compare::mismatch::RunInfo;
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{OnDevice, Summary};
use crate::compare::work::Work;
use crate::gate::reason::Reason;
use crate::gate::result::{RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::gate::rules::limits::Limits;

/// Fills in the line from the best of the new runs. Each comes with its summary of the kernel.
pub fn judge_bounds<'a>(line: &mut RuleResult<'a>, runs: impl Iterator<Item = (&'a RunInfo, &'a Summary)>) {
    let statistic = line.rule.statistic.unwrap_or(Statistic::Median);
    let judged = runs.map(|(info, summary)| {
        let broken = broken_bound(&line.limits, statistic, info, summary);
        let lack = lacking_values(line.rule, summary);
        (summary, broken, lack)
    });
    // A run without values must not outvote one that breaks the bound.
    let best = judged.min_by_key(|(_, broken, lack)| (lack.is_some(), broken.is_some()));
    let Some((summary, broken, lack)) = best else { return };
    line.summaries.new = Some(summary);
    line.values = line.summaries.map(|summary| summary?.value(statistic));
    line.dispatches = summary.dispatches;
    line.remarks.extend(summary.remarks.iter().cloned().map(Reason::Of));
    if let Some((value, reason)) = broken {
        if line.values.new != Some(value) {
            line.values = Sides { old: None, new: Some(value) };
        }
        line.findings.push((Verdict::Fail, reason));
    } else if let (Ok(statistics), Statistic::Median | Statistic::Mean) = (&summary.statistics, statistic) {
        for value in [statistics.min, statistics.max] {
            line.remarks.extend(line.limits.broken_by(value).map(|bound| Reason::SomeOutOfBounds { value, bound }));
        }
    }
    if let Some(reason) = lack {
        line.leave_unjudged(reason);
    }
}

/// A bound holds for the whole kernel and on each device. A sum is over the whole kernel only.
fn broken_bound(limits: &Limits, statistic: Statistic, info: &RunInfo, summary: &Summary) -> Option<(f64, Reason)> {
    let broken = |value: f64| Some((value, Reason::OutOfBounds { value, bound: limits.broken_by(value)? }));
    let whole = broken(summary.value(statistic)?);
    // In a folder of mixed runs, a device may be that of an earlier build.
    if whole.is_some() || statistic == Statistic::Sum || summary.devices.len() < 2 || info.invalid_reason.is_some() {
        return whole;
    }
    let is_main = Busiest::of(&info.devices).main(0);
    let main = || summary.devices.iter().filter(|on| is_main[on.device]);
    let mut offenders = main().filter_map(|on| Some((on.device, broken(on.statistics?.get(statistic))?)));
    let (device, (value, reason)) = offenders.next()?;
    Some((value, reason.on(Some((info.devices[device].id, 1 + offenders.count(), main().count())))))
}

/// Why the rule cannot be judged on this summary.
pub fn lacking_values(rule: &Rule, summary: &Summary) -> Option<Reason> {
    if let Err(problem) = &summary.statistics {
        return Some(Reason::Of(problem.clone()));
    }
    // One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
    let Summary { incomplete, dispatches, .. } = *summary;
    let needs_all =
        rule.equals.is_some() || matches!(rule.statistic, Some(Statistic::Min | Statistic::Max | Statistic::Sum));
    if incomplete > if needs_all { 0 } else { dispatches / 2 } {
        return Some(Reason::TooIncomplete { incomplete, dispatches, statistic: rule.statistic });
    }
    let without_value = |on: &OnDevice| {
        let least = MIN_SHARE * on.work().ns;
        let matters = |work: Work| work.ns >= least || work.ns == 0.0;
        let found = on.shapes.iter().find(|shape| shape.value.is_none() && matters(shape.work))?;
        Some(Reason::ShapeWithoutValue(found.shape))
    };
    summary.devices.iter().filter(|_| incomplete > 0 && rule.limits.need_baseline()).find_map(without_value)
}
