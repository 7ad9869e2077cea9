//! The CI gate: rules, the statistics that they ask for, verdicts and stored baselines.

pub mod baseline_change;
pub mod decide;
pub mod init;
pub mod judge;
pub mod limits;
pub mod measure;
pub mod reason;
pub mod result;
pub mod rules;
#[cfg(test)]
mod simulation;
pub mod snapshot;
pub mod stored;
pub mod subject;
pub mod verdict;
pub mod waiver;
pub mod warning;
