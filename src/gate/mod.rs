//! The CI gate: rules, the statistics that they ask for, verdicts and reports.

pub mod judge;
pub mod measure;
mod noise;
pub mod report;
pub mod rules;
#[cfg(test)]
mod simulation;
pub mod snapshot;

use serde::Serialize;

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unjudged,
    Pass,
}
