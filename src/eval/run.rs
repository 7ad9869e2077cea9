//! Runs a program for a batch of groups, one step over all dispatches at a time.

use std::ops::Range;

use crate::eval::compile::{Extent, Output, Program, Step, StepId};
use crate::eval::remarks::Remarks;
use crate::formula::missing::Missing;
use crate::profile::plausibility::MatrixCounters;
use crate::profile::store::ids::DispatchId;
use crate::profile::view::{Column, View};
use crate::util::collections::partition::Partition;

pub const DISPATCHES_PER_BATCH: usize = 1024;
/// Beyond this many in all, a step's values are freed after their last use, and not kept for the next batch.
const MAX_KEPT_VALUES: usize = if cfg!(test) { 0 } else { 1 << 20 };

/// Some groups of dispatches, laid end to end.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub dispatches: &'a [DispatchId],
    /// Where each group starts and the last one ends, counted from any base.
    pub bounds: &'a [u32],
}

impl<'a> Batch<'a> {
    /// Batches of at most `most` groups. Large groups get a batch to themselves.
    pub fn split(groups: &'a Partition<DispatchId>, most: usize) -> Vec<Self> {
        let bounds = groups.bounds();
        let mut batches = Vec::new();
        let mut first = 0;
        for end in 1..=groups.len() {
            let members = bounds[first] as usize..bounds[end] as usize;
            if end - first >= most || members.len() >= DISPATCHES_PER_BATCH || end == groups.len() {
                batches.push(Self { dispatches: &groups.members()[members], bounds: &bounds[first..=end] });
                first = end;
            }
        }
        batches
    }

    pub fn groups(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The positions of a group's dispatches.
    #[inline]
    fn lanes(&self, group: usize) -> Range<usize> {
        (self.bounds[group] - self.bounds[0]) as usize..(self.bounds[group + 1] - self.bounds[0]) as usize
    }

    pub fn group(&self, group: usize) -> &'a [DispatchId] {
        &self.dispatches[self.lanes(group)]
    }
}

/// The value of every output for every group. NaN is "no value".
#[derive(Default)]
pub struct Results {
    groups: usize,
    cells: Vec<(f64, Remarks)>,
    /// A group without a value, an output, and an input that it lacks. Sorted.
    lacking: Vec<(usize, usize, StepId)>,
}

impl Results {
    #[inline]
    pub fn get(&self, output: usize, group: usize) -> (f64, Remarks) {
        self.cells[output * self.groups + group]
    }

    /// For every group.
    pub fn all(&self, output: usize) -> &[(f64, Remarks)] {
        &self.cells[output * self.groups..][..self.groups]
    }

    /// What any group lacks for any output.
    pub fn all_lacking<'a>(&self, program: &'a Program) -> impl Iterator<Item = &'a Missing> {
        self.lacking.iter().map(|entry| &program.inputs[&entry.2])
    }

    pub fn lacking<'a>(&self, program: &'a Program, output: usize, group: usize) -> impl Iterator<Item = &'a Missing> {
        let first = self.lacking.partition_point(|entry| (entry.0, entry.1) < (group, output));
        let entries = self.lacking[first..].iter().take_while(move |entry| (entry.0, entry.1) == (group, output));
        entries.map(|entry| &program.inputs[&entry.2])
    }
}

/// Memory that one run leaves for the next.
#[derive(Default)]
pub struct Scratch {
    /// By step.
    values: Vec<Vec<f64>>,
    /// By reading step: which dispatches imputed their value.
    imputed: Vec<Vec<bool>>,
    /// By set of needs: what each dispatch has of them.
    states: Vec<Vec<Remarks>>,
    kept: Vec<f64>,
}

