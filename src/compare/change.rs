//! The change of one value between the baseline's runs and a new one, and the noise that it must pass.

use crate::compare::amount::{Amount, Runs};
use crate::formula::quantity::Kind;
use crate::util::collections::order::Order;

/// A kernel with less of the time than this is a small one.
pub const MIN_SHARE: f64 = 0.01;
/// Real jobs drift by this part of a small kernel's limit, so by 0.2% of their time.
const DRIFT_PER_SHARE: f64 = 0.2;
/// Timestamps of unchanged dispatches differ by this much.
pub const FLOOR_NS: f64 = 250.0;
/// The floor counts at least this many dispatches, as a few have no mean to steady them.
pub const MIN_FLOOR_DISPATCHES: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Rise,
    Drop,
}

impl Direction {
    pub fn sign(self) -> f64 {
        if self == Self::Rise { 1.0 } else { -1.0 }
    }
}

/// What a change is measured against.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    pub kind: Kind,
    /// The time of all kernels that are compared on this device. 0 if it is not known.
    pub total_ns: f64,
    pub min_share: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    /// The median of the baseline's runs, or the better of the two in the middle.
    pub before: f64,
    pub now: f64,
    /// The position of the baseline run that has `before`.
    pub old_run: usize,
    /// How much worse than `before` the worst baseline run is.
    pub spread: f64,
    /// What unchanged runs can differ by. 0 for a count.
    pub floor: f64,
    /// Of the time, on the side where it is larger. 1 without times.
    pub share: f64,
}

impl Change {
    /// `worse` is the direction that a rule limits. `None` if a side has no amount.
    pub fn of(amounts: &Runs<Amount>, worse: Direction, scale: Scale) -> Option<Self> {
        let mut old: Vec<_> =
            amounts.old.iter().enumerate().filter_map(|(run, amount)| Some((run, (*amount)?))).collect();
        old.order_by(|a, b| (worse.sign() * a.1.value).total_cmp(&(worse.sign() * b.1.value)));
        let worst = old.last()?.1;
        let (old_run, before) = old[(old.len() - 1) / 2];
        let now = amounts.new?;
        let ns = before.work.ns.max(now.work.ns);
        Some(Self {
            before: before.value,
            now: now.value,
            old_run,
            spread: (worst.value - before.value).abs(),
            floor: floor(if before.work.ns > 0.0 { before } else { now }, scale),
            share: if ns > 0.0 && scale.total_ns > 0.0 { ns / scale.total_ns } else { 1.0 },
        })
    }

    pub fn difference(&self) -> f64 {
        self.now - self.before
    }

    /// The difference as a share of the earlier value. Infinite if that is 0.
    pub fn relative(&self) -> f64 {
        if self.now == self.before { 0.0 } else { self.difference() / self.before.abs() }
    }

    pub fn is_beyond_floor(&self) -> bool {
        self.difference().abs() > self.floor
    }
}

/// The floor is a time, and applies to the value in proportion.
fn floor(Amount { value, work }: Amount, scale: Scale) -> f64 {
    if scale.kind == Kind::Count || work.ns <= 0.0 {
        return 0.0;
    }
    let drift = DRIFT_PER_SHARE * scale.min_share.min(MIN_SHARE) * scale.total_ns;
    value.abs() * drift.max(FLOOR_NS * work.dispatches.max(MIN_FLOOR_DISPATCHES)) / work.ns
}

/// The middle one, or the lower of the two in the middle. 0 without any.
pub fn median_low(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.order_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}
