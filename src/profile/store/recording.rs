//! What a source hands over: records, and the passes and processes that they belong to.

use std::ops::Range;

use strum::{EnumString, VariantNames};

use crate::profile::annotations::Annotations;
use crate::profile::counter_name::Spellings;
use crate::profile::store::ids::{ConfigId, CounterId, FileId, RecordId};
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::records::Records;

/// One execution of the job, with one choice of counters.
pub struct Pass {
    pub processes: Vec<Process>,
}

/// What one process launched in one pass. No ID occurs twice in it.
pub struct Process {
    pub file: FileId,
    pub key: ProcessKey,
    /// From its rows, or else from the name of its file.
    pub pid: Option<u64>,
    /// Which of the workloads that `--ranks` reads as one job it belongs to.
    pub rank: u32,
    /// Its file's path without the pass, if it has the file to itself.
    pub label: Option<String>,
    /// In file order. There is at least one.
    pub records: Vec<RecordId>,
    /// Those of its records.
    pub configs: Vec<ConfigId>,
}

/// The records that came from one file.
pub(crate) struct FileRecords {
    pub range: Range<RecordId>,
    /// For a side file, the level counter that it is named after.
    pub level: Option<&'static str>,
}

#[derive(Default)]
pub struct Recording {
    pub(crate) records: Records,
    pub annotations: Annotations,
    pub(crate) spellings: Spellings,
    pub(crate) files: Vec<FileRecords>,
    /// In the order in which they win.
    pub passes: Vec<Pass>,
    /// `None` if neither the workload nor the user has named one.
    pub policy: Option<Policy>,
    /// Whether the job gave the ranks their numbers. Otherwise they only count folders or files.
    pub has_numbered_ranks: bool,
    pub joins_by_kernel_only: bool,
    /// With several chips, a launch must not be joined with one on another GPU even as a guess.
    pub always_joins_on_gpu: bool,
    /// Whether the profiler has added up each counter's instances, so that `X` is `X_sum`.
    pub is_from_rocprofv3: bool,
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

    /// The records of each file.
    pub fn files(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = RecordId> + Clone> {
        self.files.iter().map(|file| (file.range.start.index()..file.range.end.index()).map(RecordId::new))
    }

    /// In any letter case.
    pub fn find_counter(&self, name: &str) -> Option<CounterId> {
        self.spellings.find(&self.records, name)
    }

    pub fn is_multiplexed(&self) -> bool {
        self.policy.is_some_and(|policy| policy != Policy::Off)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Policy {
    Kernel,
    KernelLaunchParams,
    Off,
}
