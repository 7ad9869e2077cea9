//! What changed in one kernel, shape or case.

use std::mem::discriminant;

use crate::compare::change::MIN_SHARE;
use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::select::{Group, Part, Subject};
use crate::compare::table::Each;
use crate::compare::times::{MIN_TO_CAP, Work};
use crate::diagnose::findings::Finding;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::launch::{LaunchChange, launch_changes};
use crate::diff::lineup::Timed;
use crate::diff::run_summary::RunSummary;
use crate::gate::result::added_ns;
use crate::profile::kernel::Kernel;

/// A job has many small kernels, and in unchanged real runs one of them is 2.3% slower.
const SMALL_KERNEL_FACTOR: f64 = 2.5;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Paired,
    Renamed,
    Added,
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TimeFinding {
    Slower,
    Faster,
    Same,
    /// It passed the threshold, and not the noise floor.
    Unclear,
}

pub struct SubjectDiff<'a> {
    pub subject: Subject,
    each: Each,
    /// Of a case, the one with the most time.
    pub kernels: Sides<Option<Kernel>>,
    pub status: Status,
    pub time: Timed,
    pub finding: TimeFinding,
    /// On all devices.
    pub dispatches: Sides<usize>,
    /// Of the time of its run: the larger of the two.
    pub percent: Option<f64>,
    pub launch: Vec<LaunchChange>,
    pub changes: Changes<'a>,
    pub unchanged: usize,
    /// What `report` finds in the new run and not in the old one.
    pub new_findings: Vec<&'a Finding>,
}

/// What all subjects of one lineup are compared by.
pub struct Context<'a> {
    pub runs: Sides<&'a RunSummary>,
    pub each: Each,
    /// What their shares are of.
    pub whole_ns: Sides<f64>,
    pub threshold: f64,
}

impl<'a> SubjectDiff<'a> {
    /// `metrics` has all that both runs have a value for, whether it moved or not.
    pub fn new(
        context: &Context<'a>,
        subject: &Subject,
        groups: Sides<Option<&Group>>,
        time: Timed,
        metrics: Vec<MetricChange<'a>>,
    ) -> Self {
        let Context { runs, each, threshold, .. } = *context;
        let kernels = groups.zip(runs).map(|(group, run)| {
            let main = group?.cells().max_by(|a, b| a.work().ns.total_cmp(&b.work().ns))?;
            Some(run.measured.run.table().rows[main.rows[0]].kernel.clone())
        });
        let status = match kernels.as_ref().map(|kernel| kernel.as_ref().map(Kernel::without_number)) {
            Sides { old: Some(old), new: Some(new) } if old == new => Status::Paired,
            Sides { old: Some(_), new: Some(_) } => Status::Renamed,
            Sides { old: None, .. } => Status::Added,
            Sides { new: None, .. } => Status::Removed,
        };
        let work = groups.map(|group| group.into_iter().flat_map(|group| &group.parts).map(Part::work).sum::<Work>());
        let percents = work.zip(context.whole_ns).both().filter(|(work, _)| work.ns > 0.0);
        let (moved, still): (Vec<_>, Vec<_>) =
            metrics.into_iter().partition(|change| change.moved.is_beyond(threshold));
        let mut diff = Self {
            subject: subject.clone(),
            each,
            kernels,
            status,
            time,
            finding: TimeFinding::Unclear,
            dispatches: groups.map(|group| group.map_or(0, Group::dispatches)),
            percent: percents.map(|(work, whole_ns)| 100.0 * work.ns / whole_ns).reduce(f64::max),
            launch: Vec::new(),
            changes: Changes::default(),
            unchanged: still.iter().filter(|change| change.quantity.metric.is_some()).count(),
            new_findings: Vec::new(),
        };
        let Some(groups) = groups.complete() else { return diff };
        diff.finding = diff.time_finding(threshold * if diff.is_main() { 1.0 } else { SMALL_KERNEL_FACTOR });
        diff.changes = Changes::rank(moved, diff.time.moved.as_ref(), threshold);
        if each != Each::Case && !work.old.has_as_many_as(work.new) {
            diff.launch.push(LaunchChange { name: "Count", values: work.map(|work| work.count() as u64) });
        }
        let launches = groups
            .zip(runs)
            .map(|(group, run)| group.cells().flat_map(|cell| &cell.rows).map(|&row| &run.launches[row]).collect());
        diff.launch.extend(launch_changes(launches));
        // A finding is about all dispatches of a kernel, so it can be that of another shape or case.
        if each == Each::Kernel {
            diff.new_findings = new_findings(runs, &diff.kernels);
        }
        diff
    }

    fn time_finding(&self, threshold: f64) -> TimeFinding {
        match self.time.moved {
            Some(moved) if moved.is_beyond(threshold) && moved.change.difference() > 0.0 => TimeFinding::Slower,
            Some(moved) if moved.is_beyond(threshold) => TimeFinding::Faster,
            Some(moved) if moved.change.relative().abs() <= threshold => TimeFinding::Same,
            _ => TimeFinding::Unclear,
        }
    }

    /// The new one, unless it was removed.
    pub fn kernel(&self) -> &Kernel {
        let of_case = || self.kernels.new.as_ref().or(self.kernels.old.as_ref());
        self.subject.kernel().or_else(of_case).expect("a subject has a side")
    }

    /// Every case of a suite counts.
    pub fn is_main(&self) -> bool {
        self.each == Each::Case || self.percent.is_none_or(|percent| percent >= 100.0 * MIN_SHARE)
    }

    /// The one that its figures are of, if it runs on several.
    pub fn device(&self) -> Option<Device> {
        self.time.basis.device
    }

    /// With so few, a cold start can be most of the time.
    pub fn has_few_dispatches(&self) -> bool {
        self.dispatches.both().all(|count| count > 0) && self.dispatches.both().any(|count| count < MIN_TO_CAP)
    }

    pub fn has_other_count(&self) -> bool {
        self.launch.iter().any(|change| change.name == "Count")
    }

    /// Whether it added or saved time: by its speed, by its number of dispatches, or by being there at all.
    pub fn has_moved(&self) -> bool {
        matches!(self.finding, TimeFinding::Slower | TimeFinding::Faster)
            || matches!(self.status, Status::Added | Status::Removed)
            || self.has_other_count()
    }

    pub fn added_ns(&self) -> f64 {
        added_ns(self.time.basis.work)
    }

    /// What it is ranked by. The number of a case's calls does not matter, and neither does its size.
    pub fn cost(&self) -> f64 {
        match self.each {
            Each::Case => self.time.moved.map_or(0.0, |moved| moved.log_ratio(0.0)),
            _ => self.added_ns(),
        }
    }
}

fn new_findings<'a>(runs: Sides<&'a RunSummary>, kernels: &Sides<Option<Kernel>>) -> Vec<&'a Finding> {
    let diagnosed = runs.zip(kernels.as_ref()).map(|(run, kernel)| run.diagnosis.of_kernel(kernel.as_ref()?));
    let Some(Sides { old, new }) = diagnosed.complete() else { return Vec::new() };
    let is_new = |finding: &&Finding| old.findings.iter().all(|known| discriminant(known) != discriminant(finding));
    // The old run may only lack the counters that would have shown it.
    let could_have =
        |finding: &&Finding| !finding.needs_counters() || runs.old.diagnosis.lacking == runs.new.diagnosis.lacking;
    new.findings.iter().filter(is_new).filter(could_have).collect()
}
