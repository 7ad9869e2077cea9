//! Sorts the processes of all files into passes: by what the layout says, else by what the rows say.

use std::path::PathBuf;

use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::records::shared;
use crate::profile::store::timestamp::Time;
use crate::source::names;
use crate::source::strand::Strand;
use crate::source::warning::SourceWarning;
use crate::source::workload::Layout;
use crate::util::collections::{HashMap, HashSet, IndexSet};

#[derive(Default)]
struct Sorter<'a> {
    passes: Vec<Vec<Strand<'a>>>,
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
pub fn sort<'a>(
    strands: Vec<Strand<'a>>,
    is_multiplexed: bool,
    as_ranks: bool,
    warnings: &mut Vec<SourceWarning>,
) -> Vec<Vec<Strand<'a>>> {
    let mut sorter = Sorter { is_multiplexed, as_ranks, ..Sorter::default() };
    let mut last = None;
    for strand in strands {
        let same_file = last.filter(|&(file, _)| file == strand.process.file && strand.is_files_only_pass);
        let pass = same_file.map(|(_, pass)| pass).or_else(|| sorter.find(&strand));
        if pass.is_none() && sorter.only_repeats(&strand) {
            warnings.push(SourceWarning::RepeatedPass(strand.file.found.name.clone()));
        }
        last = Some((strand.process.file, sorter.add(strand, pass)));
    }
    if !as_ranks {
        warnings.extend(sorter.passes.iter().filter_map(|pass| unrelated_files(pass)));
    }
    sorter.passes
}

impl<'a> Sorter<'a> {
    fn find(&self, strand: &Strand) -> Option<usize> {
        let is_no_copy = |&pass: &usize| trace_of(strand, pass).is_none_or(|trace| !self.seen.contains(&trace));
        if let Some(folder) = strand.file.found.pass {
            return self.by_folder.get(&(folder, strand.turn)).copied().filter(is_no_copy);
        }
        if self.is_multiplexed {
            // There is one pass, but a process with few launches does not get through all its sets.
            let fits =
                |known: &Vec<CounterId>| shared(&strand.counters, known) == strand.counters.len().min(known.len());
            return self
                .counters
                .iter()
                .position(fits)
                .filter(|_| strand.file.found.level.is_none())
                .filter(is_no_copy);
        }
        let alike = self.by_counters.get(&strand.counters)?.iter().copied();
        alike.filter(is_no_copy).find(|&pass| self.passes[pass].last().is_some_and(|last| self.is_beside(last, strand)))
    }

    /// Whether two strands with the same counters are two processes, and not one pass measured again.
    fn is_beside(&self, earlier: &Strand, strand: &Strand) -> bool {
        let is_other_process = earlier.process.key != strand.process.key;
        if earlier.process.file == strand.process.file {
            return is_other_process;
        }
        let found = &strand.file.found;
        found.layout == Layout::FilePerProcess
            || found.level.is_none() && (self.as_ranks || is_other_process && overlap(earlier, strand))
    }

    /// Whether an earlier pass has all its counters, so that its values would go unused.
    fn only_repeats(&self, strand: &Strand) -> bool {
        let has_all = |&pass: &usize| shared(&strand.counters, &self.counters[pass]) == strand.counters.len();
        let is_repeat = self.by_counters.contains_key(&strand.counters)
            || strand.counters.first().and_then(|counter| self.by_counter.get(counter)).is_some_and(has_all);
        is_repeat && strand.file.found.level.is_none()
    }

    fn add(&mut self, strand: Strand<'a>, pass: Option<usize>) -> usize {
        let pass = pass.unwrap_or_else(|| {
            self.by_counters.entry(strand.counters.clone()).or_default().push(self.passes.len());
            self.passes.push(Vec::new());
            self.counters.push(Vec::new());
            self.passes.len() - 1
        });
        if let Some(folder) = strand.file.found.pass {
            self.by_folder.entry((folder, strand.turn)).or_insert(pass);
        }
        if strand.counters.len() > self.counters[pass].len() {
            self.by_counter.extend(strand.counters.iter().map(|&counter| (counter, pass)));
            self.counters[pass].clone_from(&strand.counters);
        }
        self.seen.extend(trace_of(&strand, pass));
        self.passes[pass].push(strand);
        pass
    }
}

fn trace_of(strand: &Strand, pass: usize) -> Option<(PathBuf, ProcessKey, (Time, Time), usize)> {
    let owner = Some(strand.process.key).filter(|owner| owner.is_known())?;
    Some((strand.file.found.path.parent()?.to_owned(), owner, strand.period?, pass))
}

fn overlap(left: &Strand, right: &Strand) -> bool {
    left.period.zip(right.period).is_some_and(|(left, right)| left.0 <= right.1 && right.0 <= left.1)
}

/// rocprofv3 names files after the process. Other prefixes, at other times, suggest runs that were kept side by side.
fn unrelated_files(pass: &[Strand]) -> Option<SourceWarning> {
    let without_pid = |strand: &Strand| names::without_pid(&strand.file.found.path, strand.process.key.pid);
    let is_unrelated = |pair: &[Strand]| {
        let is_rank = pair[0].process.key != pair[1].process.key && overlap(&pair[0], &pair[1]);
        pair[0].process.file != pair[1].process.file && without_pid(&pair[0]) != without_pid(&pair[1]) && !is_rank
    };
    let found = &pass[0].file.found;
    let names = || pass.iter().map(|strand| strand.file.found.name.clone()).collect::<IndexSet<_>>();
    (found.layout == Layout::FilePerProcess && found.pass.is_none() && pass.windows(2).any(is_unrelated))
        .then(|| SourceWarning::UnrelatedFiles(names().into_iter().collect()))
}
