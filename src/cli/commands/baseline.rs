//! `pmcdump baseline`: stores what `check` needs of one or more good runs.

use pmcdump::compare::dispatches::DeviceKey;
use pmcdump::gate::baseline_change::moved;
use pmcdump::gate::measure::{Measurer, Side, warnings_of};
use pmcdump::gate::rules::defaults::choose_rules;
use pmcdump::gate::rules::file as rules_file;
use pmcdump::gate::snapshot::Snapshot;
use pmcdump::gate::stored;
use pmcdump::outfile::commit::commit;
use pmcdump::render::gate::terminal;
use pmcdump::util::error::Result;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::flags::gate::Baseline;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Baseline, session: &Session) -> Result<Outcome> {
    let mut given = flags.rules.as_deref().map(rules_file::load).transpose()?;
    let runs = RunList::discover(&flags.workloads, session)?;
    let file = session.outputs(&runs.workloads, &flags.rules).create(&flags.output, "-o")?;
    let mut rules = None;
    let runs = runs.each(session, |analysis, selected| {
        let measurer = Measurer::new(analysis, selected, DeviceKey::ProcessAndGpu)?;
        let rules = rules.get_or_insert_with(|| choose_rules(given.take(), &analysis.profile, &measurer.info, None));
        measurer.measure(rules, Side::Baseline)
    })?;
    let rules = rules.expect("the first run has chosen the rules");
    let snapshot = Snapshot::of(runs, &session.options);
    snapshot.runs.iter().for_each(|run| session.warn(&warnings_of(&rules, run)));
    // A file that cannot be read is replaced all the same: that is how a damaged baseline is fixed.
    let replaced = file.replaces_file().then(|| stored::load(&flags.output).ok()).flatten().flatten();
    commit(vec![file.with(&stored::render(&snapshot))?])?;
    session.note(format!("wrote {} for {}", show_path(&flags.output), count(rules.list.len(), "rule")));
    if let Some(old) = replaced {
        let (changes, warnings) = moved(&rules, &old, &snapshot);
        session.warn(&warnings);
        console::to_stdout(&terminal::moved(&changes))?;
    }
    Ok(Outcome::Done)
}
