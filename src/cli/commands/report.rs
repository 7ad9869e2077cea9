//! `pmcdump report`: what limits the main kernels.

use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::render::{diagnosis, html};
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::reports::Report;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Report, session: &Session) -> Result<Outcome> {
    let workload = session.discover(&flags.workload)?;
    let files = ReportFiles::open(&mut session.outputs([&workload], []), &flags.formats, flags.html.as_deref())?;
    let result = session.analyse(workload, |analysis| Diagnosis::of(analysis, &analysis.select()?, flags.top.get()))?;
    let (document, warnings) = (diagnosis::document(&result), session.warnings());
    files.write(None, || document.markdown(&warnings), || html::diagnosis(&result, &warnings))?;
    console::to_stdout(&if flags.formats.json { diagnosis::json(&result, &warnings) } else { document.terminal() })?;
    Ok(Outcome::Done)
}
