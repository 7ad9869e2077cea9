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
    RepeatedRun {
        first: String,
        second: String,
    },
    RepeatedRank {
        first: String,
        second: String,
    },
    /// With the first such line, if it is a text file.
    DamagedRanges {
        file: String,
    },
    LostGraphs {
        file: String,
        launches: usize,
    },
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
    /// Files with dispatches that are not read, and are no copies of those that are.
    NotCopies(Vec<String>),
    LeftOut {
        file: String,
        dispatches: usize,
    },
    NotInTrace {
        file: String,
        dispatches: usize,
    },
    PastedTimes {
        file: String,
        dispatches: usize,
        dropped: usize,
    },
    NoLineEnd(String),
    SwappedSizes(String),
    ImpossibleWorkgroups {
        file: String,
        dispatches: usize,
    },
    NullValues {
        file: String,
        sums: usize,
    },
    FolderSkipped(String),
    AgentIndex {
        chip: String,
        other: String,
    },
}

impl InputWarning {
    /// If the values may be those of another run, so that no rule may pass on them: why, in short.
    pub fn invalid_reason(&self) -> Option<&'static str> {
        match self {
            Self::EarlierRuns { .. } | Self::NotCopies(_) | Self::RepeatedRun { .. } | Self::RepeatedRank { .. } => {
                Some("the workload mixes several runs")
            }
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
            Self::NoDispatches(file) => write!(f, "{} has no dispatches", printable(file)),
            Self::RepeatedPass(file) => write!(
                f,
                "{} repeats the counters of an earlier pass, whose values are used; \
                 if this is another rank, pass --ranks",
                printable(file)
            ),
            Self::RepeatedRun { first, second } => write!(
                f,
                "the workload mixes runs: {} has the counters of {}, whose values are used; \
     keep only the files of one run in the folder, or pass --ranks if these are ranks",
                printable(second),
                printable(first)
            ),
            Self::DamagedRanges { file } => write!(
                f,
                "{}: some ROCTx ranges or calls cannot be read, so dispatches may lack their range; profile again",
                printable(file)
            ),
            Self::LostGraphs { file, launches } => write!(
                f,
                "{} lacks the kernels of {}, as the tracer of ROCm 7.2.0 loses them; profile with another ROCm, or without graphs",
                printable(file),
                count(*launches, "graph launch")
            ),
            Self::RepeatedRank { first, second } => write!(
                f,
                "the workload mixes runs: {} and {} are traces of the same rank; keep one, pass each as a run of its own, \
     or pass --ranks if they are different ranks",
                printable(first),
                printable(second)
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
            Self::NotCopies(files) => write!(
                f,
                "the workload mixes runs: pmcdump did not read {}, and cannot show it to be a copy of what it read; \
                 keep only the files of one run in the folder, or pass the file that you mean",
                list_inline(files)
            ),
            Self::LeftOut { file, dispatches } => write!(
                f,
                "left out {} of {} for which there are no counters; for their times, profile with a kernel trace alone",
                count(*dispatches, "dispatch"),
                printable(file)
            ),
            Self::NotInTrace { file, dispatches } => write!(
                f,
                "{} has no time for {}; keep the trace of the same run beside the counters",
                printable(file),
                count(*dispatches, "dispatch")
            ),
            Self::PastedTimes { file, dispatches, dropped } => write!(
                f,
                "rocprof-compute dropped {} from {} and gave {} the times of others, so times are taken by ID and kernel \
                 from the files beside it; profile with `--join-type kernel` to keep every row",
                count(*dropped, "row"),
                printable(file),
                count(*dispatches, "dispatch")
            ),
            Self::SwappedSizes(file) => write!(
                f,
                "{} has workgroups of over 1,024 work-items and no grid that large, so the tracer swapped the two; \
                 pmcdump swapped them back",
                printable(file)
            ),
            Self::ImpossibleWorkgroups { file, dispatches } => write!(
                f,
                "{} has a workgroup of over 1,024 work-items in {}, so the grid and the workgroup count as missing",
                printable(file),
                count(*dispatches, "dispatch")
            ),
            Self::NoLineEnd(file) => write!(
                f,
                "the last line of {} has no line end, so the file may be cut off; if it is whole, add one",
                printable(file)
            ),
            Self::NullValues { file, sums } => write!(
                f,
                "{} has NULL for a hardware instance in {}, so those values are missing; profile again",
                printable(file),
                count(*sums, "sum")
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
            Self::SysinfoRowsDiffer => f.write_str(
                "the rows of sysinfo.csv describe different GPUs, so the fields in which they differ are missing",
            ),
        }
    }
}
