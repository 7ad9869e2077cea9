//! Reduces a workload to the table of a run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::analysis::{Analysis, Options};
use crate::compare::run::{Device, Filters, Run};
use crate::compare::table::{Patterns, Row, Shape, TOGETHER, Table, Text};
use crate::compare::times::{MIN_TO_CAP, Times};
use crate::compare::values::{Valued, Values, dots, remarks_on, why_blank};
use crate::eval::columns::Columns;
use crate::eval::per_dispatch::PerDispatch;
use crate::formula::ast::{Formula, Node};
use crate::profile::annotations::{LabelKind, Step};
use crate::profile::grouping::by_kernel;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::{DispatchId, ProcessId};
use crate::profile::store::launch::Field;
use crate::profile::table::{PerConfig, Profile};
use crate::util::collections::order::Order;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, HashSet, IndexSet, group_by};
use crate::util::error::Result;
use crate::util::parallel;

/// A kernel with more shapes on one device, most of them rare, has grids that follow its data.
const MAX_SHAPES: usize = 256;
/// Such grids are one shape if they agree in this many leading bits, and so differ by at most an eighth.
const SIMILAR_BITS: u32 = 4;

/// A workload's dispatches by kernel and device.
pub struct Tabulator<'a> {
    options: &'a Options,
    profile: &'a Profile,
    /// Sorted.
    devices: Vec<Device>,
    kernels: Partition<DispatchId>,
    is_selected: Vec<bool>,
    /// By dispatch.
    device_of: Vec<u32>,
    /// A number for what a launch config says of the shape, which is quicker to hash.
    workgroups: PerConfig<'a, u32>,
    texts: Vec<Text>,
    /// Whether rows tell ranges apart. A job can name every iteration, so they do only where that is needed.
    pub splits_ranges: bool,
    /// Whether rows keep some of their single values, for charts.
    pub keeps_dots: bool,
}

/// A table, with what is needed to add columns to it.
pub struct Tabulated {
    pub table: Table,
    /// By row.
    pub members: Partition<DispatchId>,
    /// By row of the steps.
    pub steps: Vec<Vec<Step>>,
}

impl<'a> Tabulator<'a> {
    pub fn new(analysis: &'a Analysis, selected: &[DispatchId]) -> Self {
        let profile = &analysis.profile;
        let mut is_selected = vec![false; profile.dispatch_count()];
        for dispatch in selected {
            is_selected[dispatch.index()] = true;
        }
        let in_trace = profile.all().filter(|&each| !profile.labels(each).is_cut_off);
        let threads = analysis.options.parallelism.threads;
        let (kernels, (device_of, devices)) =
            parallel::both(threads, || by_kernel(profile, in_trace.clone()), || devices(profile));
        let mut known = IndexSet::default();
        let workgroups = profile.per_config(|each| {
            let sizes = (profile.field(each, Field::Workgroup), profile.field(each, Field::Grid).is_some());
            known.insert_full(sizes).0 as u32
        });
        let texts = profile.label_texts().map(Text::from).collect();
        Self {
            options: &analysis.options,
            profile,
            devices,
            kernels,
            is_selected,
            device_of,
            workgroups,
            texts,
            splits_ranges: false,
            keeps_dots: false,
        }
    }

    /// Takes the tables out of `tables`. The first must have no `skip`.
    pub fn run(&self, analysis: &Analysis, tables: &mut [Tabulated]) -> Result<Run> {
        Ok(Run {
            gpu: analysis.gpu()?.clone(),
            has_counters: Some(self.profile.counters().len() > 0),
            filters: Some(Filters::of(self.options)),
            invalid_reason: analysis.workload.invalid_reason.map(str::to_owned),
            lost_graph_launches: self.profile.lost_graph_launches(),
            notes: Vec::new(),
            devices: self.in_sequence(&tables[0]),
            tables: tables.iter_mut().map(|tabulated| std::mem::take(&mut tabulated.table)).collect(),
        })
    }

