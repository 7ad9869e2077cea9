//! Applies a delta to panels.

use crate::config::fault::{Fault, Place};
use crate::config::panel::{PanelTable, Panels, named_entries, read_id, row_list};
use crate::util::escape::quote;
use crate::util::wording::suggestion;
use crate::util::yaml::Yaml;

/// In the order in which they apply.
pub const SECTIONS: [&str; 3] = ["Deletion", "Modification", "Addition"];

pub fn apply(panels: &mut Panels, delta: &Yaml, file: &Place, faults: &mut Vec<Fault>) {
    let misshapen =
        |line| Fault::new(file.at(line), "this is not a list of changes", "start each change with `- Panel Config:`");
    if !delta.is_map() && !delta.is_null() {
        faults.push(misshapen(delta.line));
    }
    for entry in delta.entries().iter().filter(|entry| !SECTIONS.contains(&entry.key.as_str())) {
        let next_step = format!("{}use {}", suggestion(&entry.key, SECTIONS), SECTIONS.join(", "));
        faults.push(Fault::new(file.at(entry.line), format!("unknown section {}", quote(&entry.key)), next_step));
    }
    for name in SECTIONS {
        let Some(section) = delta.get(name).filter(|section| !section.is_null()) else { continue };
        if !section.is_list() {
            faults.push(misshapen(section.line));
        }
        for change in section.items() {
            let mut editor = Editor { panels, file, faults };
            if let Err(fault) = editor.change_panel(name, change) {
                faults.push(fault);
            }
        }
    }
}

struct Editor<'a> {
    panels: &'a mut Panels,
    file: &'a Place,
    faults: &'a mut Vec<Fault>,
}

impl Editor<'_> {
    fn change_panel(&mut self, section: &str, change: &Yaml) -> Result<(), Fault> {
        let heading = change.get("Panel Config").unwrap_or(change);
        let panel = read_id(heading, "panel", self.file)?;
        let find = |key| change.get(key).or_else(|| heading.get(key));
        let listed = find("metric_tables").map(Yaml::items).unwrap_or_default().iter();
        let tables: Vec<&Yaml> =
            listed.map(|item| item.get("metric_table").unwrap_or(item)).chain(find("metric_table")).collect();
        let descriptions = find("metric_descriptions").or_else(|| find("metrics_description"));

        if section != "Deletion" {
            self.panels.add_descriptions(panel, descriptions);
        }
        for entry in descriptions.into_iter().flat_map(named_entries).filter(|_| section == "Deletion") {
            self.panels.descriptions.remove(&(panel, entry.key.clone()));
        }
        for node in tables {
            let id = read_id(node, "table", self.file)?;
            match (section, self.panels.tables.get_mut(&id)) {
                ("Addition", Some(table)) => table.add_rows(node, self.file, self.faults),
                ("Addition", None) => {
                    let mut table = PanelTable::new(panel, self.file.at(node.line));
                    table.read(node, self.faults);
                    self.panels.add_table(id, table, self.faults);
                }
                (_, None) => self.faults.push(absent(self.file.at(node.line), section, &format!("table {id}"))),
                ("Modification", Some(table)) => modify(table, node, self.file, self.faults),
                (_, Some(table)) => {
                    if !delete_rows(table, node, self.file, self.faults) {
                        self.panels.tables.remove(&id);
                    }
                }
            }
        }
        Ok(())
    }
}

fn modify(table: &mut PanelTable, node: &Yaml, file: &Place, faults: &mut Vec<Fault>) {
    table.read_heading(node);
    for entry in row_list(node).into_iter().flat_map(named_entries) {
        if table.read_range(entry, file) {
            continue;
        }
        match table.rows.get_mut(&entry.key) {
            Some(row) => row.set_fields(entry, file, faults),
            None => faults.push(absent(file.at(entry.line), "Modification", "a metric").of(&entry.key)),
        }
    }
}

/// False if `node` names no metric.
fn delete_rows(table: &mut PanelTable, node: &Yaml, file: &Place, faults: &mut Vec<Fault>) -> bool {
    let Some(rows) = row_list(node) else { return false };
    let bare_names = rows.items().iter().chain([rows]).filter_map(|item| Some((item.text()?, item.line)));
    let names: Vec<(&str, u64)> =
        named_entries(rows).map(|entry| (entry.key.as_str(), entry.line)).chain(bare_names).collect();
    for &(name, line) in &names {
        if name == "placeholder_range" {
            table.range = None;
        } else if table.rows.shift_remove(name).is_none() {
            faults.push(absent(file.at(line), "Deletion", "a metric").of(name));
        }
    }
    !names.is_empty()
}

fn absent(place: Place, section: &str, what: &str) -> Fault {
    let cause = format!("the delta's {section} names {what} that the panels do not have");
    Fault::new(place, cause, "correct the name or ID, or take the entry out").tolerated()
}
