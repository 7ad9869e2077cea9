//! How two sets of panels differ, as the edits that a delta can make. The order of rows is no difference.

use std::collections::BTreeSet;

use crate::config::panel::{PanelCell, PanelRow, PanelTable, Panels};
use crate::util::yaml::YamlValue;

/// The edits of one table.
pub struct TableEdit<'a> {
    pub id: u32,
    pub old: Option<&'a PanelTable>,
    pub new: Option<&'a PanelTable>,
    /// `None` if the whole table is added, deleted or replaced.
    pub rows: Option<Vec<RowEdit<'a>>>,
}

pub struct RowEdit<'a> {
    pub name: &'a str,
    pub old: Option<&'a PanelRow>,
    pub new: Option<&'a PanelRow>,
}

impl<'a> RowEdit<'a> {
    /// The cells to set. `None` unless that is enough, as a delta cannot take a cell away.
    pub fn modified_cells(&self) -> Option<Vec<&'a PanelCell>> {
        let old = self.old?;
        let new = self.new?;
        let differs = |(key, cell): &(&String, &PanelCell)| {
            old.fields.get(*key).is_none_or(|old| !is_same(&old.value, &cell.value))
        };
        let keeps_all = old.fields.keys().all(|key| new.fields.contains_key(key));
        keeps_all.then(|| new.fields.iter().filter(differs).map(|(_, cell)| cell).collect())
    }

    /// The cells that each section of a delta has for this row, in the order in which the sections apply.
    pub fn cells_by_section(&self) -> [Option<Vec<&'a PanelCell>>; 3] {
        let whole = |row: Option<&'a PanelRow>| row.map(|row| row.fields.values().collect());
        match self.modified_cells() {
            Some(cells) => [None, Some(cells).filter(|cells| !cells.is_empty()), None],
            None => [whole(self.old), None, whole(self.new)],
        }
    }
}

pub fn difference<'a>(old: &'a Panels, new: &'a Panels) -> Vec<TableEdit<'a>> {
    let ids: BTreeSet<u32> = old.tables.keys().chain(new.tables.keys()).copied().collect();
    let edit = |id: u32| {
        let old = old.tables.get(&id);
        let new = new.tables.get(&id);
        let rows = old.zip(new).filter(|(old, new)| has_same_frame(old, new)).map(|(old, new)| row_edits(old, new));
        TableEdit { id, old, new, rows }
    };
    ids.into_iter().map(edit).filter(|edit| edit.rows.as_ref().is_none_or(|rows| !rows.is_empty())).collect()
}

/// The text that each section of a delta has for the description with this panel and name.
pub fn description_by_section<'a>(key: &(u32, String), old: &'a Panels, new: &'a Panels) -> [Option<&'a String>; 3] {
    match (old.descriptions.get(key), new.descriptions.get(key)) {
        (Some(before), Some(text)) => [None, Some(text).filter(|text| *text != before), None],
        (before, text) => [before, None, text],
    }
}

pub fn has_same_frame(old: &PanelTable, new: &PanelTable) -> bool {
    let has_same_range = match (&old.range, &new.range) {
        (Some(old), Some(new)) => old.0 == new.0 && is_same(&old.1.value, &new.1.value),
        (old, new) => old.is_none() && new.is_none(),
    };
    old.panel == new.panel && old.title == new.title && old.header.iter().eq(&new.header) && has_same_range
}

fn row_edits<'a>(old: &'a PanelTable, new: &'a PanelTable) -> Vec<RowEdit<'a>> {
    let names = new.rows.keys().chain(old.rows.keys().filter(|name| !new.rows.contains_key(*name)));
    let edits = names.map(|name| RowEdit { name, old: old.rows.get(name), new: new.rows.get(name) });
    edits.filter(|edit| edit.modified_cells().is_none_or(|cells| !cells.is_empty())).collect()
}

/// Where a long formula is folded is no difference.
fn is_same(old: &YamlValue, new: &YamlValue) -> bool {
    match (old, new) {
        (YamlValue::Text(old), YamlValue::Text(new)) => old.split_whitespace().eq(new.split_whitespace()),
        _ => old.to_flow() == new.to_flow(),
    }
}
