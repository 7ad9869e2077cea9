//! `pmcdump check`: the gate.

use std::path::{Path, PathBuf};

use pmcdump::compare::dispatches::DeviceKey;
use pmcdump::compare::pairing::Sides;
use pmcdump::diagnose::diagnosis::{Detail, Diagnosis};
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::diff::{DEFAULT_THRESHOLD, Diff};
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Measurer, Side};
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::Rules;
use pmcdump::gate::rules::defaults::choose_rules;
use pmcdump::gate::rules::file as rules_file;
use pmcdump::gate::snapshot::{NEWEST_VERSION, Run, Snapshot};
use pmcdump::gate::stored::Baselines;
use pmcdump::profile::table::Profile;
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
    let file = flags.rules.as_deref().map(rules_file::load).transpose()?;
    if flags.baselines.is_empty() {
        let next_step = "pass --baseline with a run of a good build, or --rules with bounds";
        file.as_ref().ok_or_else(|| Error::new("there is nothing to judge by", next_step))?.require_no_baseline()?;
    }
    let new = RunList { has_other_side: !flags.baselines.is_empty(), ..RunList::discover(&flags.workloads, session)? };
    let Baselines { stored, workloads, workload_paths } = Baselines::open(&flags.baselines, session.options.as_ranks)?;
    let old = RunList { workloads, side: Some("baseline"), is_baseline: true, has_other_side: true };
    let mut outputs =
        session.outputs(new.workloads.iter().chain(&old.workloads), flags.rules.iter().chain(&flags.baselines));
    let junit_file = flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?;
    let bench_file = flags.bench_json.as_deref().map(|path| outputs.create(path, "--bench-json")).transpose()?;
    let files = ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?;

    let runs = Sides { old, new };
    let Measured { rules, runs, diagnoses } = measure(runs, file, stored.first(), flags.html.is_some(), session)?;
    let current = Snapshot::of(runs.new, &session.options);
    if stored.iter().any(|stored| stored.version < NEWEST_VERSION) {
        session.note("hint: this baseline is of an older format, which cannot tell ranks or filters apart; write it again with `pmcdump baseline`".into());
    }
    let baseline = Snapshot::merged(stored, runs.old, &session.options, &current);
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

struct Measured {
    rules: Rules,
    runs: Sides<Vec<Run>>,
    /// For the page, if there is one.
    diagnoses: Sides<Vec<Diagnosis>>,
}

fn measure(
    lists: Sides<RunList>,
    mut file: Option<Rules>,
    stored: Option<&Snapshot>,
    has_page: bool,
    session: &Session,
) -> Result<Measured> {
    let key = stored.map_or(DeviceKey::ProcessAndGpu, Snapshot::device_key);
    let mut diagnoses = Sides::<Vec<Diagnosis>>::default();
    let each = |list: RunList, diagnoses: &mut Vec<_>, work: &mut dyn FnMut(&Profile, Measurer) -> Result<Run>| {
        list.each(session, |analysis, selected| {
            if has_page {
                diagnoses.push(Diagnosis::of(analysis, selected, 2 * CHARTED_KERNELS, Detail::Figures)?);
            }
            work(&analysis.profile, Measurer::new(analysis, selected, key)?)
        })
    };
    // The baseline decides whether the default rules leave collectives out, so without a file it is read first.
    let (early, late) = if file.is_none() { (Some(lists.old), None) } else { (None, Some(lists.old)) };
    let stored = stored.map(|stored| &stored.runs[0].info);
    let mut old = Vec::new();
    if let Some(list) = early {
        let mut defaults = None;
        old = each(list, &mut diagnoses.old, &mut |profile, measurer| {
            let defaults = defaults.get_or_insert_with(|| choose_rules(None, profile, &measurer.info, stored));
            measurer.measure(defaults, Side::Baseline)
        })?;
    }
    let baseline = stored.or(old.first().map(|run| &run.info));
    let mut rules = None;
    let new = each(lists.new, &mut diagnoses.new, &mut |profile, measurer| {
        let rules = rules.get_or_insert_with(|| choose_rules(file.take(), profile, &measurer.info, baseline));
        measurer.measure(rules, Side::Current)
    })?;
    let rules = rules.expect("the first run has chosen the rules");
    if let Some(list) = late {
        old = each(list, &mut diagnoses.old, &mut |_, measurer| {
            // The rules' metrics may not even exist for another GPU.
            let is_comparable = new.iter().any(|run| measurer.info.gpu.difference(&run.info.gpu).is_none());
            if is_comparable { measurer.measure(&rules, Side::Baseline) } else { Ok(measurer.unmeasured()) }
        })?;
    }
    Ok(Measured { rules, runs: Sides { old, new }, diagnoses })
}

/// Reads both workloads again, so that a green build pays nothing for it and the two are never in memory together.
fn add_evidence(report: &mut GateReport, paths: Sides<&Path>, session: &Session) -> Result<()> {
    let role = Role { label: None, is_baseline: true };
    let summarize = |path| RunSummary::of(&session.read(Some(role), session.discover(path)?)?, Detail::Findings);
    let runs = paths.try_map(summarize)?;
    report.add_evidence(&Diff::new(runs.as_ref(), &[], DEFAULT_THRESHOLD)?);
    Ok(())
}
