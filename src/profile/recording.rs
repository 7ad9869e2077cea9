//! What a source hands over: records, and the passes and processes that they belong to.

use std::ops::Range;

use crate::profile::counter_name::Spellings;
use crate::profile::ids::{FileId, RecordId, SetupId};
use crate::profile::launch::{Field, Setup};
use crate::profile::multiplex::Policy;
use crate::profile::records::Records;

/// One execution of the job, with one choice of counters.
pub struct Pass {
    pub processes: Vec<Process>,
}

/// What one process launched in one pass. No ID occurs twice in it.
pub struct Process {
    pub file: FileId,
    pub owner: Owner,
    /// Which of the workloads that `--ranks` reads as one job it belongs to.
    pub rank: u32,
    /// Its file's path without the pass, if it has the file to itself.
    pub label: Option<String>,
    /// In file order. There is at least one.
    pub records: Vec<RecordId>,
    /// Those of its records.
    pub setups: Vec<SetupId>,
}

/// What tells processes apart, as far as it was recorded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    pub guid: Option<u64>,
    pub pid: Option<u64>,
}

impl Owner {
    pub fn of(setup: &Setup) -> Self {
        Self { guid: setup.get(Field::Guid), pid: setup.get(Field::Pid) }
    }

    pub fn is_known(self) -> bool {
        self != Self::default()
    }
}

/// The records that came from one file.
pub(super) struct FileRecords {
    pub range: Range<RecordId>,
    /// For a side file, the level counter that it is named after.
    pub level: Option<&'static str>,
}

#[derive(Default)]
pub struct Recording {
    pub(super) records: Records,
    pub(super) spellings: Spellings,
    pub(super) files: Vec<FileRecords>,
    /// In the order in which they win.
    pub passes: Vec<Pass>,
    /// `None` if neither the workload nor the user has named one.
    pub policy: Option<Policy>,
    pub joins_by_kernel_only: bool,
    /// With several chips, a launch must not be joined with one on another GPU even as a guess.
    pub always_joins_on_gpu: bool,
    /// Whether the profiler has added up each counter's instances, so that `X` is `X_sum`.
    pub has_summed_instances: bool,
}

impl Recording {
    /// Takes over the records of the next file.
    pub fn add_file(&mut self, records: Records, level: Option<&'static str>) {
        let counters = self.spellings.register(&mut self.records, &records);
        let start = RecordId::new(self.records.len());
        self.records.append(records, &counters);
        self.files.push(FileRecords { range: start..RecordId::new(self.records.len()), level });
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    pub fn records_of(&self, file: FileId) -> Vec<RecordId> {
        let range = &self.files[file.index()].range;
        (range.start.index()..range.end.index()).map(RecordId::new).collect()
    }

    pub fn is_multiplexed(&self) -> bool {
        self.policy.is_some_and(|policy| policy != Policy::Off)
    }
}
