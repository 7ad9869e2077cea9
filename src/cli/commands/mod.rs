//! A file per command. Each wires the stages together and prints.

mod baseline;
mod check;
mod dump;
mod explain;
mod hashes;
mod info;
mod inputs;
mod lint;
mod list;

use crate::cli::console::{self, Console};
use crate::cli::flags::{Command, HashAction, ReadingFlags};
use crate::gate::Verdict;
use crate::support::error::Result;
use crate::support::wording::count;

pub fn run(command: Command) -> Result<Verdict> {
    match command {
        Command::Dump(path, options) => reporting(&options.reading, |console| dump::run(&path, &options, console)),
        Command::Info(options) => reporting(&options.reading, |console| info::run(&options, console)),
        Command::List(options) => reporting(&options.reading, |console| list::run(&options, console)),
        Command::Explain(options) => reporting(&options.reading, |console| explain::run(&options, console)),
        Command::Check(options) => reporting(&options.reading, |console| check::run(&options, console)),
        Command::Baseline(options) => reporting(&options.reading, |console| baseline::run(&options, console)),
        Command::Hashes(HashAction::Verify(target)) => hashes::verify(&target, &mut Console::default()),
        Command::Hashes(HashAction::Update(target)) => hashes::update(&target),
        Command::Lint(options) => lint::run(&options, &mut Console::default()),
        Command::Completions(shell) => console::to_stdout(&shell.script()).map(|()| Verdict::Pass),
    }
}

/// Runs a command under `--quiet` and `--strict`.
fn reporting(options: &ReadingFlags, command: impl FnOnce(&mut Console) -> Result<Verdict>) -> Result<Verdict> {
    let mut console = Console::new(options.quiet);
    let verdict = command(&mut console)?;
    if options.strict && !console.warnings.is_empty() {
        console::to_stderr(format_args!("error: --strict fails on {}", count(console.warnings.len(), "warning")));
        return Ok(Verdict::Fail);
    }
    Ok(verdict)
}
