//! Joins passes into dispatches: the n-th launch of a kernel and size in each pass is one dispatch.

pub mod dispatches;
pub mod processes;
pub mod rows;

use crate::profile::join::dispatches::Matcher;
use crate::profile::join::rows::{Rows, records_in};
use crate::profile::store::ids::RecordId;
use crate::profile::store::launch::{Field, LaunchConfig};
use crate::profile::store::recording::Recording;
use crate::profile::store::records::Records;
use crate::profile::warning::ProfileWarning;
use crate::util::collections::HashSet;
use crate::util::collections::packed::Packed;
use crate::util::collections::partition::Partition;

/// The rows of the joined table, in the order of their IDs.
pub(super) struct Joined {
    /// For each dispatch, a record from each pass that has it.
    pub records: Partition<RecordId>,
    pub ids: Packed,
    pub processes: Packed,
    /// By `ProcessId`.
    pub ranks: Vec<u32>,
    pub pids: Vec<Option<u64>>,
}

pub(super) fn join(recording: &mut Recording, warnings: &mut Vec<ProfileWarning>) -> Joined {
    for process in recording.passes.iter_mut().flat_map(|pass| &mut pass.processes) {
        if !recording.records.have_rising_ids(process.records.iter().copied()) {
            process.records.sort_by_cached_key(|&record| recording.records.id(record));
        }
    }
    let records = &recording.records;
    let passes = &recording.passes;
    let mut rows = Rows::default();
    let mut matcher = Matcher::new(recording);
    let rows_of: Vec<_> = (0..passes.len()).map(|number| matcher.assign(number, &mut rows)).collect();
    let ranks = std::mem::take(&mut matcher.job.ranks);
    let pids = std::mem::take(&mut matcher.job.pids);
    warnings.extend(matcher.guesses.iter().copied().map(ProfileWarning::Guessed));
    drop(matcher);

    let in_first_pass = passes[0].processes.iter().map(|process| process.records.len()).sum();
    let ids = assign_ids(records, &rows.heads, in_first_pass);
    let are_rising = ids.iter().is_sorted();
    let mut joined = Joined { records: Partition::default(), ids, processes: rows.processes, ranks, pids };
    let new_row = if are_rising { Vec::new() } else { sort_by_id(&mut joined) };
    joined.records = if passes.len() == 1 && are_rising {
        Partition::singles(rows.heads)
    } else {
        drop(rows.heads);
        let new_row = &new_row;
        let members = passes.iter().zip(&rows_of).flat_map(|(pass, row_of)| {
            records_in(pass).enumerate().map(move |(nth, (_, record))| {
                let row = row_of.as_ref().map_or(nth, |row_of| row_of[nth] as usize);
                (new_row.get(row).map_or(row, |&new| new as usize), record)
            })
        });
        Partition::by_number(joined.ids.len(), members)
    };
    if passes.len() > 1 {
        warn_of_disagreement(records, &joined, passes.len(), warnings);
        if !recording.joins_by_kernel_only {
            warn_of_sizes(records, &joined, warnings);
        }
    }
    joined
}

/// Gives the new position of each row.
fn sort_by_id(Joined { ids, processes, .. }: &mut Joined) -> Vec<u32> {
    let mut order: Vec<u32> = (0..ids.len() as u32).collect();
    order.sort_by_key(|&row| ids.get(row as usize));
    for column in [ids, processes] {
        *column = order.iter().map(|&row| column.get(row as usize)).collect();
    }
    let mut new_row = vec![0; order.len()];
    (0..).zip(&order).for_each(|(new, &old)| new_row[old as usize] = new);
    new_row
}

/// Keeps recorded IDs where they identify a dispatch. The first `in_first_pass` rows have the first claim.
fn assign_ids(records: &Records, heads: &[RecordId], in_first_pass: usize) -> Packed {
    let (first_pass, added) = heads.split_at(in_first_pass);
    let mut ids: Packed = first_pass.iter().map_while(|&record| records.id(record)).collect();
    let is_whole = ids.len() == first_pass.len();
    if is_whole && added.is_empty() && ids.iter().is_sorted_by(|a, b| a < b) {
        return ids;
    }
    let mut taken: Vec<u64> = ids.iter().collect();
    taken.sort_unstable();
    if !is_whole || taken.windows(2).any(|pair| pair[0] == pair[1]) {
        return number_in_file_order(first_pass)
            .into_iter()
            .chain((first_pass.len()..heads.len()).map(|row| row as u64))
            .collect();
    }
    let mut claimed = HashSet::default();
    let mut claim = |record| records.id(record).filter(|id| taken.binary_search(id).is_err() && claimed.insert(*id));
    let kept: Vec<Option<u64>> = added.iter().map(|&record| claim(record)).collect();
    let mut last = taken.iter().chain(&claimed).copied().max().unwrap_or(0);
    let mut next = || {
        last = last.saturating_add(1);
        last
    };
    ids.extend(kept.into_iter().map(|id| id.unwrap_or_else(&mut next)));
    ids
}

fn number_in_file_order(heads: &[RecordId]) -> Vec<u64> {
    let mut order: Vec<u32> = (0..heads.len() as u32).collect();
    order.sort_by_key(|&row| heads[row as usize]);
    let mut ids = vec![0; heads.len()];
    (0..).zip(order).for_each(|(id, row)| ids[row as usize] = id);
    ids
}

fn warn_of_disagreement(records: &Records, joined: &Joined, passes: usize, warnings: &mut Vec<ProfileWarning>) {
    let incomplete = joined.records.iter().filter(|by_pass| by_pass.len() < passes).count();
    if incomplete > 0 {
        warnings.push(ProfileWarning::PassesLack { incomplete, dispatches: joined.records.len() });
    }
    let differ = |left: &LaunchConfig, right: &LaunchConfig| {
        [Field::Lds, Field::ArchVgpr, Field::AccumVgpr, Field::Sgpr]
            .into_iter()
            .any(|field| left.get(field).zip(right.get(field)).is_some_and(|(left, right)| left != right))
    };
    let is_mismatched = |by_pass: &&[RecordId]| {
        by_pass[1..].iter().any(|&other| differ(records.config(by_pass[0]), records.config(other)))
    };
    match joined.records.iter().filter(is_mismatched).count() {
        0 => {}
        dispatches => warnings.push(ProfileWarning::ResourcesDiffer(dispatches)),
    }
}

fn warn_of_sizes(records: &Records, joined: &Joined, warnings: &mut Vec<ProfileWarning>) {
    let grid = |record: &RecordId| records.field(*record, Field::Grid);
    let differ = |passes: &&[RecordId]| {
        grid(&passes[0]).is_some_and(|first| passes[1..].iter().filter_map(grid).any(|other| other != first))
    };
    match joined.records.iter().filter(differ).count() {
        0 => {}
        dispatches => warnings.push(ProfileWarning::SizesDiffer(dispatches)),
    }
}
