//! rocpd: the SQLite databases that rocprofv3 writes by default.
//!
//! Only the tables and columns that these files name are read. `info_process` never is: it holds the
//! program's environment, with any secrets.

pub mod agents;
pub mod counters;
pub mod database;
pub mod dispatches;

use std::path::Path;

use crate::input::csv::contents::name_accumulators;
use crate::input::discover::names;
use crate::input::file::{DataFile, FileContents};
use crate::input::machine::agents::Agent;
use crate::input::rocpd::database::Database;
use crate::input::warning::InputWarning;
use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::hash_guid;
use crate::profile::store::records::Records;
use crate::util::collections::HashSet;
use crate::util::error::Result;
use crate::util::progress::Parallelism;
use crate::util::{parallel, peek};

/// Whether it is an SQLite file. One that `read` does not know is an error.
pub fn recognize(path: &Path) -> Result<bool> {
    let is_sqlite =
        names::is_database(path) || peek::start_of(path).is_ok_and(|start| start.starts_with(b"SQLite format 3\0"));
    if is_sqlite {
        Database::open(path)?.processes()?;
    }
    Ok(is_sqlite)
}

/// The launches of its processes, and their GPUs. A process whose GUID is in `seen` has been read already.
pub fn read(
    file: &DataFile,
    seen: &mut HashSet<u64>,
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Result<FileContents> {
    for ending in ["-journal", "-wal"] {
        let mut side = file.path.clone().into_os_string();
        side.push(ending);
        if Path::new(&side).metadata().is_ok_and(|about| about.len() > 0) {
            warnings.push(InputWarning::Unfinished(format!("{}{ending}", file.name)));
        }
    }
    let database = Database::open(&file.path)?;
    let (mut all, mut agents) = (Records::default(), Ok(Vec::new()));
    for suffix in database.processes()? {
        let guid = (!suffix.is_empty()).then(|| hash_guid(suffix.as_bytes()));
        if guid.is_some_and(|guid| !seen.insert(guid)) {
            continue;
        }
        let records = read_process(&database, &suffix, guid, parallelism, |counters| {
            warnings.push(InputWarning::SummedTwice { file: file.name.clone(), counters });
        })?;
        agents = agents.and_then(|known: Vec<Agent>| {
            Ok(known.into_iter().chain(agents::read(&database, &suffix, &records)?).collect())
        });
        let counters: Vec<CounterId> = records.counter_names().map(|name| all.add_counter(name)).collect();
        all.append(records, &counters);
    }
    Ok(FileContents { records: all, is_long: true, is_from_rocprofv3: true, agents })
}

fn read_process(
    database: &Database,
    suffix: &str,
    guid: Option<u64>,
    parallelism: Parallelism,
    warn: impl FnOnce(Vec<String>),
) -> Result<Records> {
    let names = counters::Names::read(database, suffix)?;
    let ranges = counters::ranges(database, suffix, parallelism.threads)?;
    let path = &database.path;
    let (launches, parts) = parallel::beside(
        parallelism.threads,
        || dispatches::read(&Database::open(path)?, suffix, guid),
        &ranges,
        |range| counters::Sums::read(&Database::open(path)?, suffix, &names, Some(*range)),
    );
    let (mut records, events) = launches?;
    let sums = match counters::Sums::join(parts.into_iter().collect::<Result<_>>()?) {
        Some(sums) => sums,
        None => counters::Sums::read(database, suffix, &names, None)?.unwrap_or_default(),
    };
    names.all.iter().for_each(|name| _ = records.add_counter(name));
    let twice: Vec<String> = sums.summed.iter().map(|counter| names.all[counter.index()].clone()).collect();
    if !twice.is_empty() {
        warn(twice);
    }
    sums.attach(&mut records, &events);
    name_accumulators(&mut records, None);
    Ok(records)
}
