//! Whether two runs did the same work in the same way, so that their values can be compared.
//!
//! Missing work goes by counts and by the baseline's times alone. So a slower run can never look more complete.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::compare::align::pair_by_rank;
use crate::compare::pairing::Sides;
use crate::compare::run::{Device, Run};
use crate::compare::select::{CellKey, Part, Selection, Selector, View};
use crate::compare::steps::{CommonSteps, steps_by_device};
use crate::compare::table::{Each, Shape};
use crate::gpu::description::GpuDifference;
use crate::profile::kernel::{Kernel, collectives};
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet};
use crate::util::wording::{count, percent};

/// A run may lack this share of the other's time.
const MAX_MISSING: f64 = 0.02;
/// Less of the time than this is little: of the kernels that two runs share, or of those that are gone for good.
const LITTLE: f64 = 0.1;
/// A fusion replaces two dispatches by one.
const FUSED: f64 = 0.5;

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Mismatch {
    GpusDiffer(GpuDifference),
    /// With a rank that only the baseline has.
    DeviceCount(Sides<usize>, Option<u32>),
    LessWork(Shortfall),
    /// The share of the baseline's time that is in kinds of step which the new run lacks.
    OtherSteps(f64),
    FewerSteps(Sides<usize>),
    /// A device, with its steps and those of its busiest peer.
    UnevenSteps(Device, [usize; 2]),
    CountersOnOneSide {
        in_new: bool,
    },
    LostGraphs {
        in_new: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shortfall {
    /// How much of the baseline's work the device has.
    pub share: f64,
    /// Whether its kernels all ran less often, as after a crash. Otherwise some of them are gone.
    pub stopped_early: bool,
    /// The one that lacks the most, unless all lack work.
    pub device: Option<Device>,
    /// The kernels that the new run lacks, most time first.
    pub gone: Vec<Kernel>,
}

impl Mismatch {
    /// Whether the new run lacks a part of the work, which can be intended.
    pub fn is_less_work(&self) -> bool {
        matches!(self, Self::LessWork(_) | Self::OtherSteps(_) | Self::FewerSteps(_) | Self::UnevenSteps(..))
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_less_work() || matches!(self, Self::DeviceCount(..))
    }
}

/// Which devices of each run have enough work to be compared.
pub fn busy_devices(runs: Sides<&Run>) -> Sides<Vec<bool>> {
    let busy = |run: &Run| run.busy_devices(0).into_iter().filter(|is_busy| *is_busy).count();
    let expected = busy(runs.old).max(busy(runs.new));
    runs.map(|run| run.busy_devices(expected))
}

/// All that keeps the new run from being compared with the old one.
pub fn mismatches(runs: Sides<&Run>) -> Vec<Mismatch> {
    let mut found = Vec::from_iter(runs.old.gpu.difference(&runs.new.gpu).map(Mismatch::GpusDiffer));
    if let Some((old, new)) = runs.old.has_counters.zip(runs.new.has_counters)
        && old != new
    {
        found.push(Mismatch::CountersOnOneSide { in_new: new });
    }
    if runs.both().any(|run| run.lost_graph_launches > 0) {
        found.push(Mismatch::LostGraphs { in_new: runs.new.lost_graph_launches > 0 });
    }
    // An older baseline has only the kernels of its rules, and each rule looks for missing work on its own.
    if !runs.old.table().rows.is_empty() {
        found.extend(incompleteness(runs));
    }
    found
}

fn incompleteness(runs: Sides<&Run>) -> Option<Mismatch> {
    let is_busy = busy_devices(runs);
    let busy = runs.zip(is_busy.as_ref()).map(|(run, is_busy)| {
        Vec::from_iter(run.devices.iter().zip(is_busy).filter(|(_, is_busy)| **is_busy).map(|(device, _)| device))
    });
    let is_by_rank = pair_by_rank(runs.both());
    let ranks: BTreeSet<Option<u32>> = busy.new.iter().map(|device| device.rank).collect();
    let is_numbered = runs.both().all(|run| run.devices.iter().all(|device| device.is_numbered));
    let absent =
        busy.old.iter().filter(|device| is_numbered && !ranks.contains(&device.rank)).find_map(|device| device.rank);
    if busy.old.len() != busy.new.len() || is_by_rank && absent.is_some() {
        return Some(Mismatch::DeviceCount(busy.map(|devices| devices.len()), absent));
    }
    let steps = CommonSteps::of(&[runs.old], runs.new, is_by_rank);
    if let Some(mismatch) = steps.as_ref().and_then(|steps| lacks_steps(runs, steps)) {
        return Some(mismatch);
    }
    // The time that collectives spend waiting would make any missing kernel look small.
    let has_others = runs.old.table().rows.iter().any(|row| !row.kernel.is_collective());
    let exclude = has_others.then(|| collectives().clone());
    let selector = Selector { exclude, each: Each::Together, merges_generated: true, ..Selector::default() };
    let selections = runs.map(|run| {
        View { steps: steps.as_ref(), keeps_kinds: steps.is_some(), ..View::of(run, run.table()) }.select(&selector)
    });
    lacks_work(selections.as_ref(), Some(&is_busy.old), true).map(Mismatch::LessWork)
}

fn lacks_steps(runs: Sides<&Run>, common: &CommonSteps) -> Option<Mismatch> {
    let counts = runs.map(steps_by_device);
    let most = counts.as_ref().map(|counts| counts.values().copied().max().unwrap_or(0));
    let was_even = counts.old.values().all(|steps| *steps == most.old);
    if let Some((&device, &steps)) = counts.new.iter().min_by_key(|(_, steps)| **steps)
        && was_even
        && steps < most.new
    {
        return Some(Mismatch::UnevenSteps(runs.new.devices[device], [steps, most.new]));
    }
    if 2 * most.new < most.old {
        return Some(Mismatch::FewerSteps(most));
    }
    Some(common.share_left_out(runs.old)).filter(|share| *share > LITTLE).map(Mismatch::OtherSteps)
}

/// The cells of one device: their dispatches, and their weight, which is their time if the run has times.
type Load<'a> = BTreeMap<&'a CellKey, [f64; 2]>;

fn loads<'a>(selection: &'a Selection) -> BTreeMap<usize, Load<'a>> {
    let has_times = selection.rows.iter().any(|row| row.times.sum > 0.0);
    let mut loads = BTreeMap::<usize, Load>::new();
    for part in selection.groups.values().flat_map(|group| &group.parts) {
        let load = loads.entry(part.device).or_default();
        for cell in &part.cells {
            let work = cell.work();
            let [dispatches, weight] = load.entry(&cell.key).or_default();
            *dispatches += work.dispatches;
            *weight += if has_times { work.ns } else { work.dispatches };
        }
    }
    loads
}

