//! Why a line has its verdict, and what else to know about it.

use std::collections::BTreeSet;

use crate::compare::caveat::{Blanks, Caveat};
use crate::compare::devices::DeviceId;
use crate::compare::mismatch::Mismatch;
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::compare::work::Shape;
use crate::gate::rules::limits::{Assessment, Decision, Waiver, exact};
use crate::gate::rules::{Patterns, Target};
use crate::util::escape::{quote, shorten};
use crate::util::wording::{amount, count, difference, list_inline, percent, rounded};

const WRITE_AGAIN: &str = "write it again with `pmcdump baseline`";
const LISTED_KERNELS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    NoKernel(Patterns),
    NoSteps,
    Of(Caveat),
    TooIncomplete {
        incomplete: usize,
        dispatches: usize,
        statistic: Option<Statistic>,
    },
    ShapeWithoutValue(Shape),
    InBaseline(Box<Reason>),
    OutOfBounds {
        value: f64,
        bound: f64,
    },
    SomeOutOfBounds {
        value: f64,
        bound: f64,
    },
    NotEqual {
        value: f64,
        expected: f64,
        off: usize,
        compared: usize,
    },
    NoExpectedValue(Blanks),
    /// `None` if the workload's is not known.
    OtherArch {
        wanted: Vec<String>,
        found: Option<String>,
    },
    Decided(Decision),
    /// On the worst device. `over` of all `devices` break the limit.
    OnDevice {
        id: DeviceId,
        over: usize,
        devices: usize,
        reason: Box<Reason>,
    },
    /// With its share of the time.
    SkippedAndSmall(f64),
    OnMinorDevices,
    SmallKernels {
        noun: &'static str,
        kernels: usize,
        min_share: f64,
    },
    /// Their names, and what they are.
    OneSided(Sides<Vec<String>>, &'static str),
    JudgedAsUnmatched,

    NoBaseline,
    Invalid(String),
    Mismatch(Mismatch),
    OtherFilter {
        option: &'static str,
        values: Sides<String>,
    },
    NotStored(Target),
    OtherSkip {
        now: usize,
        before: usize,
    },
    OtherFormula {
        now: String,
        before: String,
    },
    FormulaNotStored,
    OtherPattern,
    /// With the name that it may have had.
    NotInBaseline(Option<String>),
    SeveralRenamed(usize),
    OldNameMatches {
        pattern: String,
        kernels: usize,
    },
    OtherShapes(Sides<BTreeSet<Shape>>),
    OtherCount(Sides<usize>),
}

