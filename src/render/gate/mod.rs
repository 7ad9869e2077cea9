//! The verdicts for people and for programs. Every format carries the same results.

pub mod document;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod report;
pub mod terminal;
