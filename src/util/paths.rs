//! Paths as text.

use std::path::Path;

use crate::util::escape::printable;

pub fn show_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `path` as seen from `root`, or whole if it lies elsewhere.
pub fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}
