//! `--tag KEY=VALUE`: last columns that are the same in every row, so that many dumps stack.

use std::fmt;
use std::str::FromStr;

use crate::render::csv::cell;

#[derive(Clone)]
pub struct Tag {
    pub key: String,
    value: String,
}

impl FromStr for Tag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) =
            text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=VALUE, such as commit=1a2b3c")?;
        Ok(Self { key: key.to_owned(), value: value.to_owned() })
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

/// What follows a row's own last cell.
pub fn row_end(tags: &[Tag]) -> Vec<u8> {
    tags.iter().flat_map(|tag| [vec![b','], cell::text(&tag.value)]).flatten().chain([b'\n']).collect()
}
