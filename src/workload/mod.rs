//! From a profiler's files to one table: a row per dispatch, a column per counter.

pub mod counter_name;
pub mod discover;
mod doubts;
pub mod filter;
mod join;
pub mod kernel_name;
pub mod launch;
pub mod multiplex;
mod passes;
mod read;
mod settings;
pub mod store;
pub mod timestamp;
pub mod view;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use crate::support::collections::HashSet;
use crate::support::error::{Error, Result, Warnings};
use crate::support::progress::Pace;
use counter_name::{Spellings, split_channel};
use discover::{Found, Layout};
use launch::{Field, Launch, Setup};
use multiplex::Policy;
use settings::Settings;
use store::{MAX_COUNTERS, Measurement, Store};

pub struct InputFile {
    pub path: PathBuf,
    /// The path within the workload.
    pub name: String,
    pub is_long: bool,
    /// The GPUs that ran its dispatches.
    pub gpus: BTreeSet<Option<u64>>,
    pub counts_gpus_only: bool,
    level: Option<&'static str>,
}

pub struct Dispatch {
    /// As the first pass that has it recorded it.
    pub launch: Launch,
    /// Tells apart processes whose IDs collided.
    process: u32,
    /// One for each pass that has it. The first with a counter supplies it.
    pub measurements: Vec<Measurement>,
}

/// Dispatches are addressed by their position, which is in ID order.
pub struct Workload {
    pub folder: PathBuf,
    pub layout: Layout,
    pub files: Vec<InputFile>,
    pub settings: Settings,
    pub passes: usize,
    pub store: Store,
    pub dispatches: Vec<Dispatch>,
    spellings: Spellings,
    /// For each counter, the sets that have it and its position there, by set.
    places: Vec<Vec<(u32, u32)>>,
}

impl Workload {
    pub fn load(found: Found, policy: Option<Policy>, pace: Pace, warnings: &mut Warnings) -> Result<Self> {
        let settings = Settings::load(&found.folder, policy)?;
        let contents = read::read_all(&found.files, pace, read::Tuning::default(), warnings)?;
        if contents.iter().all(|contents| contents.records.is_empty()) {
            let next_step =
                "profile again, and check that the program launches a kernel that the profiler's filters admit";
            return Err(Error::in_file(&found.files[0].path, "the workload has no dispatches", next_step));
        }

        let (mut store, mut spellings) = (Store::default(), Spellings::default());
        let (mut files, mut records) = (Vec::new(), Vec::new());
        for (number, (file, mut contents)) in (0..).zip(found.files.into_iter().zip(contents)) {
            let counters = spellings.register(&mut store, &contents.store);
            if store.counters.len() > MAX_COUNTERS {
                return Err(read::too_many_counters(&file.path, 1));
            }
            files.push(InputFile {
                path: file.path,
                name: file.name,
                level: file.level,
                is_long: contents.is_long,
                gpus: contents.store.setups.iter().map(|setup| setup.get(Field::Gpu)).collect(),
                counts_gpus_only: contents.counts_gpus_only,
            });
            store.absorb(contents.store, &counters, &mut contents.records);
            contents.records.iter_mut().for_each(|record| record.measurement.file = number);
            records.push(contents.records);
        }

        let (layout, is_multiplexed) = (found.layout, settings.is_multiplexed());
        let passes = passes::Sorter { store: &store, files: &files, layout, is_multiplexed }.passes(records, warnings);
        let pass_count = passes.len();
        let dispatches = join::join(&store, passes, settings.joins_by_kernel_only, warnings);
        let places = places(&store, &dispatches);
        let folder = found.folder;
        let workload =
            Self { folder, layout, files, settings, passes: pass_count, store, dispatches, spellings, places };
        doubts::warn(&workload, warnings);
        Ok(workload)
    }

    pub fn all(&self) -> Range<u32> {
        0..self.dispatches.len() as u32
    }

    #[inline]
    pub fn dispatch(&self, dispatch: u32) -> &Dispatch {
        &self.dispatches[dispatch as usize]
    }

    pub fn id(&self, dispatch: u32) -> u64 {
        self.dispatch(dispatch).launch.id.unwrap_or_default()
    }

    pub fn setup(&self, dispatch: u32) -> &Setup {
        self.store.setup(&self.dispatch(dispatch).launch)
    }

    pub fn kernel_name(&self, dispatch: u32) -> &str {
        &self.store.kernels[self.setup(dispatch).kernel as usize]
    }

    pub fn field(&self, dispatch: u32, field: Field) -> Option<u64> {
        match field {
            Field::DispatchId => self.dispatch(dispatch).launch.id,
            Field::CorrelationId => self.dispatch(dispatch).launch.correlation_id,
            _ => self.setup(dispatch).get(field),
        }
    }

    pub fn has_field(&self, field: Field) -> bool {
        self.all().any(|dispatch| self.field(dispatch, field).is_some())
    }

    /// The counter of this name, if some dispatch has a value for it.
    pub fn find_counter(&self, name: &str) -> Option<u32> {
        self.spellings.find(&self.store, name).filter(|&counter| !self.places[counter as usize].is_empty())
    }

    /// The counters that have a value, by name, with channels in numeric order.
    pub fn counters(&self) -> Vec<(u32, &str)> {
        let all = (0..).zip(self.store.counters.iter().map(String::as_str));
        let mut counters: Vec<_> = all.filter(|&(counter, _)| !self.places[counter as usize].is_empty()).collect();
        counters.sort_by_cached_key(|&(_, name)| split_channel(name));
        counters
    }

    /// The numbers of the channels that have a counter.
    pub fn channels(&self) -> BTreeSet<u32> {
        self.counters().iter().filter_map(|(_, name)| split_channel(name).1).collect()
    }

    pub fn side_file(&self, level: &str) -> Option<u32> {
        let is_its_file = |file: &InputFile| file.level.is_some_and(|own| own.eq_ignore_ascii_case(level));
        self.files.iter().position(is_its_file).map(|file| file as u32)
    }

    pub fn reads_only_zeros(&self, dispatch: u32) -> bool {
        let measurements = &self.dispatch(dispatch).measurements;
        measurements.iter().flat_map(|measurement| self.store.values(measurement)).all(|&value| value == 0.0)
    }

    pub fn require_counters(&self) -> Result<()> {
        if self.places.iter().any(|places| !places.is_empty()) {
            return Ok(());
        }
        let next_step = "profile with counters, or ask only for times with `--dump-values kernel`";
        Err(Error::in_file(&self.files[0].path, "the workload has no counter values", next_step))
    }
}

fn places(store: &Store, dispatches: &[Dispatch]) -> Vec<Vec<(u32, u32)>> {
    let measurements = dispatches.iter().flat_map(|dispatch| &dispatch.measurements);
    let used: HashSet<u32> = measurements.map(|measurement| measurement.set).collect();
    let mut places: Vec<Vec<(u32, u32)>> = vec![Vec::new(); store.counters.len()];
    for set in (0..store.sets.len() as u32).filter(|set| used.contains(set)) {
        for (position, &counter) in (0..).zip(store.set(set)) {
            let places = &mut places[counter as usize];
            if places.last().is_none_or(|last| last.0 != set) {
                places.push((set, position));
            }
        }
    }
    places
}
