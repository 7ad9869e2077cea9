//! The steps that commands share: reading a workload, its GPU and the configs as the options say.

use std::num::NonZeroUsize;
use std::path::Path;

use crate::cli::console::Console;
use crate::cli::flags::{ReadingFlags, SelectionFlags};
use crate::config::hashes::Database;
use crate::config::locate::locate;
use crate::config::metric::Metric;
use crate::config::tree::{Tree, TreeKind};
use crate::config::variables::Variables;
use crate::config::{Definitions, fault, selector};
use crate::formula::bind::Columns;
use crate::gate::measure::{self, Subjects};
use crate::gate::rules::Rules;
use crate::gate::snapshot::Snapshot;
use crate::gpu::{self, Gpu};
use crate::metrics::scope::WorkloadScope;
use crate::support::error::{Error, Result};
use crate::support::escape::{printable, quote};
use crate::support::paths::{relative, show_path};
use crate::support::progress::Pace;
use crate::workload::Workload;
use crate::workload::discover::{Found, discover};
use crate::workload::filter::Filter;
use crate::workload::multiplex::Fill;

impl ReadingFlags {
    pub fn pace(&self) -> Pace {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        Pace { threads: threads.map_or(1, NonZeroUsize::get), shows_progress: !self.quiet }
    }

    pub fn filter(&self) -> Filter<'_> {
        Filter { kernels: &self.kernels, dispatches: &self.dispatches, gpus: &self.gpu_ids }
    }
}

/// A workload with its gaps filled.
pub struct Profile<'a> {
    pub workload: Workload,
    pub fill: Fill,
    options: &'a ReadingFlags,
    /// Starts each warning about it.
    label: &'a str,
}

impl<'a> Profile<'a> {
    pub fn open(path: &Path, options: &'a ReadingFlags, console: &mut Console) -> Result<Self> {
        Self::load(discover(path)?, options, "", console)
    }

    pub fn load(found: Found, options: &'a ReadingFlags, label: &'a str, console: &mut Console) -> Result<Self> {
        console.watch(label, |warnings| {
            let workload = Workload::load(found, options.iteration_multiplexing, options.pace(), warnings)?;
            gpu::require_one_chip(&workload)?;
            let fill = Fill::new(&workload, workload.all());
            fill.warn(&workload, warnings);
            Ok(Self { workload, fill, options, label })
        })
    }

    pub fn gpu(&self, console: &mut Console) -> Result<Gpu> {
        let corrections = self.options.specs_correction.clone().unwrap_or_default();
        console.watch(self.label, |warnings| {
            Gpu::describe(&self.workload, &corrections, !self.options.keep_sysinfo, warnings)
        })
    }

    pub fn configs(&self, gpu: &Gpu, console: &mut Console) -> Result<Configs> {
        let highest_channel = self.workload.channels().last().copied();
        Configs::load(self.options, gpu, highest_channel.map_or(0, |highest| highest.saturating_add(1)), console)
    }

    /// The statistics that `rules` ask for, over the `selected` dispatches.
    pub fn measure(&self, gpu: &Gpu, rules: &Rules, selected: &[u32], console: &mut Console) -> Result<Snapshot> {
        self.workload.require_counters()?;
        // Formulas of counters alone can be judged without configs, and so without knowing the GPU.
        let configs = if rules.use_metrics() || rules.use_variables() && gpu.arch().is_some() {
            Some(self.configs(gpu, console)?)
        } else {
            verify_unused_configs(self.options, console)?;
            None
        };
        let standard = Variables::standard(self.options.normal_unit, false);
        let variables = configs.as_ref().map_or(&standard, |configs| &configs.definitions.variables);
        let metrics = configs.as_ref().map_or(&[][..], |configs| &configs.definitions.metrics);
        let subjects =
            Subjects::resolve(rules, metrics, &WorkloadScope::new(variables, gpu, Some(&self.workload.folder)))?;
        let columns =
            configs.as_ref().map_or_else(|| Columns::new(&self.workload), |configs| configs.columns(&self.workload));
        Ok(measure::measure(rules, &subjects, &columns, gpu, selected))
    }
}

