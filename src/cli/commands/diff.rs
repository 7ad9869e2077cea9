//! `pmcdump diff`: what changed between two workloads.

use std::slice::from_ref;

use pmcdump::compare::pairing::Sides;
use pmcdump::compare::table::Each;
use pmcdump::diagnose::diagnosis::Detail;
use pmcdump::diff::Diff;
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::gate::rules::defaults::RuleSource;
use pmcdump::render::{diff, diff_json, html};
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::reports::DiffFlags;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Role, Session};

pub fn run(flags: &DiffFlags, session: &Session) -> Result<Outcome> {
    let old = session.discover(&flags.old)?;
    let new = session.discover(&flags.new)?;
    let files = ReportFiles::open(&mut session.outputs([&old, &new], []), &flags.formats, flags.html.as_deref())?;
    let detail = if flags.html.is_some() { Detail::Figures } else { Detail::Findings };
    let (source, each) = if flags.suite { (RuleSource::Suite, Each::Case) } else { (RuleSource::Job, Each::Kernel) };
    let summarize = |workload, label, is_baseline| {
        let role = Role { label: Some(label), is_baseline };
        session.analyse_as(Some(role), workload, |analysis| RunSummary::of(analysis, &source, detail))
    };
    let old = summarize(old, "old", true)?;
    let new = summarize(new, "new", false)?;
    if old.lacks_metrics || new.lacks_metrics {
        let remedy = if new.measured.run.gpu.can_be_named() { "; try --gpu MODEL" } else { "" };
        session
            .note(format!("hint: there are no metrics for this GPU, so only times and counters are compared{remedy}"));
    }
    let result = Diff::new(Sides { old: &old, new: &new }, each, &flags.pairs, flags.threshold)?;
    session.warn(&result.warnings);
    let heading = session.heading(&flags.formats, from_ref(&flags.new), from_ref(&flags.old)).on(&new.measured.run.gpu);
    let document = diff::document(&result, flags.all);
    files.write(
        Vec::new(),
        || document.markdown(&heading),
        || html::document::diff(&document, &result, flags.all, &heading),
    )?;
    console::to_stdout(&if flags.formats.json {
        diff_json::render(&result, &heading)
    } else {
        document.terminal(&heading)
    })?;
    Ok(Outcome::Done)
}
