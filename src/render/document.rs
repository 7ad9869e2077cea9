//! A report for people before it has a format: a section for each subject, with rows of plain text.

use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::grid::paragraph;
use crate::render::heading::Heading;
use crate::render::markdown::{cell, code, escape, row};
use crate::render::{grid, markdown};
use crate::util::collections::IndexMap;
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
    pub names: LongNames<'a>,
}

/// The whole name behind each label that a report shows.
#[derive(Default)]
pub struct LongNames<'a>(pub IndexMap<String, &'a str>);

impl<'a> LongNames<'a> {
    pub fn of(kernels: impl IntoIterator<Item = &'a Kernel>, labels: &KernelLabels) -> Self {
        let names = kernels.into_iter().map(|kernel| (labels.of(kernel), kernel.identity()));
        Self(names.filter(|(label, name)| label != name).collect())
    }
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

impl Document<'_> {
    pub fn terminal(&self, heading: &Heading) -> String {
        let mut text = paragraph(&heading.about(), 0) + &paragraph(&self.summary, 0);
        for Section { subject, headline, rows, remarks } in self.opening.iter().chain(&self.sections) {
            text += &format!("\n{}", paragraph(&format!("{subject}   {headline}"), 0));
            text += &grid::fitted(rows, INDENT);
            text.extend(remarks.iter().map(|remark| paragraph(remark, INDENT)));
        }
        if !self.closing.is_empty() {
            text.push('\n');
        }
        text.extend(self.closing.iter().map(|line| paragraph(line, 0)));
        text
    }

    pub fn markdown(&self, heading: &Heading) -> String {
        let mut text = format!("### pmcdump {}: {}\n\n", self.command, escape(&heading.about()));
        if let Some(failure) = heading.strict_failure() {
            text += &format!("**FAIL:** {failure}.\n\n");
        }
        text += &format!("{}\n", cell(&self.summary));
        let list = |items: &[String]| {
            items.iter().map(|item| format!("\n- {}", cell(item))).collect::<String>()
                + if items.is_empty() { "" } else { "\n" }
        };
        let section = |Section { subject, headline, rows, remarks }: &Section| {
            let mut text = format!("\n**{}** {}\n", code(subject), cell(headline).replace("   ", " · "));
            if !rows.is_empty() {
                text += &format!("\n{}{}", row(self.titles), row(self.titles.iter().map(|_| "---")));
                text.extend(rows.iter().map(|cells| row(cells.iter().map(|text| cell(text)))));
            }
            text + &list(remarks)
        };
        text.extend(self.opening.iter().map(section));
        let left_out = markdown::push_while_room(&mut text, self.sections.iter().map(section));
        if left_out > 0 {
            text += &format!("\n{} left out for size; `--json` has all.\n", count(left_out, "section"));
        }
        let warnings = heading.warning_lines();
        text.extend(self.closing.iter().cloned().chain(warnings).map(|line| format!("\n{}\n", cell(&line))));
        markdown::push_names(&mut text, self.names.0.iter());
        text + "\n"
    }
}
