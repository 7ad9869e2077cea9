//! All that the gate knows of a workload. Written as JSON, this is a baseline file.
//!
//! Users commit these files, so a change here needs a new format version and a migration.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::rules::Statistic;
use crate::gpu::Gpu;
use crate::support::decode::{decode, decoder};
use crate::support::error::{Error, Result};
use crate::support::escape::printable;

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    format_version: u64,
    pub gpu: Machine,
    pub rules: Vec<Measured>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Machine {
    arch: Option<String>,
    compute_partition: Option<String>,
    cu_per_gpu: Option<u64>,
    memory_partition: Option<String>,
    model: Option<String>,
    num_xcd: Option<u64>,
    pub rocm_version: Option<String>,
}

/// What one rule measured.
#[derive(Debug, Serialize, Deserialize)]
pub struct Measured {
    /// With its variables expanded.
    pub formula: String,
    /// The rule's pattern.
    pub kernel: Option<String>,
    pub kernels: BTreeMap<String, Sample>,
    pub skip: usize,
    /// The metric or formula as the rule names it.
    pub subject: String,
}

/// One kernel's values.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// After warm-ups are dropped.
    pub dispatches: usize,
    /// How many of them lack an input.
    pub incomplete: usize,
    /// Grid and workgroup sizes.
    pub launch_sizes: BTreeSet<(Option<u64>, Option<u64>)>,
    /// Why there are no statistics.
    pub problem: Option<String>,
    pub remarks: Vec<String>,
    /// Independent values: dispatches, or blocks of them under multiplexing.
    pub samples: usize,
    pub statistics: Option<Statistics>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Statistics {
    pub max: f64,
    pub mean: f64,
    pub median: f64,
    pub median_interval: Option<[f64; 2]>,
    pub min: f64,
    pub sum: f64,
}

impl Statistics {
    pub fn get(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Median => self.median,
            Statistic::Mean => self.mean,
            Statistic::Min => self.min,
            Statistic::Max => self.max,
            Statistic::Sum => self.sum,
        }
    }
}

impl Machine {
    pub fn of(gpu: &Gpu) -> Self {
        let partition = |field| gpu.text(field).map(str::to_uppercase);
        let count = |field| gpu.number(field).map(|count| count as u64);
        Self {
            arch: gpu.arch(),
            compute_partition: partition("compute_partition"),
            cu_per_gpu: count("cu_per_gpu"),
            memory_partition: partition("memory_partition"),
            model: gpu.model(),
            num_xcd: count("num_xcd"),
            rocm_version: gpu.text("rocm_version").map(str::to_owned),
        }
    }

    /// Why values from `self`, the baseline, cannot be compared with those from `current`.
    pub fn difference(&self, current: &Self) -> Option<String> {
        fn compare<T: PartialEq + Display>(what: &str, before: &Option<T>, now: &Option<T>) -> Option<String> {
            let show = |value: &Option<T>| value.as_ref().map_or("unknown".into(), T::to_string);
            (before != now).then(|| format!("the {what} differs: {} here, {} in the baseline", show(now), show(before)))
        }
        // rocprofv3 records no partition. The XCDs and CUs then tell it.
        let partition = |what, before: &Option<String>, now: &Option<String>| {
            compare(what, before, now).filter(|_| before.is_some() && now.is_some())
        };
        (compare("GPU model", &self.model, &current.model))
            .or_else(|| compare("architecture", &self.arch, &current.arch))
            .or_else(|| partition("compute partition", &self.compute_partition, &current.compute_partition))
            .or_else(|| partition("memory partition", &self.memory_partition, &current.memory_partition))
            .or_else(|| compare("num_xcd", &self.num_xcd, &current.num_xcd))
            .or_else(|| compare("number of CUs", &self.cu_per_gpu, &current.cu_per_gpu))
    }
}

impl Snapshot {
    pub fn new(gpu: Machine, rules: Vec<Measured>) -> Self {
        Self { format_version: FORMAT_VERSION, gpu, rules }
    }

    /// `None` if `path` is not JSON, and so may be a workload.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let reading = |error| Error::reading(path, &error);
        let mut start = Vec::new();
        if path.is_file() {
            File::open(path).and_then(|file| decoder(file).take(256).read_to_end(&mut start)).map_err(reading)?;
        }
        if !start.trim_ascii_start().starts_with(b"{") && path.extension().is_none_or(|extension| extension != "json") {
            return Ok(None);
        }
        let source = fs::read(path).and_then(|bytes| decode(&bytes)).map_err(reading)?;
        let damaged = |error: serde_json::Error| {
            let cause = format!("not a baseline, or a damaged one: {}", printable(&error.to_string()));
            Error::at(path, error.line().max(1) as u64, cause, "restore it, or write it again with `pmcdump baseline`")
        };
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let Versioned { format_version } = serde_json::from_str(&source).map_err(damaged)?;
        if format_version != FORMAT_VERSION {
            let cause = format!(
                "the baseline has format_version {format_version}, and this pmcdump reads only version {FORMAT_VERSION}"
            );
            return Err(Error::in_file(path, cause, "use a newer pmcdump, or write it again with `pmcdump baseline`"));
        }
        serde_json::from_str(&source).map(Some).map_err(damaged)
    }
}
