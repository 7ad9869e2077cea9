//! Tells whether the files that are not read are copies of those that are. Any other may be the run that the user means.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::input::discover::folder::Listing;
use crate::input::file::{DataFile, Layout};
use crate::input::foreign::Foreign;
use crate::input::formats::{Recognized, is_profile, read_records, recognize};
use crate::input::stale::value_key;
use crate::input::warning::InputWarning;
use crate::input::workload::InputFile;
use crate::profile::store::ids::{CounterId, RecordId};
use crate::profile::store::recording::Recording;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Time};
use crate::util::collections::HashSet;
use crate::util::parallel;
use crate::util::paths::{file_name, relative};
use crate::util::progress::Parallelism;

/// How a file that is not read relates to those that are.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Copy,
    /// It is of the same run, and also has this many dispatches that the profiler did not count.
    Superset(usize),
    /// It is of another run, has more than the file that is read, or cannot be read itself.
    Other,
}

type Times = (Time, Time);

/// What has been read, ready for looking dispatches up.
pub struct Originals<'a> {
    records: &'a Records,
    /// Sorted. No two runs have a dispatch with the same start and end to the nanosecond.
    times: Vec<Times>,
}

impl<'a> Originals<'a> {
    pub fn new(records: &'a Records, originals: impl Iterator<Item = RecordId>) -> Self {
        let mut times: Vec<Times> = originals.filter_map(|record| records.span(record).times()).collect();
        times.sort_unstable();
        Self { records, times }
    }

    pub fn has(&self, span: Span) -> bool {
        span.times().is_some_and(|times| self.times.binary_search(&times).is_ok())
    }

    fn overlap(&self, (start, end): Times) -> bool {
        self.times.get(self.times.partition_point(|times| times.0 < start)).is_some_and(|first| first.0 <= end)
    }
}

/// `files` are those of `recording`.
pub fn check(
    passed_over: &[PathBuf],
    folder: &Path,
    recording: &Recording,
    files: &[InputFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) {
    let supplied: HashSet<&PathBuf> = files.iter().filter_map(|file| file.found.trace.as_ref()).collect();
    let paths: Vec<&PathBuf> = passed_over.iter().filter(|path| !supplied.contains(path) && is_profile(path)).collect();
    if paths.is_empty() {
        return;
    }
    let records = recording.records();
    let comparer = Comparer {
        originals: Originals::new(records, records.all()),
        recording,
        // AMD's join replaces the times of a pass by those of another, or by their mean.
        has_own_times: files[0].is_long || files[0].found.layout != Layout::Joined,
        values: OnceLock::new(),
    };
    let one_thread = Parallelism { threads: 1, meter: None };
    let relations = parallel::map(parallelism.threads, &paths, |path| comparer.relation(path, one_thread));
    let mut others = Vec::new();
    for (path, relation) in paths.into_iter().zip(relations) {
        match relation {
            Relation::Copy => {}
            Relation::Superset(dispatches) => {
                warnings.push(InputWarning::LeftOut { file: relative(path, folder), dispatches })
            }
            Relation::Other => others.push(relative(path, folder)),
        }
    }
    if !others.is_empty() {
        warnings.push(InputWarning::NotCopies(others));
    }
}

struct Comparer<'a> {
    originals: Originals<'a>,
    recording: &'a Recording,
    has_own_times: bool,
    /// Each counter with each of its values. Only files without comparable times need them.
    values: OnceLock<HashSet<(CounterId, u64)>>,
}

impl Comparer<'_> {
    fn relation(&self, path: &Path, parallelism: Parallelism) -> Relation {
        let format = match recognize(path) {
            Ok(Some(Recognized::Foreign(foreign))) => return self.relation_of_foreign(path, &foreign),
            Ok(Some(recognized)) => recognized.format().ok(),
            _ => None,
        };
        let file = format.map(|format| DataFile::new(Path::new(""), path.to_owned(), Layout::SingleFile, format));
        let records = file.and_then(|file| read_records(&file, parallelism, &mut Vec::new()).ok());
        records.map_or(Relation::Other, |records| self.relation_of_records(&records))
    }

    /// We cannot read its dispatches, but rocprofv3 writes all the formats of a process at once and under one name.
    fn relation_of_foreign(&self, path: &Path, foreign: &Foreign) -> Relation {
        let name = file_name(path).to_lowercase();
        let prefix = name.rsplit_once("results.").map(|(prefix, _)| prefix);
        let beside = Listing::of(path.parent().unwrap_or(path));
        let endings = ["agent_info.csv", "counter_collection.csv", "kernel_trace.csv", "results.db"];
        let has_sibling = |prefix| endings.iter().any(|ending| beside.find(&format!("{prefix}{ending}")).is_some());
        let is_copy = match foreign.period.filter(|_| !self.originals.times.is_empty()) {
            Some(period) => self.originals.overlap(period),
            None => prefix.is_some_and(has_sibling),
        };
        if is_copy { Relation::Copy } else { Relation::Other }
    }

    fn relation_of_records(&self, other: &Records) -> Relation {
        let counters = other.union(other.all().map(|record| other.set(record)));
        if counters.iter().any(|&counter| self.recording.find_counter(other.counter_name(counter)).is_none()) {
            return Relation::Other;
        }
        let is_timed = |record: &RecordId| other.span(*record).times().is_some();
        let unknown: Vec<RecordId> =
            other.all().filter(is_timed).filter(|&record| !self.originals.has(other.span(record))).collect();
        let can_compare_times = other.all().any(|record| is_timed(&record)) && !self.originals.times.is_empty();
        let goes_by_values = !(counters.is_empty() || can_compare_times && self.has_own_times);
        if other.is_empty() || can_compare_times && unknown.is_empty() {
            Relation::Copy
        } else if counters.is_empty() && self.has_a_counter_file(other) {
            Relation::Superset(unknown.len())
        } else if goes_by_values && self.has_values_of(other) {
            Relation::Copy
        } else {
            Relation::Other
        }
    }

    /// Whether a trace has all the dispatches of one of the counter files. A kernel filter limits only the counters.
    fn has_a_counter_file(&self, trace: &Records) -> bool {
        let records = self.originals.records;
        let traced = Originals::new(trace, trace.all());
        let is_in_trace = |record| traced.has(records.span(record)) && records.pairs(record).next().is_some();
        self.recording.files().any(|file| file.len() > 0 && file.clone().all(is_in_trace))
    }

    fn has_values_of(&self, other: &Records) -> bool {
        let records = self.originals.records;
        let pairs = records.all().flat_map(|record| records.pairs(record));
        let values = self.values.get_or_init(|| pairs.map(|(counter, value)| (counter, value_key(value))).collect());
        let ids: Vec<_> = other.counter_names().map(|name| self.recording.find_counter(name)).collect();
        let is_known = |(counter, value): (CounterId, f64)| {
            ids[counter.index()].is_some_and(|id| values.contains(&(id, value_key(value))))
        };
        other.len() <= records.len() && other.all().flat_map(|record| other.pairs(record)).all(is_known)
    }
}
