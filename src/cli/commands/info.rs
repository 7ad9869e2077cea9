//! `pmcdump info`: what a workload is.

use pmcdump::analysis::configs::verify_unused_configs;
use pmcdump::analysis::{Analysis, Options};
use pmcdump::inspect::overview::Overview;
use pmcdump::render::inspect::info;
use pmcdump::util::error::Result;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::Info;

pub fn run(flags: &Info, options: &Options, console: &Console) -> Result<Outcome> {
    verify_unused_configs(options, console)?;
    let analysis = Analysis::open(&flags.workload, options, console)?;
    let overview = Overview::of(&analysis)?;
    let render = if flags.json { info::json } else { info::terminal };
    console::to_stdout(&render(&overview, &console.warnings())).map(|()| Outcome::Done)
}
