//! The report for scripts, with whole names and every digit.

use serde::Serialize;

use crate::compare::amount::Method;
use crate::compare::select::Subject;
use crate::formula::quantity::Kind;
use crate::gate::bounds::bound_statistic;
use crate::gate::result::{DeviceResult, RuleResult, Verdict};
use crate::gate::rules::limits::{Assessment, Decision, Limits};
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::gate::report::GateReport;
use crate::render::gate::suite::mean_change;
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
    geometric_mean_percent: Option<f64>,
    notes: Vec<String>,
    results: Vec<ResultJson<'a>>,
}

#[derive(Serialize)]
struct ResultJson<'a> {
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
    step_kind: Option<&'a str>,
    value: Option<f64>,
    baseline: Option<f64>,
    change: Option<f64>,
    change_percent: Option<f64>,
    limits: LimitsJson,
    dispatches: usize,
    reason: Option<String>,
    remarks: Vec<String>,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct LimitsJson {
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
        waived: report.results().iter().filter(|result| result.is_waived()).count(),
        skipped: report.comparison.skipped,
        geometric_mean_percent: mean_change(&report.comparison).map(|mean| 100.0 * mean),
        notes: report.notice().into_iter().chain(report.comparison.notes.iter().cloned()).collect(),
        results: report.results().iter().map(|each| result(each, report.labels())).collect(),
    };
    json::report(&report.heading.warnings, body)
}

fn result<'a>(result: &'a RuleResult, labels: &KernelLabels) -> ResultJson<'a> {
    let Limits { min, max, max_drop, max_rise } = result.limits;
    let [max_drop, max_rise] = [max_drop, max_rise].map(|tolerance| Some(tolerance?.to_string()));
    ResultJson {
        verdict: result.verdict(),
        waived: result.is_waived(),
        rule: result.rule.label(),
        line: result.rule.line,
        statistic: statistic(result),
        unit: Some(result.plan.unit.as_str()).filter(|unit| !unit.is_empty()),
        scope: (&result.subject).into(),
        kernel: result.subject.kernel().map(Kernel::name),
        short_name: result.subject.kernel().map(Kernel::short_name),
        label: result.subject.kernel().map(|kernel| labels.of(kernel)),
        operator: result.operator(),
        range: if let Subject::Range(name) = &result.subject { Some(name) } else { None },
        step_kind: result.subject.step_kind(),
        value: result.values().new,
        baseline: result.values().old,
        change: result.change(),
        change_percent: result.change_percent(),
        limits: LimitsJson {
            min,
            max,
            max_drop,
            max_rise,
            equals: result.rule.equals.as_ref().map(|equals| equals.text.clone()),
            within: result.rule.equals.as_ref().and_then(|equals| Some(equals.within?.to_string())),
        },
        dispatches: result.dispatches,
        reason: result.reason(),
        remarks: result.note_words(labels).collect(),
        groups: result.devices.iter().map(|device| group(result, device)).collect(),
    }
}

/// Scripts know the capped sum and mean by the names of the trimmed ones.
fn statistic(result: &RuleResult) -> String {
    let is_capped_sum = result.worst_device().is_some_and(|worst| worst.decision.is_capped);
    match result.method {
        _ if result.subject == Subject::SlowDispatches => "sum".into(),
        _ if result.rule.equals.is_some() && result.rule.statistic.is_none() && result.devices.is_empty() => {
            "worst".into()
        }
        _ if is_capped_sum => "trimmed_sum".into(),
        Method { statistic: Some(statistic), .. } => statistic.to_string(),
        method if result.devices.is_empty() && bound_statistic(method).is_some() => "median".into(),
        method if method.is_time() && !method.is_per_call() => "trimmed_sum".into(),
        Method { kind: Kind::Count, .. } => "mean".into(),
        _ => "trimmed_mean".into(),
    }
}

fn group(result: &RuleResult, device: &DeviceResult) -> Group {
    let Decision { change, assessment, .. } = device.decision;
    let id = device.device.unwrap_or_default();
    let shape = device.shape.unwrap_or_default();
    let noise = change.floor.max(change.spread);

    Group {
        verdict: match assessment {
            Assessment::Over => result.verdict(),
            _ if result.reasons.iter().any(|reason| reason.is_of_run()) => Verdict::Unjudged,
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
            .then(|| device.decision.words(&result.plan.unit)),
    }
}
