//! What a source hands over: records, and the passes and processes that they belong to.

use std::ops::Range;

use super::counter_name::Spellings;
use super::ids::{FileId, RecordId};
use super::multiplex::Policy;
use super::records::Records;

/// One execution of the job, with one choice of counters.
pub struct Pass {
    pub processes: Vec<Process>,
}

/// What one process launched in one pass. No ID occurs twice in it.
pub struct Process {
    pub file: FileId,
    /// In file order. There is at least one.
    pub records: Vec<RecordId>,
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
