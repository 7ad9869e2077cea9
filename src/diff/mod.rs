//! What changed between two workloads, without any rules.

pub mod causes;
pub mod kernel_change;
pub mod quantity;
pub mod run_summary;

use std::mem::discriminant;
use std::str::FromStr;

use regex::Regex;

use crate::compare::change::MIN_SHARE;
use crate::compare::mismatch::mismatches;
use crate::compare::pairing::{Sides, pair_kernels};
use crate::diagnose::findings::Finding;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::kernel_change::{Comparer, KernelChange, TimeFinding};
use crate::diff::quantity::Quantity;
use crate::diff::run_summary::{KernelSummary, LAUNCH_COLUMNS, RunSummary};
use crate::formula::quantity::Kind;
use crate::profile::annotations::Step;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::operators::OperatorTime;
use crate::profile::store::launch::Field;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet, IndexMap};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::warning::Warning;
use crate::util::wording::count;

pub const DEFAULT_THRESHOLD: f64 = 0.02;

/// A job has many small kernels, and in unchanged real runs one of them is 2.3% slower.
const SMALL_KERNEL_FACTOR: f64 = 2.5;

/// `--pair OLD=NEW`.
#[derive(Clone)]
pub struct Renaming(Sides<Regex>);

impl FromStr for Renaming {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (old, new) = text.split_once('=').ok_or("write OLD=NEW, each a regular expression")?;
        let compile = |pattern| Regex::new(pattern).map_err(|error| error.to_string());
        Sides { old, new }.try_map(compile).map(Self)
    }
}

pub struct Diff<'a> {
    pub runs: Sides<&'a RunSummary>,
    pub labels: KernelLabels,
    pub total_ns: Sides<Option<f64>>,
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
    pub sides: Sides<Option<&'a KernelSummary>>,
    pub status: KernelStatus,
    pub time: Option<KernelChange>,
    pub finding: TimeFinding,
    /// Of the time of its run: the larger of the two.
    pub percent: Option<f64>,
    pub launch: Vec<LaunchChange>,
    pub changes: Changes<'a>,
    pub unchanged: usize,
    /// What `report` finds in the new run and not in the old one.
    pub new_findings: Vec<&'a Finding>,
}

pub struct LaunchChange {
    /// A column of kernel info.
    pub name: &'static str,
    pub values: Sides<u64>,
}

impl<'a> Diff<'a> {
    pub fn new(runs: Sides<&'a RunSummary>, renamings: &[Renaming], threshold: f64) -> Result<Self> {
        let total =
            |run: &RunSummary| run.kernels.iter().filter_map(|kernel| kernel.time.total_ns).reduce(|a, b| a + b);
        let key = |quantity: &'a Quantity| (quantity.metric.as_ref().map(|(table, _)| table), &quantity.name);
        let old_places: HashMap<_, usize> = runs.old.quantities.iter().map(key).zip(0..).collect();
        let places = |(quantity, new)| Some(Sides { old: *old_places.get(&key(quantity))?, new });
        let shared: Vec<Sides<usize>> = runs.new.quantities.iter().zip(0..).filter_map(places).collect();
        let metrics = runs.both().flat_map(|run| &run.quantities).filter(|quantity| quantity.metric.is_some()).count();
        let shared_metrics = shared.iter().filter(|places| runs.new.quantities[places.new].metric.is_some()).count();
        let infos = runs.map(|run| &run.info);
        let mut diff = Self {
            runs,
            labels: KernelLabels::new(runs.both().flat_map(|run| &run.all_kernels)),
            total_ns: runs.map(total),
            threshold,
            kernels: Vec::new(),
            operators: pair_operators(runs.map(|run| &run.diagnosis.operators[..])),
            step: runs.map(|run| run.step).complete(),
            one_sided: metrics.saturating_sub(2 * shared_metrics),
            warnings: mismatches(infos).iter().map(Warning::of).collect(),
        };
        let comparer = Comparer::new(infos);
        diff.kernels =
            pair_summaries(runs, renamings)?.into_iter().map(|sides| diff.compare(sides, &shared, &comparer)).collect();
        diff.kernels.order_by(|a, b| b.has_moved().cmp(&a.has_moved()).then(b.stake().total_cmp(&a.stake())));
        Ok(diff)
    }

    /// `shared` has the positions of the quantities that both runs have.
    fn compare(
        &self,
        sides: Sides<Option<&'a KernelSummary>>,
        shared: &[Sides<usize>],
        comparer: &Comparer,
    ) -> KernelDiff<'a> {
        let percents = sides.zip(self.total_ns).map(|(kernel, total)| Some(100.0 * kernel?.time.total_ns? / total?));
        let status = match sides {
            Sides { old: Some(old), new: Some(new) } if old.kernel == new.kernel => KernelStatus::Paired,
            Sides { old: Some(_), new: Some(_) } => KernelStatus::Renamed,
            Sides { old: None, .. } => KernelStatus::Added,
            Sides { new: None, .. } => KernelStatus::Removed,
        };
        let mut diff = KernelDiff {
            sides,
            status,
            time: None,
            finding: TimeFinding::Unclear,
            percent: percents.both().flatten().reduce(f64::max),
            launch: Vec::new(),
            changes: Changes::default(),
            unchanged: 0,
            new_findings: Vec::new(),
        };
        let Some(kernels) = sides.complete() else { return diff };
        let threshold = self.threshold * if diff.is_main() { 1.0 } else { SMALL_KERNEL_FACTOR };
        diff.time = comparer.compare(kernels.map(|kernel| &kernel.time), Kind::Duration, threshold);
        diff.finding = diff.time.as_ref().map_or(TimeFinding::Unclear, |time| time.finding(threshold));
        diff.launch = launch_changes(kernels.old, kernels.new);

