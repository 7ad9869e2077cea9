//! Deltas, which turn one architecture's panels into another's.

pub mod apply;
pub mod difference;
pub mod patch;
pub mod stale;
pub mod write;