impl Program {
    pub fn run(&self, view: View, batch: Batch, scratch: &mut Scratch, results: &mut Results) {
        scratch.values.resize_with(scratch.values.len().max(self.steps.len()), Vec::new);
        scratch.imputed.resize_with(scratch.values.len(), Vec::new);
        scratch.states.resize_with(scratch.states.len().max(self.needs.len()), Vec::new);
        self.read_inputs(view, batch, scratch);
        self.survey_inputs(batch, scratch);
        if view.profile.has_uncounted() {
            self.mark_uncounted(view, batch, scratch);
        }
        self.mark_unknown_flops(view, batch, scratch);
        self.compute(batch, scratch);

        results.groups = batch.groups();
        results.cells.clear();
        results.lacking.clear();
        for (index, output) in self.outputs.iter().enumerate() {
            let values = &scratch.values[output.step];
            let states = &scratch.states[output.needs];
            // The usual case: single dispatches that each have a value, and nothing more to find out.
            let is_plain = |(value, state): (&f64, &Remarks)| !value.is_nan() && !state.contains(Remarks::LACKS_INPUT);
            if values.len() == states.len() && output.clamped.is_empty() && values.iter().zip(states).all(is_plain) {
                results.cells.extend(values.iter().copied().zip(states.iter().copied()));
                continue;
            }
            for group in 0..batch.groups() {
                let cell = self.conclude(output, batch.lanes(group), group, scratch);
                if cell.1.contains(Remarks::LACKS_INPUT) {
                    let is_lacking =
                        |&&input: &&StepId| scratch.values[input][batch.lanes(group)].iter().any(|v| v.is_nan());
                    results
                        .lacking
                        .extend(self.needs[output.needs].iter().filter(is_lacking).map(|&input| (group, index, input)));
                }
                results.cells.push(cell);
            }
        }
        results.lacking.sort_by_key(|entry| entry.0);
    }

    fn read_inputs(&self, view: View, batch: Batch, scratch: &mut Scratch) {
        for (id, (step, _)) in self.steps.iter().enumerate() {
            let Step::Read(column) = *step else { continue };
            view.read_all(column, batch.dispatches, &mut scratch.values[id], &mut scratch.imputed[id]);
        }
    }

    fn survey_inputs(&self, batch: Batch, scratch: &mut Scratch) {
        for (needs, states) in self.needs.iter().zip(&mut scratch.states) {
            let is_counter = |input: StepId| matches!(self.steps[input].0, Step::Read(Column::Counter { .. }));
            states.clear();
            states.resize(
                batch.dispatches.len(),
                Remarks::NOTHING_MEASURED.when(needs.iter().any(|&input| is_counter(input))),
            );
            for &input in needs {
                let measured = Remarks::NOTHING_MEASURED.when(is_counter(input));
                for ((state, value), &imputed) in
                    states.iter_mut().zip(&scratch.values[input]).zip(&scratch.imputed[input])
                {
                    let seen = Remarks::LACKS_INPUT.when(value.is_nan()) | Remarks::IMPUTED.when(imputed);
                    *state = (*state | seen).difference(measured.when(!imputed));
                }
            }
        }
    }

    fn mark_uncounted(&self, view: View, batch: Batch, scratch: &mut Scratch) {
        let mark = Remarks::NOT_COUNTED | Remarks::LACKS_INPUT.when(view.hides_uncounted);
        for (needs, states) in self.needs.iter().zip(&mut scratch.states) {
            for &input in needs {
                let Step::Read(column @ Column::Counter { .. }) = self.steps[input].0 else { continue };
                for (state, &dispatch) in states.iter_mut().zip(batch.dispatches) {
                    *state |= mark.when(
                        view.read(column, dispatch)
                            .is_some_and(|datum| view.profile.is_uncounted(datum.record, datum.value)),
                    );
                }
            }
        }
    }

    /// The count of one kind of matrix operation is still true, so only a total of several kinds has no value.
    fn mark_unknown_flops(&self, view: View, batch: Batch, scratch: &mut Scratch) {
        let Some(matrix) = view.profile.matrix_counters() else { return };
        let is_kind = |&&input: &&StepId| matches!(self.steps[input].0, Step::Read(Column::Counter { id, .. }) if matrix.counts_operations(id));
        let mut unknown = None;
        for (needs, states) in self.needs.iter().zip(&mut scratch.states) {
            if needs.iter().filter(is_kind).count() >= MatrixCounters::KINDS_IN_A_TOTAL {
                let is_unknown = |&dispatch: &DispatchId| {
                    matrix.miss_the_work(|id| Some(view.read(Column::Counter { id, prefer: None }, dispatch)?.value))
                };
                let unknown: &Vec<bool> =
                    unknown.get_or_insert_with(|| batch.dispatches.iter().map(is_unknown).collect());
                for (state, &is_unknown) in states.iter_mut().zip(unknown) {
                    *state |= (Remarks::UNKNOWN_FLOPS | Remarks::LACKS_INPUT).when(is_unknown);
                }
            }
        }
    }

