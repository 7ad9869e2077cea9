//! Whole numbers as text. Files have tens of millions, and a call to copy each took longer than its digits.

pub const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

#[inline(always)]
pub fn push_integer(out: &mut Vec<u8>, value: Option<u64>) {
    match value {
        None => {}
        Some(value @ ..EIGHT_DIGITS) => push_leading(out, value),
        Some(value) => {
            match value / EIGHT_DIGITS {
                high @ ..EIGHT_DIGITS => push_leading(out, high),
                high => {
                    push_leading(out, high / EIGHT_DIGITS);
                    out.extend_from_slice(&(digits(high % EIGHT_DIGITS) | ZEROS).to_le_bytes());
                }
            }
            out.extend_from_slice(&(digits(value % EIGHT_DIGITS) | ZEROS).to_le_bytes());
        }
    }
}

/// A number below 10^8 without its leading zeros. A whole word is written and cut back, which needs no branch.
#[inline]
fn push_leading(out: &mut Vec<u8>, value: u64) {
    let (word, length) = leading(value);
    out.extend_from_slice(&word);
    out.truncate(out.len() - word.len() + length);
}

/// The digits of a number below 10^8 at the start of a word, and how many they are.
#[inline]
pub fn leading(value: u64) -> ([u8; 8], usize) {
    let digits = digits(value);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros)
}

/// The eight digits of a number below 10^8, a byte each and the first lowest. Each step halves all lanes at once.
#[inline]
fn digits(value: u64) -> u64 {
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let high = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = high | ((fours - 100 * high) << 16);
    let high = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    high | ((pairs - 10 * high) << 8)
}
