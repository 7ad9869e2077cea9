//! Version 4: each run's table, once. A row is one line of the file, which keeps a change short in a pull request.

use serde::{Deserialize, Serialize, Serializer};

use crate::compare::run::{Device, Filters, Run};
use crate::compare::table::{Column, MedianKey, Medians, Patterns, Row, Shape, TOGETHER, Table, Text};
use crate::compare::times::Times;
use crate::compare::values::{Summary, Values};
use crate::gate::rules::Rules;
use crate::gate::stored::gpu::StoredGpu;
use crate::profile::kernel::Kernel;
use crate::util::collections::IndexSet;
use crate::util::json;

pub const VERSION: u64 = 4;
/// A longer name that no rule reads is stored as its fingerprint. Real ones reach 5 KB.
const MAX_UNREAD_NAME: usize = 60;

#[derive(Serialize, Deserialize)]
struct File {
    format_version: u64,
    #[serde(serialize_with = "json::one_line")]
    filters: Filters,
    /// Rows name kernels and labels by their position in these two.
    kernels: Vec<Kernel>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    runs: Vec<StoredRun>,
}

#[derive(Serialize, Deserialize)]
struct StoredRun {
    #[serde(serialize_with = "json::one_line")]
    gpu: StoredGpu,
    has_counters: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    distrust: Option<String>,
    lost_graph_launches: usize,
    #[serde(serialize_with = "one_line_each")]
    devices: Vec<Device>,
    tables: Vec<StoredTable>,
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    skip: usize,
    #[serde(serialize_with = "json::one_line")]
    covers: Vec<Patterns>,
    knows_ranges: bool,
    #[serde(serialize_with = "one_line_each")]
    rows: Vec<StoredRow>,
    #[serde(serialize_with = "one_line_each")]
    columns: Vec<StoredColumn>,
    /// The device, the kind, the number of steps and their times.
    #[serde(serialize_with = "one_line_each")]
    steps: Vec<(usize, usize, usize, StoredTimes)>,
    /// The device, the range, and how often it was entered.
    #[serde(serialize_with = "json::one_line")]
    entries: Vec<(usize, usize, usize)>,
    #[serde(serialize_with = "one_line_each")]
    medians: Vec<(MedianKey, Medians)>,
}

/// The device, the kernel, the grid and the workgroup, the dispatches, their times, and any step kind, operator and range.
#[derive(Serialize, Deserialize)]
struct StoredRow(
    usize,
    usize,
    [Option<u64>; 2],
    usize,
    StoredTimes,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<[Option<usize>; 3]>,
);

/// How many have a duration, their sum, the fastest, the slowest and the second slowest.
#[derive(Serialize, Deserialize)]
struct StoredTimes(usize, Number, Number, Number, Number);

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    quantity: String,
    formula: String,
    covers: Vec<Patterns>,
    /// Why some dispatches have no value.
    why_blank: Option<String>,
    /// By row.
    values: Vec<Option<StoredSummary>>,
}

/// How many dispatches have a value, then the sum, the least, the most and the capped mean.
type StoredSummary = (usize, Number, Number, Number, Number);

#[derive(Serialize, Deserialize)]
struct Number(#[serde(serialize_with = "json::plain_number")] f64);

fn one_line_each<S: Serializer>(items: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(items.iter().map(json::line))
}

impl From<Times> for StoredTimes {
    fn from(Times { count, sum, fastest, slowest, second_slowest }: Times) -> Self {
        Self(count, Number(sum), Number(fastest), Number(slowest), Number(second_slowest))
    }
}

impl From<StoredTimes> for Times {
    fn from(StoredTimes(count, sum, fastest, slowest, second_slowest): StoredTimes) -> Self {
        Self { count, sum: sum.0, fastest: fastest.0, slowest: slowest.0, second_slowest: second_slowest.0 }
    }
}

/// `rules` are those that the runs were measured for.
pub fn render<'r>(runs: impl Iterator<Item = &'r Run> + Clone, rules: &Rules) -> String {
    let mut writer = Writer { rules, kernels: IndexSet::default(), names: Vec::new(), labels: IndexSet::default() };
    let stored = |run: &'r Run| StoredRun {
        gpu: (&run.gpu).into(),
        has_counters: run.has_counters == Some(true),
        distrust: run.invalid_reason.clone(),
        lost_graph_launches: run.lost_graph_launches,
        devices: run.devices.clone(),
        tables: run.tables.iter().map(|table| writer.table(table)).collect(),
    };
    let filters = runs.clone().find_map(|run| run.filters.clone()).unwrap_or_default();
    let runs = runs.map(stored).collect();
    let labels = writer.labels.iter().map(ToString::to_string).collect();
    json::document(&File { format_version: VERSION, filters, kernels: writer.names, labels, runs })
}

struct Writer<'a> {
    rules: &'a Rules,
    kernels: IndexSet<&'a Kernel>,
    /// What the file calls each of `kernels`.
    names: Vec<Kernel>,
    labels: IndexSet<&'a Text>,
}

