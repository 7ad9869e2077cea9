//! Tells which process recorded each dispatch, and in which pass.

pub mod earlier_runs;
pub mod process_trace;
pub mod sort;
pub mod split;
