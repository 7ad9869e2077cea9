//! `pmcdump baseline`: stores what `check` needs of a good run.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::gate::baseline_change::moved;
use pmcdump::gate::measure::{Side, measure, warnings_of};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::stored;
use pmcdump::input::discover::search::discover;
use pmcdump::outfile::commit::commit;
use pmcdump::render::gate::terminal;
use pmcdump::util::error::Result;
use pmcdump::util::observer::Observer;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::count;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::Baseline;

pub fn run(flags: &Baseline, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules, console)?;

    let found = discover(&flags.workload, options.as_ranks)?;
    let file = super::outputs(options, [&found], [&flags.rules]).create(&flags.output, "-o")?;
    let analysis = Analysis::read(found, options, "", console)?;
    let snapshot = measure(&analysis, &rules, &analysis.select()?, Side::Baseline)?;
    warnings_of(&rules, &snapshot).iter().for_each(|doubt| console.warn(doubt));
    // A file that cannot be read is replaced all the same: that is how a damaged baseline is fixed.
    let replaced = file.replaces_file().then(|| stored::load(&flags.output).ok()).flatten().flatten();
    commit(vec![file.with(&stored::render(&snapshot))?])?;
    console.note(&format_args!("wrote {} for {}", show_path(&flags.output), count(rules.list.len(), "rule")));
    if let Some((old, _)) = replaced {
        let changes = (console as &dyn Observer).watch("", |warnings| moved(&rules, &old, &snapshot, warnings));
        console::to_stdout(&terminal::moved(&changes))?;
    }
    Ok(Outcome::Done)
}
