//! Cuts a large file into ranges that threads can read on their own.

use std::ops::Range;
use std::path::Path;

use crate::input::csv::columns::{LaunchColumns, open};
use crate::profile::store::records::Records;
use crate::util::csv::row::Header;
use crate::util::csv::table::Table;
use crate::util::progress::Progress;

/// How far to look for the end of a launch before giving up a cut.
const MAX_ROWS_PER_LAUNCH: usize = 20_000;

pub enum Part {
    Whole,
    Range(Header, Range<u64>),
}

/// Ranges of one to three times `least` bytes that each start with a new launch.
///
/// A line break in a quoted cell can mislead the search. A range then ends in an unclosed quote
/// or within a launch, and the caller reads the file whole, as it does after any error.
pub fn cut(path: &Path, length: u64, least: u64, threads: u64) -> Vec<Part> {
    let table = (threads > 1 && length / 2 >= least).then(|| open(path, &Progress::default()).ok()).flatten();
    let Some(table) = table.filter(Table::can_be_cut) else { return vec![Part::Whole] };
    // Each part learns the launch configs anew, so they are large. Each thread gets as many, so that none is left waiting.
    let size = length.div_ceil(threads.saturating_mul(length.div_ceil(threads.saturating_mul(3 * least)))).max(least);
    let mut cuts = vec![table.offset()];
    while let Some(cut) = next_launch(&table.header, cuts[cuts.len() - 1] + size..length) {
        cuts.push(cut);
    }
    cuts.push(length);
    cuts.windows(2).map(|pair| Part::Range(table.header.clone(), pair[0]..pair[1])).collect()
}

fn next_launch(header: &Header, range: Range<u64>) -> Option<u64> {
    let mut table = Table::open_range(header, range, &Progress::default()).ok()?;
    table.next_line().ok()?;
    let mut columns = LaunchColumns::new(header);
    let mut records = Records::default();
    let mut next = |table: &mut Table| columns.read(&table.next_row().ok()??, &mut records).ok();
    let first = next(&mut table)?;
    for _ in 0..MAX_ROWS_PER_LAUNCH {
        let offset = table.offset();
        if next(&mut table)? != first {
            return Some(offset);
        }
    }
    None
}
