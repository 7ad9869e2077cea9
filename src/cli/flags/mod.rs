//! The command line. The only part that knows clap.

pub mod configs;
pub mod dump;
pub mod gate;
pub mod inspect;
pub mod lists;
pub mod reading;
pub mod relevance;
pub mod reports;
pub mod setup;

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{quote, shell_word};
use pmcdump::util::wording::suggestion;

use crate::cli::flags::configs::{DeltaAction, HashAction, Lint};
use crate::cli::flags::dump::Dump;
use crate::cli::flags::gate::{BENCH, Baseline, Bench, Check, RULES};
use crate::cli::flags::inspect::{Explain, Info, List};
use crate::cli::flags::relevance::{GivenOptions, hide_unused};
use crate::cli::flags::reports::{ConfigDiff, DiffFlags, Report};
use crate::cli::flags::setup::{Init, PlanFlags};

const EXAMPLES: &str = "\
Examples:
  pmcdump -p workloads/app/MI325X -o out
  pmcdump -p workloads/app/MI325X -o out --group-by kernel -b 2 -k gemm
  pmcdump bench --old base/bench --new ./bench
  pmcdump check workloads/after --baseline workloads/before
  pmcdump diff workloads/before workloads/after --html diff.html

Exit codes: 0 done, 1 a check failed, 2 bad usage or input, 3 a rule could not be judged.";

/// Counter, metric and kernel CSVs and a CI gate for AMD Instinct GPU profiles.
/// Without a command, dumps the workload that -p names.
#[derive(Parser)]
#[command(name = "pmcdump", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(override_usage = "pmcdump -p <WORKLOAD> [OPTIONS]\n       pmcdump <COMMAND> [ARGS]")]
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// The workload: a folder, or a single counter file, trace or database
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
    /// Profile two builds in turns, and fail on a regression
    #[command(after_help = BENCH)]
    Bench(Bench),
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

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn script(&self) -> String {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program(), "pmcdump", &mut script);
        String::from_utf8_lossy(&script).into_owned()
    }
}

fn program() -> clap::Command {
    CommandLine::command().mut_subcommands(hide_unused)
}

/// Exits by itself for `--help` and for the mistakes that clap finds.
pub fn parse() -> Result<(Command, GivenOptions)> {
    let words: Vec<_> = std::env::args_os().collect();
    // Only commands have words that a list could swallow. A selector that happens to be a path is tried second.
    let matches = match program().try_get_matches_from(lists::attach_values(&words)) {
        Ok(matches) if matches.subcommand().is_some() => matches,
        Ok(_) => program().get_matches_from(&words),
        Err(error) => program().try_get_matches_from(&words).unwrap_or_else(|_| error.exit()),
    };
    let CommandLine { command, mut path, dump, stray } =
        CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some((command, (name, matches))) = command.zip(matches.subcommand()) {
        return Ok((command, GivenOptions::new(name, matches)?));
    }
    match (path.len(), stray.first().map(|word| word.to_string_lossy())) {
        (1, None) => Ok((Command::Dump(path.remove(0), dump), GivenOptions::default())),
        (0, None) => Err(Error::new("no workload is named", "pass it with -p, or see `pmcdump --help`")),
        (0, Some(word)) => {
            let commands: Vec<String> = program().get_subcommands().map(|known| known.get_name().to_owned()).collect();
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