impl Reason {
    /// `place` is the worst device, how many break the limit, and how many there are.
    pub fn on(self, place: Option<(DeviceId, usize, usize)>) -> Self {
        match place {
            Some((id, over, devices)) => Self::OnDevice { id, over, devices, reason: self.into() },
            None => self,
        }
    }

    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::OnDevice { reason, .. } => reason.decision(),
            Self::Decided(decision) => Some(decision),
            _ => None,
        }
    }

    pub fn is_waiver(&self) -> bool {
        matches!(self, Self::SkippedAndSmall(_) | Self::OnMinorDevices)
            || self.decision().is_some_and(|decision| matches!(decision.assessment, Assessment::Waived(_)))
    }

    pub fn is_gain(&self) -> bool {
        self.decision().is_some_and(|decision| decision.assessment == Assessment::Gain)
    }

    pub fn is_all_skipped(&self) -> bool {
        match self {
            Self::InBaseline(reason) => reason.is_all_skipped(),
            other => matches!(other, Self::Of(Caveat::AllSkipped { .. })),
        }
    }

    /// `unit` is that of the rule's values.
    pub fn words(&self, unit: &str) -> String {
        match self {
            Self::NoSteps => {
                "the workload has no steps; trace it with torch.profiler, and call `prof.step()` after each".into()
            }
            Self::NoKernel(Patterns { kernel, exclude, operator, range }) => {
                let conditions = [
                    (kernel, "matches"),
                    (operator, "has an operator that matches"),
                    (range, "has a range that matches"),
                    (exclude, "is left by `exclude`"),
                ];
                let conditions =
                    conditions.iter().filter_map(|(pattern, how)| Some(format!(" {how} {}", quote(pattern.as_ref()?))));
                format!(
                    "no kernel{}; `pmcdump report` shows what the workload has",
                    conditions.collect::<Vec<_>>().join(" and")
                )
            }
            Self::Of(caveat) => caveat.to_string(),
            Self::TooIncomplete { incomplete, dispatches, statistic } => format!(
                "there is no value in {incomplete} of {}, too many {}",
                count(*dispatches, "dispatch"),
                statistic.map_or("to judge".into(), |statistic| format!("for the {statistic}"))
            ),
            Self::ShapeWithoutValue(shape) if shape.grid.is_none() => {
                "most dispatches of a shape or device have no value".into()
            }
            Self::ShapeWithoutValue(shape) => format!("most dispatches with grid/workgroup {shape} have no value"),
            Self::InBaseline(reason) => format!("in the baseline, {}", reason.words(unit)),
            Self::OutOfBounds { value, bound } => out_of_bounds(*value, *bound, unit),
            Self::SomeOutOfBounds { value, bound } => {
                format!("at least one dispatch is out of bounds: {}", out_of_bounds(*value, *bound, unit))
            }
            Self::NotEqual { value, expected, off, compared } => {
                let shown = [value, expected].map(|value| amount(*value, unit));
                let [value, expected] =
                    if shown[0] == shown[1] { [value, expected].map(f64::to_string) } else { shown };
                let others =
                    if *compared > 1 { format!(" ({off} of {compared} dispatches are off)") } else { String::new() };
                format!("it is {value} and should be {expected}{others}")
            }
            Self::NoExpectedValue(why) => format!("`equals` has no value: {why}"),
            Self::OtherArch { wanted, found: Some(found) } => {
                format!("no rule applies to {found}; this one is for {}", list_inline(wanted))
            }
            Self::OtherArch { wanted, found: None } => {
                format!("the rule is for {}, and the workload does not name its GPU; pass --gpu", list_inline(wanted))
            }
            Self::Decided(decision) => decided(decision, unit),
            Self::OnDevice { id, over: 0, reason, .. } => format!("on {id}, {}", reason.words(unit)),
            Self::OnDevice { id, over, devices, reason } => {
                format!("on {id}, {} ({over} of {devices} devices)", reason.words(unit))
            }
            Self::SkippedAndSmall(share) => {
                format!(
                    "waived: `skip` leaves no dispatch of this kernel, which has {} of the time",
                    percent(100.0 * share)
                )
            }
            Self::OnMinorDevices => "waived: it runs only on devices with under 1% of the busiest one's time".into(),
            Self::SmallKernels { noun, kernels, min_share } => {
                format!("{kernels} {noun}s with under {}% of the time each", rounded(100.0 * min_share))
            }
            Self::OneSided(names, noun) => one_sided(names, noun),
            Self::JudgedAsUnmatched => {
                "the baseline has no dispatch like these, so they count among the added kernels".into()
            }
            Self::NoBaseline => "there is no baseline".into(),
            Self::Invalid(why) => why.clone(),
            Self::Mismatch(less @ Mismatch::LessWork(_)) => {
                format!("{less}, or pass --allow-less-work if that is intended")
            }
            Self::Mismatch(mismatch) => mismatch.to_string(),
            Self::OtherFilter { option, values } => {
                let Sides { old, new } = values.as_ref().map(|values| {
                    if values.is_empty() { format!("no {option}") } else { format!("`{option} {values}`") }
                });
                format!("the baseline was stored with {old}, and this check has {new}; pass the same filters to both")
            }
            Self::NotStored(target) => {
                let what = match target {
                    Target::Kernel => "has no values for single kernels",
                    Target::Step => "has no step times",
                    _ => "has no total for these patterns",
                };
                format!("the baseline {what}; {WRITE_AGAIN}")
            }
            Self::OtherSkip { now, before } => {
                format!("`skip` is {now} here and {before} in the baseline; {WRITE_AGAIN}")
            }
            Self::OtherFormula { now, before } => {
                let [now, before] = [now, before].map(|formula| shorten(formula, 200));
                format!("the formula differs: {now} here, {before} in the baseline; {WRITE_AGAIN}")
            }
            Self::FormulaNotStored => format!("the baseline has no rule with this formula; {WRITE_AGAIN}"),
            Self::OtherPattern => {
                format!("the baseline was stored for other patterns, and lacks this kernel; {WRITE_AGAIN}")
            }
            Self::NotInBaseline(old_name) => {
                let old_name = shorten(old_name.as_deref().unwrap_or("OLD_NAME"), 60);
                format!("a kernel is not in the baseline; if it was renamed, add `baseline_kernel: {old_name}`")
            }
            Self::SeveralRenamed(new) => {
                format!("`baseline_kernel` stands for one kernel, but {new} are new; narrow `kernel`")
            }
            Self::OldNameMatches { pattern, kernels } => {
                let kernels = if *kernels == 0 { "no kernel".into() } else { count(*kernels, "kernel") };
                format!("`baseline_kernel` {} matches {kernels} of the baseline", quote(pattern))
            }
            Self::OtherShapes(Sides { old, new }) => {
                let only = |these: &BTreeSet<Shape>, others| match list_inline(these.difference(others)) {
                    shapes if shapes.is_empty() => "none".into(),
                    shapes => shapes,
                };
                format!(
                    "shapes (grid/workgroup) differ: {} only here, {} only in the baseline",
                    only(new, old),
                    only(old, new)
                )
            }
            Self::OtherCount(Sides { old, new }) => format!("{} here, {old} in the baseline", count(*new, "dispatch")),
        }
    }
}

