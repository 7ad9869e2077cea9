//! Whether a joined file was made from the per-pass files beside it. A run that stops before its join leaves
//! the old one.

use crate::input::file::DataFile;
use crate::input::formats;
use crate::profile::counter_name::is_accumulator;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::Time;
use crate::util::collections::{HashMap, HashSet};
use crate::util::error::Result;
use crate::util::progress::Parallelism;

/// A larger joined file is compared by rows from all along it.
const MAX_COMPARED_VALUES: usize = 1 << 18;

/// What the per-pass files must bear out.
pub struct Claims {
    /// By counter name: the values that have not turned up, and whether a per-pass file has the counter.
    values: HashMap<String, (HashSet<u64>, bool)>,
    period: Option<(Time, Time)>,
    /// The launches that have a counter, for the counter that has the most.
    launches: usize,
}

impl Claims {
    pub fn of(joined: &Records) -> Self {
        let total: usize = joined.all().map(|record| joined.counters_in(joined.set(record)).len()).sum();
        let mut values = vec![HashSet::default(); joined.counter_names().len()];
        for record in joined.all().step_by(1 + total / MAX_COMPARED_VALUES) {
            joined.pairs(record).for_each(|(counter, value)| _ = values[counter.index()].insert(value_key(value)));
        }
        let named = joined.counter_names().zip(values).filter(|(_, values)| !values.is_empty());
        Self {
            values: named.map(|(name, values)| (name.to_owned(), (values, false))).collect(),
            period: joined.period(joined.all()),
            launches: launches_by_counter(joined).into_iter().max().unwrap_or(0),
        }
    }

    /// `files` has the side files too.
    pub fn are_stale(mut self, files: &[DataFile], parallelism: Parallelism) -> Result<bool> {
        let mut period = None::<(Time, Time)>;
        let mut is_stale = false;
        formats::read_all(files, parallelism, &mut Vec::new(), |file, contents| {
            let records = &contents.records;
            period =
                period.into_iter().chain(records.period(records.all())).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            is_stale |= !self.cross_off(records, file.level.is_some());
            Ok(())
        })?;
        let is_covered = self.values.iter().all(|(name, (_, is_met))| *is_met || is_accumulator(name));
        // The join takes the times of one pass, or their mean.
        let is_from_other_times =
            self.period.zip(period).is_some_and(|(joined, all)| joined.0 < all.0 || joined.1 > all.1);
        Ok(is_stale
            || is_covered && is_from_other_times
            || self.values.values().any(|(left, is_met)| *is_met && !left.is_empty()))
    }

    /// False if the joined file lacks the pass altogether, or some of its launches.
    fn cross_off(&mut self, pass: &Records, is_side_file: bool) -> bool {
        let mut entries: Vec<_> = pass.counter_names().map(|name| self.values.remove_entry(name)).collect();
        for (counter, value) in pass.all().flat_map(|record| pass.pairs(record)) {
            if let Some((_, (left, is_met))) = &mut entries[counter.index()] {
                left.remove(&value_key(value));
                *is_met = true;
            }
        }
        let is_joined = entries.is_empty() || pass.is_empty() || entries.iter().any(Option::is_some);
        self.values.extend(entries.into_iter().flatten());
        is_side_file || is_joined && launches_by_counter(pass).into_iter().all(|launches| launches <= self.launches)
    }
}

fn launches_by_counter(records: &Records) -> Vec<usize> {
    let mut launches = vec![0; records.counter_names().len()];
    records
        .all()
        .flat_map(|record| records.counters_in(records.set(record)))
        .for_each(|counter| launches[counter.index()] += 1);
    launches
}

/// pandas can change the last digit of a fraction.
pub fn value_key(value: f64) -> u64 {
    if value.fract() == 0.0 { value } else { f64::from(value as f32) }.to_bits()
}
