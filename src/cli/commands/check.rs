//! `pmcdump check`: the gate.

use std::path::{Path, PathBuf};

use pmcdump::analysis::{Analysis, Options};
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Side, measure, measure_baseline};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::{Verdict, stored};
use pmcdump::report::atomic::{self, Pending};
use pmcdump::report::gate::{GateReport, json, junit, markdown, terminal};
use pmcdump::source::discover::discover;
use pmcdump::support::error::{Error, Result};
use pmcdump::support::observer::Observer;

use super::Outcome;
use crate::cli::console::{self, Console};
use crate::cli::flags::Check;

pub fn run(flags: &Check, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules, console)?;
    if flags.baseline.is_none() {
        rules.require_no_baseline()?;
    }
    spare_inputs(flags, [&flags.rules].into_iter().chain(&flags.baseline))?;
    let junit_file = flags.junit.as_deref().map(Pending::create).transpose()?;
    let [own_options, baseline_options] = options.for_two();
    let open = |path: &Path, options, label| {
        let found = discover(path, flags.reading.ranks)?;
        spare_inputs(flags, found.paths())?;
        Analysis::read(found, options, label, console)
    };
    // Each workload is dropped once it is measured, so that the two are never in memory together.
    let current = open(&flags.workload, if flags.baseline.is_some() { &own_options } else { options }, "")
        .and_then(|analysis| measure(&analysis, &rules, &analysis.select()?, Side::Current))?;
    let load_baseline = |path| match stored::load(path)? {
        Some((mut stored, version)) => {
            if version < stored::NEWEST_VERSION {
                console.note(&"hint: this baseline cannot tell launch shapes or GPUs apart; write it again with `pmcdump baseline`");
            }
            stored.narrow(&options.filter, &current);
            Ok(stored)
        }
        None => measure_baseline(&open(path, &baseline_options, "baseline: ")?, &rules, &current.machine),
    };
    let baseline = flags.baseline.as_deref().map(load_baseline).transpose()?;
    let report = GateReport::new(judge(&rules, &current, baseline.as_ref()), baseline.is_some());

    if let Some(mut file) = junit_file {
        file.write(junit::render(&report).as_bytes())?;
        atomic::commit(&mut [file])?;
    }
    if let Some(path) = &flags.markdown {
        atomic::append(path, &markdown::render(&report)).map_err(|error| Error::writing(path, &error))?;
    }
    console::to_stdout(&match flags.json {
        true => json::render(&report, &console.warnings(), flags.reading.strict),
        false => terminal::render(&report, console::stdout_has_colour()),
    })?;
    Ok(match report.verdict() {
        Verdict::Pass => Outcome::Done,
        Verdict::Fail => Outcome::Failed,
        Verdict::Unjudged => Outcome::Unjudged,
    })
}

fn spare_inputs<'a>(flags: &Check, inputs: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<()> {
    for (report, option) in [(&flags.junit, "--junit"), (&flags.markdown, "--markdown")] {
        if let Some(report) = report {
            atomic::spare_inputs(report, inputs.clone(), option)?;
        }
    }
    Ok(())
}
