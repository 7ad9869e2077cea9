//! Which GPU a workload ran on, and what is known of that GPU.

pub mod chips;
pub mod corrections;
pub mod description;
pub mod hardware;
pub mod repair;
pub mod spec;
