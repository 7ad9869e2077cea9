//! Wide files: a row per launch, a column per counter.

use crate::input::csv::columns::{ColumnRole, LaunchColumns, is_trace, too_many_counters};
use crate::input::csv::contents::Contents;
use crate::input::csv::row_cache::RowCache;
use crate::profile::counter_name::{copy_stem, is_accumulator, name_accumulator};
use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::Launch;
use crate::profile::store::records::{MAX_COUNTERS, Records};
use crate::util::collections::HashSet;
use crate::util::csv::row::Header;
use crate::util::csv::table::Table;
use crate::util::error::Result;

pub fn read(table: &mut Table, columns: &mut LaunchColumns, level: Option<&str>, skips: bool) -> Result<Contents> {
    let mut contents = Contents::default();
    // Whatever columns a later version adds to a trace, they are no counters.
    let counter_columns = if is_trace(&table.header) {
        Vec::new()
    } else {
        counter_columns(&table.header, level, &mut contents.records)?
    };
    let all: Vec<CounterId> = counter_columns.iter().map(|(_, counter)| *counter).collect();
    let cache = || RowCache::new(&table.header, columns, counter_columns.iter().map(|(column, _)| *column));
    let mut cache = skips.then(cache).unwrap_or_default();
    while let Some(row) = table.next_row()? {
        let launch = columns.read(&row, &mut contents.records)?;
        if !cache.learn(row.cells.bytes, &launch) {
            cache.values.clear();
            for &(column, _) in &counter_columns {
                cache.values.push(row.number(column)?.unwrap_or(f64::NAN));
            }
        }
        push(&mut contents, &launch, &all, &cache.values, row.line);
        while let Some((launch, places)) = cache.read(table.unread()) {
            push(&mut contents, &launch, &all, &cache.values, table.line());
            table.skip(places.length, 1);
            table.read_ahead(2 * places.length);
            contents.skipped_rows += 1;
        }
    }
    Ok(contents)
}

/// NaN stands for an empty cell.
fn push(contents: &mut Contents, launch: &Launch, counters: &[CounterId], values: &[f64], line: u64) {
    // Without an early exit, the test runs on several values at once.
    if values.iter().fold(false, |any, value| any | value.is_nan()) {
        let (counters, values): (Vec<CounterId>, Vec<f64>) =
            counters.iter().zip(values).filter(|(_, value)| !value.is_nan()).unzip();
        contents.push(launch, &counters, &values, line);
    } else {
        contents.push(launch, counters, values, line);
    }
}

/// Each counter with its column, without the copies that AMD's join leaves.
fn counter_columns(header: &Header, level: Option<&str>, records: &mut Records) -> Result<Vec<(usize, CounterId)>> {
    // No counter has a space in its name, but people retype headers as words.
    let names: Vec<String> = header.names.iter().map(|name| name.replace(' ', "_")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let lower_case: HashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let is_original = |stem: &str| ColumnRole::of(stem).is_some() || lower_case.contains(&stem.to_lowercase());
    let mut columns = Vec::new();
    for (column, &name) in names.iter().enumerate() {
        let name = if is_accumulator(name) {
            name_accumulator(&names, column, level).unwrap_or_else(|| name.to_owned())
        } else if ColumnRole::of(name).is_some() || copy_stem(name).is_some_and(is_original) {
            continue;
        } else {
            name.to_owned()
        };
        if records.counter_named(&name).is_none() {
            columns.push((column, records.add_counter(&name)));
        }
    }
    if columns.len() > MAX_COUNTERS {
        return Err(too_many_counters(&header.path, header.line));
    }
    Ok(columns)
}
