//! An output that is being written. Dropping it leaves nothing.

use std::fs::File;
use std::io;
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::outfile::place::{Place, folder_of};
use crate::outfile::temp_files::TempFiles;
use crate::util::digest::hex;
use crate::util::error::{Error, Result};

/// For a larger write Linux takes huge pages, which on a virtual machine made writing three times slower.
const MAX_WRITE_BYTES: usize = 1 << 20;

pub struct OutputFile {
    /// As the user named it.
    pub path: PathBuf,
    pub(super) target: Target,
    hasher: Option<Sha256>,
}

pub(super) enum Target {
    Stream(File),
    Replace { destination: PathBuf, temporary: PathBuf, file: File },
    Append { destination: PathBuf, bytes: Vec<u8> },
}

impl OutputFile {
    pub(super) fn replacing(path: &Path, place: Place) -> io::Result<Self> {
        let Place::File(destination) = place else { return Ok(Self::appending(path, place)) };
        let (file, temporary) = TempFiles::lock().create_in(folder_of(&destination))?;
        if let Ok(about) = destination.metadata() {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(about.permissions());
        }
        Ok(Self { path: path.to_owned(), target: Target::Replace { destination, temporary, file }, hasher: None })
    }

    pub(super) fn appending(path: &Path, place: Place) -> Self {
        let target = match place {
            Place::Stream(stream) => Target::Stream(stream),
            Place::File(destination) => Target::Append { destination, bytes: Vec::new() },
        };
        Self { path: path.to_owned(), target, hasher: None }
    }

    /// Whether there is an earlier file that it will replace.
    pub fn replaces_file(&self) -> bool {
        matches!(&self.target, Target::Replace { destination, .. } if destination.is_file())
    }

    /// Removes the file that it would replace.
    pub fn remove_earlier(&self) -> Result<()> {
        match &self.target {
            Target::Replace { destination, .. } if destination.is_file() => {
                std::fs::remove_file(destination).map_err(|error| Error::writing(&self.path, &error))
            }
            _ => Ok(()),
        }
    }

    /// Makes `sha256` available. Call it before the first write.
    pub fn keep_hash(&mut self) {
        self.hasher = Some(Sha256::new());
    }

    pub fn write(&mut self, more: &[u8]) -> Result<()> {
        if let Some(hasher) = &mut self.hasher {
            hasher.update(more);
        }
        let written = match &mut self.target {
            Target::Stream(file) | Target::Replace { file, .. } => {
                more.chunks(MAX_WRITE_BYTES).try_for_each(|part| file.write_all(part))
            }
            Target::Append { bytes, .. } => bytes.write_all(more),
        };
        written.map_err(|error| Error::writing(&self.path, &error))
    }

    pub fn with(mut self, text: &str) -> Result<Self> {
        self.write(text.as_bytes()).map(|()| self)
    }

    pub fn sha256(&self) -> Option<String> {
        self.hasher.clone().map(|hasher| hex(&hasher.finalize()))
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Target::Replace { temporary, .. } = &self.target {
            TempFiles::lock().remove(temporary);
        }
    }
}
