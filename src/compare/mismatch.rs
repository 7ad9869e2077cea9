//! Whether two runs did the same work in the same way, so that their values can be compared.

use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::compare::align::pair_by_rank;
use crate::compare::missing::{Shortfall, lacks_work};
use crate::compare::pairing::Sides;
use crate::compare::run::{Device, Run, busy_devices};
use crate::compare::select::{Selector, View};
use crate::compare::steps::{CommonSteps, steps_by_device};
use crate::compare::table::Each;
use crate::gpu::description::GpuDifference;
use crate::profile::kernel::collectives;
use crate::util::wording::{count, percent};

/// The kinds of step that a run lacks may have this share of the baseline's time.
const MAX_OTHER_STEPS: f64 = 0.1;

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Mismatch {
    GpusDiffer(GpuDifference),
    /// With a rank that only the baseline has.
    DeviceCount(Sides<usize>, Option<u32>),
    LessWork(Shortfall),
    /// The share of the baseline's time that is in kinds of step which the new run lacks.
    OtherSteps(f64),
    FewerSteps(Sides<usize>),
    /// A device, with its steps and those of its busiest peer.
    UnevenSteps(Device, [usize; 2]),
    CountersOnOneSide {
        in_new: bool,
    },
    LostGraphs {
        in_new: bool,
    },
}

/// All that keeps the new run from being compared with the old one.
pub fn mismatches(runs: Sides<&Run>) -> Vec<Mismatch> {
    let mut found = Vec::from_iter(runs.old.gpu.difference(&runs.new.gpu).map(Mismatch::GpusDiffer));
    if let Some((old, new)) = runs.old.has_counters.zip(runs.new.has_counters)
        && old != new
    {
        found.push(Mismatch::CountersOnOneSide { in_new: new });
    }
    if runs.both().any(|run| run.lost_graph_launches > 0) {
        found.push(Mismatch::LostGraphs { in_new: runs.new.lost_graph_launches > 0 });
    }
    // An older baseline has only the kernels of its rules, and each rule looks for missing work on its own.
    if !runs.old.table().rows.is_empty() {
        found.extend(incompleteness(runs));
    }
    found
}

/// The largest part that the new run lacks: a device, else steps, else dispatches.
fn incompleteness(runs: Sides<&Run>) -> Option<Mismatch> {
    let is_busy = busy_devices(runs);
    let is_by_rank = pair_by_rank(runs.both());
    let steps = CommonSteps::of(&[runs.old], runs.new, is_by_rank);
    other_devices(runs, &is_busy, is_by_rank)
        .or_else(|| other_steps(runs, steps.as_ref()?))
        .or_else(|| less_work(runs, &is_busy.old, steps.as_ref()))
}

fn other_devices(runs: Sides<&Run>, is_busy: &Sides<Vec<bool>>, is_by_rank: bool) -> Option<Mismatch> {
    let busy = runs.zip(is_busy.as_ref()).map(|(run, is_busy)| {
        Vec::from_iter(run.devices.iter().zip(is_busy).filter(|(_, is_busy)| **is_busy).map(|(device, _)| device))
    });
    let mut absent_rank = None;
    if runs.both().all(|run| run.devices.iter().all(|device| device.is_numbered)) {
        let present: BTreeSet<u32> = busy.new.iter().filter_map(|device| device.rank).collect();
        absent_rank = busy.old.iter().filter_map(|device| device.rank).find(|rank| !present.contains(rank));
    }
    let counts = busy.map(|devices| devices.len());
    let differ = counts.old != counts.new || is_by_rank && absent_rank.is_some();
    differ.then_some(Mismatch::DeviceCount(counts, absent_rank))
}

