//! One result of the gate in words.

use crate::compare::pairing::Sides;
use crate::compare::select::Subject;
use crate::compare::table::{Each, TOGETHER};
use crate::compare::times::Work;
use crate::compare::values::Statistic;
use crate::formula::ast::DURATION;
use crate::formula::quantity::Kind;
use crate::gate::result::{ReasonKind, RuleResult, Verdict, added_ns};
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::document::Fact;
use crate::render::subject::{on_device, subject_label};
use crate::util::escape::{printable, shorten};
use crate::util::wording::{amount, count, difference, is_short_unit, list_inline, percent, rounded, signed_time};

const LISTED_KERNELS: usize = 3;
/// A kernel that added less than this share of what the first one did is not worth its name.
const MIN_OF_FIRST: f64 = 0.02;

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fail => "FAIL",
            Self::Unjudged => "UNJUDGED",
            Self::Pass => "PASS",
        }
    }
}

impl RuleResult {
    /// What it is about. Empty where the rule's name says it all.
    pub fn label(&self, labels: &KernelLabels) -> String {
        match &self.subject {
            Subject::Together if self.rule.name.is_none() => "kernels together".into(),
            Subject::SmallKernels => format!("small {}s", self.rule.each().noun()),
            Subject::Unmatched => format!("added and removed {}s", self.rule.each().noun()),
            Subject::SlowDispatches => "with the slowest dispatches".into(),
            named => subject_label(named, labels),
        }
    }

    /// Whether it failed because a time rose.
    pub fn is_slower(&self) -> bool {
        let is_change = self.reasons.first().is_some_and(|reason| reason.is_change());
        self.method.kind == Kind::Duration && is_change && self.change() > Some(0.0)
    }

    /// The kernels of a slower total that added the most time, as far as the baseline knows their names.
    pub fn culprits(&self) -> impl Iterator<Item = &(Kernel, Sides<Work>)> {
        let is_total = self.is_slower() && self.rule.each().is_total() && self.subject.kernel().is_none();
        let kernels = if is_total { &self.basis.kernels[..] } else { &[] };
        let least = kernels.first().map_or(0.0, |(_, work)| MIN_OF_FIRST * added_ns(*work)).max(0.0);
        kernels.iter().take_while(move |(kernel, work)| added_ns(*work) > least && kernel.name() != TOGETHER)
    }

    /// A failure as a clause: `gemm is 14% slower on rank 13`.
    pub(super) fn failure(&self, labels: &KernelLabels) -> String {
        let label = self.label(labels);
        let (subject, verb) = match &self.subject {
            Subject::Together => ("the total".into(), "is"),
            Subject::Step(_) | Subject::StepKind(_) => {
                let step = if label.is_empty() { "a step".into() } else { format!("a step of {label}") };
                (if self.rule.each() == Each::Step { step } else { format!("the GPU work in {step}") }, "is")
            }
            Subject::SlowDispatches => ("the total with its slowest dispatches".into(), "is"),
            Subject::SmallKernels => (format!("the {label}"), "are"),
            Subject::Unmatched => ("the work that was added or replaced".into(), "is"),
            _ => (label, "is"),
        };
        let slow = self.slow_devices();
        let place = match slow.len() {
            0 => String::new(),
            1 => on_device(Some(slow[0])),
            all if all == self.devices.len() => format!(" on all {all} devices"),
            some => format!("{} and {}", on_device(Some(slow[0])), count(some - 1, "more device")),
        };
        let Some(change) = self.change_percent().filter(|_| self.is_slower()) else {
            return format!("{subject} {verb} beyond the limit of \"{}\"{place}", shorten(&self.title_with_unit(), 60));
        };
        // A case that is within its limit has failed by one of its kernels.
        if let [reason, ..] = &self.reasons[..]
            && !self.devices.iter().any(|device| device.decision.is_over())
        {
            return format!("{subject} {verb} {} slower as a whole, but {}", percent(change), reason.fact);
        }
        let cause = match (self.culprits().next(), &self.basis.operator) {
            (Some((kernel, work)), _) if self.rule.each() != Each::Case => {
                format!(", led by {}{}", labels.of(kernel), counts(*work))
            }
            (_, Some(operator)) if self.subject.kernel().is_some() => format!(", in {}", shorten(operator, 60)),
            _ => String::new(),
        };
        format!("{subject} {verb} {} slower{place}{cause}", percent(change))
    }

    pub fn change(&self) -> Option<f64> {
        self.values().complete().map(|Sides { old, new }| new - old)
    }

