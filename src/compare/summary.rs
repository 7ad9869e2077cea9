//! One quantity of one kernel, reduced to what a comparison needs.

use std::collections::BTreeSet;

use crate::compare::caveat::{Blanks, Caveat};
use crate::compare::launches::{GroupKey, GroupTime, Launches, Shape};
use crate::compare::sample::Sample;
use crate::compare::statistics::{Statistic, Statistics};
use crate::eval::columns::Columns;
use crate::eval::per_dispatch::PerDispatch;
use crate::eval::remarks::Remarks;
use crate::formula::ast::{Formula, Node};
use crate::profile::impute::Imputation;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashSet, IndexSet};
use crate::util::stats;

#[derive(Debug, Clone)]
pub struct Summary {
    /// After warm-ups are dropped.
    pub dispatches: usize,
    /// How many of them have no value.
    pub incomplete: usize,
    pub statistics: Result<Statistics, Caveat>,
    pub remarks: Vec<Caveat>,
    /// `None` without timestamps.
    pub durations: Option<Statistics>,
    /// The time of the warm-ups.
    pub skipped_ns: f64,
    /// Sorted. A baseline of version 1 has none.
    pub groups: Vec<Group>,
}

/// Launches of one shape on one GPU, or the leftover of several shapes.
#[derive(Debug, Clone)]
pub struct Group {
    pub key: GroupKey,
    pub launches: usize,
    pub incomplete: usize,
    pub time: Option<GroupTime>,
    /// `None` if no launch has a value.
    pub sample: Option<Sample>,
}

impl Summary {
    /// `formula` must be expanded.
    pub fn of(formula: &Formula, columns: &Columns, imputation: &Imputation, launches: &Launches) -> Self {
        let dispatches = launches.groups.members();
        let without_value = |problem| Self {
            dispatches: dispatches.len(),
            incomplete: 0,
            statistics: Err(problem),
            remarks: Vec::new(),
            durations: launches.durations,
            skipped_ns: launches.skipped_ns,
            groups: Vec::new(),
        };
        let reads_counters = formula.reads_counters();
        if dispatches.is_empty() {
            without_value(Caveat::AllSkipped { skip: launches.skip })
        } else if formula.nodes == [Node::None] {
            without_value(Caveat::NoFormula)
        } else {
            // Without a counter nothing is imputed, so each dispatch is a sample even under multiplexing.
            let blocks = Some(imputation).filter(|imputation| reads_counters && !imputation.is_empty());
            let empty =
                Self { remarks: formula.left_out().map(Caveat::LeftOut).collect(), ..without_value(Caveat::NotFinite) };
            empty.with_values(
                PerDispatch::of(formula, columns, columns.trusted(imputation), dispatches),
                blocks,
                launches,
            )
        }
    }

    fn with_values(
        mut self,
        PerDispatch { values, missing }: PerDispatch,
        blocks: Option<&Imputation>,
        launches: &Launches,
    ) -> Self {
        let remarks = values.iter().fold(Remarks::empty(), |all, (_, remarks)| all | *remarks);
        let why = Blanks { missing: missing.into_iter().collect(), remarks };
        let (mut all, mut medians) = (Vec::with_capacity(values.len()), Vec::with_capacity(values.len()));
        let (mut means, mut groups) = (Vec::new(), Vec::new());
        let mut rest = values.as_slice();
        for (dispatches, &(key, time)) in launches.groups.iter().zip(&launches.keys) {
            let own;
            (own, rest) = rest.split_at(dispatches.len());
            let (first_value, first_sample) = (all.len(), medians.len());
            all.extend(own.iter().map(|(value, _)| *value).filter(|value| !value.is_nan()));
            match blocks {
                Some(imputation) => independent_blocks(own, imputation, dispatches).iter().for_each(|block| {
                    medians.push(stats::median(&mut block.to_vec()));
                    means.push(stats::mean(block));
                }),
                None => medians.extend_from_slice(&all[first_value..]),
            }
            let incomplete = dispatches.len() - (all.len() - first_value);
            let sample = Sample::of(&medians[first_sample..]);
            groups.push(Group { key, launches: dispatches.len(), incomplete, time, sample });
        }
        self.incomplete = self.dispatches - all.len();
        let Some(statistics) = Statistics::of_blocks(&all, &mut medians, blocks.map(|_| &means[..])) else {
            return Self {
                statistics: Err(if all.is_empty() { Caveat::NoValue(why) } else { Caveat::NotFinite }),
                ..self
            };
        };
        let (without, dispatches) = (self.incomplete, self.dispatches);
        self.remarks.extend((without > 0).then_some(Caveat::SomeWithoutValue { without, dispatches, why }));
        self.remarks.extend(remarks.contains(Remarks::IMPUTED).then_some(Caveat::Imputed { samples: medians.len() }));
        self.remarks.extend(remarks.contains(Remarks::CLAMPED).then_some(Caveat::Clamped));
        Self { statistics: Ok(statistics), groups, ..self }
    }

    pub fn value(&self, statistic: Statistic) -> Option<f64> {
        self.statistics.as_ref().ok().map(|statistics| statistics.get(statistic))
    }

    pub fn total_ns(&self) -> Option<f64> {
        self.durations.map(|durations| durations.sum)
    }

    /// Of all groups, one after the other.
    pub fn sample(&self) -> Option<Sample> {
        Sample::merged(&self.groups.iter().filter_map(|group| group.sample.as_ref()).collect::<Vec<_>>())
    }

    pub fn shapes(&self) -> BTreeSet<Shape> {
        self.groups.iter().filter_map(|group| group.key.shape).collect()
    }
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
