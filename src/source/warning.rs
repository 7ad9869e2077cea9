//! Doubts about the files of a workload. Files go by their path within it.

use std::fmt::{self, Display};

use crate::support::escape::printable;
use crate::support::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq)]
pub enum SourceWarning {
    RepeatedRows { file: String, places: usize },
    NoDispatches(String),
    RepeatedPass(String),
    UnrelatedFiles(Vec<String>),
    SysinfoRowsDiffer,
}

impl Display for SourceWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RepeatedRows { file, places } => {
                write!(
                    f,
                    "{} repeats rows of a dispatch in {}; each value counts once",
                    printable(file),
                    count(*places, "place")
                )
            }
            Self::NoDispatches(file) => write!(f, "{} has a header and no dispatches", printable(file)),
            Self::RepeatedPass(file) => write!(
                f,
                "{} repeats the counters of an earlier pass, whose values are used; \
                 if this is another process, put both in one file with a PID column",
                printable(file)
            ),
            Self::UnrelatedFiles(files) => write!(
                f,
                "{} have the same counters and are read as processes of one run; if they are unrelated, pass one file",
                list_inline(files)
            ),
            Self::SysinfoRowsDiffer => {
                f.write_str("the rows of sysinfo.csv describe different GPUs, and the first is used")
            }
        }
    }
}
