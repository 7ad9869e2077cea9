//! `NAME_metrics.csv`, with a row per group and metric or a row per group.
//!
//! All that is the same for every group is turned into bytes once, as a template.

use strum::{EnumString, VariantNames};

use super::atomic::Pending;
use super::{MAX_THREADS, cell, write_batches, write_header};
use crate::config::metric::{CellRole, Content, Metric};
use crate::formula::bind::Binding;
use crate::formula::evaluate::{Batch, Results, Scratch};
use crate::metrics::BoundMetric;
use crate::metrics::groups::{Grouping, Groups};
use crate::support::collections::IndexSet;
use crate::support::error::Result;
use crate::support::progress::Pace;
use crate::workload::Workload;
use crate::workload::launch::Field;
use crate::workload::view::View;

/// What all threads together may hold of rendered rows.
const BUFFERED_BYTES: usize = 24 << 20;
/// Beyond this many groups at once, their inputs no longer fit the CPU's cache.
const MAX_GROUPS_PER_BATCH: usize = 64;
const TYPICAL_NUMBER_BYTES: usize = 12;
const TRAILING: [&str; 4] = ["Metric_ID", "Table", "Note", "Description"];

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum MetricLayout {
    Rows,
    Wide,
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
}

impl Template {
    fn text(&mut self, text: &str) {
        self.fixed.push(b',');
        cell::push_text(&mut self.fixed, text);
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

    fn render(&self, bound: &BoundMetric, results: &Results, batch: Batch, group: usize, out: &mut Vec<u8>) {
        // Per dispatch, Avg, Min and Max are one number, which is cheaper to copy than to format.
        let (mut last_value, mut last_digits) = (f64::NAN, 0..0);
        let mut copied = 0;
        for (position, slot) in &self.slots {
            match self.fixed[copied..*position] {
                [comma] => out.push(comma),
                ref more => out.extend_from_slice(more),
            }
            copied = *position;
            match *slot {
                Slot::Value(output) => match results.get(output, group).0 {
                    value if value == last_value => out.extend_from_within(last_digits.clone()),
                    value => {
                        let start = out.len();
                        cell::push_number(out, value);
                        (last_value, last_digits) = (value, start..out.len());
                    }
                },
                Slot::Dispatches => cell::push_whole(out, Some(batch.group(group).len() as u64)),
                Slot::Note => bound.write_note(results, group, out),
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
    metrics: Vec<(BoundMetric<'a>, Template)>,
}

impl<'a> MetricsFile<'a> {
    /// The columns come from `selected`, so that they do not change with what a workload has.
    pub fn rows(selected: &[&Metric], bound: Vec<BoundMetric<'a>>, grouping: Grouping, describes: bool) -> Self {
        let columns: IndexSet<(&str, usize)> = selected.iter().flat_map(|metric| column_keys(metric)).collect();
        let mut file = Self::new(MetricLayout::Rows, grouping, &["Metric", "Channel"]);
        file.header.extend(columns.iter().map(|&(title, _)| {
            if TRAILING.contains(&title) || title == "Dispatches" { format!("{title} (2)") } else { title.to_owned() }
        }));
        file.header.extend((grouping != Grouping::Dispatch).then(|| "Dispatches".to_owned()));
        file.header.extend(TRAILING[..3 + usize::from(describes)].iter().map(ToString::to_string));
        for bound in bound {
            let (metric, mut template) = (bound.metric, Template::default());
            template.text(if metric.name_is_channel { "" } else { &metric.name });
            match metric.channel {
                Some(channel) => template.text(&channel.to_string()),
                None => template.text(if metric.name_is_channel { &metric.name } else { "" }),
            }
            let own = column_keys(metric);
            for column in &columns {
                match own.iter().position(|key| key == column) {
                    Some(index) => template.cell(&bound, index),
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
            file.metrics.push((bound, template));
        }
        file
    }

    pub fn wide(bound: Vec<BoundMetric<'a>>, grouping: Grouping) -> Self {
        let mut file =
            Self::new(MetricLayout::Wide, grouping, if grouping == Grouping::Dispatch { &[] } else { &["Dispatches"] });
        for bound in bound {
            let (metric, mut template) = (bound.metric, Template::default());
            for (index, cell) in metric.cells.iter().enumerate() {
                if matches!(cell.role, CellRole::Value | CellRole::PercentOfPeak) {
                    file.header.push(format!("{} {} [{}]", metric.id, metric.name, cell.title));
                    template.cell(&bound, index);
                }
            }
            file.metrics.push((bound, template));
        }
        file
    }

    fn new(layout: MetricLayout, grouping: Grouping, more_columns: &[&str]) -> Self {
        let header =
            ["Dispatch_ID", "GPU_ID", "Kernel_Name"].iter().chain(more_columns).map(ToString::to_string).collect();
        Self { layout, grouping, header, metrics: Vec::new() }
    }

    /// About how many bytes a group of `dispatches` takes.
    pub fn typical_group_bytes(&self, workload: &Workload, dispatches: &[u32]) -> usize {
        let names: usize = dispatches.iter().map(|&dispatch| workload.kernel_name(dispatch).len()).sum();
        let rows = if self.layout == MetricLayout::Rows { self.metrics.len() } else { 1 };
        let templates: usize = self.metrics.iter().map(|(_, template)| template.typical_bytes()).sum();
        templates + rows * (TYPICAL_NUMBER_BYTES + names / dispatches.len().max(1))
    }

    pub fn write(&self, file: &mut Pending, view: View, groups: &Groups, group_bytes: usize, pace: Pace) -> Result<()> {
        write_header(file, self.header.iter().cloned())?;
        let affordable = BUFFERED_BYTES / pace.threads.min(MAX_THREADS) / group_bytes.max(1);
        let batches = groups.batches(affordable.clamp(1, MAX_GROUPS_PER_BATCH));
        write_batches(file, pace, &batches, |&batch, (scratch, results): &mut (Scratch, Vec<Results>), out| {
            results.resize_with(self.metrics.len(), Results::default);
            for ((bound, _), results) in self.metrics.iter().zip(results.iter_mut()) {
                bound.program.run(view, batch, scratch, results);
            }
            for group in 0..batch.groups() {
                self.render_group(view.workload, batch, group, results, out);
            }
        })
    }

    fn render_group(&self, workload: &Workload, batch: Batch, group: usize, results: &[Results], out: &mut Vec<u8>) {
        let prefix = self.prefix(workload, batch.group(group));
        let is_wide = self.layout == MetricLayout::Wide;
        if is_wide {
            out.extend_from_slice(&prefix);
        }
        for ((bound, template), results) in self.metrics.iter().zip(results) {
            if is_wide {
                template.render(bound, results, batch, group, out);
            } else {
                out.extend_from_slice(&prefix);
                template.render(bound, results, batch, group, out);
                out.push(b'\n');
            }
        }
        if is_wide {
            out.push(b'\n');
        }
    }

    /// The cells that say which group a row is about.
    fn prefix(&self, workload: &Workload, members: &[u32]) -> Vec<u8> {
        let (first, mut out) = (workload.setup(members[0]), Vec::new());
        let mut setups = members.iter().map(|&dispatch| workload.setup(dispatch));
        cell::push_whole(&mut out, (self.grouping == Grouping::Dispatch).then(|| workload.id(members[0])));
        out.push(b',');
        let gpu = first.get(Field::Gpu);
        cell::push_whole(&mut out, gpu.filter(|_| setups.clone().all(|setup| setup.get(Field::Gpu) == gpu)));
        out.push(b',');
        if setups.all(|setup| setup.kernel == first.kernel) {
            cell::push_text(&mut out, workload.kernel_name(members[0]));
        }
        if self.layout == MetricLayout::Wide && self.grouping != Grouping::Dispatch {
            out.push(b',');
            cell::push_whole(&mut out, Some(members.len() as u64));
        }
        out
    }
}

/// Each cell's title, and how many cells before it have the same.
fn column_keys(metric: &Metric) -> Vec<(&str, usize)> {
    let titles: Vec<&str> = metric.cells.iter().map(|cell| cell.title.as_str()).collect();
    let key =
        |(index, &title): (usize, &'_ &'_ str)| titles[..index].iter().filter(|&&earlier| earlier == title).count();
    titles.iter().copied().zip(titles.iter().enumerate().map(key)).collect()
}
