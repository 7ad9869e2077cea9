//! `pmcdump check`: the gate.

use pmcdump::gate::jury::LessWork;
use pmcdump::gate::stored::Baselines;
use pmcdump::render::gate::report::GateReport;
use pmcdump::util::error::{Error, Result};

use crate::cli::flags::gate::Check;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::next_steps::NextSteps;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};
use crate::cli::verdict::{Builds, VerdictFiles, add_evidence};

pub fn run(flags: &Check, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let Check { workloads, baselines, verdict: options, .. } = flags;
    let source = options.rules.source()?;
    if baselines.is_empty() {
        source.require_no_baseline()?;
    }
    if baselines.is_empty() && options.allow_less_work {
        return Err(Error::new("`check` has no use for --allow-less-work, as there is no baseline", "leave it out"));
    }
    let new = RunList { has_other_side: !baselines.is_empty(), ..RunList::discover(workloads, session)? };
    let old = Baselines::open(baselines, session.options.as_ranks)?;
    let outputs =
        session.outputs(new.workloads.iter().chain(&old.workloads), options.rules.file.iter().chain(baselines));
    let files = VerdictFiles::open(outputs, options)?;

    let mut builds = Builds::new(&source, options.html.is_some(), session);
    builds.add(new)?;
    builds.add_baselines(old)?;
    let comparison = builds.judge(if options.allow_less_work { LessWork::Always } else { LessWork::Never })?;
    let runs = builds.judged(&comparison);

    let heading = session.heading(&options.formats, workloads, baselines).on(&comparison.gpu);
    let mut report = GateReport::new(comparison, heading);
    let steps = NextSteps { report: &report, runs: &runs, workloads, baselines, options, given };
    report.next_steps = [steps.explain(), steps.repeat(), steps.accept()].into_iter().flatten().collect();
    add_evidence(&mut report, &runs, &source, session);
    files.write(&report, &runs, options)
}
