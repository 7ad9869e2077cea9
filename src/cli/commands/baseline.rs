//! `pmcdump baseline`: stores what `check` needs of a good run.

use super::Outcome;
use crate::cli::console::Console;
use crate::cli::flags::Baseline;
use pmcdump::analysis::{Analysis, Options};
use pmcdump::gate::measure::{doubts, measure};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::stored;
use pmcdump::report::atomic::{self, Pending};
use pmcdump::source::discover::discover;
use pmcdump::support::error::Result;
use pmcdump::support::observer::Observer;
use pmcdump::support::paths::show_path;
use pmcdump::support::wording::count;

pub fn run(flags: &Baseline, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules, console)?;
    let mut file = Pending::create(&flags.output)?;
    let found = discover(&flags.workload)?;
    atomic::spare_inputs(&flags.output, found.paths().chain([&flags.rules]), "-o")?;
    let analysis = Analysis::read(found, options, "", console)?;
    let snapshot = measure(&analysis, &rules, &analysis.select()?)?;
    doubts(&rules, &snapshot).iter().for_each(|doubt| console.warn(doubt));
    file.write(stored::render(&snapshot).as_bytes())?;
    atomic::commit(&mut [file])?;
    console.note(&format_args!("wrote {} for {}", show_path(&flags.output), count(rules.list.len(), "rule")));
    Ok(Outcome::Done)
}
