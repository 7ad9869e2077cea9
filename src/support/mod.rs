//! What is not about GPUs.

pub mod collections;
pub mod decode;
pub mod digest;
pub mod error;
pub mod escape;
pub mod json;
pub mod names;
pub mod observer;
pub mod packed;
pub mod parallel;
pub mod partition;
pub mod paths;
pub mod peek;
pub mod progress;
pub mod stats;
pub mod table;
pub mod wording;
pub mod yaml;
