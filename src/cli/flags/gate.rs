//! The options of `check` and `baseline`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::flags::reading::ReadingFlags;
use crate::cli::flags::reports::FormatFlags;

pub const RULES: &str = "\
Without --rules, a build fails if its total GPU time, or any kernel with at least 1% of it, is more
than 5% slower, or if it uses more scratch memory. `pmcdump init` writes these rules as a file.

A rules file:
  skip: 1                     # warm-up dispatches to drop per kernel and GPU; also in a rule
  rules:
    - name: GEMM stays in L2  # optional
      kernel: gemm            # regular expression; default: every kernel, each on its own
      metric: System Speed-of-Light/L2 Cache Hit Rate   # see `pmcdump list`
      min: 75                 # inclusive bounds: min, max
      max_drop: 2%            # against --baseline: max_drop, max_rise; without %, absolute
    - formula: End_Timestamp - Start_Timestamp          # instead of a metric
      min_share: 0%           # judge every kernel on its own, however little of the time it has
      max_rise: 5%
Further keys: `exclude` leaves kernels out; `together: true` judges all matching kernels as one;
`statistic` picks the median, mean, min, max or sum of the dispatches; `column` picks another column
of the metric; `baseline_kernel` matches the name that a renamed kernel has in the baseline.
For a trace of torch.profiler, `operator` and `range` give a result for each one that matches, and
`time: step` judges the median step.

Exit codes: 0 all passed, 1 a rule failed, 2 bad usage or input, 3 a rule could not be judged.";

#[derive(Args)]
pub struct Check {
    /// The run to judge. Of several runs of one build, the best counts
    #[arg(required = true, value_name = "WORKLOAD")]
    pub workloads: Vec<PathBuf>,
    /// What to compare with: a workload, or a file from `pmcdump baseline`; repeatable
    #[arg(long = "baseline", value_name = "WORKLOAD|FILE")]
    pub baselines: Vec<PathBuf>,
    /// The rules, in YAML [default: see below]
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Judge a run that lacks dispatches of the baseline, as after a change that removes work
    #[arg(long)]
    pub allow_less_work: bool,
    /// Show every result, and do not fold the passes
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub formats: FormatFlags,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the times, as github-action-benchmark reads them
    #[arg(long, value_name = "FILE")]
    pub bench_json: Option<PathBuf>,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct Baseline {
    /// One or more runs of a good build
    #[arg(required = true, value_name = "WORKLOAD")]
    pub workloads: Vec<PathBuf>,
    /// The rules whose values to store [default: see `pmcdump check --help`]
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// The JSON file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub reading: ReadingFlags,
}
