//! The report for scripts, with whole names and every digit.

use serde_json::json;

use super::{GateReport, Line, Verdict};
use crate::gate::reason::Reason;
use crate::profile::kernel_name::short_name;
use crate::support::json;

pub fn render(report: &GateReport, warnings: &[String]) -> String {
    let result = |line: &Line| {
        let limits = &line.rule.limits;
        json!({
            "verdict": line.verdict,
            "rule": line.rule.label(),
            "line": line.rule.line,
            "statistic": line.rule.statistic.to_string(),
            "kernel": line.kernel,
            "short_name": line.kernel.map(short_name),
            "value": line.value,
            "baseline": line.baseline,
            "change": line.change(),
            "change_percent": line.change_percent(),
            "limits": {
                "min": limits.min,
                "max": limits.max,
                "max_drop": limits.max_drop.map(|most| most.to_string()),
                "max_rise": limits.max_rise.map(|most| most.to_string()),
            },
            "dispatches": line.dispatches,
            "reason": line.reason(),
            "remarks": line.remarks.iter().map(Reason::to_string).collect::<Vec<_>>(),
        })
    };
    json::document(&json!({
        "format_version": json::FORMAT_VERSION,
        "verdict": report.verdict(),
        "failed": report.count(Verdict::Fail),
        "unjudged": report.count(Verdict::Unjudged),
        "passed": report.count(Verdict::Pass),
        "results": report.lines.iter().map(result).collect::<Vec<_>>(),
        "warnings": warnings,
    }))
}
