//! Finds, for each launch of a later pass, the dispatch that it repeats.
//!
//! `docs/workloads.md` has the rule. Whatever is decided by order alone, where it could be otherwise, is a `Guess`.

use std::collections::BTreeSet;

use crate::profile::join::processes::{Job, Partner};
use crate::profile::join::rows::{Rows, records_in};
use crate::profile::store::ids::{KernelId, ProcessId, RecordId};
use crate::profile::store::launch::Field;
use crate::profile::store::recording::{Pass, Process, Recording};
use crate::profile::store::records::Records;
use crate::profile::warning::Guess;
use crate::util::collections::{HashMap, HashSet};

/// What must be equal for two launches to be alike: the kernel, and the fields of a `Basis`.
type LaunchKey = (KernelId, [Option<u64>; 3]);

/// What a pass is matched with the earlier ones by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Basis {
    fields: [Option<Field>; 3],
    /// A file that names no processes may have several, and then only the ranks keep launches apart.
    pairs_processes: bool,
}

impl Basis {
    fn key(self, records: &Records, record: RecordId) -> LaunchKey {
        (records.config(record).kernel, self.fields.map(|field| records.field(record, field?)))
    }

    fn without_sizes(self) -> Self {
        Self { fields: self.fields.map(|field| field.filter(|&field| field == Field::Gpu)), ..self }
    }

    fn queue(self, records: &Records, job: &Job, process: ProcessId, record: RecordId) -> (LaunchKey, usize) {
        let lane = if self.pairs_processes { process.index() } else { job.ranks[process.index()] as usize };
        (self.key(records, record), lane)
    }
}

/// What a pass has recorded of its launches.
struct PassInfo {
    has_grid: bool,
    has_workgroup: bool,
    gpus: BTreeSet<u64>,
    processes: usize,
    is_anonymous: bool,
    /// Whether two of its processes use one GPU.
    shares_gpus: bool,
}

impl PassInfo {
    fn of(records: &Records, pass: &Pass) -> Self {
        let mut has_grid = false;
        let mut has_workgroup = false;
        let mut users = BTreeSet::new();
        for (index, process) in pass.processes.iter().enumerate() {
            for config in records.configs_in(&process.configs) {
                has_grid |= config.has(Field::Grid);
                has_workgroup |= config.has(Field::Workgroup);
                users.insert(((process.rank, config.get(Field::Gpu)), index));
            }
        }
        Self {
            has_grid,
            has_workgroup,
            gpus: users.iter().filter_map(|((_, gpu), _)| *gpu).collect(),
            processes: pass.processes.len(),
            is_anonymous: pass.processes.iter().all(|process| !process.key.is_known() && process.label.is_none()),
            shares_gpus: !users.iter().is_sorted_by(|a, b| a.0 != b.0),
        }
    }
}

pub(super) struct Matcher<'a> {
    recording: &'a Recording,
    infos: Vec<PassInfo>,
    /// The GPUs of the first pass, and of every pass that shares one with these.
    common_gpus: BTreeSet<u64>,
    pub job: Job,
    pub guesses: BTreeSet<Guess>,
    /// These two are kept from pass to pass, so that a pass costs only as much as it has launches.
    queues: HashMap<Basis, Queues>,
    by_id: RowsById,
}

