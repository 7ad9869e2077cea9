//! The table for a terminal or a log.

use super::{GateReport, Label, Verdict};
use crate::report::grid::{self, Align, GAP};
use crate::support::escape::shorten;

const WIDTH: usize = 100;
const NO_BREAK: &str = "\u{a0}";
const RULE: usize = 1;
const KERNEL: usize = 2;

pub fn render(report: &GateReport, has_colour: bool) -> String {
    let titles = ["Verdict", "Rule", "Kernel"].iter().chain(report.number_titles()).chain(&["Limit", "Count"]);
    let mut rows: Vec<Vec<String>> = vec![titles.map(|title| title.to_uppercase()).collect()];
    for line in &report.lines {
        let kernel = report.label(line).map_or("-".into(), Label::text);
        let mut row = vec![line.verdict.word().to_owned(), shorten(&line.title(), 120), kernel];
        row.extend(report.numbers(line));
        // A narrow column may break between limits, but not within one.
        let limits = line.rule.limits.to_string().replace(' ', NO_BREAK).replace(&format!(",{NO_BREAK}"), ", ");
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
        let row = grid::render_row(row, &widths, &aligns).replace(NO_BREAK, " ");
        text += &if has_colour { row.replacen(line.verdict.word(), &coloured(line.verdict), 1) } else { row };
        text.extend(
            line.comments()
                .map(|comment| grid::render_row(&[String::new(), format!("- {comment}")], &comment_widths, &[])),
        );
    }
    let variants = report.labels.values().filter_map(|label| label.variant);
    let legend: String =
        variants.map(|(number, rest)| format!("{}\n", shorten(&format!("#{number}: ...{rest}"), WIDTH))).collect();
    if !legend.is_empty() {
        text += &format!("\nKernels that share a short name:\n{legend}");
    }
    format!("{text}\n{}\n", report.summary())
}

fn coloured(verdict: Verdict) -> String {
    let colour = match verdict {
        Verdict::Fail => 31,
        Verdict::Unjudged => 33,
        Verdict::Pass => 32,
    };
    format!("\x1b[1;{colour}m{}\x1b[0m", verdict.word())
}
