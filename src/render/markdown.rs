//! The pieces of GitHub's Markdown that reports share.

use crate::util::escape::{printable, shorten};

/// GitHub drops a step summary over 1 MiB. Half of that leaves room for a second report in the step.
pub const MAX_BYTES: usize = 480 << 10;
/// 200 whole template names would fill a summary.
pub const MAX_NAME_CHARS: usize = 400;

/// The cells must be escaped.
pub fn row<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref())).collect::<String>() + "|\n"
}

/// Escaped, and of a length that suits a table.
pub fn cell(text: &str) -> String {
    escape(&shorten(text, 2 * MAX_NAME_CHARS)).replace(" -&gt; ", " → ")
}

pub fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

/// Appends blocks while they fit within `MAX_BYTES`, and gives the number that did not.
pub fn push_while_room(text: &mut String, blocks: impl ExactSizeIterator<Item = String>) -> usize {
    push_within(MAX_BYTES, text, blocks)
}

pub fn push_within(bytes: usize, text: &mut String, mut blocks: impl ExactSizeIterator<Item = String>) -> usize {
    while let Some(block) = blocks.next() {
        if text.len() + block.len() > bytes {
            return 1 + blocks.len();
        }
        *text += &block;
    }
    0
}

/// Appends the long names in a fold, as far as there is room.
pub fn push_names<'a>(text: &mut String, names: impl ExactSizeIterator<Item = (&'a String, &'a &'a str)>) {
    if names.len() > 0 {
        *text += "\n<details><summary>Kernel names</summary>\n\n";
        push_while_room(
            text,
            names.map(|(label, name)| format!("- {}: {}\n", code(label), code(&shorten(name, MAX_NAME_CHARS)))),
        );
        *text += "\n</details>\n";
    }
}

/// Character references are the one escape that holds in tables, in lists and inside HTML.
pub fn escape(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let is_word = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let escape_at = |(at, &character): (usize, &char)| match character {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        // Within a word, an underscore is no emphasis.
        '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => "_".into(),
        // These would start a link.
        ':' if characters.get(at + 1) == Some(&'/') => "&#58;".into(),
        '.' if characters[..at].ends_with(&['w'; 3]) => "&#46;".into(),
        '_' | '|' | '*' | '`' | '[' | ']' | '\\' | '~' | '$' | '@' => format!("&#{};", u32::from(character)),
        plain => plain.to_string(),
    };
    characters.iter().enumerate().map(escape_at).collect()
}
