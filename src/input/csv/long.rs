//! Long files: a row per launch and counter.
//!
//! The rows of a launch differ only in two cells, and launches list their counters in the same
//! order. So after a row has been read in full, the next is first compared with the bytes that
//! are expected. A launch's first row is looked up in the row cache. Any surprise sends a row to the
//! full reading, which has all the checks.

use crate::input::csv::columns::{LaunchColumns, too_many_counters};
use crate::input::csv::contents::Contents;
use crate::input::csv::row_cache::{Places, RowCache, after, is_one_line};
use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::Launch;
use crate::profile::store::records::MAX_COUNTERS;
use crate::util::collections::HashMap;
use crate::util::csv::number;
use crate::util::csv::row::Row;
use crate::util::csv::table::Table;
use crate::util::error::Result;

/// `name` and `value` are the columns `Counter_Name` and `Counter_Value`.
pub fn read(
    table: &mut Table,
    columns: &mut LaunchColumns,
    [name, value]: [usize; 2],
    skips: bool,
) -> Result<Contents> {
    let can_skip = skips && value == name + 1;
    let cache = || RowCache::new(&table.header, columns, [value].into_iter());
    let mut cache = can_skip.then(cache).unwrap_or_default();
    let path = table.header.path.clone();
    let mut reader = Reader::default();
    let mut last_row = Vec::new();
    while let Some(row) = table.next_row()? {
        let launch = columns.read(&row, &mut reader.contents.records)?;
        let counter = reader.counter(&row, name)?;
        if reader.counters.len() > MAX_COUNTERS {
            return Err(too_many_counters(&path, row.line));
        }
        reader.add(&launch, counter, row.number(value)?, row.line);
        if can_skip && is_one_line(row.cells.bytes) {
            cache.learn(row.cells.bytes, &launch);
            row.cells.bytes.clone_into(&mut last_row);
            let name = row.cells.span(name).start;
            let value = row.cells.span(value);
            reader.learn_cell(counter, &last_row[name..value.start]);
            let pattern = Pattern { before: &last_row[..name], after: &last_row[value.end..] };
            let (length, lines) = reader.read_known(table.unread(), pattern, &mut cache, table.line());
            table.skip(length, lines);
            reader.contents.skipped_rows += lines;
        }
    }
    reader.close_launch();
    Ok(reader.contents)
}

/// The bytes of a row before its counter name and after its value.
#[derive(Clone, Copy)]
struct Pattern<'a> {
    before: &'a [u8],
    after: &'a [u8],
}

impl Pattern<'_> {
    /// The value and the length of the row at the start of `bytes`, if it fits.
    #[inline]
    fn matches(self, bytes: &[u8], name_cell: &[u8]) -> Option<(f64, usize)> {
        let rest = after(after(bytes, self.before)?, name_cell)?;
        let (value, length) = number::leading(rest)?;
        Some((value, bytes.len() - after(&rest[length..], self.after)?.len()))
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
    by_cell: HashMap<Vec<u8>, CounterId>,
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

    fn learn_cell(&mut self, counter: CounterId, cell: &[u8]) {
        if self.counters[counter.index()].cell != cell {
            cell.clone_into(&mut self.counters[counter.index()].cell);
            self.by_cell.insert(cell.to_vec(), counter);
        }
    }

    #[inline(always)]
    fn add(&mut self, launch: &Launch, counter: CounterId, value: Option<f64>, line: u64) {
        self.counters[self.last_counter.index()].next = counter;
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

    /// Reads the rows at the start of `bytes` that need no full reading: their length and number.
    fn read_known<'a>(
        &mut self,
        bytes: &'a [u8],
        mut pattern: Pattern<'a>,
        cache: &mut RowCache,
        line: u64,
    ) -> (usize, u64) {
        let mut at = 0;
        let mut lines = 0;
        loop {
            let rest = &bytes[at..];
            let expected = self.counters[self.last_counter.index()].next;
            let cell = &self.counters[expected.index()].cell;
            // A counter that comes again mostly starts the next launch, and `add` sees to the rest.
            let is_due = !self.has_named(expected) && !cell.is_empty();
            if let Some((value, length)) = is_due.then(|| pattern.matches(rest, cell)).flatten() {
                self.add_to_open(expected, Some(value));
                at += length;
            } else if let Some((launch, Places { name, value_end, length })) = cache.read(rest) {
                let name_cell = &rest[name.clone()];
                let value = cache.values[0];
                let Some(counter) = after(name_cell, cell)
                    .filter(|more| more.is_empty())
                    .map(|_| expected)
                    .or_else(|| self.by_cell.get(name_cell).copied())
                else {
                    return (at, lines);
                };
                pattern = Pattern { before: &rest[..name.start], after: &rest[value_end..length] };
                self.add(&launch, counter, Some(value).filter(|value| !value.is_nan()), line + lines);
                at += length;
            } else {
                return (at, lines);
            }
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
