//! The formats that pmcdump reads. Each can recognize its files and read them; nothing else knows them apart.

use std::path::Path;

use crate::input::csv::sniff::{HeaderInfo, sniff_header};
use crate::input::file::{DataFile, FileContents, Format};
use crate::input::warning::InputWarning;
use crate::input::{csv, rocpd};
use crate::profile::store::launch::Field;
use crate::profile::store::records::Records;
use crate::util::collections::HashSet;
use crate::util::error::Result;
use crate::util::progress::Parallelism;

/// What a file turns out to be.
pub enum Recognized {
    Table(HeaderInfo),
    Database,
}

impl Recognized {
    pub fn format(&self) -> Format {
        match self {
            Self::Table(header) if header.is_trace => Format::Trace,
            Self::Table(_) => Format::Csv,
            Self::Database => Format::Database,
        }
    }
}

/// By its content, whatever its name. `None` if it has no dispatches. It must not be a pipe.
pub fn recognize(path: &Path) -> Result<Option<Recognized>> {
    if rocpd::recognize(path)? {
        return Ok(Some(Recognized::Database));
    }
    Ok(sniff_header(path)?.map(Recognized::Table))
}

/// Hands the contents of each file to `take`. CSV files go first, as they win over a database of the same process.
pub fn read_all(
    files: &[DataFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, FileContents) -> Result<()> + Send,
) -> Result<()> {
    let (databases, tables): (Vec<_>, Vec<_>) = files.iter().cloned().partition(|file| file.format == Format::Database);
    let mut guids = HashSet::default();
    csv::read_all(&tables, parallelism, warnings, |file, contents| {
        guids.extend(contents.records.configs().filter_map(|config| config.get(Field::Guid)));
        take(file, contents)
    })?;
    databases.iter().try_for_each(|file| take(file, rocpd::read(file, &mut guids, parallelism, warnings)?))
}

/// The records of a file that is only compared with those of the workload.
pub fn read_records(file: &DataFile, parallelism: Parallelism) -> Result<Records> {
    let mut records = Records::default();
    read_all(std::slice::from_ref(file), parallelism, &mut Vec::new(), |_, contents| {
        records = contents.records;
        Ok(())
    })?;
    Ok(records)
}
