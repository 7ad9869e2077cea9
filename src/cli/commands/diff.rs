//! `pmcdump diff`: what changed between two workloads.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::compare::machine::MachineDifference;
use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::diff::Diff;
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::input::discover::search::discover;
use pmcdump::render::{diff, html};
use pmcdump::util::error::Result;
use pmcdump::util::observer::Observer;

use crate::cli::commands::{Outcome, ReportFiles};
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::reports::DiffFlags;

pub fn run(flags: &DiffFlags, options: &Options, console: &Console) -> Result<Outcome> {
    let [old, new] = [discover(&flags.old, options.as_ranks)?, discover(&flags.new, options.as_ranks)?];
    let files =
        ReportFiles::open(&mut super::outputs(options, [&old, &new], []), &flags.formats, flags.html.as_deref())?;
    let summarize = |found, options, label| {
        let analysis = Analysis::read(found, options, label, console)?;
        // A pattern may match on one side only, as that of a renamed kernel does.
        let admitted =
            Some(analysis.options.filter.admitted(&analysis.profile)).filter(|admitted| !admitted.is_empty());
        let selected = admitted.map_or_else(|| analysis.select(), Ok)?;
        let study =
            flags.html.as_ref().map(|_| Diagnosis::of(&analysis, &selected, 2 * html::CHARTED_KERNELS)).transpose()?;
        RunSummary::of(&analysis, &selected).map(|summarize| (summarize, study))
    };
    let [new_options, old_options] = options.for_two();
    let ((old, old_study), (new, new_study)) =
        (summarize(old, &old_options, "old: ")?, summarize(new, &new_options, "new: ")?);
    if let Some(MachineDifference { what, before, now }) = old.machine.difference(&new.machine) {
        console.warn(&format_args!(
            "the {what} differs, so a change may not be the program's: {before} in the old run, {now} in the new"
        ));
    }
    let result = Diff::new([&old, &new], &flags.pairs, flags.threshold)?;
    let (document, warnings) = (diff::document(&result, flags.all, &[]), console.warnings());
    let page = || html::diff(&result, [old_study.as_ref(), new_study.as_ref()], flags.all, &warnings);
    files.write(None, || document.markdown(&warnings), page)?;
    console::to_stdout(&if flags.formats.json { diff::json(&result, &warnings) } else { document.terminal() })?;
    Ok(Outcome::Done)
}
