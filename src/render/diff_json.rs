//! What changed between two workloads, as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::{Diff, KernelDiff, LaunchChange};
use crate::profile::annotations::Step;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diagnosis_json::FindingJson;
use crate::render::diff::has_no_noise;
use crate::util::json;
use crate::util::warning::Warning;

#[derive(Serialize)]
struct Report<'a> {
    total: Total,
    step: Option<BTreeMap<&'static str, Total>>,
    operators: Vec<OperatorEntry<'a>>,
    kernels: Vec<KernelEntry<'a>>,
}

#[derive(Serialize)]
struct OperatorEntry<'a> {
    operator: &'a str,
    #[serde(flatten)]
    time: Total,
}

impl Total {
    fn new(old_ns: Option<f64>, new_ns: Option<f64>) -> Self {
        Self { old_ns, new_ns, change_percent: old_ns.zip(new_ns).map(|(old, new)| 100.0 * (new / old - 1.0)) }
    }
}

#[derive(Serialize)]
struct Total {
    old_ns: Option<f64>,
    new_ns: Option<f64>,
    change_percent: Option<f64>,
}

#[derive(Serialize)]
struct KernelEntry<'a> {
    kernel: &'a str,
    short_name: &'a str,
    label: String,
    old_kernel: Option<&'a str>,
    operator: Option<&'a str>,
    status: String,
    dispatches: usize,
    percent: Option<f64>,
    has_noise: bool,
    time: TimeEntry,
    launch: Vec<LaunchEntry>,
    changes: Vec<MetricEntry<'a>>,
    follows_time: Vec<MetricEntry<'a>>,
    counters: Vec<MetricEntry<'a>>,
    new_findings: Vec<FindingJson>,
}

#[derive(Serialize)]
struct TimeEntry {
    old: Option<f64>,
    new: Option<f64>,
    change_percent: Option<f64>,
    finding: String,
    group: Option<String>,
}

#[derive(Serialize)]
struct LaunchEntry {
    name: &'static str,
    old: u64,
    new: u64,
}

#[derive(Serialize)]
struct MetricEntry<'a> {
    metric: &'a str,
    id: Option<String>,
    unit: Option<&'a str>,
    old: f64,
    new: f64,
    change_percent: f64,
    group: Option<String>,
    echoes: Option<&'a str>,
}

pub fn render(diff: &Diff, warnings: &[Warning]) -> String {
    let parts = |step: Step| [step.ns, step.computing, step.communication, step.copying, step.idle].map(Some);
    let step = diff.step.map(|steps| {
        let totals = parts(steps.old).into_iter().zip(parts(steps.new)).map(|(old, new)| Total::new(old, new));
        ["time", "computing", "exposed_communication", "exposed_copies", "idle"].into_iter().zip(totals).collect()
    });
    let operator = |&(operator, Sides { old, new })| OperatorEntry { operator, time: Total::new(Some(old), Some(new)) };
    let body = Report {
        total: Total::new(diff.total_ns.old, diff.total_ns.new),
        step,
        operators: diff.operators.iter().map(operator).collect(),
        kernels: diff.kernels.iter().map(|kernel| kernel_entry(kernel, &diff.labels)).collect(),
    };
    json::report(warnings, body)
}

fn kernel_entry<'a>(diff: &KernelDiff<'a>, labels: &KernelLabels) -> KernelEntry<'a> {
    let medians = diff.sides.map(|side| side?.time.value(Statistic::Median));
    let Sides { old, new } =
        diff.time.map_or(medians, |time| Sides { old: Some(time.change.before), new: Some(time.change.now) });
    let Changes { causes, echoes, follows_time, counters } = &diff.changes;
    let launch = |&LaunchChange { name, values: Sides { old, new } }: &LaunchChange| LaunchEntry { name, old, new };
    let summary = diff.kernel();
    KernelEntry {
        kernel: summary.kernel.name(),
        short_name: summary.kernel.short_name(),
        label: labels.of(&summary.kernel),
        old_kernel: diff.sides.old.map(|old| old.kernel.name()),
        operator: summary.operator.as_deref(),
        status: diff.status.to_string(),
        dispatches: summary.time.dispatches,
        percent: diff.percent,
        has_noise: !has_no_noise(diff),
        time: TimeEntry {
            old,
            new,
            change_percent: diff.time.map(|time| 100.0 * time.change.relative()),
            finding: diff.finding.to_string(),
            group: diff.time.and_then(|time| time.device).map(|device| device.to_string()),
        },
        launch: diff.launch.iter().map(launch).collect(),
        changes: causes.iter().chain(echoes).map(metric_entry).collect(),
        follows_time: follows_time.iter().map(metric_entry).collect(),
        counters: counters.iter().map(metric_entry).collect(),
        new_findings: diff.new_findings.iter().copied().map(FindingJson::of).collect(),
    }
}

fn metric_entry<'a>(&MetricChange { quantity, moved, echoes }: &MetricChange<'a>) -> MetricEntry<'a> {
    MetricEntry {
        metric: &quantity.name,
        id: quantity.metric.as_ref().map(|(_, id)| id.to_string()),
        unit: Some(quantity.unit.as_str()).filter(|unit| !unit.is_empty()),
        old: moved.change.before,
        new: moved.change.now,
        change_percent: 100.0 * moved.change.relative(),
        group: moved.device.map(|device| device.to_string()),
        echoes: echoes.map(|cause| cause.name.as_str()),
    }
}
