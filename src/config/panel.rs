//! Panels as they are written: tables of rows whose cells are still text.

use std::collections::BTreeMap;

use crate::config::fault::{Fault, Place};
use crate::util::collections::{HashMap, IndexMap};
use crate::util::escape::quote;
use crate::util::yaml::{Entry, Yaml, YamlValue};

const MAX_COLUMNS: usize = 100;

#[derive(Default, Clone)]
pub struct Panels {
    pub tables: BTreeMap<u32, PanelTable>,
    /// By panel ID and metric name.
    pub descriptions: HashMap<(u32, String), String>,
    /// By panel ID.
    pub titles: BTreeMap<u32, String>,
}

#[derive(Clone)]
pub struct PanelTable {
    pub panel: u32,
    pub title: String,
    /// Key and title of each column.
    pub header: IndexMap<String, String>,
    pub rows: IndexMap<String, PanelRow>,
    /// The token that stands for a channel, and how many channels there are.
    pub range: Option<(String, PanelCell)>,
    /// Its keys other than the rows, as they are written. A delta that adds the table needs them all.
    pub heading: Vec<Entry>,
    pub place: Place,
}

#[derive(Clone)]
pub struct PanelRow {
    pub fields: IndexMap<String, PanelCell>,
}

#[derive(Clone)]
pub struct PanelCell {
    /// As it is written.
    pub key: String,
    pub value: YamlValue,
    pub place: Place,
}

impl PanelCell {
    fn new(entry: &Entry, file: &Place) -> Self {
        Self { key: entry.key.clone(), value: entry.node.value.clone(), place: file.at(entry.node.line) }
    }

    /// The text, unless the cell says that it has none.
    pub fn text(&self) -> Option<&str> {
        let YamlValue::Text(text) = &self.value else { return None };
        Some(text.trim()).filter(|text| !matches!(*text, "" | "None" | "N/A"))
    }
}

/// `unit` and `units` are one key.
fn column_key(key: &str) -> String {
    if key == "units" { "unit" } else { key }.to_owned()
}

pub fn read_id(node: &Yaml, what: &str, file: &Place) -> Result<u32, Fault> {
    let id = node.get("id");
    id.and_then(Yaml::plain).and_then(|id| id.parse().ok()).ok_or_else(|| {
        let place = file.at(id.unwrap_or(node).line);
        Fault::new(place, format!("the {what} has no whole number as its `id`"), "give it one, such as 900 or 901")
    })
}

impl Panels {
    pub fn add_file(&mut self, document: &Yaml, file: &Place, faults: &mut Vec<Fault>) {
        let Some(panel) = document.get("Panel Config").filter(|panel| panel.is_map()) else {
            let next_step = "start the panel with `Panel Config:`, or move the file out of this folder";
            return faults.push(Fault::new(file.clone(), "the file has no `Panel Config`", next_step));
        };
        let id = match read_id(panel, "panel", file) {
            Ok(id) => id,
            Err(fault) => return faults.push(fault),
        };
        let title = panel.get("title").and_then(Yaml::text).unwrap_or_default();
        self.titles.insert(id, title.to_owned());
        self.add_descriptions(id, panel.get("metrics_description"));
        let sources = panel.get("data source");
        let Some(sources) = sources.filter(|sources| sources.is_list() || sources.is_null()) else {
            let place = file.at(sources.unwrap_or(panel).line);
            return faults.push(Fault::new(
                place,
                "the panel has no `data source` list",
                "list its tables under that key",
            ));
        };
        for node in sources.items().iter().filter_map(|source| source.get("metric_table")) {
            match read_id(node, "table", file) {
                Err(fault) => faults.push(fault),
                Ok(table_id) => {
                    let mut table = PanelTable::new(id, file.at(node.line));
                    title.clone_into(&mut table.title);
                    table.read(node, faults);
                    self.add_table(table_id, table, faults);
                }
            }
        }
    }

    pub fn add_table(&mut self, id: u32, table: PanelTable, faults: &mut Vec<Fault>) {
        let place = table.place.clone();
        if table.header.is_empty() {
            let next_step = "add one, such as `header: {metric: Metric, value: Avg}`";
            faults.push(Fault::new(place.clone(), format!("table {id} has no `header`"), next_step));
        }
        if table.header.len() > MAX_COLUMNS {
            return faults.push(Fault::new(
                place,
                format!("table {id} is over the limit of {MAX_COLUMNS} columns"),
                "split it",
            ));
        }
        if self.tables.insert(id, table).is_some() {
            let cause = format!("table ID {id} is used twice, and this table hides the earlier one");
            faults.push(Fault::new(place, cause, "give each table its own ID").tolerated());
        }
    }

