//! `pmcdump report`: what limits the main kernels.

use std::slice::from_ref;

use pmcdump::diagnose::diagnosis::{Detail, Diagnosis};
use pmcdump::profile::kernel_labels::KernelLabels;
use pmcdump::render::{diagnosis, diagnosis_json, html};
use pmcdump::util::error::Result;

use crate::cli::flags::relevance::GivenOptions;
use crate::cli::flags::reports::Report;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Session};
use crate::cli::{console, next_steps};

pub fn run(flags: &Report, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let workload = session.discover(&flags.workload)?;
    let files = ReportFiles::open(&mut session.outputs([&workload], []), &flags.formats, flags.html.as_deref())?;
    let (result, labels) = session.analyse(workload, |analysis| {
        Ok((
            Diagnosis::of(analysis, &analysis.select()?, flags.top.get(), Detail::Figures)?,
            KernelLabels::new(analysis.profile.kernels()),
        ))
    })?;
    let heading = session.heading(&flags.formats, from_ref(&flags.workload), &[]).on(&result.gpu);
    let plan =
        format!("pmcdump plan {} --report{} -o counters", next_steps::word(&flags.workload), given.words_for("plan"));
    let document = diagnosis::document(&result, &labels, &plan);
    files.write(
        Vec::new(),
        || document.markdown(&heading),
        || html::document::report(&document, &result, &labels, &heading),
    )?;
    console::to_stdout(&match flags.formats.json {
        true => diagnosis_json::render(&result, &labels, &heading),
        false => document.terminal(&heading),
    })?;
    Ok(Outcome::Done)
}
