//! Version 3: the filters, and for each run its devices and the values of each kernel, device and shape.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize, Serializer};

use crate::compare::devices::{Device, DeviceId};
use crate::compare::mismatch::RunInfo;
use crate::compare::statistics::Statistics;
use crate::compare::summary::{OnDevice, Summary};
use crate::compare::work::{KernelWork, Shape, ShapeValue, Work};
use crate::gate::snapshot::{Filters, Run, Snapshot};
use crate::gate::stored::parts::{Number, StoredGpu, StoredRule, StoredStatistics};

#[derive(Serialize, Deserialize)]
pub struct BaselineFile {
    format_version: u64,
    filters: Line<Filters>,
    runs: Vec<StoredRun>,
}

#[derive(Serialize, Deserialize)]
struct StoredRun {
    gpu: StoredGpu,
    has_counters: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    distrust: Option<String>,
    devices: Vec<StoredDevice>,
    rules: Vec<StoredRule<StoredKernel>>,
}

#[derive(Serialize, Deserialize)]
struct StoredDevice {
    rank: Option<u32>,
    gpu_id: Option<u64>,
    pid: Option<u64>,
    /// For each kernel: its fingerprint, its dispatches and their time.
    kernels: Line<Vec<(u64, u32, Number)>>,
    collectives: Line<Vec<(u64, u32, Number)>>,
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
    total_ns: Option<Number>,
    skipped_ns: Number,
    devices: Vec<Line<StoredOnDevice>>,
}

#[derive(Serialize, Deserialize)]
struct StoredOnDevice {
    /// Its place among the run's devices.
    device: u32,
    /// Left out for a kernel's only device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    statistics: Option<StoredStatistics>,
    shapes: Vec<StoredShape>,
}

#[derive(Serialize, Deserialize)]
struct StoredShape {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kernel: Option<u64>,
    grid: Option<u64>,
    workgroup: Option<u64>,
    dispatches: NonZeroU32,
    ns: Number,
    value: Option<Number>,
}

/// Written on one line, which keeps the file short in a pull request.
#[derive(Deserialize)]
struct Line<T>(T);

impl<T: Serialize> Serialize for Line<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::value::to_raw_value(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl BaselineFile {
    /// `None` if it has no run, or refers to a device that it does not have.
    pub fn into_snapshot(self) -> Option<Snapshot> {
        let runs: Vec<Run> = self.runs.into_iter().map(Run::from).collect();
        let is_whole = |run: &Run| {
            let mut placed =
                run.rules.iter().flat_map(|rule| rule.kernels.values()).flat_map(|summary| &summary.devices);
            !run.info.devices.is_empty()
                && placed
                    .all(|on| on.device < run.info.devices.len() && on.shapes.is_sorted_by_key(|known| known.shape))
        };
        (!runs.is_empty() && runs.iter().all(is_whole)).then_some(Snapshot {
            version: 3,
            filters: Some(self.filters.0),
            runs,
        })
    }
}

impl From<StoredRun> for Run {
    fn from(stored: StoredRun) -> Self {
        let device = |StoredDevice { rank, gpu_id, pid, kernels, collectives }| {
            let flagged = kernels
                .0
                .into_iter()
                .map(|entry| (entry, false))
                .chain(collectives.0.into_iter().map(|entry| (entry, true)));
            let work = flagged.map(|((kernel, dispatches, Number(ns)), is_collective)| KernelWork {
                kernel,
                is_collective,
                work: Work { dispatches: dispatches as usize, ns },
            });
            Device { id: DeviceId { rank, gpu: gpu_id, pid }, work: work.collect() }
        };
        let info = RunInfo {
            gpu: stored.gpu.into(),
            devices: stored.devices.into_iter().map(device).collect(),
            has_counters: Some(stored.has_counters),
            invalid_reason: stored.distrust,
        };
        Self {
            info,
            kernels: Default::default(),
            rules: stored.rules.into_iter().map(|rule| rule.into_stats(|kernel, _| kernel.into())).collect(),
        }
    }
}

impl From<StoredKernel> for Summary {
    fn from(stored: StoredKernel) -> Self {
        let statistics = stored.statistics.map(|line| Statistics::from(line.0));
        let of_only_device = statistics.filter(|_| stored.devices.len() == 1);
        let shape = |StoredShape { kernel, grid, workgroup, dispatches, ns, value }| ShapeValue {
            shape: Shape { kernel: kernel.unwrap_or(0), grid, workgroup },
            work: Work { dispatches: dispatches.get() as usize, ns: ns.0 },
            value: value.map(|value| value.0),
        };
        let on_device = |Line(on): Line<StoredOnDevice>| OnDevice {
            device: on.device as usize,
            statistics: on.statistics.map(Statistics::from).or(of_only_device),
            shapes: on.shapes.into_iter().map(shape).collect(),
            sample: Vec::new(),
        };
        Self {
            dispatches: stored.dispatches as usize,
            incomplete: stored.incomplete as usize,
            statistics,
            remarks: stored.remarks,
            problem: stored.problem,
            total_ns: stored.total_ns.map(|ns| ns.0),
            skipped_ns: stored.skipped_ns.0,
            devices: stored.devices.into_iter().map(on_device).collect(),
        }
    }
}

impl From<&Snapshot> for BaselineFile {
    fn from(snapshot: &Snapshot) -> Self {
        let device = |Device { id, work }: &Device| {
            let list = |is_collective: bool| {
                let chosen = work.iter().filter(|kernel| kernel.is_collective == is_collective);
                Line(chosen.map(|entry| (entry.kernel, entry.work.dispatches as u32, Number(entry.work.ns))).collect())
            };
            StoredDevice { rank: id.rank, gpu_id: id.gpu, pid: id.pid, kernels: list(false), collectives: list(true) }
        };
        let run = |Run { info, rules, .. }: &Run| StoredRun {
            gpu: (&info.gpu).into(),
            has_counters: info.has_counters == Some(true),
            distrust: info.invalid_reason.clone(),
            devices: info.devices.iter().map(device).collect(),
            rules: rules.iter().map(|rule| StoredRule::of(rule, StoredKernel::of)).collect(),
        };
        Self {
            format_version: 3,
            filters: Line(snapshot.filters.clone().unwrap_or_default()),
            runs: snapshot.runs.iter().map(run).collect(),
        }
    }
}

impl StoredKernel {
    fn of(summary: &Summary) -> Self {
        let shape = |&ShapeValue { shape, work, value }: &ShapeValue| {
            Some(StoredShape {
                kernel: Some(shape.kernel).filter(|kernel| *kernel != 0),
                grid: shape.grid,
                workgroup: shape.workgroup,
                dispatches: NonZeroU32::new(work.dispatches as u32)?,
                ns: Number(work.ns),
                value: value.map(Number),
            })
        };
        let on_device = |on: &OnDevice| {
            Line(StoredOnDevice {
                device: on.device as u32,
                statistics: on.statistics.filter(|_| summary.devices.len() > 1).map(StoredStatistics::from),
                shapes: on.shapes.iter().filter_map(shape).collect(),
            })
        };
        Self {
            dispatches: summary.dispatches as u32,
            incomplete: summary.incomplete as u32,
            problem: summary.problem.clone(),
            remarks: summary.remarks.clone(),
            statistics: summary.statistics.map(|statistics| Line(statistics.into())),
            total_ns: summary.total_ns.map(Number),
            skipped_ns: Number(summary.skipped_ns),
            devices: summary.devices.iter().map(on_device).collect(),
        }
    }
}
