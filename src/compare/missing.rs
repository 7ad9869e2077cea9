//! The work of the baseline that a new run lacks.
//!
//! It goes by counts and by the baseline's times alone. So a slower run can never look more complete.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::compare::align::pair_by_rank;
use crate::compare::pairing::Sides;
use crate::compare::run::{Device, Run};
use crate::compare::select::{CellKey, Selection};
use crate::compare::table::Shape;
use crate::compare::times::Work;
use crate::profile::kernel::Kernel;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet};

/// A run may lack this share of the other's time.
const MAX_MISSING: f64 = 0.02;
/// Less of the time than this is little: of the kernels that two runs share, or of those that are gone for good.
const LITTLE: f64 = 0.1;
/// A fusion replaces two dispatches by one.
const FUSED: f64 = 0.5;

#[derive(Debug, Clone, PartialEq)]
pub struct Shortfall {
    /// How much of the baseline's work the device has.
    pub share: f64,
    /// Whether its kernels all ran less often, as after a crash. Otherwise some of them are gone.
    pub stopped_early: bool,
    /// Otherwise it is about the kernels of one rule.
    pub is_of_whole_run: bool,
    /// The one that lacks the most, unless all lack work.
    pub device: Option<Device>,
    /// The kernels that the new run lacks, most time first.
    pub gone: Vec<Kernel>,
}

impl Shortfall {
    /// Whether two runs lack the same of one baseline. Counts alone would take two different gaps for a new name.
    pub fn is_like(&self, other: &Self) -> bool {
        self.gone == other.gone && (self.share - other.share).abs() <= MAX_MISSING
    }
}

/// The work of each cell of one device. Without timestamps, every dispatch counts as one nanosecond.
type Load<'a> = BTreeMap<&'a CellKey, Work>;

/// The device that lacks the most of its work, if one lacks too much. `is_busy` is for the old run's devices.
///
/// Within a whole run that is complete, `is_whole_run` is false: kernels of new names may then replace the old ones freely.
pub fn lacks_work(selections: Sides<&Selection>, is_busy: &[bool], is_whole_run: bool) -> Option<Shortfall> {
    if counts_by_cell(selections.old).eq(counts_by_cell(selections.new)) {
        return None;
    }
    let runs = selections.map(|selection| selection.view.run);
    let mut loads = selections.map(loads_by_device);
    // A rule for the kernels of a helper is still about that helper.
    if loads.old.keys().any(|&device| is_busy[device]) {
        loads.old.retain(|&device, _| is_busy[device]);
    }
    let nothing = Load::new();
    let mut shortfalls = Vec::new();
    for (old, new) in pair_by_counts(runs, loads.as_ref()) {
        let new_load = new.map_or(&nothing, |new| &loads.new[&new]);
        if let Some(shortfall) = shortfall(&loads.old[&old], new_load, is_whole_run) {
            let numbered = Some(runs.old.devices[old]).filter(|device| device.is_numbered);
            shortfalls.push(Shortfall { device: new.map(|new| runs.new.devices[new]).or(numbered), ..shortfall });
        }
    }
    let is_on_all = shortfalls.len() == loads.old.len();
    let worst_first =
        |a: &Shortfall, b: &Shortfall| a.share.total_cmp(&b.share).then(b.stopped_early.cmp(&a.stopped_early));
    let worst = shortfalls.into_iter().min_by(worst_first)?;
    Some(if is_on_all { Shortfall { device: None, ..worst } } else { worst })
}

/// Most pairs of runs agree in these, and need no closer look.
fn counts_by_cell<'a>(selection: &'a Selection) -> impl Iterator<Item = (usize, Option<u32>, &'a CellKey, f64)> {
    selection.parts().flat_map(|part| {
        let rank = selection.view.run.devices[part.device].rank;
        part.cells.iter().map(move |cell| (part.device, rank, &cell.key, cell.work().dispatches))
    })
}

fn loads_by_device<'a>(selection: &'a Selection) -> BTreeMap<usize, Load<'a>> {
    let has_times = selection.rows.iter().any(|row| row.times.sum > 0.0);
    let mut loads = BTreeMap::<usize, Load>::new();
    for part in selection.parts() {
        let load = loads.entry(part.device).or_default();
        for cell in &part.cells {
            let work = cell.work();
            *load.entry(&cell.key).or_default() += if has_times { work } else { Work { ns: work.dispatches, ..work } };
        }
    }
    loads
}

fn total(load: &Load) -> Work {
    load.values().copied().sum()
}

/// Gives each old device the new one of its rank whose counts are most alike. Those with equal counts pair first.
fn pair_by_counts(runs: Sides<&Run>, loads: Sides<&BTreeMap<usize, Load>>) -> Vec<(usize, Option<usize>)> {
    let is_by_rank = pair_by_rank(runs.both());
    let signature = |run: &Run, device: usize, load: &Load| {
        let rank = run.devices[device].paired_rank(is_by_rank);
        (rank, Vec::from_iter(load.iter().map(|(&key, work)| (key.clone(), work.count()))))
    };
    // Both sides are sorted by what the devices hold, so that their order decides nothing.
    let mut old = Vec::from_iter(loads.old.iter().map(|(&device, load)| (signature(runs.old, device, load), device)));
    old.order_by(Ord::cmp);
    old.order_by(|(_, a), (_, b)| total(&loads.old[b]).ns.total_cmp(&total(&loads.old[a]).ns));
    let mut free = BTreeMap::<_, Vec<usize>>::new();
    for (&device, load) in loads.new.iter().rev() {
        free.entry(signature(runs.new, device, load)).or_default().push(device);
    }

    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    for (signature, device) in old {
        match free.get_mut(&signature).and_then(Vec::pop) {
            Some(partner) => pairs.push((device, Some(partner))),
            None => unpaired.push((device, signature)),
        }
    }
    for (device, (rank, _)) in unpaired {
        let candidates = free.iter_mut().filter(|((own_rank, _), equals)| *own_rank == rank && !equals.is_empty());
        let rated = candidates.map(|(_, equals)| (likeness(&loads.old[&device], &loads.new[&equals[0]]), equals));
        let best = rated.max_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        pairs.push((device, best.and_then(|(_, equals)| equals.pop())));
    }
    pairs
}

