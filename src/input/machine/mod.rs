//! The files that describe the machine that a workload ran on.

pub mod agents;
pub mod describe;
pub mod roofline;
pub mod sysinfo;
