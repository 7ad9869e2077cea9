//! What was recorded, in columns: a row per launch and pass. Every repeated name and list is stored once.

use crate::profile::kernel::Kernel;
use crate::profile::store::ids::{ConfigId, CounterId, KernelId, NameId, RecordId, SetId};
use crate::profile::store::launch::{Field, Fields, Launch, LaunchConfig, MAX_WORKGROUP, ProcessKey, UNSHARED_FIELDS};
use crate::profile::store::spans::Spans;
use crate::profile::store::timestamp::{Span, Time};
use crate::profile::store::values::Values;
use crate::util::collections::packed::Packed;
use crate::util::collections::{HashSet, IndexMap, IndexSet};

pub const MAX_COUNTERS: usize = 100_000;

#[derive(Default)]
pub struct Records {
    /// Each recorded name, with the kernel that it stands for.
    names: IndexMap<String, KernelId>,
    /// Each under the first of its names.
    kernels: IndexSet<Kernel>,
    configs: IndexSet<LaunchConfig>,
    counters: IndexSet<String>,
    pub(crate) values: Values,
    config: Packed,
    unshared: [Packed; UNSHARED_FIELDS],
    pub(crate) spans: Spans,
}

impl Records {
    pub fn len(&self) -> usize {
        self.config.len()
    }

    pub fn is_empty(&self) -> bool {
        self.config.is_empty()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = RecordId> + Clone + use<> {
        (0..self.len()).map(RecordId::new)
    }

    pub fn add_name(&mut self, name: String) -> NameId {
        NameId::new(self.names.get_index_of(&name).unwrap_or_else(|| {
            let kernel = KernelId::new(self.kernels.insert_full(Kernel::new(&name)).0);
            self.names.insert_full(name, kernel).0
        }))
    }

    pub fn add_counter(&mut self, name: &str) -> CounterId {
        CounterId::new(self.counters.get_index_of(name).unwrap_or_else(|| self.counters.insert_full(name.to_owned()).0))
    }

    /// A launch that `push` can take.
    pub fn new_launch(&mut self, name: NameId, fields: &Fields, span: Span) -> Launch {
        let (config, unshared) = fields.split(self.names[name.index()], name);
        Launch { config: ConfigId::new(self.configs.insert_full(config).0), unshared, span }
    }

    pub fn push(&mut self, launch: &Launch, counters: &[CounterId], values: &[f64]) -> RecordId {
        self.push_launch(launch);
        self.values.push(counters, values)
    }

    /// For a source that reads values apart from launches. It must end with `set_values`.
    #[inline]
    pub fn push_launch(&mut self, launch: &Launch) {
        self.config.push(launch.config.index() as u64);
        self.unshared.iter_mut().zip(launch.unshared).for_each(|(column, value)| column.push(value));
        self.spans.push(launch.span);
    }

    /// Keeps the launches of `kept`. `values` has a row for each of them.
    pub fn set_values(&mut self, kept: &[RecordId], values: Values) {
        if !kept.iter().copied().eq(self.all()) {
            for column in self.unshared.iter_mut().chain(&mut self.spans.columns).chain([&mut self.config]) {
                *column = kept.iter().map(|record| column.get(record.index())).collect();
            }
        }
        self.values = values;
    }

    /// In the order of their `NameId`.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.names.keys().map(String::as_str)
    }

    pub fn name(&self, name: NameId) -> &str {
        self.names.get_index(name.index()).map_or("", |(name, _)| name)
    }

    /// In the order of their `KernelId`.
    pub fn kernels(&self) -> &IndexSet<Kernel> {
        &self.kernels
    }

