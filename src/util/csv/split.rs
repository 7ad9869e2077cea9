//! Finds the cells of one CSV row.
//!
//! The `csv` crate's reader is not used here: it accepts an unclosed quote, cannot bound a row,
//! breaks up a quoted cell that has a space before it, and hides the byte positions that the
//! long-form reader needs. A property test holds this file to it on well-formed rows.

use memchr::memchr;

/// Cells past this number are scanned but not kept, so that a row of bare commas stays cheap.
pub const MAX_CELLS: usize = 400_000;

#[derive(Debug, PartialEq)]
pub enum Split {
    /// A row of `length` bytes with its line end, and the line breaks inside its quoted cells.
    Row {
        length: usize,
        inner_breaks: u64,
    },
    NeedsMore,
    UnclosedQuote,
    TextAfterQuote,
}

/// Splits the row at the start of `bytes`. `ends` receives the position after each cell.
pub fn split(bytes: &[u8], delimiter: u8, at_end: bool, ends: &mut Vec<u32>) -> Split {
    let skip_spaces = |from: usize| from + bytes[from..].iter().take_while(|&&byte| byte == b' ').count();
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let mut at = 0;
    let mut inner_breaks = 0;
    ends.clear();
    loop {
        at = skip_spaces(at);
        if bytes.get(at) == Some(&b'"') {
            let Some(length) = quoted_length(&bytes[at..]) else {
                return if at_end { Split::UnclosedQuote } else { Split::NeedsMore };
            };
            let breaks = memchr::memchr_iter(b'\n', &bytes[at..at + length]).count() as u64;
            inner_breaks += breaks;
            at = skip_spaces(at + length);
            if bytes.get(at).is_some_and(|&byte| !ends_cell(byte)) {
                // A quote that is left open ends at the opening quote of a later row.
                return if breaks > 0 { Split::UnclosedQuote } else { Split::TextAfterQuote };
            }
        } else {
            at += plain_length(&bytes[at..], delimiter);
        }
        if ends.len() <= MAX_CELLS {
            ends.push(at as u32);
        }
        let length = match &bytes[at..] {
            [byte, ..] if *byte == delimiter => {
                at += 1;
                continue;
            }
            [] | [b'\r'] if !at_end => return Split::NeedsMore,
            [] => at,
            [b'\r', b'\n', ..] => at + 2,
            _ => at + 1,
        };
        return Split::Row { length, inner_breaks };
    }
}

/// The length of the unquoted cell at the start of `bytes`.
#[inline]
pub fn plain_length(bytes: &[u8], delimiter: u8) -> usize {
    let at = skip_plain_words(bytes, delimiter);
    bytes[at..].iter().position(|&byte| [delimiter, b'\n', b'\r'].contains(&byte)).map_or(bytes.len(), |more| at + more)
}

/// How many bytes at the start are no delimiter and no line end, as far as whole words can tell.
///
/// Testing 8 bytes at once saves a mispredicted branch per cell, and cells are too short for `memchr`.
#[inline]
fn skip_plain_words(bytes: &[u8], delimiter: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Sets the top bit of the first byte that is below `limit`, and of none before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (words, _) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let found = below(word ^ (ONES * u64::from(delimiter)), 1) | below(word, b'\r' + 1);
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len()
}

/// The length of the quoted text at the start of `bytes`, with both quotes.
#[inline]
pub fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr(b'"', &bytes[at..])? + 1;
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

/// The cells of a row that `split` accepted.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub bytes: &'a [u8],
    pub ends: &'a [u32],
}

impl<'a> Cells<'a> {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Where a cell lies in `bytes`, with its quotes and padding.
    #[inline]
    pub fn span(&self, index: usize) -> std::ops::Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before] as usize + 1);
        start..self.ends[index] as usize
    }

    /// A cell without its quotes and surrounding white space. Inner quotes stay doubled.
    #[inline]
    pub fn bare(&self, index: usize) -> &'a [u8] {
        match self.bytes[self.span(index)].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            plain => plain,
        }
    }

    /// A cell as text. Only spaces count as padding here: a name may start with a tab.
    pub fn text(&self, index: usize) -> String {
        let whole = String::from_utf8_lossy(&self.bytes[self.span(index)]);
        let whole = whole.trim_matches(' ');
        match whole.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) => inner.trim_matches(' ').replace("\"\"", "\""),
            None => whole.to_owned(),
        }
    }

    pub fn is_blank_from(&self, first: usize) -> bool {
        (first..self.len()).all(|index| self.bare(index).is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells(row: &str) -> Result<Vec<String>, Split> {
        let mut ends = Vec::new();
        match split(row.as_bytes(), b',', true, &mut ends) {
            Split::Row { .. } => {
                let cells = Cells { bytes: row.as_bytes(), ends: &ends };
                Ok((0..cells.len()).map(|index| cells.text(index)).collect())
            }
            fault => Err(fault),
        }
    }

    #[test]
    fn padding_around_quotes_is_dropped() {
        assert_eq!(cells("1, \"f(a, b)\" , 2 \n").unwrap(), ["1", "f(a, b)", "2"]);
    }

    #[test]
    fn broken_quotes_are_told_apart() {
        assert_eq!(cells("1,\"f(a\n"), Err(Split::UnclosedQuote));
        assert_eq!(cells("1,\"f(a,3\n2,\"f(a)\",4\n"), Err(Split::UnclosedQuote));
        assert_eq!(cells("1,\"f\"x,3\n"), Err(Split::TextAfterQuote));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn reads_what_the_csv_crate_writes(row in prop::collection::vec("[a1,\"\n\r;é]{0,6}|[a1\té.-]{0,20}", 1..6)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&row).unwrap();
            let written = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(cells(&written).unwrap(), row);

            // No start of a row may pass for a whole one while more bytes can follow.
            for cut in 0..written.len() {
                let outcome = split(&written.as_bytes()[..cut], b',', false, &mut Vec::new());
                prop_assert_eq!(outcome, Split::NeedsMore);
            }
        }
    }
}
