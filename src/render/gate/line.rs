//! One result of the gate in words.

use crate::compare::statistics::Statistic;
use crate::formula::ast::DURATION;
use crate::formula::quantity::Kind;
use crate::gate::reason::ReasonKind;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::profile::kernel_labels::KernelLabels;
use crate::util::escape::{printable, shorten};
use crate::util::wording::{amount, difference, is_short_unit, percent, rounded};

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fail => "FAIL",
            Self::Unjudged => "UNJUDGED",
            Self::Pass => "PASS",
        }
    }
}

impl RuleResult<'_> {
    /// What it is about. Empty where the rule's name says it all.
    pub fn subject(&self, labels: &KernelLabels) -> String {
        match self.scope {
            LineScope::Kernel(kernel) => labels.of(kernel),
            LineScope::Operator(name) | LineScope::Range(name) => shorten(name, 80),
            LineScope::Together if self.rule.name.is_none() => "kernels together".into(),
            LineScope::SmallKernels => format!("small {}s", self.rule.target.noun()),
            LineScope::Unmatched => format!("added and removed {}s", self.rule.target.noun()),
            LineScope::SlowDispatches => "with the slowest dispatches".into(),
            LineScope::Together | LineScope::Step | LineScope::NoKernel => String::new(),
        }
    }

    /// A failure as a clause: `gemm is 14% slower`.
    pub(super) fn failure(&self, labels: &KernelLabels) -> String {
        let is_slower = self.method.kind == Kind::Duration && self.reasons()[0].is_change();
        let slowdown = self.change_percent().filter(|&change| is_slower && change > 0.0);
        let (subject, verb) = match self.scope {
            LineScope::Together => ("the total".into(), "is"),
            LineScope::Step => ("a step".into(), "is"),
            LineScope::SlowDispatches => ("the total with its slowest dispatches".into(), "is"),
            LineScope::SmallKernels => (format!("the {}", self.subject(labels)), "are"),
            LineScope::Unmatched => ("the work that was added or replaced".into(), "is"),
            _ => (self.subject(labels), "is"),
        };
        match slowdown {
            Some(change) => format!("{subject} {verb} {} slower", percent(change)),
            None => format!("{subject} {verb} beyond the limit of \"{}\"", shorten(&self.title_with_unit(), 60)),
        }
    }

    pub fn change(&self) -> Option<f64> {
        Some(self.values.new? - self.values.old?)
    }

    pub fn change_percent(&self) -> Option<f64> {
        Some(100.0 * self.change()? / self.values.old?.abs()).filter(|percent| percent.is_finite())
    }

    pub fn total_ns(&self) -> Option<f64> {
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

    /// For people. Times carry their own unit, and a long unit does not fit beside the value.
    pub fn title_with_unit(&self) -> String {
        let title = self.title().replacen("Duration (ns)", "Duration", usize::from(self.rule.name.is_none()));
        shorten(&if is_short_unit(self.unit) { title } else { format!("{title} [{}]", self.unit) }, 120)
    }

    /// What its values are of.
    pub fn quantity(&self) -> &str {
        let name = self.rule.subject.0.rsplit('/').next().filter(|_| self.rule.formula.is_none());
        if self.unit == "ns" { "Duration" } else { name.unwrap_or(&self.rule.subject.0) }
    }

    /// `195 µs -> 223 µs`, or the new value alone.
    pub(super) fn value_words(&self) -> String {
        let shown = self.values.map(|value| value.map(|value| amount(value, self.unit)));
        shown.both().flatten().collect::<Vec<_>>().join(" -> ")
    }

    /// In the terms of its tolerance. Empty without a baseline.
    pub(super) fn change_words(&self) -> String {
        let sign = |change: f64| if change >= 0.0 { "+" } else { "" };
        let is_absolute = [self.limits.max_drop, self.limits.max_rise].iter().flatten().any(|limit| !limit.is_percent);
        match (self.change_percent().filter(|_| !is_absolute), self.change()) {
            (Some(percent), _) if percent.abs() < 1000.0 => format!("{percent:+.2}%"),
            (Some(percent), _) => format!("{}{}%", sign(percent), rounded(percent)),
            (None, Some(change)) => format!("{}{}", sign(change), difference(change, self.unit)),
            (None, None) => String::new(),
        }
    }

    pub(super) fn limits(&self) -> String {
        let equals = self.rule.equals.iter().filter(|_| self.summaries.new.is_some()).map(|equals| {
            let within = equals.within.map(|within| format!(" ± {}", within.words(self.unit))).unwrap_or_default();
            format!("= {}{within}", shorten(&equals.text, 40))
        });
        let others = Some(self.limits.words(self.unit)).filter(|words| !words.is_empty());
        equals.chain(others).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn reason(&self) -> Option<String> {
        let reasons: Vec<&str> = self.reasons().iter().map(|reason| reason.words.as_str()).collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    pub(super) fn remark_words(&self) -> impl Iterator<Item = String> {
        self.remarks.iter().map(|remark| remark.words.clone())
    }

    /// What its numbers do not already say.
    pub(super) fn comments(&self) -> Vec<String> {
        let reasons = self.reasons().into_iter().filter(|reason| reason.kind != ReasonKind::Change { is_plain: true });
        let operator = self.operator.filter(|_| self.verdict() != Verdict::Pass).map(|name| format!("in {name}"));
        reasons.map(|reason| reason.words.clone()).chain(operator).chain(self.remark_words()).collect()
    }
}
