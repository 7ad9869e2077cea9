//! A file per command. Each wires the stages together and prints.

mod baseline;
mod check;
mod dump;
mod explain;
mod hashes;
mod info;
mod lint;
mod list;

use std::path::PathBuf;

use pmcdump::analysis::Options;
use pmcdump::report::output::Outputs;
use pmcdump::source::discover::Found;
use pmcdump::support::error::Result;
use pmcdump::support::wording::count;

use crate::cli::console::{self, Console};
use crate::cli::flags::{Command, HashAction, ReadingFlags};

/// How a command ended, other than by an error. The numbers are the exit codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Done = 0,
    Failed = 1,
    Unjudged = 3,
}

pub fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Dump(path, flags) => {
            reading(&flags.reading, |options, console| dump::run(&path, &flags, options, console))
        }
        Command::Info(flags) => reading(&flags.reading, |options, console| info::run(&flags, options, console)),
        Command::List(flags) => reading(&flags.reading, |options, console| list::run(&flags, options, console)),
        Command::Explain(flags) => reading(&flags.reading, |options, console| explain::run(&flags, options, console)),
        Command::Check(flags) => reading(&flags.reading, |options, console| check::run(&flags, options, console)),
        Command::Baseline(flags) => reading(&flags.reading, |options, console| baseline::run(&flags, options, console)),
        Command::Hashes(HashAction::Verify(target)) => hashes::verify(&target, &Console::default()),
        Command::Hashes(HashAction::Update(target)) => hashes::update(&target),
        Command::Lint(flags) => lint::run(&flags, &Console::default()),
        Command::Completions(shell) => console::to_stdout(&shell.script()).map(|()| Outcome::Done),
    }
}

/// The outputs of a command that reads these workloads, their configs, and other files.
fn outputs<'a>(
    options: &Options,
    workloads: impl IntoIterator<Item = &'a Found>,
    others: impl IntoIterator<Item = &'a PathBuf>,
) -> Outputs {
    let workloads = workloads.into_iter().flat_map(Found::paths);
    Outputs::sparing(workloads.chain(options.paths()).chain(others.into_iter().cloned()))
}

/// Runs a command that reads a workload, under `--quiet` and `--strict`.
fn reading(flags: &ReadingFlags, command: impl FnOnce(&Options, &Console) -> Result<Outcome>) -> Result<Outcome> {
    let console = Console::new(flags.quiet);
    let outcome = command(&flags.options(), &console)?;
    let warnings = console.warnings().len();
    if flags.strict && warnings > 0 {
        console::to_stderr(format_args!("error: --strict fails on {}", count(warnings, "warning")));
        return Ok(Outcome::Failed);
    }
    Ok(outcome)
}
