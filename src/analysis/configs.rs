//! The configs of a run: located, verified and loaded as the options say.

use crate::analysis::Options;
use crate::config::definitions::Definitions;
use crate::config::dir::{ConfigDir, DirKind};
use crate::config::hashes::database::{Database, update_command};
use crate::config::hashes::mismatch;
use crate::config::locate::locate;
use crate::config::metric::Metric;
use crate::config::selector;
use crate::config::variables::NormalUnit;
use crate::config::warning::{ConfigWarning, settle};
use crate::eval::columns::Columns;
use crate::gpu::description::Gpu;
use crate::gpu::spec::SpecKey;
use crate::profile::table::Profile;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::observer::Observer;
use crate::util::paths::{relative, show_path};

pub struct Configs {
    pub dir: ConfigDir,
    pub definitions: Definitions,
}

impl Configs {
    /// `channels` stands in where the GPU description does not say how many there are.
    pub fn load(options: &Options, gpu: &Gpu, channels: u32, observer: &dyn Observer) -> Result<Self> {
        let arch = require_arch(gpu)?;
        let (dir, reason) = locate(options.config_dir.as_deref(), Some(&arch))?;
        let database = verify(&dir, options)?;
        let arch_config = dir.arch_config(&arch)?;
        observer.note(&format_args!("metrics for {} from {} ({reason})", printable(&arch), dir.title()));
        let is_foreign = |name: &str| name.starts_with("gfx") && !arch.starts_with(name.trim_end_matches('x'));
        if dir.kind == DirKind::Panels && is_foreign(arch_config.arch) {
            observer
                .warn(&ConfigWarning::ForeignPanels { panels: arch_config.arch.to_owned(), workload: arch.clone() });
        }
        let range_of = |variable: &str| gpu.number(SpecKey::of(variable)).unwrap_or(f64::from(channels));
        let definitions = Definitions::load(&dir, &arch_config, options.normal_unit, &range_of)?;
        observer.watch("", |warnings| settle(&definitions.faults, warnings))?;
        for file in
            definitions.files.iter().filter(|file| database.as_ref().is_some_and(|known| !known.covers(&dir, file)))
        {
            observer.warn(&ConfigWarning::NotHashed(relative(file, &dir.root)));
        }
        Ok(Self { dir, definitions })
    }

    /// Whatever the options say.
    pub fn builtin(gpu: &Gpu) -> Result<Self> {
        let (dir, arch) = (ConfigDir::builtin(), require_arch(gpu)?);
        let definitions = Definitions::load(&dir, &dir.arch_config(&arch)?, NormalUnit::PerKernel, &|_| 0.0)?;
        Ok(Self { dir, definitions })
    }

    pub fn columns<'a>(&self, profile: &'a Profile) -> Columns<'a> {
        let mut columns = Columns::new(profile);
        // AMD's own configs must give AMD's numbers, and so its blanks.
        columns.accepts_old_fabric_names = self.dir.kind == DirKind::Builtin;
        columns
    }

    pub fn select(&self, selectors: &[String], has_channels: bool) -> Result<Vec<&Metric>> {
        let mut metrics = selector::select(&self.definitions.metrics, selectors)?;
        metrics.retain(|metric| has_channels || metric.channel.is_none());
        if metrics.is_empty() {
            let cause = format!("{} has no metrics that these options admit", self.dir.title());
            return Err(Error::new(cause, "check --config-dir, --block and --no-channels with `pmcdump list`"));
        }
        Ok(metrics)
    }
}

/// `--hash-file` holds even for a run that reads no metric.
pub fn verify_unused_configs(options: &Options, observer: &dyn Observer) -> Result<()> {
    if options.hash_file.is_some() {
        let (dir, reason) = locate(options.config_dir.as_deref(), None)?;
        verify(&dir, options)?;
        observer.note(&format_args!("verified {} ({reason})", dir.title()));
    }
    Ok(())
}

fn verify(dir: &ConfigDir, options: &Options) -> Result<Option<Database>> {
    let Some(path) = &options.hash_file else { return Ok(None) };
    let database = Database::open(path, dir)?;
    let (mismatches, _) = mismatch::find(&database, dir, None)?;
    if mismatches.is_empty() {
        return Ok(Some(database));
    }
    let listed: String = mismatches.iter().map(|mismatch| format!("\n  {mismatch}")).collect();
    let cause = format!("the configs differ from {}, so nothing is computed:{listed}", show_path(path));
    let command = update_command(&dir.folder(), Some(path), None);
    Err(Error { is_failed_check: true, ..Error::new(cause, format!("undo the change, or accept it with `{command}`")) })
}

pub fn require_arch(gpu: &Gpu) -> Result<String> {
    gpu.require_one_chip()?;
    gpu.arch().ok_or_else(|| {
            let next_step = "name it, as in `--gpu MI325X`, or describe it with --specs-correction 'gpu_arch:gfx942,cu_per_gpu:304,...', \
    or ask only for `--dump-values counter,kernel`";
            Error::new("metrics need the GPU's architecture, and no sysinfo.csv or agent_info.csv gives it", next_step)
        })
}
