//! The table for a terminal or a log.

use crate::compare::pairing::Sides;
use crate::gate::result::RuleResult;
use crate::render::gate::report::GateReport;
use crate::render::grid;
use crate::render::grid::{Align, GAP, WIDTH};
use crate::render::labels::Labels;
use crate::util::escape::{printable, shorten};
use crate::util::wording::amount;

const NO_BREAK: &str = "\u{a0}";
const RULE: usize = 1;
const KERNEL: usize = 2;

pub fn render(report: &GateReport) -> String {
    let titles = ["Verdict", "Rule", "Kernel"].iter().chain(report.number_titles()).chain(&["Limit", "Count"]);
    let mut rows: Vec<Vec<String>> = vec![titles.map(|title| title.to_uppercase()).collect()];
    for line in &report.lines {
        let mut row = vec![line.word().to_owned(), shorten(&line.title_with_unit(), 120), report.label(line)];
        row.extend(report.numbers(line));
        // A narrow column may break between limits, but not within one.
        let limits = line.limits().replace(' ', NO_BREAK).replace(&format!(",{NO_BREAK}"), ", ");
        row.extend([limits, line.dispatches.to_string()]);
        rows.push(row);
    }
    let mut widths = grid::widths(&rows);
    let limit = widths.len() - 2;
    // Columns give way in this order, each down to a width that still reads well.
    for (column, narrowest) in [(RULE, 24), (limit, 10), (RULE, 10), (KERNEL, 12), (RULE, 8)] {
        let excess = (widths.iter().sum::<usize>() + GAP * (widths.len() - 1)).saturating_sub(WIDTH);
        widths[column] = widths[column].saturating_sub(excess).max(narrowest.min(widths[column]));
    }
    let aligns: Vec<Align> = (0..widths.len())
        .map(|column| if column <= KERNEL || column == limit { Align::Left } else { Align::Right })
        .collect();

    let mut text = grid::render_row(&rows[0], &widths, &aligns);
    let comment_widths = [widths[0], WIDTH - widths[0] - GAP];
    for (line, row) in report.lines.iter().zip(&rows[1..]) {
        text += &grid::render_row(row, &widths, &aligns).replace(NO_BREAK, " ");
        text.extend(
            line.comments()
                .map(|comment| grid::render_row(&[String::new(), format!("- {comment}")], &comment_widths, &[])),
        );
    }
    let notes = report.notes.iter().flat_map(|note| grid::wrap(&printable(&note.to_string()), WIDTH));
    let notes: String = notes.map(|line| line + "\n").collect();
    format!("{text}{}\n{notes}{}\n", report.labels.legend(), report.summary())
}

/// What `baseline` prints when it replaces a file.
pub fn moved(moved: &[RuleResult]) -> String {
    if moved.is_empty() {
        return "Nothing moved beyond its tolerance since the last baseline.\n".into();
    }
    let labels = Labels::new(moved.iter().filter_map(RuleResult::kernel));
    let line = |line: &RuleResult| {
        let Sides { old, new } = line.values.map(|value| amount(value.unwrap_or(f64::NAN), line.unit));
        let share = line.change_percent().map(|percent| format!(" ({percent:+.2}%)")).unwrap_or_default();
        let text = format!("{}, {}: {old} -> {new}{share}", shorten(&line.rule.label(), 60), line.label(&labels));
        grid::render_row(&[String::new(), text], &[0, WIDTH - GAP], &[])
    };
    format!("Moved since the last baseline:\n{}{}", moved.iter().map(line).collect::<String>(), labels.legend())
}
