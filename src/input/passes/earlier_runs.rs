//! Finds earlier runs that were left in a folder. rocprofv3 names files by PID, so it never replaces them.

use crate::input::passes::process_trace::ProcessTrace;
use crate::input::warning::InputWarning;
use crate::profile::store::ids::KernelId;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{MAX_PAUSE_NS, Time};
use crate::util::collections::{HashMap, HashSet, IndexSet};

pub fn find(records: &Records, passes: &[Vec<ProcessTrace>]) -> Option<InputWarning> {
    let mut earlier = IndexSet::default();
    let mut latest = IndexSet::default();
    for pass in passes {
        let repeated = repeated_later(records, pass);
        for (index, trace) in pass.iter().enumerate() {
            let name = trace.pid().map_or_else(|| trace.file.found.name.clone(), |pid| pid.to_string());
            if repeated.contains(&index) { &mut earlier } else { &mut latest }.insert(name);
        }
    }
    (!earlier.is_empty())
        .then(|| InputWarning::EarlierRuns { earlier: Vec::from_iter(earlier), latest: Vec::from_iter(latest) })
}

/// The processes of which at least half the kernels are launched again on the same GPU, after a long pause.
fn repeated_later(records: &Records, pass: &[ProcessTrace]) -> HashSet<usize> {
    if pass.len() < 2 {
        return HashSet::default();
    }
    let timed = || pass.iter().enumerate().filter_map(|(index, trace)| Some((index, trace.period?)));
    let works: Vec<_> = pass.iter().map(|trace| work(records, trace)).collect();
    // For each kernel and GPU: the last process to start that has it.
    let mut last = HashMap::default();
    for (index, (start, _)) in timed() {
        for each in &works[index] {
            let known = last.entry(each).or_insert((start, index));
            *known = (start, index).max(*known);
        }
    }
    let is_repeated = |&(index, (_, end)): &(usize, (Time, Time))| {
        let later = works[index].iter().map(|each| last[each]).filter(|(start, _)| start.since(end) > MAX_PAUSE_NS);
        let later: Vec<usize> = later.map(|(_, other)| works[other].len()).collect();
        later.iter().min().is_some_and(|&fewest| 2 * later.len() >= fewest.min(works[index].len()))
    };
    timed().filter(is_repeated).map(|(index, _)| index).collect()
}

fn work(records: &Records, trace: &ProcessTrace) -> HashSet<(Option<u64>, KernelId)> {
    let all = records.configs_in(&trace.process.configs).map(|config| (config.get(Field::Gpu), config.kernel));
    let of_program: HashSet<_> =
        all.clone().filter(|(_, kernel)| !records.kernels()[kernel.index()].is_of_runtime()).collect();
    if of_program.is_empty() { all.collect() } else { of_program }
}
