//! From the rows of panels to metrics: IDs, parsed formulas, units and a row per channel.

use std::fmt;

use crate::config::fault::{Fault, Place};
use crate::config::panel::{PanelCell, PanelRow, PanelTable, Panels};
use crate::config::variables::NormalUnit;
use crate::formula::ast::{Formula, Node};
use crate::formula::expand::Scope;
use crate::util::collections::HashSet;
use crate::util::error::Result;
use crate::util::escape::quote;
use crate::util::yaml::YamlValue;

const MAX_CHANNELS: u32 = 4096;
/// Text counts too, as each channel has its own copy.
pub const MAX_TERMS: usize = 2_000_000;
const BYTES_PER_TERM: usize = 16;
const TEXT_KEYS: [&str; 5] = ["unit", "xfer", "coherency", "type", "transaction"];
const FIVE_NUMBERS: [(&str, &str, &str); 5] = [
    ("Min", "MIN", ""),
    ("Q1", "QUANTILE", ", 0.25"),
    ("Median", "MEDIAN", ""),
    ("Q3", "QUANTILE", ", 0.75"),
    ("Max", "MAX", ""),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MetricId(pub [u32; 3]);

impl fmt::Display for MetricId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0[0], self.0[1], self.0[2])
    }
}

pub struct Metric {
    pub id: MetricId,
    pub table: String,
    pub name: String,
    /// Whether the table's header calls the name `Channel`.
    pub name_is_channel: bool,
    pub channel: Option<u32>,
    /// Its `coll_level`.
    pub level: Option<String>,
    /// Counters that count as 0 in a workload that lacks them.
    pub optional: Vec<String>,
    pub cells: Vec<Cell>,
    /// The cell with the main value.
    pub main: Option<usize>,
    pub description: String,
}

pub struct Cell {
    pub title: String,
    pub role: CellRole,
    pub content: Content,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CellRole {
    Value,
    /// Min, Max and their like, beside a main value.
    Spread,
    Peak,
    PercentOfPeak,
    Unit,
    Label,
}

pub enum Content {
    Text(String),
    NoFormula,
    Formula(Formula, Place),
}

impl Cell {
    pub fn formula(&self) -> Option<&Formula> {
        if let Content::Formula(formula, _) = &self.content { Some(formula) } else { None }
    }
}

impl Metric {
    pub fn unit(&self) -> &str {
        let unit = self.cells.iter().find(|cell| cell.role == CellRole::Unit);
        if let Some(Cell { content: Content::Text(unit), .. }) = unit { unit } else { "" }
    }

    pub fn unit_of(&self, cell: &Cell) -> &str {
        if cell.role == CellRole::PercentOfPeak { "Percent" } else { self.unit() }
    }

    pub fn formulas(&self) -> impl Iterator<Item = (&Formula, &Place)> {
        self.cells.iter().filter_map(|cell| match &cell.content {
            Content::Formula(formula, place) => Some((formula, place)),
            _ => None,
        })
    }

    fn terms(&self) -> usize {
        let text = self.cells.iter().map(|cell| cell.title.len()).sum::<usize>()
            + self.description.len()
            + self.table.len()
            + self.name.len();
        self.formulas().map(|(formula, _)| formula.nodes.len()).sum::<usize>()
            + self.cells.len()
            + text / BYTES_PER_TERM
    }

    /// Each cell's title, and how many cells before it have the same.
    pub fn column_keys(&self) -> Vec<(&str, usize)> {
        let earlier =
            |index: usize| self.cells[..index].iter().filter(|other| other.title == self.cells[index].title).count();
        self.cells.iter().enumerate().map(|(index, cell)| (cell.title.as_str(), earlier(index))).collect()
    }

    pub fn main_formula(&self) -> Option<&Formula> {
        self.cells[self.main?].formula()
    }

    /// `formula` is one of its own.
    pub fn expand(&self, formula: &Formula, scope: &dyn Scope) -> Result<Formula> {
        let mut expanded = formula.expand(self.level.as_deref(), scope)?;
        for node in &mut expanded.nodes {
            if let Node::Name(name) = node
                && self.optional.contains(name)
                && scope.lacks(name)
            {
                *node = Node::LeftOut(std::mem::take(name));
            }
        }
        Ok(expanded)
    }

