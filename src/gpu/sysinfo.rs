//! `sysinfo.csv`: a header and one row.

use std::path::Path;

use super::Fields;
use super::fields::{self, ValueType};
use crate::support::error::{Error, Result, Warnings};
use crate::support::progress::Progress;
use crate::support::table::{Row, Table};

pub fn read(path: &Path, warnings: &mut Warnings) -> Result<Fields> {
    let next_step = "restore the profiler's file, or delete it and pass --specs-correction";
    // `name` is too common a word to mark a header.
    let is_field = |name: &str| fields::known(name).is_some() && !name.eq_ignore_ascii_case("name");
    let mut table = Table::open(path, &Progress::default(), is_field)?
        .ok_or_else(|| Error::at(path, 1, "found no header with a field such as gpu_arch", next_step))?;
    let header = table.header.clone();
    let row = table.next_row()?.ok_or_else(|| Error::at(path, header.line, "no row follows the header", next_step))?;
    let first = read_row(&row, &header.names)?;

    let mut differs = false;
    while let Some(row) = table.next_row()? {
        let other = read_row(&row, &header.names)?;
        let matters =
            |name: &&str| *name == "gpu_arch" || fields::known(name).is_some_and(|f| f.kind == ValueType::Number);
        differs |= fields::names().filter(matters).any(|name| other.get(name) != first.get(name));
    }
    if differs {
        warnings.push("the rows of sysinfo.csv describe different GPUs, and the first is used".into());
    }
    Ok(first)
}

fn read_row(row: &Row, names: &[String]) -> Result<Fields> {
    let mut found = Fields::new();
    for (column, name) in names.iter().enumerate() {
        let field = fields::known(name);
        let kind = field.as_ref().map_or(ValueType::LooseNumber, |field| field.kind);
        let text = match kind {
            ValueType::Text => row.cells.text(column),
            _ => String::from_utf8_lossy(&row.numeric(column).unwrap_or_default()).into_owned(),
        };
        let value = fields::parse(kind, text.trim()).map_err(|_| row.not_a("positive number", column))?;
        let key = fields::key(name);
        if field.is_some_and(|field| field.is_own_name) || !found.contains_key(&key) {
            found.insert(key, value);
        }
    }
    Ok(found)
}
