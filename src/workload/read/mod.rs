//! Reads counter files into records, each file on its own.

pub mod columns;
mod long;
mod parts;
mod scattered;
#[cfg(test)]
mod tests;
mod wide;

use std::path::Path;

use super::counter_name::{is_accumulator, name_accumulator};
use super::discover::CounterFile;
use super::store::{MAX_COUNTERS, Record, Store};
use super::timestamp::Timestamp;
use crate::support::collections::HashMap;
use crate::support::error::{Error, Result, Warnings};
use crate::support::escape::printable;
use crate::support::parallel;
use crate::support::progress::{Pace, Progress};
use crate::support::table::Table;
use crate::support::wording::count;
use columns::{ColumnRole, LaunchColumns};
use parts::Part;

#[derive(Default)]
pub struct Contents {
    pub store: Store,
    pub records: Vec<Record>,
    pub is_long: bool,
    pub counts_gpus_only: bool,
    lines: u64,
}

/// The two short cuts of the reader. Tests switch them off to get the plain reading.
#[derive(Clone, Copy)]
pub struct Tuning {
    part_bytes: u64,
    skips_repeated_bytes: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { part_bytes: 32 << 20, skips_repeated_bytes: true }
    }
}

/// Opens a file at the header that has a kernel name, if there is one.
pub fn try_open(path: &Path, progress: &Progress) -> Result<Option<Table>> {
    Table::open(path, progress, |name| ColumnRole::of(name) == Some(ColumnRole::Kernel))
}

fn open(path: &Path, progress: &Progress) -> Result<Table> {
    try_open(path, progress)?.ok_or_else(|| {
        let next_step = "pass a counter CSV of rocprof, rocprofv3 or rocprof-compute; if this is one, it is damaged";
        Error::at(path, 1, "found no header with a Kernel_Name column", next_step)
    })
}

pub fn too_many_counters(path: &Path, line: u64) -> Error {
    let next_step = "check that this is a counter file; a GPU has a few thousand counters";
    Error::at(path, line, "over the limit of 100,000 distinct counters", next_step)
}

pub fn read_all(files: &[CounterFile], pace: Pace, tuning: Tuning, warnings: &mut Warnings) -> Result<Vec<Contents>> {
    let lengths: Vec<u64> = files.iter().map(|file| file.path.metadata().map_or(0, |about| about.len())).collect();
    let progress = Progress::new(pace, "reading".into(), lengths.iter().sum());
    let part_bytes = if pace.threads > 1 { tuning.part_bytes } else { u64::MAX };
    let plans: Vec<Vec<Part>> =
        files.iter().zip(lengths).map(|(file, length)| parts::cut(&file.path, length, part_bytes)).collect();
    let tasks: Vec<(&CounterFile, &Part)> =
        files.iter().zip(&plans).flat_map(|(file, parts)| parts.iter().map(move |part| (file, part))).collect();
    let read = |&(file, part): &(&CounterFile, &Part)| read_part(file, part, tuning, &progress);
    let mut results = parallel::map(pace.threads, &tasks, read).into_iter();

    let mut all = Vec::new();
    for (file, plan) in files.iter().zip(&plans) {
        let parts: Vec<Result<Contents>> = results.by_ref().take(plan.len()).collect();
        let parts: Result<Vec<Contents>> = parts.into_iter().collect();
        let mut contents = match &plan[0] {
            Part::Whole => parts?.remove(0),
            // Only a reading from the start knows the first fault and its line.
            Part::Range(header, _) => match parts.ok().and_then(|parts| concatenate(parts, header.line)) {
                Some(contents) if contents.store.counters.len() <= MAX_COUNTERS => contents,
                _ => read(&(file, &Part::Whole))?,
            },
        };
        complete(&mut contents, file, warnings)?;
        all.push(contents);
    }
    Ok(all)
}

