//! `pmcdump bench`: profiles two builds in turns, and judges their runs as `check` does.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pmcdump::compare::pairing::Sides;
use pmcdump::formula::ast::Formula;
use pmcdump::gate::jury::LessWork;
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::Rules;
use pmcdump::gate::rules::defaults::RuleSource;
use pmcdump::gate::stored::Baselines;
use pmcdump::input::discover::search::WorkloadFiles;
use pmcdump::plan::filter_of_kernels;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::plan::profiler_options;
use pmcdump::util::error::{Error, Result};

use crate::cli::commands::plan::{Wanted, write_plan};
use crate::cli::console;
use crate::cli::flags::gate::Bench;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::next_steps::NextSteps;
use crate::cli::profiler::Profiler;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};
use crate::cli::verdict::{Builds, JudgedRuns, VerdictFiles, add_evidence};

pub fn run(flags: &Bench, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let options = &flags.verdict;
    let baselines = Baselines::open(&flags.baselines, session.options.as_ranks);
    let inputs = baselines.iter().flat_map(|baselines| &baselines.workloads);
    let files =
        VerdictFiles::open(session.outputs(inputs, options.rules.file.iter().chain(&flags.baselines)), options)?;
    files.remove_earlier()?;
    match baselines.and_then(|baselines| judge_builds(flags, baselines, given, session)) {
        Ok((report, runs)) => files.write(&report, &runs, options),
        Err(error) => files.write_error(&error, options).and(Err(error)),
    }
}

fn judge_builds(
    flags: &Bench,
    baselines: Baselines,
    given: &GivenOptions,
    session: &Session,
) -> Result<(GateReport, JudgedRuns)> {
    let options = &flags.verdict;
    let source = options.rules.source()?;
    require_sense(flags, &source)?;
    let rules = source.to_measure();
    let profiler = Profiler::new(&flags.output, rules.use_ranges(), session)?;
    let counters = if flags.new.records_itself() {
        Vec::new()
    } else {
        plan_for_rules(flags, &rules, &baselines, &profiler, session)?
    };

    let mut builds = Builds::new(&source, options.html.is_some(), session);
    let mut baselines = Some(baselines);
    let less_work = if options.allow_less_work { LessWork::Always } else { LessWork::IfRepeated };
    let mut round = 1;
    let comparison = loop {
        // The new build starts, so that a cold GPU cannot make the old one look slow.
        let mut turns = [("new", Some(&flags.new)), ("old", flags.old.as_ref())];
        turns.rotate_left((round - 1) % 2);
        for (side, command) in turns.into_iter().filter_map(|(side, command)| Some((side, command?))) {
            let name = format!("{side}-{round}");
            profiler.record(&name, command, &counters, |folder| {
                let list = RunList {
                    side: Some(&name),
                    has_other_side: true,
                    ..RunList::discover(&[folder.into()], session)?
                };
                builds.add(RunList { is_baseline: side == "old", ..list })
            })?;
        }
        // A baseline is read once, and needs a new run to be read beside.
        if let Some(baselines) = baselines.take() {
            builds.add_baselines(baselines)?;
        }
        let comparison = builds.judge(less_work)?;
        if comparison.verdict() == Verdict::Pass || round == flags.rounds.get() {
            break comparison;
        }
        round += 1;
    };

    let paths = builds.paths.clone();
    let old = if flags.old.is_some() { &paths.old } else { &flags.baselines };
    let mut runs = builds.judged(&comparison);
    let heading = session.heading(&options.formats, &paths.new, old).on(&comparison.gpu);
    let mut report = GateReport::new(comparison, heading);
    if flags.explain && report.count(Verdict::Fail) > 0 {
        match profile_failures(flags, &report, &runs, &profiler, session) {
            Ok(counted) => (runs.paths, runs.have_counters) = (counted, true),
            Err(error) => console::to_stderr(format_args!("warning: --explain has no evidence: {error}")),
        }
    }
    add_evidence(&mut report, &runs, &source, session);
    let steps =
        NextSteps { report: &report, runs: &runs, workloads: &paths.new, baselines: &flags.baselines, options, given };
    // Without a stored baseline there is nothing to accept a change into.
    let accept = if flags.old.is_none() { steps.accept() } else { None };
    report.next_steps = [steps.explain(), accept].into_iter().flatten().collect();
    if can_explain(flags) && !flags.explain && !runs.have_counters && report.count(Verdict::Fail) > 0 {
        let note = "For the cause, pass --explain. It collects counters for the failing kernels.";
        report.comparison.notes.push(note.into());
    }
    Ok((report, runs))
}

