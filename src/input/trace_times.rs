//! Times from a kernel trace, for a counter file that has none.

use std::path::PathBuf;

use crate::input::file::DataFile;
use crate::input::formats::read_records;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::Timestamp;
use crate::util::collections::HashMap;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::progress::Parallelism;

/// Gives the trace's path if it was read.
pub fn supply_times(file: &DataFile, records: &mut Records, parallelism: Parallelism) -> Result<Option<PathBuf>> {
    let lacks_times = || records.all().all(|record| records.span(record).start == Timestamp::Absent);
    let Some(path) = file.trace.clone().filter(|_| lacks_times()) else { return Ok(None) };
    let trace_file = DataFile { path: path.clone(), ..file.clone() };
    let trace = read_records(&trace_file, parallelism)?;
    // Each file may lack a column that the other has.
    let both_have = |field| [&trace, &*records].iter().all(|side| side.configs().any(|config| config.has(field)));
    let fields =
        [Field::DispatchId, Field::Guid, Field::Pid, Field::Gpu].map(|field| both_have(field).then_some(field));
    let key = |side: &Records, record| fields.map(|field| side.field(record, field?));
    let mut traced = HashMap::default();
    for record in trace.all() {
        traced.entry(key(&trace, record)).and_modify(|twice| *twice = None).or_insert(Some(record));
    }

    let partner = |side: &Records, record| traced.get(&key(side, record)).copied().flatten();
    if records
        .all()
        .any(|record| partner(records, record).is_some_and(|other| records.kernel(record) != trace.kernel(other)))
    {
        let cause = format!("its dispatch IDs stand for other kernels than in {}", printable(&file.name));
        return Err(Error::in_file(&path, cause, "keep only the trace of the same run beside it"));
    }
    records.replace_spans(|records, record| {
        partner(records, record).map_or(records.span(record), |other| trace.span(other))
    });
    Ok(Some(path))
}
