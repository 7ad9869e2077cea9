//! What a run that does not finish must remove.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

pub(super) struct TempFiles {
    files: Vec<PathBuf>,
    /// Folders that we created, innermost first.
    folders: Vec<PathBuf>,
}

impl TempFiles {
    /// Holding the lock keeps a signal from ending the process.
    pub fn lock() -> MutexGuard<'static, Self> {
        static TEMP_FILES: Mutex<TempFiles> = Mutex::new(TempFiles { files: Vec::new(), folders: Vec::new() });
        TEMP_FILES.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A temporary file, and its folder if need be.
    pub fn create_in(&mut self, folder: &Path) -> io::Result<(File, PathBuf)> {
        self.folders.extend(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        // The user's umask narrows these permissions, as for any new file.
        builder.prefix(".pmcdump-").suffix(".tmp").permissions(Permissions::from_mode(0o666));
        // tempfile adds the random name to an error's text, which would only confuse.
        let (file, path) = builder.tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?.keep()?;
        self.files.push(path.clone());
        Ok((file, path))
    }

    /// Removes a temporary file, and our folders if that leaves them empty.
    pub fn remove(&self, file: &Path) {
        let _ = fs::remove_file(file);
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Removes every temporary file, then calls `stop` before another can appear.
pub fn abandon(stop: impl FnOnce()) {
    let temp_files = TempFiles::lock();
    temp_files.files.iter().for_each(|file| temp_files.remove(file));
    stop();
}
