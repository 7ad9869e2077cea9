//! The command line. The only part that knows clap.

pub mod configs;
pub mod lists;
pub mod reading;
pub mod reports;
pub mod setup;

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use pmcdump::profile::grouping::Grouping;
use pmcdump::render::csv::metrics::MetricLayout;
use pmcdump::render::csv::tags::Tag;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{path_word, quote, shell_word};
use pmcdump::util::paths::from_here;
use pmcdump::util::wording::suggestion;
use strum::{EnumString, VariantNames};

use crate::cli::flags::configs::{DeltaAction, HashAction, Lint};
use crate::cli::flags::reading::{ReadingFlags, choice};
use crate::cli::flags::reports::{ConfigDiff, DiffFlags, FormatFlags, Report};
use crate::cli::flags::setup::{Init, PlanFlags};

const EXAMPLES: &str = "\
Examples:
  pmcdump -p workloads/app/MI325X -o out
  pmcdump -p workloads/app/MI325X -o out --group-by kernel -b 2 -k gemm
  pmcdump check workloads/after --baseline workloads/before
  pmcdump diff workloads/before workloads/after --html diff.html

Exit codes: 0 done, 1 a check failed, 2 bad usage or input, 3 a rule could not be judged.";

const RULES: &str = "\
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

/// Counter, metric and kernel CSVs and a CI gate for AMD Instinct GPU profiles.
/// Without a command, dumps the workload that -p names.
#[derive(Parser)]
#[command(name = "pmcdump", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(override_usage = "pmcdump -p <WORKLOAD> [OPTIONS]\n       pmcdump <COMMAND> [ARGS]")]
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// The profile: a folder, or a single counter file, trace or database
    #[arg(short, long, value_name = "WORKLOAD")]
    path: Vec<PathBuf>,
    #[command(flatten)]
    dump: Dump,
    #[arg(hide = true)]
    stray: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(skip)]
    Dump(PathBuf, Dump),
    /// Describe a workload: layout, GPU, passes, top kernels
    Info(Info),
    /// List the metrics, and what a workload lacks for each
    List(List),
    /// Show how one value comes about, or why there is none
    Explain(Explain),
    /// Write the default rules as a file to edit
    Init(Init),
    /// Write rocprofv3's input for some rules or metrics, in the fewest passes
    Plan(PlanFlags),
    /// Judge a run against a baseline or by rules, and fail on a regression
    #[command(after_help = RULES)]
    Check(Check),
    /// Store one or more runs for `check --baseline`
    Baseline(Baseline),
    /// Show what changed between two workloads
    Diff(DiffFlags),
    /// Show what limits the main kernels of a workload
    Report(Report),
    /// Show what a change of metric configs means; exit 1 if there is one
    ConfigDiff(ConfigDiff),
    /// Verify or update the hashes of metric configs
    #[command(subcommand)]
    Hashes(HashAction),
    /// Keep the deltas between architectures up to date
    #[command(subcommand)]
    Deltas(DeltaAction),
    /// Find faults in metric configs
    Lint(Lint),
    /// Print a completion script for a shell
    Completions(Completions),
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum DumpValues {
    Counter,
    Metric,
    Kernel,
    All,
}