    fn compute(&self, batch: Batch, scratch: &mut Scratch) {
        let groups = 0..batch.groups();
        let last_uses =
            if self.steps.len() * batch.dispatches.len() > MAX_KEPT_VALUES { self.last_uses() } else { Vec::new() };
        for (id, (step, extent)) in self.steps.iter().enumerate() {
            let (earlier, [out, ..]) = scratch.values.split_at_mut(id) else { continue };
            if !matches!(step, Step::Read(_)) {
                out.clear();
            }
            match *step {
                Step::Read(_) => {}
                Step::Constant(bits) => {
                    let length = if *extent == Extent::PerGroup { groups.len() } else { batch.dispatches.len() };
                    out.resize(length, f64::from_bits(bits));
                }
                Step::Spread(from) if groups.len() == batch.dispatches.len() => out.extend_from_slice(&earlier[from]),
                Step::Spread(from) => {
                    groups.clone().for_each(|group| out.resize(batch.lanes(group).end, earlier[from][group]))
                }
                Step::Apply(operator, operands) => {
                    operator.apply_all(operands.map(|from| earlier[from].as_slice()), out)
                }
                Step::Reduce { reduction, values, fraction, needs } => out.extend(groups.clone().map(|group| {
                    let lanes =
                        earlier[values][batch.lanes(group)].iter().zip(&scratch.states[needs][batch.lanes(group)]);
                    let counted =
                        lanes.filter(|(value, state)| !value.is_nan() && !state.contains(Remarks::LACKS_INPUT));
                    scratch.kept.clear();
                    scratch.kept.extend(counted.map(|(value, _)| value));
                    reduction.apply(&mut scratch.kept, fraction.map_or(f64::NAN, |from| earlier[from][group]))
                })),
            }
            step.operands()
                .filter(|&from| last_uses.get(from) == Some(&id))
                .for_each(|from| earlier[from] = Vec::new());
        }
    }

    /// For each step, the last one that needs its values. Those that results are made from have none.
    fn last_uses(&self) -> Vec<StepId> {
        let mut last = vec![StepId::MAX; self.steps.len()];
        for (id, (step, _)) in self.steps.iter().enumerate() {
            step.operands().for_each(|from| last[from] = id);
        }
        let results = self.outputs.iter().flat_map(|output| output.clamped.iter().chain([&output.step]));
        results.chain(self.inputs.keys()).for_each(|&kept| last[kept] = StepId::MAX);
        last
    }

    #[inline]
    fn conclude(&self, output: &Output, lanes: Range<usize>, group: usize, scratch: &Scratch) -> (f64, Remarks) {
        let states = &scratch.states[output.needs];
        let counted = || lanes.clone().filter(|&lane| !states[lane].contains(Remarks::LACKS_INPUT));
        let (count, mut remarks) =
            counted().fold((0, Remarks::empty()), |(count, all), lane| (count + 1, all | states[lane]));
        if count == 0 {
            let all = states[lanes].iter().fold(Remarks::empty(), |all, state| all | *state);
            return (f64::NAN, Remarks::LACKS_INPUT | all & (Remarks::NOT_COUNTED | Remarks::UNKNOWN_FLOPS));
        }
        remarks |= Remarks::PARTIAL.when(count < lanes.len());
        remarks |= Remarks::CLAMPED.when(output.clamped.iter().any(|&step| match self.steps[step].1 {
            Extent::PerGroup => scratch.values[step][group] < 0.0,
            Extent::PerDispatch => counted().any(|lane| scratch.values[step][lane] < 0.0),
        }));
        let value = scratch.values[output.step][group];
        if value.is_nan() {
            remarks |= if output.needs_two && count < 2 { Remarks::ONE_DISPATCH } else { output.blank_reason };
        }
        (value, remarks)
    }
}
