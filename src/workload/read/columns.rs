//! Which column of a counter file is what, and reading a launch from a row.

use std::sync::LazyLock;

use crate::support::collections::HashMap;
use crate::support::error::Result;
use crate::support::names::squash;
use crate::support::table::{Header, Row, number};
use crate::workload::launch::{Field, Launch, Setup};
use crate::workload::store::Store;
use crate::workload::timestamp::Timestamp;

/// The meaning of a column that is not a counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ColumnRole {
    Field(Field),
    Kernel,
    Start,
    End,
    CounterName,
    CounterValue,
    Unused,
}

const OTHER_SPELLINGS: [(ColumnRole, &[&str]); 7] = [
    (ColumnRole::Kernel, &["Kernel_Name"]),
    (ColumnRole::Start, &["Start_Timestamp", "BeginNs"]),
    (ColumnRole::End, &["End_Timestamp", "EndNs"]),
    (ColumnRole::CounterName, &["Counter_Name"]),
    (ColumnRole::CounterValue, &["Counter_Value"]),
    (
        ColumnRole::Unused,
        &[
            "GUID",
            "TID",
            "Thread_Id",
            "Stream_Id",
            "queue-index",
            "sig",
            "obj",
            "fbar",
            "XCC_Index",
            "DispatchNs",
            "CompleteNs",
            "DurationNs",
            "Node",
        ],
    ),
    // What pandas and people add to a file.
    (ColumnRole::Unused, &["", "Unnamed: 0", "Note", "Notes", "Comment", "Comments", "Remark", "Remarks"]),
];

/// A squashed name's role, and its rank among the spellings of that role.
static ROLES: LazyLock<HashMap<String, (ColumnRole, usize)>> = LazyLock::new(|| {
    let fields = Field::SPELLINGS.map(|(field, spellings)| (ColumnRole::Field(field), spellings));
    let roles = fields.into_iter().chain(OTHER_SPELLINGS);
    roles.flat_map(|(role, names)| (0..).zip(names).map(move |(rank, name)| (squash(name), (role, rank)))).collect()
});

impl ColumnRole {
    pub fn of(name: &str) -> Option<Self> {
        ROLES.get(&squash(name)).map(|(role, _)| *role)
    }
}

pub struct LaunchColumns {
    positions: HashMap<ColumnRole, usize>,
    fields: Vec<(Field, usize)>,
    kernel: usize,
    times: [Option<usize>; 2],
    /// Kernel cells as written, so that a long name is decoded once.
    kernels: HashMap<Vec<u8>, u32>,
    /// Whether GPU IDs had the form `GPU 4`, which skips the CPUs.
    pub counts_gpus_only: bool,
}

impl LaunchColumns {
    /// `header` must have a kernel name.
    pub fn new(header: &Header) -> Self {
        let mut known: Vec<(usize, usize, ColumnRole)> = (header.names.iter().enumerate())
            .filter_map(|(column, name)| ROLES.get(&squash(name)).map(|&(role, rank)| (rank, column, role)))
            .collect();
        known.sort_by_key(|&(rank, column, _)| std::cmp::Reverse((rank, column)));
        let positions: HashMap<ColumnRole, usize> = known.into_iter().map(|(_, column, role)| (role, column)).collect();
        let find = |role| positions.get(&role).copied();
        Self {
            fields: Field::SPELLINGS
                .iter()
                .filter_map(|&(field, _)| Some((field, find(ColumnRole::Field(field))?)))
                .collect(),
            kernel: find(ColumnRole::Kernel).unwrap_or_default(),
            times: [ColumnRole::Start, ColumnRole::End].map(find),
            kernels: HashMap::default(),
            counts_gpus_only: false,
            positions,
        }
    }

    pub fn position(&self, role: ColumnRole) -> Option<usize> {
        self.positions.get(&role).copied()
    }

    pub fn read(&mut self, row: &Row, store: &mut Store) -> Result<Launch> {
        let mut fields = [None; Field::COUNT];
        for &(field, column) in &self.fields {
            let Some(cell) = row.numeric(column) else { continue };
            let mut digits = &*cell;
            if field == Field::Gpu {
                let label = digits.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
                let counts_gpus_only = digits[..label].eq_ignore_ascii_case(b"GPU");
                if counts_gpus_only || digits[..label].eq_ignore_ascii_case(b"Agent") {
                    digits = digits[label..].trim_ascii();
                }
                self.counts_gpus_only |= counts_gpus_only;
            }
            fields[field as usize] = Some(whole_number(digits).ok_or_else(|| row.not_a("whole number", column))?);
        }
        for (total, parts) in [(Field::Grid, Field::GRID_PARTS), (Field::Workgroup, Field::WORKGROUP_PARTS)] {
            let [x, y, z] = parts.map(|part| fields[part as usize]);
            let product = x.and_then(|x| x.checked_mul(y.unwrap_or(1))?.checked_mul(z.unwrap_or(1)));
            fields[total as usize] = fields[total as usize].or(product);
        }
        let [id, correlation_id] = [Field::DispatchId, Field::CorrelationId].map(|field| fields[field as usize].take());
        let setup = Setup { kernel: self.read_kernel(row, store)?, fields };
        let [start, end] = self.times.map(|column| read_timestamp(row, column));
        Ok(Launch { setup: store.setups.insert_full(setup).0 as u32, id, correlation_id, start: start?, end: end? })
    }

    fn read_kernel(&mut self, row: &Row, store: &mut Store) -> Result<u32> {
        let cell = &row.cells.bytes[row.cells.span(self.kernel)];
        if let Some(&kernel) = self.kernels.get(cell) {
            return Ok(kernel);
        }
        let name = row.cells.text(self.kernel);
        if name.is_empty() {
            let next_step = "name the kernel, or delete the row if it is not a dispatch";
            return Err(row.error(self.kernel, "the cell is empty", next_step));
        }
        let kernel = store.kernels.insert_full(name).0 as u32;
        self.kernels.insert(cell.to_vec(), kernel);
        Ok(kernel)
    }
}

fn whole_number(cell: &[u8]) -> Option<u64> {
    let is_whole = |value: &f64| value.fract() == 0.0 && (0.0..u64::MAX as f64).contains(value);
    str::from_utf8(cell).ok()?.parse().ok().or_else(|| number::finite(cell).filter(is_whole).map(|value| value as u64))
}

fn read_timestamp(row: &Row, column: Option<usize>) -> Result<Timestamp> {
    match column.and_then(|column| Some((column, row.numeric(column)?))) {
        None => Ok(Timestamp::Absent),
        Some((column, cell)) => Timestamp::parse(&cell).ok_or_else(|| row.not_a("timestamp", column)),
    }
}
