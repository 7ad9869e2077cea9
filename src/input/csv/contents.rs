//! What one CSV file, or a part of it, holds.

use std::path::Path;

use crate::profile::counter_name::{is_accumulator, name_accumulator};
use crate::profile::store::ids::{CounterId, RecordId};
use crate::profile::store::launch::{Field, Launch};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Timestamp};
use crate::util::collections::packed::Packed;
use crate::util::error::{Error, Result};

#[derive(Default)]
pub struct Contents {
    pub records: Records,
    /// Where each record starts.
    pub(super) lines: Packed,
    pub is_long: bool,
    pub counts_gpus_only: bool,
    pub is_from_rocprofv3: bool,
    pub(super) lacks_line_end: bool,
    pub(super) line_count: u64,
    /// How many rows the fast path read, so that a test can tell that it ran.
    pub(super) skipped_rows: u64,
}

impl Contents {
    #[inline]
    pub(super) fn push(&mut self, launch: &Launch, counters: &[CounterId], values: &[f64], line: u64) -> RecordId {
        self.lines.push(line);
        self.records.push(launch, counters, values)
    }

    pub(super) fn line(&self, record: RecordId) -> u64 {
        self.lines.get(record.index())
    }

    /// Adds the next part of the file. False if the cut between them may have split a launch.
    pub(super) fn append(&mut self, part: Self) -> bool {
        let counters: Vec<CounterId> =
            part.records.counter_names().map(|name| self.records.add_counter(name)).collect();
        let last = self.records.all().next_back();
        let has_more = !part.records.is_empty();
        self.records.append(part.records, &counters);
        self.lines.extend(part.lines.iter().map(|line| self.line_count + line));
        self.line_count += part.line_count;
        self.skipped_rows += part.skipped_rows;
        (self.is_long, self.is_from_rocprofv3) = (part.is_long, part.is_from_rocprofv3);
        self.counts_gpus_only |= part.counts_gpus_only;
        self.lacks_line_end |= part.lacks_line_end;
        let differs_from_next =
            |last: RecordId| self.records.launch(last) != self.records.launch(RecordId::new(last.index() + 1));
        last.filter(|_| has_more).is_none_or(differs_from_next)
    }

    pub(super) fn require_all_ids_or_none(&self, path: &Path) -> Result<()> {
        let records = &self.records;
        let some_have = |wanted| records.configs().any(|config| config.has(Field::DispatchId) == wanted);
        if some_have(true)
            && some_have(false)
            && let Some(record) = records.all().find(|&record| records.id(record).is_none())
        {
            let cause = "this row has no Dispatch_ID, though others do";
            return Err(Error::at(
                path,
                self.line(record),
                cause,
                "fill it in, or delete the row if it is not a dispatch",
            ));
        }
        Ok(())
    }
}

/// A spreadsheet that opens `8.1097E+14` again can save it as `810970000000000`.
pub(super) fn mark_padded_timestamps(records: &mut Records) {
    let is_padded = |timestamp: Timestamp| {
        timestamp.time().is_some_and(|time| time.ns >= 1_000_000_000 && time.ns % 1_000_000 == 0)
    };
    let spans = || records.all().map(|record| records.span(record));
    if spans().all(|span| is_padded(span.start) && is_padded(span.end)) && spans().any(|span| span.start == span.end) {
        records.replace_spans(|_, _| Span { start: Timestamp::Rounded, end: Timestamp::Rounded });
    }
}

/// In a long file the level of an accumulator can differ from launch to launch.
pub fn name_accumulators(records: &mut Records, level: Option<&str>) {
    if !records.counter_names().any(is_accumulator) {
        return;
    }
    records.rename_in_sets(|names| {
        let accumulators = (0..names.len()).filter(|&position| is_accumulator(names[position]));
        accumulators.filter_map(|position| Some((position, name_accumulator(names, position, level)?))).collect()
    });
}
