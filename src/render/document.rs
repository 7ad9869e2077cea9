//! A report for people before it has a format: a section for each subject, with rows of plain text.

use crate::render::grid::{GAP, WIDTH};
use crate::render::labels::Labels;
use crate::render::markdown::{code, escape, row};
use crate::render::{grid, markdown};
use crate::util::escape::{printable, shorten};
use crate::util::warning::Warning;
use crate::util::wording::count;

const INDENT: usize = 2;

pub struct Document<'a> {
    pub command: &'static str,
    pub summary: String,
    /// Of the rows of every section.
    pub titles: &'static [&'static str],
    /// About the whole run. They come before the others, and have no charts.
    pub opening: Vec<Section>,
    pub sections: Vec<Section>,
    pub closing: Vec<String>,
    /// The kernels that the sections are about.
    pub labels: Labels<'a>,
}

#[derive(Default)]
pub struct Section {
    pub subject: String,
    pub headline: String,
    pub rows: Vec<Vec<String>>,
    pub remarks: Vec<String>,
}

impl Section {
    /// Adds rows of which the first starts with `heading`, and the others with nothing.
    pub fn add(&mut self, heading: &str, rows: impl IntoIterator<Item = Vec<String>>) {
        let headings = [heading].into_iter().chain(std::iter::repeat(""));
        self.rows.extend(headings.zip(rows).map(|(heading, cells)| [vec![heading.to_owned()], cells].concat()));
    }
}

fn paragraph(text: &str, indent: usize) -> String {
    grid::wrap(&printable(text), WIDTH - indent).iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

impl Document<'_> {
    pub fn terminal(&self) -> String {
        let mut text = paragraph(&self.summary, 0);
        for Section { subject, headline, rows, remarks } in self.opening.iter().chain(&self.sections) {
            text += &format!("\n{}", paragraph(&format!("{subject}   {headline}"), 0));
            let rows: Vec<Vec<String>> =
                rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
            let mut widths = grid::widths(&rows);
            while INDENT + widths.iter().map(|width| width + GAP).sum::<usize>() > WIDTH + GAP {
                let widest = widths.iter().enumerate().max_by_key(|(_, width)| **width).map_or(0, |(column, _)| column);
                widths[widest] = (widths[widest] - 1).min(WIDTH);
            }
            let lines: String = rows.iter().map(|row| grid::render_row(row, &widths, &[])).collect();
            text.extend(lines.lines().map(|line| format!("{:INDENT$}{line}\n", "")));
            text.extend(remarks.iter().map(|remark| paragraph(remark, INDENT)));
        }
        if !self.closing.is_empty() {
            text.push('\n');
        }
        text.extend(self.closing.iter().map(|line| paragraph(line, 0)));
        text + &self.labels.legend()
    }

    pub fn markdown(&self, warnings: &[Warning]) -> String {
        let mut text = format!("### pmcdump {}\n\n{}\n", self.command, escape(&self.summary));
        let cell = |cell: &String| escape(&shorten(cell, 2 * markdown::MAX_NAME_CHARS)).replace("-&gt;", "→");
        let list = |items: &[String]| {
            items.iter().map(|item| format!("\n- {}", cell(item))).collect::<String>()
                + if items.is_empty() { "" } else { "\n" }
        };
        let section = |Section { subject, headline, rows, remarks }: &Section| {
            let mut text = format!("\n**{}** {}\n", code(subject), cell(headline).replace("   ", " · "));
            if !rows.is_empty() {
                text += &format!("\n{}{}", row(self.titles), row(self.titles.iter().map(|_| "---")));
                text.extend(rows.iter().map(|cells| row(cells.iter().map(cell))));
            }
            text + &list(remarks)
        };
        text.extend(self.opening.iter().map(section));
        let left_out = markdown::push_while_room(&mut text, self.sections.iter().map(section));
        text.extend(
            (left_out > 0).then(|| format!("\n{} left out for size; `--json` has all.\n", count(left_out, "section"))),
        );
        let warnings = warnings.iter().take(MAX_WARNINGS).map(|warning| format!("Warning: {warning}"));
        text.extend(self.closing.iter().cloned().chain(warnings).map(|line| format!("\n{}\n", cell(&line))));
        markdown::push_names(&mut text, &self.labels);
        text + "\n"
    }
}

/// The log has them all.
pub const MAX_WARNINGS: usize = 10;
