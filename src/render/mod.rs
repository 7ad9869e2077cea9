//! Typed results to bytes.

pub mod config_diff;
pub mod csv;
pub mod diagnosis;
pub mod diagnosis_json;
pub mod diff;
pub mod diff_json;
pub mod document;
pub mod gate;
pub mod grid;
pub mod heading;
pub mod html;
pub mod inspect;
pub mod manifest;
pub mod markdown;
pub mod plan;
pub mod subject;
