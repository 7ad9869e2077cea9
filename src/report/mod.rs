//! Typed results to bytes.

pub mod csv;
pub mod explain;
pub mod gate;
pub mod grid;
pub mod info;
pub mod labels;
pub mod list;
pub mod manifest;
pub mod markdown;
pub mod note;
pub mod output;
