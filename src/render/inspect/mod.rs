//! The output of `info`, `list` and `explain`.

pub mod explain;
pub mod info;
pub mod list;
