//! Why a line did not pass, and what else to know about it.

use std::collections::BTreeSet;

use crate::compare::caveat::Caveat;
use crate::compare::change::Change;
use crate::compare::groups::GroupName;
use crate::compare::launches::Shape;
use crate::compare::statistics::Statistic;
use crate::gate::decide::{Violation, ViolationKind};
use crate::gate::limits::{Tolerance, exact};
use crate::gpu::description::GpuDifference;
use crate::util::escape::{quote, shorten};
use crate::util::wording::{amount, count, difference, list_inline, round_up, rounded};

const WRITE_AGAIN: &str = "write it again with `pmcdump baseline`";

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    NoKernel {
        pattern: Option<String>,
        exclude: Option<String>,
    },
    Of(Caveat),
    TooIncomplete {
        incomplete: usize,
        dispatches: usize,
        statistic: Statistic,
    },
    InBaseline(Box<Reason>),
    OutOfBounds {
        value: f64,
        bound: f64,
    },
    SomeOutOfBounds {
        value: f64,
        bound: f64,
    },
    Violation(Violation),
    InGroup(GroupName, Box<Reason>),
    /// How many more groups have the verdict of the worst.
    OtherGroups {
        others: usize,
        groups: usize,
    },
    OneSided {
        is_new: bool,
    },
    /// Shares are of the time of the rule's kernels.
    Waived {
        groups: usize,
        of: usize,
        share: f64,
    },
    NotWaived {
        added: f64,
    },
    Gain(Change),
    OtherTogether {
        is_together: bool,
    },

    NoBaseline,
    Invalid(String),
    OtherMachine(GpuDifference),
    OtherSkip {
        now: usize,
        before: usize,
    },
    OtherFormula {
        now: String,
        before: String,
    },
    FormulaNotStored,
    OnlyInBaseline,
    /// With the name that it may have had.
    NotInBaseline(Option<String>),
    SeveralRenamed(usize),
    OldNameMatches {
        pattern: String,
        kernels: usize,
    },

    OtherPattern,
    OtherRocm {
        now: String,
        before: String,
    },
    OtherSizes {
        now: BTreeSet<Shape>,
        before: BTreeSet<Shape>,
    },
    OtherCount {
        now: usize,
        before: usize,
    },
}

impl Reason {
    /// `unit` is that of the rule's values.
    pub fn words(&self, unit: &str) -> String {
        match self {
            Self::NoKernel { pattern, exclude } => {
                let matches = pattern.as_ref().map(|pattern| format!(" matches {}", quote(pattern)));
                let spared = exclude.as_ref().map(|pattern| format!(" is left by `exclude` {}", quote(pattern)));
                let conditions: Vec<String> = [matches, spared].into_iter().flatten().collect();
                format!("no kernel{}; `pmcdump info` shows the kernels", conditions.join(" and"))
            }
            Self::Of(caveat) => caveat.to_string(),
            Self::TooIncomplete { incomplete, dispatches, statistic } => {
                format!(
                    "there is no value in {incomplete} of {}, too many for the {statistic}",
                    count(*dispatches, "dispatch")
                )
            }
            Self::InBaseline(reason) => format!("in the baseline, {}", reason.words(unit)),
            Self::OutOfBounds { value, bound } => out_of_bounds(*value, *bound, unit),
            Self::SomeOutOfBounds { value, bound } => {
                format!("at least one dispatch is out of bounds: {}", out_of_bounds(*value, *bound, unit))
            }
            Self::Violation(violation) => violation_words(violation, unit),
            Self::InGroup(name, reason) => match (name.to_string(), &**reason) {
                (name, _) if name.is_empty() => reason.words(unit),
                (name, Self::Violation(Violation { change, .. }) | Self::Gain(change)) => {
                    format!(
                        "{name} ({} -> {}): {}",
                        amount(change.before, unit),
                        amount(change.now, unit),
                        reason.words(unit)
                    )
                }
                (name, _) => format!("{name}: {}", reason.words(unit)),
            },
            Self::OtherGroups { others, groups } => format!("likewise {others} more of its {groups} groups"),
            Self::OneSided { is_new } => format!(
                "launched only {}; {WRITE_AGAIN}, or compare across shapes and GPUs with `statistic: mean` or `sum`",
                if *is_new { "here" } else { "in the baseline" }
            ),
            Self::Waived { groups, of, share } => {
                let what = if *of > 1 { format!("{groups} of {of} groups ") } else { String::new() };
                let share = if *share < 1e-4 { "under 0.01".into() } else { format!("{:.2}", 100.0 * share) };
                format!("waived: {what}cannot be judged, with {share}% of the time")
            }
            Self::NotWaived { added } => {
                format!("not waived, as the small groups together added {}% to the time", rounded(100.0 * added))
            }
            Self::Gain(change) => {
                format!(
                    "{} by {}, a gain beyond the tolerance; to keep it, write the baseline again",
                    verb(change.difference),
                    size(change.difference.abs(), change.before, true, unit)
                )
            }
            Self::OtherTogether { is_together: true } => {
                format!("the baseline has no total of these kernels; {WRITE_AGAIN}")
            }
            Self::OtherTogether { .. } => format!("the baseline has these kernels only together; {WRITE_AGAIN}"),
            Self::Invalid(why) => why.clone(),
            Self::NoBaseline => "there is no baseline".into(),
            Self::OtherMachine(GpuDifference { what, old: before, new: now }) => {
                format!("the {what} differs: {now} here, {before} in the baseline")
            }
            Self::OtherSkip { now, before } => {
                format!("`skip` is {now} here and {before} in the baseline; {WRITE_AGAIN}")
            }
            Self::OtherFormula { now, before } => {
                let [now, before] = [now, before].map(|formula| shorten(formula, 200));
                format!("the formula differs: {now} here, {before} in the baseline; {WRITE_AGAIN}")
            }
            Self::FormulaNotStored => format!("the baseline has no rule with this formula; {WRITE_AGAIN}"),
            Self::OnlyInBaseline => "the kernel is in the baseline only".into(),
            Self::NotInBaseline(old_name) => {
                let old_name = shorten(old_name.as_deref().unwrap_or("OLD_NAME"), 60);
                format!("the kernel is not in the baseline; if it was renamed, add `baseline_kernel: {old_name}`")
            }
            Self::SeveralRenamed(new) => {
                format!("`baseline_kernel` stands for one kernel, but {new} are new; narrow `kernel`")
            }
            Self::OldNameMatches { pattern, kernels } => {
                let kernels = if *kernels == 0 { "no kernel".into() } else { count(*kernels, "kernel") };
                format!("`baseline_kernel` {} matches {kernels} of the baseline", quote(pattern))
            }
            Self::OtherPattern => "the baseline was written for another `kernel` pattern".into(),
            Self::OtherRocm { now, before } => format!("ROCm {now} here, {before} in the baseline"),
            Self::OtherSizes { now, before } => {
                let only = |own: &BTreeSet<Shape>, other| match list_inline(own.difference(other)) {
                    shapes if shapes.is_empty() => "none".into(),
                    shapes => shapes,
                };
                format!(
                    "launch sizes (grid/workgroup) differ: {} only here, {} only in the baseline",
                    only(now, before),
                    only(before, now)
                )
            }
            Self::OtherCount { now, before } => format!("{} here, {before} in the baseline", count(*now, "launch")),
        }
    }
}

