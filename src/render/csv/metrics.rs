//! `NAME_metrics.csv`, with a row per group and metric, per group, or per value.
//!
//! All that is the same for every group is turned into bytes once, as a template.

use strum::{EnumString, VariantNames};

use crate::config::metric::{CellRole, Content, Metric};
use crate::eval::bound::BoundMetric;
use crate::eval::compile::Binding;
use crate::eval::table::{MetricBatch, MetricTable};
use crate::outfile::file::OutputFile;
use crate::profile::annotations::LabelKind;
use crate::profile::grouping::Grouping;
use crate::profile::kernel::short_name;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::render::csv::cell;
use crate::render::csv::header::{MAX_THREADS, progress_of, write_header};
use crate::render::csv::note::push_note;
use crate::render::csv::tags::{Tag, row_end};
use crate::util::collections::IndexSet;
use crate::util::error::Result;
use crate::util::progress::Parallelism;
use crate::util::stats::kept_positions;

/// What all threads together may hold of rendered rows.
const BUFFERED_BYTES: usize = 24 << 20;
const TYPICAL_NUMBER_BYTES: usize = 12;
const TRAILING: [&str; 4] = ["Metric_ID", "Table", "Note", "Description"];

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum MetricLayout {
    Rows,
    Wide,
    Tidy,
}

enum Slot {
    Value(usize),
    Dispatches,
    Note,
}

/// Fixed bytes, and the positions in them where a slot goes.
#[derive(Default)]
struct Template {
    fixed: Vec<u8>,
    slots: Vec<(usize, Slot)>,
    /// Its position in the table.
    metric: usize,
    /// The output that must have a value for the row to be written.
    needs: Option<usize>,
}

impl Template {
    fn text(&mut self, text: &str) {
        self.fixed.push(b',');
        cell::push_text(&mut self.fixed, text);
    }

    fn name_and_channel(&mut self, metric: &Metric) {
        self.text(if metric.name_is_channel { "" } else { &metric.name });
        match metric.channel {
            Some(channel) => self.text(&channel.to_string()),
            None => self.text(if metric.name_is_channel { &metric.name } else { "" }),
        }
    }

    fn slot(&mut self, slot: Slot) {
        self.fixed.push(b',');
        self.slots.push((self.fixed.len(), slot));
    }

    fn cell(&mut self, bound: &BoundMetric, index: usize) {
        match (&bound.metric.cells[index].content, &bound.bindings[index]) {
            (Content::Text(text), _) => self.text(text),
            (_, Some(Binding::Output(output, None))) => self.slot(Slot::Value(*output)),
            (_, Some(Binding::Output(_, Some(constant)))) => {
                self.fixed.push(b',');
                cell::push_number(&mut self.fixed, *constant);
            }
            _ => self.text(""),
        }
    }

    fn render(&self, batch: &MetricBatch, group: usize, out: &mut Vec<u8>) {
        // Per dispatch, Avg, Min and Max are one number, which is cheaper to copy than to format.
        let mut last_value = f64::NAN;
        let mut last_digits = 0..0;
        let mut copied = 0;
        for (position, slot) in &self.slots {
            match self.fixed[copied..*position] {
                [comma] => out.push(comma),
                ref more => out.extend_from_slice(more),
            }
            copied = *position;
            match *slot {
                Slot::Value(output) => match batch.value(self.metric, output, group) {
                    value if value == last_value => out.extend_from_within(last_digits.clone()),
                    value => {
                        let start = out.len();
                        cell::push_number(out, value);
                        (last_value, last_digits) = (value, start..out.len());
                    }
                },
                Slot::Dispatches => cell::push_integer(out, Some(batch.members(group).len() as u64)),
                Slot::Note => push_note(out, &batch.note(self.metric, group)),
            }
        }
        out.extend_from_slice(&self.fixed[copied..]);
    }

    fn typical_bytes(&self) -> usize {
        self.fixed.len() + self.slots.len() * TYPICAL_NUMBER_BYTES
    }
}

