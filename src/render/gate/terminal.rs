//! The table for a terminal or a log.

use crate::gate::baseline_change::BaselineChange;
use crate::gate::snapshot::TOGETHER;
use crate::render::gate::report::GateReport;
use crate::render::grid;
use crate::render::grid::{Align, GAP, WIDTH};
use crate::render::labels::Labels;
use crate::util::escape::shorten;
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
        row.extend([limits, line.dispatches().to_string()]);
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
    format!("{text}{}\n{}\n", report.labels.legend(), report.summary())
}

/// What `baseline` prints when it replaces a file.
pub fn moved(moved: &[BaselineChange]) -> String {
    if moved.is_empty() {
        return "Nothing moved beyond the noise since the last baseline.\n".into();
    }
    let labels = Labels::new(moved.iter().filter_map(|each| each.kernel));
    let line = |BaselineChange { rule, unit, kernel, group, change }: &BaselineChange| {
        let kernel = kernel.map_or(TOGETHER.into(), |kernel| labels.of(kernel));
        let what = [shorten(&rule.label(), 60), kernel, group.to_string()].into_iter().filter(|part| !part.is_empty());
        let share =
            if change.share().is_finite() { format!(" ({:+.2}%)", 100.0 * change.share()) } else { String::new() };
        let text = format!(
            "{}: {} -> {}{share}",
            what.collect::<Vec<_>>().join(", "),
            amount(change.before, unit),
            amount(change.now, unit)
        );
        grid::render_row(&[String::new(), text], &[0, WIDTH - GAP], &[])
    };
    format!("Moved since the last baseline:\n{}{}", moved.iter().map(line).collect::<String>(), labels.legend())
}
