//! Markdown for a step summary or a comment.

use crate::gate::result::Verdict;
use crate::render::document::LongNames;
use crate::render::gate::entries::Entry;
use crate::render::gate::report::GateReport;
use crate::render::markdown::{MAX_BYTES, cell, code, escape, push_names, push_while_room, push_within, row};
use crate::util::error::Error;
use crate::util::escape::{printable, shorten};
use crate::util::wording::count;

/// So that the reports of a whole matrix of benchmarks make one comment.
const MAX_GREEN_BYTES: usize = 2400;
const FAILURES_WITH_EVIDENCE: usize = 5;

pub fn render(report: &GateReport, shows_all: bool) -> String {
    let heading = &report.heading;
    let verdict = report.verdict();
    let mark = ["❌", "⚠️", "✅"][verdict as usize];
    let title = escape(&heading.short_title());
    let mut text = format!("### {mark} {} {title}: {}\n\n", verdict.word(), escape(&report.sentence()));
    text += &format!("{}.\n\n", escape(&format!("pmcdump checked {}", heading.about())));
    text.extend(report.notice().map(|notice| format!("{}\n\n", cell(&notice))));
    text += &row(["Verdict", "Rule", report.subject_title(), "Value", "Change", "Limit", "Notes"]);
    text += &row(["---", "---", "---", "--:", "--:", "---", "---"]);

    let is_brief = verdict == Verdict::Pass && !shows_all;
    let room = if is_brief { MAX_GREEN_BYTES } else { MAX_BYTES };
    let remarks = report.comparison.notes.iter().cloned().chain(heading.warning_lines());
    let remarks: Vec<String> =
        remarks.map(|line| format!("\n{}\n", cell(&shorten(&line, if is_brief { 240 } else { 800 })))).collect();
    let mut end = String::new();
    let left_out = push_within(room / 3, &mut end, remarks.into_iter());
    if left_out > 0 {
        end += &format!("\nThe log has {}.\n", count(left_out, "more warning"));
    }

    let mut entries = report.open_entries(shows_all);
    if !shows_all {
        entries.extend(report.gains().into_iter().chain(report.passes()));
    }
    // Passes come last, and so are the first to be left out.
    let left_out = push_within(room - end.len(), &mut text, entries.iter().map(table_row));
    if left_out > 0 {
        text += &format!("\n{} left out for size; `--json` has all.\n", count(left_out, "row"));
    }
    let evidence: Vec<String> = entries.iter().filter_map(evidence).take(FAILURES_WITH_EVIDENCE).collect();
    push_while_room(&mut text, evidence.into_iter());
    text += &end;
    // An indented block has no fence that a path could close.
    text.extend(
        report
            .next_steps
            .iter()
            .map(|step| format!("\n{}\n\n    {}\n", escape(&step.purpose), printable(&step.command))),
    );
    let named =
        entries.iter().filter(|entry| shows_all || entry.verdict != Verdict::Pass).filter_map(|entry| entry.kernel);
    push_names(&mut text, LongNames::of(named, report.labels()).0.iter());
    text + "\n"
}

/// For a job that came to no verdict.
pub fn error(title: Option<&str>, error: &Error) -> String {
    let lines: String = error.to_string().lines().map(|line| format!("    {}\n", printable(line))).collect();
    format!("### ❌ ERROR {}: there is no verdict.\n\n{lines}\n", escape(title.unwrap_or("pmcdump bench")))
}

fn table_row(entry: &Entry) -> String {
    let word = entry.verdict.word();
    row([
        if entry.verdict == Verdict::Pass { word.into() } else { format!("**{word}**") },
        cell(&entry.rule),
        if entry.is_named() { code(&entry.subject) } else { cell(&entry.subject) },
        cell(&entry.values.to_string()),
        cell(&entry.change),
        cell(&entry.limits),
        entry.comments.iter().map(|comment| cell(comment)).collect::<Vec<_>>().join("; "),
    ])
}

fn evidence(entry: &Entry) -> Option<String> {
    let evidence = entry.evidence?;
    let mut text = format!("\n**{}**, {}:\n\n", escape(&entry.title()), escape(&evidence.title));
    text += &(row(["Metric", "Old and new", "Change"]) + &row(["---", "--:", "--:"]));
    text.extend(evidence.rows.iter().map(|cells| row(cells.iter().map(|fact| cell(&fact.to_string())))));
    text.extend(evidence.findings.iter().map(|finding| format!("\n- {}\n", cell(finding))));
    Some(text)
}
