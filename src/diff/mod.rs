//! What changed between two workloads, without any rules.

pub mod kernel_change;
pub mod run_summary;

use std::str::FromStr;

use regex::Regex;

use crate::compare::change::MIN_SHARE;
use crate::compare::mismatch::mismatches;
use crate::compare::pairing::{Sides, pair_kernels};
use crate::diff::kernel_change::{Comparer, KernelChange, TimeFinding};
use crate::diff::run_summary::{KernelSummary, LAUNCH_COLUMNS, Quantity, RunSummary};
use crate::formula::quantity::Kind;
use crate::profile::annotations::Step;
use crate::profile::kernel::Kernel;
use crate::profile::store::launch::Field;
use crate::util::collections::{HashMap, HashSet, IndexMap};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::warning::Warning;
use crate::util::wording::{count, is_percent};

/// A rate follows the time if that leaves at most this share of its change unexplained.
const UNEXPLAINED: f64 = 0.2;

/// A job has many small kernels, and in unchanged real runs one of them is 2.3% slower.
const SMALL_KERNEL_FACTOR: f64 = 2.5;

/// `--pair OLD=NEW`.
#[derive(Clone)]
pub struct Renaming([Regex; 2]);

impl FromStr for Renaming {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (old, new) = text.split_once('=').ok_or("write OLD=NEW, each a regular expression")?;
        let compile = |pattern| Regex::new(pattern).map_err(|error| error.to_string());
        Ok(Self([compile(old)?, compile(new)?]))
    }
}

pub struct Diff<'a> {
    /// Old, then new, as is every such pair here.
    pub total_ns: [Option<f64>; 2],
    pub threshold: f64,
    /// Those whose time moved first, then by time.
    pub kernels: Vec<KernelDiff<'a>>,
    /// By how much their time changed, most first.
    pub operators: Vec<(&'a str, Sides<f64>)>,
    pub step: Option<Sides<Step>>,
    /// The metrics that only one of the workloads has the counters for.
    pub one_sided: usize,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum KernelStatus {
    Paired,
    Renamed,
    Added,
    Removed,
}

pub struct KernelDiff<'a> {
    pub sides: [Option<&'a KernelSummary>; 2],
    pub status: KernelStatus,
    pub time: Option<KernelChange>,
    pub finding: TimeFinding,
    /// Of the time of its run: the larger of the two.
    pub percent: Option<f64>,
    pub launch: Vec<LaunchChange>,
    /// These three are ranked.
    pub changes: Vec<MetricChange<'a>>,
    pub follows_time: Vec<MetricChange<'a>>,
    pub counters: Vec<MetricChange<'a>>,
    pub unchanged: usize,
}

pub struct LaunchChange {
    /// A column of kernel info.
    pub name: &'static str,
    pub values: [u64; 2],
}

pub struct MetricChange<'a> {
    pub quantity: &'a Quantity,
    pub moved: KernelChange,
}

