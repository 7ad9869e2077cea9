//! What is not about GPUs.

pub mod collections;
pub mod csv;
pub mod decode;
pub mod digest;
pub mod error;
pub mod escape;
pub mod json;
pub mod names;
pub mod parallel;
pub mod paths;
pub mod peek;
pub mod progress;
pub mod stats;
pub mod warning;
pub mod wording;
pub mod yaml;
