//! Finds, for each launch of a later pass, the dispatch that it repeats.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::ids::{KernelId, ProcessId, RecordId, SetupId};
use super::join::{Rows, launches};
use super::launch::Field;
use super::recording::Pass;
use super::records::Records;
use crate::support::collections::HashMap;

/// What must be equal for two launches to be alike: the kernel, and the fields of a `Basis`.
type LaunchKey = (KernelId, [Option<u64>; 3]);

/// Alike launches of one process. The number says which of the processes that have such launches.
type QueueKey = (LaunchKey, u32);

/// What a pass is matched with the first one by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Basis {
    fields: [Option<Field>; 3],
    /// Processes can be paired only if both passes have as many.
    pairs_processes: bool,
}

impl Basis {
    fn key(self, records: &Records, record: RecordId) -> LaunchKey {
        (records.setup(record).kernel, self.fields.map(|field| records.field(record, field?)))
    }
}

/// What a pass has recorded of its launches.
struct Survey {
    has_grid: bool,
    has_workgroup: bool,
    gpus: BTreeSet<u64>,
    processes: usize,
}

impl Survey {
    fn of(records: &Records, pass: &Pass) -> Self {
        let examples: HashMap<SetupId, RecordId> =
            launches(pass).map(|(_, record)| (records.setup_id(record), record)).collect();
        let setups = || examples.values().map(|&record| records.setup(record));
        Self {
            has_grid: setups().any(|setup| setup.has(Field::Grid)),
            has_workgroup: setups().any(|setup| setup.has(Field::Workgroup)),
            gpus: setups().filter_map(|setup| setup.get(Field::Gpu)).collect(),
            processes: pass.processes.len(),
        }
    }
}

pub(super) struct Matcher<'a> {
    records: &'a Records,
    passes: &'a [Pass],
    first: OnceCell<Survey>,
    by_kernel_only: bool,
    /// Kept from pass to pass, so that a pass costs only as much as it has launches.
    queues: HashMap<Basis, Queues>,
}

impl<'a> Matcher<'a> {
    pub fn new(records: &'a Records, passes: &'a [Pass], by_kernel_only: bool) -> Self {
        Self { records, passes, first: OnceCell::new(), by_kernel_only, queues: HashMap::default() }
    }

    /// Puts each record of `pass` into `row_of`, and adds a row for each that repeats none.
    pub fn assign(&mut self, pass: &Pass, rows: &mut Rows, row_of: &mut [u32]) {
        let (records, basis) = (self.records, self.basis(pass));
        if launches_in_the_same_order(records, basis, pass, rows) {
            (0..).zip(launches(pass)).for_each(|(row, (_, record))| row_of[record.index()] = row);
            return;
        }
        let queues = self.queues.entry(basis).or_default();
        queues.catch_up(records, basis, rows);
        let (mut keys, mut waiting) = (QueueKeys::default(), HashMap::default());
        for (process, record) in launches(pass) {
            let key = keys.of(records, basis, process, record);
            let next = waiting.entry(key).or_insert_with(|| queues.ends.get(&key).map(|ends| ends.0));
            let row = *next;
            *next = row.and_then(|row| queues.next[row as usize]);
            row_of[record.index()] = row.unwrap_or_else(|| rows.add(process, record));
        }
    }

    fn basis(&self, pass: &Pass) -> Basis {
        let first = self.first.get_or_init(|| Survey::of(self.records, &self.passes[0]));
        let other = Survey::of(self.records, pass);
        let fields = [
            (!self.by_kernel_only && first.has_grid && other.has_grid).then_some(Field::Grid),
            (!self.by_kernel_only && first.has_workgroup && other.has_workgroup).then_some(Field::Workgroup),
            (first.gpus == other.gpus).then_some(Field::Gpu),
        ];
        Basis { fields, pairs_processes: first.processes == other.processes }
    }
}

/// The usual case, which needs no queues.
fn launches_in_the_same_order(records: &Records, basis: Basis, pass: &Pass, rows: &Rows) -> bool {
    launches(pass).enumerate().all(|(row, (process, record))| {
        let is_alike = |&head: &RecordId| basis.key(records, head) == basis.key(records, record);
        rows.heads.get(row).is_some_and(is_alike) && rows.process(row) == process
    })
}

/// The rows of alike launches, as linked lists in launch order.
#[derive(Default)]
struct Queues {
    keys: QueueKeys,
    /// The first and the last row of each.
    ends: HashMap<QueueKey, (u32, u32)>,
    next: Vec<Option<u32>>,
}

impl Queues {
    fn catch_up(&mut self, records: &Records, basis: Basis, rows: &Rows) {
        for row in self.next.len() as u32..rows.heads.len() as u32 {
            let key = self.keys.of(records, basis, rows.process(row as usize), rows.heads[row as usize]);
            let (_, last) = self.ends.entry(key).or_insert((row, row));
            if *last != row {
                self.next[*last as usize] = Some(row);
                *last = row;
            }
            self.next.push(None);
        }
    }
}

/// Numbers the processes that have alike launches, in the order in which they appear.
#[derive(Default)]
struct QueueKeys {
    processes: HashMap<LaunchKey, u32>,
    numbers: HashMap<(LaunchKey, ProcessId), u32>,
}

impl QueueKeys {
    fn of(&mut self, records: &Records, basis: Basis, process: ProcessId, record: RecordId) -> QueueKey {
        let key = basis.key(records, record);
        let process = if basis.pairs_processes { process } else { ProcessId::default() };
        let number = || *self.processes.entry(key).and_modify(|seen| *seen += 1).or_default();
        (key, *self.numbers.entry((key, process)).or_insert_with(number))
    }
}
