//! `pmcdump baseline`: stores what `check` needs of a good run.

use pmcdump::gate::baseline_change::moved;
use pmcdump::gate::measure::{Side, measure, warnings_of};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::stored;
use pmcdump::outfile::commit::commit;
use pmcdump::render::gate::terminal;
use pmcdump::util::error::Result;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::flags::Baseline;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Baseline, session: &Session) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules)?;
    let workload = session.discover(&flags.workload)?;
    let file = session.outputs([&workload], [&flags.rules]).create(&flags.output, "-o")?;
    let snapshot =
        session.analyse(workload, |analysis| measure(analysis, &rules, &analysis.select()?, Side::Baseline))?;
    session.warn(&warnings_of(&rules, &snapshot));
    // A file that cannot be read is replaced all the same: that is how a damaged baseline is fixed.
    let replaced = file.replaces_file().then(|| stored::load(&flags.output).ok()).flatten().flatten();
    commit(vec![file.with(&stored::render(&snapshot))?])?;
    session.note(format!("wrote {} for {}", show_path(&flags.output), count(rules.list.len(), "rule")));
    if let Some((old, _)) = replaced {
        let (changes, warnings) = moved(&rules, &old, &snapshot);
        session.warn(&warnings);
        console::to_stdout(&terminal::moved(&changes))?;
    }
    Ok(Outcome::Done)
}