impl<'a> Diff<'a> {
    pub fn new(runs: [&'a RunSummary; 2], renamings: &[Renaming], threshold: f64) -> Result<Self> {
        let total =
            |run: &RunSummary| run.kernels.iter().filter_map(|kernel| kernel.time.total_ns).reduce(|a, b| a + b);
        let key = |quantity: &'a Quantity| (quantity.metric.as_ref().map(|(table, _)| table), &quantity.name);
        let old_places: HashMap<_, usize> = runs[0].quantities.iter().map(key).zip(0..).collect();
        let shared: Vec<[usize; 2]> = runs[1]
            .quantities
            .iter()
            .zip(0..)
            .filter_map(|(own, new)| Some([*old_places.get(&key(own))?, new]))
            .collect();
        let metrics = runs.iter().flat_map(|run| &run.quantities).filter(|own| own.metric.is_some()).count();
        let shared_metrics = shared.iter().filter(|[_, new]| runs[1].quantities[*new].metric.is_some()).count();
        let infos = Sides { old: &runs[0].info, new: &runs[1].info };
        let mut diff = Self {
            total_ns: runs.map(total),
            threshold,
            kernels: Vec::new(),
            operators: pair_operators(runs),
            step: runs[0].step.zip(runs[1].step).map(|(old, new)| Sides { old, new }),
            one_sided: metrics.saturating_sub(2 * shared_metrics),
            warnings: mismatches(infos).iter().map(Warning::of).collect(),
        };
        let comparer = Comparer::new(infos);
        diff.kernels = pair_summaries(runs, renamings)?
            .into_iter()
            .map(|sides| diff.compare(sides, runs[1], &shared, &comparer))
            .collect();
        diff.kernels.sort_by(|a, b| b.has_moved().cmp(&a.has_moved()).then(b.stake().total_cmp(&a.stake())));
        Ok(diff)
    }

    fn compare(
        &self,
        sides: [Option<&'a KernelSummary>; 2],
        run: &'a RunSummary,
        shared: &[[usize; 2]],
        comparer: &Comparer,
    ) -> KernelDiff<'a> {
        let percent = |side: usize| Some(100.0 * sides[side]?.time.total_ns? / self.total_ns[side]?);
        let status = match sides {
            [Some(old), Some(new)] if old.kernel == new.kernel => KernelStatus::Paired,
            [Some(_), Some(_)] => KernelStatus::Renamed,
            [None, _] => KernelStatus::Added,
            [_, None] => KernelStatus::Removed,
        };
        let (launch, changes, follows_time, counters) = Default::default();
        let percent = [percent(0), percent(1)].into_iter().flatten().reduce(f64::max);
        let mut diff = KernelDiff {
            sides,
            status,
            time: None,
            finding: TimeFinding::Unclear,
            percent,
            launch,
            changes,
            follows_time,
            counters,
            unchanged: 0,
        };
        let [Some(old), Some(new)] = sides else { return diff };
        let threshold = self.threshold * if diff.is_main() { 1.0 } else { SMALL_KERNEL_FACTOR };
        diff.time = comparer.compare(Sides { old: &old.time, new: &new.time }, Kind::Duration, threshold);
        diff.finding = diff.time.as_ref().map_or(TimeFinding::Unclear, |time| time.finding(threshold));
        diff.launch = launch_changes(old, new);

        let change = |&[earlier, later]: &[usize; 2]| {
            let quantity = &run.quantities[later];
            let moved = comparer.compare(
                Sides { old: &old.values[earlier], new: &new.values[later] },
                quantity.kind,
                self.threshold,
            )?;
            Some(MetricChange { quantity, moved })
        };
        let (mut moved, still): (Vec<MetricChange>, Vec<MetricChange>) =
            shared.iter().filter_map(change).partition(|change| change.moved.has_moved);
        diff.unchanged = still.iter().filter(|change| change.quantity.metric.is_some()).count();
        moved.sort_by(|a, b| {
            b.size()
                .total_cmp(&a.size())
                .then(b.moved.change.difference().abs().total_cmp(&a.moved.change.difference().abs()))
        });
        // Cycles are counted in another pass than the time, and so are a clock of their own.
        let cycles = moved.iter().find(|change| change.quantity.name == "GRBM_GUI_ACTIVE").map(|change| &change.moved);
        let clocks: Vec<f64> = diff.time.iter().chain(cycles).map(|clock| clock.log_ratio(0.0).abs()).collect();
        for change in moved {
            let size = change.moved.log_ratio(0.0).abs();
            let mirrors = |clock: &f64| {
                size.is_finite() && (size - clock).abs() <= (UNEXPLAINED * size).max(self.threshold / 2.0)
            };
            match change.quantity {
                Quantity { metric: None, .. } => diff.counters.push(change),
                Quantity { kind: Kind::Timed | Kind::Duration, .. } if clocks.iter().any(mirrors) => {
                    diff.follows_time.push(change)
                }
                _ => diff.changes.push(change),
            }
        }
        diff
    }
}

impl<'a> KernelDiff<'a> {
    /// The new one, unless it was removed.
    pub fn kernel(&self) -> &'a KernelSummary {
        self.sides[1].or(self.sides[0]).expect("a pair has a side")
    }

    pub fn is_main(&self) -> bool {
        self.percent.is_none_or(|percent| percent >= 100.0 * MIN_SHARE)
    }

    pub fn has_moved(&self) -> bool {
        matches!(self.finding, TimeFinding::Slower | TimeFinding::Faster)
    }

    pub fn total_ns(&self) -> [Option<f64>; 2] {
        self.sides.map(|side| side?.time.total_ns)
    }

