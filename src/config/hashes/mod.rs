//! Config integrity: databases of hashes, and how the configs differ from them.

pub mod database;
pub mod entries;
pub mod md5_json;
pub mod mismatch;
pub mod sha256_list;
