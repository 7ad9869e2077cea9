//! Reads a CSV file row by row, from its header on.

use std::cell::RefCell;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::util::csv::number::DecimalMarks;
use crate::util::csv::row::{Header, Row};
use crate::util::csv::split::{Cells, MAX_CELLS, Split, split};
use crate::util::csv::window::Window;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::progress::Progress;
use crate::util::wording::count;

const MAX_ROW_BYTES: usize = 16 << 20;
const MAX_TITLE_LINES: usize = 100;
const REPROFILE: &str = "the file is damaged or was cut off; profile again, or fix that line";

pub struct Table {
    pub header: Header,
    window: Window,
    /// The number of the line that `window` is at.
    line: u64,
    ends: Vec<u32>,
    marks: RefCell<DecimalMarks>,
    /// Whether the last row that was read lacks its line end, as that of a cut-off file does.
    pub lacks_line_end: bool,
}

impl Table {
    /// Opens a file at its header: the first line with a column that `is_known`. Earlier lines
    /// are titles. `None` if there is no such line.
    pub fn open(path: &Path, progress: &Progress, is_known: impl Fn(&str) -> bool) -> Result<Option<Self>> {
        let window = Window::open(path, progress).map_err(|error| Error::reading(path, &error))?;
        let header = Header { path: path.to_owned(), names: Vec::new(), delimiter: b',', line: 0 };
        let mut table = Self::new(header, window);
        let mut titles = 0;
        while titles < MAX_TITLE_LINES {
            table.header.line = table.line;
            let Some(length) = table.next_line()? else { break };
            let line = table.window.consumed(length);
            titles += usize::from(!line.trim_ascii().is_empty());
            let readings = [b'\t', b';', b','].map(|delimiter| (delimiter, column_names(line, delimiter)));
            let headers = readings.into_iter().filter(|(_, names)| names.iter().any(|name| is_known(name)));
            if let Some((delimiter, names)) = headers.max_by_key(|(_, names)| names.len()) {
                table.header = Header { names, delimiter, ..table.header };
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// Opens a range of a file that `can_be_cut`. Lines count from 1 at the start of the range.
    pub fn open_range(header: &Header, range: Range<u64>, progress: &Progress) -> Result<Self> {
        let window = Window::open_range(&header.path, range, progress);
        Ok(Self::new(header.clone(), window.map_err(|error| Error::reading(&header.path, &error))?))
    }

    fn new(header: Header, window: Window) -> Self {
        Self { header, window, line: 1, ends: Vec::new(), marks: RefCell::default(), lacks_line_end: false }
    }

    /// Whether ranges of the file can be read on their own. Ask before reading a row.
    ///
    /// Decimal marks need the whole file, and the file must have its text at the text's offsets.
    pub fn can_be_cut(&self) -> bool {
        let text = self.window.consumed_in_window();
        let mut raw = vec![0; text.len()];
        let start = self.offset() - text.len() as u64;
        let read = File::open(&self.header.path).and_then(|file| file.read_exact_at(&mut raw, start));
        self.header.delimiter == b',' && read.is_ok() && raw == text
    }

    pub fn offset(&self) -> u64 {
        self.window.offset()
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// The bytes after the last row, as far as they are in memory.
    #[inline]
    pub fn unread(&self) -> &[u8] {
        self.window.unread()
    }

    /// Passes over whole lines of `unread` that the caller has read itself.
    pub fn skip(&mut self, length: usize, lines: u64) {
        self.window.consume(length);
        self.line += lines;
    }

    /// Extends `unread` if it has fewer than `length` bytes. A failure waits for the next row.
    pub fn read_ahead(&mut self, length: usize) {
        if self.unread().len() < length {
            self.window.extend(MAX_ROW_BYTES);
        }
    }

    /// Consumes one line, without regard to quotes, and gives its length.
    pub fn next_line(&mut self) -> Result<Option<usize>> {
        loop {
            let bytes = self.window.unread();
            let length = match memchr::memchr2(b'\n', b'\r', bytes).map(|at| (at, &bytes[at..])) {
                Some((at, [b'\r', b'\n', ..])) => at + 2,
                Some((at, [b'\n', ..] | [_, _, ..])) => at + 1,
                _ if self.window.at_end() => bytes.len(),
                _ => {
                    self.refill()?;
                    continue;
                }
            };
            self.check_length(length)?;
            self.skip(length, 1);
            return Ok((length > 0).then_some(length));
        }
    }

    /// The next row that has data. It has a cell for every column.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        loop {
            let line = self.line;
            let Some(length) = self.split_row()? else {
                return self.check_decimal_marks().map(|()| None);
            };
            let cells = Cells { bytes: self.window.consumed(length), ends: &self.ends };
            if cells.is_blank_from(0) || self.repeats_header(cells) {
                continue;
            }
            let width = self.header.names.len();
            if cells.len() < width || !cells.is_blank_from(width) || cells.len() > MAX_CELLS {
                let cause = format!("the row has {}, but the header has {width}", count(cells.len(), "cell"));
                return Err(Error::at(&self.header.path, line, cause, REPROFILE));
            }
            let cells = Cells { bytes: self.window.consumed(length), ends: &self.ends };
            self.lacks_line_end = !matches!(cells.bytes.last(), Some(b'\n' | b'\r'));
            return Ok(Some(Row { cells, line, header: &self.header, marks: &self.marks }));
        }
    }

    fn split_row(&mut self) -> Result<Option<usize>> {
        loop {
            let bytes = self.window.unread();
            let at_end = self.window.at_end();
            if bytes.is_empty() && at_end {
                return Ok(None);
            }
            match split(bytes, self.header.delimiter, at_end, &mut self.ends) {
                Split::Row { length, inner_breaks } => {
                    self.check_length(length)?;
                    self.skip(length, 1 + inner_breaks);
                    return Ok(Some(length));
                }
                Split::NeedsMore => self.refill()?,
                Split::UnclosedQuote => return Err(self.error("a quote in this row is never closed", REPROFILE)),
                Split::TextAfterQuote => {
                    let next_step = "close each quote, and write a quote inside a quoted cell as two";
                    return Err(self.error("text follows the closing quote of a cell", next_step));
                }
            }
        }
    }

    /// Files that were joined with `cat` repeat their header.
    fn repeats_header(&self, cells: Cells) -> bool {
        let names = &self.header.names;
        cells.len() >= names.len() && names.iter().enumerate().all(|(index, name)| cells.bare(index) == name.as_bytes())
    }

    fn refill(&mut self) -> Result<()> {
        self.check_length(self.window.unread().len())?;
        self.window.refill(MAX_ROW_BYTES).map_err(|error| {
            if error.raw_os_error().is_some() {
                return Error::reading(&self.header.path, &error);
            }
            let cause = format!("the compressed stream is cut off or damaged here ({error})");
            self.error(&cause, "copy the file again, or profile again")
        })
    }

    fn check_length(&self, length: usize) -> Result<()> {
        if length <= MAX_ROW_BYTES {
            return Ok(());
        }
        let next_step = "check that this is a CSV file and that the row has no unclosed quote";
        Err(self.error("the row is over the limit of 16 MiB", next_step))
    }

    fn check_decimal_marks(&self) -> Result<()> {
        let marks = self.marks.borrow();
        let Some((line, cell)) = marks.ambiguous() else { return Ok(()) };
        let cause = format!("{} may be a fraction or have a thousands separator", quote(cell));
        Err(Error::at(&self.header.path, *line, cause, "save the file with commas between cells and plain numbers"))
    }

    fn error(&self, cause: &str, next_step: &str) -> Error {
        Error::at(&self.header.path, self.line, cause, next_step)
    }
}

fn column_names(line: &[u8], delimiter: u8) -> Vec<String> {
    let mut ends = Vec::new();
    if !matches!(split(line, delimiter, true, &mut ends), Split::Row { .. }) {
        return Vec::new();
    }
    let cells = Cells { bytes: line, ends: &ends };
    let width = (0..cells.len()).rfind(|&index| !cells.bare(index).is_empty()).map_or(0, |last| last + 1);
    (0..width).map(|index| cells.text(index).trim().to_owned()).collect()
}
