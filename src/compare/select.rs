//! Picks the rows that a rule is about, and groups them by subject, device and shape.

use std::borrow::Cow;

use regex::Regex;

use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::steps::{CommonSteps, StepCounts};
use crate::compare::table::{Detail, Each, MedianKey, Medians, Patterns, Row, Shape, TOGETHER, Table, Text};
use crate::compare::times::{Times, Work};
use crate::profile::annotations::RANGE_SEPARATOR;
use crate::profile::kernel::Kernel;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, IndexMap};

/// Without names, a shape that ran less often in the baseline is no case, and only prepares the benchmark.
pub const MIN_CALLS: usize = 3;

/// What a result is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Subject {
    Kernel(Kernel),
    Shape(CellKey),
    Together,
    Operator(Text),
    Range(Text),
    StepKind(Text),
    Step(Text),
    SmallKernels,
    /// The kernels and shapes that only one side has.
    Unmatched,
    /// The plain sum, in which no dispatch is capped.
    SlowDispatches,
    NoKernel,
}

impl Subject {
    pub fn kernel(&self) -> Option<&Kernel> {
        match self {
            Self::Kernel(kernel) | Self::Shape(CellKey { kernel, .. }) => Some(kernel),
            _ => None,
        }
    }

    /// `None` also for steps that name no kind.
    pub fn step_kind(&self) -> Option<&str> {
        let kind = match self {
            Self::Step(kind) | Self::StepKind(kind) => Some(kind),
            Self::Shape(key) => key.step.as_ref(),
            _ => None,
        };
        kind.map(|kind| &**kind).filter(|kind| !kind.is_empty())
    }

    /// Baselines store it, and CI servers follow a test by it. So it must be the same in every run and every release.
    pub fn lasting_name(&self) -> Cow<'_, str> {
        let with_kind = |name: String, kind: &str| if kind.is_empty() { name } else { format!("{name} {kind}") }.into();
        match self {
            Self::Kernel(kernel) => kernel.identity().into(),
            Self::Shape(CellKey { kernel, step, shape }) => {
                with_kind(format!("{} {shape}", kernel.identity()), step.as_deref().unwrap_or_default())
            }
            Self::Together => TOGETHER.into(),
            Self::Operator(name) | Self::Range(name) => (**name).into(),
            Self::Step(kind) | Self::StepKind(kind) => with_kind("(step)".into(), kind),
            Self::SmallKernels => "(small kernels)".into(),
            Self::Unmatched => "(added and removed)".into(),
            Self::SlowDispatches => "(with slowest dispatches)".into(),
            Self::NoKernel => "(no kernel)".into(),
        }
    }
}

/// Which dispatches are compared, and which of them as one.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    pub kernel: Option<Regex>,
    pub exclude: Option<Regex>,
    pub operator: Option<Regex>,
    pub range: Option<Regex>,
    pub each: Each,
    /// Whether the kernels that torch.compile generated are the same whatever their last number.
    pub merges_generated: bool,
}

impl Selector {
    pub fn patterns(&self) -> Patterns {
        let text = |pattern: &Option<Regex>| pattern.as_ref().map(ToString::to_string);
        Patterns {
            kernel: text(&self.kernel),
            exclude: text(&self.exclude),
            operator: text(&self.operator),
            range: text(&self.range),
        }
    }

    pub fn covers(&self, kernel: &Kernel) -> bool {
        self.kernel.as_ref().is_none_or(|pattern| !kernel.is_unnamed() && kernel.matches(pattern))
            && self.exclude.as_ref().is_none_or(|pattern| !kernel.matches(pattern))
    }

    pub fn needs_ranges(&self) -> bool {
        self.range.is_some() || self.each == Each::Case
    }

    pub fn median_key(&self, formula: &str) -> MedianKey {
        let is_of_kernels = self.each == Each::Kernel && self.operator.is_none() && self.range.is_none();
        let patterns = if is_of_kernels { Patterns::default() } else { self.patterns() };
        MedianKey { formula: formula.to_owned(), each: self.each, patterns }
    }

    /// The outermost range of the path that matches. It stands for the ranges inside it too.
    fn matching_range<'p>(pattern: &Regex, path: &'p str) -> Option<&'p str> {
        let ends = path.match_indices(RANGE_SEPARATOR).map(|(end, _)| end).chain([path.len()]);
        ends.map(|end| &path[..end]).find(|outer| pattern.is_match(outer))
    }

    /// `None` if `operator` or `range` leaves the row out, or if it lacks the label that makes a subject.
    fn subject(&self, row: &Row, key: &CellKey, has_named_cases: bool) -> Option<Subject> {
        if let Some(pattern) = &self.operator {
            row.operator.as_ref().filter(|operator| pattern.is_match(operator))?;
        }
        let range = match &self.range {
            Some(pattern) => Some(Self::matching_range(pattern, row.range.as_ref()?)?),
            None => None,
        };
        Some(match self.each {
            Each::Kernel => Subject::Kernel(key.kernel.clone()),
            Each::Case if has_named_cases => Subject::Range(row.range.clone()?),
            Each::Shape | Each::Case => Subject::Shape(key.clone()),
            Each::Together => Subject::Together,
            Each::Operator => Subject::Operator(row.operator.clone()?),
            Each::Range => Subject::Range(range?.into()),
            Each::StepKind => Subject::StepKind(row.step.clone()?),
            Each::Step => Subject::Step(row.step.clone()?),
        })
    }
}

