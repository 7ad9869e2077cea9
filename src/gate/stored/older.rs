//! Converts versions 1 to 3, which have the values of each rule apart. Each rule becomes a table of its own.
//!
//! All have the statistics of each subject. Version 2 adds samples by GPU and shape. Version 3 has devices, and the
//! mean of each shape without its slowest tenth.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use crate::compare::run::{Device, Filters, Run};
use crate::compare::table::{Column, Detail, Each, MedianKey, Medians, Patterns, Row, Shape, TOGETHER, Table};
use crate::compare::times::{MIN_TO_CAP, Times};
use crate::compare::values::{Summary, Values};
use crate::formula::ast::{DURATION, Formula};
use crate::formula::quantity::Kind;
use crate::gate::stored::gpu::StoredGpu;
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, HashSet};

/// What the default rules of version 3 left out.
const COLLECTIVES: &str = "(?i)nccl|rccl";
const OLD_STEPS: &str = "The baseline's step time is that of the CPU, and cannot be compared. It is left out until you store the baseline again.";

#[derive(Deserialize)]
struct File {
    filters: Filters,
    runs: Vec<StoredRun>,
}

/// A file of version 1 or 2 is one such run, without devices.
#[derive(Deserialize)]
struct StoredRun {
    gpu: StoredGpu,
    has_counters: Option<bool>,
    distrust: Option<String>,
    #[serde(default)]
    devices: Vec<StoredDevice>,
    rules: Vec<StoredRule>,
}

/// With every kernel, whatever the rules: its fingerprint, its dispatches and their trimmed time.
#[derive(Deserialize)]
struct StoredDevice {
    #[serde(flatten)]
    device: Device,
    kernels: Vec<(u64, NonZeroU32, f64)>,
    collectives: Vec<(u64, NonZeroU32, f64)>,
}

#[derive(Deserialize)]
struct StoredRule {
    subject: String,
    formula: String,
    skip: usize,
    #[serde(flatten)]
    patterns: Patterns,
    by: Option<Each>,
    /// For a total, the patterns of `--kernel`.
    together: Option<Vec<String>>,
    /// An operator or a range stands in the place of a kernel.
    kernels: BTreeMap<String, StoredSubject>,
}

#[derive(Deserialize)]
struct StoredSubject {
    dispatches: u32,
    incomplete: u32,
    problem: Option<String>,
    statistics: Option<Statistics>,
    durations_ns: Option<Statistics>,
    #[serde(default)]
    groups: Vec<StoredGroup>,
    #[serde(default)]
    devices: Vec<StoredPart>,
}

impl StoredSubject {
    /// Those of an only device are stored once, as the subject's.
    fn statistics_on(&self, part: &StoredPart) -> Option<Statistics> {
        if self.devices.len() == 1 { self.statistics } else { part.statistics }
    }
}

#[derive(Clone, Copy, Deserialize)]
struct Statistics {
    median: f64,
    min: f64,
    max: f64,
    sum: f64,
}

/// Of version 2.
#[derive(Deserialize)]
struct StoredGroup {
    /// Its place among the run's GPUs.
    gpu: u16,
    /// `None` for the leftover of several shapes.
    shape: Option<[Option<u64>; 2]>,
    launches: NonZeroU32,
    incomplete: u32,
    /// The total and the median.
    time_ns: Option<[f64; 2]>,
    sample: Option<StoredSample>,
}

#[derive(Deserialize)]
struct StoredSample {
    mean: f64,
    /// Up to 256, from all along the run. One stands for all, if they are equal.
    values: Vec<f64>,
}

/// Of version 3.
#[derive(Deserialize)]
struct StoredPart {
    device: usize,
    statistics: Option<Statistics>,
    shapes: Vec<StoredShape>,
}

#[derive(Clone, Copy, Deserialize)]
struct StoredShape {
    /// In a total, the kernel's fingerprint.
    kernel: Option<u64>,
    grid: Option<u64>,
    workgroup: Option<u64>,
    dispatches: NonZeroU32,
    ns: f64,
    /// The trimmed mean.
    value: Option<f64>,
}

