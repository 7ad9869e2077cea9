//! Numbers as profilers and spreadsheets write them.

use std::borrow::Cow;

/// A float holds every integer of this many digits.
const EXACT_DIGITS: usize = 15;

/// A `u64` holds every integer of this many digits.
const INTEGER_DIGITS: usize = 19;
/// A longer number goes to the plain reader, so that no fast path passes the limit on a row's size.
const MAX_NUMBER_BYTES: usize = 40;
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The 8 bytes at `at` as digits' values, the first lowest. Any other byte, or none, is above 9.
#[inline(always)]
fn digits_at(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(bytes: &[u8], at: usize) -> [u8; 8] {
        std::array::from_fn(|index| bytes.get(at + index).copied().unwrap_or(0))
    }
    let word = bytes.get(at..at + 8).and_then(|word| word.try_into().ok()).unwrap_or_else(|| padded(bytes, at));
    u64::from_le_bytes(word) ^ (ONES * u64::from(b'0'))
}

/// Reads the digits at the start of `bytes`: their value and their number.
///
/// Eight at once, as in Lemire's "Quickly parsing eight digits", which saves a mispredicted branch per number.
#[inline(always)]
pub fn leading_integer(bytes: &[u8]) -> Option<(u64, usize)> {
    const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let eight = |at| {
        let word = digits_at(bytes, at);
        let count = ((word.wrapping_add(ONES * 0x76) | word) & (ONES << 7)).trailing_zeros() as usize / 8;
        let word = word.unbounded_shl(64 - 8 * count as u32);
        let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count)
    };
    let (mut value, mut count) = eight(0);
    let mut at = count;
    while count == 8 && at <= INTEGER_DIGITS {
        let more;
        (more, count) = eight(at);
        value = value.wrapping_mul(POWERS[count]).wrapping_add(more);
        at += count;
    }
    (1..=INTEGER_DIGITS).contains(&at).then_some((value, at))
}

/// Reads the number at the start of `bytes`: its value and the bytes that it takes. Most are like `512` or `512.000`.
#[inline(always)]
pub fn leading(bytes: &[u8]) -> Option<(f64, usize)> {
    if let Some((value, mut at @ ..=EXACT_DIGITS)) = leading_integer(bytes) {
        // The next cell need not wait for a branch, as it would for a count of zeros.
        if bytes.get(at..at + 3) == Some(b".0,") {
            return Some((value as i64 as f64, at + 2));
        }
        if bytes.get(at) == Some(&b'.') {
            at += 1 + digits_at(bytes, at + 1).trailing_zeros() as usize / 8;
        }
        if matches!(bytes.get(at), None | Some(b',' | b'\n' | b'\r')) {
            return Some((value as i64 as f64, at));
        }
    }
    leading_fraction(bytes)
}

#[inline(never)]
fn leading_fraction(bytes: &[u8]) -> Option<(f64, usize)> {
    let is_part = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    let length = bytes.iter().take(MAX_NUMBER_BYTES).take_while(is_part).count();
    Some((finite(&bytes[..length])?, length))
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
            let before = &cell[..at];
            let after = &cell[at + 1..];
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

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(3000))]

        #[test]
        fn numbers_are_read_as_the_standard_library_reads_them(
            text in "-?[0-9]{0,22}(\\.0{0,10}[0-9]?)?(e-?[0-9])?",
            rest in "(,[0-9,]{0,9})?",
        ) {
            let bytes = format!("{text}{rest}").into_bytes();
            assert_eq!(leading(&bytes), text.parse().ok().map(|value| (value, text.len())));
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            let whole = text[..digits].parse().ok().filter(|_| digits <= INTEGER_DIGITS);
            assert_eq!(leading_integer(&bytes), whole.map(|value| (value, digits)));
        }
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
