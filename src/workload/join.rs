//! Joins passes into dispatches: the n-th launch of a kernel and size in each pass is one dispatch.

use std::collections::BTreeSet;

use super::Dispatch;
use super::launch::{Field, Launch};
use super::passes::Pass;
use super::store::{Record, Store};
use crate::support::collections::{HashMap, HashSet};
use crate::support::error::Warnings;
use crate::support::wording::count;

/// The kernel and the fields that are compared.
type Kind = (u32, [Option<u64>; 3]);

/// The kind, which of the processes that launch it, and which of that process's launches.
type Key = (Kind, u32, u32);

/// Dispatches in ID order, each with an ID. There must be a pass.
pub fn join(store: &Store, passes: Vec<Pass>, by_kernel_only: bool, warnings: &mut Warnings) -> Vec<Dispatch> {
    let pass_count = passes.len();
    let mut passes = passes.into_iter().map(|pass| (pass.runs.len(), in_launch_order(pass)));
    let Some((process_count, first)) = passes.next() else { return Vec::new() };
    let new_dispatch = |&(process, record): &(u32, Record)| {
        let mut measurements = Vec::with_capacity(pass_count);
        measurements.push(record.measurement);
        Dispatch { launch: record.launch, process, measurements }
    };
    let mut dispatches: Vec<Dispatch> = first.iter().map(new_dispatch).collect();

    let mut mismatched = HashSet::default();
    for (processes, records) in passes {
        let fields = compared_fields(store, &first, &records, by_kernel_only);
        // Processes can be paired only if both passes have as many.
        let keys = || Keys::new(store, fields, processes == process_count);
        let (mut known, mut arriving) = (keys(), keys());
        let by_key: HashMap<Key, usize> = (dispatches.iter().enumerate())
            .map(|(index, dispatch)| (known.next(dispatch.process, &dispatch.launch), index))
            .collect();
        for member @ (process, record) in &records {
            let Some(&index) = by_key.get(&arriving.next(*process, &record.launch)) else {
                dispatches.push(new_dispatch(member));
                continue;
            };
            dispatches[index].measurements.push(record.measurement);
            if differ_in_resources(store, &dispatches[index].launch, &record.launch) {
                mismatched.insert(index);
            }
        }
    }

    let incomplete = dispatches.iter().filter(|dispatch| dispatch.measurements.len() < pass_count).count();
    if incomplete > 0 {
        warnings.push(format!(
            "some passes lack {incomplete} of the {}, which are kept with gaps; \
             the program should launch the same kernels in every run",
            count(dispatches.len(), "dispatch")
        ));
    }
    if !mismatched.is_empty() {
        warnings.push(format!(
            "the passes disagree on the registers or LDS of {}; check that all files come from one build",
            count(mismatched.len(), "dispatch")
        ));
    }
    // The IDs of a single process are distinct and in order already.
    if process_count > 1 || dispatches.len() > first.len() || dispatches[0].launch.id.is_none() {
        assign_ids(&mut dispatches, &first);
        dispatches.sort_by_key(|dispatch| dispatch.launch.id);
    }
    dispatches
}

/// Each record with its process, by process and then by ID.
fn in_launch_order(pass: Pass) -> Vec<(u32, Record)> {
    let mut records = Vec::with_capacity(pass.runs.iter().map(Vec::len).sum());
    for (process, mut run) in (0..).zip(pass.runs) {
        run.sort_by_key(|record| record.launch.id);
        records.extend(run.into_iter().map(|record| (process, record)));
    }
    records
}

fn compared_fields(
    store: &Store,
    first: &[(u32, Record)],
    other: &[(u32, Record)],
    by_kernel_only: bool,
) -> [Option<Field>; 3] {
    let values = |records: &[(u32, Record)], field| -> BTreeSet<u64> {
        let setups: HashSet<u32> = records.iter().map(|(_, record)| record.launch.setup).collect();
        setups.iter().filter_map(|&setup| store.setups[setup as usize].get(field)).collect()
    };
    let size = |field| !by_kernel_only && !values(first, field).is_empty() && !values(other, field).is_empty();
    [
        size(Field::Grid).then_some(Field::Grid),
        size(Field::Workgroup).then_some(Field::Workgroup),
        (values(first, Field::Gpu) == values(other, Field::Gpu)).then_some(Field::Gpu),
    ]
}

/// Gives the launches of one pass their keys, in launch order.
struct Keys<'a> {
    store: &'a Store,
    fields: [Option<Field>; 3],
    pairs_processes: bool,
    processes: HashMap<Kind, u32>,
    last: HashMap<(Kind, u32), (u32, u32)>,
}

impl<'a> Keys<'a> {
    fn new(store: &'a Store, fields: [Option<Field>; 3], pairs_processes: bool) -> Self {
        Self { store, fields, pairs_processes, processes: HashMap::default(), last: HashMap::default() }
    }

    fn next(&mut self, process: u32, launch: &Launch) -> Key {
        let setup = self.store.setup(launch);
        let kind = (setup.kernel, self.fields.map(|field| setup.get(field?)));
        let process = if self.pairs_processes { process } else { 0 };
        let (rank, occurrence) = self
            .last
            .entry((kind, process))
            .or_insert_with(|| (*self.processes.entry(kind).and_modify(|seen| *seen += 1).or_default(), 0));
        *occurrence += 1;
        (kind, *rank, *occurrence)
    }
}

fn differ_in_resources(store: &Store, left: &Launch, right: &Launch) -> bool {
    let (left, right) = (store.setup(left), store.setup(right));
    [Field::Lds, Field::ArchVgpr, Field::AccumVgpr, Field::Sgpr]
        .into_iter()
        .any(|field| left.get(field).zip(right.get(field)).is_some_and(|(left, right)| left != right))
}

/// Keeps recorded IDs where they identify a dispatch. The first dispatches are those of `first`.
fn assign_ids(dispatches: &mut [Dispatch], first: &[(u32, Record)]) {
    let (own, added) = dispatches.split_at_mut(first.len());
    let mut taken = HashSet::default();
    let keeps_ids = own.iter().all(|dispatch| dispatch.launch.id.is_some_and(|id| taken.insert(id)));
    if !keeps_ids {
        let mut in_file_order: Vec<usize> = (0..own.len()).collect();
        in_file_order.sort_by_key(|&index| (first[index].1.measurement.file, first[index].1.line));
        for (id, index) in (0..).zip(in_file_order) {
            own[index].launch.id = Some(id);
        }
    }
    for dispatch in added.iter_mut() {
        dispatch.launch.id = dispatch.launch.id.filter(|&id| keeps_ids && taken.insert(id));
    }
    let mut last = dispatches.iter().filter_map(|dispatch| dispatch.launch.id).max().unwrap_or(0);
    for dispatch in dispatches.iter_mut().filter(|dispatch| dispatch.launch.id.is_none()) {
        last = last.saturating_add(1);
        dispatch.launch.id = Some(last);
    }
}
