//! Typed results to bytes.

pub mod grid;
