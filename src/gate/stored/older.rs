//! Versions 1 and 2. Both have the statistics of each whole kernel, and version 2 has samples by GPU and shape.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use crate::compare::statistics::{Statistics, trimmed_mean};
use crate::compare::summary::{OnDevice, Summary};
use crate::compare::work::{Shape, ShapeValue, Work};
use crate::formula::ast::Formula;
use crate::formula::quantity::Kind;
use crate::gate::snapshot::{Run, Snapshot};
use crate::gate::stored::run::StoredRun;
use crate::profile::kernel::Kernel;
use crate::util::collections::group_by;
use crate::util::collections::order::Order;

/// What only version 2 has.
#[derive(Deserialize)]
struct Samples {
    rules: Vec<RuleSamples>,
}

#[derive(Deserialize)]
struct RuleSamples {
    kernels: BTreeMap<Kernel, KernelSamples>,
}

#[derive(Deserialize)]
struct KernelSamples {
    durations_ns: Option<Statistics>,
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

pub fn read(source: &str, version: u64) -> serde_json::Result<Snapshot> {
    let mut run = Run::from(serde_json::from_str::<StoredRun>(source)?);
    let samples = if version == 2 { serde_json::from_str::<Samples>(source)?.rules } else { Vec::new() };
    let mut samples = samples.into_iter().flat_map(|rule| rule.kernels.into_values());
    for rule in &mut run.rules {
        let formula = Formula::parse(&rule.formula).ok();
        let is_time = formula.as_ref().is_some_and(Formula::is_nanoseconds);
        for summary in rule.kernels.values_mut() {
            match samples.next() {
                Some(samples) => add_samples(summary, samples, formula.as_ref()),
                None => summary.total_ns = summary.statistics.filter(|_| is_time).map(|times| times.sum),
            }
        }
    }
    Ok(Snapshot { version, filters: None, runs: vec![run] })
}

fn add_samples(summary: &mut Summary, samples: KernelSamples, formula: Option<&Formula>) {
    summary.total_ns = samples.durations_ns.map(|times| times.sum);
    let by_gpu = group_by(samples.groups, |group| group.gpu);
    let statistics = summary.statistics.filter(|_| by_gpu.len() == 1);
    for (gpu, groups) in by_gpu {
        let mut shapes: Vec<ShapeValue> = groups.into_iter().map(|group| shape_value(group, formula)).collect();
        shapes.order_by_key(|known| known.shape);
        summary.devices.push(OnDevice { device: gpu as usize, statistics, shapes, sample: Vec::new() });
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
    ShapeValue { shape: Shape { kernel: None, grid, workgroup }, work, value }
}