/// The dispatches of one cell are alike, so its slowest one can be capped.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellKey {
    pub kernel: Kernel,
    pub step: Option<Text>,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub struct Cell {
    pub key: CellKey,
    pub dispatches: usize,
    /// What its work is multiplied by to make up for another number of steps.
    pub scale: f64,
    pub times: Times,
    /// Their positions in the table.
    pub rows: Vec<usize>,
}

impl Cell {
    pub fn work(&self) -> Work {
        self.times.work_of(self.scale * self.dispatches as f64)
    }
}

/// One subject on one device.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// Where several devices count as one, the first of them.
    pub device: usize,
    /// Sorted by their keys.
    pub cells: Vec<Cell>,
    /// How often a case's range was entered, or how many steps a kind has.
    pub entries: f64,
    /// Whether it has the dispatches of several processes.
    pub is_merged: bool,
    pub median: Option<f64>,
}

impl Part {
    pub fn work(&self) -> Work {
        self.cells.iter().map(Cell::work).sum()
    }

    pub fn cell(&self, key: &CellKey) -> Option<&Cell> {
        Some(&self.cells[self.cells.binary_search_by(|cell| cell.key.cmp(key)).ok()?])
    }

    /// The work of each kernel, in the order of the cells.
    pub fn by_kernel(&self) -> impl Iterator<Item = (&Kernel, Work)> {
        let kernels = self.cells.chunk_by(|a, b| a.key.kernel == b.key.kernel);
        kernels.map(|cells| (&cells[0].key.kernel, cells.iter().map(Cell::work).sum()))
    }
}

/// One subject in one run.
#[derive(Debug, Clone, Default)]
pub struct Group {
    pub parts: Vec<Part>,
    /// Over all devices.
    pub median: Option<f64>,
}

impl Group {
    pub fn cells(&self) -> impl Iterator<Item = &Cell> + Clone {
        self.parts.iter().flat_map(|part| &part.cells)
    }

    pub fn dispatches(&self) -> usize {
        self.cells().map(|cell| cell.dispatches).sum()
    }
}

/// A run as one comparison sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub run: &'a Run,
    pub table: &'a Table,
    /// That of the coarsest table in the comparison.
    pub detail: Detail,
    /// Whether the same kernel and shape in two kinds of step are two cells.
    pub keeps_kinds: bool,
    /// With them, the other kinds of step are left out, and the work of these is scaled.
    pub steps: Option<&'a CommonSteps>,
    /// The kernels that go by the name that they have in the new run.
    pub renamed: &'a [Sides<Kernel>],
    pub has_named_cases: bool,
    pub medians: Option<&'a Medians>,
}

pub struct Selection<'a> {
    pub view: View<'a>,
    /// The table's rows, or its steps.
    pub rows: &'a [Row],
    /// In the order of their first dispatch.
    pub groups: IndexMap<Subject, Group>,
}

impl Selection<'_> {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.groups.values().flat_map(|group| &group.parts)
    }
}

impl<'a> View<'a> {
    /// The table as it is.
    pub fn of(run: &'a Run, table: &'a Table) -> Self {
        Self {
            run,
            table,
            detail: table.detail,
            keeps_kinds: false,
            steps: None,
            renamed: &[],
            has_named_cases: table.has_ranges(),
            medians: None,
        }
    }

    /// Compared step for step, if all runs have steps.
    pub fn by_steps(self, steps: Option<&'a CommonSteps>) -> Self {
        Self { steps, keeps_kinds: steps.is_some(), ..self }
    }

