//! Warnings about rules and baselines.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::compare::caveat::Caveat;
use crate::util::escape::{printable, quote};
use crate::util::wording::{count, list_inline, percent};

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum GateWarning {
    ExtremeWithoutStatistic { file: String, line: u64 },
    ReducedDuration { file: String, line: u64 },
    Dropped { rule: String, kernels: Vec<String> },
    MatchesNoKernel { rule: String },
    RunsDisagree { percent: f64 },
    NoValue { rule: String, kernels: usize, first: Caveat },
}

impl Display for GateWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExtremeWithoutStatistic { file, line } => write!(
                f,
                "{}:{line}: this rule judges the median of its values per dispatch; \
                 for their extreme, add `statistic: min` or `max`",
                printable(file)
            ),
            Self::ReducedDuration { file, line } => write!(
                f,
                "{}:{line}: a formula is evaluated per dispatch, so this rule judges the median and not a reduction \
                 over launches; for their total, add `statistic: sum`",
                printable(file)
            ),
            Self::Dropped { rule, kernels } => {
                write!(
                    f,
                    "the new baseline drops {} from rule {}: {}",
                    count(kernels.len(), "kernel"),
                    quote(rule),
                    list_inline(kernels)
                )
            }
            Self::RunsDisagree { percent: difference } => write!(
                f,
                "the runs differ by {} in total time, so the tolerances are wide; are they of one build?",
                percent(*difference)
            ),
            Self::MatchesNoKernel { rule } => {
                write!(f, "rule {} matches no kernel, so `check` will not be able to judge it", quote(rule))
            }
            Self::NoValue { rule, kernels, first } => {
                write!(
                    f,
                    "rule {} has no value for {}: {}",
                    quote(rule),
                    count(*kernels, "kernel"),
                    printable(&first.to_string())
                )
            }
        }
    }
}
