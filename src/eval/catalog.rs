//! The metrics and variables of one GPU. Configs are loaded on first use, since times and raw counters need none.

use std::cell::OnceCell;

use crate::config::configs::Configs;
use crate::config::locate::ConfigChoice;
use crate::config::metric::Metric;
use crate::config::variables::{NormalUnit, Variables};
use crate::eval::resolve::CounterResolver;
use crate::eval::scope::{Peaks, WorkloadScope};
use crate::formula::ast::Formula;
use crate::gpu::description::Gpu;
use crate::gpu::spec::SpecKey;
use crate::profile::table::Profile;
use crate::util::error::{Error, Result};

pub struct Catalog {
    pub gpu: Gpu,
    pub peaks: Peaks,
    pub choice: ConfigChoice,
    unit: NormalUnit,
    /// It stands in where the description does not say how many L2 channels there are.
    channels: u32,
    /// The variables of formulas that are used without configs.
    standard: Variables,
    configs: OnceCell<Result<Configs>>,
}

impl Catalog {
    pub fn new(gpu: Gpu, peaks: Peaks, choice: &ConfigChoice, unit: NormalUnit, channels: u32) -> Self {
        let standard = Variables::standard(unit, false);
        Self { gpu, peaks, choice: choice.clone(), unit, channels, standard, configs: OnceCell::new() }
    }

    pub fn configs(&self) -> Result<&Configs> {
        let load = || {
            let arch = self.gpu.require_arch()?;
            let range_of = |variable: &str| self.gpu.number(SpecKey::of(variable)).unwrap_or(f64::from(self.channels));
            Configs::load(self.choice.locate(Some(&arch))?, &arch, self.unit, &range_of, self.choice.database())
        };
        self.configs.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// `None` if the GPU is unknown, or the configs have no metrics for it. Broken configs are still an error.
    pub fn configs_if_any(&self) -> Result<Option<&Configs>> {
        let Some(arch) = self.gpu.arch_name() else { return Ok(None) };
        let is_served = self.loaded().is_some() || self.choice.locate(Some(&arch))?.dir.arch_config(&arch).is_ok();
        is_served.then(|| self.configs()).transpose()
    }

    /// The configs, if something has needed them.
    pub fn loaded(&self) -> Option<&Configs> {
        self.configs.get()?.as_ref().ok()
    }

    /// What the variables of `configs` mean on this GPU. Without a `profile`, every optional counter counts as there.
    pub fn scope<'a>(&'a self, configs: Option<&'a Configs>, profile: Option<&'a Profile>) -> WorkloadScope<'a> {
        WorkloadScope {
            variables: configs.map_or(&self.standard, |configs| &configs.definitions.variables),
            gpu: &self.gpu,
            peaks: &self.peaks,
            counters: profile.map(|profile| CounterResolver::new(profile, configs)),
        }
    }

    /// All formulas of one of its metrics, expanded.
    pub fn formulas(&self, metric: &Metric) -> Result<Vec<Formula>> {
        let scope = self.scope(Some(self.configs()?), None);
        metric.formulas().map(|(formula, _)| metric.expand(formula, &scope)).collect()
    }
}
