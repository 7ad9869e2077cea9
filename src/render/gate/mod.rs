//! The verdicts for people and for programs. Every format carries the same results.

pub mod bench;
pub mod entries;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod report;
pub mod result;
pub mod suite;
pub mod terminal;