/// `None` if the file does not fit its version.
pub fn read(source: &str, version: u64) -> serde_json::Result<Option<Vec<Run>>> {
    if version < 3 {
        return Ok(Some(vec![convert(serde_json::from_str(source)?, None)]));
    }
    let File { filters, runs } = serde_json::from_str(source)?;
    let is_placed = |subject: &StoredSubject| subject.statistics.is_none() || !subject.devices.is_empty();
    let is_whole = |run: &StoredRun| {
        run.has_counters.is_some()
            && !run.devices.is_empty()
            && run.rules.iter().flat_map(|rule| rule.kernels.values()).all(is_placed)
    };
    Ok(runs.iter().all(is_whole).then(|| runs.into_iter().map(|run| convert(run, Some(filters.clone()))).collect()))
}

fn convert(stored: StoredRun, mut filters: Option<Filters>) -> Run {
    let (steps, rules): (Vec<&StoredRule>, Vec<_>) = stored.rules.iter().partition(|rule| rule.by == Some(Each::Step));
    let by_kernel = rules.iter().filter(|rule| rule.together.is_none()).flat_map(|rule| rule.kernels.keys());
    let names: HashMap<u64, Kernel> =
        by_kernel.map(|name| Kernel::new(name)).map(|kernel| (kernel.fingerprint(), kernel)).collect();
    let tables: Vec<Table> = rules.iter().flat_map(|rule| Converter::new(rule, &names).tables()).collect();

    let mut devices = Vec::from_iter(stored.devices.iter().map(|stored| stored.device));
    if filters.is_none() {
        // Versions 1 and 2 have only the places of their GPUs, and the filter of a total.
        let gpus = tables.iter().flat_map(|table| &table.rows).map(|row| row.device as u64 + 1).max().unwrap_or(0);
        devices.extend((0..gpus).map(|gpu| Device { gpu_id: Some(gpu), ..Device::default() }));
        let kernels = rules.iter().find_map(|rule| rule.together.clone()).filter(|kernels| !kernels.is_empty());
        filters = kernels.map(|kernels| Filters { kernel: kernels.into_iter().collect(), ..Filters::default() });
    }
    Run {
        gpu: stored.gpu.into(),
        has_counters: stored.has_counters,
        filters,
        invalid_reason: stored.distrust,
        lost_graph_launches: 0,
        notes: if steps.is_empty() { Vec::new() } else { vec![OLD_STEPS.to_owned()] },
        devices,
        tables: [whole_run(&stored.devices, &tables, &names)].into_iter().chain(tables).collect(),
    }
}

/// The table of all kernels. It has the shapes and plain times of those that a rule on time read, and else trimmed times.
fn whole_run(devices: &[StoredDevice], tables: &[Table], names: &HashMap<u64, Kernel>) -> Table {
    let mut whole = Table { detail: Detail::Shapes, ..Table::default() };
    let mut known = HashSet::default();
    let is_of_times = |table: &&Table| {
        table.detail == Detail::Shapes && table.skip == 0 && table.only_for.is_none() && !table.covers.is_empty()
    };
    for table in tables.iter().filter(is_of_times) {
        let rows = Vec::from_iter(
            table.rows.iter().filter(|row| !known.contains(&(row.device, row.kernel.fingerprint()))).cloned(),
        );
        known.extend(rows.iter().map(|row| (row.device, row.kernel.fingerprint())));
        whole.rows.extend(rows);
        let with_collectives = |patterns: &Patterns| Patterns {
            exclude: patterns.exclude.clone().filter(|exclude| exclude != COLLECTIVES),
            ..patterns.clone()
        };
        whole.covers.extend(table.covers.iter().map(with_collectives));
    }
    for (device, stored) in devices.iter().enumerate() {
        for (kernels, is_collective) in [(&stored.kernels, false), (&stored.collectives, true)] {
            for &(fingerprint, dispatches, ns) in
                kernels.iter().filter(|(kernel, ..)| !known.contains(&(device, *kernel)))
            {
                let kernel =
                    names.get(&fingerprint).cloned().unwrap_or_else(|| Kernel::unnamed(fingerprint, is_collective));
                let dispatches = dispatches.get() as usize;
                whole.rows.push(Row::new(device, kernel, Shape::default(), dispatches, even(dispatches, ns)));
            }
        }
    }
    whole
}

