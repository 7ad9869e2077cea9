//! Counts, lists, numbers and suggestions within a sentence.

use std::fmt::Display;

use crate::util::escape::{printable, quote, shorten};

const LISTED: usize = 20;

/// `1 kernel`, `2 dispatches`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// The first items in a sentence.
pub fn list_inline<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    list_first(LISTED, items)
}

/// `a, b, and 5 more`.
pub fn list_first<T: Display>(most: usize, items: impl IntoIterator<Item = T>) -> String {
    first_items(most, items).join(", ")
}

/// The first items, each on a new line.
pub fn list_lines<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    first_items(LISTED, items).iter().map(|item| format!("\n  - {item}")).collect()
}

fn first_items<T: Display>(most: usize, items: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| printable(&item.to_string())).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("and {more} more")),
    }
    shown
}

/// `did you mean `x`? `, ready to stand before a next step; empty if nothing is close.
pub fn suggestion<T: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = T>) -> String {
    let wrong = shorten(wrong, 200).to_lowercase();
    let mut best: Option<(f64, T)> = None;
    for name in known {
        let candidate = name.as_ref().to_lowercase();
        let likeness = strsim::jaro_winkler(&wrong, &candidate);
        // Words that were left out, as in `L2 Hit Rate`, matter less than letters that differ.
        let has_every_word =
            wrong.contains(' ') && wrong.split(' ').all(|word| candidate.split(' ').any(|known| known == word));
        let closeness =
            f64::from(has_every_word) + likeness + strsim::normalized_damerau_levenshtein(&wrong, &candidate);
        if (likeness > 0.8 || has_every_word) && best.as_ref().is_none_or(|(most, _)| closeness > *most) {
            best = Some((closeness, name));
        }
    }
    best.map(|(_, name)| format!("did you mean {}? Otherwise ", quote(name.as_ref()))).unwrap_or_default()
}

/// A number for people: four significant digits, and all of its whole part.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !size.is_finite() => "-".into(),
        size if !(1e-4..1e10).contains(&size) => format!("{value:.3e}"),
        size => {
            let text = format!("{value:.*}", (3 - size.log10().floor() as i32).max(0) as usize);
            if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
        }
    }
}

/// Nanoseconds in the unit that a person would choose.
pub fn time(nanoseconds: f64) -> String {
    // The limits keep 999.97 µs from becoming `1000 µs`.
    let units = [(999.95e6, 1e9, "s"), (999.95e3, 1e6, "ms"), (999.95, 1e3, "µs")];
    let (_, scale, unit) =
        units.into_iter().find(|(limit, ..)| nanoseconds.abs() >= *limit).unwrap_or((0.0, 1.0, "ns"));
    if nanoseconds.is_finite() { format!("{} {unit}", rounded(nanoseconds / scale)) } else { "-".into() }
}

/// A difference of times, with its sign.
pub fn signed_time(nanoseconds: f64) -> String {
    format!("{}{}", if nanoseconds > 0.0 { "+" } else { "" }, time(nanoseconds))
}

pub fn is_percent(unit: &str) -> bool {
    ["percent", "pct", "pct of peak", "%"].contains(&unit.to_lowercase().as_str())
}

/// Whether `amount` shows this unit. A longer one would crowd a table.
pub fn is_short_unit(unit: &str) -> bool {
    is_percent(unit) || unit.chars().count() <= 7
}

/// A value with its unit, if that is short.
pub fn amount(value: f64, unit: &str) -> String {
    match unit {
        "ns" => time(value),
        _ if is_percent(unit) => format!("{}%", rounded(value)),
        _ if unit.is_empty() || !is_short_unit(unit) => rounded(value),
        _ => format!("{} {}", rounded(value), printable(unit)),
    }
}

/// As `amount`, for a difference. One between two percentages is not a percentage.
pub fn difference(value: f64, unit: &str) -> String {
    amount(value, if is_percent(unit) { "points" } else { unit })
}

/// Three or four significant digits, with millions and more as a letter: `2,560`, `15.7 M`.
pub fn compact(value: f64) -> String {
    // The limits keep 999,999.6 from becoming `1,000,000`, and 999.97 M from becoming `1,000 M`.
    let scales = [(999.95e9, 1e12, " T"), (999.95e6, 1e9, " G"), (999_999.5, 1e6, " M")];
    let (_, scale, letter) = scales.into_iter().find(|(limit, ..)| value.abs() >= *limit).unwrap_or((0.0, 1.0, ""));
    let mut text = rounded(value / scale);
    let digits = usize::from(text.starts_with('-'))..text.find(['.', 'e']).unwrap_or(text.len());
    for at in digits.clone().rev().skip(2).step_by(3).filter(|&at| at > digits.start) {
        text.insert(at, ',');
    }
    text + letter
}

/// A share of something, with a decimal only where it is small.
pub fn percent(value: f64) -> String {
    match value.abs() {
        size if size > 0.0 && size < 0.05 => "under 0.1%".into(),
        size if size > 0.0 && size < 9.95 => format!("{value:.1}%"),
        _ => format!("{value:.0}%"),
    }
}

/// A relative change: `+29%`, `-1.5%`, `x14`, `1/14`. Empty for one from 0.
pub fn relative_change(share: f64) -> String {
    match 100.0 * share {
        change if !change.is_finite() => String::new(),
        change if change >= 900.0 => format!("x{}", compact((1.0 + share).round())),
        change if change <= -90.0 && change > -100.0 => format!("1/{}", compact((1.0 + share).recip().round())),
        change if change.abs() < 0.05 => "+0.0%".into(),
        change if change.abs() < 9.95 => format!("{change:+.1}%"),
        change => format!("{change:+.0}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_a_fitting_unit() {
        assert_eq!([12.0, 28_900.0, 999_970.0, -2.5e9].map(time), ["12 ns", "28.9 µs", "1 ms", "-2.5 s"]);
    }

    #[test]
    fn changes_and_large_numbers() {
        let shares = [0.294, -0.015, 13.2, -0.95, -1.0, f64::INFINITY];
        assert_eq!(shares.map(relative_change), ["+29%", "-1.5%", "x14", "1/20", "-100%", ""]);
        assert_eq!([2560.0, -15.73e6, 999.0, 0.5].map(compact), ["2,560", "-15.73 M", "999", "0.5"]);
        let edges = [999_999.4, 999_999.6, -999.97e6, -123_456.0, 2.5e18];
        assert_eq!(edges.map(compact), ["999,999", "1 M", "-1 G", "-123,456", "2,500,000 T"]);
    }

    #[test]
    fn numbers_keep_four_digits() {
        assert_eq!(
            [80.59125, 0.012345, 1234567.8, 100.0, 3.2e12].map(rounded),
            ["80.59", "0.01235", "1234568", "100", "3.200e12"]
        );
    }
}
