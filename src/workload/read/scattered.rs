//! Reunites the rows of a launch that do not stand together, as in a file sorted by counter.

use std::path::Path;

use super::Contents;
use crate::support::collections::{HashMap, HashSet, IndexMap, group_by};
use crate::support::error::{Error, Result};
use crate::support::escape::quote;
use crate::workload::launch::{Field, Launch};
use crate::workload::store::{Record, Store, have_rising_ids};

/// Returns how many stretches of rows only repeated what the launch already had.
pub fn reunite(contents: &mut Contents, path: &Path) -> Result<usize> {
    let Contents { store, records, .. } = contents;
    if have_rising_ids(records) {
        return Ok(0);
    }
    let is_timed = |launch: &Launch| launch.duration().is_some_and(|duration| duration > 0.0);
    let ids_identify = ids_identify_launches(store, records);
    let can_return = |launch: &Launch| is_timed(launch) || (ids_identify && launch.id.is_some());

    let mut seen = HashSet::default();
    if records.iter().all(|record| !can_return(&record.launch) || seen.insert(&record.launch)) {
        return Ok(0);
    }
    drop(seen);

    let (mut united, mut repeats) = (Vec::new(), 0);
    let key = |record: &Record| if can_return(&record.launch) { Ok(record.launch) } else { Err(record.line) };
    for pieces in group_by(records.drain(..), key).values() {
        let mut first = pieces[0];
        if pieces.len() == 1 {
            united.push(first);
            continue;
        }
        // With an ID and exact times, no second launch can look the same.
        let is_unique = first.launch.id.is_some() && is_timed(&first.launch);
        let mut values = IndexMap::<u32, f64>::default();
        for piece in pieces {
            let repeated: Vec<_> = store.pairs(&piece.measurement).filter(|(c, _)| values.contains_key(c)).collect();
            if !repeated.is_empty() && !is_unique {
                united.push(with_values(first, &std::mem::take(&mut values), store));
                first = *piece;
            } else if !repeated.is_empty() && repeated.len() == store.set(piece.measurement.set).len() {
                if let Some((counter, _)) = repeated.iter().find(|(counter, value)| values[counter] != *value) {
                    let cause = format!("this dispatch has a second value for {}", quote(store.counter_name(*counter)));
                    let next_step = "keep one row per dispatch and counter; add up rows that are per instance";
                    return Err(Error::at(path, piece.line, cause, next_step));
                }
                repeats += 1;
            }
            for (counter, value) in store.pairs(&piece.measurement) {
                values.entry(counter).or_insert(value);
            }
        }
        united.push(with_values(first, &values, store));
    }
    united.sort_by_key(|record| record.line);
    *records = united;
    Ok(repeats)
}

/// False if an ID stands for different launches, as when stacked passes launch in another order.
fn ids_identify_launches(store: &Store, records: &[Record]) -> bool {
    let mut launches = HashMap::default();
    records.iter().all(|Record { launch, .. }| {
        *launches.entry((store.setup(launch).get(Field::Pid), launch.id)).or_insert(launch) == launch
    })
}

fn with_values(record: Record, values: &IndexMap<u32, f64>, store: &mut Store) -> Record {
    let (counters, values): (Vec<u32>, Vec<f64>) = values.iter().unzip();
    Record { measurement: store.add(&counters, &values), ..record }
}
