//! Files that appear whole or not at all, also when the run is interrupted.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use crate::support::digest::hex;
use crate::support::error::{Error, Result};

/// What a run that does not finish must remove.
struct Leftovers {
    files: Vec<PathBuf>,
    /// Folders that we created, innermost first.
    folders: Vec<PathBuf>,
}

impl Leftovers {
    /// Holding the lock keeps a signal from ending the process.
    fn lock() -> MutexGuard<'static, Self> {
        static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { files: Vec::new(), folders: Vec::new() });
        LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Removes a temporary file, and our folders if that leaves them empty.
    fn remove(&self, file: &Path) {
        let _ = fs::remove_file(file);
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Removes every temporary file, then calls `stop` before another can appear.
pub fn abandon(stop: impl FnOnce()) {
    let leftovers = Leftovers::lock();
    leftovers.files.iter().for_each(|file| leftovers.remove(file));
    stop();
}

/// A file that is written under a temporary name until `commit`. Dropping it leaves nothing.
pub struct Pending {
    pub path: PathBuf,
    /// `path`, or the file that it links to.
    destination: PathBuf,
    /// `None` for a device or a pipe, which is written directly.
    temporary: Option<PathBuf>,
    file: File,
    hasher: Option<Sha256>,
}

impl Pending {
    /// Creates the folder too, so that an unwritable place is found before any long work.
    pub fn create(path: &Path) -> Result<Self> {
        Self::try_create(path).map_err(|error| Error::writing(path, &error))
    }

    fn try_create(path: &Path) -> io::Result<Self> {
        let existing = path.metadata().ok();
        let destination = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let pending = |temporary, file| Self {
            path: path.to_owned(),
            destination: destination.clone(),
            temporary,
            file,
            hasher: None,
        };
        if existing.as_ref().is_some_and(|about| !about.is_file()) {
            return Ok(pending(None, File::options().write(true).open(path)?));
        }
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut leftovers = Leftovers::lock();
        leftovers.folders.extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        // The user's umask narrows these permissions, as for any new file.
        builder.prefix(".pmcdump-").suffix(".tmp").permissions(Permissions::from_mode(0o666));
        // tempfile adds the random name to an error's text, which would only confuse.
        let (file, temporary) = builder.tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?.keep()?;
        leftovers.files.push(temporary.clone());
        drop(leftovers);
        let pending = pending(Some(temporary), file);
        if let Some(about) = existing {
            // Some file systems have no permissions to keep.
            let _ = pending.file.set_permissions(about.permissions());
        }
        Ok(pending)
    }

    /// Makes `sha256` available. Call it before the first write.
    pub fn keep_hash(&mut self) {
        self.hasher = Some(Sha256::new());
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(hasher) = &mut self.hasher {
            hasher.update(bytes);
        }
        self.file.write_all(bytes).map_err(|error| Error::writing(&self.path, &error))
    }

    pub fn sha256(&self) -> Option<String> {
        self.hasher.clone().map(|hasher| hex(&hasher.finalize()))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            Leftovers::lock().remove(temporary);
        }
    }
}

/// Refuses an `output` that is one of the run's `inputs`, by any path. `options` name the output.
pub fn spare_inputs<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>, options: &str) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        let next_step = format!("choose another file with {options}");
        return Err(Error::in_file(output, "this output would overwrite an input", next_step));
    }
    Ok(())
}

/// Puts finished files in place. A signal cannot come between them.
pub fn commit(files: &mut [Pending]) -> Result<()> {
    let _no_signals = Leftovers::lock();
    for file in files {
        if let Some(temporary) = &file.temporary {
            fs::rename(temporary, &file.destination).map_err(|error| Error::writing(&file.path, &error))?;
            file.temporary = None;
        }
    }
    Ok(())
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = Pending::create(path)?;
    file.write(bytes)?;
    commit(&mut [file])
}

/// Adds `text` after a blank line, which Markdown needs between blocks.
pub fn append(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    let earlier = file.metadata()?.len();
    let written = file.write_all([if earlier > 0 { "\n" } else { "" }, text].concat().as_bytes());
    // Half a table is worse than none.
    written.inspect_err(|_| drop(file.set_len(earlier)))
}
