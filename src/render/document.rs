//! A report for people before it has a format: a section for each subject, with rows of plain text.

use std::fmt;
use std::fmt::Display;

use crate::compare::pairing::Sides;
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
    /// Sentences that go with the summary.
    pub preamble: Vec<String>,
    /// Of the subject and the facts of every section.
    pub index_titles: &'static [&'static str],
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

/// One piece of a heading or a row.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fact {
    Words(String),
    Number(String),
    /// A value before and after.
    Change(Sides<String>),
}

impl Fact {
    /// With one value or none, it is a plain number.
    pub fn of(values: Sides<Option<String>>) -> Self {
        match values {
            Sides { old: Some(old), new: Some(new) } => Self::Change(Sides { old, new }),
            Sides { old, new } => Self::Number(new.or(old).unwrap_or_default()),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Words(text) | Self::Number(text) if text.is_empty())
    }
}

impl Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Words(text) | Self::Number(text) => f.write_str(text),
            Self::Change(Sides { old, new }) => write!(f, "{old} -> {new}"),
        }
    }
}

pub fn as_text(rows: &[Vec<Fact>]) -> Vec<Vec<String>> {
    rows.iter().map(|row| row.iter().map(Fact::to_string).collect()).collect()
}

#[derive(Default)]
pub struct Section {
    pub subject: String,
    pub facts: Vec<Fact>,
    pub rows: Vec<Vec<Fact>>,
    pub remarks: Vec<String>,
}

impl Section {
    pub fn new(subject: impl Into<String>, facts: impl Into<Vec<Fact>>) -> Self {
        Self { subject: subject.into(), facts: facts.into(), ..Self::default() }
    }

    /// Adds rows of which the first starts with `heading`, and the others with nothing.
    pub fn add(&mut self, heading: &str, rows: impl IntoIterator<Item = Vec<Fact>>) {
        let headings = [heading].into_iter().chain(std::iter::repeat(""));
        self.rows
            .extend(headings.zip(rows).map(|(heading, facts)| [vec![Fact::Words(heading.into())], facts].concat()));
    }

    pub fn add_words(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        self.add(heading, lines.into_iter().map(|line| vec![Fact::Words(line)]));
    }

    fn headline(&self, separator: &str) -> String {
        Vec::from_iter(self.facts.iter().filter(|fact| !fact.is_empty()).map(Fact::to_string)).join(separator)
    }
}

impl Document<'_> {
    pub fn terminal(&self, heading: &Heading) -> String {
        let mut text = paragraph(&heading.about(), 0) + &paragraph(&self.summary, 0);
        text.extend(self.preamble.iter().map(|line| paragraph(line, 0)));
        for section @ Section { subject, rows, remarks, .. } in self.opening.iter().chain(&self.sections) {
            text += &format!("\n{}", paragraph(&format!("{subject}   {}", section.headline("   ")), 0));
            text += &grid::fitted(&as_text(rows), INDENT);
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
        text.extend(self.preamble.iter().map(|line| format!("\n{}\n", cell(line))));
        let list = |items: &[String]| {
            items.iter().map(|item| format!("\n- {}", cell(item))).collect::<String>()
                + if items.is_empty() { "" } else { "\n" }
        };
        let section = |section @ Section { subject, rows, remarks, .. }: &Section| {
            let mut text = format!("\n**{}** {}\n", code(subject), cell(&section.headline(" · ")));
            if !rows.is_empty() {
                text += &format!("\n{}{}", row(self.titles), row(self.titles.iter().map(|_| "---")));
                text.extend(rows.iter().map(|cells| row(cells.iter().map(|fact| cell(&fact.to_string())))));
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
