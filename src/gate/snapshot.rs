//! All that the gate knows of a workload. A baseline file stores this.

use std::collections::BTreeMap;

use crate::compare::launches::Device;
use crate::compare::summary::Summary;
use crate::gpu::description::Gpu;
use crate::profile::filter::Filter;
use crate::profile::kernel::Kernel;

pub struct Snapshot {
    pub gpu: Gpu,
    pub rules: Vec<RuleStats>,
    /// Why the values may be those of another run.
    pub invalid_reason: Option<String>,
    /// In order. They are known only of a workload.
    pub gpus: Vec<Device>,
}

/// What one rule measured.
#[derive(Default)]
pub struct RuleStats {
    /// The metric or formula as the rule names it.
    pub subject: String,
    /// With its variables expanded.
    pub formula: String,
    pub skip: usize,
    /// The rule's patterns.
    pub kernel: Option<String>,
    pub exclude: Option<String>,
    /// If the kernels were measured as one: the patterns of `--kernel`, which cannot be applied later.
    pub together: Option<Vec<String>>,
    /// Kernels that were measured as one are under the name `TOGETHER`.
    pub kernels: BTreeMap<Kernel, Summary>,
    /// These two follow from the formula, and are not stored.
    pub unit: String,
    pub is_timed: bool,
}

pub const TOGETHER: &str = "(together)";

impl Snapshot {
    pub fn stored(gpu: Gpu, rules: Vec<RuleStats>) -> Self {
        Self { gpu, rules, invalid_reason: None, gpus: Vec::new() }
    }

    /// Drops the kernels that `--kernel` would have left out of the workload.
    pub fn narrow(&mut self, filter: &Filter) {
        for rule in self.rules.iter_mut().filter(|rule| rule.together.is_none()) {
            rule.kernels.retain(|kernel, _| filter.admits_kernel(kernel));
        }
    }
}
