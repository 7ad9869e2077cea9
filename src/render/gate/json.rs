//! The report for scripts, with whole names and every digit.

use serde_json::json;

use crate::gate::result::{GroupResult, RuleResult};
use crate::gate::verdict::Verdict;
use crate::profile::kernel::Kernel;
use crate::render::gate::report::GateReport;
use crate::util::json;
use crate::util::warning::Warning;

/// With `is_strict`, a warning fails the run.
pub fn render(report: &GateReport, warnings: &[Warning], is_strict: bool) -> String {
    let result = |line: &RuleResult| {
        let limits = &line.rule.limits;
        json!({
            "verdict": line.verdict(),
            "waived": line.is_waived(),
            "unit": Some(line.unit).filter(|unit| !unit.is_empty()),
            "groups": line.groups.iter().map(|own| group(own, line.unit)).collect::<Vec<_>>(),
            "rule": line.rule.label(),
            "line": line.rule.line,
            "statistic": line.rule.statistic.to_string(),
            "kernel": line.kernel.map(Kernel::name),
            "short_name": line.kernel.map(Kernel::short_name),
            "value": line.value(),
            "baseline": line.baseline(),
            "change": line.change(),
            "change_percent": line.change_percent(),
            "limits": {
                "min": limits.min,
                "max": limits.max,
                "max_drop": limits.max_drop.map(|most| most.to_string()),
                "max_rise": limits.max_rise.map(|most| most.to_string()),
            },
            "dispatches": line.dispatches(),
            "reason": line.reason(),
            "remarks": line.remark_words().collect::<Vec<_>>(),
        })
    };
    json::report(
        warnings,
        json!({
            "verdict": if is_strict && !warnings.is_empty() { Verdict::Fail } else { report.verdict() },
            "waived": report.waived(),
            "failed": report.count(Verdict::Fail),
            "unjudged": report.count(Verdict::Unjudged),
            "passed": report.count(Verdict::Pass),
            "results": report.lines.iter().map(result).collect::<Vec<_>>(),
        }),
    )
}

fn group(group: &GroupResult, unit: &str) -> serde_json::Value {
    let (key, change) = (group.name.key, group.change);
    let shape = key.and_then(|key| key.shape);
    json!({
        "verdict": group.verdict(),
        "waived": group.is_waived,
        "gpu_rank": key.map(|key| key.gpu),
        "gpu_id": group.name.gpu.and_then(|gpu| gpu.id),
        "rank": group.name.gpu.and_then(|gpu| gpu.rank),
        "grid": shape.and_then(|shape| shape.grid),
        "workgroup": shape.and_then(|shape| shape.workgroup),
        "dispatches": group.launches[1],
        "baseline_dispatches": group.launches[0],
        "value": change.map(|change| change.now),
        "baseline": change.map(|change| change.before),
        "change": change.map(|change| change.difference),
        "change_percent": change.map(|change| 100.0 * change.share()),
        "interval": change.map(|change| change.interval),
        "floor": change.map(|change| change.floor),
        "reason": group.violation.as_ref().map(|(_, reason)| reason.words(unit)),
    })
}
