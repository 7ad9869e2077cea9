//! What a hash database says, whatever its dialect.

use std::collections::BTreeMap;

pub(super) const RESTORE: &str =
    "restore it from version control, or delete it and run `pmcdump hashes update --hash-file FILE`";

#[derive(Default, Clone, PartialEq)]
pub(super) struct Hashes {
    pub archs: BTreeMap<String, ArchHashes>,
    /// Files outside the architectures' folders, by their path in the database.
    pub others: BTreeMap<String, String>,
}

#[derive(Default, Clone, PartialEq)]
pub(super) struct ArchHashes {
    pub files: BTreeMap<String, String>,
    pub delta: Option<String>,
}