/// The times of dispatches that were all as slow.
fn even(count: usize, sum: f64) -> Times {
    let mean = sum / count as f64;
    if sum > 0.0 { Times { count, sum, fastest: mean, slowest: mean, second_slowest: mean } } else { Times::default() }
}

/// What capping takes off a sum. No older version has the second slowest dispatch, so this is an estimate.
///
/// `mean` is the trimmed mean of the slowest shape, and `trimmed_off` is all that trimming took. What the slowest
/// dispatch does not explain of that may be the second slowest's. So may twice the distance of the fastest from the mean.
fn cap(statistics: Statistics, count: usize, mean: f64, trimmed_off: f64) -> f64 {
    if count < MIN_TO_CAP {
        return 0.0;
    }
    let of_slowest = (statistics.max - mean).max(0.0);
    let of_second = (trimmed_off - of_slowest).max(0.0) + (count - 2).min(2) as f64 * (mean - statistics.min).max(0.0);
    (of_slowest - of_second).max(0.0)
}

/// What capping adds to a sum of rates, whose one-off is the lowest. `mean` is that of the lowest shape.
fn low_cap(Statistics { median, min, max, sum }: Statistics, count: usize, mean: f64, trimmed_off: f64) -> f64 {
    cap(Statistics { median: -median, min: -max, max: -min, sum: -sum }, count, -mean, -trimmed_off)
}

/// Makes the tables of one rule.
struct Converter<'a> {
    rule: &'a StoredRule,
    names: &'a HashMap<u64, Kernel>,
    each: Each,
    kind: Kind,
    /// For a time, what one nanosecond is in its unit.
    factor: f64,
}

impl<'a> Converter<'a> {
    fn new(rule: &'a StoredRule, names: &'a HashMap<u64, Kernel>) -> Self {
        let formula = Formula::parse(&rule.formula).ok();
        // A file need not have `by` where `together` says it.
        let each = match rule.by.unwrap_or(Each::Kernel) {
            Each::Kernel if rule.together.is_some() => Each::Together,
            each => each,
        };
        let factor = formula.as_ref().map_or(1.0, Formula::factor);
        Self { rule, names, each, kind: formula.map(|formula| formula.kind()).unwrap_or_default(), factor }
    }

    /// The one that compares best comes first.
    fn tables(&self) -> Vec<Table> {
        let subjects = || self.rule.kernels.values();
        let details: &[Detail] = if subjects().any(|subject| !subject.devices.is_empty()) {
            let has_shapes = subjects()
                .flat_map(|subject| &subject.devices)
                .flat_map(|part| &part.shapes)
                .all(|shape| shape.kernel.is_some());
            match self.each {
                Each::Kernel => &[Detail::Shapes],
                // What trimming took from each shape of a total is not known, so both sides cap only its slowest dispatch.
                _ if has_shapes && self.kind == Kind::Duration => &[Detail::Devices, Detail::Shapes],
                _ if has_shapes => &[Detail::Shapes],
                _ => &[Detail::Devices],
            }
        } else if self.each == Each::Kernel && subjects().any(|subject| !subject.groups.is_empty()) {
            &[Detail::Gpus, Detail::Whole]
        } else {
            &[Detail::Whole]
        };
        details.iter().map(|&detail| self.table(detail)).collect()
    }

