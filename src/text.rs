//! Putting users' text into messages, and comparing names.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

/// Text that is safe on one line of a terminal or a CI log.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // CI runners obey `##[command]` anywhere in a line.
    safe.replace("##[", "## [")
}

/// At most `limit` characters of printable text.
pub fn shorten(text: &str, limit: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= limit {
        return text;
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

pub fn quote(text: &str) -> String {
    format!("`{}`", shorten(text, 80))
}

pub fn show_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `path` as seen from `root`, or whole if it lies elsewhere.
pub fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

/// One word of a shell command that the user may paste.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./+,:@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", printable(text).replace('\'', r"'\''"))
}

/// `1 kernel`, `2 dispatches`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

const LISTED: usize = 20;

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

/// A column or field name without case and punctuation, so that `gpu-id` equals `GPU_ID`.
pub fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A sort key that puts `_2` before `_10`.
pub fn natural_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run.to_vec());
        }
        let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
        (digits.len(), digits)
    })
    .collect()
}

/// Turns UTF-16 with a byte-order mark into UTF-8, and drops the mark.
pub fn decoder<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let mut decoded = Vec::new();
    decoder(bytes).read_to_end(&mut decoded)?;
    Ok(String::from_utf8_lossy(&decoded).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["pmc_10/a", "pmc_2/b", "pmc_2/a", "pmc_x"];
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, ["pmc_2/a", "pmc_2/b", "pmc_10/a", "pmc_x"]);
    }

    #[test]
    fn printable_text_cannot_start_a_line_or_a_command() {
        assert_eq!(printable("a\n::error::b\x1b[0m ##[x]"), r"a\n::error::b\u{1b}[0m ## [x]");
    }

    #[test]
    fn shell_words_are_quoted_only_when_needed() {
        assert_eq!(shell_word("a/b.json"), "a/b.json");
        assert_eq!(shell_word("it's here"), r"'it'\''s here'");
    }
}