    pub fn rows(self, selector: &Selector) -> &'a [Row] {
        if selector.each == Each::Step { &self.table.steps } else { &self.table.rows }
    }

    pub fn select(self, selector: &Selector) -> Selection<'a> {
        let rows = self.rows(selector);
        let step_counts = StepCounts::of(self.run);
        let merged_into = self.merged_devices(selector.each);
        let mut names = HashMap::<&Kernel, Option<Kernel>>::with_capacity_and_hasher(rows.len(), Default::default());
        let mut found = IndexMap::<Subject, Vec<(usize, Cell)>>::default();
        for (position, row) in rows.iter().enumerate() {
            let Some(kernel) = names.entry(&row.kernel).or_insert_with(|| self.name(&row.kernel, selector)) else {
                continue;
            };
            let Some(scale) = self.steps.map_or(Some(1.0), |steps| steps.scale(&step_counts, row)) else { continue };
            let key = self.cell_key(kernel.clone(), row);
            let subject = match &self.table.only_for {
                Some((Each::Together, _)) => Some(Subject::Together),
                Some((Each::Operator, _)) => row.operator.clone().map(Subject::Operator),
                _ => selector.subject(row, &key, self.has_named_cases),
            };
            if let Some(subject) = subject {
                let cell = Cell { key, dispatches: row.dispatches, scale, times: row.times, rows: vec![position] };
                found.entry(subject).or_insert_with(room_for_one).push((merged_into[row.device], cell));
            }
        }
        let group = |(subject, cells): (Subject, Vec<(usize, Cell)>)| {
            let group = self.group(&subject, cells, rows, &step_counts);
            (subject, group)
        };
        Selection { view: self, rows, groups: found.into_iter().map(group).collect() }
    }

    fn cell_key(&self, kernel: Kernel, row: &Row) -> CellKey {
        if !self.detail.has_shapes() {
            return CellKey { kernel, step: None, shape: Shape::default() };
        }
        CellKey { kernel, step: if self.keeps_kinds { row.step.clone() } else { None }, shape: row.shape }
    }

    /// What a kernel is called in the comparison. `None` if it has no part in it.
    fn name(&self, kernel: &Kernel, selector: &Selector) -> Option<Kernel> {
        let name = if selector.merges_generated { kernel.without_number() } else { kernel.clone() };
        if let Some(pair) = self.renamed.iter().find(|pair| pair.old == name) {
            return Some(pair.new.clone());
        }
        let is_replaced = self.renamed.iter().any(|pair| pair.new == name);
        if is_replaced || self.table.only_for.is_none() && !selector.covers(kernel) {
            return None;
        }
        Some(if selector.each.is_total() && !self.detail.has_shapes() { Kernel::new(TOGETHER) } else { name })
    }

    /// For each device, the first of those that count as one with it.
    fn merged_devices(&self, each: Each) -> Vec<usize> {
        let devices = &self.run.devices;
        let mut firsts = HashMap::default();
        let mut merged: Vec<usize> = (0..devices.len())
            .map(|at| match self.detail {
                Detail::Whole => 0,
                Detail::Gpus => *firsts.entry((devices[at].rank, devices[at].gpu_id)).or_insert(at),
                _ if each == Each::Case => devices[at].follows.unwrap_or(at),
                _ => at,
            })
            .collect();
        // The processes of a suite follow each other in a chain. Each round halves the way to its start.
        for _ in 0..=devices.len().max(1).ilog2() {
            merged = merged.iter().map(|&earlier| merged[earlier]).collect();
        }
        merged
    }

    /// Each of `cells` comes with its device.
    fn group(&self, subject: &Subject, cells: Vec<(usize, Cell)>, rows: &[Row], steps: &StepCounts) -> Group {
        let former = subject.kernel().and_then(|kernel| self.renamed.iter().find(|pair| pair.new == *kernel));
        let medians = self.medians.and_then(|medians| match former {
            Some(pair) => medians.get(pair.old.identity()),
            None => medians.get(&*subject.lasting_name()),
        });
        let median = |device| medians?.iter().find(|(known, _)| *known == device).map(|(_, median)| *median);
        let mut parts = parts_of(cells);
        for part in &mut parts {
            let own = rows[part.cells[0].rows[0]].device;
            part.is_merged = part.cells.iter().flat_map(|cell| &cell.rows).any(|&row| rows[row].device != own);
            part.median = match self.detail {
                Detail::Whole => median(None),
                _ if part.is_merged => None,
                _ => median(Some(own)),
            };
            part.entries = match subject {
                Subject::Range(range) => self.table.entries.get(&(own, range.clone())).copied().unwrap_or(0) as f64,
                Subject::StepKind(kind) => steps.get(own, kind) as f64 * part.cells[0].scale,
                _ => 0.0,
            };
        }
        Group { parts, median: median(None) }
    }
}

/// One part for each device, in which the cells of one key are added up.
fn parts_of(mut cells: Vec<(usize, Cell)>) -> Vec<Part> {
    cells.order_by(|(device_a, a), (device_b, b)| (device_a, &a.key).cmp(&(device_b, &b.key)));
    let mut parts = room_for_one::<Part>();
    for (device, cell) in cells {
        let Some(part) = parts.last_mut().filter(|part| part.device == device) else {
            parts.push(Part { device, cells: vec![cell], ..Part::default() });
            continue;
        };
        match part.cells.last_mut().filter(|known| known.key == cell.key) {
            Some(known) => {
                known.dispatches += cell.dispatches;
                known.times = known.times + cell.times;
                known.rows.extend(cell.rows);
            }
            None => part.cells.push(cell),
        }
    }
    parts
}

/// Most subjects have one device and one shape, and a first push would make room for four.
fn room_for_one<T>() -> Vec<T> {
    Vec::with_capacity(1)
}
