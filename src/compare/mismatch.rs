//! Whether two runs did the same work in the same way, so that their values can be compared.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::compare::devices::RunInfo;
use crate::compare::pairing::Sides;
use crate::compare::work::{Task, missing_share};
use crate::gpu::description::GpuDifference;
use crate::util::wording::{count, percent};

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
    let wanted = runs.wanted_devices();
    let devices = runs.map(|run| run.main_devices(wanted));
    if devices.old.len() != devices.new.len() {
        found.push(Mismatch::DeviceCount(devices.map(|devices| devices.len())));
        return found;
    }
    // The time that collectives spend waiting would make any missing kernel look small.
    let with_collectives = runs.old.is_all_collectives();
    let work = devices.map(|devices| {
        let kernels = devices.into_iter().flat_map(|device| device.work(with_collectives));
        kernels.map(|(kernel, work)| (kernel, Task { work, shapes: &[] })).collect()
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
