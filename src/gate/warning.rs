//! Doubts about rules and baselines.

use std::fmt::{self, Display};

use crate::analysis::caveat::Caveat;
use crate::support::escape::{printable, quote};
use crate::support::wording::count;

#[derive(Debug, Clone, PartialEq)]
pub enum GateWarning {
    ExtremeWithoutStatistic { file: String, line: u64 },
    MatchesNoKernel { rule: String },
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
