//! Numbers as profilers and spreadsheets write them.

use std::borrow::Cow;

/// A float holds every integer of this many digits.
const EXACT_DIGITS: usize = 15;

/// Reads `512` or `512.000` from the start of `bytes`: the value and the bytes that it takes.
#[inline]
pub fn leading_count(bytes: &[u8]) -> Option<(f64, usize)> {
    let (mut value, mut at) = (0_i64, 0);
    while let Some(digit @ b'0'..=b'9') = bytes.get(at) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        at += 1;
    }
    if at == 0 || at > EXACT_DIGITS {
        return None;
    }
    if bytes.get(at) == Some(&b'.') {
        at += 1;
        while bytes.get(at) == Some(&b'0') {
            at += 1;
        }
    }
    Some((value as f64, at))
}

/// A finite number with a decimal point. Rust's parser also takes `inf` and `nan`; this does not.
pub fn finite(bytes: &[u8]) -> Option<f64> {
    str::from_utf8(bytes).ok()?.parse().ok().filter(|value: &f64| value.is_finite())
}

pub fn means_not_measured(cell: &[u8]) -> bool {
    ["", "NA", "N/A", "NaN", "-NaN", "None"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// What a file that is not comma-separated has shown about its decimal mark.
///
/// There, `16,384` and `16.384` may each be a fraction or sixteen thousand. Such a number is
/// taken as a fraction only if another one, such as `12,5`, proves that the mark is decimal.
#[derive(Default)]
pub struct DecimalMarks {
    proven: [bool; 2],
    doubtful: [Option<(u64, String)>; 2],
}

impl DecimalMarks {
    /// The cell with a decimal point in place of a comma.
    pub fn normalize<'a>(&mut self, cell: &'a [u8], line: u64) -> Cow<'a, [u8]> {
        let Some(at) = memchr::memchr2(b'.', b',', cell) else { return cell.into() };
        let mut pointed = cell.to_vec();
        pointed[at] = b'.';
        if finite(&pointed).is_some() {
            let mark = usize::from(cell[at] == b',');
            let (before, after) = (&cell[..at], &cell[at + 1..]);
            let could_group = matches!(before, [b'1'..=b'9', ..] if before.len() <= 3)
                && after.len() == 3
                && after.iter().all(u8::is_ascii_digit);
            if could_group {
                self.doubtful[mark].get_or_insert_with(|| (line, String::from_utf8_lossy(cell).into_owned()));
            } else {
                self.proven[mark] = true;
            }
        }
        pointed.into()
    }

    /// The line and text of a number that the whole file leaves ambiguous.
    pub fn ambiguous(&self) -> Option<&(u64, String)> {
        (0..2).filter(|&mark| !self.proven[mark]).find_map(|mark| self.doubtful[mark].as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_stop_where_the_quick_form_ends() {
        assert_eq!(leading_count(b"16384.000000,"), Some((16384.0, 12)));
        assert_eq!(leading_count(b"1.05"), Some((1.0, 3)));
        assert_eq!(leading_count(b"1234567890123456"), None);
        assert_eq!(leading_count(b"-1"), None);
    }

    #[test]
    fn three_decimals_need_proof() {
        let mut marks = DecimalMarks::default();
        assert_eq!(&*marks.normalize(b"16,384", 2), b"16.384");
        marks.normalize(b"0.5", 3);
        assert_eq!(marks.ambiguous(), Some(&(2, "16,384".to_owned())));
        marks.normalize(b"12,5", 4);
        assert_eq!(marks.ambiguous(), None);
    }
}
