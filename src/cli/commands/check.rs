//! `pmcdump check`: the gate.

use pmcdump::gate::judge::LessWork;
use pmcdump::gate::result::Verdict;
use pmcdump::render::gate::report::GateReport;
use pmcdump::util::error::Result;

use crate::cli::flags::gate::Check;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::next_steps::NextSteps;
use crate::cli::session::{Outcome, Session};
use crate::cli::verdict::{Builds, VerdictFiles, add_evidence};

pub fn run(flags: &Check, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let Check { workloads, baselines, verdict: options, .. } = flags;
    let source = options.rules.source()?;
    if baselines.is_empty() {
        source.require_no_baseline()?;
    }
    let builds = Builds::find(workloads, baselines, session)?;
    let inputs = builds.new.workloads.iter().chain(&builds.old.workloads);
    let files = VerdictFiles::open(session.outputs(inputs, options.rules.file.iter().chain(baselines)), options)?;
    let less_work = if options.allow_less_work { LessWork::Always } else { LessWork::Never };
    let (comparison, runs) = builds.judge(&source, less_work, options.html.is_some(), session)?;

    let heading = session.heading(&options.formats, workloads, baselines).on(&comparison.gpu);
    let mut report = GateReport::new(comparison, heading);
    let steps = NextSteps { report: &report, runs: &runs, workloads, baselines, options, given };
    report.next_steps = [steps.explain(), steps.repeat(), steps.accept()].into_iter().flatten().collect();
    let paths = runs.paths.as_ref().map(Option::as_deref).complete();
    if let Some(paths) = paths.filter(|_| runs.have_counters && report.count(Verdict::Fail) > 0) {
        // The verdict stands without its evidence, and `diff` would show the error.
        _ = add_evidence(&mut report, paths, &source, session);
    }
    files.write(&report, &runs, options)
}
