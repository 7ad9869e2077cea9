//! Where an output's path leads.

use std::fs::{File, Metadata};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// As in Linux.
const MAX_LINKS: usize = 40;

/// The same for every path to one file.
#[derive(PartialEq, Eq, Hash)]
pub struct FileKey(u64, u64);

impl FileKey {
    fn of(about: &Metadata) -> Self {
        Self(about.dev(), about.ino())
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_file).as_ref().map(Self::of)
    }
}

pub enum Place {
    /// Past any links, which so are kept. It need not exist.
    File(PathBuf),
    /// A device, a pipe, or a file that is open as one, such as a log behind `/dev/stdout`.
    Stream(File),
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        let existing = path.metadata().ok();
        // Sharing the stream's position keeps its text and ours from overwriting each other.
        for stream in [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()] {
            let stream = stream.map(File::from).ok();
            let key = stream.as_ref().and_then(|stream| stream.metadata().ok()).as_ref().map(FileKey::of);
            if let Some(stream) = stream.filter(|_| key.is_some() && key == existing.as_ref().map(FileKey::of)) {
                return Ok(Self::Stream(stream));
            }
        }
        let mut file = path.to_owned();
        for _ in 0..MAX_LINKS {
            if existing.as_ref().is_some_and(|about| !about.is_file()) || absolute(&file).starts_with("/proc") {
                break;
            }
            let Ok(target) = fs::read_link(&file) else { return Ok(Self::File(file)) };
            file = folder_of(&file).join(target);
        }
        File::options().append(true).open(path).map(Self::Stream)
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// From the root, with its folder's links resolved if that exists.
pub fn absolute(file: &Path) -> PathBuf {
    let folder = folder_of(file).canonicalize().or_else(|_| std::path::absolute(folder_of(file)));
    folder.unwrap_or_default().join(file.file_name().unwrap_or_default())
}
