//! The metric configs of one GPU, loaded and checked.

use crate::config::definitions::Definitions;
use crate::config::dir::{ConfigDir, DirKind};
use crate::config::hashes::database::Database;
use crate::config::locate::Located;
use crate::config::metric::Metric;
use crate::config::selector;
use crate::config::variables::NormalUnit;
use crate::config::warning::{ConfigWarning, settle};
use crate::gpu::description::Gpu;
use crate::util::error::{Error, Result};
use crate::util::paths::relative;
use crate::util::warning::Warning;

pub struct Configs {
    pub dir: ConfigDir,
    /// Why that folder was chosen.
    pub reason: &'static str,
    pub arch: String,
    pub definitions: Definitions,
    pub warnings: Vec<Warning>,
}

impl Configs {
    /// `range_of` gives the value of a variable that counts channels. A file that `database` does not cover gets a
    /// warning.
    pub fn load(
        Located { dir, reason }: Located,
        arch: &str,
        unit: NormalUnit,
        range_of: &dyn Fn(&str) -> f64,
        database: Option<&Database>,
    ) -> Result<Self> {
        let arch_config = dir.arch_config(arch)?;
        let mut warnings = Vec::new();
        let is_foreign = |name: &str| name.starts_with("gfx") && !arch.starts_with(name.trim_end_matches('x'));
        if dir.kind == DirKind::Panels && is_foreign(arch_config.arch) {
            warnings
                .push(ConfigWarning::ForeignPanels { panels: arch_config.arch.to_owned(), workload: arch.to_owned() });
        }
        let definitions = Definitions::load(&dir, &arch_config, unit, range_of)?;
        settle(&definitions.faults, &mut warnings)?;
        for file in &definitions.files {
            if database.is_some_and(|database| !database.covers(&dir, file)) {
                warnings.push(ConfigWarning::NotHashed(relative(file, &dir.root)));
            }
        }
        let warnings = warnings.iter().map(Warning::of).collect();
        Ok(Self { dir, reason, arch: arch.to_owned(), definitions, warnings })
    }

    /// Whatever the options say.
    pub fn builtin(gpu: &Gpu) -> Result<Self> {
        let located = Located { dir: ConfigDir::builtin(), reason: "" };
        Self::load(located, &gpu.require_arch()?, NormalUnit::PerKernel, &|_| 0.0, None)
    }

    pub fn are_builtin(&self) -> bool {
        self.dir.kind == DirKind::Builtin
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
