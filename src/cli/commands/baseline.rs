//! `pmcdump baseline`: stores what `check` needs of a good run.

use super::Outcome;
use crate::analysis::{Analysis, Options};
use crate::cli::console::Console;
use crate::cli::flags::Baseline;
use crate::gate::measure::{doubts, measure};
use crate::gate::rules::Rules;
use crate::gate::stored;
use crate::report::atomic::{self, Pending};
use crate::source::discover::discover;
use crate::support::error::Result;
use crate::support::observer::Observer;
use crate::support::paths::show_path;
use crate::support::wording::count;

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
