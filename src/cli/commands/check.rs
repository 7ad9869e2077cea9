//! `pmcdump check`: the gate.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::inputs::Profile;
use crate::cli::console::{self, Console};
use crate::cli::flags::Check;
use crate::gate::Verdict;
use crate::gate::judge::judge;
use crate::gate::report::{Report, json, junit, markdown, terminal};
use crate::gate::rules::Rules;
use crate::gate::snapshot::{Machine, Snapshot};
use crate::output::atomic::{self, Pending};
use crate::support::error::{Error, Result};
use crate::workload::discover::discover;

pub fn run(options: &Check, console: &mut Console) -> Result<Verdict> {
    let rules = console.watch("", |warnings| Rules::load(&options.rules, warnings))?;
    if options.baseline.is_none() {
        rules.require_no_baseline()?;
    }
    spare_inputs(options, [&options.rules].into_iter().chain(&options.baseline))?;
    let junit_file = options.junit.as_deref().map(Pending::create).transpose()?;

    // In a block of its own, so that the two workloads are never in memory together.
    let current = {
        let profile = open_profile(&options.workload, "", options, console)?;
        let selected = options.reading.filter().select(&profile.workload)?;
        profile.measure(&profile.gpu(console)?, &rules, &selected, console)?
    };
    let baseline =
        options.baseline.as_deref().map(|path| load_baseline(path, &rules, &current, options, console)).transpose()?;
    let report = Report::new(judge(&rules, &current, baseline.as_ref()), baseline.is_some());

    if let Some(mut file) = junit_file {
        file.write(junit::render(&report).as_bytes())?;
        atomic::commit(&mut [file])?;
    }
    if let Some(path) = &options.markdown {
        append(path, &markdown::render(&report)).map_err(|error| Error::writing(path, &error))?;
    }
    console::to_stdout(&match options.json {
        true => json::render(&report, &console.warnings),
        false => terminal::render(&report, console::stdout_has_colour()),
    })?;
    Ok(report.verdict())
}

fn open_profile<'a>(path: &Path, label: &'a str, options: &'a Check, console: &mut Console) -> Result<Profile<'a>> {
    let found = discover(path)?;
    spare_inputs(options, found.paths())?;
    Profile::load(found, &options.reading, label, console)
}

fn spare_inputs<'a>(options: &Check, inputs: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<()> {
    for (report, option) in [(&options.junit, "--junit"), (&options.markdown, "--markdown")] {
        if let Some(report) = report {
            atomic::spare_inputs(report, inputs.clone(), option)?;
        }
    }
    Ok(())
}

/// A workload is turned into what `pmcdump baseline` would store, so both give the same verdicts.
fn load_baseline(
    path: &Path,
    rules: &Rules,
    current: &Snapshot,
    options: &Check,
    console: &mut Console,
) -> Result<Snapshot> {
    let filter = options.reading.filter();
    if let Some(mut stored) = Snapshot::load(path)? {
        stored.rules.iter_mut().for_each(|rule| rule.kernels.retain(|name, _| filter.admits_kernel(name)));
        return Ok(stored);
    }
    let profile = open_profile(path, "baseline: ", options, console)?;
    let gpu = profile.gpu(console)?;
    let machine = Machine::of(&gpu);
    if machine.difference(&current.gpu).is_some() {
        // The rules' metrics may not even exist for that GPU.
        return Ok(Snapshot::new(machine, Vec::new()));
    }
    profile.measure(&gpu, rules, &filter.admitted(&profile.workload), console)
}

/// Adds `text` after a blank line, which Markdown needs between blocks.
fn append(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    let earlier = file.metadata()?.len();
    let written = file.write_all([if earlier > 0 { "\n" } else { "" }, text].concat().as_bytes());
    // Half a table is worse than none.
    written.inspect_err(|_| drop(file.set_len(earlier)))
}