/// The device that lacks the most of its work, if one lacks too much.
///
/// Within a whole run that is complete, `is_whole_run` is false: kernels of new names may then replace the old ones freely.
pub fn lacks_work<'a>(
    selections: Sides<&'a Selection>,
    is_busy: Option<&[bool]>,
    is_whole_run: bool,
) -> Option<Shortfall> {
    let counts = |selection: &'a Selection| {
        let parts = selection.groups.values().flat_map(|group| &group.parts);
        let device = |part: &Part| (part.device, selection.view.run.devices[part.device].rank);
        parts.flat_map(move |part| part.cells.iter().map(move |cell| (device(part), &cell.key, cell.work().dispatches)))
    };
    if counts(selections.old).eq(counts(selections.new)) {
        return None;
    }
    let runs = selections.map(|selection| selection.view.run);
    let Sides { mut old, new } = selections.map(loads);
    if old.keys().any(|&device| is_busy.is_some_and(|is_busy| is_busy[device])) {
        old.retain(|&device, _| is_busy.is_some_and(|is_busy| is_busy[device]));
    }
    let is_by_rank = pair_by_rank(runs.both());
    let rank = |run: &Run, device: usize| run.devices[device].rank.filter(|_| is_by_rank);
    let sides = Sides { old: &old, new: &new }
        .zip(runs)
        .map(|(loads, run)| Vec::from_iter(loads.iter().map(|(&device, load)| (device, rank(run, device), load))));
    let none = Load::new();
    let mut shortfalls = Vec::new();
    for (device, partner) in pair_by_counts(sides) {
        let Some(shortfall) = shortfall(&old[&device], partner.map_or(&none, |partner| &new[&partner]), is_whole_run)
        else {
            continue;
        };
        let numbered = Some(runs.old.devices[device]).filter(|device| device.is_numbered);
        shortfalls
            .push(Shortfall { device: partner.map(|partner| runs.new.devices[partner]).or(numbered), ..shortfall });
    }
    let is_on_all = shortfalls.len() == old.len();
    let worst = shortfalls
        .into_iter()
        .min_by(|a, b| a.share.total_cmp(&b.share).then(b.stopped_early.cmp(&a.stopped_early)))?;
    Some(Shortfall { device: worst.device.filter(|_| !is_on_all), ..worst })
}