pub struct MetricsFile<'a> {
    layout: MetricLayout,
    grouping: Grouping,
    header: Vec<String>,
    table: &'a MetricTable<'a>,
    templates: Vec<Template>,
    /// The cells that name each kernel.
    names: Vec<Vec<u8>>,
}

impl<'a> MetricsFile<'a> {
    /// The columns come from `selected`, so that they do not change with what a workload has.
    pub fn rows(selected: &[&Metric], table: &'a MetricTable<'a>, grouping: Grouping, describes: bool) -> Self {
        let columns: IndexSet<(&str, usize)> = selected.iter().flat_map(|metric| metric.column_keys()).collect();
        let mut file = Self::new(table, MetricLayout::Rows, grouping, &["Metric", "Channel"]);
        file.header.extend(columns.iter().map(|&(title, _)| {
            if TRAILING.contains(&title) || title == "Dispatches" { format!("{title} (2)") } else { title.to_owned() }
        }));
        if grouping != Grouping::Dispatch {
            file.header.push("Dispatches".to_owned());
        }
        file.header.extend(TRAILING[..3 + usize::from(describes)].iter().map(ToString::to_string));
        for (position, bound) in table.metrics.iter().enumerate() {
            let metric = bound.metric;
            let mut template = Template { metric: position, ..Template::default() };
            template.name_and_channel(metric);
            let keys = metric.column_keys();
            for column in &columns {
                match keys.iter().position(|key| key == column) {
                    Some(index) => template.cell(bound, index),
                    None => template.text(""),
                }
            }
            if grouping != Grouping::Dispatch {
                template.slot(Slot::Dispatches);
            }
            template.text(&metric.id.to_string());
            template.text(&metric.table);
            template.slot(Slot::Note);
            if describes {
                template.text(&metric.description);
            }
            file.templates.push(template);
        }
        file
    }

    pub fn wide(table: &'a MetricTable<'a>, grouping: Grouping) -> Self {
        let mut file = Self::new(
            table,
            MetricLayout::Wide,
            grouping,
            if grouping == Grouping::Dispatch { &[] } else { &["Dispatches"] },
        );
        for (position, bound) in table.metrics.iter().enumerate() {
            let metric = bound.metric;
            let mut template = Template { metric: position, ..Template::default() };
            for (index, cell) in metric.cells.iter().enumerate() {
                if matches!(cell.role, CellRole::Value | CellRole::PercentOfPeak) {
                    file.header.push(format!("{} {} [{}]", metric.id, metric.name, cell.title));
                    template.cell(bound, index);
                }
            }
            file.templates.push(template);
        }
        file
    }

    /// The same columns with any configs.
    pub fn tidy(table: &'a MetricTable<'a>, grouping: Grouping) -> Self {
        let columns =
            ["Short_Name", "Dispatches", "Metric_ID", "Table", "Metric", "Channel", "Column", "Value", "Unit", "Note"];
        let mut file = Self::new(table, MetricLayout::Tidy, grouping, &columns);
        for (position, bound) in table.metrics.iter().enumerate() {
            for (index, cell) in bound.metric.cells.iter().enumerate() {
                let Some(output) = bound.bindings[index].as_ref().and_then(Binding::output) else { continue };
                let mut template = Template { metric: position, needs: Some(output), ..Template::default() };
                template.text(&bound.metric.id.to_string());
                template.text(&bound.metric.table);
                template.name_and_channel(bound.metric);
                template.text(&cell.title);
                template.cell(bound, index);
                template.text(bound.metric.unit_of(cell));
                template.slot(Slot::Note);
                file.templates.push(template);
            }
        }
        file
    }

