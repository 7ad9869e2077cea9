//! What the gate and `diff` share: summaries of a run's kernels, and their changes between runs.

pub mod caveat;
pub mod change;
pub mod groups;
pub mod launches;
pub mod noise;
pub mod pairing;
pub mod sample;
pub mod statistics;
pub mod summary;
