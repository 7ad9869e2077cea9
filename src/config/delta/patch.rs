//! Brings a stale delta up to date by editing its lines, so that a review shows only what changed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use crate::config::delta::apply::{SECTIONS, apply};
use crate::config::delta::difference::{RowEdit, description_by_section, difference, has_same_frame};
use crate::config::delta::write::{Section, description, row, whole_table};
use crate::config::fault::{Fault, Place};
use crate::config::panel::{Panels, named_entries, row_list};
use crate::util::yaml;
use crate::util::yaml::{Entry, Yaml};

/// `None` if the edited text would not give the `target`, as when the file is no YAML or has it all on one line.
pub fn patch(text: &str, source: &Panels, target: &Panels) -> Option<String> {
    let (document, applied, faults) = read(text, source)?;
    let mut editor = Editor::new(text, &document, source, target)?;
    let mut stale_tables = BTreeSet::new();
    let mut stale_rows = BTreeSet::new();
    for edit in difference(&applied, target) {
        match edit.rows {
            Some(rows) => stale_rows.extend(rows.iter().map(|row| (edit.id, row.name))),
            None => _ = stale_tables.insert(edit.id),
        }
    }
    for list in &editor.lists {
        let Owner::Table(id) = list.owner else { continue };
        let has_fault = |lines: &Range<usize>| faults.iter().any(|fault| lines.contains(&index(fault.place.line)));
        let faulty = Vec::from_iter(list.entries.iter().filter(|(_, lines)| has_fault(lines)));
        if faulty.is_empty() && has_fault(&list.lines) {
            stale_tables.insert(id);
        }
        stale_rows.extend(faulty.iter().map(|(name, _)| (id, *name)));
    }

    let mut described = editor.described();
    for &id in &stale_tables {
        editor.renew_table(id);
        for table in [source, target].iter().filter_map(|panels| panels.tables.get(&id)) {
            described.extend(table.rows.keys().map(|name| (table.panel, name.clone())));
        }
    }
    for &(id, name) in stale_rows.iter().filter(|(id, _)| !stale_tables.contains(id)) {
        editor.renew_row(id, name);
        described.extend(target.tables.get(&id).map(|table| (table.panel, name.to_owned())));
    }
    for key in described.iter().filter(|key| applied.descriptions.get(*key) != target.descriptions.get(*key)) {
        editor.renew_description(key);
    }

    let patched = editor.finish();
    let (_, applied, faults) = read(&patched, source)?;
    (faults.is_empty() && difference(&applied, target).is_empty()).then_some(patched)
}

/// The delta, the panels that it gives, and its faults.
fn read(text: &str, source: &Panels) -> Option<(Yaml, Panels, Vec<Fault>)> {
    let document = yaml::parse(text.as_bytes()).ok()?;
    let mut applied = source.clone();
    let mut faults = Vec::new();
    apply(&mut applied, &document, &Place::start_of(Path::new("")), &mut faults);
    Some((document, applied, faults))
}

fn index(line: u64) -> usize {
    line as usize - 1
}

/// What a list of a delta changes. Descriptions go by their panel's ID.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Table(u32),
    Descriptions(u32),
}

/// The rows of one table, or the descriptions of one panel, in one section. Lines count from 0.
struct List<'a> {
    section: usize,
    owner: Owner,
    lines: Range<usize>,
    entries: Vec<(&'a str, Range<usize>)>,
}

struct Editor<'a> {
    source: &'a Panels,
    target: &'a Panels,
    original: Vec<&'a str>,
    /// What each line has become. New text joins the line that it follows or replaces.
    lines: Vec<String>,
    lists: Vec<List<'a>>,
    /// The lines of the panels and of their `metric_tables`, which go when their last list does.
    frames: Vec<Range<usize>>,
    /// In the order of `SECTIONS`.
    sections: [Option<&'a Entry>; 3],
    /// What no list of the section can take.
    appended: [Section; 3],
}

