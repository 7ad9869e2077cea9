//! The verdicts for people and for programs. Every format carries the same lines.

pub mod json;
pub mod junit;
pub mod markdown;
pub mod terminal;

use crate::analysis::summary::Statistic;
use crate::gate::Verdict;
use crate::gate::judge::Line;
use crate::gate::reason::Reason;
use crate::profile::kernel_name::{base_name, short_name};
use crate::support::collections::{IndexMap, IndexSet, group_by};
use crate::support::escape::{printable, shorten};
use crate::support::wording::rounded;

/// A longer short name would crowd the numbers out of a table.
const MAX_LABEL_CHARS: usize = 30;

pub struct GateReport<'a> {
    /// Failures first.
    lines: Vec<Line<'a>>,
    has_baseline: bool,
    /// By full name.
    labels: IndexMap<&'a str, Label<'a>>,
}

/// What a report calls a kernel.
struct Label<'a> {
    short: String,
    /// Where kernels share a short name: its number, and its name from where they start to differ.
    variant: Option<(usize, &'a str)>,
}

impl Label<'_> {
    fn text(&self) -> String {
        self.variant.map_or_else(|| self.short.clone(), |(number, _)| format!("{} #{number}", self.short))
    }
}

impl<'a> GateReport<'a> {
    pub fn new(mut lines: Vec<Line<'a>>, has_baseline: bool) -> Self {
        lines.sort_by_key(|line| line.verdict);
        let kernels: IndexSet<&str> = lines.iter().filter_map(|line| line.kernel).collect();
        let (mut labels, mut numbered) = (IndexMap::default(), 0);
        for (short, names) in group_by(kernels, |name| shorten(&short_name(name), MAX_LABEL_CHARS)) {
            let common = names.iter().map(|name| common_words(names[0], name)).min().unwrap_or(0);
            for &name in &names {
                numbered += usize::from(names.len() > 1);
                let variant = (names.len() > 1).then(|| (numbered, base_name(&name[common..])));
                labels.insert(name, Label { short: short.clone(), variant });
            }
        }
        Self { lines, has_baseline, labels }
    }

    pub fn verdict(&self) -> Verdict {
        self.lines.first().map_or(Verdict::Unjudged, |line| line.verdict)
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.lines.iter().filter(|line| line.verdict == verdict).count()
    }

    fn summary(&self) -> String {
        let [failed, unjudged, passed] =
            [Verdict::Fail, Verdict::Unjudged, Verdict::Pass].map(|verdict| self.count(verdict));
        format!("{failed} failed, {unjudged} unjudged, {passed} passed")
    }

    fn label(&self, line: &Line) -> Option<&Label<'a>> {
        self.labels.get(line.kernel?)
    }

    /// The titles of `numbers`.
    fn number_titles(&self) -> &'static [&'static str] {
        if self.has_baseline { &["Value", "Baseline", "Change"] } else { &["Value"] }
    }

    fn numbers(&self, line: &Line) -> Vec<String> {
        let signed = |change: f64| format!("{}{}", if change > 0.0 { "+" } else { "" }, rounded(change));
        let tolerances = [line.rule.limits.max_drop, line.rule.limits.max_rise];
        let is_absolute = tolerances.iter().flatten().any(|tolerance| !tolerance.is_percent);
        let change = match line.change_percent().filter(|_| !is_absolute) {
            Some(percent) if percent.abs() < 1000.0 => Some(format!("{percent:+.2}%")),
            Some(percent) => Some(format!("{}%", signed(percent))),
            None => line.change().map(signed),
        };
        let cells = [line.value.map(rounded), line.baseline.map(rounded), change];
        cells.into_iter().take(self.number_titles().len()).map(|cell| cell.unwrap_or_else(|| "-".into())).collect()
    }
}

/// How many bytes two names share at their start, back to the start of a word.
fn common_words(left: &str, right: &str) -> usize {
    let shared = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    left.as_bytes()[..shared].iter().rposition(|byte| b" <(_".contains(byte)).map_or(0, |at| at + 1)
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Self::Fail => "FAIL",
            Self::Unjudged => "UNJUDGED",
            Self::Pass => "PASS",
        }
    }
}

impl Line<'_> {
    fn change(&self) -> Option<f64> {
        Some(self.value? - self.baseline?)
    }

    fn change_percent(&self) -> Option<f64> {
        Some(100.0 * self.change()? / self.baseline?.abs()).filter(|percent| percent.is_finite())
    }

    /// The rule's name, with its statistic unless that is the usual one.
    fn title(&self) -> String {
        let label = printable(&self.rule.label());
        let label = if label == "End_Timestamp - Start_Timestamp" { "Duration (ns)".into() } else { label };
        match self.rule.statistic {
            Statistic::Median => label,
            other => format!("{label} ({other})"),
        }
    }

    fn reason(&self) -> Option<String> {
        let reasons: Vec<String> = self.reasons.iter().map(Reason::to_string).collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// The reason and the remarks.
    fn comments(&self) -> impl Iterator<Item = String> {
        self.reason().into_iter().chain(self.remarks.iter().map(Reason::to_string)).map(|comment| printable(&comment))
    }
}
