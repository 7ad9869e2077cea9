//! Typed results to bytes.

pub mod config_diff;
pub mod csv;
pub mod diagnosis;
pub mod diff;
pub mod diff_json;
pub mod document;
pub mod gate;
pub mod grid;
pub mod html;
pub mod inspect;
pub mod labels;
pub mod manifest;
pub mod markdown;
pub mod plan;
