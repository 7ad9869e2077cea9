//! Replaces the variables of a formula by what they stand for, and applies `coll_level`.

use crate::formula::ast::{Formula, Node, NodeId};
use crate::formula::missing::Missing;
use crate::profile::counter_name::{ACCUMULATOR, total_of};
use crate::profile::store::launch::LaunchColumn;
use crate::util::collections::HashMap;
use crate::util::error::Result;

pub enum Meaning<'a> {
    Formula(&'a Formula),
    Number(f64),
    EachDispatch,
    Absent(Missing),
}

/// Definitions must have no cycle, and no chain past the nesting limit.
pub trait Scope {
    fn meaning(&self, variable: &str) -> Result<Meaning<'_>>;

    /// False if there is no workload to ask.
    fn lacks(&self, counter: &str) -> bool;
}

impl Formula {
    pub fn expand(&self, level: Option<&str>, scope: &dyn Scope) -> Result<Self> {
        let mut expander = Expander { scope, expanded: Self::default(), variables: HashMap::default() };
        expander.append(self, level)?;
        Ok(expander.expanded)
    }
}

struct Expander<'a> {
    scope: &'a dyn Scope,
    expanded: Formula,
    variables: HashMap<&'a str, NodeId>,
}

impl<'a> Expander<'a> {
    fn append(&mut self, formula: &'a Formula, level: Option<&str>) -> Result<NodeId> {
        let mut ids: Vec<NodeId> = Vec::with_capacity(formula.nodes.len());
        for node in &formula.nodes {
            let moved = |operands: &[NodeId]| operands.iter().map(|&operand| ids[operand]).collect();
            let node = match (node, level) {
                (Node::Variable(name), _) => {
                    ids.push(self.variable(name)?);
                    continue;
                }
                (Node::Name(name), Some(level)) if LaunchColumn::named(name).is_none() => {
                    let name = if name.eq_ignore_ascii_case(ACCUMULATOR) { total_of(level) } else { name.clone() };
                    Node::SideCounter { name, level: level.to_owned() }
                }
                (Node::Apply(operator, operands), _) => Node::Apply(*operator, moved(operands)),
                (Node::Reduce(reduction, operands), _) => Node::Reduce(*reduction, moved(operands)),
                (leaf, _) => leaf.clone(),
            };
            ids.push(self.expanded.push(node));
        }
        Ok(ids[ids.len() - 1])
    }

    fn variable(&mut self, name: &'a str) -> Result<NodeId> {
        if let Some(&id) = self.variables.get(name) {
            return Ok(id);
        }
        let id = match self.scope.meaning(name)? {
            // Variables always use the joined table.
            Meaning::Formula(formula) => self.append(formula, None)?,
            Meaning::Number(value) => self.expanded.push(Node::Number(value)),
            Meaning::EachDispatch => self.expanded.push(Node::EachDispatch),
            Meaning::Absent(missing) => self.expanded.push(Node::Absent(missing)),
        };
        self.variables.insert(name, id);
        Ok(id)
    }
}
