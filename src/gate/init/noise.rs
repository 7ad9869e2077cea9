//! How much a rule's value can change while the program does not.

use crate::compare::change::{Change, MIN_SHARE};
use crate::compare::groups::pair_groups;
use crate::compare::noise::NORMAL_QUANTILE;
use crate::compare::pairing::pair_kernels;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{Group, Summary};
use crate::gate::rules::Rule;
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::util::stats;

/// Two runs give a single draw of the drift between runs.
const DRIFT_MARGIN: f64 = 3.0;
/// The 95% interval of a difference of two runs, over that of one.
const TWO_SIDES: f64 = std::f64::consts::SQRT_2;

/// Each is in percent, and the largest over the groups that the gate would not waive.
#[derive(Debug, Clone, Copy, Default)]
pub struct Noise {
    /// Half of a 95% interval, from the launches of one run.
    pub within: f64,
    /// What two runs differ by.
    pub between: f64,
    /// Below this, the gate cannot judge.
    pub floor: f64,
}

impl Noise {
    /// `at` is the position of the rule.
    pub fn of(rule: &Rule, at: usize, runs: &[Snapshot]) -> Self {
        let (first, last) = (&runs[0].rules[at], &runs[runs.len() - 1].rules[at]);
        let pairs = pair_kernels(first.kernels.keys(), last.kernels.keys(), &[]).into_iter();
        let pairs = pairs.filter_map(|pair| Some([&first.kernels[pair.old?], &last.kernels[pair.new?]]));
        let noises = pairs.flat_map(|sides| match rule.statistic {
            Statistic::Median => of_groups(sides, first),
            Statistic::Sum => Vec::from_iter(of_total(rule, sides, runs)),
            _ => Vec::new(),
        });
        noises.fold(Self::default(), |most, noise| Self {
            within: most.within.max(noise.within),
            between: most.between.max(noise.between),
            floor: most.floor.max(noise.floor),
        })
    }

    fn new(change: &Change, half_width: f64) -> Self {
        let percent = |size: f64| if size == 0.0 { 0.0 } else { 100.0 * (size / change.before).abs() };
        Self { within: percent(half_width), between: percent(change.difference), floor: percent(change.floor) }
    }

    pub fn least_tolerance(self) -> f64 {
        (TWO_SIDES * self.within).max(DRIFT_MARGIN * self.between).max(self.floor)
    }
}

fn of_groups([one, other]: [&Summary; 2], measured: &RuleStats) -> Vec<Noise> {
    let whole: f64 = measured.kernels.values().filter_map(Summary::total_ns).sum();
    let is_waivable =
        |group: &Group| measured.is_timed && group.time.is_some_and(|time| time.total < MIN_SHARE * whole);
    let pairs = pair_groups(one, other).into_iter().filter(|pair| !pair.sides().into_iter().flatten().all(is_waivable));
    let noises = pairs.filter_map(|pair| {
        let widths = pair.samples().into_iter().flatten().map(|sample| (sample.interval[1] - sample.interval[0]) / 2.0);
        Some(Noise::new(&pair.change(measured.is_timed)?, widths.fold(0.0, f64::max)))
    });
    noises.collect()
}

/// The variances of the launches add up, each kernel's apart from those of others with the same shape.
/// A launch that has no like shows none, and is covered by the floor alone.
fn of_total(rule: &Rule, [one, other]: [&Summary; 2], runs: &[Snapshot]) -> Option<Noise> {
    let variance = |group: &Group| {
        let sample = group.sample.as_ref().filter(|sample| sample.values.len() > 1 && group.key.shape.is_some())?;
        Some(stats::deviation(&sample.values).powi(2) * sample.count as f64)
    };
    let deviation = |run: &Snapshot| {
        let durations = &run.rules[0].kernels;
        let covered = durations.iter().filter(|(kernel, _)| rule.covers(kernel));
        covered.flat_map(|(_, own)| &own.groups).filter_map(variance).sum::<f64>().sqrt()
    };
    let half_width = NORMAL_QUANTILE * runs.iter().map(deviation).fold(0.0, f64::max);
    Some(Noise::new(&Change::between_kernels(one, other, Statistic::Sum, true)?, half_width))
}
