//! Python's expression syntax, by precedence climbing.

use crate::formula::ast::{Formula, Node, NodeId};
use crate::formula::lex::{SyntaxError, Token, TokenKind, tokens};
use crate::formula::operator::{FUNCTIONS, Function, INFIX, Operator, Precedence};
use crate::util::escape::quote;
use crate::util::wording::{count, suggestion};

pub const MAX_NESTING: usize = 200;

impl Formula {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser { tokens: tokens(source)?, next: 0, depth: 0, formula: Self::default() };
        parser.expression(Precedence::Conditional)?;
        if parser.peek().kind != TokenKind::End {
            return Err(parser.expected("an operator"));
        }
        Ok(parser.formula)
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    formula: Formula,
}

type Parsed = Result<NodeId, SyntaxError>;

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn accept(&mut self, mark: &str) -> bool {
        let matches = self.peek().kind == TokenKind::Mark && self.peek().text == mark;
        self.next += usize::from(matches);
        matches
    }

    fn require(&mut self, mark: &str) -> Result<(), SyntaxError> {
        if self.accept(mark) { Ok(()) } else { Err(self.expected(&quote(mark))) }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        let token = self.peek();
        let found = if token.kind == TokenKind::End { "the end of the formula".into() } else { quote(token.text) };
        SyntaxError::new(token.offset, format!("expected {what}, found {found}"))
    }

    fn apply(&mut self, operator: Operator, operands: &[NodeId]) -> NodeId {
        self.formula.push(Node::Apply(operator, operands.to_vec()))
    }

    /// An expression one level further in. Every way to recurse without end passes through here.
    fn nested(&mut self, lowest: Precedence) -> Parsed {
        if self.depth == MAX_NESTING {
            let cause = format!("the formula is nested deeper than the limit of {MAX_NESTING}");
            return Err(SyntaxError::new(self.peek().offset, cause));
        }
        self.depth += 1;
        let parsed = self.expression(lowest);
        self.depth -= 1;
        parsed
    }

    /// An expression whose operators bind at least as tightly as `lowest`.
    fn expression(&mut self, lowest: Precedence) -> Parsed {
        let mut left = self.prefixed(lowest)?;
        // In `a < b < c`, the `b` that the next comparison shares.
        let mut compared = None;
        while let Some(&(_, operator, precedence, right_precedence)) =
            INFIX.iter().find(|(symbol, _, precedence, _)| {
                self.peek().kind == TokenKind::Mark && self.peek().text == *symbol && *precedence >= lowest
            })
        {
            self.next += 1;
            let right = if operator == Operator::Power {
                self.nested(right_precedence)
            } else {
                self.expression(right_precedence)
            }?;
            left = match compared.filter(|_| precedence == Precedence::Comparison) {
                Some(shared) => {
                    let next = self.apply(operator, &[shared, right]);
                    self.apply(Operator::And, &[left, next])
                }
                None => self.apply(operator, &[left, right]),
            };
            compared = (precedence == Precedence::Comparison).then_some(right);
        }
        if lowest == Precedence::Conditional && self.accept("if") {
            let test = self.expression(Precedence::Or)?;
            self.require("else")?;
            let otherwise = self.nested(Precedence::Conditional)?;
            left = self.apply(Operator::If, &[left, test, otherwise]);
        }
        Ok(left)
    }

    fn prefixed(&mut self, lowest: Precedence) -> Parsed {
        if lowest <= Precedence::Not && self.accept("not") {
            let operand = self.nested(Precedence::Not)?;
            Ok(self.apply(Operator::Not, &[operand]))
        } else if self.accept("-") {
            let operand = self.nested(Precedence::Sign)?;
            Ok(self.apply(Operator::Negate, &[operand]))
        } else if self.accept("+") {
            self.nested(Precedence::Sign)
        } else if self.accept("(") {
            let inner = self.nested(Precedence::Conditional)?;
            self.require(")").map(|()| inner)
        } else {
            self.atom()
        }
    }

    fn atom(&mut self) -> Parsed {
        let token = self.peek();
        if matches!(token.kind, TokenKind::Mark | TokenKind::End) {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.next += 1;
        let node = match (token.kind, token.text) {
            (TokenKind::Number(value), _) => Node::Number(value),
            (TokenKind::Variable, text) => Node::Variable(text[1..].to_owned()),
            (_, "None") => Node::None,
            _ if self.accept("(") => self.call(token)?,
            (_, name) if self.accept("[") => {
                let channel: u32 = self.peek().text.parse().map_err(|_| self.expected("a channel number"))?;
                self.next += 1;
                self.require("]")?;
                Node::Name(format!("{name}[{channel}]"))
            }
            (_, name) => Node::Name(name.to_owned()),
        };
        Ok(self.formula.push(node))
    }

    fn call(&mut self, name: Token) -> Result<Node, SyntaxError> {
        let forms = || FUNCTIONS.iter().filter(|(known, ..)| *known == name.text);
        if forms().next().is_none() {
            let mut names: Vec<&str> = FUNCTIONS.iter().map(|(known, ..)| *known).collect();
            names.dedup();
            let next_step = format!("{}use one of {}", suggestion(name.text, &names), names.join(", "));
            return Err(SyntaxError {
                offset: name.offset,
                cause: format!("unknown function {}", quote(name.text)),
                next_step,
            });
        }
        let mut arguments = Vec::new();
        while !self.accept(")") {
            arguments.push(self.nested(Precedence::Conditional)?);
            if !self.accept(",") {
                self.require(")")?;
                break;
            }
        }
        match forms().find(|(_, arity, _)| *arity == arguments.len()) {
            Some((.., Function::Apply(operator))) => Ok(Node::Apply(*operator, arguments)),
            Some((.., Function::Reduce(reduction))) => Ok(Node::Reduce(*reduction, arguments)),
            None => {
                let arities: Vec<String> = forms().map(|(_, arity, _)| count(*arity, "argument")).collect();
                let cause = format!("{} takes {}, not {}", name.text, arities.join(" or "), arguments.len());
                Err(SyntaxError::new(name.offset, cause))
            }
        }
    }
}
