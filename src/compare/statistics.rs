//! The median, the mean, the extremes and the sum of some values.

use strum::{EnumString, VariantNames};

use crate::compare::noise::median_with_interval;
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

#[derive(Debug, Clone, Copy)]
pub struct Statistics {
    pub max: f64,
    pub mean: f64,
    pub median: f64,
    pub median_interval: [f64; 2],
    pub min: f64,
    pub sum: f64,
}

impl Statistics {
    /// `None` without values, or if they add up to infinity.
    pub fn of(values: &[f64]) -> Option<Self> {
        Self::of_blocks(values, &mut values.to_vec(), None)
    }

    /// The median and the mean weigh each block once. The extremes and the sum are over `all` dispatches.
    pub fn of_blocks(all: &[f64], medians: &mut [f64], means: Option<&[f64]>) -> Option<Self> {
        let (median, median_interval) = (!medians.is_empty()).then(|| median_with_interval(medians))?;
        let sum = stats::sum(all);
        let mean = means.map_or(sum / all.len() as f64, stats::mean);
        let is_finite = [sum, mean, median].iter().all(|value| value.is_finite());
        is_finite.then(|| Self { max: stats::max(all), mean, median, median_interval, min: stats::min(all), sum })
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
