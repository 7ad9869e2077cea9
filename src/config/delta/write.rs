//! Writes the delta between two sets of panels, in the form that AMD's generator gives it.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::delta::difference::{TableEdit, description_by_section, difference};
use crate::config::panel::{PanelCell, PanelTable, Panels};
use crate::util::yaml;

/// The lines of one section, by panel ID.
#[derive(Default)]
pub(super) struct Section(BTreeMap<u32, PanelLines>);

#[derive(Default)]
struct PanelLines {
    tables: String,
    descriptions: String,
}

pub fn write(old: &Panels, new: &Panels) -> String {
    let [mut deletion, mut modification, mut addition] = <[Section; 3]>::default();
    for TableEdit { id, old, new, rows } in difference(old, new) {
        let (Some(table), Some(rows)) = (new, rows) else {
            old.inspect(|table| deletion.add_table(id, table, ""));
            new.inspect(|table| addition.add_table(id, table, &whole_table(table)));
            continue;
        };
        let mut lists = <[String; 3]>::default();
        for edit in rows {
            for (list, cells) in lists.iter_mut().zip(edit.cells_by_section()) {
                list.extend(cells.map(|cells| row("- ", edit.name, cells)));
            }
        }
        for (section, rows) in [&mut deletion, &mut modification, &mut addition].into_iter().zip(lists) {
            if !rows.is_empty() {
                section.add_rows(id, table, &rows);
            }
        }
    }
    for key in old.descriptions.keys().chain(new.descriptions.keys()).collect::<BTreeSet<_>>() {
        let texts = description_by_section(key, old, new);
        for (section, text) in [&mut deletion, &mut modification, &mut addition].into_iter().zip(texts) {
            text.inspect(|text| section.add_description(key.0, &description(&key.1, text)));
        }
    }
    let sections = [("Addition", addition), ("Deletion", deletion), ("Modification", modification)];
    let sections = sections.map(|(name, section)| format!("{name}:\n{}", section.text([new, old])));
    format!("# Written by `pmcdump deltas update`. Change the panels, and not this file.\n{}", sections.join("\n"))
}

impl Section {
    pub fn add_rows(&mut self, id: u32, table: &PanelTable, rows: &str) {
        self.add_table(id, table, &format!("          metrics:\n{rows}"));
    }

    pub fn add_description(&mut self, panel: u32, line: &str) {
        self.0.entry(panel).or_default().descriptions += line;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_table(&mut self, id: u32, table: &PanelTable, body: &str) {
        let title = yaml::scalar(&table.title);
        self.0.entry(table.panel).or_default().tables +=
            &format!("      - metric_table:\n          id: {id}\n          title: {title}\n{body}");
    }

    /// A panel gets its title from the first of `sides` that has it.
    pub fn text(&self, sides: [&Panels; 2]) -> String {
        let mut text = String::new();
        for (id, PanelLines { tables, descriptions }) in &self.0 {
            let title = sides.iter().find_map(|panels| panels.titles.get(id)).map_or("", String::as_str);
            text += &format!("  - Panel Config:\n      id: {id}\n      title: {}\n", yaml::scalar(title));
            for (key, lines) in [("metric_tables", tables), ("metric_descriptions", descriptions)] {
                if !lines.is_empty() {
                    text += &format!("    {key}:\n{lines}");
                }
            }
        }
        if text.is_empty() { "  []\n".into() } else { text }
    }
}

/// As in a panel, with its rows in a map under `metric`.
pub(super) fn whole_table(table: &PanelTable) -> String {
    let heading = table
        .heading
        .iter()
        .map(|entry| format!("          {}: {}\n", yaml::scalar(&entry.key), entry.node.value.to_flow()));
    let rows = table.rows.iter().map(|(name, row)| self::row("", name, row.fields.values()));
    let rows: String = rows.chain(table.range.iter().map(|(_, cell)| row("", "placeholder_range", [cell]))).collect();
    format!("{}          metric:{}\n{rows}", heading.collect::<String>(), if rows.is_empty() { " {}" } else { "" })
}

pub(super) fn description(name: &str, text: &str) -> String {
    format!("      {}: {}\n", yaml::scalar(name), yaml::scalar(text))
}

pub(super) fn row<'a>(marker: &str, name: &str, cells: impl IntoIterator<Item = &'a PanelCell>) -> String {
    let cell = |cell: &PanelCell| format!("                {}: {}\n", yaml::scalar(&cell.key), cell.value.to_flow());
    let cells: String = cells.into_iter().map(cell).collect();
    format!("            {marker}{}:{}\n{cells}", yaml::scalar(name), if cells.is_empty() { " {}" } else { "" })
}