fn read_part(file: &CounterFile, part: &Part, tuning: Tuning, progress: &Progress) -> Result<Contents> {
    let mut table = match part {
        Part::Whole => open(&file.path, progress)?,
        Part::Range(header, range) => Table::open_range(header, range.clone(), progress)?,
    };
    let mut columns = LaunchColumns::new(&table.header);
    let (contents, is_long) =
        match [ColumnRole::CounterName, ColumnRole::CounterValue].map(|role| columns.position(role)) {
            [Some(name), Some(value)] => {
                (long::read(&mut table, &mut columns, [name, value], tuning.skips_repeated_bytes)?, true)
            }
            [None, None] => (wide::read(&mut table, &mut columns, file.level)?, false),
            _ => {
                let cause = "the header has only one of Counter_Name and Counter_Value";
                return Err(Error::at(&file.path, table.header.line, cause, "export the file again with both columns"));
            }
        };
    Ok(Contents { is_long, counts_gpus_only: columns.counts_gpus_only, lines: table.line() - 1, ..contents })
}

/// `None` if a cut may have split a launch.
fn concatenate(parts: Vec<Contents>, header_line: u64) -> Option<Contents> {
    let mut whole = Contents { lines: header_line, ..Contents::default() };
    for mut part in parts {
        let counters: Vec<u32> = part.store.counters.iter().map(|name| whole.store.counter_id(name)).collect();
        whole.store.absorb(part.store, &counters, &mut part.records);
        if whole.records.last().zip(part.records.first()).is_some_and(|(last, next)| last.launch == next.launch) {
            return None;
        }
        whole.records.extend(part.records.iter().map(|record| Record { line: record.line + whole.lines, ..*record }));
        whole.lines += part.lines;
        whole.is_long = part.is_long;
        whole.counts_gpus_only |= part.counts_gpus_only;
    }
    Some(whole)
}

/// The steps that need all the rows of a file.
fn complete(contents: &mut Contents, file: &CounterFile, warnings: &mut Warnings) -> Result<()> {
    let records = &mut contents.records;
    if let Some(record) = records.iter().find(|record| record.launch.id.is_none())
        && records.iter().any(|record| record.launch.id.is_some())
    {
        let cause = "this row has no Dispatch_ID, though others do";
        return Err(Error::at(&file.path, record.line, cause, "fill it in, or delete the row if it is not a dispatch"));
    }
    mark_padded_timestamps(records);
    if contents.is_long {
        let repeats = scattered::reunite(contents, &file.path)?;
        if repeats > 0 {
            let (name, places) = (printable(&file.name), count(repeats, "place"));
            warnings.push(format!("{name} repeats rows of a dispatch in {places}; each value counts once"));
        }
        name_accumulators(contents, file.level);
    }
    Ok(())
}

/// A spreadsheet that opens `8.1097E+14` again can save it as `810970000000000`.
fn mark_padded_timestamps(records: &mut [Record]) {
    let is_padded = |timestamp: Timestamp| {
        timestamp.time().is_some_and(|time| time.whole >= 1_000_000_000 && time.whole % 1_000_000 == 0)
    };
    if records.iter().all(|record| is_padded(record.launch.start) && is_padded(record.launch.end))
        && records.iter().any(|record| record.launch.start == record.launch.end)
    {
        for Record { launch, .. } in records {
            (launch.start, launch.end) = (Timestamp::Rounded, Timestamp::Rounded);
        }
    }
}

/// In a long file the level of an accumulator can differ from launch to launch.
fn name_accumulators(Contents { store, records, .. }: &mut Contents, level: Option<&str>) {
    if !store.counters.iter().any(|name| is_accumulator(name)) {
        return;
    }
    let mut renamed = HashMap::default();
    for Record { measurement, .. } in records {
        measurement.set = *renamed.entry(measurement.set).or_insert_with_key(|&set| {
            let mut counters = store.set(set).to_vec();
            let names: Vec<&str> = counters.iter().map(|&counter| store.counter_name(counter)).collect();
            let totals: Vec<(usize, String)> = (0..names.len())
                .filter(|&position| is_accumulator(names[position]))
                .filter_map(|position| Some((position, name_accumulator(&names, position, level)?)))
                .collect();
            for (position, name) in totals {
                counters[position] = store.counter_id(&name);
            }
            store.set_id(&counters)
        });
    }
}
