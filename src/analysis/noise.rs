//! How far a median can be trusted.

/// The chance that the true median lies beyond either end of the interval.
const TAIL: f64 = 0.025;

/// A 95% confidence interval of the median from order statistics, which assumes no distribution.
///
/// It runs from the k-th smallest to the k-th largest value, for the largest k with
/// P(Binomial(n, 1/2) < k) <= 2.5%. Fewer than 6 values have none.
pub fn median_interval(values: &mut [f64]) -> Option<[f64; 2]> {
    let count = values.len();
    // In logarithms, as 2^-n underflows.
    let (mut log_chance, mut below, mut rank) = (-(count as f64) * std::f64::consts::LN_2, 0.0, 0);
    while below + log_chance.exp() <= TAIL {
        below += log_chance.exp();
        log_chance += ((count - rank) as f64 / (rank + 1) as f64).ln();
        rank += 1;
    }
    values.sort_unstable_by(f64::total_cmp);
    Some([values[rank.checked_sub(1)?], values[count - rank]])
}

pub fn overlap([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> bool {
    low <= other_high && other_low <= high
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ranks are those of the sign test's tables.
    #[test]
    fn ranks_of_the_interval() {
        let ranks = |count: u32| median_interval(&mut (1..=count).rev().map(f64::from).collect::<Vec<_>>());
        assert_eq!([0, 5].map(ranks), [None, None]);
        let expected = [[1.0, 6.0], [1.0, 8.0], [2.0, 8.0], [6.0, 15.0], [40.0, 61.0], [4902.0, 5099.0]];
        assert_eq!([6, 8, 9, 20, 100, 10_000].map(ranks), expected.map(Some));
    }
}