/// Gives each old device the new one of its rank whose counts are most alike. Those with equal counts pair first.
fn pair_by_counts(sides: Sides<Vec<(usize, Option<u32>, &Load)>>) -> Vec<(usize, Option<usize>)> {
    let counts = |load: &Load| {
        Vec::from_iter(load.iter().map(|(key, [dispatches, _])| ((*key).clone(), dispatches.round() as u64)))
    };
    let Sides { mut old, new } = sides
        .map(|side| Vec::from_iter(side.into_iter().map(|(device, rank, load)| (device, (rank, counts(load)), load))));
    // Everything is sorted by what the devices hold, so that their order decides nothing.
    let weight = |load: &Load| load.values().map(|[_, weight]| weight).sum::<f64>();
    old.order_by(|a, b| weight(b.2).total_cmp(&weight(a.2)).then_with(|| a.1.cmp(&b.1)));
    let mut free = BTreeMap::<_, Vec<(usize, &Load)>>::new();
    new.into_iter().rev().for_each(|(device, signature, load)| free.entry(signature).or_default().push((device, load)));

    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    for (device, signature, load) in old {
        match free.get_mut(&signature).and_then(Vec::pop) {
            Some((partner, _)) => pairs.push((device, Some(partner))),
            None => unpaired.push((device, signature.0, load)),
        }
    }
    for (device, rank, load) in unpaired {
        let likeness = |other: &Load| {
            let shared = |(key, [dispatches, weight]): (&&CellKey, &[f64; 2])| {
                other.get(*key).map_or(0.0, |[now, _]| weight * (now / dispatches).min(dispatches / now))
            };
            let dispatches = |load: &Load| load.values().map(|[dispatches, _]| dispatches).sum::<f64>();
            [load.iter().map(shared).sum::<f64>(), -(dispatches(load) - dispatches(other)).abs()]
        };
        let candidates = free.iter_mut().filter(|(signature, devices)| signature.0 == rank && !devices.is_empty());
        let best = candidates
            .map(|(_, devices)| (likeness(devices[0].1), devices))
            .max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        pairs.push((device, best.and_then(|(_, devices)| devices.pop()).map(|(partner, _)| partner)));
    }
    pairs
}

fn by_kernel<'a>(load: &Load<'a>) -> HashMap<&'a Kernel, [f64; 2]> {
    let mut kernels = HashMap::<&Kernel, [f64; 2]>::default();
    for (key, [dispatches, weight]) in load {
        let sums = kernels.entry(&key.kernel).or_default();
        *sums = [sums[0] + dispatches, sums[1] + weight];
    }
    kernels
}

