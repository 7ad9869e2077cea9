//! Cuts a formula into tokens.

use crate::util::escape::{printable, quote};

/// Longer symbols first.
const SYMBOLS: [&str; 18] =
    ["**", "//", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "<", ">", "(", ")", "[", "]", ","];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "if", "else"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TokenKind {
    Number(f64),
    Name,
    Variable,
    /// A symbol or a keyword.
    Mark,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub offset: usize,
}

/// The last token is `End`.
pub fn tokens(source: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = source.len() - rest.len();
        let error = |cause| SyntaxError::new(offset, cause);
        let (kind, length) = match first {
            '0'..='9' | '.' => {
                let text = &rest[..number_length(rest)];
                let value = text.replace('_', "").parse().ok().filter(|value: &f64| value.is_finite());
                (TokenKind::Number(value.ok_or_else(|| error(format!("{} is not a number", quote(text))))?), text.len())
            }
            '$' if word_length(&rest[1..]) > 0 => (TokenKind::Variable, 1 + word_length(&rest[1..])),
            'a'..='z' | 'A'..='Z' | '_' => {
                let length = word_length(rest);
                (if KEYWORDS.contains(&&rest[..length]) { TokenKind::Mark } else { TokenKind::Name }, length)
            }
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (
                    TokenKind::Mark,
                    symbol.ok_or_else(|| error(format!("unexpected {}", quote(&first.to_string()))))?.len(),
                )
            }
        };
        tokens.push(Token { kind, text: &rest[..length], offset });
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { kind: TokenKind::End, text: "", offset: source.trim_end().len() });
    Ok(tokens)
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'_')).count();
    let mantissa = digits(text);
    match text.as_bytes()[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] => mantissa + 1 + digits(&text[mantissa + 1..]),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => mantissa + 2 + digits(&text[mantissa + 2..]),
        _ => mantissa,
    }
}

/// How much of a long formula an error shows on each side of the fault.
const CONTEXT: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub struct SyntaxError {
    pub(super) offset: usize,
    pub cause: String,
    pub next_step: String,
}

impl SyntaxError {
    pub(super) fn new(offset: usize, cause: String) -> Self {
        Self { offset, cause, next_step: "fix the formula at the caret".into() }
    }

    /// The cause, then the formula with a caret under the fault.
    pub fn show(&self, source: &str) -> String {
        let flatten =
            |text: &str| -> Vec<char> { printable(&text.replace(char::is_whitespace, " ")).chars().collect() };
        let before = flatten(&source[..self.offset]);
        let after = flatten(&source[self.offset..]);
        let dots = |cut: bool| if cut { "..." } else { "" };
        let shown: String = before[before.len().saturating_sub(CONTEXT)..].iter().collect();
        let before = format!("{}{shown}", dots(before.len() > CONTEXT));
        let shown: String = after.iter().take(CONTEXT).collect();
        let after = format!("{}{}", shown.trim_end(), dots(after.len() > CONTEXT));
        format!("{}\n  | {before}{after}\n  | {}^", self.cause, " ".repeat(before.chars().count()))
    }
}
