//! The durations of some dispatches, reduced to what a comparison needs.

use std::ops::{Add, AddAssign};

/// With fewer dispatches, nothing shows that the slowest is a one-off.
pub const MIN_TO_CAP: usize = 3;

/// In nanoseconds. Two can be added without loss, so the finest rows of a table give every coarser group exactly.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Times {
    /// The dispatches that have a duration.
    pub count: usize,
    pub sum: f64,
    pub fastest: f64,
    pub slowest: f64,
    /// 0 for a single dispatch.
    pub second_slowest: f64,
}

impl Times {
    pub fn of(durations: impl IntoIterator<Item = f64>) -> Self {
        let single = |ns| Self { count: 1, sum: ns, fastest: ns, slowest: ns, second_slowest: 0.0 };
        durations.into_iter().map(single).fold(Self::default(), Add::add)
    }

    /// The slowest counts as the second slowest. So a one-off decides nothing, and what recurs counts.
    pub fn capped_sum(self) -> f64 {
        if self.count < MIN_TO_CAP { self.sum } else { self.sum - (self.slowest - self.second_slowest) }
    }

    /// The work of this many dispatches that are as slow as these on average.
    pub fn work_of(self, dispatches: f64) -> Work {
        let factor = if self.count == 0 { 0.0 } else { dispatches / self.count as f64 };
        let ns = factor * self.capped_sum();
        // A cold start happens once, however many dispatches follow.
        Work { dispatches, ns, plain_ns: ns + (self.sum - self.capped_sum()) }
    }
}

impl Add for Times {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        // A plain comparison is quicker than `f64::max`, which must mind NaN.
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let (slow, fast) = if self.slowest > other.slowest { (self, other) } else { (other, self) };
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            fastest: if self.fastest < other.fastest { self.fastest } else { other.fastest },
            slowest: slow.slowest,
            second_slowest: larger(slow.second_slowest, fast.slowest),
        }
    }
}

/// The times are 0 without timestamps.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Work {
    /// It is a fraction where a run is scaled to the baseline's number of steps.
    pub dispatches: f64,
    /// With the slowest dispatch of each shape capped.
    pub ns: f64,
    pub plain_ns: f64,
}

impl Work {
    pub fn count(self) -> usize {
        self.dispatches.round() as usize
    }

    /// Scaling by steps leaves rounding errors in the numbers of dispatches.
    pub fn has_as_many_as(self, other: Self) -> bool {
        (self.dispatches - other.dispatches).abs() <= 1e-9 * self.dispatches
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            dispatches: self.dispatches + other.dispatches,
            ns: self.ns + other.ns,
            plain_ns: self.plain_ns + other.plain_ns,
        }
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn only_the_single_slowest_of_three_or_more_is_capped() {
        let capped = |durations: &[f64]| Times::of(durations.iter().copied()).capped_sum();
        assert_eq!([capped(&[]), capped(&[9.0]), capped(&[1.0, 9.0])], [0.0, 9.0, 10.0]);
        assert_eq!([capped(&[1.0, 90.0, 2.0]), capped(&[90.0, 1.0, 90.0, 2.0])], [5.0, 183.0]);
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn parts_add_up_to_what_sorting_gives(parts in prop::collection::vec(prop::collection::vec(0..50_u32, 0..4), 1..5)) {
            let added = parts.iter().map(|part| Times::of(part.iter().map(|&ns| ns.into()))).fold(Times::default(), Add::add);
            let mut sorted = parts.concat();
            sorted.sort_unstable();
            if let [.., second, slowest] = &mut sorted[..] && added.count >= 3 {
                *slowest = *second;
            }
            prop_assert_eq!(added.capped_sum(), f64::from(sorted.iter().sum::<u32>()));
            prop_assert_eq!(added.fastest, f64::from(sorted.first().copied().unwrap_or(0)));
        }
    }
}
