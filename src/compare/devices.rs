//! The devices of a run. A device is one process on one GPU.

use std::fmt;
use std::fmt::Display;

use crate::compare::work::KernelWork;
use crate::util::collections::order::Order;
use crate::util::stats;

/// A device with less of the busiest one's time is a helper, such as a data loader.
const MIN_SHARE: f64 = 0.01;
/// A device that counts in one run may fall to this share in the other, so that noise does not change their number.
const MIN_PARTNER_SHARE: f64 = 0.005;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeviceId {
    pub rank: Option<u32>,
    pub gpu: Option<u64>,
    pub pid: Option<u64>,
}

impl Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.rank.map(|rank| format!("rank {rank}")).or(self.pid.map(|pid| format!("process {pid}")));
        match (self.gpu, owner) {
            (Some(gpu), Some(owner)) => write!(f, "GPU {gpu} of {owner}"),
            (Some(gpu), None) => write!(f, "GPU {gpu}"),
            (None, Some(owner)) => f.write_str(&owner),
            (None, None) => f.write_str("one device"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Device {
    pub id: DeviceId,
    /// Of every kernel that the filters admit, whatever the rules.
    pub work: Vec<KernelWork>,
}

impl Device {
    pub fn ns(&self) -> f64 {
        self.work.iter().map(|kernel| kernel.work.ns).sum()
    }

    pub fn dispatches(&self) -> usize {
        self.work.iter().map(|kernel| kernel.work.dispatches).sum()
    }
}

/// The devices of a run by how busy they are.
pub struct Busiest {
    /// The position of each among the run's devices, and its share of the busiest one's time.
    ranked: Vec<(usize, f64)>,
}

impl Busiest {
    /// Without times, the dispatches are counted.
    pub fn of(devices: &[Device]) -> Self {
        let has_times = devices.iter().any(|device| device.ns() > 0.0);
        let loads: Vec<f64> =
            devices.iter().map(|device| if has_times { device.ns() } else { device.dispatches() as f64 }).collect();
        let most = stats::max(&loads);
        let mut ranked: Vec<(usize, f64)> = loads.iter().map(|load| load / most).enumerate().collect();
        ranked.order_by(|a, b| b.1.total_cmp(&a.1));
        Self { ranked }
    }

    /// How many devices count.
    pub fn count(&self) -> usize {
        self.with_share(MIN_SHARE)
    }

    /// How many devices count in a comparison with a run in which `wanted` do.
    pub fn count_beside(&self, wanted: usize) -> usize {
        wanted.clamp(self.count(), self.with_share(MIN_PARTNER_SHARE))
    }

    fn with_share(&self, least: f64) -> usize {
        self.ranked.iter().filter(|(_, share)| *share >= least).count()
    }

    /// For each of the run's devices, whether it counts beside a run in which `wanted` do.
    pub fn main(&self, wanted: usize) -> Vec<bool> {
        let mut is_main = vec![false; self.ranked.len()];
        for (device, _) in &self.ranked[..self.count_beside(wanted)] {
            is_main[*device] = true;
        }
        is_main
    }
}
