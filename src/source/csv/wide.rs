//! Wide files: a row per launch, a column per counter.

use super::columns::{ColumnRole, LaunchColumns};
use super::contents::Contents;
use super::too_many_counters;
use crate::profile::counter_name::{copy_stem, is_accumulator, name_accumulator};
use crate::profile::ids::CounterId;
use crate::profile::records::{MAX_COUNTERS, Records};
use crate::source::csv::columns::is_trace;
use crate::support::collections::HashSet;
use crate::support::error::Result;
use crate::support::table::{Header, Table, number};

pub fn read(table: &mut Table, columns: &mut LaunchColumns, level: Option<&str>) -> Result<Contents> {
    let mut contents = Contents::default();
    // Whatever columns a later version adds to a trace, they are no counters.

    let counter_columns = if is_trace(&table.header) {
        Vec::new()
    } else {
        counter_columns(&table.header, level, &mut contents.records)?
    };
    let is_comma_separated = table.header.delimiter == b',';
    let (mut counters, mut values) = (Vec::new(), Vec::new());
    while let Some(row) = table.next_row()? {
        let launch = columns.read(&row, &mut contents.records)?;
        counters.clear();
        values.clear();
        for &(column, counter) in &counter_columns {
            let cell = &row.cells.bytes[row.cells.span(column)];
            let value = match number::leading_count(cell) {
                Some((value, length)) if length == cell.len() && is_comma_separated => Some(value),
                _ if cell.is_empty() => None,
                _ => row.number(column)?,
            };
            if let Some(value) = value {
                counters.push(counter);
                values.push(value);
            }
        }
        contents.push(&launch, &counters, &values, row.line);
    }
    Ok(contents)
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