fn out_of_bounds(value: f64, bound: f64, unit: &str) -> String {
    let shown =
        if amount(value, unit) == amount(bound, unit) { exact(value, unit, amount) } else { amount(value, unit) };
    let side = if value < bound { "below the minimum" } else { "above the maximum" };
    format!("{shown} is {side} of {}", exact(bound, unit, amount))
}

fn decided(&Decision { change, tolerance, assessment, is_trimmed, .. }: &Decision, unit: &str) -> String {
    let size = |size: f64| match tolerance.is_percent && change.before != 0.0 {
        true => format!("{}%", rounded(100.0 * size / change.before.abs())),
        false => difference(size, unit),
    };
    let verb = if change.difference() < 0.0 { "dropped" } else { "rose" };
    let how = if is_trimmed { " without the slowest dispatches" } else { "" };
    let moved = format!("{verb} by {}{how}", size(change.difference().abs()));
    match assessment {
        Assessment::Over if change.before == 0.0 && tolerance.is_percent => {
            format!("{moved}, from nothing in the baseline")
        }
        Assessment::Over => format!("{moved}, more than {}", tolerance.words(unit)),
        Assessment::Waived(Waiver::Small) => {
            format!("waived: {moved}, but has {} of the time", percent(100.0 * change.share))
        }
        Assessment::Waived(Waiver::Floor) => {
            format!("waived: {moved}, but unchanged runs can differ by {}", size(change.floor))
        }
        Assessment::Waived(Waiver::Spread) => {
            format!("waived: {moved}, but the baseline's runs differ by {}", size(change.spread))
        }
        Assessment::Gain => format!("{moved}, a gain beyond the tolerance; to keep it, write the baseline again"),
        Assessment::Within => moved,
    }
}

fn one_sided(kernels: &Sides<Vec<String>>, noun: &str) -> String {
    let list = |(kernels, word): (&Vec<String>, &str)| {
        let more = if kernels.len() > LISTED_KERNELS { ", ..." } else { "" };
        let listed = list_inline(kernels.iter().take(LISTED_KERNELS));
        (!kernels.is_empty()).then(|| format!("{} {word} ({listed}{more})", count(kernels.len(), noun)))
    };
    let parts: Vec<String> =
        kernels.as_ref().zip(Sides { old: "removed", new: "added" }).both().filter_map(list).collect();
    if parts.is_empty() { "shapes or devices that only one side has".into() } else { parts.join(", ") }
}
