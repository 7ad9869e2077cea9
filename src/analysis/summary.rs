//! One quantity of one kernel, reduced to what a comparison needs.

use std::collections::BTreeSet;

use strum::{EnumString, VariantNames};

use super::caveat::{Blanks, Caveat};
use super::columns::Columns;
use super::noise::median_interval;
use super::remarks::Remarks;
use super::series::Series;
use crate::formula::{Formula, Node};
use crate::profile::ids::DispatchId;
use crate::profile::launch::Field;
use crate::profile::multiplex::Fill;
use crate::support::collections::{HashSet, IndexSet};
use crate::support::partition::Partition;
use crate::support::stats;

/// Keeps a baseline small when a kernel has a new size at every launch.
const MAX_LAUNCH_SIZES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Statistic {
    Median,
    Mean,
    Min,
    Max,
    Sum,
}

#[derive(Debug, Clone)]
pub struct Summary {
    /// After warm-ups are dropped.
    pub dispatches: usize,
    /// How many of them lack an input.
    pub incomplete: usize,
    /// Grid and workgroup sizes.
    pub launch_sizes: BTreeSet<(Option<u64>, Option<u64>)>,
    /// Independent values: dispatches, or blocks of them under multiplexing.
    pub samples: usize,
    pub statistics: Result<Statistics, Caveat>,
    pub remarks: Vec<Caveat>,
}

#[derive(Debug, Clone, Copy)]
pub struct Statistics {
    pub max: f64,
    pub mean: f64,
    pub median: f64,
    pub median_interval: Option<[f64; 2]>,
    pub min: f64,
    pub sum: f64,
}

impl Statistics {
    /// The median and the mean weigh each block once. The extremes and the sum are over `all` dispatches.
    pub fn of(all: &[f64], blocks: &[&[f64]]) -> Option<Self> {
        let means: Vec<f64> = blocks.iter().map(|block| stats::mean(block)).collect();
        let mut medians: Vec<f64> = blocks.iter().map(|block| stats::median(&mut block.to_vec())).collect();
        let statistics = Self {
            max: stats::max(all),
            mean: stats::mean(&means),
            median: stats::median(&mut medians),
            median_interval: median_interval(&mut medians),
            min: stats::min(all),
            sum: stats::sum(all),
        };
        [statistics.sum, statistics.mean, statistics.median].iter().all(|value| value.is_finite()).then_some(statistics)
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

impl Summary {
    /// `formula` must be expanded. `skip` is how many warm-ups were dropped before `dispatches`.
    pub fn of(formula: &Formula, columns: &Columns, fill: &Fill, dispatches: &[DispatchId], skip: usize) -> Self {
        let profile = columns.profile;
        let sizes = |&each: &DispatchId| (profile.field(each, Field::Grid), profile.field(each, Field::Workgroup));
        let sizes: BTreeSet<_> = dispatches.iter().map(sizes).collect();
        let without_value = |problem| Self {
            dispatches: dispatches.len(),
            incomplete: 0,
            launch_sizes: sizes.iter().copied().take(MAX_LAUNCH_SIZES).collect(),
            samples: 0,
            statistics: Err(problem),
            remarks: Vec::new(),
        };
        if dispatches.is_empty() {
            without_value(Caveat::AllSkipped { skip })
        } else if dispatches.iter().all(|&dispatch| profile.reads_only_zeros(dispatch)) {
            without_value(Caveat::DeadCounters)
        } else if formula.nodes == [Node::None] {
            without_value(Caveat::NoFormula)
        } else {
            without_value(Caveat::NotFinite).with_values(
                Series::of(formula, columns, fill, dispatches),
                fill,
                dispatches,
            )
        }
    }

    fn with_values(mut self, Series { values, missing }: Series, fill: &Fill, dispatches: &[DispatchId]) -> Self {
        let remarks = values.iter().fold(Remarks::empty(), |all, (_, remarks)| all | *remarks);
        let why = Blanks { missing: missing.into_iter().collect(), remarks };
        self.incomplete = values.iter().filter(|(_, remarks)| remarks.contains(Remarks::LACKS_INPUT)).count();
        let all: Vec<f64> = values.iter().map(|(value, _)| *value).filter(|value| !value.is_nan()).collect();
        let blocks = independent_blocks(&values, fill, dispatches);
        self.samples = blocks.len();
        let Some(statistics) = Statistics::of(&all, &blocks.iter().collect::<Vec<_>>()) else {
            return Self {
                statistics: Err(if all.is_empty() { Caveat::NoValue(why) } else { Caveat::NotFinite }),
                ..self
            };
        };
        let without = dispatches.len() - all.len();
        self.remarks.extend((without > 0).then_some(Caveat::SomeWithoutValue {
            without,
            dispatches: dispatches.len(),
            why,
        }));
        self.remarks.extend(remarks.contains(Remarks::IMPUTED).then_some(Caveat::Imputed { samples: self.samples }));
        self.remarks.extend(remarks.contains(Remarks::CLAMPED).then_some(Caveat::Clamped));
        Self { statistics: Ok(statistics), ..self }
    }

    pub fn value(&self, statistic: Statistic) -> Option<f64> {
        self.statistics.as_ref().ok().map(|statistics| statistics.get(statistic))
    }
}

/// The values by block. A block that only repeats values of the one before it is no new sample.
fn independent_blocks(values: &[(f64, Remarks)], fill: &Fill, dispatches: &[DispatchId]) -> Partition<f64> {
    let valued = || dispatches.iter().zip(values).filter(|(_, (value, _))| !value.is_nan());
    let measuring = valued().filter(|(_, (_, remarks))| !remarks.contains(Remarks::NOTHING_MEASURED));
    let new_blocks: HashSet<usize> = measuring.map(|(&dispatch, _)| fill.block(dispatch)).collect();
    let mut numbers = IndexSet::default();
    let kept: Vec<(usize, f64)> = valued()
        .map(|(&dispatch, (value, _))| (fill.block(dispatch), *value))
        .filter(|(block, _)| new_blocks.is_empty() || new_blocks.contains(block))
        .map(|(block, value)| (numbers.insert_full(block).0, value))
        .collect();
    Partition::by_number(numbers.len(), kept.iter().copied())
}
