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
    Dropped { rule: String, kernels: Vec<String> },
    MatchesNoKernel { rule: String },
    RunsDisagree { percent: f64 },
    NoValue { rule: String, kernels: usize, first: Caveat },
}

impl Display for GateWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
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
