//! The counters of one process. A raw counter has a row for each hardware instance, and these are summed.
//!
//! rocprofv3 writes the rows of a dispatch together, so they are summed as they stream by, in ranges on
//! several threads. Only if they turn out to be scattered does SQLite sort them first.

use std::collections::BTreeSet;

use crate::input::rocpd::database::{Database, table};
use crate::profile::store::ids::{CounterId, RecordId};
use crate::profile::store::records::Records;
use crate::profile::store::values::Values;
use crate::util::collections::packed::Packed;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::error::Result;

const ROWS_PER_RANGE: u64 = 1 << 18;

pub struct Names {
    /// By `CounterId`.
    pub all: IndexSet<String>,
    /// Each GPU has its own IDs for the same counters.
    by_pmc: HashMap<Option<u64>, CounterId>,
}

impl Names {
    pub fn read(database: &Database, suffix: &str) -> Result<Self> {
        let mut names = Self { all: IndexSet::default(), by_pmc: HashMap::default() };
        if !database.columns("info_pmc", suffix)?.is_empty() {
            database.select("info_pmc", suffix, &["id", "name"], "", |row| {
                let counter = CounterId::new(names.all.insert_full(database.text(row, 1)?).0);
                names.by_pmc.insert(database.integer(row, 0)?, counter);
                Ok(())
            })?;
        }
        Ok(names)
    }
}

/// The first and last row IDs of ranges that each start with a new event. None if there are no counters.
pub fn ranges(database: &Database, suffix: &str, threads: usize) -> Result<Vec<(u64, u64)>> {
    let (table, mut ranges) = (table("pmc_event", suffix), Vec::new());
    let first_of = |query: String| {
        let mut found = None;
        database.scan(&query, |row| database.integer(row, 0).map(|id| found = id)).map(|()| found)
    };
    let has_table = !database.columns("pmc_event", suffix)?.is_empty();
    let mut next = if has_table { first_of(format!("SELECT min(rowid) FROM {table}"))? } else { None };
    while let Some(first) = next {
        let cut = first.saturating_add(ROWS_PER_RANGE).min(i64::MAX as u64);
        let at_cut = format!("SELECT event_id FROM {table} WHERE rowid >= {cut} LIMIT 1");
        let after = format!("SELECT rowid FROM {table} WHERE rowid >= {cut} AND event_id IS NOT ({at_cut}) LIMIT 1");
        next = if threads > 1 { first_of(after)? } else { None };
        ranges.push((first, next.map_or(i64::MAX as u64, |next| next - 1)));
    }
    Ok(ranges)
}

/// A row of values for each event, in the order of the events.
#[derive(Default)]
pub struct Sums {
    events: Packed,
    values: Values,
    /// The `_sum` counters that had several rows for one event.
    pub summed: BTreeSet<CounterId>,
}

/// The event whose rows are being summed.
#[derive(Default)]
struct Open {
    event: u64,
    counters: Vec<CounterId>,
    sums: Vec<f64>,
    /// By counter: one more than its position above, or 0.
    places: Vec<usize>,
}

impl Sums {
    /// A range as it is stored, which gives `None` if its events are out of order. Without one, all rows, sorted.
    pub fn read(database: &Database, suffix: &str, names: &Names, range: Option<(u64, u64)>) -> Result<Option<Self>> {
        let has_samples = database.columns("pmc_event", suffix)?.iter().any(|column| column == "sample_id");
        let wanted = if has_samples { "sample_id IS NULL" } else { "1" };
        let rest = match range {
            Some((first, last)) => format!("WHERE {wanted} AND rowid BETWEEN {first} AND {last} ORDER BY rowid"),
            None => format!("WHERE {wanted} ORDER BY event_id, rowid"),
        };
        let is_total: Vec<bool> = names.all.iter().map(|name| name.ends_with("_sum")).collect();
        let (mut all, mut open) = (Self::default(), Open { places: vec![0; names.all.len()], ..Open::default() });
        let mut is_in_order = true;
        database.select("pmc_event", suffix, &["event_id", "pmc_id", "value"], &rest, |row| {
            let (Some(event), Some(value)) = (database.integer(row, 0)?, database.number(row, 2)?) else {
                return Ok(());
            };
            let unknown = || database.damaged("a value names a counter that it does not describe");
            let counter = *names.by_pmc.get(&database.integer(row, 1)?).ok_or_else(unknown)?;
            is_in_order &= event >= open.event;
            if !is_in_order {
                return Ok(());
            }
            if event != open.event {
                all.close(&mut open);
                open.event = event;
            }
            if open.add(counter, value) && is_total[counter.index()] {
                all.summed.insert(counter);
            }
            Ok(())
        })?;
        all.close(&mut open);
        Ok(is_in_order.then_some(all))
    }

    fn close(&mut self, open: &mut Open) {
        if !open.counters.is_empty() {
            self.events.push(open.event);
            self.values.push(&open.counters, &open.sums);
        }
        open.counters.drain(..).for_each(|counter| open.places[counter.index()] = 0);
        open.sums.clear();
    }

    /// `None` if the events are out of order.
    pub fn join(parts: Vec<Option<Self>>) -> Option<Self> {
        let mut all = Self::default();
        for part in parts {
            let part = part?;
            if !all.events.is_empty()
                && !part.events.is_empty()
                && part.events.get(0) <= all.events.get(all.events.len() - 1)
            {
                return None;
            }
            all.events.append(&part.events);
            all.values.append(part.values, |counter| counter);
            all.summed.extend(part.summed);
        }
        Some(all)
    }

    /// Gives each launch its values. If some have any, the others are left out. `events` is as `dispatches::read`
    /// gives it.
    pub fn attach(mut self, records: &mut Records, events: &Packed) {
        let mut near = 0;
        let row_of = |record: RecordId| {
            let row = self.events.find_sorted(events.get(record.index()).checked_sub(1)?, &mut near)?;
            Some((record, RecordId::new(row)))
        };
        let (mut kept, mut rows): (Vec<RecordId>, Vec<RecordId>) = records.all().filter_map(row_of).unzip();
        if kept.is_empty() {
            (kept, rows) = (records.all().collect(), vec![self.values.push(&[], &[]); records.len()]);
        }
        self.values.keep(&rows);
        records.set_values(&kept, self.values);
    }
}

impl Open {
    /// Whether the counter had a value already.
    #[inline]
    fn add(&mut self, counter: CounterId, value: f64) -> bool {
        let place = self.places[counter.index()];
        if place > 0 {
            self.sums[place - 1] += value;
        } else {
            self.counters.push(counter);
            self.sums.push(value);
            self.places[counter.index()] = self.sums.len();
        }
        place > 0
    }
}
