//! The joined table: a row per dispatch, a column per counter.

use std::collections::BTreeSet;
use std::mem;

use crate::profile::annotations::Annotations;
use crate::profile::counter_name::{Spellings, is_accumulator, split_channel};
use crate::profile::join::Joined;
use crate::profile::kernel::Kernel;
use crate::profile::plausibility::{
    Counting, MatrixCounters, discard_empty_cycles, discard_impossible_times, judge_counting,
};
use crate::profile::store::ids::{
    ConfigId, CounterId, DispatchId, FileId, KernelId, NameId, ProcessId, RecordId, SetId,
};
use crate::profile::store::launch::Field;
use crate::profile::store::recording::{FileRecords, Policy, Recording};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Timestamp};
use crate::profile::warning::ProfileWarning;
use crate::profile::{join, places};
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;
use crate::util::collections::partition::Partition;

pub struct Profile {
    pub(super) records: Records,
    pub(super) annotations: Annotations,
    spellings: Spellings,
    files: Vec<FileRecords>,
    joined: Joined,
    pub(super) passes: usize,
    pub(super) policy: Option<Policy>,
    /// For each counter, the sets that have it and its position there, by set.
    pub(super) places: Partition<(SetId, u32)>,
    /// By set: the first record that has it. The records of earlier passes then need no look.
    first_records: Vec<RecordId>,
    /// The counters that have a value, by name, with channels in numeric order.
    pub(super) counters: Vec<CounterId>,
    /// A dispatch for each launch config that one has.
    examples: Vec<DispatchId>,
    has_times: bool,
    has_ranks: bool,
    has_numbered_ranks: bool,
    /// By record. Empty if counting always worked.
    counting: Vec<Counting>,
    matrix_counters: Option<MatrixCounters>,
    is_from_rocprofv3: bool,
}

impl Profile {
    /// `recording` must have a pass.
    pub fn new(mut recording: Recording, warnings: &mut Vec<ProfileWarning>) -> Self {
        discard_impossible_times(&mut recording, warnings);
        let counting = judge_counting(&recording);
        discard_empty_cycles(&mut recording, warnings);
        let joined = join::join(&mut recording, warnings);
        let pass_count = mem::take(&mut recording.passes).len();
        let Recording { records, annotations, spellings, files, policy, is_from_rocprofv3, has_numbered_ranks, .. } =
            recording;
        let places = places::places(&records, &joined);
        let mut counters: Vec<CounterId> =
            (0..places.len()).filter(|&counter| !places.group(counter).is_empty()).map(CounterId::new).collect();
        counters.order_by_key(|&counter| split_channel(records.counter_name(counter)));
        let mut is_new = vec![true; records.configs().len()];
        let firsts = joined
            .records
            .iter()
            .enumerate()
            .filter(|(_, by_pass)| mem::take(&mut is_new[records.config_id(by_pass[0]).index()]));
        let examples = firsts.map(|(dispatch, _)| DispatchId::new(dispatch)).take(records.configs().len()).collect();
        let has_times = joined.records.iter().any(|by_pass| first_span(&records, by_pass).times().is_some());
        let mut profile = Self {
            matrix_counters: None,
            first_records: places::first_records(&records),
            has_ranks: joined.ranks.iter().any(|&rank| rank > 0),
            records,
            annotations,
            spellings,
            files,
            joined,
            passes: pass_count,
            policy,
            places,
            counters,
            examples,
            has_times,
            has_numbered_ranks,
            counting,
            is_from_rocprofv3,
        };
        profile.matrix_counters = MatrixCounters::find(|name| profile.find_counter(name));
        profile.warn(warnings);
        profile
    }

    fn warn(&self, warnings: &mut Vec<ProfileWarning>) {
        let mut warn_of = |dispatches: usize, warning: fn(usize) -> ProfileWarning| {
            if dispatches > 0 {
                warnings.push(warning(dispatches));
            }
        };
        if self.records.spans.has_odd_ones {
            let spans = || self.all().map(|dispatch| self.span(dispatch));
            let is_rounded = |span: &Span| [span.start, span.end].contains(&Timestamp::Rounded);
            let is_reversed =
                |span: &Span| span.start.time().zip(span.end.time()).is_some_and(|(start, end)| end < start);
            warn_of(spans().filter(is_rounded).count(), ProfileWarning::RoundedTimes);
            warn_of(spans().filter(is_reversed).count(), ProfileWarning::ReversedTimes);
        }
        if self.has_uncounted() {
            let has_failed =
                |passes: &&[RecordId]| passes.iter().any(|record| self.counting[record.index()] == Counting::Failed);
            warn_of(self.joined.records.iter().filter(has_failed).count(), ProfileWarning::NotCounted);
        }
        if let Some(matrix) = &self.matrix_counters {
            let is_unknown = |&dispatch: &DispatchId| {
                let value = |counter| Some(self.measured(counter, None, dispatch)?.value);
                matrix.miss_the_work(value)
            };
            warn_of(self.all().filter(is_unknown).count(), ProfileWarning::UnknownFlops);
        }
        let orphans: Vec<String> =
            self.counters().map(|(_, name)| name).filter(|name| is_accumulator(name)).map(str::to_owned).collect();
        if !orphans.is_empty() {
            warnings.push(ProfileWarning::AccumulatorsWithoutLevel(orphans));
        }
    }

