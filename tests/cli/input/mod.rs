//! Finding and reading workloads.

mod bad_input;
mod gpu;
mod impossible_values;
mod jobs;
mod joining_passes;
mod kernel_names;
mod layouts;
mod random_damage;
mod random_workloads;
mod rocpd;
mod roctx;
mod runs_and_ranks;
mod serving;
mod stale_files;
pub mod torch;
mod untidy;
