//! The files that a dump writes.

pub mod cell;
pub mod counters;
pub mod digits;
pub mod header;
pub mod kernel_info;
pub mod metrics;
pub mod note;
pub mod tags;