impl<'a> Editor<'a> {
    fn new(text: &'a str, document: &'a Yaml, source: &'a Panels, target: &'a Panels) -> Option<Self> {
        let original: Vec<&str> = text.lines().collect();
        let mut editor = Self {
            source,
            target,
            lines: original.iter().map(|line| format!("{line}\n")).collect(),
            original,
            lists: Vec::new(),
            frames: Vec::new(),
            sections: SECTIONS.map(|name| entry(document, &[name])),
            appended: Default::default(),
        };
        let id = |node: &Yaml| node.get("id")?.plain()?.parse().ok();
        for (section, changes) in editor.sections.into_iter().enumerate() {
            for change in changes.iter().flat_map(|changes| changes.node.items()) {
                editor.frames.push(editor.block(change.line)?);
                if let Some(tables) = entry(change, &["metric_tables"]) {
                    let last = tables.node.items().last().map_or(tables.line, |table| table.line);
                    editor.frames.push(index(tables.line)..editor.block(last)?.end);
                }
                let holders = change.get("metric_tables").map(Yaml::items).unwrap_or_default().iter().chain([change]);
                for table in holders.filter_map(|holder| entry(holder, &["metric_table"])) {
                    editor.add_list(section, Owner::Table(id(&table.node)?), table, row_list(&table.node))?;
                }
                if let Some(texts) = entry(change, &["metric_descriptions", "metrics_description"]) {
                    let panel = id(change.get("Panel Config")?)?;
                    editor.add_list(section, Owner::Descriptions(panel), texts, Some(&texts.node))?;
                }
            }
        }
        Some(editor)
    }

    fn add_list(&mut self, section: usize, owner: Owner, holder: &Entry, entries: Option<&'a Yaml>) -> Option<()> {
        let with_lines = |entry: &'a Entry| Some((entry.key.as_str(), self.block(entry.line)?));
        let entries = entries.into_iter().flat_map(named_entries).map(with_lines).collect::<Option<_>>()?;
        self.lists.push(List { section, owner, lines: self.block(holder.line)?, entries });
        Some(())
    }

    /// A line, and those after it that are indented further.
    fn block(&self, line: u64) -> Option<Range<usize>> {
        let start = index(line);
        let depth = indent(self.original.get(start)?);
        let later = self.original.iter().enumerate().skip(start + 1).filter(|(_, line)| !line.trim().is_empty());
        Some(start..1 + later.take_while(|(_, line)| indent(line) > depth).last().map_or(start, |(at, _)| at))
    }

    /// The descriptions that the delta has.
    fn described(&self) -> BTreeSet<(u32, String)> {
        let mut keys = BTreeSet::new();
        for list in &self.lists {
            if let Owner::Descriptions(panel) = list.owner {
                keys.extend(list.entries.iter().map(|(name, _)| (panel, (*name).to_owned())));
            }
        }
        keys
    }

