//! How far a median can be trusted.

/// The chance that the true median lies beyond either end of the interval, and its normal quantile.
const TAIL: f64 = 0.025;
pub const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;
const MAX_EXACT_COUNT: usize = 2000;

/// A 95% confidence interval of the median from order statistics, which assumes no distribution.
///
/// It runs from the k-th smallest to the k-th largest value, for the largest k with
/// P(Binomial(n, 1/2) < k) <= 2.5%. Fewer than 6 values have no such k, and get their whole range.
/// `values` must not be empty, and are reordered.
pub fn median_interval(values: &mut [f64]) -> [f64; 2] {
    let rank = rank(values.len()).max(1);
    [rank - 1, values.len() - rank].map(|at| *values.select_nth_unstable_by(at, f64::total_cmp).1)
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
        let ranks = |count: u32| median_interval(&mut (1..=count).rev().map(f64::from).collect::<Vec<_>>());
        assert_eq!([1, 5].map(ranks), [[1.0, 1.0], [1.0, 5.0]]);
        let expected = [[1.0, 6.0], [1.0, 8.0], [2.0, 8.0], [6.0, 15.0], [40.0, 61.0], [4902.0, 5099.0]];
        assert_eq!([6, 8, 9, 20, 100, 10_000].map(ranks), expected);
    }
}
