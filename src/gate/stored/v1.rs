//! Version 1: statistics over each whole kernel.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::compare::caveat::Caveat;
use crate::compare::statistics::Statistics;
use crate::compare::summary::Summary;
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::gate::stored::gpu::StoredGpu;
use crate::profile::kernel::Kernel;

#[derive(Deserialize)]
pub struct BaselineFile {
    gpu: StoredGpu,
    rules: Vec<StoredRule>,
}

#[derive(Deserialize)]
struct StoredRule {
    formula: String,
    kernel: Option<String>,
    kernels: BTreeMap<String, StoredKernel>,
    skip: usize,
    subject: String,
}

#[derive(Deserialize)]
struct StoredKernel {
    dispatches: usize,
    incomplete: usize,
    problem: Option<String>,
    remarks: Vec<String>,
    statistics: Option<StoredStatistics>,
}

#[derive(Deserialize)]
struct StoredStatistics {
    max: f64,
    mean: f64,
    median: f64,
    median_interval: Option<[f64; 2]>,
    min: f64,
    sum: f64,
}

impl From<BaselineFile> for Snapshot {
    fn from(file: BaselineFile) -> Self {
        let rule = |StoredRule { formula, kernel, kernels, skip, subject }| {
            let kernels = kernels.into_iter().map(|(name, stored)| (Kernel::new(&name), stored.into())).collect();
            RuleStats { formula, kernel, kernels, skip, subject, ..RuleStats::default() }
        };
        Self::stored(file.gpu.into(), file.rules.into_iter().map(rule).collect())
    }
}

impl From<StoredKernel> for Summary {
    fn from(stored: StoredKernel) -> Self {
        let StoredKernel { dispatches, incomplete, problem, remarks, statistics } = stored;
        let statistics = statistics
            .map(|StoredStatistics { max, mean, median, median_interval, min, sum }| Statistics {
                max,
                mean,
                median,
                median_interval: median_interval.unwrap_or([min, max]),
                min,
                sum,
            })
            .ok_or_else(|| Caveat::Stored(problem.unwrap_or_else(|| "no reason is stored".into())));
        Self {
            dispatches,
            incomplete,
            durations: None,
            skipped_ns: 0.0,
            groups: Vec::new(),
            statistics,
            remarks: remarks.into_iter().map(Caveat::Stored).collect(),
        }
    }
}
