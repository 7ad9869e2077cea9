//! `pmcdump check`: the gate.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Side, measure, measure_baseline};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::{Verdict, stored};
use pmcdump::report::gate::{GateReport, json, junit, markdown, terminal};
use pmcdump::report::output::commit;
use pmcdump::source::discover::discover;
use pmcdump::support::error::Result;
use pmcdump::support::observer::Observer;

use super::Outcome;
use crate::cli::console::{self, Console};
use crate::cli::flags::Check;

pub fn run(flags: &Check, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules, console)?;
    if flags.baseline.is_none() {
        rules.require_no_baseline()?;
    }
    let found = discover(&flags.workload, options.as_ranks)?;
    let baseline_found = flags.baseline.as_deref().map(|path| discover(path, options.as_ranks)).transpose()?;
    let mut outputs = super::outputs(options, [&found].into_iter().chain(&baseline_found), [&flags.rules]);
    let junit_file = flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?;
    let markdown_file = flags.markdown.as_deref().map(|path| outputs.append(path, "--markdown")).transpose()?;

    // Each workload is dropped once it is measured, so that the two are never in memory together.
    let [own_options, baseline_options] = options.for_two();
    let current = Analysis::read(found, if flags.baseline.is_some() { &own_options } else { options }, "", console)
        .and_then(|analysis| measure(&analysis, &rules, &analysis.select()?, Side::Current))?;
    let load_baseline = |(path, found)| match stored::load(path)? {
        Some((mut stored, version)) => {
            if version < stored::NEWEST_VERSION {
                console.note(&"hint: this baseline cannot tell launch shapes or GPUs apart; write it again with `pmcdump baseline`");
            }
            stored.narrow(&options.filter, &current);
            Ok(stored)
        }
        None => measure_baseline(
            &Analysis::read(found, &baseline_options, "baseline: ", console)?,
            &rules,
            &current.machine,
        ),
    };
    let baseline = flags.baseline.as_deref().zip(baseline_found).map(load_baseline).transpose()?;
    let report = GateReport::new(judge(&rules, &current, baseline.as_ref()), baseline.is_some());

    let files = [
        junit_file.map(|file| file.with(&junit::render(&report))),
        markdown_file.map(|file| file.with(&markdown::render(&report))),
    ];
    commit(files.into_iter().flatten().collect::<Result<_>>()?)?;
    console::to_stdout_coloured(&match flags.json {
        true => json::render(&report, &console.warnings(), flags.reading.strict),
        false => terminal::render(&report),
    })?;
    Ok(match report.verdict() {
        Verdict::Pass => Outcome::Done,
        Verdict::Fail => Outcome::Failed,
        Verdict::Unjudged => Outcome::Unjudged,
    })
}
