//! The CI gate: rules, the statistics that they ask for, verdicts and stored baselines.

pub mod decide;
pub mod judge;
pub mod limits;
pub mod line;
pub mod measure;
pub mod moved;
pub mod reason;
pub mod rules;
#[cfg(test)]
mod simulation;
pub mod snapshot;
pub mod starter;
pub mod stored;
pub mod subject;
pub mod waiver;
pub mod warning;

use serde::Serialize;

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unjudged,
    Pass,
}
