//! Opens output files, and refuses those that would replace an input.

use std::path::{Path, PathBuf};

use crate::input::formats::is_profile;
use crate::outfile::file::OutputFile;
use crate::outfile::place::{FileKey, Place, absolute};
use crate::util::collections::HashSet;
use crate::util::error::{Error, Result};

/// The only way to an output file, so that none can be one of the run's inputs.
pub struct Outputs {
    inputs: HashSet<FileKey>,
    taken: HashSet<PathBuf>,
}

impl Outputs {
    pub fn sparing(inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            inputs: inputs.into_iter().filter_map(|input| FileKey::of_file(&input)).collect(),
            taken: HashSet::default(),
        }
    }

    /// `options` are those that name the file. Its folder is created, so that a bad place is found before any
    /// long work.
    pub fn create(&mut self, path: &Path, options: &str) -> Result<OutputFile> {
        OutputFile::replacing(path, self.admit(path, options)?).map_err(|error| Error::writing(path, &error))
    }

    /// What is written goes after the file's earlier text and a blank line, which Markdown needs between blocks.
    pub fn append(&mut self, path: &Path, options: &str) -> Result<OutputFile> {
        Ok(OutputFile::appending(path, self.admit(path, options)?))
    }

    fn admit(&mut self, path: &Path, options: &str) -> Result<Place> {
        let refuse = |cause| Err(Error::in_file(path, cause, format!("choose another file with {options}")));
        if FileKey::of_file(path).is_some_and(|key| self.inputs.contains(&key)) {
            return refuse("this output would overwrite an input");
        }
        if is_profile(path) {
            return refuse("this output would overwrite a file of a workload");
        }
        match Place::of(path).map_err(|error| Error::writing(path, &error))? {
            Place::File(file) if !self.taken.insert(absolute(&file)) => refuse("two outputs would go to this file"),
            place => Ok(place),
        }
    }
}
