//! Warnings about the values of a profile. A bare number counts dispatches.

use std::fmt;
use std::fmt::Display;

use strum::IntoStaticStr;

use crate::util::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ProfileWarning {
    PassesLack {
        incomplete: usize,
        dispatches: usize,
    },
    Guessed(Guess),
    ResourcesDiffer(usize),
    RoundedTimes(usize),
    ReversedTimes(usize),
    ZeroStarts(usize),
    ZeroDurations(usize),
    EndlessDurations(usize),
    UnknownFlops(usize),
    SizesDiffer(usize),
    NotCounted(usize),
    EmptyWaveTotals(usize),
    EmptyCycles {
        counter: &'static str,
        dispatches: usize,
    },
    AccumulatorsWithoutLevel(Vec<String>),
    LooksMultiplexed,
    /// A number of kernels.
    SetsMissed(usize),
    TooFewLaunches {
        kernels: usize,
        needed: usize,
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
            Self::ZeroStarts(dispatches) => write!(
                f,
                "Start_Timestamp is 0 in {} beside real timestamps, so the duration counts as missing",
                which(dispatches)
            ),
            Self::ZeroDurations(dispatches) => write!(
                f,
                "nearly every duration is 0, so the times of {} count as missing; the profiler probably took none",
                which(dispatches)
            ),
            Self::EndlessDurations(dispatches) => write!(
                f,
                "End_Timestamp is over a day after Start_Timestamp in {}, so the duration counts as missing",
                which(dispatches)
            ),
            Self::EmptyCycles { counter, dispatches } => write!(
                f,
                "{counter} is 0 in {} that had waves, so it counts as missing, and no rule judges the other zeros of \
                 its pass; profile again",
                which(dispatches)
            ),
            Self::UnknownFlops(dispatches) => write!(
                f,
                "matrix instructions ran in {} with every MFMA_MOPS counter at 0, as with TF32 on gfx942, so the \
                 total FLOPs count as missing",
                which(dispatches)
            ),
            Self::SizesDiffer(dispatches) => write!(
                f,
                "the grid of {} differs between passes, so each is joined by its ID, and a metric from several passes \
                 mixes amounts of work; the program should launch the same sizes in every run",
                which(dispatches)
            ),
            Self::NotCounted(dispatches) => write!(
                f,
                "counting failed for {}: SQ_WAVES, GRBM_GUI_ACTIVE or every counter is 0, so no rule judges those values; \
                 check that the profiler has access to the GPU's counters",
                which(dispatches)
            ),
            Self::EmptyWaveTotals(dispatches) => write!(
                f,
                "SQ_LEVEL_WAVES_ACCUM is 0 in {} that had waves, so it counts as missing; the profiler did not accumulate it",
                which(dispatches)
            ),
            Self::AccumulatorsWithoutLevel(names) => write!(
                f,
                "cannot tell which level counter {} belongs to, so no metric uses it; keep the profiler's column order",
                list_inline(names)
            ),
            Self::Guessed(Guess::Gpus) => f.write_str(
    "the passes share no GPU ID, so their dispatches are joined by order and values may be those of another GPU; \
     run every pass on the same GPUs",
),
Self::Guessed(Guess::Processes) => f.write_str(
    "several processes launch the same kernels on one GPU ID, so they are paired across passes by order and \
     values may be those of another rank; name each rank's files after the rank, or collect one pass",
),
Self::Guessed(Guess::Launches) => f.write_str(
    "the dispatches of the passes are joined in launch order, but their IDs would pair them otherwise, so values \
     may be those of another dispatch; the program should launch the same kernels in every run",
),
Self::SetsMissed(kernels) => write!(
    f,
    "some counter sets never met a dispatch of {}, so those counters are missing; rotate at another interval",
    count(*kernels, "kernel")
),
Self::LooksMultiplexed => f.write_str(
                "dispatches of one kernel have different counters, and the gaps are not filled; if the run was \
                 multiplexed, pass --iteration-multiplexing kernel or kernel_launch_params",
            ),
            Self::TooFewLaunches { kernels, needed } => write!(
                f,
                "some counters are missing for {} launched too few times: multiplexing needs {needed} dispatches of each",
                count(*kernels, "kernel")
            ),

        }
    }
}
