//! Sorts the records of all files into passes, and those of a pass into processes.

use super::InputFile;
use super::discover::{Layout, csv_stem};
use super::launch::Field;
use super::store::{Record, Store, have_rising_ids};
use crate::support::collections::{HashMap, HashSet, IndexSet, group_by};
use crate::support::error::Warnings;
use crate::support::escape::printable;
use crate::support::wording::list_inline;

/// The records of one process in one pass. No ID occurs twice in it.
pub type Run = Vec<Record>;

pub struct Pass {
    pub runs: Vec<Run>,
    counters: Vec<u32>,
}

pub struct Sorter<'a> {
    pub store: &'a Store,
    pub files: &'a [InputFile],
    pub layout: Layout,
    pub is_multiplexed: bool,
}

impl Sorter<'_> {
    /// `records` has a list for each file.
    pub fn passes(&self, records: Vec<Vec<Record>>, warnings: &mut Warnings) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for (file, records) in self.files.iter().zip(records) {
            if records.is_empty() {
                warnings.push(format!("{} has a header and no dispatches", printable(&file.name)));
                continue;
            }
            // Only rocprofv3 spreads a pass over several files, and a multiplexed run has just one pass.
            let spans_files = self.layout == Layout::FilePerProcess || self.is_multiplexed && file.level.is_none();
            let first_open = if spans_files { 0 } else { passes.len() };
            let mut repeats_a_pass = false;
            for run in self.runs(records, file.is_long) {
                let counters = self.store.union(run.iter().map(|record| record.measurement.set));
                match passes[first_open..].iter_mut().find(|pass| self.is_process_of(pass, &run, &counters)) {
                    Some(pass) => {
                        pass.runs.push(run);
                        if counters.len() > pass.counters.len() {
                            pass.counters = counters;
                        }
                    }
                    None => {
                        repeats_a_pass |= file.level.is_none() && passes.iter().any(|pass| pass.counters == counters);
                        passes.push(Pass { runs: vec![run], counters });
                    }
                }
            }
            if repeats_a_pass {
                warnings.push(format!(
                    "{} repeats the counters of an earlier pass, whose values are used; \
                     if this is another process, put both in one file with a PID column",
                    printable(&file.name)
                ));
            }
        }
        if self.layout == Layout::FilePerProcess {
            passes.iter().for_each(|pass| self.warn_of_unrelated_files(pass, warnings));
        }
        passes
    }

    fn pid(&self, record: &Record) -> Option<u64> {
        self.store.setup(&record.launch).get(Field::Pid)
    }

    fn runs(&self, records: Vec<Record>, is_long: bool) -> Vec<Run> {
        if records[0].launch.id.is_none() {
            return if is_long && !self.is_multiplexed { self.split_unnumbered(records) } else { vec![records] };
        }
        if has_unique_ids(&records) {
            return vec![records];
        }
        let split = |records: Vec<Record>| {
            if has_unique_ids(&records) {
                vec![records]
            } else if self.is_multiplexed || !is_long {
                split_where_an_id_returns(records)
            } else {
                self.split_by_counters(records)
            }
        };
        group_by(records, |record| self.pid(record)).into_values().flat_map(split).collect()
    }

    fn is_process_of(&self, pass: &Pass, run: &Run, counters: &[u32]) -> bool {
        let (first, last) = (&run[0], &pass.runs[pass.runs.len() - 1][0]);
        let in_same_file = first.measurement.file == last.measurement.file;
        if in_same_file && !self.files[first.measurement.file as usize].is_long {
            true
        } else if self.is_multiplexed {
            // A process with few launches does not get through all the sets.
            shared(counters, &pass.counters) == counters.len().min(pass.counters.len())
        } else {
            counters == pass.counters && (!in_same_file || self.pid(first) != self.pid(last))
        }
    }

    /// Tells stacked passes apart by their counters, which holds in any row order and when a
    /// pass lacks a launch. A launch that lacks a few of its pass's counters stays with that pass.
    fn split_by_counters(&self, records: Vec<Record>) -> Vec<Run> {
        #[derive(Default)]
        struct Kind {
            known: Vec<u32>,
            taken: HashSet<Option<u64>>,
            members: Vec<Record>,
        }
        let mut kinds: Vec<Kind> = Vec::new();
        for (set, records) in group_by(records, |record| record.measurement.set) {
            let counters = self.store.union([set]);
            let ids = || records.iter().map(|record| record.launch.id);
            let known = kinds.iter().position(|Kind { known, taken, .. }| {
                let fewest = counters.len().min(known.len());
                (fewest == 0 || 2 * shared(&counters, known) > fewest) && ids().all(|id| !taken.contains(&id))
            });
            let index = known.unwrap_or_else(|| {
                kinds.push(Kind::default());
                kinds.len() - 1
            });
            let Kind { known, taken, members } = &mut kinds[index];
            if counters.len() > known.len() {
                *known = counters;
            }
            taken.extend(ids());
            members.extend(records);
        }
        let split_repeats = |Kind { members: mut records, .. }| {
            records.sort_by_key(|record| record.line);
            let mut seen = HashMap::<Option<u64>, u32>::default();
            group_by(records, |record| *seen.entry(record.launch.id).and_modify(|n| *n += 1).or_default()).into_values()
        };
        kinds.into_iter().flat_map(split_repeats).collect()
    }

    /// Without IDs, stretches of one counter set are passes only if each has the same launches
    /// and repeats one of them: multiplexing would have moved on to the next set.
    fn split_unnumbered(&self, records: Vec<Record>) -> Vec<Run> {
        let stretches: Vec<&[Record]> = records.chunk_by(|a, b| a.measurement.set == b.measurement.set).collect();
        let launches = |stretch: &[Record]| {
            let setups = stretch.iter().map(|record| self.store.setup(&record.launch));
            let mut launches: Vec<_> = setups
                .map(|setup| (setup.kernel, [Field::Grid, Field::Workgroup, Field::Gpu].map(|field| setup.get(field))))
                .collect();
            launches.sort_unstable();
            launches
        };
        let sets: HashSet<u32> = stretches.iter().map(|stretch| stretch[0].measurement.set).collect();
        if stretches.len() > 1 && sets.len() == stretches.len() {
            let first = launches(stretches[0]);
            if first.windows(2).any(|pair| pair[0] == pair[1]) && stretches.iter().all(|other| launches(other) == first)
            {
                return stretches.into_iter().map(<[Record]>::to_vec).collect();
            }
        }
        vec![records]
    }

    /// rocprofv3 names files after the process. Other prefixes suggest runs that were kept side by side.
    fn warn_of_unrelated_files(&self, pass: &Pass, warnings: &mut Warnings) {
        let numbers: IndexSet<u32> = pass.runs.iter().map(|run| run[0].measurement.file).collect();
        let files: Vec<&InputFile> = numbers.iter().map(|&file| &self.files[file as usize]).collect();
        let without_pid = |(file, run): (&InputFile, &Run)| {
            let stem = csv_stem(&file.path).unwrap_or_default();
            let pid = self.pid(&run[0]).map(|pid| pid.to_string());
            let is_whole_prefix = |word: &str| stem == format!("{word}_counter_collection");
            let is_pid =
                |word: &str| Some(word) == pid.as_deref() || is_whole_prefix(word) && word.parse::<u64>().is_ok();
            stem.split('_').filter(|word| !is_pid(word)).collect::<Vec<_>>().join("_")
        };
        let runs = pass.runs.iter().map(|run| (&self.files[run[0].measurement.file as usize], run));
        if files.len() > 1 && runs.map(without_pid).collect::<HashSet<String>>().len() > 1 {
            warnings.push(format!(
                "{} have the same counters and are read as processes of one run; if they are unrelated, pass one file",
                list_inline(files.iter().map(|file| &file.name))
            ));
        }
    }
}

fn has_unique_ids(records: &[Record]) -> bool {
    let mut seen = HashSet::default();
    have_rising_ids(records) || records.iter().all(|record| seen.insert(record.launch.id))
}

fn split_where_an_id_returns(records: Vec<Record>) -> Vec<Run> {
    let (mut seen, mut run) = (HashSet::default(), 0);
    let runs = group_by(records, |record| {
        if !seen.insert(record.launch.id) {
            seen = HashSet::from_iter([record.launch.id]);
            run += 1;
        }
        run
    });
    runs.into_values().collect()
}

/// How many counters two sorted lists have in common.
pub fn shared(left: &[u32], right: &[u32]) -> usize {
    left.iter().filter(|counter| right.binary_search(counter).is_ok()).count()
}
