//! Times from a kernel trace, for a counter file that has none.

use std::path::{Path, PathBuf};

use crate::input::file::{DataFile, Format};
use crate::input::formats::read_records;
use crate::input::warning::InputWarning;
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::util::collections::{HashMap, HashSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::paths::file_name;
use crate::util::progress::Parallelism;

/// Gives the trace's path if it was read.
pub fn supply_times(
    file: &DataFile,
    records: &mut Records,
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Result<Option<PathBuf>> {
    let lacks_times = || records.all().all(|record| records.span(record).times().is_none());
    let Some(path) = file.trace.clone().filter(|_| lacks_times()) else { return Ok(None) };
    let name = Path::new(&file.name).with_file_name(file_name(&path)).to_string_lossy().into_owned();
    let trace_file = DataFile { path: path.clone(), name, format: Format::Trace, ..file.clone() };
    let trace = read_records(&trace_file, parallelism, warnings)?;

    // Each file may lack a column that the other has.
    let both_have = |field| [&trace, &*records].iter().all(|side| side.configs().any(|config| config.has(field)));
    let fields =
        [Field::DispatchId, Field::Guid, Field::Pid, Field::Gpu].map(|field| both_have(field).then_some(field));
    let place = |side: &Records, record| fields.map(|field| side.field(record, field?));
    // Some profilers give many dispatches one ID, so the kernel counts too, and then the order.
    let traced = group_by(trace.all(), |&record| (place(&trace, record), trace.kernel(record)));
    let counted = group_by(records.all(), |&record| (place(records, record), records.kernel(record).clone()));
    let places: HashSet<_> = traced.keys().map(|(place, _)| *place).collect();
    let mut spans = HashMap::default();
    let mut used = 0;
    let mut strangers = 0;
    for ((place, kernel), alike) in &counted {
        match traced.get(&(*place, kernel)) {
            Some(partners) if partners.len() == alike.len() => {
                spans.extend(alike.iter().zip(partners).map(|(&record, &partner)| (record, trace.span(partner))));
                used += partners.len();
            }
            None if places.contains(place) => strangers += 1,
            _ => {}
        }
    }
    if strangers > 0 && (used == 0 || places.len() == trace.len()) {
        let cause = format!("its dispatch IDs stand for other kernels than in {}", printable(&file.name));
        return Err(Error::in_file(&path, cause, "keep only the trace of the same run beside it"));
    }
    if used < records.len() {
        warnings.push(InputWarning::NotInTrace { file: trace_file.name, dispatches: records.len() - used });
    } else if used < trace.len() {
        warnings.push(InputWarning::LeftOut { file: trace_file.name, dispatches: trace.len() - used });
    }
    records.replace_spans(|records, record| spans.get(&record).copied().unwrap_or(records.span(record)));
    Ok(Some(path))
}
