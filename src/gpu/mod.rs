//! Which GPU a workload ran on, and what is known of that GPU.

pub mod arch;
pub mod chips;
pub mod complete;
pub mod corrections;
pub mod description;
pub mod repair;
pub mod spec;
pub mod warning;
