//! What changed between two workloads, as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::compare::pairing::Sides;
use crate::compare::select::Subject;
use crate::compare::table::Text;
use crate::diff::Diff;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::launch::LaunchChange;
use crate::diff::subject::SubjectDiff;
use crate::profile::annotations::Step;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::operators::WithoutOperator;
use crate::render::diagnosis_json::FindingJson;
use crate::render::heading::Heading;

#[derive(Serialize)]
struct Report<'a> {
    total: Total,
    collectives: Total,
    capped: Total,
    /// The first of `steps`.
    step: Option<StepParts>,
    steps: Vec<StepEntry<'a>>,
    operators: Vec<OperatorEntry<'a>>,
    without_operator: WithoutOperator,
    kernels: Vec<KernelEntry<'a>>,
}

type StepParts = BTreeMap<&'static str, Total>;

#[derive(Serialize)]
struct StepEntry<'a> {
    kind: &'a str,
    #[serde(flatten)]
    parts: StepParts,
}

#[derive(Serialize)]
struct OperatorEntry<'a> {
    operator: &'a str,
    #[serde(flatten)]
    time: Total,
}

impl Total {
    fn new(times: Sides<Option<f64>>) -> Self {
        let change_percent = times.complete().map(|Sides { old, new }| 100.0 * (new / old - 1.0));
        Self { old_ns: times.old, new_ns: times.new, change_percent }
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
    range: Option<&'a str>,
    grid: Option<u64>,
    status: String,
    dispatches: usize,
    added_ns: f64,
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

pub fn render(diff: &Diff, heading: &Heading) -> String {
    let has_total = diff.total.values.map(|ns| ns.is_some());
    let operators =
        diff.operators.iter().map(|(operator, times)| OperatorEntry { operator, time: Total::new(times.map(Some)) });
    let body = Report {
        total: Total::new(diff.total.values),
        collectives: Total::new(diff.collectives.values),
        capped: Total::new(
            diff.total.basis.work.zip(has_total).map(|(work, is_known)| is_known.then_some(work.plain_ns - work.ns)),
        ),
        step: diff.steps.first().map(step_parts),
        steps: diff.steps.iter().map(|step| StepEntry { kind: &step.0, parts: step_parts(step) }).collect(),
        operators: operators.collect(),
        without_operator: diff.runs.new.diagnosis.without_operator,
        kernels: diff.subjects.iter().map(|each| kernel_entry(each, &diff.labels)).collect(),
    };
    heading.json(body)
}

fn step_parts((_, steps): &(Text, Sides<Step>)) -> StepParts {
    let parts = |step: Step| [step.ns, step.computing, step.communication, step.copying, step.idle];
    let names = ["time", "computing", "exposed_communication", "exposed_copies", "idle"].into_iter().enumerate();
    names.map(|(at, name)| (name, Total::new(steps.map(|step| Some(parts(step)[at]))))).collect()
}

fn kernel_entry<'a>(diff: &'a SubjectDiff, labels: &KernelLabels) -> KernelEntry<'a> {
    let Changes { causes, echoes, follows_time, counters } = &diff.changes;
    let launch = |&LaunchChange { name, values: Sides { old, new } }: &LaunchChange| LaunchEntry { name, old, new };
    let kernel = diff.kernel();
    KernelEntry {
        kernel: kernel.name(),
        short_name: kernel.short_name(),
        label: labels.of(kernel),
        old_kernel: diff.kernels.old.as_ref().map(|old| old.name()),
        operator: diff.time.basis.operator.as_deref(),
        range: if let Subject::Range(name) = &diff.subject { Some(name) } else { None },
        grid: if let Subject::Shape(key) = &diff.subject { key.shape.grid } else { None },
        status: diff.status.to_string(),
        dispatches: if diff.dispatches.new > 0 { diff.dispatches.new } else { diff.dispatches.old },
        added_ns: diff.added_ns(),
        percent: diff.percent,
        has_noise: !diff.has_few_dispatches(),
        time: TimeEntry {
            old: diff.time.values.old,
            new: diff.time.values.new,
            change_percent: diff.time.moved.map(|moved| 100.0 * moved.change.relative()),
            finding: diff.finding.to_string(),
            group: diff.device().map(|device| device.to_string()),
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
