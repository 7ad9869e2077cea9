//! Why a line did not pass, and what else to know about it.

use std::fmt::{self, Display};

use super::limits::Tolerance;
use crate::analysis::caveat::Caveat;
use crate::analysis::change::Change;
use crate::analysis::machine::MachineDifference;
use crate::analysis::summary::Statistic;
use crate::support::escape::{quote, shorten};
use crate::support::wording::{count, list_inline, rounded};

const WRITE_AGAIN: &str = "write it again with `pmcdump baseline`";

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    NoKernel {
        pattern: String,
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
    BeyondTolerance(Change, Tolerance),

    NoBaseline,
    OtherMachine(MachineDifference),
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
        now: Vec<(Option<u64>, Option<u64>)>,
        before: Vec<(Option<u64>, Option<u64>)>,
    },
    SumOfOtherCount(usize),
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoKernel { pattern } => {
                write!(f, "no kernel matches {}; `pmcdump info` shows the kernels", quote(pattern))
            }
            Self::Of(caveat) => caveat.fmt(f),
            Self::TooIncomplete { incomplete, dispatches, statistic } => {
                write!(
                    f,
                    "an input is missing in {incomplete} of {}, too many for the {statistic}",
                    count(*dispatches, "dispatch")
                )
            }
            Self::InBaseline(reason) => write!(f, "in the baseline, {reason}"),
            Self::OutOfBounds { value, bound } => {
                let shown = if rounded(*value) == rounded(*bound) { value.to_string() } else { rounded(*value) };
                write!(
                    f,
                    "{shown} is {} of {bound}",
                    if value < bound { "below the minimum" } else { "above the maximum" }
                )
            }
            Self::BeyondTolerance(change, tolerance) => {
                let verb = if change.now < change.before { "dropped" } else { "rose" };
                let amount = if tolerance.is_percent && change.before != 0.0 {
                    format!("{}%", rounded(100.0 * change.size() / change.before.abs()))
                } else {
                    rounded(change.size())
                };
                write!(f, "{verb} by {amount}, more than {tolerance}")?;
                let Some(intervals) = change.overlapping else { return Ok(()) };
                let [new, old] = intervals.map(|[low, high]| format!("{} to {}", rounded(low), rounded(high)));
                write!(f, ", but within the noise: the medians' 95% intervals, {new} and {old}, overlap")
            }

            Self::NoBaseline => f.write_str("there is no baseline"),
            Self::OtherMachine(MachineDifference { what, before, now }) => {
                write!(f, "the {what} differs: {now} here, {before} in the baseline")
            }
            Self::OtherSkip { now, before } => {
                write!(f, "`skip` is {now} here and {before} in the baseline; {WRITE_AGAIN}")
            }
            Self::OtherFormula { now, before } => {
                write!(
                    f,
                    "the formula differs: {} here, {} in the baseline; {WRITE_AGAIN}",
                    shorten(now, 200),
                    shorten(before, 200)
                )
            }
            Self::FormulaNotStored => write!(f, "the baseline has no rule with this formula; {WRITE_AGAIN}"),
            Self::OnlyInBaseline => f.write_str("the kernel is in the baseline only"),
            Self::NotInBaseline(old_name) => {
                let old_name = shorten(old_name.as_deref().unwrap_or("OLD_NAME"), 60);
                write!(f, "the kernel is not in the baseline; if it was renamed, add `baseline_kernel: {old_name}`")
            }
            Self::SeveralRenamed(new) => {
                write!(f, "`baseline_kernel` stands for one kernel, but {new} are new; narrow `kernel`")
            }
            Self::OldNameMatches { pattern, kernels } => {
                let kernels = if *kernels == 0 { "no kernel".into() } else { count(*kernels, "kernel") };
                write!(f, "`baseline_kernel` {} matches {kernels} of the baseline", quote(pattern))
            }

            Self::OtherPattern => f.write_str("the baseline was written for another `kernel` pattern"),
            Self::OtherRocm { now, before } => write!(f, "ROCm {now} here, {before} in the baseline"),
            Self::OtherSizes { now, before } => {
                let show = |size: Option<u64>| size.map_or("?".into(), |size| size.to_string());
                let [now, before] = [now, before].map(|sizes| {
                    list_inline(sizes.iter().map(|&(grid, workgroup)| format!("{}/{}", show(grid), show(workgroup))))
                });
                write!(f, "launch sizes (grid/workgroup) differ: {now} here, {before} in the baseline")
            }
            Self::SumOfOtherCount(before) => write!(f, "the baseline sums {}", count(*before, "dispatch")),
        }
    }
}
