//! A profile with its GPU and configs.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::config::configs::Configs;
use crate::config::locate::ConfigChoice;
use crate::config::metric::Metric;
use crate::config::variables::NormalUnit;
use crate::eval::bound::{BoundMetric, bind_all};
use crate::eval::catalog::Catalog;
use crate::eval::columns::Columns;
use crate::eval::scope::{Peaks, WorkloadScope};
use crate::eval::table::MetricTable;
use crate::gpu::arch::GFX90A;
use crate::gpu::complete::{GpuOptions, complete};
use crate::gpu::description::Gpu;
use crate::input;
use crate::input::discover::search::WorkloadFiles;
use crate::input::machine::describe::describe_gpu;
use crate::input::passes::process_trace::Pids;
use crate::input::workload::Workload;
use crate::profile::filter::Filter;
use crate::profile::impute::Imputation;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::recording::Policy;
use crate::profile::table::Profile;
use crate::profile::view::View;
use crate::util::collections::partition::Partition;
use crate::util::error::{Error, Result};
use crate::util::progress::Parallelism;
use crate::util::warning::Warning;
use crate::util::wording::count;

/// How to read a workload and its configs.
#[derive(Clone)]
pub struct Options {
    pub configs: ConfigChoice,
    pub normal_unit: NormalUnit,
    pub filter: Filter,
    pub policy: Option<Policy>,
    pub gpu: GpuOptions,
    pub pids: Pids,
    pub as_ranks: bool,
    pub parallelism: Parallelism,
}

impl Options {
    /// The metrics of an architecture, or else of the chip that `--gpu` names, without a workload.
    pub fn catalog(&self, arch: Option<&str>) -> Result<Catalog> {
        let gpu = match arch {
            Some(arch) => Gpu::of_arch(arch),
            None => complete(Gpu::default(), false, &self.gpu, &mut Vec::new())?,
        };
        let channels = gpu.arch().unwrap_or(&GFX90A).most_l2_channels();
        Ok(Catalog::new(gpu, Peaks::default(), &self.configs, self.normal_unit, channels))
    }
}

/// The GPU's description is read on first use, as a dump of counters does not need it.
pub struct Analysis {
    pub workload: Workload,
    pub profile: Profile,
    pub options: Options,
    imputation: Imputation,
    /// Those about the files and their values.
    warnings: Vec<Warning>,
    described: OnceCell<Result<Described>>,
}

struct Described {
    catalog: Catalog,
    files: Vec<PathBuf>,
    warnings: Vec<Warning>,
}

impl Analysis {
    pub fn read(files: WorkloadFiles, options: Options) -> Result<Self> {
        let mut of_files = Vec::new();
        let mut of_values = Vec::new();
        let (workload, recording) =
            input::read(files, options.policy, &options.pids, options.parallelism, &mut of_files)?;
        let profile = Profile::new(recording, &mut of_values);
        let imputation = Imputation::new(&profile, profile.all());
        imputation.warn(&profile, &mut of_values);
        let warnings = of_files.iter().map(Warning::of).chain(of_values.iter().map(Warning::of)).collect();
        Ok(Self { workload, profile, options, imputation, warnings, described: OnceCell::new() })
    }

    /// Those about the workload, and about its GPU if that has been needed.
    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.warnings.iter().chain(self.described.get().into_iter().flatten().flat_map(|described| &described.warnings))
    }

    /// The profile with its gaps filled.
    pub fn view(&self) -> View<'_> {
        View { profile: &self.profile, imputation: &self.imputation, hides_uncounted: false }
    }

    /// The dispatches that the filters admit. A filter that matches nothing is an error.
    pub fn select(&self) -> Result<Vec<DispatchId>> {
        self.options.filter.select(&self.profile)
    }

    pub fn require_counters(&self) -> Result<()> {
        if self.profile.counters().len() > 0 {
            return Ok(());
        }
        let next_step = "profile with counters; `pmcdump plan` gives the command";
        Err(Error::in_file(&self.workload.files[0].found.path, "the workload has no counter values", next_step))
    }

    fn describe(&self) -> Result<Described> {
        let mut of_files = Vec::new();
        let mut of_gpu = Vec::new();
        let recorded = describe_gpu(&self.workload, &self.options.filter, &mut of_files)?;
        let gpu = complete(recorded.gpu, recorded.has_cache_layout, &self.options.gpu, &mut of_gpu)?;
        let peaks = Peaks::of(Some(&self.workload.files[0].found.home));
        let channels = self.profile.channels().last().map_or(0, |highest| highest.saturating_add(1));
        Ok(Described {
            catalog: Catalog::new(gpu, peaks, &self.options.configs, self.options.normal_unit, channels),
            files: recorded.files,
            warnings: of_files.iter().map(Warning::of).chain(of_gpu.iter().map(Warning::of)).collect(),
        })
    }

    fn described(&self) -> Result<&Described> {
        self.described.get_or_init(|| self.describe()).as_ref().map_err(Error::clone)
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        Ok(&self.described()?.catalog)
    }

    /// The catalog, if something has needed the GPU.
    pub fn loaded_catalog(&self) -> Option<&Catalog> {
        Some(&self.described.get()?.as_ref().ok()?.catalog)
    }

    pub fn gpu(&self) -> Result<&Gpu> {
        Ok(&self.catalog()?.gpu)
    }

    /// The files that describe the GPU.
    pub fn gpu_files(&self) -> Result<&[PathBuf]> {
        Ok(&self.described()?.files)
    }

    pub fn configs(&self) -> Result<&Configs> {
        self.catalog()?.configs()
    }

    /// What the variables of `configs` mean for this workload.
    pub fn scope<'a>(&'a self, configs: Option<&'a Configs>) -> Result<WorkloadScope<'a>> {
        Ok(self.catalog()?.scope(configs, Some(&self.profile)))
    }

    /// Binds those of `metrics` that apply. `single` promises groups of one dispatch.
    pub fn bind<'m>(&self, metrics: &[&'m Metric], single: bool) -> Result<Vec<BoundMetric<'m>>> {
        let configs = Some(self.configs()?);
        bind_all(metrics, &self.scope(configs)?, &Columns::new(&self.profile, configs), single)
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

    /// The files of the workload that have been read so far, for the manifest.
    pub fn files_read(&self) -> Vec<&Path> {
        let counters = self.workload.files.iter().flat_map(|file| file.found.paths_read());
        let description = self.described.get().into_iter().flatten().flat_map(|described| &described.files);
        let roofline = self.loaded_catalog().and_then(|catalog| catalog.peaks.file());
        counters.chain(&self.workload.other_files).chain(description).map(PathBuf::as_path).chain(roofline).collect()
    }
}
