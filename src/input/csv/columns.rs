//! Which column of a counter file is what, and reading a launch from a row.

use std::path::Path;
use std::sync::LazyLock;

use crate::profile::store::ids::NameId;
use crate::profile::store::launch::{Field, Fields, Launch, LaunchColumn, hash_guid};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Timestamp};
use crate::util::collections::HashMap;
use crate::util::collections::order::Order;
use crate::util::csv::number;
use crate::util::csv::row::{Header, Row};
use crate::util::csv::table::Table;
use crate::util::error::{Error, Result};
use crate::util::names::squash;
use crate::util::progress::Progress;

/// The meaning of a column that is not a counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ColumnRole {
    Launch(LaunchColumn),
    Kernel,
    CounterName,
    CounterValue,
    /// The kind of event, which only traces have.
    Kind,
    Unused,
}

const OTHER_SPELLINGS: [(ColumnRole, &[&str]); 6] = [
    (ColumnRole::Kind, &["Kind"]),
    (ColumnRole::Kernel, &["Kernel_Name"]),
    (ColumnRole::CounterName, &["Counter_Name"]),
    (ColumnRole::CounterValue, &["Counter_Value"]),
    (
        ColumnRole::Unused,
        &[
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

impl ColumnRole {
    /// The role of this name, and its rank among the spellings of that role.
    fn find(name: &str) -> Option<(Self, usize)> {
        static OTHERS: LazyLock<HashMap<String, ColumnRole>> = LazyLock::new(|| {
            OTHER_SPELLINGS
                .iter()
                .flat_map(|&(role, names)| names.iter().map(move |name| (squash(name), role)))
                .collect()
        });
        let launch = LaunchColumn::find(name).map(|(column, rank)| (Self::Launch(column), rank));
        launch.or_else(|| Some((*OTHERS.get(&squash(name))?, 0)))
    }

    pub fn of(name: &str) -> Option<Self> {
        Self::find(name).map(|(role, _)| role)
    }
}

pub struct LaunchColumns {
    positions: HashMap<ColumnRole, usize>,
    fields: Vec<(Field, usize)>,
    kernel: usize,
    times: [Option<usize>; 2],
    /// Kernel cells as written, so that a long name is decoded once.
    kernels: HashMap<Vec<u8>, NameId>,
    /// Whether GPU IDs had the form `GPU 4`, which skips the CPUs.
    pub counts_gpus_only: bool,
}

impl LaunchColumns {
    /// `header` must have a kernel name.
    pub fn new(header: &Header) -> Self {
        let mut known: Vec<(usize, usize, ColumnRole)> = (header.names.iter().enumerate())
            .filter_map(|(column, name)| ColumnRole::find(name).map(|(role, rank)| (rank, column, role)))
            .collect();
        known.order_by_key(|&(rank, column, _)| std::cmp::Reverse((rank, column)));
        let mut positions: HashMap<ColumnRole, usize> =
            known.into_iter().map(|(_, column, role)| (role, column)).collect();
        let named = |wanted: &str| header.names.iter().position(|name| name == wanted);
        // The first `rocpd convert` calls the GUID `Pid`.
        if let (Some(guid), Some(pid)) = (named("Pid"), named("Process_Id")) {
            let role = |field| ColumnRole::Launch(LaunchColumn::Field(field));
            positions.extend([(role(Field::Guid), guid), (role(Field::Pid), pid)]);
        }
        let find = |role| positions.get(&role).copied();
        let position = |&field: &Field| Some((field, find(ColumnRole::Launch(LaunchColumn::Field(field)))?));
        Self {
            fields: Field::ALL.iter().filter_map(position).collect(),
            kernel: find(ColumnRole::Kernel).unwrap_or_default(),
            times: [LaunchColumn::Start, LaunchColumn::End].map(ColumnRole::Launch).map(find),
            kernels: HashMap::default(),
            counts_gpus_only: false,
            positions,
        }
    }

    pub fn position(&self, role: ColumnRole) -> Option<usize> {
        self.positions.get(&role).copied()
    }

    /// The column that is read for each role.
    pub fn roles(&self) -> impl Iterator<Item = (ColumnRole, usize)> {
        self.positions.iter().map(|(role, column)| (*role, *column))
    }

    pub fn read(&mut self, row: &Row, records: &mut Records) -> Result<Launch> {
        let mut fields = Fields::default();
        for &(field, column) in &self.fields {
            if field == Field::Guid {
                fields.set(field, Some(row.cells.bare(column)).filter(|text| !text.is_empty()).map(hash_guid));
                continue;
            }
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
            fields.set(field, Some(parse_integer(digits).ok_or_else(|| row.not_a("whole number", column))?));
        }
        fields.multiply_axes();
        let kernel = self.read_kernel(row, records)?;
        let [start, end] = self.times.map(|column| read_timestamp(row, column));
        Ok(records.new_launch(kernel, &fields, Span { start: start?, end: end? }))
    }

    fn read_kernel(&mut self, row: &Row, records: &mut Records) -> Result<NameId> {
        let cell = &row.cells.bytes[row.cells.span(self.kernel)];
        if let Some(&kernel) = self.kernels.get(cell) {
            return Ok(kernel);
        }
        let name = row.cells.text(self.kernel);
        if name.is_empty() {
            let next_step = "name the kernel, or delete the row if it is not a dispatch";
            return Err(row.error(self.kernel, "the cell is empty", next_step));
        }
        let kernel = records.add_name(name);
        self.kernels.insert(cell.to_vec(), kernel);
        Ok(kernel)
    }
}

fn parse_integer(cell: &[u8]) -> Option<u64> {
    let is_whole = |value: &f64| value.fract() == 0.0 && (0.0..u64::MAX as f64).contains(value);
    str::from_utf8(cell).ok()?.parse().ok().or_else(|| number::finite(cell).filter(is_whole).map(|value| value as u64))
}

fn read_timestamp(row: &Row, column: Option<usize>) -> Result<Timestamp> {
    match column.and_then(|column| Some((column, row.numeric(column)?))) {
        None => Ok(Timestamp::Absent),
        Some((column, cell)) => Timestamp::parse(&cell).ok_or_else(|| row.not_a("timestamp", column)),
    }
}

/// A trace gives the kind of each event, and then its times.
pub fn is_trace(header: &Header) -> bool {
    let mut roles = header.names.iter().map(|name| ColumnRole::of(name));
    let is_uncounted = !roles.clone().any(|role| role == Some(ColumnRole::CounterName));
    is_uncounted
        && roles.any(|role| role == Some(ColumnRole::Kind))
        && roles.any(|role| role == Some(ColumnRole::Launch(LaunchColumn::Start)))
}

/// Opens a file at the header that has a kernel name, if there is one.
pub fn try_open(path: &Path, progress: &Progress) -> Result<Option<Table>> {
    Table::open(path, progress, |name| ColumnRole::of(name) == Some(ColumnRole::Kernel))
}

pub fn open(path: &Path, progress: &Progress) -> Result<Table> {
    try_open(path, progress)?.ok_or_else(|| {
        let next_step = "pass a counter CSV of rocprof, rocprofv3 or rocprof-compute; if this is one, it is damaged";
        Error::at(path, 1, "found no header with a Kernel_Name column", next_step)
    })
}

pub fn too_many_counters(path: &Path, line: u64) -> Error {
    let next_step = "check that this is a counter file; a GPU has a few thousand counters";
    Error::at(path, line, "over the limit of 100,000 distinct counters", next_step)
}
