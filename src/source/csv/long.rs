//! Long files: a row per launch and counter.
//!
//! The rows of a launch differ only in two cells, and launches list their counters in the same
//! order. So after a row has been read in full, the next is first compared with the bytes that
//! are expected. Any surprise sends it to the full reading, which has all the checks.

use super::columns::LaunchColumns;
use super::contents::Contents;
use super::too_many_counters;
use crate::profile::ids::CounterId;
use crate::profile::launch::Launch;
use crate::profile::records::MAX_COUNTERS;
use crate::support::error::Result;
use crate::support::table::{Row, Table, number};

/// Longer rows are always read in full, so the short cut cannot pass the limit on a row's size.
const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_NUMBER_BYTES: usize = 40;

/// `name` and `value` are the columns `Counter_Name` and `Counter_Value`.
pub fn read(
    table: &mut Table,
    columns: &mut LaunchColumns,
    [name, value]: [usize; 2],
    skips: bool,
) -> Result<Contents> {
    let can_skip = skips && table.header.delimiter == b',' && value == name + 1;
    let path = table.header.path.clone();
    let (mut reader, mut pattern) = (Reader::default(), Pattern::default());
    while let Some(row) = table.next_row()? {
        let launch = columns.read(&row, &mut reader.contents.records)?;
        let counter = reader.counter(&row, name)?;
        if reader.counters.len() > MAX_COUNTERS {
            return Err(too_many_counters(&path, row.line));
        }
        reader.learn_order(counter);
        reader.add(&launch, counter, row.number(value)?, row.line);
        if can_skip && pattern.learn(&row, name, &mut reader.counters[counter.index()].cell) {
            let (length, lines) = reader.read_expected(table.unread(), &pattern, &launch, table.line());
            table.skip(length, lines);
            reader.contents.skipped_rows += lines;
        }
    }
    reader.close_launch();
    Ok(reader.contents)
}

/// The bytes of a row before its counter name and after its value.
#[derive(Default)]
struct Pattern {
    before: Vec<u8>,
    after: Vec<u8>,
}

impl Pattern {
    /// False if the row is not a single, ordinary line.
    fn learn(&mut self, row: &Row, name: usize, name_cell: &mut Vec<u8>) -> bool {
        let bytes = row.cells.bytes;
        if bytes.len() > MAX_PATTERN_BYTES || memchr::memchr(b'\n', bytes) != Some(bytes.len() - 1) {
            return false;
        }
        let (start, value) = (row.cells.span(name).start, row.cells.span(name + 1));
        bytes[..start].clone_into(&mut self.before);
        bytes[start..value.start].clone_into(name_cell);
        bytes[value.end..].clone_into(&mut self.after);
        true
    }

    /// The value and the length of the row at the start of `bytes`, if it fits.
    #[inline]
    fn matches(&self, bytes: &[u8], name_cell: &[u8]) -> Option<(f64, usize)> {
        let rest = bytes.strip_prefix(self.before.as_slice())?.strip_prefix(name_cell)?;
        let rest = &rest[..rest.len().min(MAX_NUMBER_BYTES + self.after.len())];
        let ends_row = |length: usize| match self.after.as_slice() {
            [only] => rest.get(length) == Some(only),
            after => rest[length..].starts_with(after),
        };
        let (value, length) = number::leading_count(rest).filter(|&(_, length)| ends_row(length)).or_else(|| {
            let length =
                rest.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))?;
            Some((number::finite(&rest[..length]).filter(|_| ends_row(length))?, length))
        })?;
        Some((value, self.before.len() + name_cell.len() + length + self.after.len()))
    }
}

#[derive(Default)]
struct Counter {
    /// The name as written, with the comma after it. Empty until a pattern has shown it.
    cell: Vec<u8>,
    /// The counter that came after it the last time.
    next: CounterId,
    /// One more than the number of the last record that named it.
    seen_in: usize,
}

#[derive(Default)]
struct Reader {
    contents: Contents,
    counters: Vec<Counter>,
    last_counter: CounterId,
    /// The launch that is being read, and its first line.
    open: Option<(Launch, u64)>,
    measured: Vec<CounterId>,
    values: Vec<f64>,
}

impl Reader {
    fn counter(&mut self, row: &Row, column: usize) -> Result<CounterId> {
        let name = row.cells.text(column);
        if name.trim().is_empty() {
            return Err(row.error(column, "the cell is empty", "name the counter, or delete the row"));
        }
        let counter = self.contents.records.add_counter(name.trim());
        self.counters.resize_with(self.contents.records.counter_names().len(), Counter::default);
        Ok(counter)
    }

    fn learn_order(&mut self, counter: CounterId) {
        self.counters[self.last_counter.index()].next = counter;
    }

    fn add(&mut self, launch: &Launch, counter: CounterId, value: Option<f64>, line: u64) {
        if self.has_named(counter) || self.open.as_ref().is_none_or(|(open, _)| open != launch) {
            self.close_launch();
            self.open = Some((*launch, line));
        }
        self.add_to_open(counter, value);
    }

    #[inline]
    fn has_named(&self, counter: CounterId) -> bool {
        self.counters[counter.index()].seen_in > self.contents.records.len()
    }

    #[inline]
    fn add_to_open(&mut self, counter: CounterId, value: Option<f64>) {
        self.counters[counter.index()].seen_in = self.contents.records.len() + 1;
        self.last_counter = counter;
        if let Some(value) = value {
            self.measured.push(counter);
            self.values.push(value);
        }
    }

    /// Reads the rows at the start of `bytes` that are as expected: their length and number.
    fn read_expected(&mut self, bytes: &[u8], pattern: &Pattern, launch: &Launch, line: u64) -> (usize, u64) {
        let (mut at, mut lines) = (0, 0);
        loop {
            let counter = self.counters[self.last_counter.index()].next;
            let cell = &self.counters[counter.index()].cell;
            let Some((value, length)) = pattern.matches(&bytes[at..], cell).filter(|_| !cell.is_empty()) else {
                return (at, lines);
            };
            if self.has_named(counter) {
                self.add(launch, counter, Some(value), line + lines);
            } else {
                self.add_to_open(counter, Some(value));
            }
            at += length;
            lines += 1;
        }
    }

    fn close_launch(&mut self) {
        let Some((launch, line)) = self.open.take() else { return };
        self.contents.push(&launch, &self.measured, &self.values, line);
        self.measured.clear();
        self.values.clear();
    }
}
