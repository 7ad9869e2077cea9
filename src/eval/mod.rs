//! Compiles formulas against the columns of a profile, and runs them over groups of dispatches.

pub mod aggregate;
pub mod bound;
pub mod catalog;
pub mod columns;
pub mod compile;
pub mod per_dispatch;
pub mod remarks;
pub mod resolve;
pub mod run;
pub mod scope;
pub mod table;
#[cfg(test)]
mod tests;