/// What one device lacks, if that is too much and too little took its place.
fn shortfall(old: &Load, new: &Load, is_whole_run: bool) -> Option<Shortfall> {
    // An older baseline knows some kernels without their shapes.
    let shapeless: HashSet<&Kernel> =
        old.keys().filter(|key| key.shape == Shape::default()).map(|key| &key.kernel).collect();
    let mut counts = BTreeMap::<CellKey, Sides<f64>>::new();
    let merged = |key: &CellKey| CellKey {
        shape: if shapeless.contains(&key.kernel) && !old.contains_key(key) { Shape::default() } else { key.shape },
        ..key.clone()
    };
    old.iter().for_each(|(key, [dispatches, _])| counts.entry((*key).clone()).or_default().old += dispatches);
    new.iter().for_each(|(key, [dispatches, _])| counts.entry(merged(key)).or_default().new += dispatches);
    let lost = |key: &CellKey| (counts[key].old - counts[key].new).max(0.0);
    let total: f64 = old.values().map(|[_, weight]| weight).sum();
    let missing: f64 = old.iter().map(|(key, [dispatches, weight])| weight * lost(key) / dispatches).sum();
    if missing <= MAX_MISSING * total {
        return None;
    }

    let (before, now) = (by_kernel(old), by_kernel(new));
    // Each cell of a kernel that both have, with its weight and the share of the kernel's dispatches that is left.
    let shared =
        old.iter().filter_map(|(key, [_, weight])| Some((*weight, now.get(&key.kernel)?[0] / before[&key.kernel][0])));
    let shared_weight: f64 = shared.clone().map(|(weight, _)| weight).sum();
    let shortened: f64 = shared.clone().filter(|(_, left)| *left < 1.0 - MAX_MISSING).map(|(weight, _)| weight).sum();
    let is_shortened = 2.0 * shortened > shared_weight;

    let mut gained: Vec<f64> = counts.values().map(|count| count.new - count.old).filter(|more| *more > 0.0).collect();
    gained.order_by(f64::total_cmp);
    let replaced = gained.iter().sum::<f64>() / old.keys().map(|key| lost(key)).sum::<f64>();
    // If little is shared, only the number of dispatches shows that the run ended.
    let shares_little = is_whole_run && shared_weight < LITTLE * total;
    let is_unreplaced = replaced < if shares_little { 1.0 - MAX_MISSING } else { FUSED };

    // What replaces a kernel runs about as often as it did.
    let has_successor = |key: &CellKey| {
        gained
            .get(gained.partition_point(|more| *more < FUSED * lost(key)))
            .is_some_and(|more| *more <= lost(key) / FUSED)
    };
    let is_gone = |key: &CellKey| !now.contains_key(&key.kernel);
    let gone_for_good: f64 =
        old.iter().filter(|(key, _)| is_gone(key) && !has_successor(key)).map(|(_, [_, weight])| weight).sum();
    let lacks_phase = is_whole_run && gone_for_good > LITTLE * total;
    if !(is_shortened || is_unreplaced || lacks_phase) {
        return None;
    }

    let stopped_early = is_shortened || shares_little && is_unreplaced;
    let share = if is_shortened && gained.is_empty() || !is_shortened && !is_unreplaced {
        1.0 - if is_shortened { missing } else { gone_for_good } / total
    } else if is_shortened {
        shared.map(|(weight, left)| weight * left.min(1.0)).sum::<f64>() / shared_weight
    } else {
        1.0 - (1.0 - replaced) * missing / total
    };
    let mut gone: Vec<(&Kernel, f64)> = before
        .iter()
        .filter(|(kernel, _)| !now.contains_key(**kernel))
        .map(|(kernel, sums)| (*kernel, sums[1]))
        .collect();
    gone.order_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    Some(Shortfall {
        share,
        stopped_early,
        device: None,
        gone: gone.into_iter().map(|(kernel, _)| kernel.clone()).collect(),
    })
}

impl Mismatch {
    /// The fact alone, for a headline.
    pub fn fact(&self) -> String {
        match self {
            Self::GpusDiffer(GpuDifference { what, old, new }) => {
                format!("the {what} differs: {new} in the new run, {old} in the old")
            }
            Self::DeviceCount(Sides { old, new }, absent) => {
                let counts = format!("the new run has {} and the old one {old}", count(*new, "device"));
                absent.map_or(counts.clone(), |rank| format!("rank {rank} is missing: {counts}"))
            }
            Self::LessWork(Shortfall { share, stopped_early, device, .. }) => {
                let who = device.map_or("the run".into(), |device| device.to_string());
                let how = if *stopped_early { "stopped early" } else { "does less work" };
                format!("{who} {how}, and has only {} of the baseline's work", percent(100.0 * share))
            }
            Self::OtherSteps(share) => {
                format!("the run lacks kinds of step that have {} of the baseline's time", percent(100.0 * share))
            }
            Self::FewerSteps(Sides { old, new }) => {
                format!("the run has only {} of the baseline's {old}", count(*new, "step"))
            }
            Self::UnevenSteps(device, [steps, most]) => {
                format!("{device} has only {}, and its peers have {most}", count(*steps, "step"))
            }
            Self::CountersOnOneSide { in_new } => {
                format!(
                    "only the {} run collected counters, which slows kernels down",
                    if *in_new { "new" } else { "old" }
                )
            }
            Self::LostGraphs { in_new } => {
                format!(
                    "the {} run has graph launches whose kernels the tracer lost",
                    if *in_new { "new" } else { "old" }
                )
            }
        }
    }

    pub fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::GpusDiffer(_) => return None,
            Self::DeviceCount(..) => "check that no rank died, and that no folder holds two runs",
            Self::LessWork(_) => "check that the job ran to its end",
            Self::OtherSteps(_) | Self::FewerSteps(_) | Self::UnevenSteps(..) => {
                "profile both builds under one fixed load"
            }
            Self::CountersOnOneSide { .. } => "profile both in the same way",
            Self::LostGraphs { .. } => "profile with another ROCm than 7.2.0, or without graphs",
        })
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fact())?;
        self.advice().iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}
