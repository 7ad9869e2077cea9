//! Text and numbers as CSV cells.

use std::borrow::Cow;
use std::io::Write;

pub use super::digits::push_integer;
use crate::render::csv::digits::{EIGHT_DIGITS, leading};

/// Floats below this hold every whole number.
const EXACT_LIMIT: i64 = 1 << 53;
/// A spreadsheet would run text that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn defused(text: &str) -> Cow<'_, str> {
    if text.starts_with(FORMULA_STARTS) { format!("'{text}").into() } else { text.into() }
}

/// A whole row of text cells.
pub fn push_text_row<T: AsRef<str>>(out: &mut Vec<u8>, cells: impl IntoIterator<Item = T>) {
    let cells = cells.into_iter().map(|cell| defused(cell.as_ref()).into_owned());
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(out);
    writer.write_record(cells).expect("writing to memory cannot fail");
}

pub fn push_text(out: &mut Vec<u8>, text: &str) {
    let text = defused(text);
    if text.contains([',', '"', '\n', '\r']) {
        out.push(b'"');
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

pub fn text(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    push_text(&mut out, text);
    out
}

/// As `push_number` for each, with a comma after it. Small counts gather on the stack, where they need no checks.
#[inline]
pub fn push_numbers(out: &mut Vec<u8>, values: impl Iterator<Item = f64>) {
    let mut gathered = [0_u8; 256 + 9];
    let mut end = 0_usize;
    for value in values {
        let count = u64::from(value as u32);
        let is_small = count as f64 == value && count < EIGHT_DIGITS;
        if !is_small || end > 255 {
            out.extend_from_slice(&gathered[..std::mem::take(&mut end)]);
        }
        if is_small {
            let (word, length) = leading(count);
            gathered[end..end + 8].copy_from_slice(&word);
            gathered[end + length] = b',';
            end += length + 1;
        } else {
            push_number(out, value);
            out.push(b',');
        }
    }
    out.extend_from_slice(&gathered[..end]);
}

/// The shortest plain decimal that reads back as `value`. Nothing for NaN.
#[inline]
pub fn push_number(out: &mut Vec<u8>, value: f64) {
    let whole = value as i64;
    if whole as f64 == value && (0..=EXACT_LIMIT).contains(&whole) {
        push_integer(out, Some(whole as u64));
    } else {
        push_fraction(out, value);
    }
}

fn push_fraction(out: &mut Vec<u8>, value: f64) {
    if value as i64 as f64 != value && (1e-4..1e15).contains(&value.abs()) {
        out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    } else if value.is_finite() {
        // zmij would add `.0` or an exponent here. The standard library never does, but is slower.
        write!(out, "{value}").expect("writing to memory cannot fail");
    }
}

pub fn number(value: f64) -> String {
    let mut out = Vec::new();
    push_number(&mut out, value);
    String::from_utf8_lossy(&out).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn numbers_are_plain() {
        let values = [-0.0, 512.0, 0.1, -2.5, 1e21, 1.5e-7, f64::NAN, f64::INFINITY];
        assert_eq!(values.map(number), ["0", "512", "0.1", "-2.5", "1000000000000000000000", "0.00000015", "", ""]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn numbers_read_back(mantissa in -1e3..1e3, exponent in -12..22) {
            let value: f64 = mantissa * 10_f64.powi(exponent);
            let written = number(value);
            prop_assert_eq!(written.parse::<f64>().unwrap(), value);
            prop_assert_eq!(written.len(), value.to_string().len());
        }

        #[test]
        fn whole_numbers_are_written_as_the_standard_library_writes_them(bits: u64, shift in 0..64, power in 0..20_u32) {
            for value in [bits >> shift, 10_u64.pow(power), 10_u64.pow(power) - 1, u64::MAX] {
                let mut out = Vec::new();
                push_integer(&mut out, Some(value));
                prop_assert_eq!(out, value.to_string().into_bytes());
            }
        }

        #[test]
        fn many_numbers_are_written_as_each_alone(
            values in prop::collection::vec(prop_oneof![30 => (0..120_000_000_u32).prop_map(f64::from), 1 => prop::num::f64::ANY], 0..90)
        ) {
            let mut out = Vec::new();
            push_numbers(&mut out, values.iter().copied());
            prop_assert_eq!(out, values.iter().map(|&value| number(value) + ",").collect::<String>().into_bytes());
        }

        #[test]
        fn a_cell_is_quoted_as_the_csv_crate_quotes_it(cell in "[=+@a ,\"\r\n\t-]{1,5}") {
            let mut row = Vec::new();
            push_text_row(&mut row, [&cell]);
            prop_assert_eq!([text(&cell), b"\n".to_vec()].concat(), row);
        }
    }
}
