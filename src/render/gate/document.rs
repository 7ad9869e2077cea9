//! The verdicts as sections, for the page.

use crate::gate::notes::RunNote;
use crate::gate::result::RuleResult;
use crate::profile::kernel::Kernel;
use crate::render::document::{Document, Section};
use crate::render::gate::report::GateReport;
use crate::render::labels::Labels;
use crate::util::wording::count;

impl<'a> GateReport<'a> {
    /// By verdict, then by time.
    pub fn by_importance(&self) -> Vec<&RuleResult<'a>> {
        let mut lines: Vec<&RuleResult> = self.lines.iter().collect();
        let time = |line: &RuleResult| line.total_ns().unwrap_or(0.0);
        lines.sort_by(|a, b| a.verdict().cmp(&b.verdict()).then(time(b).total_cmp(&time(a))));
        lines
    }

    pub fn document<'n>(
        &self,
        lines: &[&RuleResult<'n>],
        also_named: impl Iterator<Item = &'n Kernel>,
    ) -> Document<'n> {
        let labels = Labels::new(lines.iter().filter_map(|line| line.kernel()).chain(also_named));
        let section = |line: &&RuleResult| {
            let kernel = line.label(&labels);
            let mark = ["✗", "?", "✓"][line.verdict() as usize];
            Section {
                subject: format!("{mark} {} {kernel}", line.word()),
                headline: format!(
                    "{}   {}   {}",
                    line.title_with_unit(),
                    line.limits(),
                    count(line.dispatches, "dispatch")
                ),
                rows: vec![self.numbers(line)],
                remarks: line.comments().collect(),
            }
        };
        let sections = lines.iter().map(section).collect();
        Document {
            command: "check",
            summary: self.summary(),
            titles: self.number_titles(),
            opening: Vec::new(),
            sections,
            closing: self.notes.iter().map(RunNote::to_string).collect(),
            labels,
        }
    }
}

impl RuleResult<'_> {
    /// What its values are of.
    pub fn quantity(&self) -> String {
        let name = self.rule.subject.0.rsplit('/').next().filter(|_| self.rule.formula.is_none());
        if self.unit == "ns" { "Duration" } else { name.unwrap_or(&self.rule.subject.0) }.to_owned()
    }
}
