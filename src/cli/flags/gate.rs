//! The options of `check`, `bench` and `baseline`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use pmcdump::gate::rules::defaults::RuleSource;
use pmcdump::gate::rules::file;
use pmcdump::util::error::Result;

use crate::cli::flags::reading::ReadingFlags;
use crate::cli::flags::reports::FormatFlags;
use crate::cli::profiler::BuildCommand;

pub const RULES: &str = "\
Without --rules, a build fails if its total GPU time, or any kernel with at least 1% of it, is more
than 5% slower, or if any kernel is more than 25% slower at one of its sizes. More scratch memory
and slower steps fail it too. `pmcdump init` writes these rules as a file.

A rules file:
  rules:
    - name: GEMM stays in L2
      kernel: gemm
      metric: System Speed-of-Light/L2 Cache Hit Rate
      min: 75
      max_drop: 2%

The keys of a rule:
  name                 what the reports call it
  metric, column       a metric of `pmcdump list`, and another column than its main one
  formula              instead of a metric, as in `End_Timestamp - Start_Timestamp`
  time: step           instead of either: the time of a step, from its start to its end
  kernel, exclude      regular expressions for the kernels to judge, and for those to leave out
  operator, range      the same for operators and ranges, each of which gets a result
  each                 what gets a result: kernel (the default), shape, case or step
  together: true       one result for all kernels
  statistic            judge the median, mean, min, max or sum of the dispatches
  min, max             inclusive bounds
  equals, within       a formula that the value must equal, and how closely
  max_rise, max_drop   limits on the change against --baseline; without %, absolute
  min_share            a kernel with less of the time does not fail on its own
  baseline_kernel      the name that a renamed kernel has in the baseline
  skip                 warm-up dispatches to drop for each kernel and GPU; also beside `rules:`
  arch                 the architectures that the rule is for

Exit codes: 0 all passed, 1 a rule failed, 2 bad usage or input, 3 a rule could not be judged.";

#[derive(Args)]
pub struct Check {
    /// The run to judge. Of several runs of one build, the best counts
    #[arg(required = true, value_name = "WORKLOAD")]
    pub workloads: Vec<PathBuf>,
    /// What to compare with: a workload, or a file from `pmcdump baseline`; repeatable
    #[arg(long = "baseline", value_name = "WORKLOAD|FILE")]
    pub baselines: Vec<PathBuf>,
    #[command(flatten)]
    pub verdict: VerdictFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

pub const BENCH: &str = "\
Each command is split into words as a shell would, and runs under rocprofv3 without a shell.
A command with {dir} in it records itself into that folder, as a torch.profiler script does.

`pmcdump check --help` has the default rules and the exit codes.";

#[derive(Args)]
pub struct Bench {
    /// The command that runs the build to judge
    #[arg(long, value_name = "COMMAND")]
    pub new: BuildCommand,
    /// The command that runs a good build
    #[arg(long, value_name = "COMMAND")]
    pub old: Option<BuildCommand>,
    /// In place of --old: a workload, or a file from `pmcdump baseline`; repeatable
    #[arg(long = "baseline", value_name = "WORKLOAD|FILE", conflicts_with = "old")]
    pub baselines: Vec<PathBuf>,
    /// Where the runs and their logs go. Each call makes a new folder in it
    #[arg(short, long, value_name = "DIR", default_value = "runs")]
    pub output: PathBuf,
    /// How often to profile each build at most. The first pass ends it
    #[arg(long, value_name = "N", default_value = "3")]
    pub rounds: NonZeroUsize,
    /// After a failure, profile the failing kernels of both builds with counters
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub verdict: VerdictFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct RuleFlags {
    /// The rules, in YAML [default: see `pmcdump check --help`]
    #[arg(long = "rules", id = "rules", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Use the default rules for a library of kernels: no case may get more than 10% slower
    #[arg(long, conflicts_with = "rules")]
    pub suite: bool,
}

impl RuleFlags {
    pub fn source(&self) -> Result<RuleSource> {
        Ok(match &self.file {
            Some(path) => RuleSource::File(file::load(path)?),
            None if self.suite => RuleSource::Suite,
            None => RuleSource::Job,
        })
    }
}

#[derive(Args)]
pub struct VerdictFlags {
    #[command(flatten)]
    pub rules: RuleFlags,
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
}

#[derive(Args)]
pub struct Baseline {
    /// One or more runs of a good build
    #[arg(required = true, value_name = "WORKLOAD")]
    pub workloads: Vec<PathBuf>,
    #[command(flatten)]
    pub rules: RuleFlags,
    /// The JSON file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace it even if it was stored with wider filters
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}
