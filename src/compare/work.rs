//! How much work a run did, and whether another run lacks some of it.

use std::cmp::Reverse;
use std::fmt;
use std::fmt::Display;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::compare::pairing::Sides;
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;

/// A run may lack this share of the other's time.
const MAX_MISSING: f64 = 0.02;
/// Missing work was replaced if new work has this share of its time.
const MIN_REPLACEMENT: f64 = 0.5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub dispatches: usize,
    /// Without the slowest dispatches. 0 without timestamps.
    pub ns: f64,
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { dispatches: a.dispatches + b.dispatches, ns: a.ns + b.ns })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shape {
    /// The kernel's fingerprint where several kernels are judged as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<u64>,
    pub grid: Option<u64>,
    pub workgroup: Option<u64>,
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [grid, workgroup] =
            [self.grid, self.workgroup].map(|size| size.map_or("?".into(), |size| size.to_string()));
        write!(f, "{grid}/{workgroup}")
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShapeValue {
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    pub work: Work,
    /// The trimmed mean. `None` if more than half of the dispatches have no value.
    pub value: Option<f64>,
}

/// `shapes` must be sorted.
pub fn find_shape(shapes: &[ShapeValue], shape: Shape) -> Option<&ShapeValue> {
    Some(&shapes[shapes.binary_search_by_key(&shape, |known| known.shape).ok()?])
}

/// What one kernel did on one device.
#[derive(Clone, Copy, Default)]
pub struct Task<'a> {
    pub work: Work,
    /// Sorted. Empty if they are not known.
    pub shapes: &'a [ShapeValue],
}

/// In nanoseconds, or in dispatches if a run has no times.
#[derive(Clone, Copy, Default)]
struct Balance {
    old: f64,
    missing: f64,
    added: f64,
}

impl Balance {
    fn is_unreplaced(&self) -> bool {
        self.added < MIN_REPLACEMENT * self.missing
    }
}

/// The share of a device's time that the new run lacks, if it is too much and little took its place.
///
/// Each side has an entry for each kernel and device. A kernel's devices pair by their numbers of dispatches, so that
/// one rank that stopped early is not lost among many.
pub fn missing_share<K: Hash + Eq>(sides: Sides<Vec<(K, Task)>>) -> Option<f64> {
    let has_times = sides.as_ref().both().all(|side| side.iter().any(|(_, task)| task.work.ns > 0.0));
    let weight = |work: Work| if has_times { work.ns } else { work.dispatches as f64 };
    // What the dispatches that `work` has beyond `other` are worth.
    let beyond = |work: Work, other: Work| match work.dispatches.saturating_sub(other.dispatches) {
        0 => 0.0,
        more => weight(work) * more as f64 / work.dispatches as f64,
    };
    let shapes_beyond = |task: Task, other: Task| {
        let work_of = |shape| find_shape(other.shapes, shape).map_or(Work::default(), |found| found.work);
        task.shapes.iter().map(|known| beyond(known.work, work_of(known.shape))).sum()
    };
    let mut kernels = IndexMap::<K, Sides<Vec<Task>>>::default();
    for (kernel, task) in sides.old {
        kernels.entry(kernel).or_default().old.push(task);
    }
    for (kernel, task) in sides.new {
        kernels.entry(kernel).or_default().new.push(task);
    }

    let mut balances = Vec::<Balance>::new();
    for Sides { old, new } in kernels.values_mut() {
        old.order_by_key(|task| Reverse(task.work.dispatches));
        new.order_by_key(|task| Reverse(task.work.dispatches));
        balances.resize(balances.len().max(old.len()).max(new.len()), Balance::default());
        for (position, balance) in balances.iter_mut().enumerate().take(old.len().max(new.len())) {
            let [old, new] = [&old, &new].map(|side| side.get(position).copied().unwrap_or_default());
            let mut missing = beyond(old.work, new.work);
            if missing > 0.0 {
                // A sweep that dies at its largest size lacks few dispatches, but much of the time.
                let by_shape = Balance { old: 0.0, missing: shapes_beyond(old, new), added: shapes_beyond(new, old) };
                if by_shape.is_unreplaced() {
                    missing = missing.max(by_shape.missing - by_shape.added);
                }
            }
            balance.old += weight(old.work);
            balance.missing += missing;
            balance.added += beyond(new.work, old.work);
        }
    }
    // If the devices run different kernels, the last positions have only the few that all share.
    let mean = balances.iter().map(|balance| balance.old).sum::<f64>() / balances.len() as f64;
    let unreplaced = balances.iter().filter(|balance| balance.is_unreplaced());
    unreplaced
        .map(|balance| balance.missing / balance.old.max(mean))
        .filter(|share| *share > MAX_MISSING)
        .reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing(old: &[(char, usize, f64)], new: &[(char, usize, f64)]) -> Option<f64> {
        let entry = |&(kernel, dispatches, ns): &(char, usize, f64)| {
            (kernel, Task { work: Work { dispatches, ns }, shapes: &[] })
        };
        missing_share(Sides { old, new }.map(|side| side.iter().map(entry).collect()))
    }

    #[test]
    fn work_is_missing_unless_half_of_it_was_replaced() {
        let old = [('a', 8, 600.0), ('b', 8, 200.0)];
        assert_eq!(missing(&old, &[('a', 8, 60.0), ('b', 8, 20.0)]), None);
        assert_eq!(missing(&old, &[('a', 4, 300.0), ('b', 8, 200.0)]), Some(0.375));
        assert_eq!(missing(&old, &[('a', 8, 600.0), ('c', 1, 99.0)]), Some(0.25));
        assert_eq!(missing(&old, &[('a', 8, 600.0), ('c', 1, 100.0)]), None);
    }

    #[test]
    fn one_short_device_is_not_lost_among_many() {
        let old = [('a', 8, 800.0); 100];
        let mut new = old;
        new[17] = ('a', 6, 600.0);
        assert_eq!(missing(&old, &new), Some(0.25));
    }
}
