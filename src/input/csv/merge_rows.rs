//! Reunites the rows of a launch that do not stand together, as in a file sorted by counter.

use std::mem;
use std::path::Path;

use crate::input::csv::contents::Contents;
use crate::profile::store::ids::{CounterId, RecordId};
use crate::profile::store::launch::{Field, ProcessKey};
use crate::profile::store::records::Records;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, HashSet, IndexMap};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;

/// Returns how many stretches of rows only repeated what the launch already had.
pub fn merge(contents: &mut Contents, path: &Path) -> Result<usize> {
    let records = &contents.records;
    if records.have_rising_ids(records.all()) || !some_launch_returns(records) {
        return Ok(0);
    }
    let ids_identify = ids_identify_launches(records);
    let all: Vec<RecordId> = records.all().collect();
    let launches = Partition::by_key(&all, |record| {
        let can_return = is_timed(records, record) || (ids_identify && records.id(record).is_some());
        if can_return { Ok(records.launch(record)) } else { Err(record) }
    });
    let mut merged = Vec::new();
    let mut repeats = 0;
    for pieces in launches.iter() {
        match pieces {
            [only] => merged.push(*only),
            _ => repeats += merge_pieces(contents, pieces, &mut merged, path)?,
        }
    }
    merged.sort_by_key(|&record| contents.line(record));
    contents.lines = merged.iter().map(|&record| contents.line(record)).collect();
    contents.records.keep(&merged);
    Ok(repeats)
}

/// Adds the launch that `pieces` make up to `merged`, and counts the pieces that only repeat others.
fn merge_pieces(
    contents: &mut Contents,
    pieces: &[RecordId],
    merged: &mut Vec<RecordId>,
    path: &Path,
) -> Result<usize> {
    let mut first = pieces[0];
    // With an ID and exact times, no second launch can look the same.
    let is_unique = contents.records.id(first).is_some() && is_timed(&contents.records, first);
    let mut values = IndexMap::<CounterId, f64>::default();
    let mut repeats = 0;
    for (at, &piece) in pieces.iter().enumerate() {
        let records = &contents.records;
        let is_replay = at > 0 && is_unique && replays(records, pieces[at - 1], piece);
        let repeated: Vec<_> = records.pairs(piece).filter(|(counter, _)| values.contains_key(counter)).collect();
        if !repeated.is_empty() && !is_unique {
            merged.push(with_values(contents, first, &mem::take(&mut values)));
            first = piece;
        } else if is_replay {
            // The first value of a counter stays, as it does between passes.
        } else if let Some((counter, _)) = repeated.iter().find(|(counter, value)| values[counter] != *value) {
            let cause = format!("this dispatch has a second value for {}", quote(records.counter_name(*counter)));
            let next_step = "keep one row per dispatch and counter; add up rows that are per instance";
            return Err(Error::at(path, contents.line(piece), cause, next_step));
        } else if !repeated.is_empty() {
            repeats += 1;
        }
        for (counter, value) in contents.records.pairs(piece) {
            values.entry(counter).or_insert(value);
        }
    }
    merged.push(with_values(contents, first, &values));
    Ok(repeats)
}

/// `rocprofv3 --replay-mode kernel` writes the rows of every counter group under one dispatch, so a counter can return
/// after another one. Rows for the instances of a counter would follow each other directly.
fn replays(records: &Records, earlier: RecordId, piece: RecordId) -> bool {
    let counters = |record| records.counters_in(records.set(record));
    piece.index() == earlier.index() + 1 && counters(earlier).last() != counters(piece).first()
}

fn is_timed(records: &Records, record: RecordId) -> bool {
    records.span(record).duration().is_some_and(|duration| duration > 0.0)
}

/// Sorting takes four bytes a record, where a table of all launches would take a hundred.
fn some_launch_returns(records: &Records) -> bool {
    let key = |&record: &RecordId| (records.id(record), records.span(record).start.time());
    let mut sorted: Vec<RecordId> = records.all().collect();
    sorted.sort_by_key(key);
    sorted.chunk_by(|a, b| key(a) == key(b)).filter(|alike| alike.len() > 1).any(|alike| {
        let mut seen = HashSet::default();
        alike.iter().any(|&record| !seen.insert(records.launch(record)))
    })
}

/// False if an ID stands for different launches, as when stacked passes launch in another order.
fn ids_identify_launches(records: &Records) -> bool {
    let mut firsts = HashMap::default();
    records.all().all(|record| {
        let first = *firsts.entry((records.field(record, Field::Pid), records.id(record))).or_insert(record);
        records.launch(first) == records.launch(record)
    })
}

fn with_values(contents: &mut Contents, record: RecordId, values: &IndexMap<CounterId, f64>) -> RecordId {
    let (counters, values): (Vec<CounterId>, Vec<f64>) = values.iter().unzip();
    contents.push(&contents.records.launch(record), &counters, &values, contents.line(record))
}

/// A wide file has a row per launch, so a second one would count it twice.
pub fn require_each_launch_once(contents: &Contents, path: &Path) -> Result<()> {
    let records = &contents.records;
    if records.have_rising_ids(records.all()) {
        return Ok(());
    }
    let key = |&record: &RecordId| {
        let ProcessKey { guid, pid } = records.process_key(record);
        (records.id(record), records.span(record).times(), guid, pid, records.field(record, Field::Gpu))
    };
    let mut sorted: Vec<RecordId> =
        records.all().filter(|&record| records.id(record).is_some() && is_timed(records, record)).collect();
    sorted.sort_by_key(key);
    let Some(pair) = sorted.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1])).min_by_key(|pair| pair[1]) else {
        return Ok(());
    };
    let cause = format!("this dispatch has the ID and the timestamps of the one on line {}", contents.line(pair[0]));
    Err(Error::at(path, contents.line(pair[1]), cause, "keep one row per dispatch"))
}
