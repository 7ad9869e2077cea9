//! AMD's formula language: its syntax, its operators and its variables.

pub mod ast;
pub mod expand;
pub mod lex;
pub mod missing;
pub mod operator;
pub mod parse;
pub mod print;
pub mod quantity;
#[cfg(test)]
mod tests;
