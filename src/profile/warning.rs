//! Doubts about a profile and its GPU. A bare number counts dispatches.

use std::fmt;
use std::fmt::Display;

use crate::gpu::spec::Spec;
use crate::util::escape::printable;
use crate::util::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq)]
pub enum ProfileWarning {
    PassesLack {
        incomplete: usize,
        dispatches: usize,
    },
    Guessed(Guess),
    ResourcesDiffer(usize),
    RoundedTimes(usize),
    ReversedTimes(usize),
    OnlyZeros,
    MemoryClock {
        recorded: f64,
        right: Option<f64>,
    },
    OtherGpu {
        named: &'static str,
        recorded: String,
    },
    NoCycles(usize),
    AccumulatorsWithoutLevel(Vec<String>),
    LooksMultiplexed,
    /// A number of kernels.
    SetsMissed(usize),
    TooFewLaunches {
        kernels: usize,
        needed: usize,
    },
    /// Without `repairs`, it could not be repaired.
    TooFewXcds {
        gpu: String,
        cus: f64,
        xcds: f64,
        repairs: Vec<(Spec, f64)>,
    },
}

/// What passes were joined in by order, for want of evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    Gpus,
    Processes,
    Launches,
}

impl Display for ProfileWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which = |dispatches: &usize| count(*dispatches, "dispatch");
        match self {
            Self::PassesLack { incomplete, dispatches } => write!(
                f,
                "some passes lack {incomplete} of the {}, which are kept with gaps; \
                 the program should launch the same kernels in every run",
                which(dispatches)
            ),
            Self::ResourcesDiffer(dispatches) => write!(
                f,
                "the passes disagree on the registers or LDS of {}; check that all files come from one build",
                which(dispatches)
            ),
            Self::RoundedTimes(dispatches) => write!(
                f,
                "a spreadsheet rounded the timestamps of {}, so they count as missing; use the profiler's own file",
                which(dispatches)
            ),
            Self::ReversedTimes(dispatches) => {
                write!(
                    f,
                    "End_Timestamp is before Start_Timestamp in {}, so the duration counts as missing",
                    which(dispatches)
                )
            }
            Self::OtherGpu { named, recorded } => {
write!(f, "--gpu {named} is not used, as the workload says that it ran on {}", printable(recorded))
}
Self::MemoryClock { recorded, right } => {
    write!(f, "max_mclk is {recorded}, which is the shader clock; ")?;
    match right {
        Some(right) => write!(f, "using this chip's {right} (--keep-sysinfo keeps it as it is)"),
        None => f.write_str("memory peaks will be wrong until you pass --specs-correction max_mclk:MHZ"),
    }
}
Self::OnlyZeros => {
                f.write_str("every counter is 0; the profiler probably had no access to the GPU's counters")
            }
            Self::NoCycles(dispatches) => {
                write!(f, "GRBM_GUI_ACTIVE is 0 in {}, so metrics per cycle have no value there", which(dispatches))
            }
            Self::AccumulatorsWithoutLevel(names) => write!(
                f,
                "cannot tell which level counter {} belongs to, so no metric uses it; keep the profiler's column order",
                list_inline(names)
            ),
            Self::Guessed(Guess::Gpus) => f.write_str(
    "the passes share no GPU ID, so their launches are joined by order and values may be those of another GPU; \
     run every pass on the same GPUs",
),
Self::Guessed(Guess::Processes) => f.write_str(
    "several processes launch the same kernels on one GPU ID, so they are paired across passes by order and \
     values may be those of another rank; name each rank's files after the rank, or collect one pass",
),
Self::Guessed(Guess::Launches) => f.write_str(
    "the passes are joined by launch order, but their dispatch IDs would pair the launches otherwise, so values \
     may be those of another launch; the program should launch the same kernels in every run",
),
Self::SetsMissed(kernels) => write!(
    f,
    "some counter sets never met a launch of {}, so those counters are missing; rotate at another interval",
    count(*kernels, "kernel")
),
Self::LooksMultiplexed => f.write_str(
                "launches of one kernel have different counters, and the gaps are not filled; if the run was \
                 multiplexed, pass --iteration-multiplexing kernel or kernel_launch_params",
            ),
            Self::TooFewLaunches { kernels, needed } => write!(
                f,
                "some counters are missing for {} launched too few times: multiplexing needs {needed} launches of each",
                count(*kernels, "kernel")
            ),
            Self::TooFewXcds { gpu, cus, xcds, repairs } => {
                write!(
                    f,
                    "the description of this {} is impossible, with {cus} CUs and num_xcd {xcds}; ",
                    printable(gpu)
                )?;
                if repairs.is_empty() {
                    return f.write_str(
                        "metrics will be wrong until you pass --specs-correction 'num_xcd:N,total_l2_chan:M'",
                    );
                }
                let changes: Vec<String> = repairs.iter().map(|(spec, value)| format!("{spec} {value}")).collect();
                write!(f, "using {} (--keep-sysinfo keeps it as it is)", changes.join(" and "))
            }
        }
    }
}
