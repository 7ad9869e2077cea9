//! Makes runs comparable step for step, so that neither the number of steps nor their mix matters.

use std::collections::BTreeMap;

use crate::compare::run::{Device, Run};
use crate::compare::table::{Row, Text};
use crate::profile::kernel::Kernel;
use crate::util::collections::HashMap;

/// A rank and a PID. The steps belong to a process, whichever of its GPUs runs their kernels.
type Process = (Option<u32>, Option<u64>);

fn process(device: &Device) -> Process {
    (device.rank, device.pid)
}

/// How often each process of a run took each kind of step.
pub struct StepCounts<'a> {
    run: &'a Run,
    counts: HashMap<(Process, &'a str), usize>,
}

impl<'a> StepCounts<'a> {
    pub fn of(run: &'a Run) -> Self {
        let key = |row: &'a Row| Some((process(&run.devices[row.device]), row.step.as_deref()?));
        Self { run, counts: run.table().steps.iter().filter_map(|row| Some((key(row)?, row.dispatches))).collect() }
    }

    pub fn get(&self, device: usize, kind: &str) -> usize {
        self.counts.get(&(process(&self.run.devices[device]), kind)).copied().unwrap_or(0)
    }
}

/// The number of steps that every run is scaled to: by rank if ranks pair by number, and by kind.
pub struct CommonSteps {
    is_by_rank: bool,
    counts: BTreeMap<(Option<u32>, Text), usize>,
}

impl CommonSteps {
    /// The kinds that all runs have, each as often as in the first of the baseline. `None` unless all have steps.
    pub fn of(old: &[&Run], new: &Run, is_by_rank: bool) -> Option<Self> {
        let mut counts = counts_by_kind(old.first()?, is_by_rank)?;
        for run in old[1..].iter().chain([&new]) {
            let own = counts_by_kind(run, is_by_rank)?;
            counts.retain(|kind, _| own.contains_key(kind));
        }
        Some(Self { is_by_rank, counts })
    }

    /// The kinds that the new run shares with any one of the baseline's. That is enough where each is judged on its own.
    pub fn with_any(old: &[&Run], new: &Run, is_by_rank: bool) -> Option<Self> {
        let mut counts = counts_by_kind(old.first()?, is_by_rank)?;
        for run in &old[1..] {
            for (kind, count) in counts_by_kind(run, is_by_rank)? {
                counts.entry(kind).or_insert(count);
            }
        }
        let of_new = counts_by_kind(new, is_by_rank)?;
        counts.retain(|kind, _| of_new.contains_key(kind));
        Some(Self { is_by_rank, counts })
    }

    /// What a row's work is multiplied by. `None` if only one of the runs has its kind of step.
    pub fn scale(&self, own: &StepCounts, row: &Row) -> Option<f64> {
        let Some(kind) = &row.step else { return Some(1.0) };
        let rank = own.run.devices[row.device].paired_rank(self.is_by_rank);
        let wanted = *self.counts.get(&(rank, kind.clone()))?;
        Some(wanted as f64 / own.get(row.device, kind).max(1) as f64)
    }

    /// The time of some kernels of a run, as if it had taken these steps.
    pub fn scaled_ns<'r>(&self, run: &'r Run, is_counted: impl Fn(&'r Kernel) -> bool) -> f64 {
        let own = StepCounts::of(run);
        let rows = run.table().rows.iter().filter(|row| is_counted(&row.kernel));
        rows.filter_map(|row| Some(self.scale(&own, row)? * row.work().ns)).sum()
    }

    /// The share of a run's time that is in kinds which the other run lacks.
    pub fn share_left_out(&self, run: &Run) -> f64 {
        let own = StepCounts::of(run);
        let is_own_work = |row: &Row| !row.kernel.is_collective();
        let left_out = run.work_of(|row| is_own_work(row) && self.scale(&own, row).is_none()).ns;
        if left_out > 0.0 { left_out / run.work_of(is_own_work).ns } else { 0.0 }
    }
}

/// Those of the process that has the most. `None` without steps.
fn counts_by_kind(run: &Run, is_by_rank: bool) -> Option<BTreeMap<(Option<u32>, Text), usize>> {
    let mut counts = BTreeMap::new();
    for row in &run.table().steps {
        let most = counts.entry((run.devices[row.device].paired_rank(is_by_rank), row.step.clone()?)).or_default();
        *most = row.dispatches.max(*most);
    }
    (!counts.is_empty()).then_some(counts)
}

/// The number of steps of each device that has any.
pub fn steps_by_device(run: &Run) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    for row in &run.table().steps {
        *counts.entry(row.device).or_default() += row.dispatches;
    }
    counts
}
