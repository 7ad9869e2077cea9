//! The independent values of some launches, in a form that is small at any number of them.

use crate::compare::noise::median_with_interval;
use crate::util::stats;

pub const MAX_KEPT: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    pub count: usize,
    /// In launch order: all of them, or `MAX_KEPT` from all along the run.
    pub values: Vec<f64>,
    pub median: f64,
    pub interval: [f64; 2],
    pub mean: f64,
}

impl Sample {
    /// `None` without values.
    pub fn of(values: &[f64]) -> Option<Self> {
        let (median, interval) = (!values.is_empty()).then(|| median_with_interval(&mut values.to_vec()))?;
        let kept = kept_positions(values.len()).map(|at| values[at]).collect();
        Some(Self { count: values.len(), values: kept, median, interval, mean: stats::mean(values) })
    }

    /// The parts laid end to end. Beyond `MAX_KEPT` values, the median is that of the kept ones.
    pub fn merged(parts: &[&Self]) -> Option<Self> {
        if let [only] = parts {
            return Some((*only).clone());
        }
        let count: usize = parts.iter().map(|part| part.count).sum();
        let (mut rest, mut start) = (parts, 0);
        let value_at = |at: usize| {
            while at >= start + rest[0].count {
                (start, rest) = (start + rest[0].count, &rest[1..]);
            }
            rest[0].values[(at - start) * rest[0].values.len() / rest[0].count]
        };
        let kept: Vec<f64> = kept_positions(count).map(value_at).collect();
        let mean = parts.iter().map(|part| part.mean * part.count as f64).sum::<f64>() / count as f64;
        Self::of(&kept).map(|sample| Self { count, mean, ..sample })
    }
}

/// One position in each of `MAX_KEPT` equal stretches. Its place in the stretch varies, as a fixed
/// step could fall in with a program's loop and see only every second launch.
pub fn kept_positions(count: usize) -> impl Iterator<Item = usize> + Clone {
    const SCRAMBLE: usize = 0x9e37_79b9;
    let kept = count.min(MAX_KEPT);
    (0..kept).map(move |index| index * count / kept + ((index * SCRAMBLE) >> 16) % (count / kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kept_values_span_the_run_and_every_phase_of_a_loop() {
        let sample = Sample::of(&(0..1024).map(f64::from).collect::<Vec<_>>()).unwrap();
        assert_eq!((sample.count, sample.values.len(), sample.median, sample.mean), (1024, 256, 511.5, 511.5));
        assert!(sample.values.iter().enumerate().all(|(index, value)| *value as usize / 4 == index));
        for phase in [0.0, 1.0, 2.0, 3.0] {
            assert!((50..80).contains(&sample.values.iter().filter(|value| *value % 4.0 == phase).count()));
        }
    }

    #[test]
    fn merging_weighs_parts_by_their_count() {
        let [many, few] = [vec![1.0; 900], vec![11.0; 100]].map(|values| Sample::of(&values).unwrap());
        let merged = Sample::merged(&[&few, &many]).unwrap();
        assert_eq!((merged.count, merged.median, merged.mean), (1000, 1.0, 2.0));
        assert_eq!(merged.values.iter().filter(|value| **value == 11.0).count(), 26);
    }
}
