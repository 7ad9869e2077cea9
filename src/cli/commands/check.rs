//! `pmcdump check`: the gate.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Side, measure, measure_baseline};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::stored;
use pmcdump::gate::verdict::Verdict;
use pmcdump::input::discover::search::discover;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{json, junit, markdown, terminal};
use pmcdump::render::html;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::observer::Observer;

use crate::cli::commands::{Outcome, ReportFiles};
use crate::cli::console;
use crate::cli::console::Console;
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
    let files = ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?;

    // Each workload is dropped once it is measured, so that the two are never in memory together.
    let [own_options, baseline_options] = options.for_two();
    let study = |analysis: &Analysis| {
        let admitted = || options.filter.admitted(&analysis.profile);
        flags.html.as_ref().map(|_| Diagnosis::of(analysis, &admitted(), 2 * html::CHARTED_KERNELS)).transpose()
    };
    let analysis = Analysis::read(found, if flags.baseline.is_some() { &own_options } else { options }, "", console)?;
    let (current, current_study) = (measure(&analysis, &rules, &analysis.select()?, Side::Current)?, study(&analysis)?);
    drop(analysis);
    let load_baseline = |(path, found)| match stored::load(path)? {
        Some((mut stored, version)) => {
            if version < stored::NEWEST_VERSION {
                console.note(&"hint: this baseline cannot tell launch shapes or GPUs apart; write it again with `pmcdump baseline`");
            }
            stored.narrow(&options.filter);
            Ok((stored, None))
        }
        None => {
            let analysis = Analysis::read(found, &baseline_options, "baseline: ", console)?;
            Ok::<_, Error>((measure_baseline(&analysis, &rules, &current.machine)?, study(&analysis)?))
        }
    };
    let (baseline, baseline_study) =
        flags.baseline.as_deref().zip(baseline_found).map(load_baseline).transpose()?.unzip();

    let report = GateReport::new(judge(&rules, &current, baseline.as_ref()), baseline.is_some());
    let page =
        || html::check(&report, [baseline_study.flatten().as_ref(), current_study.as_ref()], &console.warnings());
    files.write(
        junit_file.map(|file| file.with(&junit::render(&report))).transpose()?,
        || markdown::render(&report),
        page,
    )?;
    console::to_stdout_coloured(&match flags.formats.json {
        true => json::render(&report, &console.warnings(), flags.reading.strict),
        false => terminal::render(&report),
    })?;
    Ok(match report.verdict() {
        Verdict::Pass => Outcome::Done,
        Verdict::Fail => Outcome::Failed,
        Verdict::Unjudged => Outcome::Unjudged,
    })
}
