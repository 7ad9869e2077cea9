//! What a formula reads, which decides how its values are compared.

use std::collections::BTreeSet;

use crate::formula::ast::{Formula, Node};
use crate::formula::operator::{Operator, Reduction};
use crate::profile::counter_name::{is_accumulator, split_channel};
use crate::profile::store::launch::LaunchColumn;

impl Formula {
    pub fn reads_counters(&self) -> bool {
        self.names().any(|name| LaunchColumn::named(name).is_none())
    }

    /// Whether it depends on the clock, and so differs from run to run even for the same work.
    pub fn is_timed(&self) -> bool {
        self.names().any(|name| is_timestamp(name) || name.to_ascii_uppercase().starts_with("GRBM_"))
    }

    pub fn is_duration(&self) -> bool {
        let column = |id: usize| if let Node::Name(name) = &self.nodes[id] { LaunchColumn::named(name) } else { None };
        match &self.nodes[..] {
            [_, _, Node::Apply(Operator::Subtract, _)]
            | [_, _, Node::Apply(Operator::Subtract, _), Node::Reduce(..)] => {
                [0, 1].map(column) == [Some(LaunchColumn::End), Some(LaunchColumn::Start)]
            }
            _ => false,
        }
    }

    /// The reduction that gives its value, if at most a change of unit follows, as in `SUM(x) / 1e6`.
    pub fn outer_reduction(&self) -> Option<Reduction> {
        let is_factor = |id: usize| matches!(self.nodes[id], Node::Number(value) if value > 0.0);
        let mut at = self.nodes.len() - 1;
        loop {
            at = match &self.nodes[at] {
                Node::Reduce(reduction, _) => return Some(*reduction),
                Node::Apply(Operator::Multiply | Operator::Divide, operands) if is_factor(operands[1]) => operands[0],
                Node::Apply(Operator::Multiply, operands) if is_factor(operands[0]) => operands[1],
                _ => return None,
            };
        }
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