    pub fn dispatch_count(&self) -> usize {
        self.joined.records.len()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = DispatchId> + Clone + use<> {
        (0..self.dispatch_count()).map(DispatchId::new)
    }

    pub fn passes(&self) -> usize {
        self.passes
    }

    /// `None` if neither the workload nor the user has named one.
    pub fn policy(&self) -> Option<Policy> {
        self.policy
    }

    /// One for each pass that has the dispatch. The first with a counter supplies it.
    #[inline]
    pub(super) fn records_of(&self, dispatch: DispatchId) -> &[RecordId] {
        self.joined.records.group(dispatch.index())
    }

    /// The record that gives the dispatch its launch columns.
    #[inline]
    pub(super) fn head(&self, dispatch: DispatchId) -> RecordId {
        self.joined.records.first(dispatch.index())
    }

    /// Its number in the `Dispatch_ID` column.
    #[inline]
    pub fn id(&self, dispatch: DispatchId) -> u64 {
        self.joined.ids.get(dispatch.index())
    }

    #[inline]
    pub fn process(&self, dispatch: DispatchId) -> ProcessId {
        ProcessId::new(self.joined.processes.get(dispatch.index()) as usize)
    }

    /// How many of the first dispatches have an ID that passes `test`.
    pub fn count_ids_while(&self, test: impl Fn(u64) -> bool) -> usize {
        self.joined.ids.partition_point(test)
    }

    /// `None` unless several workloads are read as the ranks of one job.
    pub fn rank(&self, dispatch: DispatchId) -> Option<u32> {
        self.has_ranks.then(|| self.joined.ranks[self.process(dispatch).index()])
    }

    pub fn has_ranks(&self) -> bool {
        self.has_ranks
    }

    /// Whether the job gave the ranks their numbers. Otherwise they only count folders or files.
    pub fn has_numbered_ranks(&self) -> bool {
        self.has_numbered_ranks
    }

    pub fn pid(&self, process: ProcessId) -> Option<u64> {
        self.joined.pids[process.index()]
    }

    /// The same for dispatches that agree in their kernel and in every shared field.
    #[inline]
    pub fn config_id(&self, dispatch: DispatchId) -> ConfigId {
        self.records.config_id(self.head(dispatch))
    }

    /// The first dispatch of each launch config. What depends on the setup alone need only be asked of these.
    pub fn examples(&self) -> impl Iterator<Item = DispatchId> {
        self.examples.iter().copied()
    }

    #[inline]
    pub fn kernel_id(&self, dispatch: DispatchId) -> KernelId {
        self.records.config(self.head(dispatch)).kernel
    }

    pub fn kernel(&self, dispatch: DispatchId) -> &Kernel {
        self.records.kernel(self.head(dispatch))
    }

    /// In the order of their `KernelId`.
    pub fn kernels(&self) -> &IndexSet<Kernel> {
        self.records.kernels()
    }

    #[inline]
    pub fn name_id(&self, dispatch: DispatchId) -> NameId {
        self.records.config(self.head(dispatch)).name
    }

    /// As it was recorded for this dispatch.
    pub fn kernel_name(&self, dispatch: DispatchId) -> &str {
        self.records.name(self.name_id(dispatch))
    }

    /// In the order of their `NameId`.
    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.records.names()
    }

    #[inline]
    pub fn field(&self, dispatch: DispatchId, field: Field) -> Option<u64> {
        self.fields(dispatch)(field)
    }

    /// For several fields of one dispatch.
    #[inline(always)]
    pub fn fields(&self, dispatch: DispatchId) -> impl Fn(Field) -> Option<u64> + Copy {
        let record = self.head(dispatch);
        let config = self.records.config(record);
        #[inline(always)]
        move |field| match field {
            Field::DispatchId => Some(self.id(dispatch)),
            _ => self.records.field_in(config, record, field),
        }
    }

    pub fn has_field(&self, field: Field) -> bool {
        self.examples.iter().any(|&dispatch| self.field(dispatch, field).is_some())
    }

    #[inline]
    pub fn span(&self, dispatch: DispatchId) -> Span {
        first_span(&self.records, self.records_of(dispatch))
    }

    #[inline]
    pub fn duration(&self, dispatch: DispatchId) -> Option<f64> {
        self.records.spans.plain_duration(self.head(dispatch)).or_else(|| self.span(dispatch).duration())
    }

    pub fn has_times(&self) -> bool {
        self.has_times
    }

    /// The counter of this name in any letter case, if some dispatch has a value for it.
    pub fn find_counter(&self, name: &str) -> Option<CounterId> {
        self.spellings.find(&self.records, name).filter(|counter| !self.places.group(counter.index()).is_empty())
    }

    /// Whether rocprofv3 wrote the files, and not rocprof-compute or an older profiler.
    pub fn is_from_rocprofv3(&self) -> bool {
        self.is_from_rocprofv3
    }

