//! How far a median can be trusted.

use crate::util::stats;

/// The chance that the true median lies beyond either end of the interval, and its normal quantile.
const TAIL: f64 = 0.025;
pub const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;
const MAX_EXACT_COUNT: usize = 2000;

/// The median, and its 95% confidence interval from order statistics, which assumes no distribution.
///
/// It runs from the k-th smallest to the k-th largest value, for the largest k with
/// P(Binomial(n, 1/2) < k) <= 2.5%. Fewer than 6 values have no such k, and get their whole range.
/// `values` must not be empty, and are reordered.
pub fn median_with_interval(values: &mut [f64]) -> (f64, [f64; 2]) {
    // As many are left out at each end, so the median of all is that of the few between the ends.
    let outside = rank(values.len()).max(1) - 1;
    let (inside, low) = (values.len() - 2 * outside, *values.select_nth_unstable_by(outside, f64::total_cmp).1);
    let high = *values[outside..].select_nth_unstable_by(inside - 1, f64::total_cmp).1;
    (stats::median(&mut values[outside..][..inside]), [low, high])
}

fn rank(count: usize) -> usize {
    if count > MAX_EXACT_COUNT {
        // The normal approximation, with a continuity correction.
        return ((count as f64 + 1.0 - NORMAL_QUANTILE * (count as f64).sqrt()) / 2.0) as usize;
    }
    // In logarithms, as 2^-n underflows.
    let (mut log_chance, mut below, mut rank) = (-(count as f64) * std::f64::consts::LN_2, 0.0, 0);
    while below + log_chance.exp() <= TAIL {
        below += log_chance.exp();
        log_chance += ((count - rank) as f64 / (rank + 1) as f64).ln();
        rank += 1;
    }
    rank
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ranks are those of the sign test's tables.
    #[test]
    fn ranks_of_the_interval() {
        let ranks = |count: u32| {
            let (median, interval) = median_with_interval(&mut (1..=count).rev().map(f64::from).collect::<Vec<_>>());
            assert_eq!(median, f64::from(count + 1) / 2.0);
            interval
        };
        assert_eq!([1, 5].map(ranks), [[1.0, 1.0], [1.0, 5.0]]);
        let expected = [[1.0, 6.0], [1.0, 8.0], [2.0, 8.0], [6.0, 15.0], [40.0, 61.0], [4902.0, 5099.0]];
        assert_eq!([6, 8, 9, 20, 100, 10_000].map(ranks), expected);
    }
}
