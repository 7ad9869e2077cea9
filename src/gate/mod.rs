//! The CI gate: rules, the values that they ask for, verdicts and stored baselines.

pub mod baseline_change;
pub mod bounds;
pub mod equals;
pub mod judge;
pub mod lookup;
pub mod measure;
pub mod notes;
pub mod reason;
pub mod repeats;
pub mod result;
pub mod rules;
pub mod snapshot;
pub mod stored;
pub mod tolerances;
pub mod warning;
