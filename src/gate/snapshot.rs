//! All that the gate knows of a workload. A baseline file stores this.

use std::collections::BTreeMap;

use crate::compare::launches::Device;
use crate::compare::machine::Machine;
use crate::compare::summary::Summary;
use crate::profile::filter::Filter;
use crate::profile::kernel::KernelNames;
use crate::util::collections::{HashSet, IndexSet};

pub struct Snapshot {
    pub machine: Machine,
    pub rules: Vec<RuleStats>,
    /// Why the values may be those of another run.
    pub invalid_reason: Option<String>,
    /// These two are known only of a workload: its GPUs in order, and all its kernels.
    pub gpus: Vec<Device>,
    pub names: Vec<String>,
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
    /// By recorded name, or under `TOGETHER`.
    pub kernels: BTreeMap<String, Summary>,
    /// These two follow from the formula, and are not stored.
    pub unit: String,
    pub is_timed: bool,
}

pub const TOGETHER: &str = "(together)";

impl Snapshot {
    pub fn stored(machine: Machine, rules: Vec<RuleStats>) -> Self {
        Self { machine, rules, invalid_reason: None, gpus: Vec::new(), names: Vec::new() }
    }

    /// Drops the kernels that `--kernel` would have left out of the workload.
    pub fn narrow(&mut self, filter: &Filter, current: &Self) {
        let stored = self.rules.iter().filter(|rule| rule.together.is_none()).flat_map(|rule| rule.kernels.keys());
        let names = KernelNames::new(stored.chain(&current.names).map(String::as_str).collect::<IndexSet<_>>());
        let admitted = names.all().iter().zip(filter.admits_kernels(&names));
        let dropped: HashSet<String> =
            admitted.filter(|(_, is_kept)| !is_kept).map(|(name, _)| name.to_string()).collect();
        self.rules.iter_mut().for_each(|rule| rule.kernels.retain(|name, _| !dropped.contains(name)));
    }
}
