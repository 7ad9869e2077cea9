//! The statistics that a rule can name, and the trimmed mean that it gets otherwise.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use crate::formula::quantity::Kind;
use crate::util::stats;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Statistic {
    Median,
    Mean,
    Min,
    Max,
    Sum,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Statistics {
    pub median: f64,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

impl Statistics {
    /// `None` without values, or if they add up to infinity.
    ///
    /// The extremes and the sum are over `all` dispatches. The median and the mean weigh each block of a multiplexed
    /// run once, and so take the blocks' `medians` and `means`. Elsewhere a block is one dispatch.
    pub fn of(all: &[f64], medians: &[f64], means: &[f64]) -> Option<Self> {
        let sum = stats::sum(all);
        let mean = if std::ptr::eq(all, means) { sum / all.len() as f64 } else { stats::mean(means) };
        let median = stats::median(&mut medians.to_vec());
        let is_finite = [sum, mean, median].iter().all(|value| value.is_finite());
        is_finite.then(|| Self { max: stats::max(all), mean, median, min: stats::min(all), sum })
    }

    pub fn get(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Median => self.median,
            Statistic::Mean => self.mean,
            Statistic::Min => self.min,
            Statistic::Max => self.max,
            Statistic::Sum => self.sum,
        }
    }
}

/// The mean without the tenth of the values that cold caches and interruptions spoil. `None` without values.
///
/// Those are the largest durations. A rate or a number of cycles can be spoilt either way, and a count not at all.
pub fn trimmed_mean(values: &mut [f64], kind: Kind) -> Option<f64> {
    let count = values.len();
    let tenth = count.div_ceil(10);
    let kept = match kind {
        _ if count == 0 => return None,
        Kind::Count => return Some(stats::mean(values)),
        Kind::Duration => 0..(count - tenth).max(1),
        Kind::Timed => tenth.min((count - 1) / 2)..count - tenth.min((count - 1) / 2),
    };
    values.select_nth_unstable_by(kept.end - 1, f64::total_cmp);
    values[..kept.end].select_nth_unstable_by(kept.start, f64::total_cmp);
    Some(stats::mean(&values[kept]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_trimmed_in_its_own_way() {
        let means = |values: &[f64]| {
            [Kind::Duration, Kind::Timed, Kind::Count].map(|kind| trimmed_mean(&mut values.to_vec(), kind).unwrap())
        };
        assert_eq!(means(&[7.0]), [7.0; 3]);
        assert_eq!(means(&[9.0, 3.0]), [3.0, 6.0, 6.0]);
        assert_eq!(means(&[10.0, 10.0, 119.0, 10.0, 1.0, 10.0, 10.0, 10.0, 10.0, 10.0]), [9.0, 10.0, 20.0]);
    }
}
