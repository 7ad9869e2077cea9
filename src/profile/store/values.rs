//! Counter values: a row for each record, with the set of counters that it has.

use crate::profile::store::ids::{CounterId, RecordId, SetId};
use crate::util::collections::IndexSet;
use crate::util::collections::packed::Packed;

/// Values live in chunks, so that growing and merging never copy them.
const CHUNK_VALUES: usize = 1 << 17;

#[derive(Default)]
pub struct Values {
    sets: IndexSet<Vec<CounterId>>,
    chunks: Vec<Vec<f64>>,
    set: Packed,
    /// Where each row starts, counted as if every chunk were full.
    position: Packed,
    /// The set of the last row, which the next most likely has too.
    last_set: SetId,
}

impl Values {
    pub fn push(&mut self, counters: &[CounterId], values: &[f64]) -> RecordId {
        match self.chunks.last() {
            None => self.chunks.push(Vec::new()),
            Some(last) if last.len() + values.len() >= CHUNK_VALUES => {
                self.chunks.push(Vec::with_capacity(CHUNK_VALUES))
            }
            Some(_) => {}
        }
        let chunk = self.chunks.len() - 1;
        self.position.push((chunk * CHUNK_VALUES + self.chunks[chunk].len()) as u64);
        self.chunks[chunk].extend_from_slice(values);
        let set = self.add_set(counters);
        self.set.push(set.index() as u64);
        RecordId::new(self.set.len() - 1)
    }

    fn add_set(&mut self, counters: &[CounterId]) -> SetId {
        if self.sets.get_index(self.last_set.index()).is_none_or(|last| last != counters) {
            let index = self.sets.get_index_of(counters).unwrap_or_else(|| self.sets.insert_full(counters.to_vec()).0);
            self.last_set = SetId::new(index);
        }
        self.last_set
    }

    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    pub fn counters_in(&self, set: SetId) -> &[CounterId] {
        &self.sets[set.index()]
    }

    #[inline]
    pub fn set(&self, record: RecordId) -> SetId {
        SetId::new(self.set.get(record.index()) as usize)
    }

    /// The record's values, and those of later records after them.
    #[inline]
    pub(crate) fn starting_at(&self, record: RecordId) -> &[f64] {
        let position = self.position.get(record.index()) as usize;
        &self.chunks[position / CHUNK_VALUES][position % CHUNK_VALUES..]
    }

    /// Gives the values other counters. `rename` sees each set once, and must keep its length.
    pub(crate) fn rename(&mut self, mut rename: impl FnMut(&mut [CounterId])) {
        let sets = self.sets.len();
        let renamed = |set: usize| {
            let mut counters = self.sets[set].clone();
            rename(&mut counters);
            self.add_set(&counters).index() as u64
        };
        let renamed: Vec<u64> = (0..sets).map(renamed).collect();
        self.set = self.set.iter().map(|set| renamed[set as usize]).collect();
    }

    /// Takes the values of `counter` out of some rows.
    pub(crate) fn discard(&mut self, counter: CounterId, records: &[RecordId]) {
        let mut rows: Vec<RecordId> = (0..self.set.len()).map(RecordId::new).collect();
        for &record in records {
            let pairs = self.counters_in(self.set(record)).iter().zip(self.starting_at(record));
            let (counters, values): (Vec<CounterId>, Vec<f64>) = pairs.filter(|(other, _)| **other != counter).unzip();
            rows[record.index()] = self.push(&counters, &values);
        }
        self.keep(&rows);
    }

    /// Keeps these rows, in this order.
    pub fn keep(&mut self, kept: &[RecordId]) {
        for column in [&mut self.set, &mut self.position] {
            *column = kept.iter().map(|record| column.get(record.index())).collect();
        }
    }

    /// Takes over the rows of `other`. `translate` gives our ID for each of its counters.
    pub fn append(&mut self, other: Self, translate: impl Fn(CounterId) -> CounterId) {
        let adopt = |set: Vec<CounterId>| self.sets.insert_full(set.into_iter().map(&translate).collect()).0 as u64;
        let sets: Vec<u64> = other.sets.into_iter().map(adopt).collect();
        self.set.extend(other.set.iter().map(|set| sets[set as usize]));
        let offset = (self.chunks.len() * CHUNK_VALUES) as u64;
        self.position.extend(other.position.iter().map(|position| offset + position));
        self.chunks.extend(other.chunks);
    }
}
