//! Puts a set of finished outputs in place: all of them, or none.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::outfile::file::{OutputFile, Target};
use crate::outfile::place::folder_of;
use crate::outfile::temp_files::TempFiles;
use crate::util::error::{Error, Result};

/// Another pmcdump holds a folder for microseconds. Whatever holds it longer, such as `flock DIR pmcdump`,
/// waits for us.
const PATIENCE: Duration = Duration::from_secs(3);

/// How to take a step back.
enum Undo<'a> {
    Remove(&'a Path),
    Restore { earlier: PathBuf, destination: &'a Path },
    Truncate(File, u64),
}

pub fn commit(files: Vec<OutputFile>) -> Result<()> {
    let folders = files.iter().filter_map(|file| match &file.target {
        Target::Replace { destination, .. } => folder_of(destination).canonicalize().ok(),
        _ => None,
    });
    // In one order for all runs, so that two never wait for each other.
    let _locks: Vec<_> = folders.collect::<BTreeSet<_>>().iter().map(|folder| lock(folder)).collect();
    let no_signals = TempFiles::lock();
    let mut steps = Vec::new();
    let result = files
        .iter()
        .try_for_each(|file| put(&file.target, &mut steps).map_err(|error| Error::writing(&file.path, &error)));
    for step in steps.into_iter().rev() {
        // If even this fails, the first error is the one to report.
        let _ = match (step, result.is_ok()) {
            (Undo::Restore { earlier, .. }, true) => fs::remove_file(earlier),
            (_, true) => Ok(()),
            (Undo::Remove(destination), false) => fs::remove_file(destination),
            // Renaming does nothing if both are still links to one file.
            (Undo::Restore { earlier, destination }, false) => {
                fs::rename(&earlier, destination).and_then(|()| fs::remove_file(earlier))
            }
            (Undo::Truncate(file, length), false) => file.set_len(length),
        };
    }
    drop(no_signals);
    result
}

/// `None` where the file system has no locks.
fn lock(folder: &Path) -> Option<File> {
    let handle = File::open(folder).ok()?;
    let start = Instant::now();
    while matches!(handle.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(handle)
}

fn put<'a>(target: &'a Target, steps: &mut Vec<Undo<'a>>) -> io::Result<()> {
    match target {
        Target::Stream(_) => Ok(()),
        Target::Replace { destination, temporary, .. } if destination.is_file() => {
            let earlier = temporary.with_extension("old.tmp");
            // A second link keeps the name in place for readers, but not every file system has links.
            fs::hard_link(destination, &earlier).or_else(|_| fs::rename(destination, &earlier))?;
            steps.push(Undo::Restore { earlier, destination });
            fs::rename(temporary, destination)
        }
        Target::Replace { destination, temporary, .. } => {
            fs::rename(temporary, destination).map(|()| steps.push(Undo::Remove(destination)))
        }
        Target::Append { destination, bytes } => {
            fs::create_dir_all(folder_of(destination))?;
            let is_new = !destination.exists();
            let mut file = File::options().append(true).create(true).open(destination)?;
            let length = file.metadata()?.len();
            let written = file.write_all(&[if length > 0 { &b"\n"[..] } else { &[] }, bytes].concat());
            steps.push(if is_new { Undo::Remove(destination) } else { Undo::Truncate(file, length) });
            written
        }
    }
}
