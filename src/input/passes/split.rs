//! Tells apart the processes and passes that one file holds.

use std::collections::BTreeSet;

use crate::profile::store::ids::{CounterId, RecordId, SetId};
use crate::profile::store::launch::{Field, ProcessKey};
use crate::profile::store::records::{Records, shared};
use crate::util::collections::{HashMap, HashSet, group_by};

/// A counter can be in every pass. Trying them all for each set would take quadratic time.
const MAX_CANDIDATES: usize = 32;

/// The records of one file, each list being one process in one pass.
pub struct Split {
    pub lists: Vec<Vec<RecordId>>,
    /// Whether the file shows that they are all of one pass.
    pub is_one_pass: bool,
}

/// `all` must not be empty.
pub fn split_passes(records: &Records, all: Vec<RecordId>, is_long: bool, is_multiplexed: bool) -> Split {
    let may_stack_passes = is_long && !is_multiplexed;
    let first = records.process_key(all[0]);
    let has_owners = (records.configs().len() > all.len()
        || records.configs().any(|config| ProcessKey::of(config) != first))
        && all.iter().any(|&record| records.process_key(record) != first);
    let by_owner = |listed: Vec<RecordId>| match has_owners {
        true => group_by(listed, |&record| records.process_key(record)).into_values().collect(),
        false => vec![listed],
    };
    if records.id(all[0]).is_none() {
        let passes = if may_stack_passes { split_unnumbered(records, all) } else { vec![all] };
        return Split { is_one_pass: passes.len() == 1, lists: passes.into_iter().flat_map(by_owner).collect() };
    }
    // Processes that rocpd has merged number their dispatches on their own, even if no ID happens to collide.
    if has_unique_ids(records, &all) && !(has_owners && records.process_key(all[0]).guid.is_some()) {
        return Split { is_one_pass: true, lists: by_owner(all) };
    }
    let split_passes = |listed: Vec<RecordId>| {
        if has_unique_ids(records, &listed) {
            vec![listed]
        } else if may_stack_passes {
            split_by_counters(records, listed)
        } else {
            split_where_an_id_returns(records, listed)
        }
    };
    Split { is_one_pass: !is_long, lists: by_owner(all).into_iter().flat_map(split_passes).collect() }
}

fn has_unique_ids(records: &Records, listed: &[RecordId]) -> bool {
    let mut seen = HashSet::default();
    records.have_rising_ids(listed.iter().copied())
        || listed.iter().all(|&record| seen.insert(records.id(record).unwrap_or(0)))
}

/// Tells stacked passes apart by their counters, which holds in any row order and when a
/// pass lacks a launch. A launch that lacks a few of its pass's counters stays with that pass.
fn split_by_counters(records: &Records, listed: Vec<RecordId>) -> Vec<Vec<RecordId>> {
    #[derive(Default)]
    struct Stack {
        counters: Vec<CounterId>,
        members: Vec<RecordId>,
        /// The IDs of the first members. It catches up only when needed, which is seldom.
        taken: HashSet<Option<u64>>,
        in_taken: usize,
    }
    let mut stacks: Vec<Stack> = Vec::new();
    let mut by_counter = HashMap::<CounterId, Vec<usize>>::default();
    for (set, members) in group_by(listed, |&record| records.set(record)) {
        let counters = records.union([set]);
        let alike = counters
            .iter()
            .filter_map(|counter| by_counter.get(counter))
            .flat_map(|all| all.iter().take(MAX_CANDIDATES));
        let candidates: BTreeSet<usize> = alike.copied().chain(0..stacks.len().min(MAX_CANDIDATES)).collect();
        let known = candidates.into_iter().find(|&index| {
            let stack = &mut stacks[index];
            let fewest = counters.len().min(stack.counters.len());
            if fewest > 0 && 2 * shared(&counters, &stack.counters) <= fewest {
                return false;
            }
            stack.taken.extend(stack.members[stack.in_taken..].iter().map(|&record| records.id(record)));
            stack.in_taken = stack.members.len();
            members.iter().all(|&record| !stack.taken.contains(&records.id(record)))
        });
        let index = known.unwrap_or_else(|| {
            stacks.push(Stack::default());
            stacks.len() - 1
        });
        if counters.len() > stacks[index].counters.len() {
            counters.iter().for_each(|&counter| by_counter.entry(counter).or_default().push(index));
            stacks[index].counters = counters;
        }
        stacks[index].members.extend(members);
    }
    let split_repeats = |Stack { mut members, .. }| {
        members.sort();
        if has_unique_ids(records, &members) {
            return vec![members];
        }
        let mut seen = HashMap::<Option<u64>, u32>::default();
        group_by(members, |&record| *seen.entry(records.id(record)).and_modify(|n| *n += 1).or_default())
            .into_values()
            .collect()
    };
    stacks.into_iter().flat_map(split_repeats).collect()
}

/// Without IDs, stretches of one counter set are passes only if each has the same launches
/// and repeats one of them: multiplexing would have moved on to the next set.
fn split_unnumbered(records: &Records, all: Vec<RecordId>) -> Vec<Vec<RecordId>> {
    let stretches: Vec<&[RecordId]> = all.chunk_by(|&a, &b| records.set(a) == records.set(b)).collect();
    let launches = |stretch: &[RecordId]| {
        let describe = |&record: &RecordId| {
            (
                records.config(record).kernel,
                [Field::Grid, Field::Workgroup, Field::Gpu].map(|field| records.field(record, field)),
            )
        };
        let mut launches: Vec<_> = stretch.iter().map(describe).collect();
        launches.sort_unstable();
        launches
    };
    let sets: HashSet<SetId> = stretches.iter().map(|stretch| records.set(stretch[0])).collect();
    if stretches.len() > 1 && sets.len() == stretches.len() {
        let first = launches(stretches[0]);
        if first.windows(2).any(|pair| pair[0] == pair[1]) && stretches.iter().all(|other| launches(other) == first) {
            return stretches.into_iter().map(<[RecordId]>::to_vec).collect();
        }
    }
    vec![all]
}

fn split_where_an_id_returns(records: &Records, listed: Vec<RecordId>) -> Vec<Vec<RecordId>> {
    let mut seen = HashSet::default();
    let mut process = 0;
    let processes = group_by(listed, |&record| {
        if !seen.insert(records.id(record)) {
            seen = HashSet::from_iter([records.id(record)]);
            process += 1;
        }
        process
    });
    processes.into_values().collect()
}
