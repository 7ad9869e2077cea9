//! Version 2: each kernel with its groups, a line for each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use crate::compare::caveat::Caveat;
use crate::compare::launches::{GroupKey, GroupTime, Shape};
use crate::compare::sample::{MAX_KEPT, Sample};
use crate::compare::statistics::Statistics;
use crate::compare::summary::{Group, Summary};
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::gate::stored::gpu::StoredGpu;
use crate::profile::kernel::Kernel;

#[derive(Serialize, Deserialize)]
pub struct BaselineFile {
    format_version: u64,
    gpu: StoredGpu,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    distrust: Option<String>,
    rules: Vec<StoredRule>,
}

#[derive(Serialize, Deserialize)]
struct StoredRule {
    subject: String,
    formula: String,
    skip: usize,
    kernel: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exclude: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    together: Option<Vec<String>>,
    kernels: BTreeMap<String, StoredKernel>,
}

#[derive(Serialize, Deserialize)]
struct StoredKernel {
    dispatches: u32,
    incomplete: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<String>,
    statistics: Option<Line<StoredStatistics>>,
    durations_ns: Option<Line<StoredStatistics>>,
    skipped_ns: Number,
    groups: Vec<Line<StoredGroup>>,
}

#[derive(Serialize, Deserialize)]
struct StoredStatistics {
    median: Number,
    median_interval: [Number; 2],
    mean: Number,
    min: Number,
    max: Number,
    sum: Number,
}

#[derive(Serialize, Deserialize)]
struct StoredGroup {
    gpu: u32,
    /// Grid and workgroup size. `None` for the leftover.
    shape: Option<[Option<u64>; 2]>,
    launches: u32,
    incomplete: u32,
    /// The total and the median.
    time_ns: Option<[Number; 2]>,
    sample: Option<StoredSample>,
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
struct StoredSample(Unchecked);

#[derive(Serialize, Deserialize)]
struct Unchecked {
    count: u32,
    median: Number,
    median_interval: [Number; 2],
    mean: Number,
    /// One stands for all, if they are equal.
    values: Vec<Number>,
}

impl TryFrom<Unchecked> for StoredSample {
    type Error = &'static str;

    fn try_from(sample: Unchecked) -> Result<Self, Self::Error> {
        let fits = sample.count > 0 && [1, MAX_KEPT.min(sample.count as usize)].contains(&sample.values.len());
        if fits { Ok(Self(sample)) } else { Err("the number of `values` does not fit `count`") }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Number(#[serde(serialize_with = "crate::util::json::plain_number")] f64);

/// Written on one line, so that a pull request shows a changed group as one changed line.
#[derive(Deserialize)]
struct Line<T>(T);

impl<T: Serialize> Serialize for Line<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::value::to_raw_value(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl From<BaselineFile> for Snapshot {
    fn from(file: BaselineFile) -> Self {
        let rule = |StoredRule { subject, formula, skip, kernel, exclude, together, kernels }| {
            let kernels = kernels.into_iter().map(|(name, stored)| (Kernel::new(&name), stored.into())).collect();
            RuleStats { subject, formula, skip, kernel, exclude, together, kernels, ..RuleStats::default() }
        };
        Self {
            invalid_reason: file.distrust,
            ..Self::stored(file.gpu.into(), file.rules.into_iter().map(rule).collect())
        }
    }
}

impl From<StoredKernel> for Summary {
    fn from(stored: StoredKernel) -> Self {
        let statistics = |Line(StoredStatistics { median, median_interval, mean, min, max, sum })| Statistics {
            median: median.0,
            median_interval: median_interval.map(|end| end.0),
            mean: mean.0,
            min: min.0,
            max: max.0,
            sum: sum.0,
        };
        let problem = || Caveat::Stored(stored.problem.unwrap_or_else(|| "no reason is stored".into()));
        Self {
            dispatches: stored.dispatches as usize,
            incomplete: stored.incomplete as usize,
            statistics: stored.statistics.map(statistics).ok_or_else(problem),
            remarks: stored.remarks.into_iter().map(Caveat::Stored).collect(),
            durations: stored.durations_ns.map(statistics),
            skipped_ns: stored.skipped_ns.0,
            groups: stored.groups.into_iter().map(|Line(group)| group.into()).collect(),
        }
    }
}

impl From<StoredGroup> for Group {
    fn from(stored: StoredGroup) -> Self {
        let sample = |StoredSample(Unchecked { count, median, median_interval, mean, values })| Sample {
            count: count as usize,
            values: values.iter().cycle().take(MAX_KEPT.min(count as usize)).map(|value| value.0).collect(),
            median: median.0,
            interval: median_interval.map(|end| end.0),
            mean: mean.0,
        };
        Self {
            key: GroupKey { gpu: stored.gpu, shape: stored.shape.map(|[grid, workgroup]| Shape { grid, workgroup }) },
            launches: stored.launches as usize,
            incomplete: stored.incomplete as usize,
            time: stored.time_ns.map(|[total, median]| GroupTime { total: total.0, median: median.0 }),
            sample: stored.sample.map(sample),
        }
    }
}

impl From<&Snapshot> for BaselineFile {
    fn from(snapshot: &Snapshot) -> Self {
        let rule = |rule: &RuleStats| StoredRule {
            subject: rule.subject.clone(),
            formula: rule.formula.clone(),
            skip: rule.skip,
            kernel: rule.kernel.clone(),
            exclude: rule.exclude.clone(),
            together: rule.together.clone(),
            kernels: rule.kernels.iter().map(|(name, summary)| (name.name().to_owned(), summary.into())).collect(),
        };
        Self {
            format_version: 2,
            distrust: snapshot.invalid_reason.clone(),
            gpu: (&snapshot.gpu).into(),
            rules: snapshot.rules.iter().map(rule).collect(),
        }
    }
}

impl From<&Summary> for StoredKernel {
    fn from(summary: &Summary) -> Self {
        let statistics = |own: &Statistics| {
            let [median, mean, min, max, sum] = [own.median, own.mean, own.min, own.max, own.sum].map(Number);
            Line(StoredStatistics { median, median_interval: own.median_interval.map(Number), mean, min, max, sum })
        };
        Self {
            dispatches: summary.dispatches as u32,
            incomplete: summary.incomplete as u32,
            problem: summary.statistics.as_ref().err().map(Caveat::to_string),
            remarks: summary.remarks.iter().map(Caveat::to_string).collect(),
            statistics: summary.statistics.as_ref().ok().map(statistics),
            durations_ns: summary.durations.as_ref().map(statistics),
            skipped_ns: Number(summary.skipped_ns),
            groups: summary.groups.iter().map(|group| Line(group.into())).collect(),
        }
    }
}

impl From<&Group> for StoredGroup {
    fn from(group: &Group) -> Self {
        let sample = |Sample { count, values, median, interval, mean }: &Sample| {
            let distinct = if values.iter().all(|value| *value == values[0]) { &values[..1] } else { values };
            StoredSample(Unchecked {
                count: *count as u32,
                median: Number(*median),
                median_interval: interval.map(Number),
                mean: Number(*mean),
                values: distinct.iter().copied().map(Number).collect(),
            })
        };
        Self {
            gpu: group.key.gpu,
            shape: group.key.shape.map(|shape| [shape.grid, shape.workgroup]),
            launches: group.launches as u32,
            incomplete: group.incomplete as u32,
            time_ns: group.time.map(|time| [time.total, time.median].map(Number)),
            sample: group.sample.as_ref().map(sample),
        }
    }
}