fn can_explain(flags: &Bench) -> bool {
    flags.old.is_some() && !flags.new.records_itself()
}

fn require_sense(flags: &Bench, source: &RuleSource) -> Result<()> {
    if flags.old.as_ref().is_some_and(|old| old.records_itself() != flags.new.records_itself()) {
        return Err(Error::new(
            "only one command has {dir}, so the builds would be profiled in different ways",
            "put it into both, or into neither",
        ));
    }
    if flags.explain && !can_explain(flags) {
        return Err(Error::new(
            "--explain profiles both builds with rocprofv3",
            "leave it out, or pass --old and commands without {dir}",
        ));
    }
    if flags.old.is_none() && flags.baselines.is_empty() {
        let with_old = |error: Error| Error {
            next_step: "pass --old with the command of a good build, or --baseline".into(),
            ..error
        };
        source.require_no_baseline().map_err(with_old)?;
    }
    Ok(())
}

/// rocprofv3's options for the counters that the rules need. Empty if they need none.
fn plan_for_rules(
    flags: &Bench,
    rules: &Rules,
    baselines: &Baselines,
    profiler: &Profiler,
    session: &Session,
) -> Result<Vec<OsString>> {
    if !rules.use_metrics() && !rules.formulas().any(Formula::reads_counters) {
        return Ok(Vec::new());
    }
    // A plan is for one kind of GPU. If neither --gpu nor a stored baseline names it, a kernel trace does.
    let mut arch = None;
    let mut workload = None;
    if session.options.gpu.chip.is_none() {
        arch = baselines.stored.iter().find_map(|run| run.gpu.arch_name());
        if arch.is_none() {
            workload = Some(profiler.record("probe", &flags.new, &[], |folder| session.discover(folder))?);
        }
    }
    let wanted = Wanted { rules: Some(rules), ..Wanted::default() };
    plan(&wanted, workload, arch.as_deref(), &profiler.folder.join("plan"), session)
}

fn plan(
    wanted: &Wanted,
    workload: Option<WorkloadFiles>,
    arch: Option<&str>,
    folder: &Path,
    session: &Session,
) -> Result<Vec<OsString>> {
    let (plan, _) = write_plan(wanted, workload, arch, folder, session)?;
    Ok(plan.map(|plan| profiler_options(&plan, folder)).unwrap_or_default())
}

/// One more run of each build, with the counters that explain a failure.
fn profile_failures(
    flags: &Bench,
    report: &GateReport,
    runs: &JudgedRuns,
    profiler: &Profiler,
    session: &Session,
) -> Result<Sides<Option<PathBuf>>> {
    let filter = filter_of_kernels(report.failing_kernels());
    let filter = filter.ok_or_else(|| Error::new("no failure is that of a kernel", "see what `pmcdump diff` says"))?;
    let workload = runs.paths.new.as_deref().map(|path| session.discover(path)).transpose()?;
    let wanted = Wanted { report: true, filter: Some(filter), ..Wanted::default() };
    let counters = plan(&wanted, workload, None, &profiler.folder.join("explain-plan"), session)?;
    let record = |name, command| {
        profiler.record(name, command, &counters, |folder| session.discover(folder).map(|_| folder.to_owned()))
    };
    let new = Some(record("explain-new", &flags.new)?);
    Ok(Sides { old: flags.old.as_ref().map(|old| record("explain-old", old)).transpose()?, new })
}
