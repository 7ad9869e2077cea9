//! `pmcdump check`: the gate.

use std::path::{Path, PathBuf};

use pmcdump::analysis::Analysis;
use pmcdump::compare::dispatches::DeviceKey;
use pmcdump::compare::pairing::Sides;
use pmcdump::diagnose::diagnosis::{Detail, Diagnosis};
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::diff::{DEFAULT_THRESHOLD, Diff};
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Measurer, Side};
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::defaults::DefaultRules;
use pmcdump::gate::rules::file as rules_file;
use pmcdump::gate::snapshot::{NEWEST_VERSION, Snapshot};
use pmcdump::gate::stored::Baselines;
use pmcdump::profile::store::ids::DispatchId;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{bench, json, junit, markdown, terminal};
use pmcdump::render::html::check;
use pmcdump::render::html::overview::CHARTED_KERNELS;
use pmcdump::util::error::{Error, Result};

use crate::cli::flags::gate::Check;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::report_files::ReportFiles;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Role, Session};
use crate::cli::{console, next_steps};

pub fn run(flags: &Check, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(rules_file::load).transpose()?;
    if flags.baselines.is_empty() {
        let next_step = "pass --baseline with a run of a good build, or --rules with bounds";
        rules.as_ref().ok_or_else(|| Error::new("there is nothing to judge by", next_step))?.require_no_baseline()?;
    }
    let new = RunList { has_other_side: !flags.baselines.is_empty(), ..RunList::discover(&flags.workloads, session)? };
    let Baselines { stored, workloads, workload_paths } = Baselines::open(&flags.baselines, session.options.as_ranks)?;
    let old = RunList { workloads, side: Some("baseline"), is_baseline: true, has_other_side: true };
    let mut outputs =
        session.outputs(new.workloads.iter().chain(&old.workloads), flags.rules.iter().chain(&flags.baselines));
    let junit_file = flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?;
    let bench_file = flags.bench_json.as_deref().map(|path| outputs.create(path, "--bench-json")).transpose()?;
    let files = ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?;

    let mut diagnoses = Sides::<Vec<Diagnosis>>::default();
    let diagnose = |side: &mut Vec<Diagnosis>, analysis: &Analysis, selected: &[DispatchId]| {
        if flags.html.is_some() {
            side.push(Diagnosis::of(analysis, selected, 2 * CHARTED_KERNELS, Detail::Figures)?);
        }
        Ok::<_, Error>(())
    };
    let key = stored.first().map_or(DeviceKey::ProcessAndGpu, Snapshot::device_key);
    let mut rules = rules;
    let mut is_first = true;
    let new = new.each(session, |analysis, selected| {
        diagnose(&mut diagnoses.new, analysis, selected)?;
        let measurer = Measurer::new(analysis, selected, key)?;
        // A stored baseline has made this choice already.
        let deciding = stored.first().map_or(&measurer.info, |stored| &stored.runs[0].info);
        let rules = rules.get_or_insert_with(|| DefaultRules::new(&analysis.profile, deciding).parse());
        if std::mem::take(&mut is_first) {
            rules.keep_for(&measurer.info.gpu);
        }
        measurer.measure(rules, Side::Current)
    })?;
    let rules = rules.expect("the first run has chosen the rules");
    let current = Snapshot::of(new, &session.options);
    let old = old.each(session, |analysis, selected| {
        diagnose(&mut diagnoses.old, analysis, selected)?;
        let measurer = Measurer::new(analysis, selected, key)?;
        // The rules' metrics may not even exist for another GPU.
        let is_comparable = current.runs.iter().any(|run| measurer.info.gpu.difference(&run.info.gpu).is_none());
        if is_comparable { measurer.measure(&rules, Side::Baseline) } else { Ok(measurer.unmeasured()) }
    })?;
    if stored.iter().any(|stored| stored.version < NEWEST_VERSION) {
        session.note("hint: this baseline is of an older format, which cannot tell ranks or filters apart; write it again with `pmcdump baseline`".into());
    }
    let baseline = Snapshot::merged(stored, old, &session.options, &current);
    let judgement = judge(&rules, &current, baseline.as_ref(), flags.allow_less_work);

    // The positions of the runs that counted. The baseline's workloads come before its stored runs.
    let all_runs = Sides { old: baseline.as_ref().map_or(&[][..], |baseline| &baseline.runs), new: &current.runs[..] };
    let counted: Sides<Vec<usize>> = all_runs.zip(judgement.chosen.runs.as_ref()).map(|(runs, chosen)| {
        chosen.iter().filter_map(|chosen| runs.iter().position(|run| std::ptr::eq(run, *chosen))).collect()
    });
    let complete: Vec<PathBuf> = counted.new.iter().map(|&at| flags.workloads[at].clone()).collect();
    let compared = counted.map(|positions| positions.first().copied());
    let paths = Sides { old: &workload_paths, new: &flags.workloads }.zip(compared);
    let paths = paths.map(|(paths, at)| Some(paths.get(at?)?.as_path()).filter(|path| path.is_dir() || path.is_file()));
    let has_counters = judgement.chosen.runs.as_ref().both().flatten().all(|run| run.info.has_counters == Some(true));

    let mut others = Vec::from_iter(bench_file.map(|file| file.with(&bench::render(&judgement))).transpose()?);
    let heading =
        session.heading(&flags.formats, &flags.workloads, &flags.baselines).on(&judgement.chosen.runs.new[0].info.gpu);
    let mut report = GateReport::new(judgement, heading);
    report.next_steps = next_steps::after_check(&report, flags, given, paths, &complete);
    if let Some(paths) = paths.complete().filter(|_| has_counters && report.count(Verdict::Fail) > 0) {
        // The verdict stands without its evidence, and `diff` would show the error.
        _ = add_evidence(&mut report, paths, session);
    }

    others.extend(junit_file.map(|file| file.with(&junit::render(&report))).transpose()?);
    let Sides { old, new } = diagnoses.as_ref().zip(compared).map(|(side, at)| side.get(at?));
    let page = || check::render(&report, old, new.expect("a run was diagnosed for the page"));
    files.write(others, || markdown::render(&report, flags.all), page)?;
    console::to_stdout_coloured(&if flags.formats.json {
        json::render(&report)
    } else {
        terminal::render(&report, flags.all)
    })?;
    Ok(match report.verdict() {
        Verdict::Pass => Outcome::Done,
        Verdict::Fail => Outcome::Failed,
        Verdict::Unjudged => Outcome::Unjudged,
    })
}

/// Reads both workloads again, so that a green build pays nothing for it and the two are never in memory together.
fn add_evidence(report: &mut GateReport, paths: Sides<&Path>, session: &Session) -> Result<()> {
    let role = Role { label: None, is_baseline: true };
    let summarize = |path| RunSummary::of(&session.read(Some(role), session.discover(path)?)?, Detail::Findings);
    let runs = paths.try_map(summarize)?;
    report.add_evidence(&Diff::new(runs.as_ref(), &[], DEFAULT_THRESHOLD)?);
    Ok(())
}
