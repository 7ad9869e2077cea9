//! The gate on tables that are made here, without files or a binary.

mod examples;
mod properties;

use std::path::Path;

use crate::compare::run::{Device, Filters, Run};
use crate::compare::table::{Patterns, Row, Shape, Table};
use crate::compare::times::Times;
use crate::gate::judge::{Comparison, judge};
use crate::gate::jury::LessWork;
use crate::gate::measure::Measured;
use crate::gate::result::Verdict;
use crate::gate::rules::defaults::RuleSource;
use crate::gate::rules::file;
use crate::profile::kernel::Kernel;
use crate::util::yaml;

/// The dispatches of one kernel and shape, in nanoseconds.
#[derive(Debug, Clone)]
struct Calls {
    kernel: String,
    grid: u64,
    times: Vec<f64>,
}

#[derive(Debug, Clone)]
struct Job {
    /// Each with its number, if the job gives it one.
    ranks: Vec<(Option<u32>, Vec<Calls>)>,
}

fn calls(kernel: &str, grid: u64, count: usize, ns: f64) -> Calls {
    Calls { kernel: kernel.into(), grid, times: vec![ns; count] }
}

impl Job {
    fn single(calls: impl Into<Vec<Calls>>) -> Self {
        Self { ranks: vec![(None, calls.into())] }
    }

    fn run(&self) -> Run {
        let mut devices = Vec::new();
        let mut rows = Vec::new();
        for (device, (rank, all)) in self.ranks.iter().enumerate() {
            let pid = Some(100 + device as u64);
            devices.push(Device { rank: *rank, is_numbered: rank.is_some(), gpu_id: pid, pid, follows: None });
            for Calls { kernel, grid, times } in all.iter().filter(|calls| !calls.times.is_empty()) {
                let shape = Shape { grid: Some(*grid), workgroup: Some(256) };
                rows.push(Row::new(device, Kernel::new(kernel), shape, times.len(), Times::of(times.iter().copied())));
            }
        }
        let table = Table { rows, covers: vec![Patterns::default()], knows_ranges: true, ..Table::default() };
        Run {
            has_counters: Some(false),
            filters: Some(Filters::default()),
            devices,
            tables: vec![table],
            ..Run::default()
        }
    }

    fn measured(&self) -> Measured {
        let mut measured = Measured::default();
        measured.run = self.run();
        measured.kernels = measured.run.table().rows.iter().map(|row| row.kernel.clone()).collect();
        measured
    }
}

/// Each is on the time, and has these further keys.
fn rules(keys: &[&str]) -> RuleSource {
    let list: String =
        keys.iter().map(|keys| format!("  - {{formula: End_Timestamp - Start_Timestamp, {keys}}}\n")).collect();
    let document = yaml::parse(format!("rules:\n{list}").as_bytes()).ok().unwrap();
    RuleSource::File(file::read(Path::new("rules.yaml"), &document).unwrap())
}

fn compare(source: &RuleSource, old: &[Job], new: &[Job]) -> Comparison {
    let old = Vec::from_iter(old.iter().map(Job::run));
    judge(source, &old, &Vec::from_iter(new.iter().map(Job::measured)), LessWork::Never).unwrap()
}

fn verdict(old: &[Job], new: &[Job]) -> Verdict {
    compare(&RuleSource::Job, old, new).verdict()
}
