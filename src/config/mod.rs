//! Metric definitions in AMD's YAML format.

pub mod builtin;
pub mod configs;
pub mod counter_defs;
pub mod definitions;
pub mod delta;
pub mod dir;
pub mod fault;
pub mod hashes;
pub mod lint;
pub mod locate;
pub mod metric;
pub mod panel;
pub mod selector;
pub mod sets;
pub mod variables;
pub mod warning;
