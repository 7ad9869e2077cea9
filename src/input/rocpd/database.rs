//! Opening a database, and telling whether it is one that we know.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::input::discover::names;
use crate::input::foreign::Foreign;
use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::escape::{printable, quote, shorten};
use crate::util::paths::file_name;
use crate::util::wording::list_inline;

/// How every SQLite file starts.
pub const MAGIC: &[u8] = b"SQLite format 3\0";
pub const RPD: &str = "an .rpd trace of rocmProfileData";
const PROFILE_AGAIN: &str = "copy the file again or profile again, and let the profiler finish";

pub struct Database {
    pub path: PathBuf,
    connection: Connection,
    /// A merged database has thousands, so they are listed once.
    tables: IndexSet<String>,
}

/// Connections for several threads. Opening one parses the whole schema, so each is used again.
pub struct Pool<'a> {
    path: &'a Path,
    idle: Mutex<Vec<Database>>,
}

impl<'a> Pool<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, idle: Mutex::default() }
    }

    pub fn with<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let database = reused.map_or_else(|| Database::open(self.path), Ok)?;
        let result = work(&database);
        idle().push(database);
        result
    }
}

impl Database {
    /// Immutable, so that SQLite takes no lock and puts no file beside it.
    pub fn open(path: &Path) -> Result<Self> {
        let whole = path.canonicalize().map_err(|error| Error::reading(path, &error))?;
        require_whole(path)?;
        require_finished(path, &whole)?;
        let escape = |&byte: &u8| if byte == b'/' { "/".into() } else { format!("%{byte:02x}") };
        let uri =
            format!("file:{}?immutable=1", whole.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>());
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri, flags).map_err(|error| damaged(path, error))?;
        let mut database = Self { path: path.to_owned(), connection, tables: IndexSet::default() };
        let mut tables = IndexSet::default();
        database.scan("SELECT name FROM sqlite_schema WHERE type = 'table'", |row| {
            tables.insert(database.text(row, 0)?);
            Ok(())
        })?;
        database.tables = tables;
        Ok(database)
    }

    fn suffixes(&self) -> IndexSet<&str> {
        let of = |table: &'static str| self.tables.iter().filter_map(move |name| name.strip_prefix(table));
        of("rocpd_metadata").chain(of("rocpd_kernel_dispatch")).collect()
    }

    /// The suffix of each process's tables.
    pub fn processes(&self) -> Result<Vec<String>> {
        if let Some(foreign) = self.foreign() {
            return Err(foreign.error);
        }
        self.suffixes().into_iter().map(|suffix| self.require_version(suffix).map(|()| suffix.to_owned())).collect()
    }

    /// `None` for a rocpd database.
    pub fn foreign(&self) -> Option<Foreign> {
        let tables = &self.tables;
        let error = if tables.contains("rocpd_op") && tables.contains("rocpd_api") {
            return Some(Foreign::profile(&self.path, RPD));
        } else if !self.suffixes().is_empty() {
            return None;
        } else if tables.iter().any(|name| name.starts_with("compute_")) {
            let cause = "this is the analysis output of rocprof-compute, which has no raw counters";
            Error::in_file(&self.path, cause, "pass the workload folder that it was made from")
        } else {
            let has =
                if tables.is_empty() { "no tables".into() } else { format!("the tables {}", list_inline(tables)) };
            Error::in_file(
                &self.path,
                format!("not a rocpd database: it has {has}"),
                "pass a *_results.db of rocprofv3",
            )
        };
        // A profiler that is killed at its start leaves a database without tables.
        Some(Foreign {
            error,
            has_dispatches: tables.is_empty() && names::is_results_database(&self.path),
            period: None,
        })
    }

    pub fn has_rows(&self, name: &str, suffix: &str) -> Result<bool> {
        let mut has_rows = false;
        if self.tables.contains(&format!("rocpd_{name}{suffix}")) {
            self.scan(&format!("SELECT 1 FROM {} LIMIT 1", table(name, suffix)), |_| {
                has_rows = true;
                Ok(())
            })?;
        }
        Ok(has_rows)
    }

    fn require_version(&self, suffix: &str) -> Result<()> {
        let mut version = String::new();
        self.scan(&format!("SELECT value FROM {} WHERE tag = 'schema_version'", table("metadata", suffix)), |row| {
            version = self.text(row, 0)?;
            Ok(())
        })?;
        match version.split('.').next() {
            Some("3") => Ok(()),
            Some("") => Err(self.damaged("it has no schema_version")),
            _ => {
                let cause =
                    format!("the database has schema version {}, and this pmcdump reads version 3", quote(&version));
                Err(Error::in_file(
                    &self.path,
                    cause,
                    "run `rocpd convert -i FILE --output-format csv`, and pass its output",
                ))
            }
        }
    }

    /// Of a table and not a view. Empty if there is none.
    pub fn columns(&self, name: &str, suffix: &str) -> Result<Vec<String>> {
        if !self.tables.contains(&format!("rocpd_{name}{suffix}")) {
            return Ok(Vec::new());
        }
        let statement = self.connection.prepare(&format!("SELECT * FROM {}", table(name, suffix)));
        Ok(statement.map_err(|error| self.damaged(error))?.column_names().map(str::to_owned).collect())
    }

    /// Calls `visit` with these columns of each row. Those with a `?` before their name are null if absent.
    pub fn select(
        &self,
        name: &str,
        suffix: &str,
        columns: &[&str],
        rest: &str,
        visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let known = self.columns(name, suffix)?;
        let column = |wanted: &&str| match wanted.trim_start_matches('?') {
            bare if known.iter().any(|known| known == bare) => Ok(format!("`{bare}`")),
            _ if wanted.starts_with('?') => Ok("NULL".to_owned()),
            _ if known.is_empty() => Err(self.damaged(format_args!("it has no table rocpd_{name}"))),
            bare => Err(self.damaged(format_args!("the table rocpd_{name} has no column {bare}"))),
        };
        let columns = columns.iter().map(column).collect::<Result<Vec<_>>>()?.join(", ");
        self.scan(&format!("SELECT {columns} FROM {} {rest}", table(name, suffix)), visit)
    }

    pub fn scan(&self, query: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut statement = self.connection.prepare(query).map_err(|error| self.damaged(error))?;
        let mut rows = statement.query([]).map_err(|error| self.damaged(error))?;
        while let Some(row) = rows.next().map_err(|error| self.damaged(error))? {
            visit(row)?;
        }
        Ok(())
    }

    #[inline]
    pub fn integer(&self, row: &Row, column: usize) -> Result<Option<u64>> {
        match row.get_ref(column) {
            Ok(ValueRef::Integer(value)) if value >= 0 => Ok(Some(value as u64)),
            Ok(ValueRef::Null) => Ok(None),
            _ => Err(self.bad_cell(row, column, "whole number")),
        }
    }

    #[inline]
    pub fn number(&self, row: &Row, column: usize) -> Result<Option<f64>> {
        match row.get_ref(column) {
            Ok(ValueRef::Real(value)) if value.is_finite() => Ok(Some(value)),
            Ok(ValueRef::Integer(value)) => Ok(Some(value as f64)),
            Ok(ValueRef::Null) => Ok(None),
            _ => Err(self.bad_cell(row, column, "number")),
        }
    }

    /// Empty for null.
    pub fn text(&self, row: &Row, column: usize) -> Result<String> {
        Ok(match row.get_ref(column).map_err(|error| self.damaged(error))? {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            ValueRef::Integer(value) => value.to_string(),
            ValueRef::Real(value) => value.to_string(),
            ValueRef::Null => String::new(),
        })
    }

    #[cold]
    fn bad_cell(&self, row: &Row, column: usize, kind: &str) -> Error {
        let name = row.as_ref().column_name(column).unwrap_or_default();
        let text = self.text(row, column).unwrap_or_default();
        self.damaged(format_args!("{} in column {name} is not a {kind}", quote(&text)))
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(&self.path, cause)
    }
}

