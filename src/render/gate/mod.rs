//! The verdicts for people and for programs. Every format carries the same results.

pub mod bench;
pub mod entries;
pub mod json;
pub mod junit;
pub mod line;
pub mod markdown;
pub mod report;
pub mod terminal;
