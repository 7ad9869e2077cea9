//! A run as a whole: its GPU, and the work of its devices. A device is one process on one GPU.

use std::fmt;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::compare::pairing::Sides;
use crate::compare::work::Work;
use crate::gpu::description::Gpu;
use crate::util::collections::order::Order;
use crate::util::error::Result;
use crate::util::{json, stats};

/// A device with less of the busiest one's time is a helper, such as a data loader.
const MIN_SHARE: f64 = 0.01;
/// A device that counts in one run may fall to this share in the other, so that noise does not change their number.
const MIN_PARTNER_SHARE: f64 = 0.005;
/// A job with less of its time in other kernels is a benchmark of collectives.
const MIN_COMPUTE_SHARE: f64 = 0.01;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeviceId {
    pub rank: Option<u32>,
    pub gpu_id: Option<u64>,
    pub pid: Option<u64>,
}

impl Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.rank.map(|rank| format!("rank {rank}")).or(self.pid.map(|pid| format!("process {pid}")));
        match (self.gpu_id, owner) {
            (Some(gpu), Some(owner)) => write!(f, "GPU {gpu} of {owner}"),
            (Some(gpu), None) => write!(f, "GPU {gpu}"),
            (None, owner) => f.write_str(owner.as_deref().unwrap_or("one device")),
        }
    }
}

/// Has every kernel that the filters admit, whatever the rules: its fingerprint, its dispatches and their time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Device {
    #[serde(flatten)]
    pub id: DeviceId,
    #[serde(serialize_with = "json::one_line")]
    pub kernels: Vec<(u64, u32, f64)>,
    #[serde(serialize_with = "json::one_line")]
    pub collectives: Vec<(u64, u32, f64)>,
}

impl Device {
    /// By the kernels' fingerprints.
    pub fn work(&self, with_collectives: bool) -> impl Iterator<Item = (u64, Work)> {
        let all = self.kernels.iter().chain(self.collectives.iter().filter(move |_| with_collectives));
        all.map(|&(kernel, dispatches, ns)| (kernel, Work { dispatches: dispatches as usize, ns }))
    }

    pub fn total(&self) -> Work {
        self.work(true).map(|(_, work)| work).sum()
    }

    pub fn keep_kernels(&mut self, is_kept: impl Fn(u64) -> bool) {
        self.kernels.retain(|(kernel, ..)| is_kept(*kernel));
        self.collectives.retain(|(kernel, ..)| is_kept(*kernel));
    }
}

pub struct RunInfo {
    pub gpu: Gpu,
    /// Empty in a baseline of version 1 or 2.
    pub devices: Vec<Device>,
    /// `None` in those too.
    pub has_counters: Option<bool>,
    /// Why the values may be those of another run.
    pub invalid_reason: Option<String>,
}

impl RunInfo {
    pub fn of(analysis: &Analysis, devices: Vec<Device>) -> Result<Self> {
        Ok(Self {
            gpu: analysis.gpu()?.clone(),
            devices,
            has_counters: Some(analysis.profile.counters().len() > 0),
            invalid_reason: analysis.workload.invalid_reason.map(str::to_owned),
        })
    }

    pub fn work(&self) -> impl Iterator<Item = (u64, Work)> {
        self.devices.iter().flat_map(|device| device.work(true))
    }

    pub fn total(&self) -> Work {
        self.devices.iter().map(Device::total).sum()
    }

    /// The time of each device without its collectives, unless the run has little else.
    pub fn compute_ns(&self) -> Vec<f64> {
        let with_collectives = self.is_all_collectives();
        self.devices.iter().map(|device| device.work(with_collectives).map(|(_, work)| work.ns).sum()).collect()
    }

    /// The share of the time that went to collectives. NaN without times.
    pub fn collective_share(&self) -> f64 {
        self.devices.iter().flat_map(|device| &device.collectives).map(|(.., ns)| ns).sum::<f64>() / self.total().ns
    }

    pub fn is_all_collectives(&self) -> bool {
        self.collective_share() > 1.0 - MIN_COMPUTE_SHARE
    }

    /// For each device, whether it counts beside a run in which `wanted` do. Without times, dispatches are counted.
    pub fn is_main(&self, wanted: usize) -> Vec<bool> {
        let totals: Vec<Work> = self.devices.iter().map(Device::total).collect();
        let has_times = totals.iter().any(|work| work.ns > 0.0);
        let loads: Vec<f64> =
            totals.iter().map(|work| if has_times { work.ns } else { work.dispatches as f64 }).collect();
        let most = stats::max(&loads);
        let mut busiest_first = Vec::from_iter(0..loads.len());
        busiest_first.order_by(|&a, &b| loads[b].total_cmp(&loads[a]));
        let mut is_main = vec![false; loads.len()];
        for (place, device) in busiest_first.into_iter().enumerate() {
            is_main[device] = loads[device] / most >= if place < wanted { MIN_PARTNER_SHARE } else { MIN_SHARE };
        }
        is_main
    }

    pub fn main_devices(&self, wanted: usize) -> Vec<&Device> {
        self.devices
            .iter()
            .zip(self.is_main(wanted))
            .filter(|(_, is_main)| *is_main)
            .map(|(device, _)| device)
            .collect()
    }
}

impl Sides<&RunInfo> {
    /// How many devices count in the run that has more of them.
    pub fn wanted_devices(self) -> usize {
        self.old.main_devices(0).len().max(self.new.main_devices(0).len())
    }
}
