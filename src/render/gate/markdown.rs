//! Markdown for a GitHub step summary.

use crate::gate::result::{RuleResult, Verdict};
use crate::render::gate::report::GateReport;
use crate::render::markdown::{MAX_NAME_CHARS, code, escape, push_names, push_while_room, row};
use crate::util::escape::shorten;
use crate::util::wording::count;

pub fn render(report: &GateReport) -> String {
    let mut text = format!("### pmcdump check: {}\n\n", report.summary());
    let titles =
        ["Verdict", "Rule", "Kernel"].iter().chain(report.number_titles()).chain(&["Limit", "Dispatches", "Notes"]);
    text += &row(titles.map(ToString::to_string));
    let numbers = report.number_titles().iter().map(|_| "--:");
    text += &row(["---"; 3].into_iter().chain(numbers).chain(["---", "--:", "---"]).map(str::to_owned));
    let render_line = |line: &RuleResult| {
        let verdict =
            if line.verdict() == Verdict::Pass { line.word().to_owned() } else { format!("**{}**", line.word()) };
        let kernel = line.kernel().map_or_else(|| report.label(line), |_| code(&report.label(line)));
        let notes: Vec<String> =
            line.comments().map(|comment| escape(&shorten(&comment, 2 * MAX_NAME_CHARS))).collect();
        let numbers = report.numbers(line).into_iter().chain([line.limits(), line.dispatches.to_string()]);
        let cells = [verdict, escape(&shorten(&line.title_with_unit(), MAX_NAME_CHARS)), kernel];
        row(cells.into_iter().chain(numbers.map(|cell| escape(&cell))).chain([notes.join("; ")]))
    };
    // Passes come last, and so are the first to be left out.
    let left_out = push_while_room(&mut text, report.lines.iter().map(render_line));
    if left_out > 0 {
        text += &format!("\n{} left out for size; `--json` has all.\n", count(left_out, "line"));
    }
    text.extend(report.notes.iter().map(|note| format!("\n{}\n", escape(&note.to_string()))));
    push_names(&mut text, &report.labels);
    text + "\n"
}
