//! Where the values of each counter are among the records.

use std::mem;

use crate::profile::join::Joined;
use crate::profile::store::ids::{RecordId, SetId};
use crate::profile::store::records::Records;
use crate::util::collections::partition::Partition;

/// For each counter, the sets that have it and its position there, by set.
pub(super) fn places(records: &Records, joined: &Joined) -> Partition<(SetId, u32)> {
    let mut is_used = vec![false; records.set_count()];
    let sets = joined.records.members().iter().map(|&record| records.set(record).index());
    // Most workloads show all their sets in their first records.
    sets.filter(|&set| !mem::replace(&mut is_used[set], true)).take(records.set_count()).for_each(drop);
    let mut last_set = vec![None; records.counter_names().len()];
    let mut places = Vec::new();
    for set in (0..is_used.len()).filter(|&set| is_used[set]).map(SetId::new) {
        for (position, counter) in (0..).zip(records.counters_in(set)) {
            if last_set[counter.index()].replace(set) != Some(set) {
                places.push((counter.index(), (set, position)));
            }
        }
    }
    Partition::by_number(last_set.len(), places.iter().copied())
}

/// By set, the first record that has it.
pub(super) fn first_records(records: &Records) -> Vec<RecordId> {
    let mut firsts = vec![None; records.set_count()];
    let is_first = |&record: &RecordId| *firsts[records.set(record).index()].get_or_insert(record) == record;
    records.all().filter(is_first).take(records.set_count()).for_each(drop);
    firsts.into_iter().map(Option::unwrap_or_default).collect()
}
