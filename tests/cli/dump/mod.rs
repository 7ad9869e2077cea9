//! The CSV files, and how any output is written.

mod atomic_outputs;
mod builtin_metrics;
mod files;
mod output_safety;
