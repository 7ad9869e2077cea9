//! What one process launched in one pass, before it is known which pass that is.

use std::collections::BTreeSet;

use crate::input::copies::Originals;
use crate::input::discover::names;
use crate::input::file::{Format, Layout};
use crate::input::passes::split::split_passes;
use crate::input::warning::InputWarning;
use crate::input::workload::InputFile;
use crate::profile::store::ids::{CounterId, FileId};
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::recording::{Process, Recording};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::Time;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::error::{Error, Result};
use crate::util::wording::list_inline;

pub struct ProcessTrace<'a> {
    pub process: Process,
    pub file: &'a InputFile,
    /// Sorted.
    pub counters: Vec<CounterId>,
    pub period: Option<(Time, Time)>,
    /// How many earlier traces of the file have its owner, as when a process replays its kernels.
    pub turn: usize,
    /// Whether the file shows that all its traces are of one pass.
    pub is_files_only_pass: bool,
}

impl ProcessTrace<'_> {
    pub fn pid(&self) -> Option<u64> {
        self.process.pid
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.period.zip(other.period).is_some_and(|(left, right)| left.0 <= right.1 && right.0 <= left.1)
    }
}

/// The traces of all files, in order.
pub fn of_files<'a>(
    recording: &Recording,
    files: &'a [InputFile],
    warnings: &mut Vec<InputWarning>,
) -> Vec<ProcessTrace<'a>> {
    let records = recording.records();
    let mut traces = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let all = recording.records_of(FileId::new(index));
        if all.is_empty() {
            // rocprofv3 writes a database also for a launcher, which has no kernels.
            if file.found.format != Format::Database {
                warnings.push(InputWarning::NoDispatches(file.found.name.clone()));
            }
            continue;
        }
        let split = split_passes(records, all, file.is_long, recording.is_multiplexed());
        let is_named = file.found.layout == Layout::FilePerProcess && split.lists.len() == 1;
        let mut turns = HashMap::<ProcessKey, usize>::default();
        for listed in split.lists {
            let owner = records.process_key(listed[0]);
            let label = is_named.then(|| names::without_pass(&file.found.name));
            traces.push(ProcessTrace {
                file,
                counters: records.union(listed.iter().map(|&record| records.set(record))),
                period: records.period(listed.iter().copied()),
                turn: if split.is_one_pass {
                    0
                } else {
                    *turns.entry(owner).and_modify(|turn| *turn += 1).or_default()
                },
                is_files_only_pass: split.is_one_pass,
                process: Process {
                    file: FileId::new(index),
                    key: owner,
                    // A kernel trace has no column for it, but is named after it.
                    pid: owner.pid.or_else(|| names::prefix(&file.found.path).parse().ok()),
                    rank: file.found.rank,
                    label,
                    configs: records.configs_of(&listed),
                    records: listed,
                },
            });
        }
    }

    traces
}

/// Beside processes with counters, those that were only traced are left out, as rocprofv3's CSV leaves them out. One
/// that ran at another time than all of those is of another run.
pub fn drop_traced_processes(records: &Records, traces: &mut Vec<ProcessTrace>, warnings: &mut Vec<InputWarning>) {
    let is_traced = |trace: &ProcessTrace| trace.counters.is_empty() && trace.file.found.format != Format::Csv;
    if traces.iter().all(|trace| trace.counters.is_empty()) || !traces.iter().any(is_traced) {
        return;
    }
    let traced: Vec<ProcessTrace> = traces.extract_if(.., |trace| is_traced(trace)).collect();
    let counted = Originals::new(records, traces.iter().flat_map(|trace| trace.process.records.iter().copied()));
    let mut others = IndexSet::default();
    for trace in traced {
        let file = trace.file.found.name.clone();
        let dispatches = trace.process.records.iter().filter(|&&record| !counted.has(records.span(record))).count();
        if !traces.iter().any(|other| trace.overlaps(other)) {
            others.insert(file);
        } else if dispatches > 0 {
            warnings.push(InputWarning::LeftOut { file, dispatches });
        }
    }
    if !others.is_empty() {
        warnings.push(InputWarning::NotCopies(others.into_iter().collect()));
    }
}

/// Keeps the processes that `--pid` names.
pub fn choose(traces: &mut Vec<ProcessTrace>, pids: &Pids) -> Result<()> {
    let known: BTreeSet<u64> = traces.iter().filter_map(ProcessTrace::pid).collect();
    let has_some = pids.chosen.iter().any(|pid| known.contains(pid));
    let is_spared = |absent: &&u64| pids.may_be_elsewhere && (has_some || pids.may_lack_all) || known.contains(absent);
    if let Some(absent) = pids.chosen.iter().find(|pid| !is_spared(pid)) {
        let known = if known.is_empty() { "no PIDs".into() } else { format!("PID {}", list_inline(known)) };
        let cause = format!("--pid {absent} matches no process; the workload has {known}");
        return Err(Error::new(cause, "pass one of its PIDs, or leave the option out"));
    }
    traces.retain(|trace| !has_some || trace.pid().is_some_and(|pid| pids.chosen.contains(&pid)));
    Ok(())
}

#[derive(Clone, Default)]
pub struct Pids {
    pub chosen: Vec<u64>,
    /// Whether a command reads a second workload, which may have some of them.
    pub may_be_elsewhere: bool,
    /// Whether this is that second workload. It is read whole if it has none of them.
    pub may_lack_all: bool,
}
