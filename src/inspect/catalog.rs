//! The metrics of a GPU, for a workload or for an architecture alone, and what they need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::analysis::configs::{Configs, require_arch};
use crate::analysis::{Analysis, Options};
use crate::config::counter_defs::CounterDefs;
use crate::config::metric::Metric;
use crate::eval::scope::{Peaks, WorkloadScope};
use crate::formula::ast::Formula;
use crate::formula::missing::Missing;
use crate::gpu::description::Gpu;
use crate::profile::counter_name::split_channel;
use crate::util::error::Result;
use crate::util::observer::Observer;

pub enum Catalog<'a> {
    OfWorkload(Box<Analysis<'a>>),
    OfArch(Box<(Gpu, Configs, Peaks)>),
}

/// What a workload lacks for a metric.
#[derive(PartialEq)]
pub enum Lack {
    ChannelCounters,
    Formula,
    /// Perhaps none.
    Inputs(Vec<Missing>),
}

pub struct Listed<'a> {
    pub metric: &'a Metric,
    /// `None` without a workload.
    pub lack: Option<Lack>,
    /// Whether no dispatch can give it a value.
    pub is_empty: bool,
}

impl<'a> Catalog<'a> {
    /// `arch` counts only without a `workload`.
    pub fn open(
        workload: Option<&Path>,
        arch: Option<&str>,
        options: &'a Options,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        if let Some(path) = workload {
            return Ok(Self::OfWorkload(Box::new(Analysis::open(path, options, observer)?)));
        }
        let gpu = Gpu::of_arch(arch.unwrap_or_default());
        let most_channels = if gpu.has_chiplets() { 128 } else { 32 };
        let configs = Configs::load(options, &gpu, most_channels, observer)?;
        Ok(Self::OfArch(Box::new((gpu, configs, Peaks::default()))))
    }

    pub fn configs(&self) -> Result<&Configs> {
        match self {
            Self::OfWorkload(analysis) => analysis.configs(),
            Self::OfArch(parts) => Ok(&parts.1),
        }
    }

    pub fn scope(&self) -> Result<WorkloadScope<'_>> {
        let variables = &self.configs()?.definitions.variables;
        match self {
            Self::OfWorkload(analysis) => Ok(WorkloadScope { profile: None, ..analysis.scope(variables)? }),
            Self::OfArch(parts) => Ok(WorkloadScope { variables, gpu: &parts.0, peaks: &parts.2, profile: None }),
        }
    }

    /// `metrics` must be in the order of their IDs.
    pub fn list<'m>(&self, metrics: &[&'m Metric]) -> Result<Vec<Listed<'m>>> {
        let Self::OfWorkload(analysis) = self else {
            return Ok(metrics.iter().map(|&metric| Listed { metric, lack: None, is_empty: false }).collect());
        };
        let mut bound = analysis.bind(metrics, true)?.into_iter().peekable();
        let listed = |&metric: &&'m Metric| {
            let (lack, is_empty) = match bound.next_if(|bound| bound.metric.id == metric.id) {
                None => (Lack::ChannelCounters, true),
                Some(bound) if bound.absent.is_empty() && bound.is_empty() => (Lack::Formula, true),
                Some(bound) => (Lack::Inputs(bound.absent.iter().cloned().collect()), bound.is_empty()),
            };
            Listed { metric, lack: Some(lack), is_empty }
        };
        Ok(metrics.iter().map(listed).collect())
    }

    pub fn arch(&self) -> Result<String> {
        require_arch(self.scope()?.gpu)
    }

    /// The files that it was read from, other than the configs.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::OfWorkload(analysis) => analysis.inputs().into_iter().map(Path::to_owned).collect(),
            Self::OfArch(_) => Vec::new(),
        }
    }

    /// Those of the counters that the architecture is known not to have.
    pub fn lacking<'n>(&self, counters: impl Iterator<Item = &'n String>) -> Result<BTreeSet<&'n str>> {
        let known = self.configs()?.dir.counter_defs().map(|path| CounterDefs::load(&path)).transpose()?;
        let (known, arch) = (known.unwrap_or_default(), self.arch()?);
        Ok(counters.map(|name| split_channel(name).0).filter(|name| known.lacks(&arch, name)).collect())
    }

    /// All formulas of a metric, expanded.
    pub fn formulas(&self, metric: &Metric) -> Result<Vec<Formula>> {
        let scope = self.scope()?;
        metric.formulas().map(|(formula, _)| metric.expand(formula, &scope)).collect()
    }
}
