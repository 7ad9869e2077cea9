//! Turns expanded formulas into steps over a workload's columns.
//!
//! Names are resolved and constants folded here, once. The formulas of a metric share one
//! program, in which equal steps are one step.

use crate::eval::columns::{Columns, Leaf};
use crate::eval::remarks::Remarks;
use crate::formula::ast::{Formula, Node};
use crate::formula::missing::Missing;
use crate::formula::operator::{Operator, Reduction};
use crate::profile::store::timestamp::Time;
use crate::profile::view::Column;
use crate::util::collections::{IndexMap, IndexSet};

pub(super) type StepId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Extent {
    PerGroup,
    PerDispatch,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// The bits of a float.
    Constant(u64),
    Read(Column),
    /// A group's value for each of its dispatches. Where groups are single dispatches, a copy.
    Spread(StepId),
    Apply(Operator, [StepId; 3]),
    /// `needs` says which dispatches take part.
    Reduce {
        reduction: Reduction,
        values: StepId,
        fraction: Option<StepId>,
        needs: usize,
    },
}

impl Step {
    pub fn operands(&self) -> impl Iterator<Item = StepId> {
        let operands = match *self {
            Self::Constant(_) | Self::Read(_) => [None; 3],
            Self::Spread(from) => [Some(from), None, None],
            Self::Apply(_, operands) => operands.map(Some),
            Self::Reduce { values, fraction, .. } => [Some(values), fraction, None],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Output {
    pub step: StepId,
    pub needs: usize,
    /// The first operand of each `NOISE_CLAMP`.
    pub clamped: Vec<StepId>,
    /// Why it is blank when no input is missing.
    pub blank_reason: Remarks,
    pub needs_two: bool,
}

#[derive(Default)]
pub struct Program {
    pub(super) steps: IndexSet<(Step, Extent)>,
    /// For each step that reads, what a note calls its absence.
    pub(super) inputs: IndexMap<StepId, Missing>,
    /// Sets of reading steps. A dispatch counts for a formula only if it has them all.
    pub(super) needs: IndexSet<Vec<StepId>>,
    pub(super) outputs: Vec<Output>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Binding {
    /// No dispatch of the workload has these.
    Absent(Vec<Missing>),
    /// An output of the program, and its value if that is the same everywhere.
    Output(usize, Option<f64>),
}

impl Binding {
    pub fn output(&self) -> Option<usize> {
        match self {
            Self::Output(output, _) => Some(*output),
            Self::Absent(_) => None,
        }
    }
}

/// A node's value while a formula is being bound.
#[derive(Clone, Copy)]
enum Operand {
    Constant(f64),
    /// The word `None`, which a comparison treats specially.
    None,
    Step(StepId),
    /// A timestamp, perhaps reduced. It waits to see whether it is subtracted from another.
    Time(Column, Option<Reduction>),
}

impl Program {
    /// With `single`, every group is one dispatch, which makes reductions trivial.
    pub fn add(&mut self, formula: &Formula, columns: &Columns, single: bool) -> Binding {
        let leaves: Vec<Leaf> = formula.nodes.iter().map(|node| columns.find(node)).collect();
        let absent: IndexSet<&Missing> =
            leaves.iter().flatten().filter(|(column, _)| column.is_none()).map(|(_, missing)| missing).collect();
        if !absent.is_empty() {
            return Binding::Absent(absent.into_iter().cloned().collect());
        }
        let needs = self.add_needs(&leaves);
        let mut binder = Binder { program: self, columns, needs, single, clamped: Vec::new(), needs_two: false };
        let result = binder.bind(formula, &leaves);
        let step = binder.step_of(result, binder.extent(result));
        let Binder { clamped, needs_two, .. } = binder;
        let output = self.add_output(Output { step, needs, clamped, blank_reason: blank_reason(formula), needs_two });
        let constant = if let Operand::Constant(value) = result { Some(value) } else { None };
        Binding::Output(output, constant.filter(|_| self.needs[needs].is_empty()))
    }

    /// Registers the inputs that a dispatch must have to count for a formula.
    fn add_needs(&mut self, leaves: &[Leaf]) -> usize {
        let mut needs = IndexSet::default();
        for (column, missing) in leaves.iter().flatten() {
            // Both timestamps are there exactly if the duration is.
            let column = column.filter(|_| *missing != Missing::Timestamps).unwrap_or(Column::Duration);
            let step = self.step(Step::Read(column), Extent::PerDispatch);
            self.inputs.entry(step).or_insert_with(|| missing.clone());
            needs.insert(step);
        }
        self.needs.insert_full(needs.into_iter().collect()).0
    }

    fn add_output(&mut self, output: Output) -> usize {
        self.outputs.iter().position(|known| *known == output).unwrap_or_else(|| {
            self.outputs.push(output);
            self.outputs.len() - 1
        })
    }

    pub fn outputs(&self) -> std::ops::Range<usize> {
        0..self.outputs.len()
    }

    fn step(&mut self, step: Step, extent: Extent) -> StepId {
        self.steps.insert_full((step, extent)).0
    }
}

/// Why a formula is blank when it has all its inputs.
fn blank_reason(formula: &Formula) -> Remarks {
    let can_be_zero = |node: &Node| {
        matches!(node, Node::None | Node::Apply(Operator::Divide | Operator::FloorDivide | Operator::Modulo, _))
    };
    if formula.nodes.iter().any(can_be_zero) { Remarks::ZERO_DENOMINATOR } else { Remarks::UNDEFINED }
}

struct Binder<'a> {
    columns: &'a Columns<'a>,
    program: &'a mut Program,
    needs: usize,
    single: bool,
    clamped: Vec<StepId>,
    needs_two: bool,
}

impl Binder<'_> {
    /// The formula's value for a group. A formula without a reduction gives its mean.
    fn bind(&mut self, formula: &Formula, leaves: &[Leaf]) -> Operand {
        let mut operands: Vec<Operand> = Vec::with_capacity(formula.nodes.len());
        for (node, leaf) in formula.nodes.iter().zip(leaves) {
            let of = |ids: &[usize]| ids.iter().map(|&id| operands[id]).collect::<Vec<_>>();
            operands.push(match (node, leaf) {
                (_, Some((Some(time), Missing::Timestamps))) => Operand::Time(*time, None),
                (_, Some((Some(column), _))) => self.read(*column),
                (Node::EachDispatch, _) => self.read(Column::One),
                (Node::LeftOut(_), _) => Operand::Constant(0.0),
                (Node::Number(value), _) => Operand::Constant(*value),
                (Node::Apply(operator, ids), _) => self.apply(*operator, &of(ids)),
                (Node::Reduce(reduction, ids), _) => self.reduce(*reduction, &of(ids)),
                _ => Operand::None,
            });
        }
        let result = self.reduce(Reduction::Mean, &operands[operands.len() - 1..]);
        self.settle(result, Time::ZERO)
    }

    fn read(&mut self, column: Column) -> Operand {
        Operand::Step(self.program.step(Step::Read(column), Extent::PerDispatch))
    }

    /// Makes a timestamp an ordinary operand, counted from `origin`.
    fn settle(&mut self, operand: Operand, origin: Time) -> Operand {
        let Operand::Time(column, reduction) = operand else { return operand };
        let is_start = matches!(column, Column::Start { .. });
        let times = self.read(if is_start { Column::Start { origin } } else { Column::End { origin } });
        reduction.map_or(times, |reduction| self.reduce(reduction, &[times]))
    }

    fn extent(&self, operand: Operand) -> Extent {
        match operand {
            Operand::Step(step) => self.program.steps[step].1,
            Operand::Time(_, None) => Extent::PerDispatch,
            _ => Extent::PerGroup,
        }
    }

    /// A step with the values of a settled operand in the given extent.
    fn step_of(&mut self, operand: Operand, extent: Extent) -> StepId {
        match operand {
            Operand::Step(step) if self.single || self.extent(operand) == extent => step,
            Operand::Step(step) => self.program.step(Step::Spread(step), extent),
            Operand::Constant(value) => self.program.step(Step::Constant(value.to_bits()), extent),
            _ => self.program.step(Step::Constant(f64::NAN.to_bits()), extent),
        }
    }

    fn apply(&mut self, operator: Operator, operands: &[Operand]) -> Operand {
        let origin = match (operator, operands) {
            (
                Operator::Subtract,
                [Operand::Time(Column::End { .. }, None), Operand::Time(Column::Start { .. }, None)],
            ) => {
                return self.read(Column::Duration);
            }
            (Operator::Subtract, [Operand::Time(..), Operand::Time(..)]) => self.columns.first_start(),
            (Operator::Equal | Operator::NotEqual, [Operand::None, other] | [other, Operand::None]) => {
                let has_value = self.apply(Operator::HasValue, &[*other]);
                return if operator == Operator::Equal { self.apply(Operator::Not, &[has_value]) } else { has_value };
            }
            _ => Time::ZERO,
        };
        let operands = [0, 1, 2].map(|index| self.settle(*operands.get(index).unwrap_or(&operands[0]), origin));
        let constants = operands.map(|operand| match operand {
            Operand::Constant(value) => Some(value),
            Operand::None => Some(f64::NAN),
            _ => None,
        });
        // A clamp stays a step even for constants, so that it is remarked on.
        if let [Some(a), Some(b), Some(c)] = constants
            && operator != Operator::NoiseClamp
        {
            return Operand::Constant(operator.apply(a, b, c));
        }
        let extent = operands.iter().map(|&operand| self.extent(operand)).fold(Extent::PerGroup, Extent::max);
        let steps = operands.map(|operand| self.step_of(operand, extent));
        if operator == Operator::NoiseClamp {
            self.clamped.push(steps[0]);
        }
        Operand::Step(self.program.step(Step::Apply(operator, steps), extent))
    }

    fn reduce(&mut self, reduction: Reduction, operands: &[Operand]) -> Operand {
        use Reduction::{Deviation, Max, Mean, Median, Min, Quantile};
        let values = match (operands[0], reduction) {
            (Operand::Time(column, None), Mean | Min | Max | Median) => return Operand::Time(column, Some(reduction)),
            (operand, _) if self.extent(operand) == Extent::PerGroup => return operand,
            (operand, _) => self.settle(operand, Time::ZERO),
        };
        self.needs_two |= reduction == Deviation;
        let values = self.step_of(values, Extent::PerDispatch);
        let is_identity = match (reduction, operands.get(1)) {
            (Quantile, Some(Operand::Constant(fraction))) => (0.0..=1.0).contains(fraction),
            (Quantile | Deviation, _) => false,
            _ => true,
        };
        if self.single && is_identity {
            // The same values in another extent. Min, Avg and Max become one output this way.
            return Operand::Step(self.program.step(Step::Spread(values), Extent::PerGroup));
        }
        let fraction = operands.get(1).map(|&fraction| {
            let fraction = self.reduce(Mean, &[fraction]);
            let fraction = self.settle(fraction, Time::ZERO);
            self.step_of(fraction, Extent::PerGroup)
        });
        let step = Step::Reduce { reduction, values, fraction, needs: self.needs };
        Operand::Step(self.program.step(step, Extent::PerGroup))
    }
}
