//! Sorts the processes of all files into passes: by what the layout says, else by what the rows say.

use std::path::PathBuf;

use crate::input::discover::names;
use crate::input::file::{DataFile, Layout};
use crate::input::passes::process_trace::ProcessTrace;
use crate::input::warning::InputWarning;
use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::records::shared;
use crate::profile::store::timestamp::Time;
use crate::util::collections::{HashMap, HashSet, IndexSet};

#[derive(Default)]
struct Sorter<'a> {
    passes: Vec<Vec<ProcessTrace<'a>>>,
    /// The counters of each pass.
    counters: Vec<Vec<CounterId>>,
    by_folder: HashMap<(u32, usize), usize>,
    by_counters: HashMap<Vec<CounterId>, Vec<usize>>,
    /// The last pass that got each counter.
    by_counter: HashMap<CounterId, usize>,
    /// What a copy of a file would repeat: the folder, the process, its times and its pass.
    seen: HashSet<(PathBuf, ProcessKey, (Time, Time), usize)>,
    is_multiplexed: bool,
    as_ranks: bool,
}

/// The passes of one rank, in the order in which they win. With `as_ranks`, alike files are always processes.
pub fn into_passes<'a>(
    traces: Vec<ProcessTrace<'a>>,
    is_multiplexed: bool,
    as_ranks: bool,
    warnings: &mut Vec<InputWarning>,
) -> Vec<Vec<ProcessTrace<'a>>> {
    let mut sorter = Sorter { is_multiplexed, as_ranks, ..Sorter::default() };
    let mut last = None;
    for trace in traces {
        let same_file = last.filter(|&(file, _)| file == trace.process.file && trace.is_files_only_pass);
        let pass = same_file.map(|(_, pass)| pass).or_else(|| sorter.find(&trace));
        if pass.is_none() {
            warnings.extend(sorter.repeated_by(&trace).map(|earlier| repeat_warning(earlier, &trace)));
        }
        last = Some((trace.process.file, sorter.add(trace, pass)));
    }
    if !as_ranks {
        warnings.extend(sorter.passes.iter().filter_map(|pass| unrelated_files(pass)));
    }
    sorter.passes
}

impl<'a> Sorter<'a> {
    fn find(&self, trace: &ProcessTrace) -> Option<usize> {
        let is_no_copy = |&pass: &usize| fingerprint(trace, pass).is_none_or(|trace| !self.seen.contains(&trace));
        if let Some(folder) = trace.file.found.pass {
            return self.by_folder.get(&(folder, trace.turn)).copied().filter(is_no_copy);
        }
        if self.is_multiplexed {
            // There is one pass, but a process with few launches does not get through all its sets.
            let fits = |known: &Vec<CounterId>| shared(&trace.counters, known) == trace.counters.len().min(known.len());
            return self.counters.iter().position(fits).filter(|_| trace.file.found.level.is_none()).filter(is_no_copy);
        }
        let alike = self.by_counters.get(&trace.counters)?.iter().copied();
        alike.filter(is_no_copy).find(|&pass| self.passes[pass].last().is_some_and(|last| self.is_beside(last, trace)))
    }

    /// Whether two traces with the same counters are two processes, and not one pass measured again.
    fn is_beside(&self, earlier: &ProcessTrace, trace: &ProcessTrace) -> bool {
        let is_other_process = earlier.process.key != trace.process.key;
        if earlier.process.file == trace.process.file {
            return is_other_process;
        }
        let found = &trace.file.found;
        found.layout == Layout::FilePerProcess
            || found.level.is_none() && (self.as_ranks || is_other_process && earlier.overlaps(trace))
    }

    /// A process of an earlier pass that has all its counters, so that its values would go unused.
    fn repeated_by(&self, trace: &ProcessTrace) -> Option<&ProcessTrace<'a>> {
        let has_all = |&&pass: &&usize| shared(&trace.counters, &self.counters[pass]) == trace.counters.len();
        let alike = self.by_counters.get(&trace.counters).and_then(|passes| passes.first());
        let pass = alike.or_else(|| self.by_counter.get(trace.counters.first()?).filter(has_all))?;
        self.passes[*pass].first().filter(|_| trace.file.found.level.is_none())
    }

    fn add(&mut self, trace: ProcessTrace<'a>, pass: Option<usize>) -> usize {
        let pass = pass.unwrap_or_else(|| {
            self.by_counters.entry(trace.counters.clone()).or_default().push(self.passes.len());
            self.passes.push(Vec::new());
            self.counters.push(Vec::new());
            self.passes.len() - 1
        });
        if let Some(folder) = trace.file.found.pass {
            self.by_folder.entry((folder, trace.turn)).or_insert(pass);
        }
        if trace.counters.len() > self.counters[pass].len() {
            self.by_counter.extend(trace.counters.iter().map(|&counter| (counter, pass)));
            self.counters[pass].clone_from(&trace.counters);
        }
        self.seen.extend(fingerprint(&trace, pass));
        self.passes[pass].push(trace);
        pass
    }
}

/// A profiler that was asked for the same counters twice numbers both passes. Other files come from two runs or ranks.
fn repeat_warning(earlier: &ProcessTrace, trace: &ProcessTrace) -> InputWarning {
    let first = &earlier.file.found;
    let second = &trace.file.found;
    let is_numbered = |file: &DataFile| file.pass.is_some() || file.name.contains("pmc_perf_");
    if earlier.process.file == trace.process.file || is_numbered(first) && is_numbered(second) {
        InputWarning::RepeatedPass(second.name.clone())
    } else {
        InputWarning::RepeatedRun { first: first.name.clone(), second: second.name.clone() }
    }
}

fn fingerprint(trace: &ProcessTrace, pass: usize) -> Option<(PathBuf, ProcessKey, (Time, Time), usize)> {
    let owner = Some(trace.process.key).filter(|owner| owner.is_known())?;
    Some((trace.file.found.path.parent()?.to_owned(), owner, trace.period?, pass))
}

/// rocprofv3 names files after the process. Other prefixes, at other times, suggest runs that were kept side by side.
fn unrelated_files(pass: &[ProcessTrace]) -> Option<InputWarning> {
    let without_pid = |trace: &ProcessTrace| names::without_pid(&trace.file.found.path, trace.process.key.pid);
    let is_unrelated = |pair: &[ProcessTrace]| {
        let is_rank = pair[0].process.key != pair[1].process.key && pair[0].overlaps(&pair[1]);
        pair[0].process.file != pair[1].process.file && without_pid(&pair[0]) != without_pid(&pair[1]) && !is_rank
    };
    let found = &pass[0].file.found;
    let names = || pass.iter().map(|trace| trace.file.found.name.clone()).collect::<IndexSet<_>>();
    (found.layout == Layout::FilePerProcess && found.pass.is_none() && pass.windows(2).any(is_unrelated))
        .then(|| InputWarning::UnrelatedFiles(names().into_iter().collect()))
}