    pub fn table(&self, skip: usize) -> Tabulated {
        let profile = self.profile;
        let by_kernel =
            parallel::map(self.options.parallelism.threads, &Vec::from_iter(0..self.kernels.len()), |&kernel| {
                let dispatches = self.after_warm_ups(kernel, skip).filter(|each| self.is_selected[each.index()]);
                let (members, is_coarse) = self.by_row(&Vec::from_iter(dispatches));
                let rows: Vec<Row> = members.iter().map(|members| self.row(members, is_coarse)).collect();
                (rows, members)
            });
        let (rows, members): (Vec<Vec<Row>>, Vec<Partition<DispatchId>>) = by_kernel.into_iter().unzip();
        let mut rows: Vec<(Row, &[DispatchId])> =
            rows.into_iter().flatten().zip(members.iter().flat_map(Partition::iter)).collect();
        rows.order_by_key(|(_, members)| (profile.span(members[0]).start.time(), members[0]));
        let members: Partition<DispatchId> = rows.iter().map(|(_, members)| *members).collect();
        let rows: Vec<Row> = rows.into_iter().map(|(row, _)| row).collect();
        let (step_rows, steps) = self.steps(skip).into_iter().unzip();
        let table = Table {
            skip,
            covers: vec![Patterns::default()],
            knows_ranges: self.splits_ranges || !profile.has_label(LabelKind::Range),
            entries: self.entries(&rows, &members),
            rows,
            steps: step_rows,
            ..Table::default()
        };
        Tabulated { table, members, steps }
    }

    /// A kernel's dispatches without the first `skip` on each device.
    fn after_warm_ups(&self, kernel: usize, skip: usize) -> impl Iterator<Item = DispatchId> {
        let mut seen = HashMap::<u32, usize>::default();
        self.kernels.group(kernel).iter().copied().filter(move |each| {
            if skip == 0 {
                return true;
            }
            let count = seen.entry(self.device_of[each.index()]).or_default();
            *count += 1;
            *count > skip
        })
    }

    /// Warm-ups go before gaps are filled, or their values would reach later dispatches.
    pub fn imputation(&self, skip: usize) -> Imputation {
        Imputation::within_shapes(
            self.profile,
            (0..self.kernels.len()).flat_map(|kernel| self.after_warm_ups(kernel, skip)),
        )
    }

    /// The texts of a dispatch's step kind, operator and range, as far as the rows have them.
    fn labels(&self, dispatch: DispatchId) -> [Option<u32>; 3] {
        let labels = self.profile.labels(dispatch);
        // `--dispatch` cuts through steps, so their number says nothing about the dispatches that are left.
        let has_whole_steps = self.options.filter.dispatches.is_empty();
        [labels.step_kind.filter(|_| has_whole_steps), labels.operator, labels.range.filter(|_| self.splits_ranges)]
    }

    /// Splits a kernel's dispatches, and tells whether similar grids are one shape.
    fn by_row(&self, dispatches: &[DispatchId]) -> (Partition<DispatchId>, bool) {
        let shape = |each: DispatchId, is_coarse| {
            let grid = self.profile.field(each, Field::Grid).unwrap_or(0);
            (self.device_of[each.index()], *self.workgroups.get(each), coarse(grid, is_coarse))
        };
        let exact = Partition::by_key(dispatches, |each| shape(each, false));
        let by_device =
            group_by(exact.iter().filter(|_| exact.len() > MAX_SHAPES), |members| shape(members[0], false).0);
        let is_coarse = by_device.values().any(|shapes| {
            shapes.len() > MAX_SHAPES
                && 2 * shapes.iter().filter(|members| members.len() < MIN_TO_CAP).count() > shapes.len()
        });
        if is_coarse || !self.texts.is_empty() {
            return (Partition::by_key(dispatches, |each| (shape(each, is_coarse), self.labels(each))), is_coarse);
        }
        (exact, false)
    }

