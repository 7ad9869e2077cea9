//! A file per command. Each wires the stages together and prints.

pub mod baseline;
pub mod check;
pub mod config_diff;
pub mod diff;
pub mod dump;
pub mod explain;
pub mod hashes;
pub mod info;
pub mod init;
pub mod lint;
pub mod list;
pub mod plan;
pub mod report;

use std::path::{Path, PathBuf};

use pmcdump::analysis::Options;
use pmcdump::input::discover::search::Found;
use pmcdump::outfile::commit::commit;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::error::Result;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::reading::ReadingFlags;
use crate::cli::flags::reports::FormatFlags;
use crate::cli::flags::{Command, HashAction};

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
        Command::Init(flags) => reading(&flags.reading, |options, console| init::run(&flags, options, console)),
        Command::Plan(flags) => reading(&flags.reading, |options, console| plan::run(&flags, options, console)),
        Command::Check(flags) => reading(&flags.reading, |options, console| check::run(&flags, options, console)),
        Command::Baseline(flags) => reading(&flags.reading, |options, console| baseline::run(&flags, options, console)),
        Command::Diff(flags) => reading(&flags.reading, |options, console| diff::run(&flags, options, console)),
        Command::Report(flags) => reading(&flags.reading, |options, console| report::run(&flags, options, console)),
        Command::ConfigDiff(flags) => {
            reading(&flags.reading, |options, console| config_diff::run(&flags, options, console))
        }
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

/// The files that a report's options may name. Each is opened before the work and rendered after it.
struct ReportFiles {
    markdown: Option<OutputFile>,
    html: Option<OutputFile>,
}

impl ReportFiles {
    fn open(outputs: &mut Outputs, formats: &FormatFlags, html: Option<&Path>) -> Result<Self> {
        Ok(Self {
            markdown: formats.markdown.as_deref().map(|path| outputs.append(path, "--markdown")).transpose()?,
            html: html.map(|path| outputs.create(path, "--html")).transpose()?,
        })
    }

    /// `other` is put in place with them.
    fn write(
        self,
        other: Option<OutputFile>,
        markdown: impl FnOnce() -> String,
        html: impl FnOnce() -> String,
    ) -> Result<()> {
        let files =
            [other.map(Ok), self.html.map(|file| file.with(&html())), self.markdown.map(|file| file.with(&markdown()))];
        commit(files.into_iter().flatten().collect::<Result<_>>()?)
    }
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
