//! All that the gate knows of a workload. A baseline file stores this.

use std::collections::BTreeMap;

use crate::analysis::machine::Machine;
use crate::analysis::summary::Summary;

pub struct Snapshot {
    pub machine: Machine,
    pub rules: Vec<Measured>,
}

/// What one rule measured.
pub struct Measured {
    /// With its variables expanded.
    pub formula: String,
    /// The rule's pattern.
    pub kernel: Option<String>,
    /// By recorded name.
    pub kernels: BTreeMap<String, Summary>,
    pub skip: usize,
    /// The metric or formula as the rule names it.
    pub subject: String,
}
