//! `pmcdump config-diff`: what a change of configs means.

use std::path::PathBuf;

use pmcdump::analysis::configs::verify_unused_configs;
use pmcdump::analysis::{Analysis, Options};
use pmcdump::config::dir::ConfigDir;
use pmcdump::config_diff::compare;
use pmcdump::input::discover::search::discover;
use pmcdump::render::config_diff;
use pmcdump::util::error::Result;

use crate::cli::commands::{Outcome, ReportFiles};
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::reports::ConfigDiff;

pub fn run(flags: &ConfigDiff, options: &Options, console: &Console) -> Result<Outcome> {
    verify_unused_configs(options, console)?;
    let dirs = [ConfigDir::open(&flags.old)?, ConfigDir::open(&flags.new)?];
    let found = flags.on.as_deref().map(|path| discover(path, options.as_ranks)).transpose()?;
    let configs: Vec<PathBuf> = dirs.iter().flat_map(ConfigDir::files).collect();
    let files = ReportFiles::open(&mut super::outputs(options, &found, &configs), &flags.formats, None)?;
    let analysis = found.map(|found| Analysis::read(found, options, "", console)).transpose()?;
    let (archs, edits) = compare(&dirs, flags.arch.as_deref(), analysis.as_ref())?;
    let (document, warnings) = (config_diff::document(&archs, &edits, flags.all), console.warnings());
    files.write(None, || document.markdown(&warnings), String::new)?;
    console::to_stdout(&if flags.formats.json {
        config_diff::json(&edits, flags.on.is_some(), &warnings)
    } else {
        document.terminal()
    })?;
    Ok(if edits.is_empty() { Outcome::Done } else { Outcome::Failed })
}
