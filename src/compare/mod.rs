//! What the gate and `diff` share: summaries of a run's kernels, and their changes between runs.

pub mod change;
pub mod devices;
pub mod dispatches;
pub mod matching;
pub mod mismatch;
pub mod pairing;
pub mod statistics;
pub mod summary;
pub mod work;
