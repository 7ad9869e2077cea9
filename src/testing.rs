//! What unit tests share.

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::support::progress::Pace;
use crate::workload::Workload;
use crate::workload::discover::discover;
use crate::workload::multiplex::Policy;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(942), failure_persistence: None, ..Config::default() }
}

pub fn pace(threads: usize) -> Pace {
    Pace { threads, shows_progress: false }
}

/// A folder with this `pmc_perf.csv`.
pub fn folder_with(counters: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("pmc_perf.csv"), counters).unwrap();
    folder
}

pub fn workload(counters: &str, policy: Option<Policy>) -> Workload {
    let folder = folder_with(counters.as_bytes());
    Workload::load(discover(folder.path()).unwrap(), policy, pace(1), &mut Vec::new()).unwrap()
}
