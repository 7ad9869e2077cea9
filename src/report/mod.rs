//! Typed results to bytes.

pub mod config_diff;
pub mod csv;
pub mod diff;
pub mod explain;
pub mod gate;
pub mod grid;
pub mod html;
pub mod info;
pub mod labels;
pub mod list;
pub mod manifest;
pub mod markdown;
pub mod note;
pub mod outline;
pub mod output;
pub mod plan;
pub mod starter;
pub mod study;
