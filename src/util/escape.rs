//! Users' text, made safe for a log, a message or a shell.

/// Text that is safe on one line of a terminal or a CI log.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // CI runners obey `##[command]` anywhere in a line.
    safe.replace("##[", "## [").replace("##vso[", "## vso[")
}

/// Control characters, those that break or reverse a line, and the two more that XML forbids.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// As `printable`, for text of several lines. Everything for a log goes through here last.
pub fn printable_lines(text: &str) -> String {
    let safe = |line: &str| {
        // A CI runner takes a line that starts with `::` for a command, however far it is indented.
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        [printable(indent), if rest.starts_with("::") { "\\".into() } else { String::new() }, printable(rest)].concat()
    };
    text.split('\n').map(safe).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters of printable text.
pub fn shorten(text: &str, limit: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= limit {
        return text;
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

/// As `shorten`, for a path or a name whose end tells it from others.
pub fn shorten_middle(text: &str, limit: usize) -> String {
    let characters = Vec::from_iter(printable(text).chars());
    if characters.len() <= limit {
        return String::from_iter(characters);
    }
    let start = limit / 4;
    let end = characters.len() - (limit - start - 3);
    format!("{}...{}", String::from_iter(&characters[..start]), String::from_iter(&characters[end..]))
}

pub fn quote(text: &str) -> String {
    format!("`{}`", shorten(text, 80))
}

/// One word of a shell command that the user may paste.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./+,:@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", printable(text).replace('\'', r"'\''"))
}

/// A path as a word of a command, where it is not taken for an option.
pub fn path_word(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    shell_word(&if text.starts_with('-') { format!("./{text}") } else { text.into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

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