    fn row(&self, members: &[DispatchId], is_coarse: bool) -> Row {
        let profile = self.profile;
        let first = members[0];
        let grid = profile.field(first, Field::Grid).map(|grid| coarse(grid, is_coarse));
        let [step, operator, range] = self.labels(first).map(|text| Some(self.texts[text? as usize].clone()));
        let dot = |at: usize| Some((members[at].index(), profile.duration(members[at])?));
        Row {
            device: self.device_of[first.index()] as usize,
            kernel: profile.kernel(first).clone(),
            shape: Shape { grid, workgroup: profile.field(first, Field::Workgroup) },
            step,
            operator,
            range,
            dispatches: members.len(),
            times: Times::of(members.iter().filter_map(|&each| profile.duration(each))),
            dots: dots(if self.keeps_dots { members.len() } else { 0 }, dot),
        }
    }

    fn entries(&self, rows: &[Row], members: &Partition<DispatchId>) -> BTreeMap<(usize, Text), usize> {
        let in_ranges = rows
            .iter()
            .zip(members.iter())
            .filter_map(|(row, members)| Some(((row.device, row.range.clone()?), members)));
        let count = |rows: Vec<(_, &[DispatchId])>| {
            let dispatches = rows.into_iter().flat_map(|(_, members)| members);
            dispatches.map(|&each| self.profile.labels(each).range_entry).collect::<HashSet<_>>().len()
        };
        group_by(in_ranges, |(key, _)| key.clone()).into_iter().map(|(key, rows)| (key, count(rows))).collect()
    }

    /// A row for each device and kind, with its steps.
    fn steps(&self, skip: usize) -> Vec<(Row, Vec<Step>)> {
        let mut by_device = BTreeMap::<usize, Vec<Step>>::new();
        for (dispatch, steps) in self.profile.steps() {
            by_device.entry(self.device_of[dispatch.index()] as usize).or_default().extend(steps);
        }
        by_device.retain(|&device, _| self.options.filter.admits_gpu(self.devices[device].gpu_id));
        let all = by_device
            .into_iter()
            .flat_map(|(device, steps)| steps.into_iter().skip(skip).map(move |step| (device, step)));
        let row = |((device, kind), steps): ((usize, u32), Vec<(usize, Step)>)| {
            let steps: Vec<Step> = steps.into_iter().map(|(_, step)| step).collect();
            let row = Row {
                step: Some(self.texts[kind as usize].clone()),
                dots: dots(if self.keeps_dots { steps.len() } else { 0 }, |at| Some((at, steps[at].ns))),
                ..Row::new(
                    device,
                    Kernel::new(TOGETHER),
                    Shape::default(),
                    steps.len(),
                    Times::of(steps.iter().map(|step| step.ns)),
                )
            };
            (row, steps)
        };
        group_by(all, |(device, step)| (*device, step.kind)).into_iter().map(row).collect()
    }

    /// The devices, each with the process that it follows on its GPU.
    fn in_sequence(&self, Tabulated { table, members, .. }: &Tabulated) -> Vec<Device> {
        let mut periods = HashMap::default();
        for (row, members) in table.rows.iter().zip(members.iter()) {
            let times = [members[0], members[members.len() - 1]].map(|each| self.profile.span(each).times());
            for (start, end) in times.into_iter().flatten() {
                let period = periods.entry(row.device).or_insert((start, end));
                *period = (period.0.min(start), period.1.max(end));
            }
        }
        let mut by_start = Vec::from_iter(periods);
        by_start.order_by_key(|&(device, period)| (period, device));
        let mut devices = self.devices.clone();
        let mut ends = HashMap::<_, BinaryHeap<_>>::default();
        for (device, (start, end)) in by_start {
            let on_gpu = ends.entry((devices[device].rank, devices[device].gpu_id)).or_default();
            if on_gpu.peek().is_some_and(|Reverse((ended, _))| *ended <= start) {
                devices[device].follows = on_gpu.pop().map(|Reverse((_, earlier))| earlier);
            }
            on_gpu.push(Reverse((end, device)));
        }
        devices
    }
}