/// The old time that the new device's counts match. A tie goes to the closer number of dispatches.
fn likeness(old: &Load, new: &Load) -> (f64, f64) {
    let matched_ns = |(key, before): (&&CellKey, &Work)| {
        let now = new.get(*key)?;
        Some(before.ns * (now.dispatches / before.dispatches).min(before.dispatches / now.dispatches))
    };
    (old.iter().filter_map(matched_ns).sum(), -(total(old).dispatches - total(new).dispatches).abs())
}

/// What one device lacks, if that is too much and too little took its place.
fn shortfall(old: &Load, new: &Load, is_whole_run: bool) -> Option<Shortfall> {
    let counts = dispatch_counts(old, new);
    let lost = |key: &CellKey| (counts[key].old - counts[key].new).max(0.0);
    let total_ns = total(old).ns;
    let missing_ns: f64 = old.iter().map(|(key, work)| work.ns * lost(key) / work.dispatches).sum();
    if missing_ns <= MAX_MISSING * total_ns {
        return None;
    }
    let kernels = Sides { old, new }.map(by_kernel);
    let found = |share, stopped_early| {
        Some(Shortfall { share, stopped_early, is_of_whole_run: is_whole_run, device: None, gone: gone(&kernels) })
    };
    let mut gained: Vec<f64> = counts.values().map(|count| count.new - count.old).filter(|more| *more > 0.0).collect();
    gained.order_by(f64::total_cmp);

    // After a crash, most of the kernels that both runs have ran less often.
    let mut shared_ns = 0.0;
    let mut shortened_ns = 0.0;
    let mut left_ns = 0.0;
    for (key, work) in old {
        let Some(now) = kernels.new.get(&key.kernel) else { continue };
        let left = now.dispatches / kernels.old[&key.kernel].dispatches;
        shared_ns += work.ns;
        left_ns += work.ns * left.min(1.0);
        if left < 1.0 - MAX_MISSING {
            shortened_ns += work.ns;
        }
    }
    if 2.0 * shortened_ns > shared_ns {
        return found(if gained.is_empty() { 1.0 - missing_ns / total_ns } else { left_ns / shared_ns }, true);
    }

    // New dispatches must make up for the lost ones. If little is shared, only their number shows that the run ended.
    let replaced = gained.iter().sum::<f64>() / old.keys().map(|key| lost(key)).sum::<f64>();
    let shares_little = is_whole_run && shared_ns < LITTLE * total_ns;
    let needed = if shares_little { 1.0 - MAX_MISSING } else { FUSED };
    if replaced < needed {
        return found(1.0 - (1.0 - replaced) * missing_ns / total_ns, shares_little);
    }

    // Many new dispatches can hide that a whole phase is gone. What replaces a kernel runs about as often as it did.
    let has_successor = |key: &CellKey| {
        let first_large_enough = gained.get(gained.partition_point(|more| *more < FUSED * lost(key)));
        first_large_enough.is_some_and(|more| *more <= lost(key) / FUSED)
    };
    let gone_for_good = old.iter().filter(|(key, _)| !kernels.new.contains_key(&key.kernel) && !has_successor(key));
    let gone_ns: f64 = gone_for_good.map(|(_, work)| work.ns).sum();
    if is_whole_run && gone_ns > LITTLE * total_ns {
        return found(1.0 - gone_ns / total_ns, false);
    }
    None
}

/// By cell. An older baseline knows some kernels without their shapes, so the new run's shapes of those are added up.
fn dispatch_counts(old: &Load, new: &Load) -> BTreeMap<CellKey, Sides<f64>> {
    let mut counts = BTreeMap::<CellKey, Sides<f64>>::new();
    let mut shapeless = HashSet::default();
    for (&key, work) in old {
        counts.entry(key.clone()).or_default().old += work.dispatches;
        if key.shape == Shape::default() {
            shapeless.insert(&key.kernel);
        }
    }
    for (&key, work) in new {
        let shape =
            if shapeless.contains(&key.kernel) && !old.contains_key(key) { Shape::default() } else { key.shape };
        counts.entry(CellKey { shape, ..key.clone() }).or_default().new += work.dispatches;
    }
    counts
}

fn by_kernel<'a>(load: &Load<'a>) -> HashMap<&'a Kernel, Work> {
    let mut kernels = HashMap::<&Kernel, Work>::default();
    for (key, work) in load {
        *kernels.entry(&key.kernel).or_default() += *work;
    }
    kernels
}

/// The kernels that only the old run has, most time first.
fn gone(kernels: &Sides<HashMap<&Kernel, Work>>) -> Vec<Kernel> {
    let mut gone = Vec::from_iter(kernels.old.keys().copied().filter(|kernel| !kernels.new.contains_key(kernel)));
    gone.order_by(|a, b| kernels.old[b].ns.total_cmp(&kernels.old[a].ns).then(a.cmp(b)));
    gone.into_iter().cloned().collect()
}
