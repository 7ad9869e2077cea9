//! `pmcdump baseline`: stores what `check` needs of one or more good runs.

use pmcdump::gate::baseline_change::{has_narrower_filters, moved};
use pmcdump::gate::judge::require_one_gpu;
use pmcdump::gate::measure::{Measurer, warnings_of};
use pmcdump::gate::stored;
use pmcdump::outfile::commit::commit;
use pmcdump::render::gate::terminal;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::flags::gate::Baseline;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Baseline, session: &Session) -> Result<Outcome> {
    let source = flags.rules.source()?;
    let runs = RunList::discover(&flags.workloads, session)?;
    let file = session.outputs(&runs.workloads, &flags.rules.file).create(&flags.output, "-o")?;
    let measured =
        runs.each(session, |analysis, selected| Measurer::new(analysis, selected, &source, false)?.finish())?;
    require_one_gpu(&measured)?;
    let runs = Vec::from_iter(measured.iter().map(|measured| &measured.run));
    let rules = source.rules_for(&runs);
    measured.iter().for_each(|run| session.warn(&warnings_of(&rules, run)));
    // A file that cannot be read is replaced all the same: that is how a damaged baseline is fixed.
    let mut replaced =
        if file.replaces_file() { stored::load(&flags.output).ok().flatten().unwrap_or_default() } else { Vec::new() };
    if !flags.force && replaced.iter().any(|old| has_narrower_filters(old, runs[0])) {
        let cause = "these filters are narrower than the stored ones, so replacing the baseline would drop dispatches";
        return Err(Error::in_file(
            &flags.output,
            cause,
            "leave the filters out, choose another file with -o, or pass --force",
        ));
    }
    replaced.iter_mut().for_each(|old| stored::name_kernels(old, &measured));
    let changes = (!replaced.is_empty()).then(|| moved(&source, &replaced, &measured)).transpose()?;
    commit(vec![file.with(&stored::render(runs.iter().copied(), &rules))?])?;
    session.note(format!("wrote {} for {}", show_path(&flags.output), count(rules.list.len(), "rule")));
    if let Some((changes, warnings)) = changes {
        session.warn(&warnings);
        console::to_stdout(&terminal::moved(&changes))?;
    }
    Ok(Outcome::Done)
}