fn out_of_bounds(value: f64, bound: f64, unit: &str) -> String {
    let shown =
        if amount(value, unit) == amount(bound, unit) { exact(value, unit, amount) } else { amount(value, unit) };
    let side = if value < bound { "below the minimum" } else { "above the maximum" };
    format!("{shown} is {side} of {}", exact(bound, unit, amount))
}

fn verb(sign: f64) -> &'static str {
    if sign < 0.0 { "dropped" } else { "rose" }
}

fn size(size: f64, before: f64, as_percent: bool, unit: &str) -> String {
    if as_percent && before != 0.0 {
        format!("{}%", rounded(100.0 * size / before.abs()))
    } else {
        difference(size, unit)
    }
}

fn violation_words(violation: &Violation, unit: &str) -> String {
    let &Violation { kind, change, tolerance, sign, passing } = violation;
    let show = |amount: f64, before: f64| size(amount, before, tolerance.is_percent, unit);
    let (most, verb, [better, worse]) = (tolerance.words(unit), verb(sign), violation.ends());
    let shown = show(change.difference.abs(), change.before);
    // The median of paired differences need not be the difference of the two medians beside it.
    let how = if shown == show((change.now - change.before).abs(), change.before) { "" } else { " launch by launch" };
    let moved = format!("{verb} by {shown}{how}, more than {most}");
    let doubt = match kind {
        ViolationKind::TooLarge => return moved,
        ViolationKind::WithinFloor => {
            format!("{moved}, but unchanged runs can differ by {}", show(change.floor, change.before))
        }
        ViolationKind::WithinNoise => {
            format!("{moved}, but within the noise of {}", show(change.difference.abs() - better, change.before))
        }
        ViolationKind::MeanMoved => {
            let [before, now] = change.means.unwrap_or_default();
            format!("the median is within {most}, but the mean {verb} by {}", show((now - before).abs(), before))
        }
        ViolationKind::TooNoisy => {
            format!("within {most}, but the noise could hide a change of {}", show(worse, change.before))
        }
    };
    let key = if sign < 0.0 { "max_drop" } else { "max_rise" };
    let wider =
        passing.is_finite().then(|| format!("`{key}: {}`", Tolerance { amount: round_up(passing), ..tolerance }));
    let more = violation.launches_needed().map(|launches| format!("about {}", count(launches, "launch")));
    match [more, wider].into_iter().flatten().collect::<Vec<_>>().join(" or ") {
        remedies if remedies.is_empty() => format!("{doubt}; a tolerance without `%` would decide it"),
        remedies => format!("{doubt}; {remedies} would decide it"),
    }
}
