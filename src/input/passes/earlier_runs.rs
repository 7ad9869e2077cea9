//! Finds earlier runs that were left in a folder. rocprofv3 names files by PID, so it never replaces them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::input::passes::process_trace::ProcessTrace;
use crate::input::warning::InputWarning;
use crate::profile::store::launch::Field;
use crate::profile::store::recording::Recording;
use crate::profile::store::timestamp::{MAX_PAUSE_NS, Time};
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet, IndexMap, IndexSet};

pub fn find(recording: &Recording, passes: &[Vec<ProcessTrace>]) -> Option<InputWarning> {
    let mut earlier = IndexSet::default();
    let mut latest = IndexSet::default();
    for pass in passes {
        let repeated = repeated_later(recording, pass);
        for (index, trace) in pass.iter().enumerate() {
            let name = trace.pid().map_or_else(|| trace.file.found.name.clone(), |pid| pid.to_string());
            if repeated.contains(&index) { &mut earlier } else { &mut latest }.insert(name);
        }
    }
    (!earlier.is_empty())
        .then(|| InputWarning::EarlierRuns { earlier: Vec::from_iter(earlier), latest: Vec::from_iter(latest) })
}

/// The processes whose job runs again on the same GPU after a long pause. Either of the two may have stopped early.
///
/// Processes with other kernels, shapes or ranges are the benchmarks of one script.
fn repeated_later(recording: &Recording, pass: &[ProcessTrace]) -> HashSet<usize> {
    let timed = Vec::from_iter(pass.iter().enumerate().filter_map(|(index, trace)| Some((index, trace.period?))));
    let first_end = timed.iter().map(|(_, (_, end))| *end).min();
    if !timed.iter().any(|(_, (start, _))| first_end.is_some_and(|end| start.since(end) > MAX_PAUSE_NS)) {
        return HashSet::default();
    }
    let stages = Vec::from_iter(pass.iter().map(|trace| stages(recording, trace)));
    // For each stage: the last start of a process that reached it, and of one that ended there.
    let mut reached = HashMap::<u64, Time>::default();
    let mut ended = HashMap::<u64, Time>::default();
    for &(index, (start, _)) in &timed {
        let keep_last = |starts: &mut HashMap<u64, Time>, stage: u64| {
            let last = starts.entry(stage).or_insert(start);
            *last = start.max(*last);
        };
        for &stage in &stages[index] {
            keep_last(&mut reached, stage);
        }
        if let Some(&stage) = stages[index].last() {
            keep_last(&mut ended, stage);
        }
    }
    let is_repeated = |&(index, (_, end)): &(usize, (Time, Time))| {
        let as_far = stages[index].last().and_then(|stage| reached.get(stage));
        let less_far = stages[index].iter().filter_map(|stage| ended.get(stage));
        as_far.into_iter().chain(less_far).any(|start| start.since(end) > MAX_PAUSE_NS)
    };
    timed.into_iter().filter(is_repeated).map(|(index, _)| index).collect()
}

/// For each kernel and shape, in the order of their first dispatch: a hash of the set of all so far.
fn stages(recording: &Recording, trace: &ProcessTrace) -> Vec<u64> {
    let hasher = FixedState::default();
    let records = recording.records();
    let is_own = |record| !records.kernel(record).is_of_runtime();
    let has_own = trace.process.records.iter().any(|&record| is_own(record));
    let mut firsts = IndexMap::default();
    for &record in trace.process.records.iter().filter(|&&record| !has_own || is_own(record)) {
        let fields = [Field::Gpu, Field::Grid, Field::Workgroup].map(|field| records.field(record, field));
        let work = hasher.hash_one((records.kernel(record), fields, recording.annotations.of(record.index()).range));
        let start = records.span(record).start.time();
        firsts.entry(work).and_modify(|first| *first = start.min(*first)).or_insert(start);
    }
    let mut firsts = Vec::from_iter(firsts);
    firsts.order_by_key(|(_, start)| *start);
    let add = |all: &mut u64, (work, _)| {
        *all = all.wrapping_add(work);
        Some(*all)
    };
    firsts.into_iter().scan(0, add).collect()
}
