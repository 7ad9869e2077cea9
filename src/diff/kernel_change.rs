//! How one quantity of a kernel moved, by the gate's comparison.

use std::borrow::Cow;

use crate::compare::change::{Change, Direction, MIN_SHARE, Scale};
use crate::compare::devices::{DeviceId, RunInfo};
use crate::compare::matching::{Method, Runs};
use crate::compare::pairing::Sides;
use crate::compare::summary::{OnDevice, Summary};
use crate::formula::quantity::Kind;

#[derive(Debug, Clone, Copy)]
pub struct KernelChange {
    /// On the pair of devices where it moved most.
    pub change: Change,
    /// Their positions among the devices of their runs.
    pub devices: Sides<usize>,
    /// The new one, if the kernel runs on several.
    pub device: Option<DeviceId>,
    /// Whether it is beyond the noise floor and the threshold.
    pub has_moved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TimeFinding {
    Slower,
    Faster,
    Same,
    Unclear,
}

/// What all kernels of two runs are compared by.
pub struct Comparer<'a> {
    runs: Sides<&'a RunInfo>,
    is_main: Sides<Vec<bool>>,
    /// Of each device of the old run.
    total_ns: Vec<f64>,
}

impl<'a> Comparer<'a> {
    pub fn new(runs: Sides<&'a RunInfo>) -> Self {
        let wanted = runs.wanted_devices();
        Self { runs, is_main: runs.map(|run| run.is_main(wanted)), total_ns: runs.old.compute_ns() }
    }

    /// `threshold` is a share. `None` if a side has no value.
    pub fn compare(&self, summaries: Sides<&Summary>, kind: Kind, threshold: f64) -> Option<KernelChange> {
        let method = Method { kind, statistic: None, is_total: false };
        let placed = summaries.zip(self.is_main.as_ref()).map(|(summary, is_main)| {
            let main = summary.main_devices(is_main);
            vec![if main.is_empty() { Cow::from(&summary.devices) } else { main }]
        });
        let pairs = method.pair_devices(&placed);
        let on_pair = |pair: &Runs<&OnDevice>| {
            let devices = Sides { old: pair.old[0]?.device, new: pair.new[0]?.device };
            let amounts = method.matched(pair).common.unwrap_or_else(|| pair.each(|on| method.whole(on)));
            let scale = Scale { kind, total_ns: self.total_ns[devices.old], min_share: MIN_SHARE };
            let change = Change::of(&method.per_dispatch(&amounts), Direction::Rise, scale)?;
            Some(KernelChange {
                change,
                devices,
                device: (pairs.len() > 1).then(|| self.runs.new.devices[devices.new].id),
                has_moved: change.is_beyond_floor() && change.relative().abs() >= threshold,
            })
        };
        // A job waits for its slowest device, so one that got slower is the news.
        let rank = |moved: &KernelChange| (moved.has_moved, kind == Kind::Duration && moved.change.difference() > 0.0);
        let size = |moved: &KernelChange| moved.change.relative().abs();
        pairs.iter().filter_map(on_pair).max_by(|a, b| rank(a).cmp(&rank(b)).then(size(a).total_cmp(&size(b))))
    }
}

impl KernelChange {
    /// For a time. It is unclear if it passed the threshold but not the noise floor.
    pub fn finding(&self, threshold: f64) -> TimeFinding {
        match self.has_moved {
            true if self.change.difference() > 0.0 => TimeFinding::Slower,
            true => TimeFinding::Faster,
            false if self.change.relative().abs() <= threshold => TimeFinding::Same,
            false => TimeFinding::Unclear,
        }
    }

    /// The logarithm of the ratio, so that half is as far as double. `offset` is added to both values.
    pub fn log_ratio(&self, offset: f64) -> f64 {
        ((self.change.now.abs() + offset) / (self.change.before.abs() + offset)).ln()
    }
}
