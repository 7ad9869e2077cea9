//! What the formats of the gate share: the order of the results, and their numbers as text.

use crate::compare::statistics::Statistic;
use crate::formula::ast::DURATION;
use crate::gate::judge::Judgement;
use crate::gate::notes::RunNote;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::gate::snapshot::TOGETHER;
use crate::render::labels::Labels;
use crate::util::escape::{printable, shorten};
use crate::util::wording::{amount, difference, is_short_unit, rounded};

pub struct GateReport<'a> {
    /// Failures first.
    pub(super) lines: Vec<RuleResult<'a>>,
    pub(super) notes: Vec<RunNote>,
    pub(super) skipped: usize,
    pub(super) has_baseline: bool,
    pub(super) labels: Labels<'a>,
}

impl<'a> GateReport<'a> {
    pub fn new(Judgement { results: mut lines, notes, skipped }: Judgement<'a>, has_baseline: bool) -> Self {
        lines.sort_by_cached_key(|line| (line.verdict(), line.is_waived()));
        let labels = Labels::new(lines.iter().filter_map(|line| line.kernel()));
        Self { lines, notes, skipped, has_baseline, labels }
    }

    pub fn verdict(&self) -> Verdict {
        self.lines.first().map_or(Verdict::Unjudged, RuleResult::verdict)
    }

    pub(super) fn waived(&self) -> usize {
        self.lines.iter().filter(|line| line.is_waived()).count()
    }

    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.lines.iter().filter(|line| line.verdict() == verdict).count()
    }

    pub(super) fn summary(&self) -> String {
        let [failed, unjudged, passed] =
            [Verdict::Fail, Verdict::Unjudged, Verdict::Pass].map(|verdict| self.count(verdict));
        let waived = if self.waived() > 0 { format!(" ({} waived)", self.waived()) } else { String::new() };
        format!("{failed} failed, {unjudged} unjudged, {passed} passed{waived}")
    }

    pub(super) fn label(&self, line: &RuleResult) -> String {
        line.label(&self.labels)
    }

    /// The titles of `numbers`.
    pub(super) fn number_titles(&self) -> &'static [&'static str] {
        if self.has_baseline { &["Value", "Baseline", "Change"] } else { &["Value"] }
    }

    pub(super) fn numbers(&self, line: &RuleResult) -> Vec<String> {
        let sign = |change: f64| if change > 0.0 { "+" } else { "" };
        let tolerances = [line.limits.max_drop, line.limits.max_rise];
        let is_absolute = tolerances.iter().flatten().any(|tolerance| !tolerance.is_percent);
        let change = match line.change_percent().filter(|_| !is_absolute) {
            Some(percent) if percent.abs() < 1000.0 => Some(format!("{percent:+.2}%")),
            Some(percent) => Some(format!("{}{}%", sign(percent), rounded(percent))),
            None => line.change().map(|change| format!("{}{}", sign(change), difference(change, line.unit))),
        };
        let show = |value| amount(value, line.unit);
        let cells = [line.values.new.map(show), line.values.old.map(show), change];
        cells.into_iter().take(self.number_titles().len()).map(|cell| cell.unwrap_or_else(|| "-".into())).collect()
    }
}

impl Verdict {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Fail => "FAIL",
            Self::Unjudged => "UNJUDGED",
            Self::Pass => "PASS",
        }
    }
}

impl LineScope<'_> {
    /// What stands in the place of a kernel's name.
    pub(super) fn words(&self) -> &str {
        match self {
            Self::Kernel(kernel) => kernel.identity(),
            Self::Together => TOGETHER,
            Self::Operator(name) | Self::Range(name) => name,
            Self::Step => "(step)",
            Self::SmallKernels => "(small kernels)",
            Self::Unmatched => "(added and removed)",
            Self::SlowDispatches => "(with slowest dispatches)",
            Self::NoKernel => "(no kernel)",
        }
    }
}

impl RuleResult<'_> {
    pub(super) fn label(&self, labels: &Labels) -> String {
        self.kernel().map_or_else(|| shorten(self.scope.words(), 80), |kernel| labels.of(kernel))
    }

    pub(super) fn change(&self) -> Option<f64> {
        Some(self.values.new? - self.values.old?)
    }

    pub(super) fn change_percent(&self) -> Option<f64> {
        Some(100.0 * self.change()? / self.values.old?.abs()).filter(|percent| percent.is_finite())
    }

    pub(crate) fn total_ns(&self) -> Option<f64> {
        self.summaries.new?.total_ns
    }

    /// The rule's name, with its statistic if it names another than the median.
    pub(super) fn title(&self) -> String {
        let label = printable(&self.rule.label());
        let label = if label == DURATION { "Duration (ns)".into() } else { label };
        match self.rule.statistic {
            None | Some(Statistic::Median) => label,
            Some(other) => format!("{label} ({other})"),
        }
    }

    /// For a table, where times carry their own unit, and a long unit does not fit beside the value.
    pub(super) fn title_with_unit(&self) -> String {
        let title = self.title().replacen("Duration (ns)", "Duration", usize::from(self.rule.name.is_none()));
        if is_short_unit(self.unit) { title } else { format!("{title} [{}]", printable(self.unit)) }
    }

    pub(super) fn word(&self) -> &'static str {
        self.verdict().word()
    }

    pub(super) fn limits(&self) -> String {
        let equals = self.rule.equals.iter().filter(|_| self.summaries.new.is_some()).map(|equals| {
            let within = equals.within.map(|within| format!(" ± {}", within.words(self.unit))).unwrap_or_default();
            format!("= {}{within}", shorten(&equals.text, 40))
        });
        equals
            .chain(Some(self.limits.words(self.unit)).filter(|words| !words.is_empty()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn reason(&self) -> Option<String> {
        let reasons: Vec<String> = self.reasons().iter().map(|reason| reason.words(self.unit)).collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    pub(super) fn remark_words(&self) -> impl Iterator<Item = String> {
        self.remarks.iter().map(|remark| remark.words(self.unit))
    }

    /// The reason and the remarks.
    pub(super) fn comments(&self) -> impl Iterator<Item = String> {
        let operator =
            self.operator.filter(|_| self.verdict() != Verdict::Pass).map(|operator| format!("in {operator}"));
        self.reason().into_iter().chain(operator).chain(self.remark_words()).map(|comment| printable(&comment))
    }
}
