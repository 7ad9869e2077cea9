//! The files that a dump writes.

pub mod cell;
pub mod counters;
pub mod digits;
pub mod kernel_info;
pub mod metrics;
pub mod tags;

use crate::report::csv::tags::Tag;
use crate::report::output::pending::Pending;
use crate::util::collections::HashSet;
use crate::util::error::Result;
use crate::util::escape::printable;
use crate::util::paths::file_name;
use crate::util::progress::{Parallelism, Progress};

/// More threads than this only queue for the disk.
const MAX_THREADS: usize = 8;

/// Writes a header row. A name that is taken gets a number.
fn write_header(file: &mut Pending, names: impl IntoIterator<Item = String>, tags: &[Tag]) -> Result<()> {
    let mut taken = HashSet::default();
    let unique = |name: String| {
        let candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name} ({number})")));
        candidates.into_iter().find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
    };
    let mut row = Vec::new();
    cell::push_text_row(&mut row, names.into_iter().chain(tags.iter().map(|tag| tag.key.clone())).map(unique));
    file.write(&row)
}

fn progress_of(file: &Pending, parallelism: Parallelism, rows: usize) -> Progress {
    Progress::new(parallelism, format!("writing {}", printable(&file_name(&file.path))), rows as u64)
}