    pub fn add_descriptions(&mut self, panel: u32, descriptions: Option<&Yaml>) {
        for Entry { key, node, .. } in descriptions.into_iter().flat_map(named_entries) {
            if let Some(text) = node.get("plain").unwrap_or(node).text() {
                self.descriptions.insert((panel, key.clone()), text.to_owned());
            }
        }
    }
}

/// The entries of a map, or of a list of one-entry maps.
pub fn named_entries(node: &Yaml) -> impl Iterator<Item = &Entry> {
    node.entries().iter().chain(node.items().iter().flat_map(Yaml::entries))
}

/// Panels have their rows under `metric`, deltas under `metrics`.
pub fn row_list(table: &Yaml) -> Option<&Yaml> {
    table.get("metric").or_else(|| table.get("metrics"))
}

impl PanelTable {
    pub fn new(panel: u32, place: Place) -> Self {
        Self {
            panel,
            title: String::new(),
            header: IndexMap::default(),
            rows: IndexMap::default(),
            range: None,
            heading: Vec::new(),
            place,
        }
    }

    /// Takes the title, header and rows that `node` has. `node` is in the file of `self.place`.
    pub fn read(&mut self, node: &Yaml, faults: &mut Vec<Fault>) {
        let file = self.place.clone();
        self.heading = node
            .entries()
            .iter()
            .filter(|entry| !["id", "title", "metric", "metrics"].contains(&entry.key.as_str()))
            .cloned()
            .collect();
        self.read_heading(node);
        self.add_rows(node, &file, faults);
    }

    pub fn read_heading(&mut self, node: &Yaml) {
        if let Some(title) = node.get("title").and_then(Yaml::text) {
            title.clone_into(&mut self.title);
        }
        let columns =
            node.get("header").map(Yaml::entries).unwrap_or_default().iter().filter(|column| column.key != "tips");
        for Entry { key, node, .. } in columns {
            self.header.insert(column_key(key), node.text().unwrap_or(key).to_owned());
        }
    }

    pub fn add_rows(&mut self, node: &Yaml, file: &Place, faults: &mut Vec<Fault>) {
        let Some(rows) = row_list(node) else { return };
        if rows.text().is_some() || rows.items().iter().any(|item| !item.is_map()) {
            let cause = "the table's metrics are not a map of names to cells";
            faults.push(Fault::new(file.at(rows.line), cause, "write each as `Name: {value: FORMULA}`"));
        }
        for entry in named_entries(rows) {
            if self.read_range(entry, file) {
                continue;
            }
            let mut row = PanelRow { fields: IndexMap::default() };
            row.set_fields(entry, file, faults);
            if self.rows.insert(entry.key.clone(), row).is_some() {
                let cause = format!(
                    "the name is used twice in table {}, and this row hides the earlier one",
                    quote(&self.title)
                );
                faults.push(Fault::new(file.at(entry.line), cause, "rename or delete one").of(&entry.key).tolerated());
            }
        }
    }

    /// Whether `entry` is the table's `placeholder_range` rather than a row.
    pub fn read_range(&mut self, entry: &Entry, file: &Place) -> bool {
        let is_range = entry.key == "placeholder_range";
        if let Some(range) = entry.node.entries().first().filter(|range| is_range && !range.key.is_empty()) {
            self.range = Some((range.key.clone(), PanelCell::new(range, file)));
        }
        is_range
    }
}

impl PanelRow {
    pub fn bytes(&self) -> usize {
        self.fields.values().filter_map(PanelCell::text).map(str::len).sum()
    }

    pub fn set_fields(&mut self, entry: &Entry, file: &Place, faults: &mut Vec<Fault>) {
        if !entry.node.is_map() && !entry.node.is_null() {
            let fault = Fault::new(
                file.at(entry.line),
                "the metric is not a map of cells",
                "write it as `Name: {value: FORMULA}`",
            );
            faults.push(fault.of(&entry.key));
        }
        self.fields.extend(entry.node.entries().iter().map(|cell| (column_key(&cell.key), PanelCell::new(cell, file))));
    }
}
