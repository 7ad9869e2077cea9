//! Version 2: a sample of values for each kernel, GPU and shape.

use std::num::NonZeroU32;

use serde::Deserialize;

use crate::compare::mismatch::RunInfo;
use crate::compare::statistics::{Statistics, trimmed_mean};
use crate::compare::summary::{OnDevice, Summary};
use crate::compare::work::{Shape, ShapeValue, Work};
use crate::formula::ast::Formula;
use crate::formula::quantity::Kind;
use crate::gate::snapshot::{Run, Snapshot};
use crate::gate::stored::parts::{StoredGpu, StoredRule, StoredStatistics};
use crate::util::collections::group_by;
use crate::util::collections::order::Order;

#[derive(Deserialize)]
pub struct BaselineFile {
    gpu: StoredGpu,
    distrust: Option<String>,
    rules: Vec<StoredRule<StoredKernel>>,
}

#[derive(Deserialize)]
struct StoredKernel {
    dispatches: u32,
    incomplete: u32,
    problem: Option<String>,
    #[serde(default)]
    remarks: Vec<String>,
    statistics: Option<StoredStatistics>,
    durations_ns: Option<StoredStatistics>,
    skipped_ns: f64,
    groups: Vec<StoredGroup>,
}

#[derive(Deserialize)]
struct StoredGroup {
    /// Its place among the run's GPUs.
    gpu: u32,
    /// Grid and workgroup size. `None` for the leftover of several shapes.
    shape: Option<[Option<u64>; 2]>,
    launches: NonZeroU32,
    incomplete: u32,
    /// The total and the median.
    time_ns: Option<[f64; 2]>,
    sample: Option<StoredSample>,
}

#[derive(Deserialize)]
struct StoredSample {
    mean: f64,
    /// Up to 256, from all along the run. One stands for all, if they are equal.
    values: Vec<f64>,
}

impl From<BaselineFile> for Snapshot {
    fn from(file: BaselineFile) -> Self {
        let rules = file.rules.into_iter().map(|rule| rule.into_stats(summary)).collect();
        let info =
            RunInfo { gpu: file.gpu.into(), devices: Vec::new(), has_counters: None, invalid_reason: file.distrust };
        Self { version: 2, filters: None, runs: vec![Run { info, rules, kernels: Default::default() }] }
    }
}

fn summary(stored: StoredKernel, formula: Option<&Formula>) -> Summary {
    let statistics = stored.statistics.map(crate::compare::statistics::Statistics::from);
    let by_gpu = group_by(stored.groups, |group| group.gpu);
    let is_one_gpu = by_gpu.len() == 1;
    let on_gpu = |(gpu, groups): (u32, Vec<StoredGroup>)| {
        let mut shapes: Vec<ShapeValue> = groups.into_iter().map(|group| shape_value(group, formula)).collect();
        shapes.order_by_key(|known| known.shape);
        OnDevice { device: gpu as usize, statistics: statistics.filter(|_| is_one_gpu), shapes, sample: Vec::new() }
    };
    Summary {
        dispatches: stored.dispatches as usize,
        incomplete: stored.incomplete as usize,
        devices: by_gpu.into_iter().map(on_gpu).collect(),
        statistics,
        remarks: stored.remarks,
        problem: stored.problem,
        total_ns: stored.durations_ns.map(|times| Statistics::from(times).sum),
        skipped_ns: stored.skipped_ns,
    }
}

fn shape_value(group: StoredGroup, formula: Option<&Formula>) -> ShapeValue {
    let kind = formula.map(Formula::kind).unwrap_or_default();
    let [grid, workgroup] = group.shape.unwrap_or_default();
    // Trimming the leftover would drop its largest shapes, and not its slowest dispatches.
    let is_trimmed = kind != Kind::Count && group.shape.is_some();
    let sample = group.sample.filter(|_| group.incomplete <= group.launches.get() / 2);
    let value = sample
        .and_then(|mut sample| if is_trimmed { trimmed_mean(&mut sample.values, kind) } else { Some(sample.mean) });
    let dispatches = group.launches.get() as usize;
    let typical_ns =
        value.filter(|_| formula.is_some_and(Formula::is_nanoseconds)).or(group.time_ns.map(|[_, median]| median));
    let work = Work { dispatches, ns: typical_ns.unwrap_or(0.0) * dispatches as f64 };
    ShapeValue { shape: Shape { kernel: 0, grid, workgroup }, work, value }
}