        let change = |places: &Sides<usize>| {
            let quantity = &self.runs.new.quantities[places.new];
            let values = kernels.zip(*places).map(|(kernel, place)| &kernel.values[place]);
            Some(MetricChange {
                quantity,
                moved: comparer.compare(values, quantity.kind, self.threshold)?,
                echoes: None,
            })
        };
        let (moved, still): (Vec<_>, Vec<_>) =
            shared.iter().filter_map(change).partition(|change| change.moved.has_moved);
        diff.unchanged = still.iter().filter(|change| change.quantity.metric.is_some()).count();
        diff.changes = Changes::rank(moved, diff.time.as_ref(), self.threshold);

        let diagnosed = self.runs.zip(kernels).map(|(run, summary)| run.diagnosis.of_kernel(&summary.kernel));
        if let Some(Sides { old, new }) = diagnosed.complete() {
            let is_new =
                |finding: &&Finding| old.findings.iter().all(|known| discriminant(known) != discriminant(finding));
            // The old run may only lack the counters that would have shown it.
            let could_have = |finding: &&Finding| {
                !finding.needs_counters() || self.runs.old.diagnosis.lacking == self.runs.new.diagnosis.lacking
            };
            diff.new_findings = new.findings.iter().filter(is_new).filter(could_have).collect();
        }
        diff
    }
}

impl<'a> KernelDiff<'a> {
    /// The new one, unless it was removed.
    pub fn kernel(&self) -> &'a KernelSummary {
        self.sides.new.or(self.sides.old).expect("a pair has a side")
    }

    pub fn is_main(&self) -> bool {
        self.percent.is_none_or(|percent| percent >= 100.0 * MIN_SHARE)
    }

    pub fn has_moved(&self) -> bool {
        matches!(self.finding, TimeFinding::Slower | TimeFinding::Faster)
    }

    pub fn total_ns(&self) -> Sides<Option<f64>> {
        self.sides.map(|side| side?.time.total_ns)
    }

    /// The time that it gained or lost if it moved, else all its time.
    fn stake(&self) -> f64 {
        match &self.time {
            Some(time) if self.has_moved() => time.change.difference().abs() * self.kernel().time.dispatches as f64,
            _ => self.total_ns().both().flatten().fold(0.0, f64::max),
        }
    }
}

/// Empty unless both runs have operators.
fn pair_operators(Sides { old, new }: Sides<&[OperatorTime]>) -> Vec<(&str, Sides<f64>)> {
    let mut times = IndexMap::<&str, Sides<f64>>::default();
    if !old.is_empty() && !new.is_empty() {
        new.iter().for_each(|operator| times.entry(&operator.name).or_default().new = operator.ns);
        old.iter().for_each(|operator| times.entry(&operator.name).or_default().old = operator.ns);
    }
    let mut times = Vec::from_iter(times);
    times.order_by(|(_, a), (_, b)| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    times
}

/// For each column that differs, the most common value that the other side lacks.
fn launch_changes(old: &KernelSummary, new: &KernelSummary) -> Vec<LaunchChange> {
    let change = |(column, (before, now)): (&Option<Field>, (&Vec<u64>, &Vec<u64>))| {
        let only = |these: &[u64], other: &[u64]| {
            let other: HashSet<&u64> = other.iter().collect();
            these.iter().copied().find(|value| !other.contains(value))
        };
        let gone = only(before, now);
        let new = only(now, before);
        gone.or(new)?;
        let values = Sides { old: gone.or(before.first().copied())?, new: new.or(now.first().copied())? };
        Some(LaunchChange { name: column.map_or("Workgroups", Field::name), values })
    };
    let counts = Sides { old, new }.map(|side| side.time.dispatches as u64);
    let count = (counts.old != counts.new).then_some(LaunchChange { name: "Count", values: counts });
    count
        .into_iter()
        .chain(LAUNCH_COLUMNS.iter().zip(old.columns.iter().zip(&new.columns)).filter_map(change))
        .collect()
}

/// By `--pair`, then by identity. If one kernel is left on each side, they are a pair too.
fn pair_summaries<'a>(
    runs: Sides<&'a RunSummary>,
    renamings: &[Renaming],
) -> Result<Vec<Sides<Option<&'a KernelSummary>>>> {
    let Sides { old, new } =
        runs.map(|run| run.kernels.iter().map(|summary| (&summary.kernel, summary)).collect::<IndexMap<_, _>>());
    let mut renamed = Vec::<Sides<&Kernel>>::new();
    for Renaming(Sides { old: from, new: to }) in renamings {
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
    Ok(pairs
        .iter()
        .map(|pair| Sides { old: pair.old.map(|kernel| old[kernel]), new: pair.new.map(|kernel| new[kernel]) })
        .collect())
}

fn only_match<'a>(kernels: impl Iterator<Item = &'a Kernel>, pattern: &Regex, side: &str) -> Result<&'a Kernel> {
    let found: Vec<&Kernel> = kernels.filter(|kernel| kernel.matches(pattern)).collect();
    if let [only] = found[..] {
        return Ok(only);
    }
    let cause = format!("--pair: {} matches {} of {side}", quote(pattern.as_str()), count(found.len(), "kernel"));
    Err(Error::new(cause, "write a regular expression that matches one; `pmcdump info` shows the kernels"))
}
