//! Warnings about the files of a workload. Files go by their path within it.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::util::escape::printable;
use crate::util::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum InputWarning {
    RepeatedRows {
        file: String,
        places: usize,
    },
    NoDispatches(String),
    RepeatedPass(String),
    UnrelatedFiles(Vec<String>),
    SysinfoRowsDiffer,
    /// PIDs, or the files of processes that have none.
    EarlierRuns {
        earlier: Vec<String>,
        latest: Vec<String>,
    },
    Stale {
        joined: String,
        first_pass: String,
    },
    Unread(Vec<String>),
    OnlyTraced(Vec<String>),
    FolderSkipped(String),
    AgentIndex {
        chip: String,
        other: String,
    },
    Unfinished(String),
    SummedTwice {
        file: String,
        counters: Vec<String>,
    },
}

impl InputWarning {
    /// If the values may be those of another run, so that no rule may pass on them: why, in short.
    pub fn invalid_reason(&self) -> Option<&'static str> {
        match self {
            Self::EarlierRuns { .. } => Some("the workload mixes several runs"),
            Self::Stale { .. } => Some("the workload's pmc_perf.csv is stale"),
            _ => None,
        }
    }
}

impl Display for InputWarning {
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
                 if this is another rank, pass --ranks",
                printable(file)
            ),
            Self::UnrelatedFiles(files) => write!(
                f,
                "{} have the same counters and are read as processes of one run; if they are unrelated, pass one file, and if they are ranks, --ranks",
                list_inline(files)
            ),
            Self::EarlierRuns { earlier, latest } => write!(
                f,
                "the workload mixes runs: the kernels of process {} were launched again over 60 s later; delete the earlier \
     files, or choose with `--pid {}`; if the processes ran on several hosts, pass --ranks",
                list_inline(earlier),
                list_inline(latest).replace(", ", " ")
            ),
            Self::Stale { joined, first_pass } => write!(
                f,
                "{} is stale: it does not have the values of the per-pass files beside it, such as {}; delete it to read those",
                printable(joined),
                printable(first_pass)
            ),
            Self::Unread(files) => write!(
                f,
                "not read, though it looks like input: {}; give it a name like the others, pass it on its own, or move it away",
                list_inline(files)
            ),
            Self::OnlyTraced(files) => write!(
                f,
                "launches without counters are left out, as other processes have some: {}; pass such a file on its own for its times",
                list_inline(files)
            ),
            Self::FolderSkipped(cause) => {
                write!(
                    f,
                    "the search for a workload left out a folder: {}",
                    printable(cause.split(":\n").next().unwrap_or_default())
                )
            }
            Self::AgentIndex { chip, other } => write!(
                f,
                "the GPU is taken to be {}, but is {} if rocprofv3 ran with `--agent-index absolute`; profile without that option",
                printable(chip),
                printable(other)
            ),
            Self::Unfinished(file) => {
                write!(
                    f,
                    "{} is not empty, so the database may lack its last changes; let the profiler finish",
                    printable(file)
                )
            }
            Self::SummedTwice { file, counters } => write!(
                f,
                "{} has several rows per dispatch for {}, which are added up and so may count every replay; collect it in one pass only",
                printable(file),
                list_inline(counters)
            ),
            Self::SysinfoRowsDiffer => {
                f.write_str("the rows of sysinfo.csv describe different GPUs, and the first is used")
            }
        }
    }
}
