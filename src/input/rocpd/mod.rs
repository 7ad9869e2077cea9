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
use crate::input::foreign::Foreign;
use crate::input::rocpd::counters::Gaps;
use crate::input::rocpd::database::{Database, MAGIC, Pool, RPD};
use crate::input::roctx;
use crate::input::warning::InputWarning;
use crate::profile::annotations::Annotations;
use crate::profile::store::ids::CounterId;
use crate::profile::store::launch::{Field, hash_guid};
use crate::profile::store::records::Records;
use crate::util::collections::HashMap;
use crate::util::error::Result;
use crate::util::progress::Parallelism;
use crate::util::{parallel, peek};

/// `None` unless it is an SQLite file. Then whether it has counters, or else what other kind of database it is.
pub fn recognize(path: &Path) -> Result<Option<Result<bool, Foreign>>> {
    let is_sqlite = names::is_database(path) || peek::start_of(path).is_ok_and(|start| start.starts_with(MAGIC));
    if !is_sqlite {
        let is_rpd = path.extension().is_some_and(|ending| ending == "rpd");
        return Ok(is_rpd.then(|| Err(Foreign::profile(path, RPD))));
    }
    let database = Database::open(path)?;
    if let Some(foreign) = database.foreign() {
        return Ok(Some(Err(foreign)));
    }
    let mut has_counters = false;
    for suffix in database.processes()? {
        has_counters = has_counters || database.has_rows("pmc_event", &suffix)?;
    }
    Ok(Some(Ok(has_counters)))
}

/// The processes that have been read, by GUID. A merged or converted file repeats those of the databases beside it.
#[derive(Default)]
pub struct KnownProcesses(HashMap<u64, Extent>);

#[derive(Default)]
struct Extent {
    dispatches: usize,
    has_counters: bool,
}

impl KnownProcesses {
    pub fn add(&mut self, records: &Records) {
        for record in records.all() {
            if let Some(guid) = records.field(record, Field::Guid) {
                let extent = self.0.entry(guid).or_default();
                extent.dispatches += 1;
                extent.has_counters |= !records.counters_in(records.set(record)).is_empty();
            }
        }
    }

    /// Whether the records of one process have more than what has been read of it.
    fn insert(&mut self, guid: u64, records: &Records) -> bool {
        let has_counters = has_counters(records);
        let known = self.0.entry(guid).or_default();
        let is_more = (has_counters, records.len()) > (known.has_counters, known.dispatches);
        if is_more {
            *known = Extent { dispatches: records.len(), has_counters };
        }
        is_more
    }
}

fn has_counters(records: &Records) -> bool {
    records.all().any(|record| !records.counters_in(records.set(record)).is_empty())
}

/// The dispatches of its processes, other than the `known` ones.
pub fn read(
    file: &DataFile,
    known: &mut KnownProcesses,
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Result<FileContents> {
    let pool = Pool::new(&file.path);
    let mut all = Records::default();
    let mut agents = Vec::new();
    let mut annotations = Annotations::default();
    let mut left_out = 0;
    let mut null_sums = 0;
    for suffix in pool.with(Database::processes)? {
        let guid = (!suffix.is_empty()).then(|| hash_guid(suffix.as_bytes()));
        let (records, gaps) = read_process(&pool, &suffix, guid, parallelism)?;
        if guid.is_some_and(|guid| !known.insert(guid, &records)) {
            continue;
        }
        left_out += gaps.dispatches;
        null_sums += gaps.sums;
        agents.push(pool.with(|database| agents::read(database, &suffix, &records)));
        match pool.with(|database| roctx::database::ranges_of(database, &suffix, &records)) {
            Ok(ranges) => annotations.append(ranges, all.len()),
            Err(_) => warnings.push(InputWarning::DamagedRanges { file: file.name.clone() }),
        }
        let counters: Vec<CounterId> = records.counter_names().map(|name| all.add_counter(name)).collect();
        all.append(records, &counters);
    }
    if left_out > 0 {
        warnings.push(InputWarning::LeftOut { file: file.name.clone(), dispatches: left_out });
    }
    if null_sums > 0 {
        warnings.push(InputWarning::NullValues { file: file.name.clone(), sums: null_sums });
    }
    let agents = agents.into_iter().collect::<Result<Vec<_>>>().map(|all| all.into_iter().flatten().collect());
    Ok(FileContents {
        // The database of a kernel trace has the same tables, and no value in them.
        is_long: has_counters(&all),
        records: all,
        is_from_rocprofv3: true,
        agents,
        annotations,
    })
}

fn read_process(pool: &Pool, suffix: &str, guid: Option<u64>, parallelism: Parallelism) -> Result<(Records, Gaps)> {
    let names = pool.with(|database| counters::Names::read(database, suffix))?;
    let ranges = pool.with(|database| counters::ranges(database, suffix, parallelism.threads))?;
    let instances = names.instances();
    let sum =
        |instances: &[_], range| pool.with(|database| counters::Sums::read(database, suffix, &names, instances, range));
    let (dispatches, parts) = parallel::beside(
        parallelism.threads,
        || pool.with(|database| dispatches::read(database, suffix, guid)),
        &ranges,
        |range| sum(&instances, Some(*range)),
    );
    let (mut records, events) = dispatches?;
    let mut sums = match counters::Sums::join(parts.into_iter().collect::<Result<_>>()?) {
        Some(sums) => sums,
        None => sum(&instances, None)?.unwrap_or_default(),
    };
    if let Some(instances) = sums.better_instances(&instances) {
        sums = sum(&instances, None)?.unwrap_or_default();
    }
    names.all.iter().for_each(|name| _ = records.add_counter(name));
    let gaps = sums.attach(&mut records, &events);
    name_accumulators(&mut records, None);
    Ok((records, gaps))
}