/// Evaluates one formula, which must be expanded, for any dispatches.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub formula: &'a Formula,
    pub columns: &'a Columns<'a>,
    pub imputation: &'a Imputation,
}

impl Evaluator<'_> {
    pub fn per_dispatch(&self, dispatches: &[DispatchId]) -> PerDispatch {
        PerDispatch::of(self.formula, self.columns, self.columns.trusted(self.imputation), dispatches)
    }

    /// Without a counter nothing is imputed, so each dispatch is a sample even under multiplexing.
    fn blocks(&self) -> Option<&Imputation> {
        Some(self.imputation).filter(|imputation| !imputation.is_empty() && self.formula.reads_counters())
    }

    pub fn median(&self, dispatches: &[DispatchId]) -> f64 {
        Valued::new(&self.per_dispatch(dispatches).values, dispatches, self.blocks()).median()
    }

    /// The values of each row, which `rows` gives as its dispatches.
    pub fn values(&self, rows: &Partition<DispatchId>, keeps_dots: bool) -> Vec<Values> {
        if self.formula.nodes == [Node::None] {
            return vec![Values { why_blank: Some("no formula".into()), ..Values::default() }; rows.len()];
        }
        let evaluated = self.per_dispatch(rows.members());
        let kind = self.formula.kind();
        let blocks = self.blocks();
        let mut why = None;
        let of_row = |(members, &start): (&[DispatchId], &u32)| {
            let values = &evaluated.values[start as usize..][..members.len()];
            let valued = Valued::new(values, members, blocks);
            let dot = |at: usize| Some((members[at].index(), values[at].0)).filter(|(_, value)| !value.is_nan());
            let has_blanks = valued.all.len() < members.len();
            Values {
                summary: valued.summary(kind),
                why_blank: has_blanks.then(|| why.get_or_insert_with(|| why_blank(&evaluated)).clone()),
                remarks: remarks_on(values),
                samples: valued.blocks.map_or(valued.all.len(), |blocks| blocks.len()),
                dots: dots(if keeps_dots { members.len() } else { 0 }, dot),
            }
        };
        rows.iter().zip(rows.bounds()).map(of_row).collect()
    }
}

/// The device of each dispatch, and the devices in their order.
fn devices(profile: &Profile) -> (Vec<u32>, Vec<Device>) {
    let mut known = IndexSet::<(Device, Option<ProcessId>)>::default();
    // A launch config has one GPU and mostly one process, so few dispatches need a lookup.
    let mut last_of_config = profile.per_config(|_| None);
    let number_of = |each| {
        let process = profile.process(each);
        let last = last_of_config.get_mut(each);
        if let Some((previous, number)) = *last
            && previous == process
        {
            return number;
        }
        let rank = profile.rank(each);
        let is_numbered = rank.is_some() && profile.has_numbered_ranks();
        let device = Device {
            rank,
            is_numbered,
            gpu_id: profile.field(each, Field::Gpu),
            pid: profile.pid(process),
            follows: None,
        };
        // A framework writes a trace for each cycle or stage of one process.
        let number = known.insert_full((device, (!profile.is_timeline()).then_some(process))).0 as u32;
        *last = Some((process, number));
        number
    };
    let mut device_of: Vec<u32> = profile.all().map(number_of).collect();
    let mut sorted = Vec::from_iter(0..known.len());
    sorted.order_by_key(|&number| known[number].0);
    let mut positions = vec![0; known.len()];
    for (position, &number) in (0..).zip(&sorted) {
        positions[number] = position;
    }
    for device in &mut device_of {
        *device = positions[*device as usize];
    }
    (device_of, sorted.into_iter().map(|number| known[number].0).collect())
}

fn coarse(grid: u64, is_coarse: bool) -> u64 {
    let dropped = if is_coarse { (u64::BITS - grid.leading_zeros()).saturating_sub(SIMILAR_BITS) } else { 0 };
    grid >> dropped << dropped
}
