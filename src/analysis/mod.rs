//! A profile with its GPU and configs, and what can be computed from them.

pub mod configs;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::analysis::configs::Configs;
use crate::config::locate::locate;
use crate::config::metric::Metric;
use crate::config::variables::{NormalUnit, Variables};
use crate::eval::bound::{BoundMetric, bind_all};
use crate::eval::scope::{Peaks, WorkloadScope};
use crate::eval::table::MetricTable;
use crate::gpu::chips::Chip;
use crate::gpu::corrections::Corrections;
use crate::gpu::description::Gpu;
use crate::input;
use crate::input::discover::search::{Found, discover};
use crate::input::passes::process_trace::Pids;
use crate::input::workload::Workload;
use crate::profile::filter::Filter;
use crate::profile::impute::Imputation;
use crate::profile::plausibility;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::recording::Policy;
use crate::profile::table::Profile;
use crate::profile::view::View;
use crate::util::collections::partition::Partition;
use crate::util::error::{Error, Result};
use crate::util::observer::Observer;
use crate::util::progress::Parallelism;
use crate::util::wording::count;

/// How to read a workload and its configs.
#[derive(Clone)]
pub struct Options {
    pub config_dir: Option<PathBuf>,
    pub hash_file: Option<PathBuf>,
    pub normal_unit: NormalUnit,
    pub filter: Filter,
    pub policy: Option<Policy>,
    pub corrections: Corrections,
    pub repairs_gpu: bool,
    pub chip: Option<&'static Chip>,
    pub pids: Pids,
    pub as_ranks: bool,
    pub parallelism: Parallelism,
}

impl Options {
    /// The configs and the hash database, whether or not this run will need them.
    pub fn paths(&self) -> Vec<PathBuf> {
        let configs = locate(self.config_dir.as_deref(), None).map(|(dir, _)| dir.files()).unwrap_or_default();
        configs.into_iter().chain(self.hash_file.clone()).collect()
    }

    /// For a command that reads two workloads. `--pid` may name processes of either, but must name one of the first.
    pub fn for_two(&self) -> [Self; 2] {
        [false, true].map(|may_lack_all| Self {
            pids: Pids { may_be_elsewhere: true, may_lack_all, ..self.pids.clone() },
            ..self.clone()
        })
    }
}

/// The GPU and the configs are read on first use, as a dump of counters needs neither.
pub struct Analysis<'a> {
    pub workload: Workload,
    pub profile: Profile,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    imputation: Imputation,
    /// Starts each warning about the workload.
    label: &'a str,
    /// With the files that describe it.
    gpu: OnceCell<Result<(Gpu, Vec<PathBuf>)>>,
    configs: OnceCell<Result<Configs>>,
    pub peaks: Peaks,
}

impl<'a> Analysis<'a> {
    pub fn open(path: &Path, options: &'a Options, observer: &'a dyn Observer) -> Result<Self> {
        Self::read(discover(path, options.as_ranks)?, options, "", observer)
    }

    pub fn read(found: Found, options: &'a Options, label: &'a str, observer: &'a dyn Observer) -> Result<Self> {
        let (workload, recording) = observer.watch(label, |warnings| {
            input::read(found, options.policy, &options.pids, options.parallelism, warnings)
        })?;
        let profile = observer.watch(label, |warnings| Profile::new(recording, warnings));
        observer.watch(label, |warnings| plausibility::warn(&profile, warnings));

        let imputation = Imputation::new(&profile, profile.all());
        observer.watch(label, |warnings| imputation.warn(&profile, warnings));
        let peaks = Peaks::of(Some(&workload.files[0].found.home));
        Ok(Self {
            workload,
            profile,
            options,
            observer,
            imputation,
            label,
            gpu: OnceCell::new(),
            configs: OnceCell::new(),
            peaks,
        })
    }

