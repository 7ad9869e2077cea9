//! `roofline.csv`: the peaks that AMD's benchmarks measured on the machine.

use std::path::{Path, PathBuf};

use crate::input::discover::folder::find_file;
use crate::util::csv::table::Table;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;

pub struct Roofline {
    pub path: PathBuf,
    /// The first data row.
    peaks: Vec<(String, Option<f64>)>,
}

impl Roofline {
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let Some(path) = find_file(folder, "roofline.csv") else { return Ok(None) };
        let is_column = |name: &str| {
            let name = name.to_lowercase();
            !name.contains(' ') && (name == "device" || name.ends_with("bw") || name.ends_with("ops"))
        };
        let mut table = Table::open(&path, &Progress::default(), is_column)?.ok_or_else(|| {
            Error::at(
                &path,
                1,
                "found no header with a column such as HBMBw",
                "restore the profiler's file, or delete it",
            )
        })?;
        let names = table.header.names.clone();
        let mut peaks = None;
        // Later rows are read too: they can reveal a cut-off file or an ambiguous decimal mark.
        while let Some(row) = table.next_row()? {
            let read = |(column, name): (usize, &String)| match row.number(column) {
                Err(_) if !is_column(name) => Ok((name.clone(), None)),
                peak => Ok((name.clone(), peak?)),
            };
            let values: Vec<_> = names.iter().enumerate().map(read).collect::<Result<_>>()?;
            peaks.get_or_insert(values);
        }
        Ok(Some(Self { path, peaks: peaks.unwrap_or_default() }))
    }

    pub fn peak(&self, column: &str) -> Option<f64> {
        let exact = self.peaks.iter().find(|(name, _)| name == column);
        exact.or_else(|| self.peaks.iter().find(|(name, _)| name.eq_ignore_ascii_case(column)))?.1
    }
}
