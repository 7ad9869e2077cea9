//! The CI gate: rules, the values that they ask for, verdicts and stored baselines.

pub mod baseline_change;
pub mod bounds;
pub mod cases;
pub mod choose;
pub mod decide;
pub mod equals;
pub mod fitting;
pub mod judge;
pub mod jury;
pub mod lookup;
pub mod measure;
pub mod notes;
pub mod result;
pub mod rules;
pub mod stored;
#[cfg(test)]
mod tests;
pub mod tolerances;
pub mod trial;
pub mod warning;
