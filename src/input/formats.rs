//! The formats that pmcdump reads. Each can recognize its files and read them; nothing else knows them apart.

use std::path::Path;

use crate::input::csv::sniff::{HeaderInfo, sniff_header};
use crate::input::discover::names;
use crate::input::file::{DataFile, FileContents, Format};
use crate::input::foreign::Foreign;
use crate::input::rocpd::KnownProcesses;
use crate::input::warning::InputWarning;
use crate::input::{csv, foreign, rocpd, torch};
use crate::profile::store::records::Records;
use crate::util::error::{Error, Result};
use crate::util::progress::Parallelism;

/// What a file turns out to be.
pub enum Recognized {
    Table(HeaderInfo),
    Database { has_counters: bool },
    Torch,
    Foreign(Foreign),
}

impl Recognized {
    /// An error for a file that no reader takes.
    pub fn format(&self) -> Result<Format> {
        match self {
            Self::Table(header) if header.is_trace => Ok(Format::Trace),
            Self::Table(_) => Ok(Format::Csv),
            Self::Database { .. } => Ok(Format::Database),
            Self::Torch => Ok(Format::Torch),
            Self::Foreign(foreign) => Err(foreign.error.clone()),
        }
    }

    /// False of a summary by kernel, and of another program's database.
    pub fn has_dispatches(&self) -> bool {
        match self {
            Self::Table(header) => header.has_dispatches,
            Self::Database { .. } | Self::Torch => true,
            Self::Foreign(foreign) => foreign.has_dispatches,
        }
    }
}

/// By its content. `None` if it has no kernels. It must not be a pipe.
pub fn recognize(path: &Path) -> Result<Option<Recognized>> {
    if let Some(database) = rocpd::recognize(path)? {
        return Ok(Some(
            database.map_or_else(Recognized::Foreign, |has_counters| Recognized::Database { has_counters }),
        ));
    }
    if let Some(foreign) = foreign::recognize(path) {
        return Ok(Some(Recognized::Foreign(foreign)));
    }
    match torch::recognize(path) {
        Some(true) => Ok(Some(Recognized::Torch)),
        Some(false) => Ok(Some(Recognized::Foreign(Foreign {
            error: torch::not_a_trace(path),
            has_dispatches: false,
            period: None,
        }))),
        None => Ok(sniff_header(path)?.map(Recognized::Table)),
    }
}

/// Whether it holds dispatches, or is damaged and named like a file that does.
pub fn is_profile(path: &Path) -> bool {
    let by_content = || recognize(path).ok().flatten().map(|recognized| recognized.has_dispatches());
    path.is_file() && by_content().unwrap_or_else(|| names::is_of_profiler(path))
}

/// Hands the contents of each file to `take`. CSV files go first, as they win over a database of the same process.
pub fn read_all(
    files: &[DataFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, FileContents) -> Result<()> + Send,
) -> Result<()> {
    if files.iter().all(|file| file.format == Format::Torch) {
        return torch::read_all(files, parallelism, warnings, take);
    }
    if let Some(trace) = files.iter().find(|file| file.format == Format::Torch) {
        return Err(Error::in_file(
            &trace.path,
            "a trace of torch.profiler cannot be a rank beside other formats",
            "profile every rank in the same way",
        ));
    }
    let (databases, tables): (Vec<_>, Vec<_>) = files.iter().cloned().partition(|file| file.format == Format::Database);
    let mut known = KnownProcesses::default();
    csv::read_all(&tables, parallelism, warnings, |file, contents| {
        if !databases.is_empty() {
            known.add(&contents.records);
        }
        take(file, contents)
    })?;
    databases.iter().try_for_each(|file| take(file, rocpd::read(file, &mut known, parallelism, warnings)?))
}

/// The records of a file that is only compared with those of the workload.
pub fn read_records(file: &DataFile, parallelism: Parallelism, warnings: &mut Vec<InputWarning>) -> Result<Records> {
    let mut records = Records::default();
    read_all(std::slice::from_ref(file), parallelism, warnings, |_, contents| {
        let counters: Vec<_> = contents.records.counter_names().map(|name| records.add_counter(name)).collect();
        records.append(contents.records, &counters);
        Ok(())
    })?;
    Ok(records)
}
