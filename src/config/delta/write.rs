//! Writes the delta between two sets of panels, in the form that AMD's generator gives it.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::delta::difference::{TableEdit, difference};
use crate::config::panel::{PanelCell, PanelTable, Panels};
use crate::util::yaml;

/// The lines of one section, by panel ID.
#[derive(Default)]
struct Section(BTreeMap<u32, PanelLines>);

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
        let [mut deleted, mut modified, mut added] = <[String; 3]>::default();
        for edit in rows {
            match edit.modified_cells() {
                Some(cells) => modified += &listed_row(edit.name, cells),
                None => {
                    deleted.extend(edit.old.map(|row| listed_row(edit.name, row.fields.values())));
                    added.extend(edit.new.map(|row| listed_row(edit.name, row.fields.values())));
                }
            }
        }
        for (section, rows) in [(&mut deletion, deleted), (&mut modification, modified), (&mut addition, added)] {
            if !rows.is_empty() {
                section.add_table(id, table, &format!("          metrics:\n{rows}"));
            }
        }
    }
    for key in old.descriptions.keys().chain(new.descriptions.keys()).collect::<BTreeSet<_>>() {
        let (section, text) = match (old.descriptions.get(key), new.descriptions.get(key)) {
            (None, Some(text)) => (&mut addition, text),
            (Some(text), None) => (&mut deletion, text),
            (Some(before), Some(text)) if before != text => (&mut modification, text),
            _ => continue,
        };
        section.0.entry(key.0).or_default().descriptions +=
            &format!("      {}: {}\n", yaml::scalar(&key.1), yaml::scalar(text));
    }
    let sections = [("Addition", addition), ("Deletion", deletion), ("Modification", modification)];
    let sections = sections.map(|(name, section)| format!("{name}:\n{}", section.text([new, old])));
    format!("# Written by `pmcdump deltas update`. Change the panels, and not this file.\n{}", sections.join("\n"))
}

impl Section {
    fn add_table(&mut self, id: u32, table: &PanelTable, body: &str) {
        let title = yaml::scalar(&table.title);
        self.0.entry(table.panel).or_default().tables +=
            &format!("      - metric_table:\n          id: {id}\n          title: {title}\n{body}");
    }

    /// A panel gets its title from the first of `sides` that has it.
    fn text(&self, sides: [&Panels; 2]) -> String {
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
fn whole_table(table: &PanelTable) -> String {
    let heading = table
        .heading
        .iter()
        .map(|entry| format!("          {}: {}\n", yaml::scalar(&entry.key), entry.node.value.to_flow()));
    let rows = table.rows.iter().map(|(name, row)| self::row("", name, row.fields.values()));
    let rows: String = rows.chain(table.range.iter().map(|(_, cell)| row("", "placeholder_range", [cell]))).collect();
    format!("{}          metric:{}\n{rows}", heading.collect::<String>(), if rows.is_empty() { " {}" } else { "" })
}

fn listed_row<'a>(name: &str, cells: impl IntoIterator<Item = &'a PanelCell>) -> String {
    row("- ", name, cells)
}

fn row<'a>(marker: &str, name: &str, cells: impl IntoIterator<Item = &'a PanelCell>) -> String {
    let cell = |cell: &PanelCell| format!("                {}: {}\n", yaml::scalar(&cell.key), cell.value.to_flow());
    let cells: String = cells.into_iter().map(cell).collect();
    format!("            {marker}{}:{}\n{cells}", yaml::scalar(name), if cells.is_empty() { " {}" } else { "" })
}
