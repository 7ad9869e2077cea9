//! The report for scripts, with whole names and every digit.

use serde::Serialize;

use crate::compare::matching::Method;
use crate::formula::quantity::Kind;
use crate::gate::result::{DeviceResult, LineScope, RuleResult, Verdict};
use crate::gate::rules::limits::{Assessment, Decision, Limits};
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::gate::report::GateReport;
use crate::util::json;

#[derive(Serialize)]
struct Report<'a> {
    verdict: Verdict,
    title: &'a str,
    baseline: Option<&'a str>,
    gpu: Option<&'a str>,
    failed: usize,
    unjudged: usize,
    passed: usize,
    waived: usize,
    skipped: usize,
    notes: &'a [String],
    results: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    verdict: Verdict,
    waived: bool,
    rule: String,
    line: u64,
    statistic: String,
    unit: Option<&'a str>,
    scope: &'static str,
    kernel: Option<&'a str>,
    short_name: Option<&'a str>,
    label: Option<String>,
    operator: Option<&'a str>,
    range: Option<&'a str>,
    value: Option<f64>,
    baseline: Option<f64>,
    change: Option<f64>,
    change_percent: Option<f64>,
    limits: LineLimits,
    dispatches: usize,
    reason: Option<String>,
    remarks: Vec<String>,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct LineLimits {
    min: Option<f64>,
    max: Option<f64>,
    max_drop: Option<String>,
    max_rise: Option<String>,
    equals: Option<String>,
    within: Option<String>,
}

/// A pair of devices.
#[derive(Serialize)]
struct Group {
    verdict: Verdict,
    waived: bool,
    gpu_rank: usize,
    gpu_id: Option<u64>,
    rank: Option<u32>,
    pid: Option<u64>,
    grid: Option<u64>,
    workgroup: Option<u64>,
    dispatches: usize,
    baseline_dispatches: usize,
    value: f64,
    baseline: f64,
    change: f64,
    change_percent: f64,
    /// The change, less and plus what noise can explain.
    interval: [f64; 2],
    floor: f64,
    reason: Option<String>,
}

pub fn render(report: &GateReport) -> String {
    let body = Report {
        verdict: report.verdict(),
        title: &report.heading.title,
        baseline: report.heading.baseline.as_deref(),
        gpu: report.heading.gpu.as_deref(),
        failed: report.count(Verdict::Fail),
        unjudged: report.count(Verdict::Unjudged),
        passed: report.count(Verdict::Pass),
        waived: report.waived(),
        skipped: report.skipped,
        notes: &report.notes,
        results: report.lines.iter().map(|result| line(result, &report.labels)).collect(),
    };
    json::report(&report.heading.warnings, body)
}

fn line<'a>(line: &RuleResult<'a>, labels: &KernelLabels) -> Line<'a> {
    let Limits { min, max, max_drop, max_rise } = line.limits;
    let [max_drop, max_rise] = [max_drop, max_rise].map(|tolerance| Some(tolerance?.to_string()));
    Line {
        verdict: line.verdict(),
        waived: line.is_waived(),
        rule: line.rule.label(),
        line: line.rule.line,
        statistic: statistic(line),
        unit: Some(line.unit).filter(|unit| !unit.is_empty()),
        scope: line.scope.into(),
        kernel: line.kernel().map(Kernel::name),
        short_name: line.kernel().map(Kernel::short_name),
        label: line.kernel().map(|kernel| labels.of(kernel)),
        operator: if let LineScope::Operator(name) = line.scope { Some(name) } else { line.operator },
        range: if let LineScope::Range(name) = line.scope { Some(name) } else { None },
        value: line.values.new,
        baseline: line.values.old,
        change: line.change(),
        change_percent: line.change_percent(),
        limits: LineLimits {
            min,
            max,
            max_drop,
            max_rise,
            equals: line.rule.equals.as_ref().map(|equals| equals.text.clone()),
            within: line.rule.equals.as_ref().and_then(|equals| Some(equals.within?.to_string())),
        },
        dispatches: line.dispatches,
        reason: line.reason(),
        remarks: line.remark_words().collect(),
        groups: line.devices.iter().map(|device| group(line, device)).collect(),
    }
}

fn statistic(line: &RuleResult) -> String {
    let is_trimmed_sum = line.worst_device().is_some_and(|worst| worst.decision.is_trimmed);
    match line.method {
        _ if line.scope == LineScope::SlowDispatches => "sum".into(),
        _ if line.rule.equals.is_some() && line.rule.statistic.is_none() && line.devices.is_empty() => "worst".into(),
        _ if is_trimmed_sum => "trimmed_sum".into(),
        Method { statistic: Some(statistic), .. } => statistic.to_string(),
        _ if line.devices.is_empty() => "median".into(),
        Method { kind: Kind::Duration, is_total: true, .. } => "trimmed_sum".into(),
        Method { kind: Kind::Count, .. } => "mean".into(),
        _ => "trimmed_mean".into(),
    }
}

fn group(line: &RuleResult, device: &DeviceResult) -> Group {
    let Decision { change, assessment, .. } = device.decision;
    let id = device.id.unwrap_or_default();
    let shape = device.shape.unwrap_or_default();
    let noise = change.floor.max(change.spread);

    Group {
        verdict: match assessment {
            Assessment::Over => line.verdict(),
            _ if line.is_doubted() => Verdict::Unjudged,
            _ => Verdict::Pass,
        },
        waived: matches!(assessment, Assessment::Waived(_)),
        gpu_rank: device.position,
        gpu_id: id.gpu_id,
        rank: id.rank,
        pid: id.pid,
        grid: shape.grid,
        workgroup: shape.workgroup,
        dispatches: device.dispatches.new,
        baseline_dispatches: device.dispatches.old,
        value: change.now,
        baseline: change.before,
        change: change.difference(),
        change_percent: 100.0 * change.relative(),
        interval: [change.difference() - noise, change.difference() + noise],
        floor: change.floor,
        reason: matches!(assessment, Assessment::Over | Assessment::Waived(_))
            .then(|| device.decision.words(line.unit)),
    }
}
