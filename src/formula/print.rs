//! A formula as text, with only the parentheses that it needs.
//!
//! Baselines store this text and compare it, so its form is part of their format.

use crate::formula::ast::{Formula, Node, NodeId};
use crate::formula::operator::{FUNCTIONS, Function, INFIX, Operator, Precedence};

/// Variables that use each other twice double the text at every level.
const MAX_BYTES: usize = 1 << 20;

enum Piece {
    Text(String),
    /// A node, in parentheses if it binds less tightly than this.
    Operand(NodeId, Precedence),
}

impl Formula {
    /// `None` if the text would be absurdly long.
    pub fn print(&self) -> Option<String> {
        let mut text = String::new();
        let mut pending = vec![Piece::Operand(self.nodes.len() - 1, Precedence::Conditional)];
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(_) if text.len() > MAX_BYTES => return None,
                Piece::Text(more) => text.push_str(&more),
                Piece::Operand(node, needed) => {
                    let (precedence, pieces) = layout(&self.nodes[node]);
                    if precedence < needed {
                        text.push('(');
                        pending.push(Piece::Text(")".into()));
                    }
                    pending.extend(pieces.into_iter().rev());
                }
            }
        }
        Some(text)
    }
}

fn layout(node: &Node) -> (Precedence, Vec<Piece>) {
    use Piece::{Operand, Text};
    let atom = |text: String| (Precedence::Atom, vec![Text(text)]);
    match node {
        Node::Number(value) => atom(value.to_string()),
        Node::None => atom("None".into()),
        Node::LeftOut(_) => atom("0".into()),
        Node::EachDispatch => atom("1".into()),
        Node::Name(name) => atom(name.clone()),
        Node::SideCounter { name, level } => atom(format!("{name}@{level}")),
        Node::Variable(name) => atom(format!("${name}")),
        Node::Absent(missing) => atom(format!("${}", missing.variable())),
        Node::Reduce(reduction, arguments) => call(Function::Reduce(*reduction), arguments),
        Node::Apply(Operator::Negate, operands) => {
            (Precedence::Sign, vec![Text("-".into()), Operand(operands[0], Precedence::Sign)])
        }
        Node::Apply(Operator::Not, operands) => {
            (Precedence::Not, vec![Text("not ".into()), Operand(operands[0], Precedence::Not)])
        }
        Node::Apply(Operator::If, operands) => {
            let [then, test] = [0, 1].map(|index| Operand(operands[index], Precedence::Or));
            let otherwise = Operand(operands[2], Precedence::Conditional);
            (Precedence::Conditional, vec![then, Text(" if ".into()), test, Text(" else ".into()), otherwise])
        }
        Node::Apply(operator, operands) => match INFIX.iter().find(|(_, infix, ..)| infix == operator) {
            None => call(Function::Apply(*operator), operands),
            Some(&(symbol, _, precedence, right)) => {
                let left = match precedence {
                    Precedence::Power => Precedence::Atom,
                    Precedence::Comparison => Precedence::Sum,
                    _ => precedence,
                };
                (precedence, vec![Operand(operands[0], left), Text(format!(" {symbol} ")), Operand(operands[1], right)])
            }
        },
    }
}

fn call(function: Function, arguments: &[NodeId]) -> (Precedence, Vec<Piece>) {
    let name = FUNCTIONS.iter().find(|(.., known)| *known == function).map_or("?", |(name, ..)| name);
    let mut pieces = Vec::new();
    for (index, &argument) in arguments.iter().enumerate() {
        pieces.push(Piece::Text(if index == 0 { format!("{name}(") } else { ", ".into() }));
        pieces.push(Piece::Operand(argument, Precedence::Conditional));
    }
    pieces.push(Piece::Text(")".into()));
    (Precedence::Atom, pieces)
}