    fn table(&self, detail: Detail) -> Table {
        let rule = self.rule;
        let mut rows = Vec::new();
        let mut values = Vec::new();
        let mut medians = Medians::new();
        for (name, subject) in rule.kernels.iter().filter(|(_, subject)| subject.dispatches > 0) {
            let kernel = Kernel::new(if self.each == Each::Kernel { name } else { TOGETHER });
            for (mut row, summary) in self.subject_rows(&kernel, subject, detail) {
                row.operator = (self.each == Each::Operator).then(|| name.as_str().into());
                row.range = (self.each == Each::Range).then(|| name.as_str().into());
                rows.push(row);
                values.push(Some(Values { summary, why_blank: subject.problem.clone(), ..Values::default() }));
            }
            let by_device = subject.devices.iter().map(|part| (Some(part.device), subject.statistics_on(part)));
            let all = by_device.chain([(None, subject.statistics)]);
            let known = all.filter_map(|(device, statistics)| Some((device, statistics?.median / self.factor)));
            let name = if self.each == Each::Kernel { kernel.identity() } else { name };
            medians.insert(name.to_owned(), known.collect());
        }

        let covers = vec![rule.patterns.clone()];
        let is_time = self.kind == Kind::Duration;
        let column =
            Column { quantity: rule.subject.clone(), formula: rule.formula.clone(), covers: covers.clone(), values };
        let patterns = if self.each == Each::Kernel { Patterns::default() } else { rule.patterns.clone() };
        let median_key =
            MedianKey { formula: if is_time { DURATION } else { &rule.formula }.to_owned(), each: self.each, patterns };
        Table {
            skip: rule.skip,
            detail,
            covers: if is_time { covers } else { Vec::new() },
            only_for: (self.each != Each::Kernel).then(|| (self.each, rule.patterns.clone())),
            rows,
            columns: if is_time { Vec::new() } else { vec![column] },
            medians: BTreeMap::from([(median_key, medians)]),
            ..Table::default()
        }
    }

    fn subject_rows(&self, kernel: &Kernel, subject: &StoredSubject, detail: Detail) -> Vec<(Row, Summary)> {
        let mut rows = match detail {
            Detail::Gpus => return subject.groups.iter().map(|group| self.group_row(kernel, group)).collect(),
            Detail::Whole => {
                let ns = subject.durations_ns.map_or(0.0, |times| times.sum);
                vec![self.merged_row(0, kernel, subject.dispatches as usize, ns, subject.statistics)]
            }
            _ => {
                let of_part = |part| self.part_rows(kernel, part, subject.statistics_on(part), detail);
                subject.devices.iter().flat_map(of_part).collect()
            }
        };
        // The file does not say which dispatches lack a value, so the largest row takes those that no other has.
        let blank = rows.iter().map(|(row, summary)| row.dispatches - summary.count).sum();
        if let Some((_, largest)) = rows.iter_mut().max_by_key(|(_, summary)| summary.count) {
            largest.count = largest.count.saturating_sub((subject.incomplete as usize).saturating_sub(blank));
        }
        rows
    }

    /// `summary` is of the values, in the rule's unit. `cap` is what capping takes off their sum.
    fn row(&self, mut row: Row, summary: Summary, cap: f64) -> (Row, Summary) {
        let typical =
            if self.kind == Kind::Count { summary.typical } else { summary.typical - cap / summary.count as f64 };
        if self.kind == Kind::Duration {
            let [sum, fastest, slowest, cap] =
                [summary.sum, summary.min, summary.max.min(summary.sum), cap].map(|value| value / self.factor);
            row.times = Times { count: summary.count, sum, fastest, slowest, second_slowest: (slowest - cap).max(0.0) };
        }
        (row, Summary { typical, ..summary })
    }

    /// One row for all dispatches of a subject.
    fn merged_row(
        &self,
        device: usize,
        kernel: &Kernel,
        count: usize,
        ns: f64,
        statistics: Option<Statistics>,
    ) -> (Row, Summary) {
        let row = Row::new(device, kernel.clone(), Shape::default(), count, even(count, ns));
        let Some(statistics @ Statistics { sum, min, max, .. }) = statistics else {
            return self.row(row, Summary::default(), 0.0);
        };
        let others = (sum - max) / (count.max(2) - 1) as f64;
        self.row(
            row,
            Summary { count, sum, min, max, typical: sum / count as f64 },
            cap(statistics, count, others, max - others),
        )
    }

