//! The counters of one process. A raw counter has a row for each hardware instance, and these are summed.
//!
//! With `--replay-mode kernel`, a counter that is in several groups returns after others, and keeps its first sum.
//!
//! rocprofv3 writes the rows of a dispatch together, so they are summed as they stream by, in ranges on
//! several threads. Only if they turn out to be scattered does SQLite sort them first.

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

    /// By counter. A total such as `TCC_HIT_sum` has no instances, so any second row of it is a replay.
    pub fn instances(&self) -> Vec<Instances> {
        self.all
            .iter()
            .map(|name| if name.ends_with("_sum") { Instances::First(1) } else { Instances::FirstStretch })
            .collect()
    }
}

/// The first and last row IDs of ranges that each start with a new event. None if there are no counters.
pub fn ranges(database: &Database, suffix: &str, threads: usize) -> Result<Vec<(u64, u64)>> {
    let table = table("pmc_event", suffix);
    let mut ranges = Vec::new();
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
    /// How many sums are missing because one of their rows is NULL.
    null_sums: usize,
    /// By counter.
    stretches: Vec<Stretches>,
}

/// The lengths of the unbroken stretches of one counter's rows. Each should be its number of instances.
#[derive(Clone, Copy, Default)]
struct Stretches {
    common_divisor: usize,
    longest: usize,
    /// Whether a dispatch has several.
    has_returned: bool,
}

impl Stretches {
    fn add(&mut self, other: Self) {
        let mut divisor = self.common_divisor;
        let mut rest = other.common_divisor;
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        *self = Self {
            common_divisor: divisor,
            longest: self.longest.max(other.longest),
            has_returned: self.has_returned || other.has_returned,
        };
    }

    fn are_uneven(&self) -> bool {
        self.has_returned && self.common_divisor != self.longest
    }
}

/// Which of a dispatch's rows for one counter make up its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Instances {
    FirstStretch,
    First(usize),
    All,
}

/// What a process lacks.
pub struct Gaps {
    /// Those without counters, which are left out.
    pub dispatches: usize,
    pub sums: usize,
}

/// The event whose rows are being summed.
#[derive(Default)]
struct Open {
    event: u64,
    counters: Vec<CounterId>,
    sums: Vec<f64>,
    /// By counter: one more than its position above, or 0.
    places: Vec<usize>,
    /// The counter of the last rows, their number, and whether it had come before them.
    stretch: (CounterId, usize, bool),
}

impl Sums {
    /// A range as it is stored, which gives `None` if its events are out of order. Without one, all rows, sorted.
    pub fn read(
        database: &Database,
        suffix: &str,
        names: &Names,
        instances: &[Instances],
        range: Option<(u64, u64)>,
    ) -> Result<Option<Self>> {
        let has_samples = database.columns("pmc_event", suffix)?.iter().any(|column| column == "sample_id");
        let wanted = if has_samples { "sample_id IS NULL" } else { "1" };
        let rest = match range {
            Some((first, last)) => format!("WHERE {wanted} AND rowid BETWEEN {first} AND {last} ORDER BY rowid"),
            None => format!("WHERE {wanted} ORDER BY event_id, rowid"),
        };
        let mut all = Self { stretches: vec![Stretches::default(); names.all.len()], ..Self::default() };
        let mut open = Open { places: vec![0; names.all.len()], ..Open::default() };
        let mut is_in_order = true;
        database.select("pmc_event", suffix, &["event_id", "pmc_id", "value"], &rest, |row| {
            let Some(event) = database.integer(row, 0)? else { return Ok(()) };
            let value = database.number(row, 2)?.unwrap_or(f64::NAN);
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
            if counter != open.stretch.0 {
                all.end_stretch(&mut open);
            }
            open.add(counter, value, instances[counter.index()]);
            Ok(())
        })?;
        all.close(&mut open);
        Ok(is_in_order.then_some(all))
    }

    fn end_stretch(&mut self, open: &mut Open) {
        let (counter, rows, has_returned) = std::mem::take(&mut open.stretch);
        if let Some(known) = self.stretches.get_mut(counter.index()).filter(|_| rows > 0) {
            known.add(Stretches { common_divisor: rows, longest: rows, has_returned });
        }
    }

    /// How to sum again, if the stretches show that the first of a dispatch is not always its instances.
    ///
    /// A counter that ends one replayed group and starts the next has a stretch of twice the length. Stretches without a
    /// common length are no replays at all: a tool has shuffled the rows.
    pub fn better_instances(&self, used: &[Instances]) -> Option<Vec<Instances>> {
        let raw = || self.stretches.iter().zip(used).filter(|(_, used)| **used == Instances::FirstStretch);
        raw().find(|(stretches, _)| stretches.are_uneven())?;
        let is_shuffled = raw().any(|(stretches, _)| stretches.are_uneven() && stretches.common_divisor == 1);
        let better = |(stretches, used): (&Stretches, &Instances)| match used {
            Instances::FirstStretch if is_shuffled => Instances::All,
            Instances::FirstStretch if stretches.are_uneven() => Instances::First(stretches.common_divisor),
            _ => *used,
        };
        Some(self.stretches.iter().zip(used).map(better).collect())
    }

    fn close(&mut self, open: &mut Open) {
        self.end_stretch(open);
        if open.counters.is_empty() {
            return;
        }
        open.counters.iter().for_each(|counter| open.places[counter.index()] = 0);
        while let Some(at) = open.sums.iter().position(|sum| sum.is_nan()) {
            open.counters.remove(at);
            open.sums.remove(at);
            self.null_sums += 1;
        }
        self.events.push(open.event);
        self.values.push(&open.counters, &open.sums);
        open.counters.clear();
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
            all.null_sums += part.null_sums;
            all.stretches.resize(part.stretches.len(), Stretches::default());
            all.stretches.iter_mut().zip(part.stretches).for_each(|(known, more)| known.add(more));
        }
        Some(all)
    }

    /// Gives each launch its values. If some have any, the others are left out. `events` is as `dispatches::read`
    /// gives it.
    pub fn attach(mut self, records: &mut Records, events: &Packed) -> Gaps {
        let mut near = 0;
        let row_of = |record: RecordId| {
            let row = self.events.find_sorted(events.get(record.index()).checked_sub(1)?, &mut near)?;
            Some((record, RecordId::new(row)))
        };
        let (mut kept, mut rows): (Vec<RecordId>, Vec<RecordId>) = records.all().filter_map(row_of).unzip();
        if kept.is_empty() {
            (kept, rows) = (records.all().collect(), vec![self.values.push(&[], &[]); records.len()]);
        }
        let gaps = Gaps { dispatches: records.len() - kept.len(), sums: self.null_sums };
        self.values.keep(&rows);
        records.set_values(&kept, self.values);
        gaps
    }
}

impl Open {
    #[inline]
    fn add(&mut self, counter: CounterId, value: f64, instances: Instances) {
        let place = self.places[counter.index()];
        if self.stretch.1 == 0 {
            self.stretch = (counter, 0, place > 0);
        }
        self.stretch.1 += 1;
        let (_, rows, has_returned) = self.stretch;
        if place == 0 {
            self.counters.push(counter);
            self.sums.push(value);
            self.places[counter.index()] = self.sums.len();
            return;
        }
        let counts = match instances {
            Instances::FirstStretch => !has_returned,
            Instances::First(most) => !has_returned && rows <= most,
            Instances::All => true,
        };
        if counts {
            self.sums[place - 1] += value;
        }
    }
}