impl<'a> Matcher<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let infos: Vec<PassInfo> = recording.passes.iter().map(|pass| PassInfo::of(&recording.records, pass)).collect();
        let mut common_gpus = infos[0].gpus.clone();
        let mut known = 0;
        while std::mem::replace(&mut known, common_gpus.len()) < common_gpus.len() {
            for info in &infos {
                if !info.gpus.is_disjoint(&common_gpus) {
                    common_gpus.extend(&info.gpus);
                }
            }
        }
        let (job, guesses, queues, by_id) = Default::default();
        Self { recording, infos, common_gpus, job, guesses, queues, by_id }
    }

    /// The row of each record of a pass, or `None` if the n-th has the n-th. Adds a row for each that repeats none.
    pub fn assign(&mut self, number: usize, rows: &mut Rows) -> Option<Vec<u32>> {
        let records = &self.recording.records;
        let pass = &self.recording.passes[number];
        let basis = self.basis(number);
        let (partners, is_guess) = self.job.pair(records, pass, basis.fields.contains(&Some(Field::Gpu)));
        if is_guess && basis.pairs_processes {
            self.guesses.insert(Guess::Processes);
        }
        let all = || records_in(pass).map(|(process, record)| (partners[process].process, record));
        if number == 0 {
            pass.processes
                .iter()
                .zip(&partners)
                .for_each(|(process, partner)| rows.add_all(partner.process, &process.records));
            return None;
        }
        let repeats = |(row, (process, record)): (usize, (ProcessId, RecordId))| {
            let is_same = |&head| {
                basis.key(records, head) == basis.key(records, record) && records.id(head) == records.id(record)
            };
            rows.heads.get(row).is_some_and(is_same) && rows.process(row) == process
        };
        let is_repeat = all().enumerate().all(repeats);
        let gpus = [0, number].map(|pass| self.infos[pass].gpus.len());
        // A file without GPU IDs is no guess if it has the very same dispatch IDs.
        let is_proven = gpus.contains(&0) && is_repeat && records.id(rows.heads[0]).is_some();
        let is_off_gpu = !basis.fields.contains(&Some(Field::Gpu)) && gpus[0] + gpus[1] > 1;
        if is_off_gpu && !is_proven {
            self.guesses.insert(Guess::Gpus);
        }
        // The usual case needs no tables.
        if is_repeat {
            return None;
        }
        self.by_id.catch_up(records, rows);
        self.queues.entry(basis).or_default().catch_up(records, basis, &self.job, rows);
        let mut waiting = HashMap::default();
        let mut row_of = Vec::new();
        for (process, &Partner { process: partner, is_replay }) in pass.processes.iter().zip(&partners) {
            let ids_agree = basis.pairs_processes && self.by_id.agree(records, basis, rows, process, partner);
            let by_id: Vec<Option<u32>> =
                process.records.iter().map(|&record| self.by_id.get(records, partner, record)).collect();
            let mut found: Vec<Option<u32>> = if ids_agree && is_replay {
                by_id.clone()
            } else {
                let take = |&record: &RecordId| {
                    self.queues[&basis].take(basis.queue(records, &self.job, partner, record), &mut waiting)
                };
                process.records.iter().map(take).collect()
            };
            if ids_agree && by_id.iter().zip(&found).any(|(by_id, row)| by_id.is_some() && by_id != row) {
                self.guesses.insert(Guess::Launches);
            }
            if basis.pairs_processes
                && would_count_twice(&by_id, &found)
                && self.by_id.agree(records, basis.without_sizes(), rows, process, partner)
            {
                found = by_id;
            }
            row_of.extend(
                found
                    .into_iter()
                    .zip(&process.records)
                    .map(|(row, &record)| row.unwrap_or_else(|| rows.add(partner, record))),
            );
        }
        Some(row_of)
    }

    fn basis(&mut self, number: usize) -> Basis {
        let first = &self.infos[0];
        let other = &self.infos[number];
        let by_size = !self.recording.joins_by_kernel_only;
        let on_gpu = self.recording.always_joins_on_gpu || !other.gpus.is_disjoint(&self.common_gpus);
        let pairs_processes = first.processes == other.processes || !first.is_anonymous && !other.is_anonymous;

        if !pairs_processes && (first.shares_gpus || other.shares_gpus) {
            self.guesses.insert(Guess::Processes);
        }
        let fields = [
            (by_size && first.has_grid && other.has_grid).then_some(Field::Grid),
            (by_size && first.has_workgroup && other.has_workgroup).then_some(Field::Workgroup),
            on_gpu.then_some(Field::Gpu),
        ];
        Basis { fields, pairs_processes }
    }
}

/// Whether matching by size leaves dispatches over on both sides that their IDs would pair. That happens where a grid
/// depends on the data, and so differs from pass to pass. A pass that lacks a dispatch leaves them on one side only.
fn would_count_twice(by_id: &[Option<u32>], by_size: &[Option<u32>]) -> bool {
    let has_new_one = by_id.iter().zip(by_size).any(|(by_id, by_size)| by_id.is_some() && by_size.is_none());
    has_new_one && {
        let taken: HashSet<&u32> = by_size.iter().flatten().collect();
        by_id.iter().flatten().any(|row| !taken.contains(row))
    }
}

#[derive(Default)]
struct RowsById {
    rows: HashMap<(ProcessId, u64), u32>,
    known: usize,
}

impl RowsById {
    fn catch_up(&mut self, records: &Records, rows: &Rows) {
        for row in std::mem::replace(&mut self.known, rows.heads.len())..rows.heads.len() {
            if let Some(id) = records.id(rows.heads[row]) {
                self.rows.entry((rows.process(row), id)).or_insert(row as u32);
            }
        }
    }

    fn get(&self, records: &Records, process: ProcessId, record: RecordId) -> Option<u32> {
        self.rows.get(&(process, records.id(record)?)).copied()
    }

    /// Whether there are IDs, and none stands for another kind of launch than it did before.
    fn agree(&self, records: &Records, basis: Basis, rows: &Rows, process: &Process, partner: ProcessId) -> bool {
        let agrees = |&record: &RecordId| {
            let head = self.get(records, partner, record).map(|row| rows.heads[row as usize]);
            records.id(record).is_some()
                && head.is_none_or(|head| basis.key(records, head) == basis.key(records, record))
        };
        !self.rows.is_empty() && process.records.iter().all(agrees)
    }
}

/// The rows of alike launches of one process, as linked lists in launch order.
#[derive(Default)]
struct Queues {
    /// The first and the last row of each.
    ends: HashMap<(LaunchKey, usize), (u32, u32)>,
    next: Vec<Option<u32>>,
}

impl Queues {
    fn catch_up(&mut self, records: &Records, basis: Basis, job: &Job, rows: &Rows) {
        for row in self.next.len() as u32..rows.heads.len() as u32 {
            let key = basis.queue(records, job, rows.process(row as usize), rows.heads[row as usize]);
            let (_, last) = self.ends.entry(key).or_insert((row, row));
            if *last != row {
                self.next[*last as usize] = Some(row);
                *last = row;
            }
            self.next.push(None);
        }
    }

    /// The next row of a queue. `waiting` has how far the pass has come in each.
    fn take(&self, key: (LaunchKey, usize), waiting: &mut HashMap<(LaunchKey, usize), Option<u32>>) -> Option<u32> {
        let next = waiting.entry(key).or_insert_with(|| self.ends.get(&key).map(|ends| ends.0));
        std::mem::replace(next, next.and_then(|row| self.next[row as usize]))
    }
}
