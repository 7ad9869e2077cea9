//! Reads counter files into records, each file on its own.

pub mod columns;
pub mod contents;
pub mod long;
pub mod merge_rows;
pub mod parts;
pub mod row_cache;
pub mod sniff;
#[cfg(test)]
mod tests;
pub mod wide;

use crate::input::csv::columns::{ColumnRole, LaunchColumns, open};
use crate::input::csv::contents::{Contents, mark_padded_timestamps, name_accumulators};
use crate::input::csv::parts::Part;
use crate::input::file::{DataFile, FileContents};
use crate::input::machine::agents::AgentFiles;
use crate::input::warning::InputWarning;
use crate::profile::annotations::Annotations;
use crate::profile::store::records::MAX_COUNTERS;
use crate::util::csv::table::Table;
use crate::util::error::{Error, Result};
use crate::util::names::squash;
use crate::util::parallel;
use crate::util::progress::{Parallelism, Progress};

/// The two fast paths of the reader. Tests switch them off to get the plain reading.
#[derive(Clone, Copy)]
struct Tuning {
    part_bytes: u64,
    skips_repeated_bytes: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { part_bytes: 16 << 20, skips_repeated_bytes: true }
    }
}

/// Hands the contents of each file to `take`, in order, as soon as they are complete.
pub fn read_all(
    files: &[DataFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, FileContents) -> Result<()> + Send,
) -> Result<()> {
    let mut agent_files = AgentFiles::default();
    read_tuned(files, parallelism, Tuning::default(), warnings, |file, contents| {
        let Contents { records, is_long, is_from_rocprofv3, counts_gpus_only, .. } = contents;
        let agents = agent_files.agents_of(&file.path, &records, counts_gpus_only);
        take(file, FileContents { records, is_long, is_from_rocprofv3, agents, annotations: Annotations::default() })
    })
}

fn read_tuned(
    files: &[DataFile],
    parallelism: Parallelism,
    tuning: Tuning,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, Contents) -> Result<()> + Send,
) -> Result<()> {
    let lengths: Vec<u64> = files.iter().map(|file| file.path.metadata().map_or(0, |about| about.len())).collect();
    let progress = Progress::new(parallelism, "reading".into(), lengths.iter().sum());
    let mut tasks = Vec::new();
    for (file, length) in files.iter().zip(lengths) {
        let parts = parts::cut(&file.path, length, tuning.part_bytes, parallelism.threads as u64);
        let last = parts.len() - 1;
        tasks.extend(parts.into_iter().enumerate().map(|(index, part)| Task {
            file,
            part,
            is_first: index == 0,
            is_last: index == last,
        }));
    }
    let read = |file: &DataFile, part: &Part| read_part(file, part, tuning, &progress);
    // `None` once a part of the file has failed.
    let mut so_far: Option<Contents> = None;
    let work = |task: &Task, result: &mut Option<Result<Contents>>| *result = Some(read(task.file, &task.part));
    parallel::in_order(parallelism.threads, &tasks, work, |task, result| {
        let result = result.take().expect("the part was read before its turn");
        so_far = match &task.part {
            Part::Whole => Some(result?),
            Part::Range(header, _) => {
                let start = || Contents { line_count: header.line, ..Contents::default() };
                let earlier = if task.is_first { Some(start()) } else { so_far.take() };
                earlier.zip(result.ok()).and_then(|(mut whole, part)| whole.append(part).then_some(whole))
            }
        };
        if !task.is_last {
            return Ok(());
        }
        let whole = so_far.take().filter(|whole| whole.records.counter_names().len() <= MAX_COUNTERS);
        // Only a reading from the start knows the first fault and its line.
        let mut contents = whole.map_or_else(|| read(task.file, &Part::Whole), Ok)?;
        complete(&mut contents, task.file, warnings)?;
        take(task.file, contents)
    })
}

struct Task<'a> {
    file: &'a DataFile,
    part: Part,
    is_first: bool,
    is_last: bool,
}

fn read_part(file: &DataFile, part: &Part, tuning: Tuning, progress: &Progress) -> Result<Contents> {
    let mut table = match part {
        Part::Whole => open(&file.path, progress)?,
        Part::Range(header, range) => Table::open_range(header, range.clone(), progress)?,
    };
    let mut columns = LaunchColumns::new(&table.header);
    let skips = tuning.skips_repeated_bytes && table.header.delimiter == b',';
    let (contents, is_long) =
        match [ColumnRole::CounterName, ColumnRole::CounterValue].map(|role| columns.position(role)) {
            [Some(name), Some(value)] => (long::read(&mut table, &mut columns, [name, value], skips)?, true),
            [None, None] => (wide::read(&mut table, &mut columns, file.level, skips)?, false),
            _ => {
                let cause = "the header has only one of Counter_Name and Counter_Value";
                return Err(Error::at(&file.path, table.header.line, cause, "export the file again with both columns"));
            }
        };
    let is_from_rocprofv3 = table.header.names.iter().any(|name| squash(name) == "agentid");
    Ok(Contents {
        is_long,
        is_from_rocprofv3,
        counts_gpus_only: columns.counts_gpus_only,
        lacks_line_end: table.lacks_line_end,
        line_count: table.line() - 1,
        ..contents
    })
}

/// The steps that need all the rows of a file.
fn complete(contents: &mut Contents, file: &DataFile, warnings: &mut Vec<InputWarning>) -> Result<()> {
    contents.require_all_ids_or_none(&file.path)?;
    if contents.lacks_line_end {
        warnings.push(InputWarning::NoLineEnd(file.name.clone()));
    }
    mark_padded_timestamps(&mut contents.records);
    if contents.is_long {
        let places = merge_rows::merge(contents, &file.path)?;
        if places > 0 {
            warnings.push(InputWarning::RepeatedRows { file: file.name.clone(), places });
        }
        name_accumulators(&mut contents.records, file.level);
    } else {
        merge_rows::require_each_launch_once(contents, &file.path)?;
    }
    Ok(())
}
