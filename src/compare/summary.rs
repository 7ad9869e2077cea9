//! One quantity of one kernel in one run, reduced to what a comparison needs.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, Serializer};

use crate::compare::dispatches::Grouped;
use crate::compare::statistics::{Statistic, Statistics, trimmed_mean};
use crate::compare::work::{Shape, ShapeValue, Task, Work};
use crate::eval::columns::Columns;
use crate::eval::per_dispatch::PerDispatch;
use crate::eval::remarks::Remarks;
use crate::formula::ast::{Formula, Node};
use crate::formula::quantity::Kind;
use crate::profile::impute::Imputation;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::order::Order;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashSet, IndexSet};
use crate::util::stats::kept_positions;
use crate::util::wording::{count, list_inline};
use crate::util::{json, stats};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    /// After warm-ups are dropped.
    pub dispatches: usize,
    /// How many of them have no value.
    pub incomplete: usize,
    /// Why there are no statistics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    #[serde(serialize_with = "json::one_line")]
    pub statistics: Option<Statistics>,
    /// The plain sum of the durations. `None` without timestamps.
    pub total_ns: Option<f64>,
    /// The time of the warm-ups.
    #[serde(default)]
    pub skipped_ns: f64,
    /// A baseline of version 1 has none.
    #[serde(default, serialize_with = "one_line_each")]
    pub devices: Vec<OnDevice>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OnDevice {
    /// Its position among the run's devices.
    pub device: usize,
    /// `None` without values, and in a baseline of version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
    /// Sorted.
    pub shapes: Vec<ShapeValue>,
    /// For a chart: some values from all along the run, in order.
    #[serde(skip)]
    pub sample: Vec<f64>,
}

/// The statistics of an only device are those of its summary, and are not written twice.
fn one_line_each<S: Serializer>(devices: &[OnDevice], serializer: S) -> Result<S::Ok, S::Error> {
    let stored = |on: &OnDevice| OnDevice { statistics: on.statistics.filter(|_| devices.len() > 1), ..on.clone() };
    serializer.collect_seq(devices.iter().map(|on| json::line(&stored(on))))
}

/// The values of the dispatches that have one, in the order of their groups.
#[derive(Default)]
struct Values {
    all: Vec<f64>,
    /// In a multiplexed run, the medians and the means of its blocks.
    blocks: Option<(Vec<f64>, Vec<f64>)>,
}

/// Where a group or a device starts in `Values`: among all values, and among the blocks.
type Mark = (usize, usize);

impl Values {
    fn mark(&self) -> Mark {
        (self.all.len(), self.blocks.as_ref().map_or(self.all.len(), |(medians, _)| medians.len()))
    }

    fn means_since(&self, (value, block): Mark) -> &[f64] {
        self.blocks.as_ref().map_or(&self.all[value..], |(_, means)| &means[block..])
    }

    fn statistics_since(&self, mark: Mark) -> Option<Statistics> {
        let all = &self.all[mark.0..];
        let medians = self.blocks.as_ref().map_or(all, |(medians, _)| &medians[mark.1..]);
        Statistics::of(all, medians, self.means_since(mark))
    }
}

impl Summary {
    /// `formula` must be expanded.
    pub fn of(formula: &Formula, columns: &Columns, imputation: &Imputation, grouped: &Grouped) -> Self {
        let dispatches = grouped.members.members();
        let mut summary = Self {
            dispatches: dispatches.len(),
            remarks: formula.left_out().map(|part| part.to_string()).collect(),
            total_ns: grouped.total_ns,
            skipped_ns: grouped.skipped_ns,
            ..Self::default()
        };
        if dispatches.is_empty() || formula.nodes == [Node::None] {
            let problem = if dispatches.is_empty() { all_skipped(grouped.skip) } else { "no formula".into() };
            return Self { problem: Some(problem), ..summary };
        }
        let evaluated = PerDispatch::of(formula, columns, columns.trusted(imputation), dispatches);
        // Without a counter nothing is imputed, so each dispatch is a sample even under multiplexing.
        let blocks = Some(imputation).filter(|imputation| formula.reads_counters() && !imputation.is_empty());
        let collected = summary.add_devices(&evaluated.values, formula.kind(), blocks, grouped);
        summary.incomplete = dispatches.len() - collected.all.len();
        summary.statistics = match &summary.devices[..] {
            [only] => only.statistics,
            _ => collected.statistics_since((0, 0)),
        };
        if summary.statistics.is_none() {
            let is_blank = collected.all.is_empty();
            let problem = if is_blank { why_blank(&evaluated) } else { "the sum is not a finite number".into() };
            return Self { problem: Some(problem), ..summary };
        }
        if summary.incomplete > 0 {
            let all = count(summary.dispatches, "dispatch");
            summary.remarks.push(format!("no value in {} of {all}: {}", summary.incomplete, why_blank(&evaluated)));
        }
        let remarks = remarks_on(&evaluated);
        if remarks.contains(Remarks::IMPUTED) {
            summary.remarks.push(format!("imputed, with {}", count(collected.mark().1, "sample")));
        }
        if remarks.contains(Remarks::CLAMPED) {
            summary.remarks.push("clamped".into());
        }
        summary
    }

