//! Paths as text.

use std::path::{Component, Path, PathBuf};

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

/// The way from the current folder to `path`, so that a report holds no absolute path.
pub fn from_here(path: &Path) -> PathBuf {
    let Some(here) = std::env::current_dir().ok().filter(|_| path.is_absolute()) else { return path.to_owned() };
    let shared = here.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = here.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// What a report calls a workload: its path if that lies under the current folder, else its last `least` parts.
pub fn display_name(path: &Path, least: usize) -> String {
    let way = from_here(path);
    let is_inside = way.file_name().is_some() && !way.components().any(|part| part == Component::ParentDir);
    let whole = if is_inside { way } else { path.canonicalize().unwrap_or(way) };
    let parts: Vec<_> = whole.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let first = if is_inside { 0 } else { parts.len().saturating_sub(least) };
    show_path(&parts[first..].iter().collect::<PathBuf>())
}