    /// The counters that have a value, by name, with channels in numeric order.
    pub fn counters(&self) -> impl ExactSizeIterator<Item = (CounterId, &str)> + Clone {
        self.counters.iter().map(|&counter| (counter, self.records.counter_name(counter)))
    }

    /// The numbers of the channels that have a counter.
    pub fn channels(&self) -> BTreeSet<u32> {
        self.counters().filter_map(|(_, name)| split_channel(name).1).collect()
    }

    /// Fills `row`, by `CounterId`, with what was measured for the dispatch, and with NaN elsewhere.
    #[inline]
    pub fn measured_row(&self, dispatch: DispatchId, row: &mut Vec<f64>) {
        row.clear();
        row.resize(self.places.len(), f64::NAN);
        // Backwards, so that the first pass with a counter has the last word.
        for &record in self.records_of(dispatch).iter().rev() {
            self.records.pairs(record).rev().for_each(|(counter, value)| row[counter.index()] = value);
        }
    }

    pub fn side_file(&self, level: &str) -> Option<FileId> {
        let is_its_file = |file: &FileRecords| file.level.is_some_and(|of_file| of_file.eq_ignore_ascii_case(level));
        self.files.iter().position(is_its_file).map(FileId::new)
    }

    pub fn file_of(&self, record: RecordId) -> FileId {
        FileId::new(self.files.partition_point(|file| file.range.end <= record))
    }

    pub fn matrix_counters(&self) -> Option<&MatrixCounters> {
        self.matrix_counters.as_ref()
    }

    pub fn has_uncounted(&self) -> bool {
        !self.counting.is_empty()
    }

    /// Whether nothing shows that the profiler counted this value. Any other 0 is real.
    pub fn is_uncounted(&self, record: RecordId, value: f64) -> bool {
        match self.counting.get(record.index()) {
            Some(Counting::Failed) => true,
            Some(Counting::Unproven) => value == 0.0,
            Some(Counting::Worked) | None => false,
        }
    }
}

/// The times of the first pass that has usable ones, or else of the first that recorded any.
#[inline]
fn first_span(records: &Records, passes: &[RecordId]) -> Span {
    let first = records.span(passes[0]);
    if !records.spans.has_odd_ones || first.times().is_some() {
        return first;
    }
    let spans = || passes.iter().map(|&record| records.span(record));
    spans().find(|span| span.times().is_some()).or_else(|| spans().find(|span| *span != Span::ABSENT)).unwrap_or(first)
}

impl Profile {
    /// A lookup of `value`, which must depend on the launch config alone and is worked out once for each.
    pub fn per_config<T: Default, F: FnMut(DispatchId) -> T>(&self, mut value: F) -> PerConfig<'_, T> {
        let mut values: Vec<T> = self.records.configs().map(|_| T::default()).collect();
        self.examples.iter().for_each(|&example| values[self.config_id(example).index()] = value(example));
        PerConfig { profile: self, values }
    }
}

pub struct PerConfig<'a, T> {
    profile: &'a Profile,
    values: Vec<T>,
}

impl<T> PerConfig<'_, T> {
    #[inline]
    pub fn get(&self, dispatch: DispatchId) -> &T {
        self.of(self.profile.config_id(dispatch))
    }

    #[inline]
    pub fn get_mut(&mut self, dispatch: DispatchId) -> &mut T {
        &mut self.values[self.profile.config_id(dispatch).index()]
    }

    #[inline]
    pub fn of(&self, config: ConfigId) -> &T {
        &self.values[config.index()]
    }
}

impl Profile {
    /// The dispatch's own value, from the file `prefer` where that has one.
    #[inline]
    pub fn measured(&self, counter: CounterId, prefer: Option<FileId>, dispatch: DispatchId) -> Option<Datum> {
        self.reader(counter, prefer)(dispatch).map(|(value, record)| Datum { value, record, dispatch })
    }

    /// `measured`, with what does not depend on the dispatch looked up once.
    #[inline(always)]
    pub(super) fn reader(
        &self,
        counter: CounterId,
        prefer: Option<FileId>,
    ) -> impl Fn(DispatchId) -> Option<(f64, RecordId)> {
        let places = self.places.group(counter.index());
        let preferred = prefer.map(|file| &self.files[file.index()].range);
        let earliest = if let [(only, _)] = places { self.first_records[only.index()] } else { RecordId::default() };
        #[inline(always)]
        move |dispatch| {
            let mut first = None;
            for &record in self.records_of(dispatch).iter().filter(|&&record| record >= earliest) {
                let set = self.records.set(record);
                let position = match *places {
                    [(only, position)] => (only == set).then_some(position),
                    _ => places.binary_search_by_key(&set, |place| place.0).ok().map(|at| places[at].1),
                };
                let Some(position) = position else { continue };
                let found = Some((self.records.values.starting_at(record)[position as usize], record));
                if preferred.is_none_or(|range| range.contains(&record)) {
                    return found;
                }
                first = first.or(found);
            }
            first
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Datum {
    pub value: f64,
    pub record: RecordId,
    /// The dispatch that it was measured in.
    pub dispatch: DispatchId,
}