    /// `2.1.21 System Speed-of-Light/L2 Cache Hit Rate`.
    pub fn label(&self) -> String {
        format!("{} {}/{}", self.id, self.table, self.name)
    }
}

/// Every metric, by ID. `range_of` gives the value of a variable that counts channels.
pub fn list(panels: &Panels, unit: NormalUnit, range_of: &dyn Fn(&str) -> f64, faults: &mut Vec<Fault>) -> Vec<Metric> {
    let mut metrics = Vec::new();
    let mut found = Vec::new();
    let mut terms = 0;
    for (&table_id, table) in &panels.tables {
        let channels = channel_count(table, range_of).unwrap_or_else(|fault| {
            found.push(fault);
            0
        });
        let token = table.range.as_ref().map(|(token, _)| token.as_str());
        let mut numbers = 0..;
        for (name, row) in &table.rows {
            let token = token.filter(|token| table.rows.len() == 1 || name.contains(token));
            let copies: Vec<Option<u32>> = if token.is_some() { (0..channels).map(Some).collect() } else { vec![None] };
            for (channel, number) in copies.into_iter().zip(&mut numbers) {
                let mut builder = Builder { table, row, unit, placeholder: token.zip(channel), faults: Vec::new() };
                let (cells, main) = builder.cells();
                let level = builder.level();
                let optional =
                    builder.text("optional").unwrap_or_default().split_whitespace().map(str::to_owned).collect();
                metrics.push(Metric {
                    id: MetricId([table_id / 100, table_id % 100, number]),
                    table: table.title.clone(),
                    name: builder.fill_in(name),
                    name_is_channel: table.header.get("metric").is_some_and(|title| title == "Channel"),
                    channel,
                    level,
                    optional,
                    cells,
                    main,
                    description: panels.descriptions.get(&(table.panel, name.clone())).cloned().unwrap_or_default(),
                });
                found.extend(builder.faults.into_iter().map(|fault| fault.of(name)));
                terms += metrics.last().map_or(0, Metric::terms) + row.bytes() / BYTES_PER_TERM;
                if terms > MAX_TERMS {
                    let cause = "with their channels written out, the metrics are over the limit of 2,000,000 terms";
                    faults.push(Fault::new(table.place.clone(), cause, "use shorter formulas or fewer channels"));
                    return metrics;
                }
            }
        }
    }
    // One cell can give several formulas, each with the same fault.
    let mut seen = HashSet::default();
    faults.extend(found.into_iter().filter(|fault| seen.insert((fault.place.clone(), fault.metric.clone()))));
    metrics
}

fn channel_count(table: &PanelTable, range_of: &dyn Fn(&str) -> f64) -> Result<u32, Fault> {
    let Some((_, field)) = &table.range else { return Ok(0) };
    let text = field.text().unwrap_or_default();
    let fault = |cause| Fault::new(field.place.clone(), cause, "write the number of channels, or $total_l2_chan");
    match text.strip_prefix('$').map(range_of).or_else(|| text.parse().ok()) {
        Some(count) if count > f64::from(MAX_CHANNELS) => {
            Err(fault(format!("the placeholder range {count} is over the limit of 4,096")))
        }
        Some(count) if count >= 0.0 => Ok(count as u32),
        _ => Err(fault(format!("the placeholder range {} is not a count", quote(text)))),
    }
}

struct Builder<'a> {
    table: &'a PanelTable,
    row: &'a PanelRow,
    unit: NormalUnit,
    placeholder: Option<(&'a str, u32)>,
    faults: Vec<Fault>,
}

impl Builder<'_> {
    fn fill_in(&self, text: &str) -> String {
        self.placeholder.map_or_else(|| text.to_owned(), |(token, channel)| text.replace(token, &channel.to_string()))
    }

    fn text(&self, key: &str) -> Option<String> {
        self.row.fields.get(key)?.text().map(|text| self.fill_in(text))
    }

