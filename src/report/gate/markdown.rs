//! Markdown for a GitHub step summary.

use super::{GateReport, Verdict};
use crate::support::escape::shorten;

/// GitHub drops a summary over 1 MiB, which 200 whole template names would fill.
const MAX_NAME_CHARS: usize = 400;

pub fn render(report: &GateReport) -> String {
    let mut text = format!("### pmcdump check: {}\n\n", report.summary());
    let titles =
        ["Verdict", "Rule", "Kernel"].iter().chain(report.number_titles()).chain(&["Limit", "Dispatches", "Notes"]);
    text += &row(titles.map(ToString::to_string));
    let numbers = report.number_titles().iter().map(|_| "--:");
    text += &row(["---"; 3].into_iter().chain(numbers).chain(["---", "--:", "---"]).map(str::to_owned));
    for line in &report.lines {
        let verdict = if line.verdict == Verdict::Pass {
            line.verdict.word().to_owned()
        } else {
            format!("**{}**", line.verdict.word())
        };
        let kernel = report.label(line).map_or("-".into(), |label| code(&label.text()));
        let notes: Vec<String> = line.comments().map(|comment| escape(&comment)).collect();
        let cells =
            [verdict, escape(&shorten(&line.title(), MAX_NAME_CHARS)), kernel].into_iter().chain(report.numbers(line));
        text += &row(cells.chain([line.rule.limits.to_string(), line.dispatches.to_string(), notes.join("; ")]));
    }
    let shortened = report.labels.iter().filter(|(name, label)| **name != label.short);
    let names: String = shortened
        .map(|(name, label)| {
            let shown = label
                .variant
                .filter(|_| name.len() > MAX_NAME_CHARS)
                .map_or(name.to_string(), |(_, rest)| format!("...{rest}"));
            format!("- {}: {}\n", code(&label.text()), code(&shorten(&shown, MAX_NAME_CHARS)))
        })
        .collect();
    if !names.is_empty() {
        text += &format!("\n<details><summary>Kernel names</summary>\n\n{names}\n</details>\n");
    }
    text + "\n"
}

fn row(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

/// Character references are the one escape that holds in tables, in lists and inside HTML.
fn escape(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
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