    fn add_devices(
        &mut self,
        values: &[(f64, Remarks)],
        kind: Kind,
        blocks: Option<&Imputation>,
        grouped: &Grouped,
    ) -> Values {
        let mut collected =
            Values { all: Vec::with_capacity(values.len()), blocks: blocks.map(|_| Default::default()) };
        let members = grouped.members.members();
        let bounds = grouped.members.bounds();
        let mut next_group = 0;
        for groups in grouped.by_device() {
            let device_mark = collected.mark();
            let first = bounds[next_group] as usize;
            let mut shapes = Vec::with_capacity(groups.len());
            for group in groups {
                let mark = collected.mark();
                let range = bounds[next_group] as usize..bounds[next_group + 1] as usize;
                next_group += 1;
                collected
                    .all
                    .extend(values[range.clone()].iter().map(|(value, _)| *value).filter(|value| !value.is_nan()));
                if let Some((imputation, (medians, means))) = blocks.zip(collected.blocks.as_mut()) {
                    for block in independent_blocks(&values[range.clone()], imputation, &members[range.clone()]).iter()
                    {
                        medians.push(stats::median(&mut block.to_vec()));
                        means.push(stats::mean(block));
                    }
                }
                let has_enough = 2 * (collected.all.len() - mark.0) >= range.len();
                let value = trimmed_mean(&mut collected.means_since(mark).to_vec(), kind);
                let value = value.filter(|value| has_enough && value.is_finite());
                shapes.push(ShapeValue { shape: group.shape, work: group.work, value });
            }
            let mut sampled: Vec<usize> =
                kept_positions(bounds[next_group] as usize - first).map(|at| first + at).collect();
            sampled.order_by_key(|&at| members[at]);
            self.devices.push(OnDevice {
                device: groups[0].device,
                statistics: collected.statistics_since(device_mark),
                shapes,
                sample: sampled.into_iter().map(|at| values[at].0).filter(|value| !value.is_nan()).collect(),
            });
        }
        collected
    }

    /// Of the step times of each device.
    pub fn of_steps(by_device: Vec<(usize, Vec<f64>)>, skip: usize) -> Self {
        let all: Vec<f64> = by_device.iter().flat_map(|(_, times)| times).copied().collect();
        let on_device = |(device, sample): (usize, Vec<f64>)| {
            let statistics = Statistics::of(&sample, &sample, &sample)?;
            let value = trimmed_mean(&mut sample.clone(), Kind::Duration);
            let work = Work { dispatches: sample.len(), ns: value? * sample.len() as f64 };
            Some(OnDevice {
                device,
                statistics: Some(statistics),
                shapes: vec![ShapeValue { shape: Shape::default(), work, value }],
                sample,
            })
        };
        Self {
            dispatches: all.len(),
            problem: all.is_empty().then(|| all_skipped(skip)),
            statistics: Statistics::of(&all, &all, &all),
            total_ns: Some(all.iter().sum()),
            devices: by_device.into_iter().filter_map(on_device).collect(),
            ..Self::default()
        }
    }

    pub fn value(&self, statistic: Statistic) -> Option<f64> {
        Some(self.statistics?.get(statistic))
    }

    /// Those of its devices that count. `is_main` has an entry for each device of the run.
    pub fn main_devices(&self, is_main: &[bool]) -> Cow<'_, [OnDevice]> {
        let main = || self.devices.iter().filter(|on| is_main[on.device]);
        if main().count() == self.devices.len() { Cow::Borrowed(&self.devices) } else { main().cloned().collect() }
    }

    pub fn shapes(&self) -> BTreeSet<Shape> {
        self.devices.iter().flat_map(|on| &on.shapes).map(|known| known.shape).collect()
    }

    /// All that an older baseline can be compared with: the whole kernel as one shape, trimmed by its largest value.
    pub fn as_one_device(&self) -> Option<OnDevice> {
        let statistics = self.statistics?;
        let others = self.dispatches as f64 - self.incomplete as f64 - 1.0;
        let value = if others > 0.0 { (statistics.sum - statistics.max) / others } else { statistics.mean };
        let work = Work { dispatches: self.dispatches, ns: self.total_ns.unwrap_or(0.0) };
        Some(OnDevice {
            device: 0,
            statistics: Some(statistics),
            shapes: vec![ShapeValue { shape: Shape::default(), work, value: Some(value) }],
            sample: self.devices.first().map(|first| first.sample.clone()).unwrap_or_default(),
        })
    }
}

impl OnDevice {
    pub fn work(&self) -> Work {
        self.shapes.iter().map(|shape| shape.work).sum()
    }

    /// One for each of its kernels. `key` tells this summary from the others of a run.
    pub fn tasks<K: Copy>(&self, key: K) -> impl Iterator<Item = ((K, Option<u64>), Task<'_>)> {
        let by_kernel = self.shapes.chunk_by(|a, b| a.shape.kernel == b.shape.kernel);
        by_kernel.map(move |shapes| {
            ((key, shapes[0].shape.kernel), Task { work: shapes.iter().map(|shape| shape.work).sum(), shapes })
        })
    }
}

fn all_skipped(skip: usize) -> String {
    format!("no dispatch is left after `skip: {skip}`")
}

fn remarks_on(evaluated: &PerDispatch) -> Remarks {
    evaluated.values.iter().fold(Remarks::empty(), |all, (_, remarks)| all | *remarks)
}

/// Why some of the dispatches have no value.
pub fn why_blank(evaluated: &PerDispatch) -> String {
    let remarks = remarks_on(evaluated);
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