/// SQLite reads the missing part of a cut-off page as zeros, and so would give wrong values without an error.
fn require_whole(path: &Path) -> Result<()> {
    let mut header = Vec::new();
    let read =
        |file: File| file.metadata().and_then(|about| file.take(100).read_to_end(&mut header).map(|_| about.len()));
    let length = File::open(path).and_then(read).map_err(|error| Error::reading(path, &error))?;
    if header.len() < 100 || !header.starts_with(MAGIC) {
        return Ok(());
    }
    let number = |bytes: Range<usize>| header[bytes].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let page_size = if number(16..18) == 1 { 1 << 16 } else { number(16..18) };
    // The number of pages counts only if it was written together with the file's change counter.
    let pages = if number(24..28) == number(92..96) { number(28..32) } else { length.div_ceil(page_size.max(1)) };
    if length < pages * page_size {
        return Err(damaged(path, format_args!("it has {length} bytes, and its header says {}", pages * page_size)));
    }
    Ok(())
}

/// A log beside the database has changes that belong in it or out of it, and applying them would write to the workload.
/// SQLite keeps the log beside the `real` file, and not beside a link to it.
fn require_finished(path: &Path, real: &Path) -> Result<()> {
    for (file, ending) in [real, path].into_iter().flat_map(|file| [(file, "-wal"), (file, "-journal")]) {
        let mut log = file.as_os_str().to_owned();
        log.push(ending);
        // SQLite marks a journal as done with by writing zeros over its start.
        let mut first = [0];
        if File::open(&log).and_then(|mut log| log.read_exact(&mut first)).is_ok() && first != [0] {
            let cause = format!("the database is unfinished: {} is not empty", printable(&file_name(Path::new(&log))));
            let next_step = "let the profiler finish; if it has ended, apply the log with `sqlite3 FILE 'PRAGMA wal_checkpoint(TRUNCATE)'`";
            return Err(Error::in_file(path, cause, next_step));
        }
    }
    Ok(())
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::in_file(
        path,
        format!("the database is damaged or was cut off: {}", shorten(&cause.to_string(), 200)),
        PROFILE_AGAIN,
    )
}

/// The quoted name of a process's table.
pub fn table(name: &str, suffix: &str) -> String {
    format!("`rocpd_{name}{}`", suffix.replace('`', "``"))
}
