//! The ROCTx ranges that rocprofv3 records with `--marker-trace`.
//!
//! A dispatch has the ID of its innermost range, or of the traced call that launched it. Its own timestamps say
//! nothing, since it can run after its range has closed.

pub mod csv;
pub mod database;

use crate::input::range_path::{MAX_DEPTH, RangeNames};
use crate::profile::annotations::{Annotations, DispatchLabels};
use crate::profile::store::ids::RecordId;
use crate::profile::store::records::Records;
use crate::util::collections::IndexSet;

/// `MARKER_CORE_RANGE_API` from ROCm 7, and `MARKER_CORE_API` before.
const DOMAIN: &str = "MARKER_CORE";

/// One entry of one range.
#[derive(Clone, Copy)]
struct Entry {
    path: u32,
    number: u32,
}

#[derive(Default)]
struct Ranges {
    names: IndexSet<String>,
    /// Each is its outer path, its depth and its name.
    paths: IndexSet<(Option<u32>, usize, u32)>,
    entries: u32,
}

impl Ranges {
    fn name(&mut self, name: &str) -> u32 {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_owned()).0) as u32
    }

    /// Outer ranges must be entered first.
    fn enter(&mut self, outer: Option<Entry>, name: u32) -> Entry {
        let path = match outer.map(|outer| (outer.path, self.paths[outer.path as usize])) {
            None => (None, 1, name),
            // A path names no range between this depth and the innermost.
            Some((_, (beyond, depth, _))) if depth > MAX_DEPTH => (beyond, depth, name),
            Some((outer, (_, depth, _))) => (Some(outer), depth + 1, name),
        };
        self.entries += 1;
        Entry { path: self.paths.insert_full(path).0 as u32, number: self.entries - 1 }
    }

    fn label(&self, records: &Records, entry_of: impl Fn(RecordId) -> Option<Entry>) -> Annotations {
        let mut annotations = Annotations { range_entries: self.entries, ..Annotations::default() };
        let mut names = RangeNames::new(&self.names);
        let mut texts = vec![None; self.paths.len()];
        for record in records.all() {
            let Some(Entry { path, number }) = entry_of(record) else {
                annotations.labels.push(DispatchLabels::default());
                continue;
            };
            let range = *texts[path as usize].get_or_insert_with(|| {
                let inside_out = std::iter::successors(Some(path), |&path| self.paths[path as usize].0);
                let around = Vec::from_iter(inside_out.map(|path| self.paths[path as usize].2));
                names.path(around.into_iter().rev(), &mut annotations.texts)
            });
            annotations.labels.push(DispatchLabels { range, range_entry: number, ..DispatchLabels::default() });
        }
        annotations
    }
}
