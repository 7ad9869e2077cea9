//! The files that a profile was read from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::input::file::DataFile;
use crate::input::machine::agents::Agent;
use crate::profile::store::ids::FileId;
use crate::util::error::Result;

/// A file that was read.
pub struct InputFile {
    pub found: DataFile,
    pub is_long: bool,
    /// The GPUs that ran its dispatches. A fault matters only once their description is needed.
    pub(super) agents: Result<Vec<Agent>>,
}

pub struct Workload {
    /// What the names of the files start from.
    pub folder: PathBuf,
    /// By `FileId`.
    pub files: Vec<InputFile>,
    /// The other files that have shaped its values, such as `profiling_config.yaml`.
    pub other_files: Vec<PathBuf>,
    /// Why its values may not be those of the run that the user means.
    pub invalid_reason: Option<&'static str>,
    /// The files that `--pid` has left.
    pub(super) chosen: BTreeSet<FileId>,
}

impl Workload {
    pub fn chosen_files(&self) -> impl Iterator<Item = &InputFile> {
        self.chosen.iter().map(|file| &self.files[file.index()])
    }
}