    /// The profile with its gaps filled.
    pub fn view(&self) -> View<'_> {
        View { profile: &self.profile, imputation: &self.imputation }
    }

    /// The dispatches that the filters admit. A filter that matches nothing is an error.
    pub fn select(&self) -> Result<Vec<DispatchId>> {
        self.options.filter.select(&self.profile)
    }

    pub fn require_counters(&self) -> Result<()> {
        if self.profile.counters().len() > 0 {
            return Ok(());
        }
        let next_step = "profile with counters, or ask only for times with `--dump-values kernel`";
        Err(Error::in_file(&self.workload.files[0].found.path, "the workload has no counter values", next_step))
    }

    fn described(&self) -> Result<&(Gpu, Vec<PathBuf>)> {
        let describe = || {
            let (description, files) = self
                .observer
                .watch(self.label, |warnings| self.workload.describe_gpu(&self.options.filter, warnings))?;
            let Options { corrections, repairs_gpu, chip, .. } = self.options;
            let gpu = self.observer.watch(self.label, |warnings| {
                Gpu::new(description.or_chip(*chip, warnings), corrections, *repairs_gpu, warnings)
            })?;
            Ok((gpu, files))
        };
        self.gpu.get_or_init(describe).as_ref().map_err(Error::clone)
    }

    pub fn gpu(&self) -> Result<&Gpu> {
        Ok(&self.described()?.0)
    }

    pub fn gpu_files(&self) -> Result<&[PathBuf]> {
        Ok(&self.described()?.1)
    }

    pub fn configs(&self) -> Result<&Configs> {
        let load = || {
            let channels = self.profile.channels().last().map_or(0, |highest| highest.saturating_add(1));
            Configs::load(self.options, self.gpu()?, channels, self.observer)
        };
        self.configs.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// What the variables of a formula mean for this workload.
    pub fn scope<'s>(&'s self, variables: &'s Variables) -> Result<WorkloadScope<'s>> {
        Ok(WorkloadScope { variables, gpu: self.gpu()?, peaks: &self.peaks, profile: Some(&self.profile) })
    }

    /// Binds those of `metrics` that apply. `single` promises groups of one dispatch.
    pub fn bind<'m>(&self, metrics: &[&'m Metric], single: bool) -> Result<Vec<BoundMetric<'m>>> {
        let configs = self.configs()?;
        bind_all(metrics, &self.scope(&configs.definitions.variables)?, &configs.columns(&self.profile), single)
    }

    /// With `skips_empty`, without the metrics that the workload lacks the inputs for.
    pub fn metric_table<'t>(
        &'t self,
        selected: &[&'t Metric],
        groups: Partition<DispatchId>,
        skips_empty: bool,
    ) -> Result<MetricTable<'t>> {
        let mut metrics = self.bind(selected, groups.len() == groups.members().len())?;
        metrics.retain(|metric| !(skips_empty && metric.is_empty()));
        if metrics.is_empty() {
            let cause =
                format!("the workload has the counters for none of the {} selected", count(selected.len(), "metric"));
            return Err(Error::new(cause, "see what each lacks with `pmcdump list WORKLOAD`"));
        }
        Ok(MetricTable { view: self.view(), groups, metrics })
    }

    /// The GPU and the configs, if metrics were asked for.
    pub fn used_for_metrics(&self) -> Option<(&Gpu, &Configs)> {
        let configs = self.configs.get()?.as_ref().ok()?;
        Some((self.gpu().ok()?, configs))
    }

    /// The files of the workload that have been read so far.
    pub fn inputs(&self) -> Vec<&Path> {
        let counters = self.workload.files.iter().flat_map(|file| file.found.paths_read());
        let description = self.gpu.get().into_iter().flatten().flat_map(|(_, files)| files);
        counters
            .chain(&self.workload.settings_file)
            .chain(description)
            .map(PathBuf::as_path)
            .chain(self.peaks.file())
            .collect()
    }
}
