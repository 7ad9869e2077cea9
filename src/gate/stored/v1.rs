//! Version 1: statistics over each whole kernel.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::analysis::caveat::Caveat;
use crate::analysis::machine::Machine;
use crate::analysis::summary::{Statistics, Summary};
use crate::gate::snapshot::{Measured, Snapshot};

#[derive(Serialize, Deserialize)]
pub struct BaselineFile {
    format_version: u64,
    gpu: StoredGpu,
    rules: Vec<StoredRule>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredGpu {
    arch: Option<String>,
    compute_partition: Option<String>,
    cu_per_gpu: Option<u64>,
    memory_partition: Option<String>,
    model: Option<String>,
    num_xcd: Option<u64>,
    rocm_version: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredRule {
    formula: String,
    kernel: Option<String>,
    kernels: BTreeMap<String, StoredKernel>,
    skip: usize,
    subject: String,
}

#[derive(Serialize, Deserialize)]
struct StoredKernel {
    dispatches: usize,
    incomplete: usize,
    launch_sizes: BTreeSet<(Option<u64>, Option<u64>)>,
    problem: Option<String>,
    remarks: Vec<String>,
    samples: usize,
    statistics: Option<StoredStatistics>,
}

#[derive(Serialize, Deserialize)]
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
            let kernels = kernels.into_iter().map(|(name, stored)| (name, stored.into())).collect();
            Measured { formula, kernel, kernels, skip, subject }
        };
        Self { machine: file.gpu.into(), rules: file.rules.into_iter().map(rule).collect() }
    }
}

impl From<StoredKernel> for Summary {
    fn from(stored: StoredKernel) -> Self {
        let StoredKernel { dispatches, incomplete, launch_sizes, problem, remarks, samples, statistics } = stored;
        let statistics = statistics
            .map(|StoredStatistics { max, mean, median, median_interval, min, sum }| Statistics {
                max,
                mean,
                median,
                median_interval,
                min,
                sum,
            })
            .ok_or_else(|| Caveat::Stored(problem.unwrap_or_else(|| "no reason is stored".into())));
        Self {
            dispatches,
            incomplete,
            launch_sizes,
            samples,
            statistics,
            remarks: remarks.into_iter().map(Caveat::Stored).collect(),
        }
    }
}

impl From<StoredGpu> for Machine {
    fn from(gpu: StoredGpu) -> Self {
        let StoredGpu { arch, compute_partition, cu_per_gpu, memory_partition, model, num_xcd, rocm_version } = gpu;
        Self { arch, compute_partition, cu_per_gpu, memory_partition, model, num_xcd, rocm_version }
    }
}

impl From<Machine> for StoredGpu {
    fn from(machine: Machine) -> Self {
        let Machine { arch, compute_partition, cu_per_gpu, memory_partition, model, num_xcd, rocm_version } = machine;
        Self { arch, compute_partition, cu_per_gpu, memory_partition, model, num_xcd, rocm_version }
    }
}

impl From<&Snapshot> for BaselineFile {
    fn from(snapshot: &Snapshot) -> Self {
        let rule = |rule: &Measured| StoredRule {
            formula: rule.formula.clone(),
            kernel: rule.kernel.clone(),
            kernels: rule.kernels.iter().map(|(name, summary)| (name.clone(), summary.into())).collect(),
            skip: rule.skip,
            subject: rule.subject.clone(),
        };
        Self {
            format_version: 1,
            gpu: snapshot.machine.clone().into(),
            rules: snapshot.rules.iter().map(rule).collect(),
        }
    }
}

impl From<&Summary> for StoredKernel {
    fn from(summary: &Summary) -> Self {
        let stored = |&Statistics { max, mean, median, median_interval, min, sum }| StoredStatistics {
            max,
            mean,
            median,
            median_interval,
            min,
            sum,
        };
        Self {
            dispatches: summary.dispatches,
            incomplete: summary.incomplete,
            launch_sizes: summary.launch_sizes.clone(),
            problem: summary.statistics.as_ref().err().map(Caveat::to_string),
            remarks: summary.remarks.iter().map(Caveat::to_string).collect(),
            samples: summary.samples,
            statistics: summary.statistics.as_ref().ok().map(stored),
        }
    }
}
