//! Statistics of a list of finite numbers. Each is NaN where it is undefined.

/// Neumaier's compensated sum.
pub fn sum(values: &[f64]) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let mut total = 0.0_f64;
    let mut lost = 0.0;
    for &value in values {
        let next = total + value;
        lost += if total.abs() >= value.abs() { (total - next) + value } else { (value - next) + total };
        total = next;
    }
    total + lost
}

pub fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

pub fn min(values: &[f64]) -> f64 {
    // A plain comparison is quicker than `f64::min`, which must mind NaN.
    values.iter().copied().reduce(|least, value| if value < least { value } else { least }).unwrap_or(f64::NAN)
}

pub fn max(values: &[f64]) -> f64 {
    values.iter().copied().reduce(|most, value| if value > most { value } else { most }).unwrap_or(f64::NAN)
}

/// The sample standard deviation, in two passes.
pub fn deviation(values: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (squares / (values.len() - 1) as f64).sqrt()
}

/// Linear interpolation between order statistics (Hyndman and Fan's type 7). Reorders `values`.
pub fn quantile(values: &mut [f64], fraction: f64) -> f64 {
    if values.is_empty() || !(0.0..=1.0).contains(&fraction) {
        return f64::NAN;
    }
    let rank = fraction * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    match rank.fract() {
        0.0 => low,
        weight => low + (min(above) - low) * weight,
    }
}

pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// The size of a sample of dispatches.
pub const MAX_KEPT: usize = 256;

/// One position in each of `MAX_KEPT` equal stretches. Its place in the stretch varies, as a fixed
/// step could fall in with a program's loop and see only every second dispatch.
pub fn kept_positions(count: usize) -> impl Iterator<Item = usize> + Clone {
    const SCRAMBLE: usize = 0x9e37_79b9;
    let kept = count.min(MAX_KEPT);
    (0..kept).map(move |index| index * count / kept + ((index * SCRAMBLE) >> 16) % (count / kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hand_computed_values() {
        let mut values = [9.0, 2.0, 4.0, 5.0];
        assert_eq!((sum(&values), mean(&values), min(&values), max(&values)), (20.0, 5.0, 2.0, 9.0));
        assert_eq!(deviation(&values), (26.0_f64 / 3.0).sqrt());
        assert_eq!(median(&mut values), 4.5);
        assert_eq!(quantile(&mut values, 0.25), 3.5);
        assert_eq!(quantile(&mut values, 1.0), 9.0);
    }

    #[test]
    fn a_sample_spans_the_run_and_every_phase_of_a_loop() {
        assert!(kept_positions(1024).map(|position| position / 4).eq(0..256));
        for phase in 0..4 {
            assert!((50..80).contains(&kept_positions(1024).filter(|position| position % 4 == phase).count()));
        }
    }

    #[test]
    fn a_small_term_survives_large_ones() {
        assert_eq!(sum(&[1e16, 1.0, -1e16]), 1.0);
    }

    #[test]
    fn too_few_values_give_none() {
        assert!([sum(&[]), mean(&[]), min(&[]), median(&mut []), deviation(&[1.0])].iter().all(|v| v.is_nan()));
    }
}