impl<'a> Writer<'a> {
    fn kernel(&mut self, kernel: &'a Kernel) -> usize {
        let (position, is_new) = self.kernels.insert_full(kernel);
        if is_new {
            let is_read = self.rules.list.iter().any(|rule| rule.selector.covers(kernel) || rule.was_named(kernel));
            let is_named = is_read || kernel.name().len() <= MAX_UNREAD_NAME || kernel.is_generated();
            self.names.push(if is_named {
                kernel.clone()
            } else {
                Kernel::unnamed(kernel.fingerprint(), kernel.is_collective())
            });
        }
        position
    }

    fn label(&mut self, text: &'a Text) -> usize {
        self.labels.insert_full(text).0
    }

    fn table(&mut self, table: &'a Table) -> StoredTable {
        let row = |row: &'a Row| {
            let labels = [&row.step, &row.operator, &row.range].map(|text| Some(self.label(text.as_ref()?)));
            let labels = Some(labels).filter(|labels| *labels != [None; 3]);
            StoredRow(
                row.device,
                self.kernel(&row.kernel),
                [row.shape.grid, row.shape.workgroup],
                row.dispatches,
                row.times.into(),
                labels,
            )
        };
        let rows: Vec<StoredRow> = table.rows.iter().map(row).collect();
        let has_all_names = rows.iter().all(|row| !self.names[row.1].is_unnamed());
        let read = self.rules.list.iter().map(|rule| rule.selector.patterns()).collect::<IndexSet<_>>();
        let step = |row: &'a Row| Some((row.device, self.label(row.step.as_ref()?), row.dispatches, row.times.into()));
        StoredTable {
            skip: table.skip,
            covers: if has_all_names { table.covers.clone() } else { Vec::from_iter(read) },
            knows_ranges: table.knows_ranges,
            rows,
            columns: table.columns.iter().map(stored_column).collect(),
            steps: table.steps.iter().filter_map(step).collect(),
            entries: table
                .entries
                .iter()
                .map(|((device, range), count)| (*device, self.label(range), *count))
                .collect(),
            medians: table.medians.clone().into_iter().collect(),
        }
    }
}

fn stored_column(column: &Column) -> StoredColumn {
    // JSON has no infinity, and such a sum is no value anyway.
    let stored = |values: &Values| {
        let Summary { count, sum, min, max, typical } =
            Some(values.summary).filter(|summary| summary.sum.is_finite()).unwrap_or_default();
        (count, Number(sum), Number(min), Number(max), Number(typical))
    };
    StoredColumn {
        quantity: column.quantity.clone(),
        formula: column.formula.clone(),
        covers: column.covers.clone(),
        why_blank: column.values.iter().flatten().find_map(|values| values.why_blank.clone()),
        values: column.values.iter().map(|values| values.as_ref().map(stored)).collect(),
    }
}

/// `None` if a row names a kernel or a label that the file lacks.
pub fn read(source: &str) -> serde_json::Result<Option<Vec<Run>>> {
    let File { filters, kernels, labels, runs, .. } = serde_json::from_str(source)?;
    let labels = Vec::from_iter(labels.into_iter().map(Text::from));
    let run = |run: StoredRun| {
        Some(Run {
            gpu: run.gpu.into(),
            has_counters: Some(run.has_counters),
            filters: Some(filters.clone()),
            invalid_reason: run.distrust,
            lost_graph_launches: run.lost_graph_launches,
            notes: Vec::new(),
            devices: run.devices,
            tables: run.tables.into_iter().map(|table| read_table(table, &kernels, &labels)).collect::<Option<_>>()?,
        })
    };
    Ok(runs.into_iter().map(run).collect())
}

fn read_table(table: StoredTable, kernels: &[Kernel], labels: &[Text]) -> Option<Table> {
    let label = |position: usize| labels.get(position).cloned();
    let row = |StoredRow(device, kernel, [grid, workgroup], dispatches, times, texts)| {
        let [step, operator, range] =
            texts.unwrap_or_default().map(|text| text.map_or(Some(None), |text| label(text).map(Some)));
        let row = Row::new(device, kernels.get(kernel)?.clone(), Shape { grid, workgroup }, dispatches, times.into());
        Some(Row { step: step?, operator: operator?, range: range?, ..row })
    };
    let step = |(device, kind, steps, times): (_, _, _, StoredTimes)| {
        Some(Row {
            step: Some(label(kind)?),
            ..Row::new(device, Kernel::new(TOGETHER), Shape::default(), steps, times.into())
        })
    };
    let column = |StoredColumn { quantity, formula, covers, why_blank, values }| {
        let of_row = |(count, sum, min, max, typical): (usize, Number, Number, Number, Number)| Values {
            summary: Summary { count, sum: sum.0, min: min.0, max: max.0, typical: typical.0 },
            why_blank: why_blank.clone().filter(|_| count == 0),
            ..Values::default()
        };
        Column { quantity, formula, covers, values: values.into_iter().map(|values| values.map(of_row)).collect() }
    };
    let entry = |(device, range, count)| Some(((device, label(range)?), count));
    Some(Table {
        skip: table.skip,
        covers: table.covers,
        knows_ranges: table.knows_ranges,
        rows: table.rows.into_iter().map(row).collect::<Option<_>>()?,
        columns: table.columns.into_iter().map(column).collect(),
        steps: table.steps.into_iter().map(step).collect::<Option<_>>()?,
        entries: table.entries.into_iter().map(entry).collect::<Option<_>>()?,
        medians: table.medians.into_iter().collect(),
        ..Table::default()
    })
}
