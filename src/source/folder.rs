//! Looking into a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::collections::HashMap;
use crate::support::error::{Error, Result};
use crate::support::paths::file_name;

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
        Self(list(folder, 1, false).unwrap_or_default().into_iter().rev().map(entry).collect())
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

/// The files or the folders down to `depth`, sorted, without hidden ones.
pub fn list(folder: &Path, depth: usize, folders: bool) -> Result<Vec<PathBuf>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).max_depth(depth) {
        let path = entry.map_err(|error| Error::reading(folder, &error.into()))?.path().to_owned();
        if path.is_dir() == folders && !file_name(&path).starts_with('.') {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