    /// The time that it gained or lost if it moved, else all its time.
    fn stake(&self) -> f64 {
        match &self.time {
            Some(time) if self.has_moved() => time.change.difference().abs() * self.kernel().time.dispatches as f64,
            _ => self.total_ns().into_iter().flatten().fold(0.0, f64::max),
        }
    }
}

impl MetricChange<'_> {
    /// What it is ranked by. A share that triples from 0.01% tells little, so shares are counted from 1%.
    pub fn size(&self) -> f64 {
        self.moved.log_ratio(if is_percent(&self.quantity.unit) { 1.0 } else { 0.0 }).abs()
    }
}

/// Empty unless both runs have operators.
fn pair_operators([old, new]: [&RunSummary; 2]) -> Vec<(&str, Sides<f64>)> {
    let mut times = IndexMap::<&str, Sides<f64>>::default();
    if !old.operators.is_empty() && !new.operators.is_empty() {
        new.operators.iter().for_each(|operator| times.entry(&operator.name).or_default().new = operator.ns);
        old.operators.iter().for_each(|operator| times.entry(&operator.name).or_default().old = operator.ns);
    }
    times.sort_by(|_, a, _, b| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    times.into_iter().collect()
}

/// For each column that differs, the most common value that the other side lacks.
fn launch_changes(old: &KernelSummary, new: &KernelSummary) -> Vec<LaunchChange> {
    let change = |(column, (before, now)): (&Option<Field>, (&Vec<u64>, &Vec<u64>))| {
        let only = |own: &[u64], other: &[u64]| {
            let other: HashSet<&u64> = other.iter().collect();
            own.iter().copied().find(|value| !other.contains(value))
        };
        let (gone, new) = (only(before, now), only(now, before));
        gone.or(new)?;
        let values = [gone.or(before.first().copied())?, new.or(now.first().copied())?];
        Some(LaunchChange { name: column.map_or("Workgroups", Field::name), values })
    };
    let counts = [old, new].map(|side| side.time.dispatches as u64);
    let count = (counts[0] != counts[1]).then_some(LaunchChange { name: "Count", values: counts });
    count
        .into_iter()
        .chain(LAUNCH_COLUMNS.iter().zip(old.columns.iter().zip(&new.columns)).filter_map(change))
        .collect()
}

/// By `--pair`, then by identity. If one kernel is left on each side, they are a pair too.
fn pair_summaries<'a>(
    runs: [&'a RunSummary; 2],
    renamings: &[Renaming],
) -> Result<Vec<[Option<&'a KernelSummary>; 2]>> {
    let [old, new] = runs.map(|run| run.kernels.iter().map(|own| (&own.kernel, own)).collect::<IndexMap<_, _>>());
    let mut renamed = Vec::<Sides<&Kernel>>::new();
    for Renaming([from, to]) in renamings {
        let free_old = old.keys().copied().filter(|kernel| renamed.iter().all(|pair| pair.old != *kernel));
        let free_new = new.keys().copied().filter(|kernel| renamed.iter().all(|pair| pair.new != *kernel));
        renamed.push(Sides { old: only_match(free_old, from, "OLD")?, new: only_match(free_new, to, "NEW")? });
    }
    let pairs = pair_kernels(old.keys().copied(), new.keys().copied(), &renamed);
    let (mut pairs, alone): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|pair| pair.old.and(pair.new).is_some());
    match alone[..] {
        [Sides { old: None, new }, Sides { old, new: None }] => pairs.push(Sides { old, new }),
        _ => pairs.extend(alone),
    }
    Ok(pairs.iter().map(|pair| [pair.old.map(|kernel| old[kernel]), pair.new.map(|kernel| new[kernel])]).collect())
}

fn only_match<'a>(kernels: impl Iterator<Item = &'a Kernel>, pattern: &Regex, side: &str) -> Result<&'a Kernel> {
    let found: Vec<&Kernel> = kernels.filter(|kernel| kernel.matches(pattern)).collect();
    if let [only] = found[..] {
        return Ok(only);
    }
    let cause = format!("--pair: {} matches {} of {side}", quote(pattern.as_str()), count(found.len(), "kernel"));
    Err(Error::new(cause, "write a regular expression that matches one; `pmcdump info` shows the kernels"))
}
