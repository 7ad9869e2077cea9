//! `pmcdump diff`: what changed between two workloads.

use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::diff::Diff;
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::render::{diff, diff_json, html};
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::reports::DiffFlags;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Role, Session};

pub fn run(flags: &DiffFlags, session: &Session) -> Result<Outcome> {
    let (old, new) = (session.discover(&flags.old)?, session.discover(&flags.new)?);
    let files = ReportFiles::open(&mut session.outputs([&old, &new], []), &flags.formats, flags.html.as_deref())?;
    let summarize = |workload, label, is_baseline| {
        session.analyse_as(Some(Role { label: Some(label), is_baseline }), workload, |analysis| {
            // A pattern may match on one side only, as that of a renamed kernel does.
            let admitted = analysis.options.filter.admitted(&analysis.profile);
            let selected = if admitted.is_empty() { analysis.select()? } else { admitted };
            let diagnosis = flags.html.as_ref().map(|_| Diagnosis::of(analysis, &selected, 2 * html::CHARTED_KERNELS));
            Ok((RunSummary::of(analysis, &selected)?, diagnosis.transpose()?))
        })
    };
    let (old, old_diagnosis) = summarize(old, "old", true)?;
    let (new, new_diagnosis) = summarize(new, "new", false)?;
    if old.lacks_metrics || new.lacks_metrics {
        let remedy = if new.info.gpu.is_unknown() { "; try --gpu MODEL" } else { "" };
        session
            .note(format!("hint: there are no metrics for this GPU, so only times and counters are compared{remedy}"));
    }
    let result = Diff::new([&old, &new], &flags.pairs, flags.threshold)?;
    session.warn(&result.warnings);
    let (document, warnings) = (diff::document(&result, flags.all, &[]), session.warnings());
    let page = || html::diff(&result, [old_diagnosis.as_ref(), new_diagnosis.as_ref()], flags.all, &warnings);
    files.write(None, || document.markdown(&warnings), page)?;
    console::to_stdout(&if flags.formats.json { diff_json::render(&result, &warnings) } else { document.terminal() })?;
    Ok(Outcome::Done)
}
