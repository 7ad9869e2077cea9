//! Finds the files of a workload by their names and headers.

pub mod folder;
pub mod layout;
pub mod names;
pub mod search;
