//! What was recorded, in columns: a row per launch and pass. Every repeated name and list is stored once.

use super::ids::{CounterId, KernelId, RecordId, SetId, SetupId};
use super::launch::{Field, Fields, Launch, OWN_FIELDS, Setup};
use super::timestamp::{Span, Timestamp};
use crate::support::collections::{HashSet, IndexSet};
use crate::support::packed::Packed;

/// Values live in chunks, so that growing and merging never copy them.
const CHUNK_VALUES: usize = 1 << 17;

pub const MAX_COUNTERS: usize = 100_000;

#[derive(Default)]
pub struct Records {
    kernels: IndexSet<String>,
    setups: IndexSet<Setup>,
    counters: IndexSet<String>,
    sets: IndexSet<Vec<CounterId>>,
    chunks: Vec<Vec<f64>>,
    setup: Packed,
    own: [Packed; OWN_FIELDS],
    /// The start and the end's distance from it, then the rest of each timestamp.
    times: [Packed; 4],
    set: Packed,
    /// Where the values start, counted as if every chunk were full.
    position: Packed,
    /// The set of the last record, which the next most likely has too.
    last_set: SetId,
}

impl Records {
    pub fn len(&self) -> usize {
        self.setup.len()
    }

    pub fn is_empty(&self) -> bool {
        self.setup.is_empty()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = RecordId> + Clone + use<> {
        (0..self.len()).map(RecordId::new)
    }

    pub fn add_kernel(&mut self, name: String) -> KernelId {
        KernelId::new(self.kernels.insert_full(name).0)
    }

    pub fn add_counter(&mut self, name: &str) -> CounterId {
        CounterId::new(self.counters.get_index_of(name).unwrap_or_else(|| self.counters.insert_full(name.to_owned()).0))
    }

    pub fn add_set(&mut self, counters: &[CounterId]) -> SetId {
        if self.sets.get_index(self.last_set.index()).is_none_or(|last| last != counters) {
            let index = self.sets.get_index_of(counters).unwrap_or_else(|| self.sets.insert_full(counters.to_vec()).0);
            self.last_set = SetId::new(index);
        }
        self.last_set
    }

    /// A launch that `push` can take.
    pub fn new_launch(&mut self, kernel: KernelId, fields: &Fields, span: Span) -> Launch {
        let (setup, own) = fields.split(kernel);
        Launch { setup: SetupId::new(self.setups.insert_full(setup).0), own, span }
    }

    pub fn push(&mut self, launch: &Launch, counters: &[CounterId], values: &[f64]) -> RecordId {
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
        self.setup.push(launch.setup.index() as u64);
        self.own.iter_mut().zip(launch.own).for_each(|(column, value)| column.push(value));
        push_span(&mut self.times, launch.span);
        RecordId::new(self.len() - 1)
    }

    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.kernels.iter().map(String::as_str)
    }

    pub fn kernel_name(&self, kernel: KernelId) -> &str {
        &self.kernels[kernel.index()]
    }

