//! What was measured, with every repeated name and list stored once.

use super::launch::{Launch, Setup};
use crate::support::collections::IndexSet;

/// Values live in chunks, so that growing never copies them all.
const CHUNK_VALUES: usize = 1 << 19;

pub const MAX_COUNTERS: usize = 100_000;

/// The values that one pass measured for one launch.
#[derive(Debug, Clone, Copy)]
pub struct Measurement {
    /// The counter set: which counters, in the order of the values.
    pub set: u32,
    pub file: u32,
    chunk: u32,
    start: u32,
}

/// A launch as one file has it.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub launch: Launch,
    pub measurement: Measurement,
    pub line: u64,
}

/// True of most files, and a far cheaper proof than hashing that no ID comes twice.
pub fn have_rising_ids(records: &[Record]) -> bool {
    records.is_sorted_by(|a, b| a.launch.id < b.launch.id)
}

#[derive(Default)]
pub struct Store {
    pub kernels: IndexSet<String>,
    pub setups: IndexSet<Setup>,
    pub counters: IndexSet<String>,
    pub sets: IndexSet<Vec<u32>>,
    chunks: Vec<Vec<f64>>,
}

impl Store {
    pub fn add(&mut self, counters: &[u32], values: &[f64]) -> Measurement {
        match self.chunks.last() {
            None => self.chunks.push(Vec::new()),
            Some(last) if last.len() + values.len() > CHUNK_VALUES => {
                self.chunks.push(Vec::with_capacity(CHUNK_VALUES));
            }
            Some(_) => {}
        }
        let chunk = self.chunks.len() - 1;
        let start = self.chunks[chunk].len() as u32;
        self.chunks[chunk].extend_from_slice(values);
        Measurement { set: self.set_id(counters), file: 0, chunk: chunk as u32, start }
    }

    pub fn set_id(&mut self, counters: &[u32]) -> u32 {
        self.sets.get_index_of(counters).unwrap_or_else(|| self.sets.insert_full(counters.to_vec()).0) as u32
    }

    pub fn counter_id(&mut self, name: &str) -> u32 {
        self.counters.get_index_of(name).unwrap_or_else(|| self.counters.insert_full(name.to_owned()).0) as u32
    }

    pub fn counter_name(&self, counter: u32) -> &str {
        &self.counters[counter as usize]
    }

    pub fn setup(&self, launch: &Launch) -> &Setup {
        &self.setups[launch.setup as usize]
    }

    pub fn set(&self, set: u32) -> &[u32] {
        &self.sets[set as usize]
    }

    #[inline]
    pub fn value(&self, measurement: &Measurement, position: u32) -> f64 {
        self.chunks[measurement.chunk as usize][(measurement.start + position) as usize]
    }

    pub fn values(&self, measurement: &Measurement) -> &[f64] {
        &self.chunks[measurement.chunk as usize][measurement.start as usize..][..self.set(measurement.set).len()]
    }

    pub fn pairs(&self, measurement: &Measurement) -> impl DoubleEndedIterator<Item = (u32, f64)> {
        self.set(measurement.set).iter().copied().zip(self.values(measurement).iter().copied())
    }

    /// The counters of some sets, sorted.
    pub fn union(&self, sets: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let sets: IndexSet<u32> = sets.into_iter().collect();
        let mut counters: Vec<u32> = sets.iter().flat_map(|&set| self.set(set)).copied().collect();
        counters.sort_unstable();
        counters.dedup();
        counters
    }

    /// Takes over `other` and points its `records` here. `counter_ids` has our ID for each of its counters.
    pub fn absorb(&mut self, other: Store, counter_ids: &[u32], records: &mut [Record]) {
        let kernels: Vec<usize> = other.kernels.into_iter().map(|name| self.kernels.insert_full(name).0).collect();
        let setups: Vec<usize> = (other.setups.into_iter())
            .map(|setup| self.setups.insert_full(Setup { kernel: kernels[setup.kernel as usize] as u32, ..setup }).0)
            .collect();
        let sets: Vec<usize> = (other.sets.into_iter())
            .map(|set| self.sets.insert_full(set.iter().map(|&counter| counter_ids[counter as usize]).collect()).0)
            .collect();
        for Record { launch, measurement, .. } in records {
            launch.setup = setups[launch.setup as usize] as u32;
            measurement.set = sets[measurement.set as usize] as u32;
            measurement.chunk += self.chunks.len() as u32;
        }
        self.chunks.extend(other.chunks);
    }
}
