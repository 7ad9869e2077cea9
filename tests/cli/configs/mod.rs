//! Metric configs, their hashes and their faults.

mod config_diff;
mod hashes;
mod lint;
mod loading;
mod upkeep;
