//! `sysinfo.csv`: a header and one row.

use std::collections::BTreeSet;
use std::path::Path;

use crate::gpu::chips::Chip;
use crate::gpu::spec::{Spec, SpecKey, SpecValue, Specs, ValueType, parse_spec};
use crate::input::warning::InputWarning;
use crate::util::csv::row::Row;
use crate::util::csv::table::Table;
use crate::util::error::{Error, Result};
use crate::util::names::squash;
use crate::util::paths::file_name;
use crate::util::progress::Progress;

pub fn read(path: &Path, warnings: &mut Vec<InputWarning>) -> Result<Specs> {
    let next_step = "restore the profiler's file, or delete it and pass --specs-correction";
    // `name` is too common a word to mark a header.
    let is_field = |name: &str| Spec::named(name).is_some() && !name.eq_ignore_ascii_case("name");
    let mut table = Table::open(path, &Progress::default(), is_field)?
        .ok_or_else(|| Error::at(path, 1, "found no header with a field such as gpu_arch", next_step))?;
    let header = table.header.clone();
    let row = table.next_row()?.ok_or_else(|| Error::at(path, header.line, "no row follows the header", next_step))?;
    let mut first = read_row(&row, &header.names)?;
    let matters = |spec: &Spec| *spec == Spec::GpuArch || spec.value_type() == ValueType::Number;
    let mut differing = BTreeSet::new();
    while let Some(row) = table.next_row()? {
        let other = read_row(&row, &header.names)?;
        differing.extend(
            Spec::ALL
                .iter()
                .copied()
                .filter(matters)
                .filter(|&spec| other.get(&spec.into()) != first.get(&spec.into())),
        );
    }
    if !differing.is_empty() {
        first.extend(differing.into_iter().map(|spec| (spec.into(), None)));
        warnings.push(InputWarning::SysinfoRowsDiffer);
    }
    // Omniperf 1 ends the file without a line end, after a column that no metric uses.
    if table.lacks_line_end && header.names.last().and_then(|name| Spec::named(name)).as_ref().is_some_and(matters) {
        warnings.push(InputWarning::NoLineEnd(file_name(path)));
    }
    Ok(first)
}

fn read_row(row: &Row, names: &[String]) -> Result<Specs> {
    let mut found = Specs::new();
    for (column, name) in names.iter().enumerate() {
        let field = Spec::named(name);
        let kind = field.map_or(ValueType::LooseNumber, Spec::value_type);
        let text = match kind {
            ValueType::Text => row.cells.text(column),
            _ => String::from_utf8_lossy(&row.numeric(column).unwrap_or_default()).into_owned(),
        };
        let mut value = parse_spec(kind, text.trim()).map_err(|_| row.not_a("positive number", column))?;
        // Some releases write the model's name in place of its ID.
        if field == Some(Spec::GpuChipId) && value.is_none() {
            value = Chip::named(&text).ok().map(|chip| SpecValue::Number(chip.id() as f64));
        }
        // Newer files have both `l2_banks`, per XCD, and `total_l2_chan`.
        let key = SpecKey::of(name);
        if field.is_some_and(|field| squash(field.name()) == squash(name)) || !found.contains_key(&key) {
            found.insert(key, value);
        }
    }
    Ok(found)
}
