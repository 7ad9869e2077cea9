//! Finds the deltas that no longer give their target's panels.

use std::path::Path;

use crate::config::definitions::load_panels;
use crate::config::delta::difference::{RowEdit, TableEdit, difference};
use crate::config::dir::{ConfigDir, delta_target};
use crate::config::fault::{Fault, Place};
use crate::config::panel::Panels;
use crate::util::error::Result;
use crate::util::escape::quote;

/// A delta whose target has panels of its own, so that it can be checked and written again.
pub struct CheckedDelta<'a> {
    pub path: &'a Path,
    /// What is wrong with the panels that it gives. Empty if they are the target's.
    pub differences: Vec<Fault>,
    /// The faults of the delta's own text.
    pub has_faults: bool,
    /// A fault that keeps the panels on either side from being read.
    pub broken_panels: Option<Fault>,
    pub source: Panels,
    pub target: Panels,
}

/// With `only`, the deltas from or to that architecture.
pub fn check_deltas<'a>(dir: &'a ConfigDir, only: Option<&str>) -> Result<Vec<CheckedDelta<'a>>> {
    let mut checked = Vec::new();
    for (arch, path) in
        dir.archs.iter().flat_map(|(arch, files)| files.deltas.iter().map(move |path| (arch.as_str(), path)))
    {
        let has_panels = |target: &&str| dir.archs.get(*target).is_some_and(|files| !files.panels.is_empty());
        let (Some(target_name), Ok(mut arch_config)) = (delta_target(path).filter(has_panels), dir.arch_config(arch))
        else {
            continue;
        };
        if only.is_some_and(|only| only != arch && only != target_name) {
            continue;
        }
        let (source, source_faults) = load_panels(dir, &arch_config)?;
        let (target, target_faults) = load_panels(dir, &dir.arch_config(target_name)?)?;
        arch_config.deltas.push(path);
        let (applied, faults) = load_panels(dir, &arch_config)?;
        let broken_panels = source_faults.into_iter().chain(target_faults).find(|fault| fault.is_fatal);
        // Differences that only follow from unreadable YAML would bury its fault.
        let is_readable = broken_panels.is_none() && faults.iter().all(|fault| !fault.is_fatal);
        let edits = if is_readable { difference(&applied, &target) } else { Vec::new() };
        let differences = edits.iter().flat_map(|edit| describe(edit, path, arch, target_name)).collect();
        let has_faults = faults.iter().any(|fault| *fault.place.file == *path);
        checked.push(CheckedDelta { path, differences, has_faults, broken_panels, source, target });
    }
    Ok(checked)
}

fn describe(edit: &TableEdit, path: &Path, arch: &str, target: &str) -> Vec<Fault> {
    let title = edit.new.or(edit.old).map_or("", |table| &table.title);
    let fault = |what: &str, is_given: bool, is_wanted: bool| {
        let how = match (is_given, is_wanted) {
            (false, _) => format!("lacks {what}, which {target} has"),
            (_, false) => format!("has {what}, which {target} lacks"),
            _ => format!("differs from {target} in {what}"),
        };
        let cause = format!("the delta is stale: with it, {arch} {how}");
        Fault::new(Place::start_of(path), cause, "write it again with `pmcdump deltas update`").tolerated()
    };
    let table = format!("table {} ({})", edit.id, quote(title));
    match &edit.rows {
        None => vec![fault(&table, edit.old.is_some(), edit.new.is_some())],
        Some(rows) => {
            let of_row = |row: &RowEdit| {
                fault(&format!("this metric of {table}"), row.old.is_some(), row.new.is_some()).of(row.name)
            };
            rows.iter().map(of_row).collect()
        }
    }
}
