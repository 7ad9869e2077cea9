//! How the launches of a kernel differ between two runs: in their sizes, their registers and their memory.

use std::cmp::Reverse;

use crate::compare::pairing::Sides;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, IndexMap};

/// `None` is the number of workgroups.
const COLUMNS: [Option<Field>; 8] = [
    Some(Field::Grid),
    Some(Field::Workgroup),
    None,
    Some(Field::Lds),
    Some(Field::Scratch),
    Some(Field::ArchVgpr),
    Some(Field::AccumVgpr),
    Some(Field::Sgpr),
];

/// Each way in which some dispatches were launched, with their number.
pub type Launches = Vec<([Option<u64>; COLUMNS.len()], usize)>;

pub struct LaunchChange {
    /// A column of kernel info.
    pub name: &'static str,
    pub values: Sides<u64>,
}

pub fn launches(profile: &Profile, dispatches: &[DispatchId]) -> Launches {
    let mut counts = IndexMap::default();
    for &each in dispatches {
        let value = |column: Option<Field>| {
            column.map_or_else(|| workgroups(profile.fields(each)), |field| profile.field(each, field))
        };
        *counts.entry(COLUMNS.map(value)).or_default() += 1;
    }
    Vec::from_iter(counts)
}

/// For each column that differs, the most common value that the other side lacks.
pub fn launch_changes(sides: Sides<Vec<&Launches>>) -> impl Iterator<Item = LaunchChange> {
    COLUMNS.into_iter().enumerate().filter_map(move |(at, column)| {
        let Sides { old, new } = sides.as_ref().map(|launches| most_common_first(launches, at));
        let only = |these: &[u64], other: &[u64]| {
            let other: HashSet<&u64> = other.iter().collect();
            these.iter().copied().find(|value| !other.contains(value))
        };
        let gone = only(&old, &new);
        let added = only(&new, &old);
        gone.or(added)?;
        let values = Sides { old: gone.or(old.first().copied())?, new: added.or(new.first().copied())? };
        Some(LaunchChange { name: column.map_or("Workgroups", Field::name), values })
    })
}

fn most_common_first(launches: &[&Launches], column: usize) -> Vec<u64> {
    let mut counts = IndexMap::<u64, usize>::default();
    for (values, count) in launches.iter().copied().flatten() {
        if let Some(value) = values[column] {
            *counts.entry(value).or_default() += count;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.order_by_key(|&(value, count)| (Reverse(count), value));
    counts.into_iter().map(|(value, _)| value).collect()
}
