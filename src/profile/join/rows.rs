//! The rows of the joined table while the passes are being matched.

use crate::profile::store::ids::{ProcessId, RecordId};
use crate::profile::store::recording::Pass;
use crate::util::collections::packed::Packed;

/// The dispatches found so far.
#[derive(Default)]
pub(super) struct Rows {
    /// The record of the first pass that has each.
    pub heads: Vec<RecordId>,
    pub processes: Packed,
}

impl Rows {
    pub fn add(&mut self, process: ProcessId, record: RecordId) -> u32 {
        self.heads.push(record);
        self.processes.push(process.index() as u64);
        self.heads.len() as u32 - 1
    }

    pub fn add_all(&mut self, process: ProcessId, records: &[RecordId]) {
        self.heads.extend_from_slice(records);
        self.processes.extend(records.iter().map(|_| process.index() as u64));
    }

    pub fn process(&self, row: usize) -> ProcessId {
        ProcessId::new(self.processes.get(row) as usize)
    }
}

/// Each record of a pass with the position of its process.
pub(super) fn records_in(pass: &Pass) -> impl Iterator<Item = (usize, RecordId)> + Clone {
    let processes = pass.processes.iter().enumerate();
    processes.flat_map(|(index, process)| process.records.iter().map(move |&record| (index, record)))
}
