//! Looking into a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::util::collections::HashMap;
use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};
use crate::util::paths::file_name;

/// A folder's files by their names in any letter case, plain or gzipped.
pub struct Listing(HashMap<String, PathBuf>);

impl Listing {
    /// Empty if the folder cannot be read.
    pub fn of(folder: &Path) -> Self {
        let entry = |path: PathBuf| {
            let name = file_name(&path);
            (name.to_lowercase().trim_end_matches(".gz").to_owned(), folder.join(name))
        };
        // Backwards, so that the first of several spellings wins.
        Self(list_files(folder, 1).unwrap_or_default().into_iter().rev().map(entry).collect())
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.0.get(&name.to_lowercase()).cloned()
    }
}

pub fn find_file(folder: &Path, name: &str) -> Option<PathBuf> {
    Listing::of(folder).find(name)
}

/// A CSV file's name in lower case, without `.csv` or `.csv.gz`.
pub fn csv_stem(path: &Path) -> Option<String> {
    Some(file_name(path).to_lowercase().trim_end_matches(".gz").strip_suffix(".csv")?.to_owned())
}

/// The files down to `depth`, sorted, without hidden ones. Links are followed.
pub fn list_files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    list(folder, depth, false)
}

pub fn list_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    list(folder, 1, true)
}

fn list(folder: &Path, depth: usize, wants_folders: bool) -> Result<Vec<PathBuf>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(1).into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Error::reading(folder, &error.into()))?;
        let is_folder = if entry.path_is_symlink() { entry.path().is_dir() } else { entry.file_type().is_dir() };
        if is_folder && depth > 1 {
            paths.extend(list(entry.path(), depth - 1, wants_folders)?);
        }
        if is_folder == wants_folders {
            paths.push(entry.into_path());
        }
    }
    paths.order_by(Ord::cmp);
    Ok(paths)
}
