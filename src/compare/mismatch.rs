//! Whether two runs did the same work in the same way, so that their values can be compared.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::analysis::Analysis;
use crate::compare::devices::{Busiest, Device};
use crate::compare::pairing::Sides;
use crate::compare::work::{KernelWork, Task, missing_share};
use crate::gpu::description::{Gpu, GpuDifference};
use crate::util::error::Result;
use crate::util::wording::{count, percent};

/// A job with less of its time in other kernels is a benchmark of collectives.
const MIN_COMPUTE_SHARE: f64 = 0.01;

/// What holds for a run as a whole.
pub struct RunInfo {
    pub gpu: Gpu,
    /// Empty in a baseline of version 1 or 2.
    pub devices: Vec<Device>,
    /// `None` in those too.
    pub has_counters: Option<bool>,
    /// Why the values may be those of another run.
    pub invalid_reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Mismatch {
    GpusDiffer(GpuDifference),
    DeviceCount(Sides<usize>),
    /// The share of a device's time that is missing.
    LessWork(f64),
    CountersOnOneSide {
        in_new: bool,
    },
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

    pub fn work(&self) -> impl Iterator<Item = &KernelWork> {
        self.devices.iter().flat_map(|device| &device.work)
    }

    pub fn dispatches(&self) -> usize {
        self.devices.iter().map(Device::dispatches).sum()
    }

    /// The time of each device without its collectives, unless the run has little else.
    pub fn compute_ns(&self) -> Vec<f64> {
        let keeps_all = self.is_all_collectives();
        let of_device = |device: &Device| {
            device.work.iter().filter(|kernel| keeps_all || !kernel.is_collective).map(|kernel| kernel.work.ns).sum()
        };
        self.devices.iter().map(of_device).collect()
    }

    /// The share of the time that went to collectives. NaN without times.
    pub fn collective_share(&self) -> f64 {
        let waiting: f64 = self.work().filter(|kernel| kernel.is_collective).map(|kernel| kernel.work.ns).sum();
        waiting / self.devices.iter().map(Device::ns).sum::<f64>()
    }

    pub fn is_all_collectives(&self) -> bool {
        self.collective_share() > 1.0 - MIN_COMPUTE_SHARE
    }
}

/// All that keeps the new run from being compared with the old one.
pub fn mismatches(runs: Sides<&RunInfo>) -> Vec<Mismatch> {
    let mut found = Vec::from_iter(runs.old.gpu.difference(&runs.new.gpu).map(Mismatch::GpusDiffer));
    if let Some((old, new)) = runs.old.has_counters.zip(runs.new.has_counters)
        && old != new
    {
        found.push(Mismatch::CountersOnOneSide { in_new: new });
    }
    if runs.old.devices.is_empty() {
        return found;
    }
    let busiest = runs.map(|run| Busiest::of(&run.devices));
    let wanted = busiest.old.count().max(busiest.new.count());
    let counts = busiest.as_ref().map(|side| side.count_beside(wanted));
    if counts.old != counts.new {
        found.push(Mismatch::DeviceCount(counts));
        return found;
    }
    // The time that collectives spend waiting would make any missing kernel look small.
    let keeps_all = runs.old.is_all_collectives();
    let work = runs.zip(busiest).map(|(run, busiest)| {
        let main = run.devices.iter().zip(busiest.main(wanted)).filter(|(_, is_main)| *is_main);
        let kernels = main.flat_map(|(device, _)| &device.work).filter(|kernel| keeps_all || !kernel.is_collective);
        kernels.map(|kernel| (kernel.kernel, Task { work: kernel.work, shapes: &[] })).collect()
    });
    found.extend(missing_share(work).map(Mismatch::LessWork));
    found
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GpusDiffer(GpuDifference { what, old, new }) => {
                write!(f, "the {what} differs: {new} in the new run, {old} in the old")
            }
            Self::DeviceCount(Sides { old, new }) => write!(
                f,
                "the new run has {} and the old one {old}; check that no rank died, and that no folder holds two runs",
                count(*new, "device")
            ),
            Self::LessWork(share) => write!(
                f,
                "the new run lacks dispatches worth {} of a device's time; check that the job ran to its end",
                percent(100.0 * share)
            ),
            Self::CountersOnOneSide { in_new } => write!(
                f,
                "only the {} run collected counters, which slows kernels down; profile both in the same way",
                if *in_new { "new" } else { "old" }
            ),
        }
    }
}
