//! Output files. They never replace an input, and a set of them appears whole or not at all.

pub mod commit;
pub mod file;
pub mod outputs;
pub mod place;
pub mod temp_files;