    fn renew_table(&mut self, id: u32) {
        for list in self.lists.iter().filter(|list| list.owner == Owner::Table(id)) {
            self.lines[list.lines.clone()].fill(String::new());
        }
        self.lists.iter_mut().filter(|list| list.owner == Owner::Table(id)).for_each(|list| list.entries.clear());
        let [old, new] = [self.source, self.target].map(|panels| panels.tables.get(&id));
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| has_same_frame(old, new)) {
            let names: BTreeSet<&String> = old.rows.keys().chain(new.rows.keys()).collect();
            return names.into_iter().for_each(|name| self.renew_row(id, name));
        }
        old.inspect(|table| self.appended[0].add_table(id, table, ""));
        new.inspect(|table| self.appended[2].add_table(id, table, &whole_table(table)));
    }

    fn renew_row(&mut self, id: u32, name: &str) {
        let Some(table) = self.target.tables.get(&id) else { return };
        let old = self.source.tables.get(&id).filter(|old| has_same_frame(old, table));
        let edit = RowEdit { name, old: old.and_then(|old| old.rows.get(name)), new: table.rows.get(name) };
        for (section, cells) in edit.cells_by_section().into_iter().enumerate() {
            let text = cells.map(|cells| row("- ", name, cells));
            if let Some(text) = self.put(section, Owner::Table(id), name, text) {
                self.appended[section].add_rows(id, table, &text);
            }
        }
    }

    fn renew_description(&mut self, key: &(u32, String)) {
        for (section, text) in description_by_section(key, self.source, self.target).into_iter().enumerate() {
            let text = text.map(|text| description(&key.1, text));
            if let Some(text) = self.put(section, Owner::Descriptions(key.0), &key.1, text) {
                self.appended[section].add_description(key.0, &text);
            }
        }
    }

    /// Takes an entry out of a section, and puts `text` in its place or after the last entry of its list. Gives the
    /// text back if there is no such list.
    fn put(&mut self, section: usize, owner: Owner, name: &str, text: Option<String>) -> Option<String> {
        let lists = self.lists.iter().filter(|list| list.section == section && list.owner == owner);
        let entries = lists.flat_map(|list| &list.entries);
        let own = entries.clone().filter(|(known, _)| *known == name);
        for at in own.clone().flat_map(|(_, lines)| lines.clone()) {
            // Other entries may have been put after it.
            let line = format!("{}\n", self.original[at]);
            self.lines[at] = self.lines[at].strip_prefix(&line).unwrap_or(&self.lines[at]).to_owned();
        }
        let text = text?;
        let Some((_, model)) = own.clone().next_back().or(entries.clone().next_back()) else { return Some(text) };
        let first = self.original[model.start];
        let is_listed = first.trim_start().starts_with("- ");
        let text = if is_listed { text } else { text.replacen("- ", "", 1) };
        self.lines[model.end - 1] += &indented(&text, indent(first));
        None
    }

    fn finish(mut self) -> String {
        let is_gone = |lines: &[String]| lines.iter().all(|line| line.trim().is_empty());
        for list in self.lists.iter().filter(|list| !list.entries.is_empty()) {
            if list.entries.iter().all(|(_, lines)| is_gone(&self.lines[lines.clone()])) {
                self.lines[list.lines.clone()].fill(String::new());
            }
        }
        for frame in &self.frames {
            let mut inside = self.lists.iter().filter(|list| frame.contains(&list.lines.start)).peekable();
            if inside.peek().is_some() && inside.all(|list| is_gone(&self.lines[list.lines.clone()])) {
                self.lines[frame.clone()].fill(String::new());
            }
        }
        let mut new_sections = String::new();
        for ((name, section), appended) in SECTIONS.iter().zip(self.sections).zip(&self.appended) {
            let text = appended.text([self.target, self.source]);
            let Some(section) = section else {
                if !appended.is_empty() {
                    new_sections += &format!("{name}:\n{text}");
                }
                continue;
            };
            let last = section.node.items().last().map_or(section.line, |change| change.line);
            let start = index(section.line);
            let end = self.block(last).map_or(0, |lines| lines.end);
            if section.node.items().is_empty() || is_gone(&self.lines[start + 1..end]) {
                if !appended.is_empty() || !section.node.items().is_empty() {
                    self.lines[start..end].fill(String::new());
                    self.lines[start] = format!("{name}:\n{text}");
                }
            } else if !appended.is_empty() {
                self.lines[end - 1] += &indented(&text, indent(self.original[index(last)]));
            }
        }
        self.lines.concat() + &new_sections
    }
}

fn entry<'a>(node: &'a Yaml, keys: &[&str]) -> Option<&'a Entry> {
    node.entries().iter().find(|entry| keys.contains(&entry.key.as_str()))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Moves the lines so that the first has this indent.
fn indented(text: &str, depth: usize) -> String {
    let own = indent(text);
    text.lines().map(|line| format!("{}{}\n", " ".repeat(depth), &line[own..])).collect()
}
