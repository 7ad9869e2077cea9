//! What `info`, `list` and `explain` show.

pub mod explain;
pub mod listing;
pub mod overview;