    pub fn counter_names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.counters.iter().map(String::as_str)
    }

    pub fn counter_name(&self, counter: CounterId) -> &str {
        &self.counters[counter.index()]
    }

    pub fn counter_named(&self, name: &str) -> Option<CounterId> {
        self.counters.get_index_of(name).map(CounterId::new)
    }

    pub fn setups(&self) -> impl ExactSizeIterator<Item = &Setup> + Clone {
        self.setups.iter()
    }

    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    pub fn counters_in(&self, set: SetId) -> &[CounterId] {
        &self.sets[set.index()]
    }

    /// The counters of some sets, sorted.
    pub fn union(&self, sets: impl IntoIterator<Item = SetId>) -> Vec<CounterId> {
        let mut last = None;
        let sets: HashSet<SetId> = sets.into_iter().filter(|&set| last.replace(set) != Some(set)).collect();
        let mut counters: Vec<CounterId> = sets.iter().flat_map(|&set| self.counters_in(set)).copied().collect();
        counters.sort_unstable();
        counters.dedup();
        counters
    }

    pub fn launch(&self, record: RecordId) -> Launch {
        let own = self.own.each_ref().map(|column| column.get(record.index()));
        Launch { setup: self.setup_id(record), own, span: self.span(record) }
    }

    #[inline]
    pub fn setup_id(&self, record: RecordId) -> SetupId {
        SetupId::new(self.setup.get(record.index()) as usize)
    }

    #[inline]
    pub fn setup(&self, record: RecordId) -> &Setup {
        &self.setups[self.setup_id(record).index()]
    }

    #[inline]
    pub fn field(&self, record: RecordId, field: Field) -> Option<u64> {
        let setup = self.setup(record);
        if field.is_shared() {
            setup.get(field)
        } else {
            setup.has(field).then(|| self.own[field as usize].get(record.index()))
        }
    }

    #[inline]
    pub fn id(&self, record: RecordId) -> Option<u64> {
        self.field(record, Field::DispatchId)
    }

    /// True of most files, and a far cheaper proof than hashing that no ID comes twice.
    pub fn have_rising_ids(&self, records: impl Iterator<Item = RecordId>) -> bool {
        let ids = &self.own[Field::DispatchId as usize];
        records.map(|record| ids.get(record.index())).is_sorted_by(|a, b| a < b)
    }

    #[inline]
    pub fn span(&self, record: RecordId) -> Span {
        let get = |column: usize| self.times[column].get(record.index());
        let start = get(0);
        Span {
            start: Timestamp::from_parts(start, get(2)),
            end: Timestamp::from_parts(start.wrapping_add(get(1)), get(3)),
        }
    }

    #[inline]
    pub fn set(&self, record: RecordId) -> SetId {
        SetId::new(self.set.get(record.index()) as usize)
    }

    /// The record's values, and those of later records after them.
    #[inline]
    pub(super) fn values_from(&self, record: RecordId) -> &[f64] {
        let position = self.position.get(record.index()) as usize;
        &self.chunks[position / CHUNK_VALUES][position % CHUNK_VALUES..]
    }

    #[inline]
    pub fn pairs(&self, record: RecordId) -> impl DoubleEndedIterator<Item = (CounterId, f64)> {
        self.counters_in(self.set(record)).iter().copied().zip(self.values_from(record).iter().copied())
    }

    pub fn replace_spans(&mut self, span_of: impl Fn(&Self, RecordId) -> Span) {
        let mut times = Default::default();
        self.all().for_each(|record| push_span(&mut times, span_of(self, record)));
        self.times = times;
    }

    /// Gives the values other counters. `rename` sees each set once, and must keep its length.
    pub fn rename_in_sets(&mut self, mut rename: impl FnMut(&mut Self, &mut [CounterId])) {
        let sets = self.sets.len();
        let renamed = |set: usize| {
            let mut counters = self.sets[set].clone();
            rename(self, &mut counters);
            self.add_set(&counters).index() as u64
        };
        let renamed: Vec<u64> = (0..sets).map(renamed).collect();
        self.set = self.set.iter().map(|set| renamed[set as usize]).collect();
    }

    /// Keeps these records, in this order.
    pub fn keep(&mut self, kept: &[RecordId]) {
        let columns =
            self.own.iter_mut().chain(&mut self.times).chain([&mut self.setup, &mut self.set, &mut self.position]);
        for column in columns {
            *column = kept.iter().map(|record| column.get(record.index())).collect();
        }
    }

    /// Takes over the records of `other`. `counters` has our ID for each of its counters.
    pub fn append(&mut self, other: Self, counters: &[CounterId]) {
        let is_same = |(index, counter): (usize, &CounterId)| counter.index() == index;
        if self.is_empty() && self.counters.len() == counters.len() && counters.iter().enumerate().all(is_same) {
            *self = Self { counters: std::mem::take(&mut self.counters), ..other };
            return;
        }
        let kernels: Vec<KernelId> = other.kernels.into_iter().map(|name| self.add_kernel(name)).collect();
        let adopt = |mut setup: Setup| {
            setup.kernel = kernels[setup.kernel.index()];
            self.setups.insert_full(setup).0 as u64
        };
        let setups: Vec<u64> = other.setups.into_iter().map(adopt).collect();
        self.setup.extend(other.setup.iter().map(|setup| setups[setup as usize]));

        let adopt =
            |set: Vec<CounterId>| self.sets.insert_full(set.iter().map(|own| counters[own.index()]).collect()).0 as u64;
        let sets: Vec<u64> = other.sets.into_iter().map(adopt).collect();
        self.set.extend(other.set.iter().map(|set| sets[set as usize]));

        let offset = (self.chunks.len() * CHUNK_VALUES) as u64;
        self.position.extend(other.position.iter().map(|position| offset + position));
        self.chunks.extend(other.chunks);
        for (column, more) in self.own.iter_mut().chain(&mut self.times).zip(other.own.into_iter().chain(other.times)) {
            column.append(&more);
        }
    }
}

#[inline]
fn push_span(columns: &mut [Packed; 4], span: Span) {
    let ((start, start_rest), (end, end_rest)) = (span.start.to_parts(), span.end.to_parts());
    let parts = [start, end.wrapping_sub(start), start_rest, end_rest];
    columns.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
}

/// How many counters two sorted lists have in common.
pub fn shared(left: &[CounterId], right: &[CounterId]) -> usize {
    left.iter().filter(|counter| right.binary_search(counter).is_ok()).count()
}
