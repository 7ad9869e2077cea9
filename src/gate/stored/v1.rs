//! Version 1: statistics over each whole kernel.

use serde::Deserialize;

use crate::compare::mismatch::RunInfo;
use crate::compare::summary::Summary;
use crate::formula::ast::Formula;
use crate::gate::snapshot::{Run, Snapshot};
use crate::gate::stored::parts::{StoredGpu, StoredRule, StoredStatistics};

#[derive(Deserialize)]
pub struct BaselineFile {
    gpu: StoredGpu,
    rules: Vec<StoredRule<StoredKernel>>,
}

#[derive(Deserialize)]
struct StoredKernel {
    dispatches: u32,
    incomplete: u32,
    problem: Option<String>,
    remarks: Vec<String>,
    statistics: Option<StoredStatistics>,
}

impl From<BaselineFile> for Snapshot {
    fn from(file: BaselineFile) -> Self {
        let rules = file.rules.into_iter().map(|rule| rule.into_stats(summary)).collect();
        let info = RunInfo { gpu: file.gpu.into(), devices: Vec::new(), has_counters: None, invalid_reason: None };
        Self { version: 1, filters: None, runs: vec![Run { info, rules, kernels: Default::default() }] }
    }
}

fn summary(stored: StoredKernel, formula: Option<&Formula>) -> Summary {
    let statistics = stored.statistics.map(crate::compare::statistics::Statistics::from);
    Summary {
        dispatches: stored.dispatches as usize,
        incomplete: stored.incomplete as usize,
        total_ns: statistics.filter(|_| formula.is_some_and(Formula::is_nanoseconds)).map(|times| times.sum),
        statistics,
        remarks: stored.remarks,
        problem: stored.problem,
        skipped_ns: 0.0,
        devices: Vec::new(),
    }
}