#[derive(Args)]
pub struct Dump {
    /// Where to write; created if absent [default: .]
    #[arg(short, long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Prefix of the file names [default: from the workload's path]
    #[arg(long)]
    pub name: Option<String>,
    /// Which files to write, as in counter,kernel
    #[arg(long, value_name = "WHICH", default_value = "all", value_delimiter = ',', value_parser = choice::<DumpValues>())]
    pub dump_values: Vec<DumpValues>,
    /// What one metric value covers
    #[arg(long, value_name = "WHAT", default_value = "dispatch", value_parser = choice::<Grouping>())]
    pub group_by: Grouping,
    /// Shape of the metrics file: a row or a column per metric, or a row per value
    #[arg(long, default_value = "rows", value_parser = choice::<MetricLayout>())]
    pub layout: MetricLayout,
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// Add a last column with this value to every file; repeatable
    #[arg(long = "tag", value_name = "KEY=VALUE")]
    pub tags: Vec<Tag>,
    /// Leave out the Description column
    #[arg(long)]
    pub no_description: bool,
    /// Also write NAME_manifest.json, with the hash of every input and output
    #[arg(long)]
    pub manifest: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct SelectionFlags {
    /// Only these metrics: an ID or its start (2, 2.1), a name, or `Table/Name`
    #[arg(short = 'b', long = "block", value_name = "SELECTOR", num_args = 1..)]
    pub blocks: Vec<String>,
    /// Leave out per-channel metrics
    #[arg(long)]
    pub no_channels: bool,
    /// Leave out metrics that this workload lacks the inputs for
    #[arg(long)]
    pub skip_empty: bool,
}

#[derive(Args)]
pub struct Info {
    /// The profile: a folder, or a single counter file, trace or database
    pub workload: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
#[command(group = ArgGroup::new("gpu").args(["workload", "arch", "chip"]).required(true).multiple(true))]
pub struct List {
    /// The profile whose GPU to list the metrics of
    pub workload: Option<PathBuf>,
    /// The architecture to list the metrics of, such as gfx942; or name a model with --gpu
    #[arg(long, conflicts_with = "workload")]
    pub arch: Option<String>,
    /// Only what these rules use
    #[arg(long, value_name = "FILE", conflicts_with_all = ["blocks", "no_channels", "skip_empty"])]
    pub rules: Option<PathBuf>,
    /// Print the counters that the metrics or rules need, one per line
    #[arg(long)]
    pub counters: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct Explain {
    /// The profile. The first dispatch that -d, -k and --gpu-id admit is explained
    pub workload: PathBuf,
    /// An ID, a name, or `Table/Name`
    pub metric: String,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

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

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn script(&self) -> String {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "pmcdump", &mut script);
        String::from_utf8_lossy(&script).into_owned()
    }
}

/// The options of this call that decide how workloads are read, for a command that is printed as a next step.
/// Each has a space before it.
pub fn reading_words() -> String {
    let mut program = CommandLine::command();
    let words: Vec<_> = std::env::args_os().collect();
    let Ok(matches) = program.try_get_matches_from_mut(lists::attach_values(&words)) else { return String::new() };
    let Some((name, given)) = matches.subcommand() else { return String::new() };
    let options = program.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
    let mut text = String::new();
    for option in options.filter(|option| option.get_help_heading() == Some("Reading")) {
        let (id, long) = (option.get_id().as_str(), option.get_long().unwrap_or_default());
        if given.value_source(id) != Some(ValueSource::CommandLine) || ["quiet", "strict", "threads"].contains(&long) {
            continue;
        }
        if !option.get_action().takes_values() {
            text += &format!(" --{long}");
            continue;
        }
        for value in given.get_raw(id).into_iter().flatten() {
            let is_path = ["config-dir", "hash-file"].contains(&long);
            let word =
                if is_path { path_word(&from_here(value.as_ref())) } else { shell_word(&value.to_string_lossy()) };
            text += &format!(" --{long}={word}");
        }
    }
    text
}

/// Exits by itself for `--help` and for the mistakes that clap finds.
pub fn parse() -> Result<Command> {
    let words: Vec<_> = std::env::args_os().collect();
    // Only commands have words that a list could swallow. A selector that happens to be a path is tried second.
    let parsed = match CommandLine::try_parse_from(lists::attach_values(&words)) {
        Ok(parsed) if parsed.command.is_some() => parsed,
        Ok(_) => CommandLine::parse_from(&words),
        Err(error) => CommandLine::try_parse_from(&words).unwrap_or_else(|_| error.exit()),
    };
    let CommandLine { command, mut path, dump, stray } = parsed;
    if let Some(command) = command {
        return Ok(command);
    }
    match (path.len(), stray.first().map(|word| word.to_string_lossy())) {
        (1, None) => Ok(Command::Dump(path.remove(0), dump)),
        (0, None) => Err(Error::new("no workload is named", "pass it with -p, or see `pmcdump --help`")),
        (0, Some(word)) => {
            let commands: Vec<String> =
                CommandLine::command().get_subcommands().map(|known| known.get_name().to_owned()).collect();
            let next_step = if commands.iter().any(|command| *command == word) {
                "put the command before all options".to_owned()
            } else {
                format!("{}dump a workload with `pmcdump -p {}`", suggestion(&word, commands), shell_word(&word))
            };
            Err(Error::new(format!("unexpected argument {}", quote(&word)), next_step))
        }
        _ => Err(Error::new(
            "one workload is taken per run",
            "run pmcdump once for each, and quote a path that has spaces",
        )),
    }
}
