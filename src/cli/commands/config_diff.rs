//! `pmcdump config-diff`: what a change of configs means.

use std::path::PathBuf;
use std::slice::from_ref;

use pmcdump::compare::pairing::Sides;
use pmcdump::config::dir::ConfigDir;
use pmcdump::config_diff::compare;
use pmcdump::render::config_diff;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::reports::ConfigDiff;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &ConfigDiff, session: &Session) -> Result<Outcome> {
    let dirs = Sides { old: &flags.old, new: &flags.new }.try_map(|path| ConfigDir::open(path))?;
    let found = flags.on.as_deref().map(|path| session.discover(path)).transpose()?;
    let configs: Vec<PathBuf> = dirs.as_ref().both().flat_map(ConfigDir::files).collect();
    let files = ReportFiles::open(&mut session.outputs(&found, &configs), &flags.formats, None)?;
    let (archs, edits) = match found {
        Some(workload) => {
            session.analyse(workload, |analysis| compare(dirs.as_ref(), flags.arch.as_deref(), Some(analysis)))?
        }
        None => compare(dirs.as_ref(), flags.arch.as_deref(), None)?,
    };
    let heading = session.heading(&flags.formats, from_ref(&flags.new), from_ref(&flags.old));
    let document = config_diff::document(&archs, &edits, flags.all);
    files.write(Vec::new(), || document.markdown(&heading), String::new)?;
    console::to_stdout(&if flags.formats.json {
        config_diff::json(&edits, flags.on.is_some(), &heading)
    } else {
        document.terminal(&heading)
    })?;
    Ok(if edits.is_empty() { Outcome::Done } else { Outcome::Failed })
}