    fn level(&mut self) -> Option<String> {
        let field = self.row.fields.get("coll_level")?;
        let level = field.text().filter(|level| *level != "pmc_perf")?;
        // It becomes part of a counter's name, and those stand unquoted in notes.
        if !level.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character)) {
            let cause = format!("`coll_level` {} is not the name of a counter", quote(level));
            self.faults.push(Fault::new(field.place.clone(), cause, "name a level counter, such as SQ_LEVEL_WAVES"));
            return None;
        }
        Some(level.trim_end_matches("_ACCUM").to_owned())
    }

    fn cells(&mut self) -> (Vec<Cell>, Option<usize>) {
        let columns: Vec<(&String, &String)> = self.table.header.iter().filter(|(key, _)| *key != "metric").collect();
        if matches!(columns[..], [(key, _)] if key == "expr") {
            let expression = matches!(self.formula("expr"), Content::Formula(..)).then(|| self.text("expr")).flatten();
            let cells = FIVE_NUMBERS.map(|(title, function, rest)| Cell {
                title: title.to_owned(),
                role: if title == "Median" { CellRole::Value } else { CellRole::Spread },
                content: self.parse("expr", expression.as_ref().map(|source| format!("{function}({source}{rest})"))),
            });
            return (cells.into(), Some(2));
        }
        let cells: Vec<Cell> = columns.into_iter().map(|(key, title)| self.cell(key, title)).collect();
        let main = cells.iter().position(|cell| !matches!(cell.content, Content::Text(_)));
        (cells, main)
    }

    fn cell(&mut self, key: &str, title: &str) -> Cell {
        let role = match (key, title) {
            ("unit", _) => CellRole::Unit,
            _ if TEXT_KEYS.contains(&key) => CellRole::Label,
            ("pop" | "pct_of_peak", _) => CellRole::PercentOfPeak,
            (_, "Peak" | "Peak (Empirical)") | ("peak", _) => CellRole::Peak,
            (_, "Min" | "Max" | "Q1" | "Q3" | "Std Dev") => CellRole::Spread,
            _ => CellRole::Value,
        };
        let content = match (role, self.row.fields.get(key).map(|field| &field.value)) {
            (CellRole::Unit, _) => Content::Text(normalize_unit(&self.text(key).unwrap_or_default(), self.unit)),
            (CellRole::Label, _) => Content::Text(self.text(key).unwrap_or_default()),
            (CellRole::PercentOfPeak, Some(YamlValue::Bool(wanted))) => self.percent_of_peak(key, *wanted),
            (CellRole::PercentOfPeak, Some(YamlValue::Text(word)))
                if ["True", "False", "TRUE", "FALSE"].contains(&word.as_str()) =>
            {
                self.percent_of_peak(key, word.starts_with('T'))
            }
            _ => self.formula(key),
        };
        Cell { title: title.to_owned(), role, content }
    }

    fn percent_of_peak(&mut self, key: &str, wanted: bool) -> Content {
        let source = |titles: [&str; 2]| {
            let (key, _) = self.table.header.iter().find(|(_, title)| titles.contains(&title.as_str()))?;
            // A fault in it is reported for its own cell.
            self.text(key).filter(|source| wanted && Formula::parse(source).is_ok())
        };
        let parts = source(["Avg", "Value"]).zip(source(["Peak", "Peak (Empirical)"]));
        self.parse(key, parts.map(|(value, peak)| format!("100 * ({value}) / ({peak})")))
    }

    fn formula(&mut self, key: &str) -> Content {
        if let Some(PanelCell { value: YamlValue::Bool(_) | YamlValue::List(_) | YamlValue::Map(_), place, .. }) =
            self.row.fields.get(key)
        {
            let next_step = "write a formula or None, in quotes if it starts with a bracket";
            self.faults.push(Fault::new(place.clone(), format!("{} is not a formula", quote(key)), next_step));
        }
        self.parse(key, self.text(key))
    }

    fn parse(&mut self, key: &str, source: Option<String>) -> Content {
        let (Some(source), Some(field)) = (source, self.row.fields.get(key)) else { return Content::NoFormula };
        match Formula::parse(&source) {
            Ok(formula) => Content::Formula(formula, field.place.clone()),
            Err(error) => {
                self.faults.push(Fault::in_formula(&field.place, &source, &error));
                Content::NoFormula
            }
        }
    }
}

/// `(Cycles + $normUnit)` becomes `Cycles per wave`.
fn normalize_unit(text: &str, unit: NormalUnit) -> String {
    if !text.contains("$normUnit") {
        return text.to_owned();
    }
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let words: Vec<&str> = inner.split('+').map(str::trim).filter(|word| !word.is_empty()).collect();
    words.join(" ").replace("$normUnit", &unit.to_string().replace('_', " "))
}
