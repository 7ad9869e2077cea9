//! One data row, with errors that say where a cell is.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;
use std::path::PathBuf;

use crate::util::csv::number;
use crate::util::csv::number::DecimalMarks;
use crate::util::csv::split::Cells;
use crate::util::error::{Error, Result};
use crate::util::escape::{quote, shorten};

pub struct Row<'a> {
    pub cells: Cells<'a>,
    pub line: u64,
    pub(super) header: &'a Header,
    pub(super) marks: &'a RefCell<DecimalMarks>,
}

impl Row<'_> {
    /// The cell with a decimal point, or `None` if it says that nothing was measured.
    pub fn numeric(&self, column: usize) -> Option<Cow<'_, [u8]>> {
        let cell = self.cells.bare(column);
        if number::means_not_measured(cell) {
            None
        } else if self.header.delimiter == b',' {
            Some(cell.into())
        } else {
            Some(self.marks.borrow_mut().normalize(cell, self.line))
        }
    }

    #[inline]
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let span = self.cells.span(column);
        match number::leading(&self.cells.bytes[span.start..]) {
            Some((value, length)) if length == span.len() && self.header.delimiter == b',' => Ok(Some(value)),
            _ => self.untidy_number(column),
        }
    }

    fn untidy_number(&self, column: usize) -> Result<Option<f64>> {
        let Some(cell) = self.numeric(column) else { return Ok(None) };
        number::finite(&cell).map(Some).ok_or_else(|| self.not_a("number", column))
    }

    pub fn not_a(&self, kind: &str, column: usize) -> Error {
        let cause = format!("{} is not a {kind}", quote(&self.cells.text(column)));
        let next_step = "write a plain number without units or thousands separators, or leave the cell empty";
        self.error(column, cause, next_step)
    }

    pub fn error(&self, column: usize, cause: impl Display, next_step: &str) -> Error {
        let name = shorten(&self.header.names[column], 80);
        Error::at(&self.header.path, self.line, format!("column {} ({name}): {cause}", column + 1), next_step)
    }
}

#[derive(Clone)]
pub struct Header {
    pub path: PathBuf,
    /// Without trailing empty columns.
    pub names: Vec<String>,
    pub delimiter: u8,
    pub line: u64,
}
