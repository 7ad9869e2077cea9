//! Counts, lists, numbers and suggestions within a sentence.

use std::fmt::Display;

use super::escape::{printable, quote, shorten};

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
    first_items(items).join(", ")
}

/// The first items, each on a new line.
pub fn list_lines<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    first_items(items).iter().map(|item| format!("\n  - {item}")).collect()
}

fn first_items<T: Display>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(LISTED).map(|item| printable(&item.to_string())).collect();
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
            wrong.contains(' ') && wrong.split(' ').all(|word| candidate.split(' ').any(|own| own == word));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits() {
        assert_eq!(
            [80.59125, 0.012345, 1234567.8, 100.0, 3.2e12].map(rounded),
            ["80.59", "0.01235", "1234568", "100", "3.200e12"]
        );
    }
}
