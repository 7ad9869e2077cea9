//! `pmcdump report`: what limits the main kernels.

use pmcdump::analysis::configs::verify_unused_configs;
use pmcdump::analysis::{Analysis, Options};
use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::input::discover::search::discover;
use pmcdump::render::{diagnosis, html};
use pmcdump::util::error::Result;

use crate::cli::commands::{Outcome, ReportFiles};
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::reports::Report;

pub fn run(flags: &Report, options: &Options, console: &Console) -> Result<Outcome> {
    verify_unused_configs(options, console)?;
    let found = discover(&flags.workload, options.as_ranks)?;
    let files = ReportFiles::open(&mut super::outputs(options, [&found], []), &flags.formats, flags.html.as_deref())?;
    let analysis = Analysis::read(found, options, "", console)?;
    let result = Diagnosis::of(&analysis, &analysis.select()?, flags.top.get())?;
    let (document, warnings) = (diagnosis::document(&result), console.warnings());
    files.write(None, || document.markdown(&warnings), || html::study(&result, &warnings))?;
    console::to_stdout(&if flags.formats.json { diagnosis::json(&result, &warnings) } else { document.terminal() })?;
    Ok(Outcome::Done)
}
