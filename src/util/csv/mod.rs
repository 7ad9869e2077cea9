//! CSV files as profilers write them and as people save them.

pub mod number;
pub mod row;
pub mod split;
pub mod table;
pub mod window;