    pub fn kernel(&self, record: RecordId) -> &Kernel {
        &self.kernels[self.config(record).kernel.index()]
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

    pub fn configs(&self) -> impl ExactSizeIterator<Item = &LaunchConfig> + Clone {
        self.configs.iter()
    }

    pub fn set_count(&self) -> usize {
        self.values.set_count()
    }

    pub fn counters_in(&self, set: SetId) -> &[CounterId] {
        self.values.counters_in(set)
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
        let unshared = self.unshared.each_ref().map(|column| column.get(record.index()));
        Launch { config: self.config_id(record), unshared, span: self.span(record) }
    }

    #[inline]
    pub fn config_id(&self, record: RecordId) -> ConfigId {
        ConfigId::new(self.config.get(record.index()) as usize)
    }

    #[inline]
    pub fn config(&self, record: RecordId) -> &LaunchConfig {
        &self.configs[self.config_id(record).index()]
    }

    #[inline]
    pub fn field(&self, record: RecordId, field: Field) -> Option<u64> {
        self.field_in(self.config(record), record, field)
    }

    /// For several fields of one record, whose `config` this must be.
    #[inline(always)]
    pub(crate) fn field_in(&self, config: &LaunchConfig, record: RecordId, field: Field) -> Option<u64> {
        if field.is_shared() {
            config.get(field)
        } else {
            config.has(field).then(|| self.unshared[field as usize].get(record.index()))
        }
    }

    #[inline]
    pub fn id(&self, record: RecordId) -> Option<u64> {
        self.field(record, Field::DispatchId)
    }

    /// What the rows say of the process that made the launch.
    pub fn process_key(&self, record: RecordId) -> ProcessKey {
        ProcessKey::of(self.config(record))
    }

    /// The first start and the last end.
    pub fn period(&self, records: impl IntoIterator<Item = RecordId>) -> Option<(Time, Time)> {
        self.spans.period(records.into_iter())
    }

    /// The distinct launch configs of some records.
    pub fn configs_of(&self, records: &[RecordId]) -> Vec<ConfigId> {
        let ids = records.iter().map(|&record| self.config_id(record));
        // A table by launch config is far quicker than hashing, but many small processes must not each pay for one.
        if records.len() < self.configs.len() {
            return ids.collect::<IndexSet<_>>().into_iter().collect();
        }
        let mut is_new = vec![true; self.configs.len()];
        ids.filter(|id| std::mem::take(&mut is_new[id.index()])).take(self.configs.len()).collect()
    }

    pub fn configs_in<'a>(&'a self, ids: &'a [ConfigId]) -> impl Iterator<Item = &'a LaunchConfig> + Clone {
        ids.iter().map(|id| &self.configs[id.index()])
    }

    /// True of most files, and a far cheaper proof than hashing that no ID comes twice.
    pub fn have_rising_ids(&self, records: impl Iterator<Item = RecordId>) -> bool {
        let ids = &self.unshared[Field::DispatchId as usize];
        records.map(|record| ids.get(record.index())).is_sorted_by(|a, b| a < b)
    }

    #[inline]
    pub fn span(&self, record: RecordId) -> Span {
        self.spans.get(record)
    }

    #[inline]
    pub fn set(&self, record: RecordId) -> SetId {
        self.values.set(record)
    }

    #[inline]
    pub fn pairs(&self, record: RecordId) -> impl DoubleEndedIterator<Item = (CounterId, f64)> {
        self.counters_in(self.set(record)).iter().copied().zip(self.values.starting_at(record).iter().copied())
    }

    /// A lookup of one counter's value by record.
    pub fn values_of(&self, counter: CounterId) -> impl Fn(RecordId) -> Option<f64> {
        let position = |set| self.counters_in(SetId::new(set)).iter().position(|&other| other == counter);
        let positions: Vec<Option<usize>> = (0..self.set_count()).map(position).collect();
        move |record| Some(self.values.starting_at(record)[positions[self.set(record).index()]?])
    }

    pub fn replace_spans(&mut self, span_of: impl Fn(&Self, RecordId) -> Span) {
        let mut spans = Spans::default();
        self.all().for_each(|record| spans.push(span_of(self, record)));
        self.spans = spans;
    }

    /// Drops the grid and the workgroup wherever no GPU could run that workgroup. Gives the number of such records.
    pub fn discard_impossible_sizes(&mut self) -> usize {
        let is_impossible = |config: &LaunchConfig| config.get(Field::Workgroup) > Some(MAX_WORKGROUP);
        if !self.configs.iter().any(is_impossible) {
            return 0;
        }
        let discarded = self.all().filter(|&record| is_impossible(self.config(record))).count();
        let mended = |config| if is_impossible(&config) { config.without_sizes() } else { config };
        let configs = std::mem::take(&mut self.configs).into_iter().map(mended);
        let numbers: Vec<u64> = configs.map(|config| self.configs.insert_full(config).0 as u64).collect();
        self.config = self.config.iter().map(|config| numbers[config as usize]).collect();
        discarded
    }

    /// Gives the values other counters. `rename` sees the names of each set once, and gives new ones by position.
    pub fn rename_in_sets(&mut self, rename: impl Fn(&[&str]) -> Vec<(usize, String)>) {
        self.values.rename(|set| {
            let names: Vec<&str> = set.iter().map(|counter| self.counters[counter.index()].as_str()).collect();
            for (position, name) in rename(&names) {
                set[position] = CounterId::new(self.counters.insert_full(name).0);
            }
        });
    }

    /// Keeps these records, in this order.
    pub fn keep(&mut self, kept: &[RecordId]) {
        let mut values = std::mem::take(&mut self.values);
        values.keep(kept);
        self.set_values(kept, values);
    }

    /// Takes over the records of `other`. `counters` has our ID for each of its counters.
    pub fn append(&mut self, other: Self, counters: &[CounterId]) {
        let is_same = |(index, counter): (usize, &CounterId)| counter.index() == index;
        if self.is_empty() && self.counters.len() == counters.len() && counters.iter().enumerate().all(is_same) {
            *self = Self { counters: std::mem::take(&mut self.counters), ..other };
            return;
        }
        let names: Vec<NameId> = other.names.into_keys().map(|name| self.add_name(name)).collect();
        let adopt = |mut config: LaunchConfig| {
            config.name = names[config.name.index()];
            config.kernel = self.names[config.name.index()];
            self.configs.insert_full(config).0 as u64
        };
        let configs: Vec<u64> = other.configs.into_iter().map(adopt).collect();
        self.config.extend(other.config.iter().map(|config| configs[config as usize]));

        self.values.append(other.values, |theirs| counters[theirs.index()]);
        self.spans.has_odd_ones |= other.spans.has_odd_ones;
        self.spans.has_extremes |= other.spans.has_extremes;
        let columns = self.unshared.iter_mut().chain(&mut self.spans.columns);
        for (column, more) in columns.zip(other.unshared.into_iter().chain(other.spans.columns)) {
            column.append(&more);
        }
    }
}

/// How many counters two sorted lists have in common.
pub fn shared(left: &[CounterId], right: &[CounterId]) -> usize {
    left.iter().filter(|counter| right.binary_search(counter).is_ok()).count()
}