    /// The trimmed shapes are scaled to the plain sum of their device, less the cap, which the slowest shape carries.
    fn part_rows(
        &self,
        kernel: &Kernel,
        part: &StoredPart,
        statistics: Option<Statistics>,
        detail: Detail,
    ) -> Vec<(Row, Summary)> {
        let count = |shape: &StoredShape| shape.dispatches.get() as usize;
        if detail == Detail::Devices {
            let dispatches = part.shapes.iter().map(count).sum();
            let ns = part.shapes.iter().map(|shape| shape.ns).sum();
            return vec![self.merged_row(part.device, kernel, dispatches, ns, statistics)];
        }
        let valued = || part.shapes.iter().enumerate().filter_map(|(at, shape)| Some((at, count(shape), shape.value?)));
        let trimmed_sum: f64 = valued().map(|(_, count, mean)| count as f64 * mean).sum();
        let slowest = valued().max_by(|a, b| a.2.total_cmp(&b.2));
        let is_trimmed = self.kind != Kind::Count && trimmed_sum > 0.0 && valued().count() == part.shapes.len();
        let (scale, cap) = match statistics.zip(slowest).filter(|_| is_trimmed) {
            Some((statistics, (_, count, mean))) => {
                let trimmed_off = statistics.sum - trimmed_sum;
                let lowest = valued().min_by(|a, b| a.2.total_cmp(&b.2)).filter(|_| self.kind == Kind::Timed);
                let raised = lowest.map_or(0.0, |(_, count, mean)| low_cap(statistics, count, mean, trimmed_off));
                let cap = cap(statistics, count, mean, trimmed_off) - raised;
                ((statistics.sum - cap) / trimmed_sum, cap)
            }
            None => (1.0, 0.0),
        };
        let row = |(at, shape): (usize, &StoredShape)| {
            let own =
                shape.kernel.map(|own| self.names.get(&own).cloned().unwrap_or_else(|| Kernel::unnamed(own, false)));
            let sizes = Shape { grid: shape.grid, workgroup: shape.workgroup };
            let row = Row::new(
                part.device,
                own.unwrap_or_else(|| kernel.clone()),
                sizes,
                count(shape),
                even(count(shape), shape.ns),
            );
            let Some((mean, statistics)) = shape.value.zip(statistics) else {
                return self.row(row, Summary::default(), 0.0);
            };
            let is_slowest = slowest.is_some_and(|(slowest, ..)| slowest == at);
            let cap = if is_slowest { cap } else { 0.0 };
            let sum = scale * mean * count(shape) as f64 + cap;
            let max = if is_slowest || self.kind != Kind::Duration {
                statistics.max
            } else {
                (scale * mean).min(statistics.max - cap)
            };
            self.row(
                row,
                Summary { count: count(shape), sum, min: statistics.min, max, typical: sum / count(shape) as f64 },
                cap,
            )
        };
        part.shapes.iter().enumerate().map(row).collect()
    }

    fn group_row(&self, kernel: &Kernel, group: &StoredGroup) -> (Row, Summary) {
        let [grid, workgroup] = group.shape.unwrap_or_default();
        let dispatches = group.launches.get() as usize;
        let ns = group.time_ns.map_or(0.0, |[_, median]| median * dispatches as f64);
        let row =
            Row::new(group.gpu.into(), kernel.clone(), Shape { grid, workgroup }, dispatches, even(dispatches, ns));
        let count = dispatches.saturating_sub(group.incomplete as usize);
        let Some(StoredSample { mean, values }) = group.sample.as_ref().filter(|_| count > 0) else {
            return self.row(row, Summary::default(), 0.0);
        };
        let sample = Times::of(values.iter().copied());
        // Capping the leftover would take from its largest shape, and not from its slowest dispatch.
        let cap = match self.kind {
            _ if group.shape.is_none() => 0.0,
            Kind::Duration => sample.sum - sample.capped_sum(),
            kind => sample.sum - Summary::of(values, values, kind).typical * values.len() as f64,
        };
        self.row(
            row,
            Summary { count, sum: mean * count as f64, min: sample.fastest, max: sample.slowest, typical: *mean },
            cap,
        )
    }
}
