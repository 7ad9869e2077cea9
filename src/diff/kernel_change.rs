//! How one quantity of a kernel moved, by the groups, noise and floors of the gate.

use crate::compare::change::Change;
use crate::compare::groups::{GroupName, Pair, pair_groups};
use crate::compare::launches::{Device, MIN_LAUNCHES};
use crate::compare::statistics::Statistic;
use crate::compare::summary::Summary;

#[derive(Debug, Clone)]
pub struct KernelChange {
    /// Of the group with the most at stake among those that moved, else of the largest.
    pub change: Change,
    pub group: GroupName,
    /// `None` if the runs have too few shapes in common, so that the kernel was compared as a whole.
    pub pair: Option<Pair>,
    /// Whether it is beyond the noise, the floor and the threshold.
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

impl KernelChange {
    /// `threshold` is a share. `None` if a side has no value.
    pub fn between(before: &Summary, now: &Summary, is_timed: bool, threshold: f64, gpus: &[Device]) -> Option<Self> {
        let has_moved = |change: &Change| change.is_real() && change.share().abs() >= threshold;
        let weight = |pair: &Pair| {
            pair.sides()
                .into_iter()
                .flatten()
                .map(|group| group.time.map_or(group.launches as f64, |time| time.total))
                .sum::<f64>()
        };
        let pairs = pair_groups(before, now);
        let (all, names) = (pairs.iter().map(weight).sum::<f64>(), GroupName::of_all(&pairs, gpus));
        let compared: Vec<_> = pairs
            .into_iter()
            .zip(names)
            .filter_map(|(pair, name)| Some((pair.change(is_timed)?, name, pair)))
            .collect();
        if compared.is_empty() || 2.0 * compared.iter().map(|(.., pair)| weight(pair)).sum::<f64>() < all {
            let change = Change::between_kernels(before, now, Statistic::Median, is_timed)?;
            return Some(Self { change, group: GroupName::default(), pair: None, has_moved: has_moved(&change) });
        }
        let stake = |(change, _, pair): &(Change, _, Pair)| {
            weight(pair) * if has_moved(change) { change.share().abs().min(1e6) } else { 1.0 }
        };
        let (change, group, pair) = compared
            .into_iter()
            .max_by(|a, b| has_moved(&a.0).cmp(&has_moved(&b.0)).then(stake(a).total_cmp(&stake(b))))?;
        Some(Self { change, group, pair: Some(pair), has_moved: has_moved(&change) })
    }

    /// For a time. It is unclear if it moved within the noise, or if the noise could hide a move of twice the
    /// threshold.
    pub fn finding(&self, threshold: f64) -> TimeFinding {
        let Change { before, difference, interval: [low, high], floor, launches, .. } = self.change;
        let small = (threshold * before).max(if launches < MIN_LAUNCHES { 0.0 } else { floor });
        match self.has_moved {
            true if difference > 0.0 => TimeFinding::Slower,
            true => TimeFinding::Faster,
            false if difference.abs() <= small && high.max(-low) <= 2.0 * small => TimeFinding::Same,
            false => TimeFinding::Unclear,
        }
    }

    /// The logarithm of the ratio, so that half is as far as double. `offset` is added to both values.
    pub fn log_ratio(&self, offset: f64) -> f64 {
        let Change { before, difference, .. } = self.change;
        (((before + difference).abs() + offset) / (before.abs() + offset)).ln()
    }
}
