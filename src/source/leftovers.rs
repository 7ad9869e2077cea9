//! Finds earlier runs that were left in a folder. rocprofv3 names files by PID, so it never replaces them.

use crate::profile::store::ids::KernelId;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::Time;
use crate::source::strand::Strand;
use crate::source::warning::SourceWarning;
use crate::util::collections::{HashMap, HashSet, IndexSet};

/// The ranks of one run overlap, and its steps follow each other closely.
const MAX_PAUSE_NS: f64 = 60e9;
/// The runtime's own kernels, which any two programs have in common.
const RUNTIME_PREFIX: &str = "__amd_rocclr_";

pub fn find(records: &Records, passes: &[Vec<Strand>]) -> Option<SourceWarning> {
    let (mut earlier, mut latest) = (IndexSet::default(), IndexSet::default());
    for pass in passes {
        let repeated = repeated_later(records, pass);
        for (index, strand) in pass.iter().enumerate() {
            let name = strand.pid().map_or_else(|| strand.file.found.name.clone(), |pid| pid.to_string());
            if repeated.contains(&index) { &mut earlier } else { &mut latest }.insert(name);
        }
    }
    (!earlier.is_empty())
        .then(|| SourceWarning::EarlierRuns { earlier: Vec::from_iter(earlier), latest: Vec::from_iter(latest) })
}

/// The processes of which at least half the kernels are launched again on the same GPU, after a long pause.
fn repeated_later(records: &Records, pass: &[Strand]) -> HashSet<usize> {
    if pass.len() < 2 {
        return HashSet::default();
    }
    let timed = || pass.iter().enumerate().filter_map(|(index, strand)| Some((index, strand.period?)));
    let works: Vec<_> = pass.iter().map(|strand| work(records, strand)).collect();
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

fn work(records: &Records, strand: &Strand) -> HashSet<(Option<u64>, KernelId)> {
    let all = records.configs_in(&strand.process.configs).map(|config| (config.get(Field::Gpu), config.kernel));
    let own: HashSet<_> =
        all.clone().filter(|(_, kernel)| !records.kernel_name(*kernel).starts_with(RUNTIME_PREFIX)).collect();
    if own.is_empty() { all.collect() } else { own }
}