fn other_steps(runs: Sides<&Run>, common: &CommonSteps) -> Option<Mismatch> {
    let counts = runs.map(steps_by_device);
    let most = counts.as_ref().map(|counts| counts.values().copied().max().unwrap_or(0));
    let was_even = counts.old.values().all(|steps| *steps == most.old);
    if let Some((&device, &steps)) = counts.new.iter().min_by_key(|(_, steps)| **steps)
        && was_even
        && steps < most.new
    {
        return Some(Mismatch::UnevenSteps(runs.new.devices[device], [steps, most.new]));
    }
    if 2 * most.new < most.old {
        return Some(Mismatch::FewerSteps(most));
    }
    let left_out = common.share_left_out(runs.old);
    (left_out > MAX_OTHER_STEPS).then_some(Mismatch::OtherSteps(left_out))
}

fn less_work(runs: Sides<&Run>, is_busy: &[bool], steps: Option<&CommonSteps>) -> Option<Mismatch> {
    // The time that collectives spend waiting would make any missing kernel look small.
    let has_others = runs.old.table().rows.iter().any(|row| !row.kernel.is_collective());
    let exclude = has_others.then(|| collectives().clone());
    let selector = Selector { exclude, each: Each::Together, merges_generated: true, ..Selector::default() };
    let selections = runs.map(|run| View::of(run, run.table()).by_steps(steps).select(&selector));
    lacks_work(selections.as_ref(), is_busy, true).map(Mismatch::LessWork)
}

impl Mismatch {
    /// Whether the new run lacks a part of the work, which can be intended.
    pub fn is_less_work(&self) -> bool {
        matches!(self, Self::LessWork(_) | Self::OtherSteps(_) | Self::FewerSteps(_) | Self::UnevenSteps(..))
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_less_work() || matches!(self, Self::DeviceCount(..))
    }

    /// The fact alone, for a headline.
    pub fn fact(&self) -> String {
        let side = |is_new: &bool| if *is_new { "new" } else { "old" };
        match self {
            Self::GpusDiffer(GpuDifference { what, old, new }) => {
                format!("the {what} differs: {new} in the new run, {old} in the old")
            }
            Self::DeviceCount(Sides { old, new }, absent) => {
                let counts = format!("the new run has {} and the old one {old}", count(*new, "device"));
                absent.map_or(counts.clone(), |rank| format!("rank {rank} is missing: {counts}"))
            }
            Self::LessWork(Shortfall { share, stopped_early, is_of_whole_run, device, .. }) => {
                let who = device.map_or("the run".into(), |device| device.to_string());
                let how = if *stopped_early { "stopped early" } else { "does less work" };
                let which = if *is_of_whole_run { "" } else { " for a rule" };
                format!("{who} {how}, and has only {} of the baseline's work{which}", percent(100.0 * share))
            }
            Self::OtherSteps(share) => {
                format!("the run lacks kinds of step that have {} of the baseline's time", percent(100.0 * share))
            }
            Self::FewerSteps(Sides { old, new }) => {
                format!("the run has only {} of the baseline's {old}", count(*new, "step"))
            }
            Self::UnevenSteps(device, [steps, most]) => {
                format!("{device} has only {}, and its peers have {most}", count(*steps, "step"))
            }
            Self::CountersOnOneSide { in_new } => {
                format!("only the {} run collected counters, which slows kernels down", side(in_new))
            }
            Self::LostGraphs { in_new } => {
                format!("the {} run has graph launches whose kernels the tracer lost", side(in_new))
            }
        }
    }

    pub fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::GpusDiffer(_) => return None,
            Self::DeviceCount(..) => "check that no rank died, and that no folder holds two runs",
            Self::LessWork(_) => "check that the job ran to its end",
            Self::OtherSteps(_) | Self::FewerSteps(_) | Self::UnevenSteps(..) => {
                "profile both builds under one fixed load"
            }
            Self::CountersOnOneSide { .. } => "profile both in the same way",
            Self::LostGraphs { .. } => "profile with another ROCm than 7.2.0, or without graphs",
        })
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fact())?;
        self.advice().iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}
