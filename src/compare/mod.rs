//! A run as one table, and the pure functions that line two runs up. The gate and `diff` both rest on them.

pub mod align;
pub mod amount;
pub mod change;
pub mod mismatch;
pub mod missing;
pub mod pairing;
pub mod run;
pub mod select;
pub mod steps;
pub mod table;
pub mod tabulate;
pub mod times;
pub mod values;