    pub fn change_percent(&self) -> Option<f64> {
        Some(100.0 * self.change()? / self.values().old?.abs()).filter(|percent| percent.is_finite())
    }

    /// The rule's name, with its statistic if it names another than the median. CI servers follow a test by it.
    pub(super) fn title(&self) -> String {
        self.title_calling_time("Duration (ns)")
    }

    fn title_calling_time(&self, time: &str) -> String {
        let label = printable(&self.rule.label());
        let label = if label == DURATION { time.into() } else { label };
        match self.rule.statistic {
            None | Some(Statistic::Median) => label,
            Some(other) => format!("{label} ({other})"),
        }
    }

    /// For people. Times carry their own unit, and a long unit does not fit beside the value.
    pub fn title_with_unit(&self) -> String {
        let title = self.title_calling_time("Duration");
        let unit = &self.plan.unit;
        shorten(&if is_short_unit(unit) { title } else { format!("{title} [{unit}]") }, 120)
    }

    /// What its values are of.
    pub fn quantity(&self) -> &str {
        let name = self.rule.quantity.0.rsplit('/').next().filter(|_| self.rule.formula.is_none());
        if self.plan.unit == "ns" { "Duration" } else { name.unwrap_or(&self.rule.quantity.0) }
    }

    /// `195 µs -> 223 µs`, or the new value alone.
    pub(super) fn value_words(&self) -> Fact {
        Fact::of(self.values().map(|value| value.map(|value| amount(value, &self.plan.unit))))
    }

    /// In the terms of its tolerance. Empty without a baseline.
    pub(super) fn change_words(&self) -> String {
        let sign = |change: f64| if change >= 0.0 { "+" } else { "" };
        let is_absolute = [self.limits.max_drop, self.limits.max_rise].iter().flatten().any(|limit| !limit.is_percent);
        match (self.change_percent().filter(|_| !is_absolute), self.change()) {
            (Some(percent), _) if percent.abs() < 0.005 => "+0.00%".into(),
            (Some(percent), _) if percent.abs() < 1000.0 => format!("{percent:+.2}%"),
            (Some(percent), _) => format!("{}{}%", sign(percent), rounded(percent)),
            (None, Some(change)) => format!("{}{}", sign(change), difference(change, &self.plan.unit)),
            (None, None) => String::new(),
        }
    }

    pub(super) fn limit_words(&self) -> String {
        let unit = &self.plan.unit;
        let equals = self.rule.equals.iter().filter(|_| self.dispatches > 0).map(|equals| {
            let within = equals.within.map(|within| format!(" ± {}", within.words(unit))).unwrap_or_default();
            format!("= {}{within}", shorten(&equals.text, 40))
        });
        let others = Some(self.limits.words(unit)).filter(|words| !words.is_empty());
        equals.chain(others).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn reason(&self) -> Option<String> {
        (!self.reasons.is_empty()).then(|| Vec::from_iter(self.reasons.iter().map(ToString::to_string)).join("; "))
    }

    pub(super) fn note_words(&self, labels: &KernelLabels) -> impl Iterator<Item = String> {
        let culprit = |(kernel, work): &(Kernel, Sides<Work>)| {
            format!("{} {}{}", labels.of(kernel), signed_time(added_ns(*work)), counts(*work))
        };
        let culprits = list_inline(self.culprits().take(LISTED_KERNELS).map(culprit));
        let is_worth_it = !culprits.is_empty() && self.rule.each() != Each::Case;
        let culprits = is_worth_it.then(|| format!("most was added by {culprits}"));
        culprits.into_iter().chain(self.notes.iter().map(|note| note.words.clone()))
    }

    /// What its numbers do not already say.
    pub(super) fn comments(&self, labels: &KernelLabels) -> Vec<String> {
        let reasons = self.reasons.iter().filter(|reason| reason.kind != ReasonKind::Change { is_plain: true });
        let operator = self.operator().filter(|_| self.verdict() != Verdict::Pass && self.subject.kernel().is_some());
        reasons
            .map(ToString::to_string)
            .chain(operator.map(|name| format!("in {name}")))
            .chain(self.note_words(labels))
            .collect()
    }

    pub(super) fn operator(&self) -> Option<&str> {
        match &self.subject {
            Subject::Operator(name) => Some(name),
            subject => subject.kernel().and(self.basis.operator.as_deref()),
        }
    }
}

/// Empty if a kernel has as many dispatches as before.
fn counts(Sides { old, new }: Sides<Work>) -> String {
    match old.count() {
        0 => " (new)".into(),
        before if before == new.count() => String::new(),
        before => format!(" ({}, not {before})", count(new.count(), "dispatch")),
    }
}
