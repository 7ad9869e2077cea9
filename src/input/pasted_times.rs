//! Gives the rows of `pmc_perf.csv` their own times back.
//!
//! rocprof-compute drops the rows whose grid differs between passes, and then pastes the columns of `timestamps.csv`
//! into every file by row position. Side files keep all their rows, so they have the right time under each ID.

use std::path::{Path, PathBuf};

use crate::input::discover::folder::find_file;
use crate::input::file::{DataFile, Format, Layout};
use crate::input::formats::read_records;
use crate::input::warning::InputWarning;
use crate::input::workload::InputFile;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::{FileId, RecordId};
use crate::profile::store::recording::Recording;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::Span;
use crate::util::collections::HashMap;
use crate::util::progress::Parallelism;

/// A row's ID, kernel and times.
type TimedRow = (Option<u64>, Kernel, Span);

/// Gives the path of `timestamps.csv` if its times were used.
pub fn restore(
    recording: &mut Recording,
    files: &[InputFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Option<PathBuf> {
    let mut right_spans = HashMap::default();
    let mut used_file = None;
    let is_joined =
        |file: &InputFile| file.found.layout == Layout::Joined && file.found.level.is_none() && !file.is_long;
    for (index, file) in files.iter().enumerate().filter(|(_, file)| is_joined(file)) {
        let rows_of = |index| rows(recording.records(), recording.records_of(FileId::new(index)));
        let is_side_file = |other: &InputFile| other.found.home == file.found.home && other.found.level.is_some();
        let side_files = (0..files.len()).filter(|&other| is_side_file(&files[other]));
        let longest = side_files.max_by_key(|&other| recording.records_of(FileId::new(other)).len());
        let (complete, path) = match longest {
            Some(side_file) => (rows_of(side_file), None),
            None => read_timestamps(&file.found.home, parallelism).unwrap_or_default(),
        };
        let joined = if complete.is_empty() { Vec::new() } else { rows_of(index) };
        if !are_misplaced(&joined, &complete) {
            continue;
        }
        let spans = spans_by_id(&joined, &complete, path.is_some());
        let moved = joined.iter().zip(&spans).filter(|(row, span)| row.2 != **span).count();
        if moved > 0 {
            let dropped = complete.len().saturating_sub(joined.len());
            warnings.push(InputWarning::PastedTimes { file: file.found.name.clone(), dispatches: moved, dropped });
            right_spans.extend(recording.records_of(FileId::new(index)).into_iter().zip(spans));
            used_file = used_file.or(path);
        }
    }
    if !right_spans.is_empty() {
        recording
            .records
            .replace_spans(|records, record| right_spans.get(&record).copied().unwrap_or(records.span(record)));
    }
    used_file
}

fn rows(records: &Records, chosen: impl IntoIterator<Item = RecordId>) -> Vec<TimedRow> {
    chosen
        .into_iter()
        .map(|record| (records.id(record), records.kernel(record).clone(), records.span(record)))
        .collect()
}

/// It is no input in its own right, so a damaged one is passed over.
fn read_timestamps(folder: &Path, parallelism: Parallelism) -> Option<(Vec<TimedRow>, Option<PathBuf>)> {
    let file = DataFile::new(folder, find_file(folder, "timestamps.csv")?, Layout::SingleFile, Format::Csv);
    let records = read_records(&file, parallelism, &mut Vec::new()).ok()?;
    Some((rows(&records, records.all()), Some(file.path)))
}

/// Whether the rows have the times of the same position in `complete`, and some of those are of another dispatch.
fn are_misplaced(joined: &[TimedRow], complete: &[TimedRow]) -> bool {
    let pairs = || joined.iter().zip(complete);
    let is_other =
        |(row, other): (&TimedRow, &TimedRow)| row.1 != other.1 || row.0 != other.0 && joined.len() != complete.len();
    pairs().all(|(row, other)| row.2 == other.2)
        && pairs().any(|(row, _)| row.2.times().is_some())
        && pairs().any(is_other)
}

/// A row gets no time if its ID is that of another kernel. rocprof v2 counts from 1 in `timestamps.csv`, and from 0 in
/// the files of its passes.
fn spans_by_id(joined: &[TimedRow], complete: &[TimedRow], may_count_from_one: bool) -> Vec<Span> {
    let by_id: HashMap<Option<u64>, &TimedRow> = complete.iter().map(|row| (row.0, row)).collect();
    let find = |(id, kernel, _): &TimedRow, offset: u64| {
        by_id.get(&Some((*id)?.saturating_add(offset))).filter(|other| other.1 == *kernel).map(|other| other.2)
    };
    let counts_from_one =
        may_count_from_one && complete[0].0 == Some(1) && joined.iter().all(|row| find(row, 1).is_some());
    joined.iter().map(|row| find(row, counts_from_one.into()).unwrap_or(Span::ABSENT)).collect()
}
