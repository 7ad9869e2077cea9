//! Pairs the groups of a kernel in two runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fmt::Display;

use crate::compare::change::Change;
use crate::compare::launches::{Device, GroupKey, GroupTime, MIN_LAUNCHES};
use crate::compare::sample::Sample;
use crate::compare::summary::{Group, Summary};

/// Like launches of two runs. At least one side has some.
#[derive(Debug, Clone)]
pub struct Pair {
    pub key: GroupKey,
    pub before: Option<Group>,
    pub now: Option<Group>,
}

impl Pair {
    pub fn change(&self, is_timed: bool) -> Option<Change> {
        Change::between_groups(self.before.as_ref()?, self.now.as_ref()?, is_timed)
    }

    pub fn samples(&self) -> [Option<&Sample>; 2] {
        self.sides().map(|side| side?.sample.as_ref())
    }

    /// The earlier side first.
    pub fn sides(&self) -> [Option<&Group>; 2] {
        [self.before.as_ref(), self.now.as_ref()]
    }
}

/// Sorted by GPU and shape.
pub fn pair_groups(before: &Summary, now: &Summary) -> Vec<Pair> {
    let mut by_key = BTreeMap::<GroupKey, [Option<&Group>; 2]>::new();
    for (side, summary) in [before, now].into_iter().enumerate() {
        summary.groups.iter().for_each(|group| by_key.entry(group.key).or_default()[side] = Some(group));
    }
    let mut paired = BTreeMap::<GroupKey, [Vec<&Group>; 2]>::new();
    for (&key, sides) in &by_key {
        let leftover = GroupKey { shape: None, ..key };
        // A run that has a leftover already may have put this shape there.
        let is_rare = |side: usize| match sides[side] {
            Some(group) => group.launches < MIN_LAUNCHES,
            None => by_key.get(&leftover).is_some_and(|leftovers| leftovers[side].is_some()),
        };
        let members = paired.entry(if is_rare(0) || is_rare(1) { leftover } else { key }).or_default();
        members.iter_mut().zip(sides).for_each(|(members, group)| members.extend(group));
    }
    let pair = |(key, [before, now]): (GroupKey, [Vec<&Group>; 2])| {
        // A leftover of one shape is best called by that shape.
        let shapes: BTreeSet<_> = before.iter().chain(&now).map(|group| group.key).collect();
        let key = shapes.first().copied().filter(|_| shapes.len() == 1).unwrap_or(key);
        Pair { key, before: merged(key, &before), now: merged(key, &now) }
    };
    paired.into_iter().map(pair).collect()
}

fn merged(key: GroupKey, parts: &[&Group]) -> Option<Group> {
    let mut times: Vec<(GroupTime, usize)> =
        parts.iter().filter_map(|part| Some((part.time?, part.launches))).collect();
    times.sort_by(|a, b| a.0.median.total_cmp(&b.0.median));
    let (timed, mut passed) = (times.iter().map(|(_, launches)| launches).sum::<usize>(), 0);
    let middle = times.iter().find(|(_, launches)| {
        passed += launches;
        2 * passed >= timed
    });
    let total = times.iter().map(|(time, _)| time.total).sum();
    (!parts.is_empty()).then(|| Group {
        key,
        launches: parts.iter().map(|part| part.launches).sum(),
        incomplete: parts.iter().map(|part| part.incomplete).sum(),
        time: middle.map(|(time, _)| GroupTime { total, median: time.median }),
        sample: Sample::merged(&parts.iter().filter_map(|part| part.sample.as_ref()).collect::<Vec<_>>()),
    })
}

/// What a report calls a group. The default stands for a whole kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GroupName {
    pub key: Option<GroupKey>,
    /// In the current run, which may not have this GPU.
    pub gpu: Option<Device>,
    /// Only what tells the groups of a kernel apart is shown.
    shows_gpu: bool,
    shows_shape: bool,
}

impl GroupName {
    /// `gpus` has the current run's GPUs in order.
    pub fn of_all(pairs: &[Pair], gpus: &[Device]) -> Vec<Self> {
        let shows_gpu = pairs.iter().any(|pair| pair.key.gpu != pairs[0].key.gpu);
        let shows_shape = pairs.iter().any(|pair| pair.key.shape != pairs[0].key.shape);
        let name = |&Pair { key, .. }| Self {
            key: Some(key),
            gpu: gpus.get(key.gpu as usize).copied(),
            shows_gpu,
            shows_shape,
        };
        pairs.iter().map(name).collect()
    }
}

/// Empty for a kernel's only group.
impl Display for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(key) = self.key else { return Ok(()) };
        let gpu = match self.gpu {
            Some(Device { rank: Some(rank), id: Some(id) }) => format!("GPU {id} of rank {rank}"),
            Some(Device { rank: Some(rank), id: None }) => format!("rank {rank}"),
            Some(Device { id: Some(id), .. }) => format!("GPU {id}"),
            _ => format!("GPU number {} in order", key.gpu + 1),
        };
        let shape = key.shape.map_or_else(|| "rare shapes".into(), |shape| format!("grid/workgroup {shape}"));
        let parts = [self.shows_shape.then_some(shape), self.shows_gpu.then_some(gpu)];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" on "))
    }
}
