//! Opening a database, and telling whether it is one that we know.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::escape::{quote, shorten};
use crate::util::wording::list_inline;

const PROFILE_AGAIN: &str = "copy the file again or profile again, and let the profiler finish";

pub struct Database {
    pub path: PathBuf,
    connection: Connection,
}

impl Database {
    /// Immutable, so that SQLite takes no lock and puts no file beside it.
    pub fn open(path: &Path) -> Result<Self> {
        let whole = std::fs::File::open(path)
            .and_then(|_| path.canonicalize())
            .map_err(|error| Error::reading(path, &error))?;
        let escape = |&byte: &u8| if byte == b'/' { "/".into() } else { format!("%{byte:02x}") };
        let uri =
            format!("file:{}?immutable=1", whole.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>());
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri, flags).map_err(|error| damaged(path, error))?;
        Ok(Self { path: path.to_owned(), connection })
    }

    /// The suffix of each process's tables.
    pub fn processes(&self) -> Result<Vec<String>> {
        let mut tables = Vec::new();
        self.scan("SELECT name FROM sqlite_schema WHERE type = 'table'", |row| {
            tables.push(self.text(row, 0)?);
            Ok(())
        })?;
        let suffixes = |table: &'static str| {
            tables.iter().filter_map(move |name| name.strip_prefix("rocpd_")?.strip_prefix(table))
        };
        let processes: IndexSet<&str> = suffixes("metadata").chain(suffixes("kernel_dispatch")).collect();
        if processes.is_empty() {
            return Err(self.foreign(&tables));
        }
        processes.into_iter().map(|suffix| self.require_version(suffix).map(|()| suffix.to_owned())).collect()
    }

    fn foreign(&self, tables: &[String]) -> Error {
        if tables.iter().any(|name| name.starts_with("compute_")) {
            let cause = "this is the analysis output of rocprof-compute, which has no raw counters";
            return Error::in_file(&self.path, cause, "pass the workload folder that it was made from");
        }
        let has = if tables.is_empty() { "no tables".into() } else { format!("the tables {}", list_inline(tables)) };
        Error::in_file(&self.path, format!("not a rocpd database: it has {has}"), "pass a *_results.db of rocprofv3")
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
        let name = format!("rocpd_{name}{suffix}").replace('\'', "''");
        let mut columns = Vec::new();
        let exists = format!("EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = '{name}')");
        self.scan(&format!("SELECT name FROM pragma_table_info('{name}') WHERE {exists}"), |row| {
            columns.push(self.text(row, 0)?);
            Ok(())
        })?;
        Ok(columns)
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
        let (name, text) =
            (row.as_ref().column_name(column).unwrap_or_default(), self.text(row, column).unwrap_or_default());
        self.damaged(format_args!("{} in column {name} is not a {kind}", quote(&text)))
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        damaged(&self.path, cause)
    }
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