pub struct Configs {
    pub tree: Tree,
    pub definitions: Definitions,
}

impl Configs {
    /// `channels` stands in where the GPU description does not say how many there are.
    pub fn load(options: &ReadingFlags, gpu: &Gpu, channels: u32, console: &mut Console) -> Result<Self> {
        let arch = gpu.arch().ok_or_else(|| {
            let next_step = "describe it with --specs-correction 'gpu_arch:gfx942,cu_per_gpu:304,...', or ask only for `--dump-values counter`";
            Error::new("metrics need the GPU's architecture, and no sysinfo.csv or agent_info.csv gives it", next_step)
        })?;
        let (tree, reason) = locate(options.config_dir.as_deref(), Some(&arch))?;
        let database = verify(&tree, options)?;
        let recipe = tree.recipe(&arch)?;
        console.note(format_args!("metrics for {} from {} ({reason})", printable(&arch), tree.title()));
        let is_foreign = |name: &str| name.starts_with("gfx") && !arch.starts_with(name.trim_end_matches('x'));
        if tree.kind == TreeKind::Panels && is_foreign(recipe.arch) {
            console.warn(format!(
                "the panels are for {}, but the workload ran on {}",
                quote(recipe.arch),
                quote(&arch)
            ));
        }
        let range_of = |variable: &str| gpu.number(variable).unwrap_or(f64::from(channels));
        let definitions = Definitions::load(&tree, &recipe, options.normal_unit, &range_of)?;
        console.watch("", |warnings| fault::settle(&definitions.faults, warnings))?;
        for file in
            definitions.files.iter().filter(|file| database.as_ref().is_some_and(|known| !known.covers(&tree, file)))
        {
            console.warn(format!(
                "the hash database does not cover {}, which is used",
                printable(&relative(file, &tree.root))
            ));
        }
        Ok(Self { tree, definitions })
    }

    pub fn columns<'a>(&self, workload: &'a Workload) -> Columns<'a> {
        let mut columns = Columns::new(workload);
        // AMD's own configs must give AMD's numbers, and so its blanks.
        columns.accepts_old_fabric_names = self.tree.kind == TreeKind::Builtin;
        columns
    }

    pub fn select(&self, selection: &SelectionFlags) -> Result<Vec<&Metric>> {
        let mut metrics = selector::select(&self.definitions.metrics, &selection.blocks)?;
        metrics.retain(|metric| !selection.no_channels || metric.channel.is_none());
        if metrics.is_empty() {
            let cause = format!("{} has no metrics that these options admit", self.tree.title());
            return Err(Error::new(cause, "check --config-dir, --block and --no-channels with `pmcdump list`"));
        }
        Ok(metrics)
    }
}

/// `--hash-file` holds even for a run that reads no metric.
pub fn verify_unused_configs(options: &ReadingFlags, console: &mut Console) -> Result<()> {
    if options.hash_file.is_some() {
        let (tree, reason) = locate(options.config_dir.as_deref(), None)?;
        verify(&tree, options)?;
        console.note(format_args!("verified {} ({reason})", tree.title()));
    }
    Ok(())
}

fn verify(tree: &Tree, options: &ReadingFlags) -> Result<Option<Database>> {
    let Some(path) = &options.hash_file else { return Ok(None) };
    let database = Database::open(path, tree)?;
    let (drifts, _) = database.verify(tree, None)?;
    if drifts.is_empty() {
        return Ok(Some(database));
    }
    let listed: String = drifts.iter().map(|drift| format!("\n  {drift}")).collect();
    let cause = format!("the configs differ from {}, so nothing is computed:{listed}", show_path(path));
    let command = super::hashes::update_command(&tree.folder(), Some(path), None);
    Err(Error { is_failed_check: true, ..Error::new(cause, format!("undo the change, or accept it with `{command}`")) })
}
