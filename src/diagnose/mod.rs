//! What limits the main kernels of a workload, for `pmcdump report`.

pub mod diagnosis;
pub mod findings;
pub mod key_metrics;
pub mod roofline;