    fn new(table: &'a MetricTable<'a>, layout: MetricLayout, grouping: Grouping, more_columns: &[&str]) -> Self {
        let columns = ["Dispatch_ID", "GPU_ID", "Kernel_Name"].iter().chain(more_columns).map(ToString::to_string);
        let header = grouping.label().iter().map(LabelKind::to_string).chain(columns).collect();
        let cells = |name: &str| match layout {
            MetricLayout::Tidy => [cell::text(name), cell::text(&short_name(name))].join(&b','),
            _ => cell::text(name),
        };
        let names = table.view.profile.kernel_names().map(cells).collect();
        Self { layout, grouping, header, table, templates: Vec::new(), names }
    }

    /// About how many bytes a group takes.
    fn typical_group_bytes(&self) -> usize {
        let profile = self.table.view.profile;
        let dispatches = self.table.groups.members();
        let names = kept_positions(dispatches.len()).map(|at| profile.kernel_name(dispatches[at]).len());
        let name = names.clone().sum::<usize>() / names.count().max(1);
        let rows = if self.layout == MetricLayout::Wide { 1 } else { self.templates.len() };
        let templates: usize = self.templates.iter().map(Template::typical_bytes).sum();
        templates + rows * (TYPICAL_NUMBER_BYTES + name)
    }

    pub fn typical_bytes(&self) -> usize {
        self.typical_group_bytes().saturating_mul(self.table.groups.len())
    }

    pub fn write(&self, file: &mut OutputFile, tags: &[Tag], parallelism: Parallelism) -> Result<()> {
        write_header(file, self.header.iter().cloned(), tags)?;
        let end = row_end(tags);
        let threads = parallelism.threads.min(MAX_THREADS);
        let affordable = BUFFERED_BYTES / threads / self.typical_group_bytes().max(1);
        let render = |batch: &MetricBatch, out: &mut Vec<u8>| {
            out.clear();
            (0..batch.groups()).for_each(|group| self.render_group(batch, group, &end, out));
        };
        let progress = progress_of(file, parallelism, self.table.groups.len());
        self.table.stream(threads, affordable, render, |bytes, groups| {
            progress.advance(groups as u64);
            file.write(bytes)
        })
    }

    fn render_group(&self, batch: &MetricBatch, group: usize, end: &[u8], out: &mut Vec<u8>) {
        let prefix = self.prefix(batch.members(group));
        if self.layout == MetricLayout::Wide {
            out.extend_from_slice(&prefix);
            self.templates.iter().for_each(|template| template.render(batch, group, out));
            return out.extend_from_slice(end);
        }
        let has_value = |template: &&Template| {
            template.needs.is_none_or(|output| !batch.value(template.metric, output, group).is_nan())
        };
        for template in self.templates.iter().filter(has_value) {
            out.extend_from_slice(&prefix);
            template.render(batch, group, out);
            out.extend_from_slice(end);
        }
    }

    /// The cells that say which group a row is about.
    fn prefix(&self, members: &[DispatchId]) -> Vec<u8> {
        let profile = self.table.view.profile;
        let first = members[0];
        let mut out = Vec::new();
        if let Some(kind) = self.grouping.label() {
            out.extend(cell::text(profile.label(first, kind).unwrap_or_default()));
            out.push(b',');
        }
        cell::push_integer(&mut out, (self.grouping == Grouping::Dispatch).then(|| profile.id(first)));
        out.push(b',');
        let gpu = profile.field(first, Field::Gpu);
        cell::push_integer(
            &mut out,
            gpu.filter(|_| members.iter().all(|&other| profile.field(other, Field::Gpu) == gpu)),
        );
        out.push(b',');
        if matches!(self.grouping, Grouping::Dispatch | Grouping::Kernel)
            || members.iter().all(|&other| profile.kernel_id(other) == profile.kernel_id(first))
        {
            out.extend_from_slice(&self.names[profile.name_id(first).index()]);
        } else if self.layout == MetricLayout::Tidy {
            out.push(b',');
        }
        if self.layout == MetricLayout::Tidy || self.layout == MetricLayout::Wide && self.grouping != Grouping::Dispatch
        {
            out.push(b',');
            cell::push_integer(&mut out, Some(members.len() as u64));
        }
        out
    }
}
