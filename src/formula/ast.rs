//! A parsed formula.

use crate::formula::missing::Missing;
use crate::formula::operator::{Operator, Reduction};

pub const DURATION: &str = "End_Timestamp - Start_Timestamp";

/// A position in `Formula::nodes`.
pub type NodeId = usize;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Number(f64),
    None,
    /// A counter or a launch column.
    Name(String),
    Variable(String),
    Apply(Operator, Vec<NodeId>),
    Reduce(Reduction, Vec<NodeId>),
    /// After expansion: a counter to be read from the side file of a level.
    SideCounter {
        name: String,
        level: String,
    },
    /// After expansion: 1 for each dispatch.
    EachDispatch,
    /// After expansion: a variable without a value.
    Absent(Missing),
    /// After expansion: an optional counter that the workload lacks, and that counts as 0.
    LeftOut(String),
}

/// Operands come before what uses them, and the last node is the result. So no stage after the
/// parser recurses, however long a sum is, and a variable that is used twice is stored once.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Formula {
    pub nodes: Vec<Node>,
}

impl Formula {
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Name(name) | Node::SideCounter { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Variable(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn left_out(&self) -> impl Iterator<Item = Missing> {
        self.nodes.iter().filter_map(|node| match node {
            // The end of `SQ_INSTS_VALU_MFMA_MOPS_F8` says what is not counted.
            Node::LeftOut(name) => Some(Missing::LeftOut(name.rsplit("_MOPS_").next().unwrap_or_default().to_owned())),
            _ => None,
        })
    }

    pub fn uses(&self, reduction: Reduction) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Reduce(used, _) if *used == reduction))
    }
}
