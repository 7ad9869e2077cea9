//! What the files of a dump share: the header row and the progress bar.

use crate::outfile::file::OutputFile;
use crate::render::csv::cell;
use crate::render::csv::tags::Tag;
use crate::util::collections::HashSet;
use crate::util::error::Result;
use crate::util::escape::printable;
use crate::util::paths::file_name;
use crate::util::progress::{Parallelism, Progress};

/// More threads than this only queue for the disk.
pub(super) const MAX_THREADS: usize = 8;

/// Writes a header row. A name that is taken gets a number.
pub(super) fn write_header(file: &mut OutputFile, names: impl IntoIterator<Item = String>, tags: &[Tag]) -> Result<()> {
    let mut taken = HashSet::default();
    let unique = |name: String| {
        let candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name} ({number})")));
        candidates.into_iter().find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
    };
    let mut row = Vec::new();
    cell::push_text_row(&mut row, names.into_iter().chain(tags.iter().map(|tag| tag.key.clone())).map(unique));
    file.write(&row)
}

pub(super) fn progress_of(file: &OutputFile, parallelism: Parallelism, rows: usize) -> Progress {
    Progress::new(parallelism, format!("writing {}", printable(&file_name(&file.path))), rows as u64)
}
