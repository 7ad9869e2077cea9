//! What `info`, `list` and `explain` show.

pub mod catalog;
pub mod explain;
pub mod overview;
