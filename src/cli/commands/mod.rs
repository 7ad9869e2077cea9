//! A file per command. Each wires the stages together and prints.

pub mod baseline;
pub mod bench;
pub mod check;
pub mod config_diff;
pub mod deltas;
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

use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::Command;
use crate::cli::flags::configs::{DeltaAction, HashAction};
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::session::{Outcome, Session};

pub fn run(command: Command, given: &GivenOptions) -> Result<Outcome> {
    match command {
        Command::Dump(path, flags) => Session::run(&flags.reading, |session| dump::run(&path, &flags, session)),
        Command::Info(flags) => Session::run(&flags.reading, |session| info::run(&flags, session)),
        Command::List(flags) => Session::run(&flags.reading, |session| list::run(&flags, session)),
        Command::Explain(flags) => Session::run(&flags.reading, |session| explain::run(&flags, session)),
        Command::Init(flags) => Session::run(&flags.reading, |session| init::run(&flags, given, session)),
        Command::Plan(flags) => Session::run(&flags.reading, |session| plan::run(&flags, session)),
        Command::Bench(flags) => Session::run(&flags.reading, |session| bench::run(&flags, given, session)),
        Command::Check(flags) => Session::run(&flags.reading, |session| check::run(&flags, given, session)),
        Command::Baseline(flags) => Session::run(&flags.reading, |session| baseline::run(&flags, session)),
        Command::Diff(flags) => Session::run(&flags.reading, |session| diff::run(&flags, session)),
        Command::Report(flags) => Session::run(&flags.reading, |session| report::run(&flags, given, session)),
        Command::ConfigDiff(flags) => Session::run(&flags.reading, |session| config_diff::run(&flags, session)),
        Command::Hashes(HashAction::Verify(target)) => hashes::verify(&target),
        Command::Hashes(HashAction::Update(target)) => hashes::update(&target),
        Command::Deltas(DeltaAction::Update(target)) => deltas::update(&target),
        Command::Lint(flags) => lint::run(&flags),
        Command::Completions(shell) => console::to_stdout(&shell.script()).map(|()| Outcome::Done),
    }
}
