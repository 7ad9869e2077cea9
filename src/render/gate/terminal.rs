//! The report for a terminal or a log.

use crate::compare::table::Each;
use crate::gate::judge::Comparison;
use crate::gate::result::{RuleResult, Verdict};
use crate::render::document::as_text;
use crate::render::gate::entries::{Entry, join};
use crate::render::gate::report::GateReport;
use crate::render::grid;
use crate::render::grid::{GAP, WIDTH, paragraph};
use crate::util::escape::printable;
use crate::util::wording::count;

const MAX_GREEN_LINES: usize = 15;
const MAX_PASSED_RULES: usize = 11;
/// Later failures are mostly the same story.
const FAILURES_WITH_EVIDENCE: usize = 3;

pub fn render(report: &GateReport, shows_all: bool) -> String {
    let verdict = format!("{}: {}", report.verdict().word(), report.sentence());
    let opening = [verdict, report.heading.about()].into_iter().chain(report.notice());
    let mut text = opening.map(|line| paragraph(&line, 0)).collect::<String>() + "\n";
    let entries = report.open_entries(shows_all);
    let indent = GAP + entries.iter().map(|entry| entry.verdict.word().len()).max().unwrap_or("PASS".len());
    let is_case = |entry: &Entry| {
        entry.verdict == Verdict::Fail && entry.result.method.each == Each::Case && !entry.values.is_empty()
    };
    let mut evidence_left = if shows_all { usize::MAX } else { FAILURES_WITH_EVIDENCE };
    for alike in entries.chunk_by(|a, b| is_case(a) && is_case(b) && a.rule == b.rule) {
        let first = &alike[0];
        if is_case(first) {
            text += &beside(
                first.verdict,
                indent,
                &format!("{}: {}, {}", first.rule, count(alike.len(), "case"), first.limit_words()),
            );
            text.extend(
                case_rows(alike, indent)
                    .zip(alike)
                    .map(|(row, entry)| row + &details(entry, indent + GAP, &mut evidence_left)),
            );
        } else {
            text += &beside(first.verdict, indent, &first.title());
            let numbers = join([&first.numbers(), &first.dispatches], ", ");
            if !numbers.is_empty() {
                text += &paragraph(&numbers, indent);
            }
            text += &details(first, indent, &mut evidence_left);
        }
    }
    let gains = report.gains();
    if !gains.is_empty() && !shows_all {
        text += &beside(Verdict::Pass, indent, "The largest gains");
        text.extend(case_rows(&gains, indent));
    }

    let mut end: String = report.comparison.notes.iter().map(|note| paragraph(note, 0)).collect();
    if !report.next_steps.is_empty() {
        end += if end.is_empty() { "" } else { "\n" };
        // A command stays on one line, so that it can be pasted.
        end.extend(report.next_steps.iter().map(|step| format!("{}  {}\n", paragraph(&step.purpose, 0), step.command)));
    }
    let end = if end.is_empty() { end } else { format!("\n{end}") };
    let passes = if shows_all { Vec::new() } else { report.passes() };
    let mut shown = passes.len().min(MAX_PASSED_RULES);
    loop {
        let whole = format!("{text}{}{end}", folded_passes(&passes, shown, indent));
        if shown == 0 || report.verdict() != Verdict::Pass || whole.lines().count() <= MAX_GREEN_LINES {
            return whole;
        }
        shown -= 1;
    }
}

/// The verdict in a column of its own, and `text` beside it.
fn beside(verdict: Verdict, indent: usize, text: &str) -> String {
    grid::render_row(&[verdict.word().into(), printable(text)], &[indent - GAP, WIDTH - indent], &[])
}

/// A table, row by row: each case with its old and new value.
fn case_rows(entries: &[Entry], indent: usize) -> impl Iterator<Item = String> {
    let rows = entries.iter().map(|entry| vec![entry.subject.clone(), entry.values.to_string(), entry.change.clone()]);
    grid::fitted_rows(&Vec::from_iter(rows), indent).into_iter()
}

fn details(entry: &Entry, indent: usize, evidence_left: &mut usize) -> String {
    let mut text: String = entry.comments.iter().map(|line| paragraph(line, indent)).collect();
    if let Some(evidence) = entry.evidence.filter(|_| *evidence_left > 0) {
        *evidence_left -= 1;
        text += &paragraph(&format!("{}:", evidence.title), indent);
        text += &grid::fitted(&as_text(&evidence.rows), indent + GAP);
        text.extend(evidence.findings.iter().map(|finding| paragraph(finding, indent)));
    }
    text
}

fn folded_passes(passes: &[Entry], shown: usize, indent: usize) -> String {
    let line = |entry: &Entry| {
        let facts = join([&entry.subject, &entry.numbers(), &entry.comments.join(", ")], ", ");
        beside(Verdict::Pass, indent, &join([&entry.rule, &facts], ": "))
    };
    let mut text: String = passes[..shown].iter().map(line).collect();
    if shown < passes.len() {
        text +=
            &beside(Verdict::Pass, indent, &format!("{}, which --all shows", count(passes.len() - shown, "more rule")));
    }
    text
}

/// What `baseline` prints when it replaces a file.
pub fn moved(Comparison { results, labels, .. }: &Comparison) -> String {
    if results.is_empty() {
        return "Nothing moved beyond its tolerance since the last baseline.\n".into();
    }
    let line = |result: &RuleResult| {
        let title = join([&result.title_with_unit(), &result.label(labels)], ", ");
        paragraph(&format!("{title}: {} ({})", result.value_words(), result.change_words()), GAP)
    };
    format!("Moved since the last baseline:\n{}", results.iter().map(line).collect::<String>())
}
