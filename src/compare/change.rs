//! The difference between two runs in one quantity, with its noise.
//!
//! Noise within a run is measured. Noise between runs cannot be, so timed quantities get a floor.

use crate::compare::launches::MIN_LAUNCHES;
use crate::compare::noise::median_with_interval;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{Group, Summary};

/// A kernel with less of the time than this is a small one.
pub const MIN_SHARE: f64 = 0.01;
/// Unchanged real runs differ by up to 0.8%, and short kernels by up to 0.32 µs.
const FLOOR_SHARE: f64 = 0.01;
const FLOOR_NS: f64 = 500.0;
/// A lone launch can meet cold caches and page faults, and differed by up to 88%.
const FEW_LAUNCHES_FLOOR_NS: f64 = 50_000.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    pub before: f64,
    pub now: f64,
    /// Signed. For paired launches it is the median of their differences, and not `now - before`.
    pub difference: f64,
    /// Where the true difference lies, 95 times in 100.
    pub interval: [f64; 2],
    /// Before and now. A median hides a slow tail, which the mean shows.
    pub means: Option<[f64; 2]>,
    /// What a difference must pass to mean anything. 0 unless the quantity is timed.
    pub floor: f64,
    /// On the side that has fewer.
    pub launches: usize,
}

impl Change {
    /// Launch by launch if the counts are equal, which cancels a drift that both runs have.
    pub fn between_groups(old: &Group, new: &Group, is_timed: bool) -> Option<Self> {
        let (before, now) = (old.sample.as_ref()?, new.sample.as_ref()?);
        let (difference, interval) = if before.count == now.count {
            let mut differences: Vec<f64> = now.values.iter().zip(&before.values).map(|(now, old)| now - old).collect();
            median_with_interval(&mut differences)
        } else {
            unpaired((before.median, before.interval), (now.median, now.interval))
        };
        let launches = old.launches.min(new.launches);
        let duration = old.time.or(new.time).map(|time| time.median);
        Some(Self {
            before: before.median,
            now: now.median,
            difference,
            interval,
            means: Some([before.mean, now.mean]),
            floor: if is_timed { floor(before.median, duration, launches) } else { 0.0 },
            launches,
        })
    }

    /// Over the whole kernel. Only the median has an interval.
    pub fn between_kernels(old: &Summary, new: &Summary, statistic: Statistic, is_timed: bool) -> Option<Self> {
        let (earlier, later) = (old.statistics.as_ref().ok()?, new.statistics.as_ref().ok()?);
        let (before, now, is_median) = (earlier.get(statistic), later.get(statistic), statistic == Statistic::Median);
        let (difference, interval) = match is_median {
            true => unpaired((before, earlier.median_interval), (now, later.median_interval)),
            false => (now - before, [now - before; 2]),
        };
        let launches = old.dispatches.min(new.dispatches);
        // A sum takes the floor once for each launch.
        let typical = if statistic == Statistic::Sum { Statistic::Mean } else { statistic };
        let duration = old.durations.or(new.durations).map(|durations| durations.get(typical));
        Some(Self {
            before,
            now,
            difference,
            interval,
            means: is_median.then_some([earlier.mean, later.mean]),
            floor: if is_timed { floor(before, duration, launches) } else { 0.0 },
            launches,
        })
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.interval[0] > 0.0 || self.interval[1] < 0.0
    }

    pub fn is_beyond_floor(&self) -> bool {
        self.difference.abs() > self.floor
    }

    pub fn is_real(&self) -> bool {
        self.is_beyond_noise() && self.is_beyond_floor()
    }

    /// The difference as a share of the earlier value. Infinite if that is 0.
    pub fn share(&self) -> f64 {
        if self.difference == 0.0 { 0.0 } else { self.difference / self.before.abs() }
    }
}

/// The difference of two medians. Each end of its interval adds, in quadrature, the two arms that push it that way.
fn unpaired((before, old): (f64, [f64; 2]), (now, new): (f64, [f64; 2])) -> (f64, [f64; 2]) {
    let difference = now - before;
    (
        difference,
        [difference - (now - new[0]).hypot(old[1] - before), difference + (new[1] - now).hypot(before - old[0])],
    )
}

/// The floor is given in time, and applies to the value in proportion to the duration.
fn floor(value: f64, duration: Option<f64>, launches: usize) -> f64 {
    let time = if launches < MIN_LAUNCHES { FEW_LAUNCHES_FLOOR_NS } else { FLOOR_NS };
    value.abs() * (FLOOR_SHARE + duration.filter(|&duration| duration > 0.0).map_or(0.0, |duration| time / duration))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arms_add_in_quadrature() {
        assert_eq!(unpaired((100.0, [95.0, 104.0]), (110.0, [107.0, 122.0])), (10.0, [5.0, 23.0]));
    }

    #[test]
    fn the_floor_scales_with_the_value() {
        assert_eq!([3, 2].map(|launches| floor(200.0, Some(50_000.0), launches)), [4.0, 202.0]);
        assert_eq!(floor(-200.0, None, 1), 2.0);
    }
}
