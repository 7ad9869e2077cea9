//! Warnings about rules and baselines.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::compare::mismatch::Mismatch;
use crate::util::escape::{printable, quote};
use crate::util::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum GateWarning {
    Dropped { rule: String, kernels: Vec<String> },
    MatchesNoKernel { rule: String },
    RunsDisagree,
    Incomparable(Mismatch),
    NoValue { rule: String, kernels: usize, first: String },
}

impl Display for GateWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dropped { rule, kernels } => {
                write!(
                    f,
                    "the new baseline drops {} from {}: {}",
                    count(kernels.len(), "kernel"),
                    quote(rule),
                    list_inline(kernels)
                )
            }
            Self::RunsDisagree => f.write_str(
                "these runs do not pass against each other; if they are of one build, give `check` several runs, \
                 or widen the tolerances",
            ),
            Self::Incomparable(mismatch) => {
                write!(f, "the new baseline is unlike the one that it replaces: {mismatch}")
            }
            Self::MatchesNoKernel { rule } => {
                write!(f, "rule {} matches no kernel, so `check` will not be able to judge it", quote(rule))
            }
            Self::NoValue { rule, kernels, first } => {
                write!(f, "rule {} has no value for {}: {}", quote(rule), count(*kernels, "kernel"), printable(first))
            }
        }
    }
}
