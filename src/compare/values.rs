//! The values of a formula for some dispatches, reduced to what a comparison needs.

use std::ops::Add;

use strum::{EnumString, VariantNames};

use crate::compare::times::{MIN_TO_CAP, Times};
use crate::eval::per_dispatch::PerDispatch;
use crate::eval::remarks::Remarks;
use crate::formula::quantity::Kind;
use crate::profile::impute::Imputation;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashSet, IndexSet};
use crate::util::stats;
use crate::util::stats::kept_positions;
use crate::util::wording::list_inline;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Statistic {
    Median,
    Mean,
    Min,
    Max,
    Sum,
}

/// Two can be added, which a median cannot. So a table keeps its medians apart.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Summary {
    /// The dispatches that have a value.
    pub count: usize,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// The mean that a tolerance judges, in which a one-off is capped.
    pub typical: f64,
}

impl Summary {
    /// `samples` are the independent ones among `values`.
    pub fn of(values: &[f64], samples: &[f64], kind: Kind) -> Self {
        if values.is_empty() {
            return Self::default();
        }
        let typical = capped_mean(samples, kind);
        Self { count: values.len(), sum: stats::sum(values), min: stats::min(values), max: stats::max(values), typical }
    }

    /// `factor` turns nanoseconds into the rule's unit.
    pub fn of_times(times: Times, factor: f64) -> Self {
        Self {
            count: times.count,
            sum: factor * times.sum,
            min: factor * times.fastest,
            max: factor * times.slowest,
            typical: factor * times.capped_sum() / times.count as f64,
        }
    }

    /// `None` without values, or if they add up to infinity.
    pub fn get(self, statistic: Statistic, median: Option<f64>) -> Option<f64> {
        let value = match statistic {
            Statistic::Median => median?,
            Statistic::Mean => self.sum / self.count as f64,
            Statistic::Min => self.min,
            Statistic::Max => self.max,
            Statistic::Sum => self.sum,
        };
        (self.count > 0 && self.sum.is_finite()).then_some(value)
    }
}

impl Add for Summary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        let count = self.count + other.count;
        Self {
            count,
            sum: self.sum + other.sum,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            // Measuring from the first value keeps a constant exact.
            typical: self.typical + (other.typical - self.typical) * other.count as f64 / count as f64,
        }
    }
}

impl std::iter::Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// A slow dispatch has many cycles but a low rate, so both ends of such values are capped. A count has no one-offs.
fn capped_mean(values: &[f64], kind: Kind) -> f64 {
    if kind == Kind::Count || values.len() < MIN_TO_CAP {
        return stats::mean(values);
    }
    let mut capped = values.to_vec();
    let last = capped.len() - 1;
    capped[last] = *capped.select_nth_unstable_by(last - 1, f64::total_cmp).1;
    capped[0] = *capped.select_nth_unstable_by(1, f64::total_cmp).1;
    stats::mean(&capped)
}

/// For a chart: some values from all along the run, each with its place in the run.
pub type Dots = Vec<(usize, f64)>;

pub fn dots(count: usize, dot: impl Fn(usize) -> Option<(usize, f64)>) -> Dots {
    kept_positions(count).filter_map(dot).collect()
}

/// One formula in one row of a table.
#[derive(Debug, Clone, Default)]
pub struct Values {
    pub summary: Summary,
    /// Why some dispatches have no value.
    pub why_blank: Option<String>,
    pub remarks: Remarks,
    /// In a multiplexed run, the blocks that measured it.
    pub samples: usize,
    pub dots: Dots,
}

/// The values of some dispatches, as far as they have one.
pub struct Valued {
    pub all: Vec<f64>,
    /// In a multiplexed run, the same values by block. Each block is one sample.
    pub blocks: Option<Partition<f64>>,
}

impl Valued {
    /// `blocks` is the imputation, if it can have filled these values in.
    pub fn new(values: &[(f64, Remarks)], dispatches: &[DispatchId], blocks: Option<&Imputation>) -> Self {
        Self {
            all: values.iter().map(|(value, _)| *value).filter(|value| !value.is_nan()).collect(),
            blocks: blocks.map(|imputation| independent_blocks(values, imputation, dispatches)),
        }
    }

    pub fn summary(&self, kind: Kind) -> Summary {
        match &self.blocks {
            Some(blocks) => Summary::of(&self.all, &Vec::from_iter(blocks.iter().map(stats::mean)), kind),
            None => Summary::of(&self.all, &self.all, kind),
        }
    }

    /// NaN without values.
    pub fn median(mut self) -> f64 {
        if let Some(blocks) = self.blocks {
            self.all = blocks.iter().map(|block| stats::median(&mut block.to_vec())).collect();
        }
        stats::median(&mut self.all)
    }
}

pub fn remarks_on(values: &[(f64, Remarks)]) -> Remarks {
    values.iter().fold(Remarks::empty(), |all, (_, remarks)| all | *remarks)
}

/// Why some of the dispatches have no value.
pub fn why_blank(evaluated: &PerDispatch) -> String {
    let remarks = remarks_on(&evaluated.values);
    let words = remarks.difference(Remarks::IMPUTED | Remarks::CLAMPED).words().map(str::to_owned);
    let why = list_inline(evaluated.missing.iter().map(ToString::to_string).chain(words));
    let hint = " (zeros count only beside an SQ_WAVES above 0; `pmcdump plan` adds it to each pass)";
    if remarks.contains(Remarks::NOT_COUNTED) { why + hint } else { why }
}

/// The values by block. A block that only repeats values of the one before it is no new sample.
fn independent_blocks(values: &[(f64, Remarks)], imputation: &Imputation, dispatches: &[DispatchId]) -> Partition<f64> {
    let valued = || dispatches.iter().zip(values).filter(|(_, (value, _))| !value.is_nan());
    let measuring = valued().filter(|(_, (_, remarks))| !remarks.contains(Remarks::NOTHING_MEASURED));
    let new_blocks: HashSet<usize> = measuring.map(|(&dispatch, _)| imputation.block(dispatch)).collect();
    let mut numbers = IndexSet::default();
    let kept: Vec<(usize, f64)> = valued()
        .map(|(&dispatch, (value, _))| (imputation.block(dispatch), *value))
        .filter(|(block, _)| new_blocks.is_empty() || new_blocks.contains(block))
        .map(|(block, value)| (numbers.insert_full(block).0, value))
        .collect();
    Partition::by_number(numbers.len(), kept.iter().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_odd_rate_or_number_of_cycles_is_capped_and_two_are_not() {
        assert_eq!(capped_mean(&[10.0, 90.0, 10.0, 1.0], Kind::Timed), 10.0);
        assert_eq!(capped_mean(&[10.0, 90.0, 10.0, 90.0], Kind::Timed), 50.0);
        assert_eq!(capped_mean(&[10.0, 90.0, 10.0, 10.0], Kind::Count), 30.0);
    }
}
