//! What a formula reads, which decides how its values are compared.

use std::collections::BTreeSet;

use crate::formula::ast::{Formula, Node};
use crate::formula::operator::{Operator, Reduction};
use crate::profile::counter_name::{is_accumulator, split_channel};
use crate::profile::store::launch::LaunchColumn;

/// Parts of the names of the counters that count cycles, and so differ between runs of the same work.
const CYCLE_WORDS: [&str; 9] = ["GRBM_", "CYCLE", "_ACCUM", "LEVEL", "WAIT", "BUSY", "STALL", "LATENCY", "GATE_EN"];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// The time of a dispatch, in any unit.
    Duration,
    /// Anything else that depends on a clock, such as a rate or a number of cycles.
    Timed,
    #[default]
    Count,
}

impl Formula {
    pub fn reads_counters(&self) -> bool {
        self.names().any(|name| LaunchColumn::named(name).is_none())
    }

    pub fn kind(&self) -> Kind {
        let is_timed = |name: &str| {
            let capitals = name.to_ascii_uppercase();
            is_timestamp(name) || CYCLE_WORDS.iter().any(|word| capitals.contains(word))
        };
        let mut at = self.under_factors(self.nodes.len() - 1).0;
        if let Node::Reduce(_, operands) = &self.nodes[at] {
            at = self.under_factors(operands[0]).0;
        }
        match self.names().any(is_timed) {
            true if self.is_end_minus_start(at) => Kind::Duration,
            true => Kind::Timed,
            false => Kind::Count,
        }
    }

    /// Whether only the code and its launch decide it, so that even a tiny kernel has no noise.
    pub fn is_exact(&self) -> bool {
        let is_exact = |name: &str| match LaunchColumn::named(name) {
            Some(_) => !is_timestamp(name),
            None => name.starts_with("SQ_INSTS") || name == "SQ_WAVES",
        };
        self.names().all(is_exact)
    }

    pub fn is_nanoseconds(&self) -> bool {
        let last = self.nodes.len() - 1;
        self.is_end_minus_start(if let Node::Reduce(_, operands) = &self.nodes[last] { operands[0] } else { last })
    }

    fn is_end_minus_start(&self, at: usize) -> bool {
        let column = |id: usize| if let Node::Name(name) = &self.nodes[id] { LaunchColumn::named(name) } else { None };
        matches!(&self.nodes[at], Node::Apply(Operator::Subtract, operands)
        if column(operands[0]) == Some(LaunchColumn::End) && column(operands[1]) == Some(LaunchColumn::Start))
    }

    /// For a time, what one nanosecond is in its unit.
    pub fn factor(&self) -> f64 {
        let (at, outer) = self.under_factors(self.nodes.len() - 1);
        let inner =
            if let Node::Reduce(_, operands) = &self.nodes[at] { self.under_factors(operands[0]).1 } else { 1.0 };
        if self.kind() == Kind::Duration { outer * inner } else { 1.0 }
    }

    /// The node under any changes of unit, such as `x` in `x / 1e6`, and their product.
    fn under_factors(&self, mut at: usize) -> (usize, f64) {
        let factor = |id: usize| {
            if let Node::Number(value) = self.nodes[id] { Some(value).filter(|value| *value > 0.0) } else { None }
        };
        let mut product = 1.0;
        loop {
            let (inner, factor) = match &self.nodes[at] {
                Node::Apply(Operator::Divide, operands) => (operands[0], factor(operands[1]).map(f64::recip)),
                Node::Apply(Operator::Multiply, operands) if factor(operands[1]).is_some() => {
                    (operands[0], factor(operands[1]))
                }
                Node::Apply(Operator::Multiply, operands) => (operands[1], factor(operands[0])),
                _ => (at, None),
            };
            let Some(factor) = factor else { return (at, product) };
            (at, product) = (inner, product * factor);
        }
    }

    /// The reduction that gives its value, if at most a change of unit follows, as in `SUM(x) / 1e6`.
    pub fn outer_reduction(&self) -> Option<Reduction> {
        if let Node::Reduce(reduction, _) = &self.nodes[self.under_factors(self.nodes.len() - 1).0] {
            return Some(*reduction);
        }
        None
    }

    /// Whether a reduction, such as `SUM`, has a timestamp among its operands.
    pub fn reduces_times(&self) -> bool {
        let mut reads_time = Vec::with_capacity(self.nodes.len());
        self.nodes.iter().any(|node| {
            let reads = match node {
                Node::Name(name) => is_timestamp(name),
                Node::Apply(_, operands) | Node::Reduce(_, operands) => operands.iter().any(|&id| reads_time[id]),
                _ => false,
            };
            reads_time.push(reads);
            reads && matches!(node, Node::Reduce(..))
        })
    }
}

fn is_timestamp(name: &str) -> bool {
    matches!(LaunchColumn::named(name), Some(LaunchColumn::Start | LaunchColumn::End))
}

/// The counters that expanded formulas read, by name, with channels in numeric order.
pub fn counters_of<'a>(formulas: impl IntoIterator<Item = &'a Formula>) -> Vec<&'a str> {
    let is_counter = |name: &&str| LaunchColumn::named(name).is_none() && !is_accumulator(name);
    let names = formulas.into_iter().flat_map(Formula::names).filter(is_counter);
    let sorted: BTreeSet<_> = names.map(|name| (split_channel(name), name)).collect();
    sorted.into_iter().map(|(_, name)| name).collect()
}
