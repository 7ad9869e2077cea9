//! What unit tests share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::input;
use crate::input::discover::search::discover;
use crate::profile::store::recording::Policy;
use crate::profile::table::Profile;
use crate::util::progress::Parallelism;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(942), failure_persistence: None, ..Config::default() }
}

pub fn parallelism(threads: usize) -> Parallelism {
    Parallelism { threads, meter: None }
}

/// A folder with this `pmc_perf.csv`.
pub fn folder_with(counters: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("pmc_perf.csv"), counters).unwrap();
    folder
}

pub fn profile(counters: &str, policy: Option<Policy>) -> Profile {
    let folder = folder_with(counters.as_bytes());
    let (_, recording) = input::read(
        discover(folder.path(), false).unwrap(),
        policy,
        &Default::default(),
        parallelism(1),
        &mut Vec::new(),
    )
    .unwrap();
    Profile::new(recording, &mut Vec::new())
}

/// Formulas with every subexpression in parentheses.
pub fn formulas() -> impl Strategy<Value = String> {
    let leaves = prop::sample::select(vec![
        "0",
        "0.5",
        "3",
        "None",
        "A",
        "B",
        "GAPPY",
        "$denom",
        "End_Timestamp",
        "Start_Timestamp",
    ]);
    leaves.prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let infix = prop::sample::select(vec!["+", "-", "*", "/", "//", "%", "**", "<", ">=", "==", "!=", "and", "or"]);
        let unary = prop::sample::select(vec!["-", "not ", "AVG", "SUM", "MIN", "MAX", "MEDIAN", "STD", "TO_INT"]);
        let binary = prop::sample::select(vec!["MIN", "MAX", "ROUND", "QUANTILE", "NOISE_CLAMP"]);
        let pair = || (inner.clone(), inner.clone());
        prop_oneof![
            3 => (infix, pair()).prop_map(|(symbol, (a, b))| format!("({a}) {symbol} ({b})")),
            2 => (unary, inner.clone()).prop_map(|(name, a)| format!("{name}({a})")),
            1 => (binary, pair()).prop_map(|(name, (a, b))| format!("{name}({a}, {b})")),
            1 => (inner.clone(), pair()).prop_map(|(a, (b, c))| format!("({a}) if ({b}) else ({c})")),
        ]
    })
}
