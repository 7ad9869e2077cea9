//! `pmcdump check`: the gate.

use pmcdump::analysis::Analysis;
use pmcdump::compare::dispatches::DeviceKey;
use pmcdump::compare::pairing::Sides;
use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Measurer, Side};
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::defaults::DefaultRules;
use pmcdump::gate::rules::file as rules_file;
use pmcdump::gate::snapshot::{NEWEST_VERSION, Snapshot};
use pmcdump::gate::stored::Baselines;
use pmcdump::profile::store::ids::DispatchId;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{json, junit, markdown, terminal};
use pmcdump::render::html;
use pmcdump::util::error::{Error, Result};

use crate::cli::console;
use crate::cli::flags::Check;
use crate::cli::report_files::ReportFiles;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Check, session: &Session) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(rules_file::load).transpose()?;
    if flags.baselines.is_empty() {
        let next_step = "pass --baseline with a run of a good build, or --rules with bounds";
        rules.as_ref().ok_or_else(|| Error::new("there is nothing to judge by", next_step))?.require_no_baseline()?;
    }
    let new = RunList { has_other_side: !flags.baselines.is_empty(), ..RunList::discover(&flags.workloads, session)? };
    let Baselines { stored, workloads } = Baselines::open(&flags.baselines, session.options.as_ranks)?;
    let old = RunList { workloads, side: Some("baseline"), is_baseline: true, has_other_side: true };
    let mut outputs =
        session.outputs(new.workloads.iter().chain(&old.workloads), flags.rules.iter().chain(&flags.baselines));
    let junit_file = flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?;
    let files = ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?;

    let mut diagnoses = Sides::<Option<Diagnosis>>::default();
    let diagnose = |first: &mut Option<Diagnosis>, analysis: &Analysis, selected: &[DispatchId]| {
        if flags.html.is_some() && first.is_none() {
            *first = Some(Diagnosis::of(analysis, selected, 2 * html::CHARTED_KERNELS)?);
        }
        Ok::<_, Error>(())
    };
    let key = stored.first().map_or(DeviceKey::ProcessAndGpu, Snapshot::device_key);
    let (mut rules, mut is_first) = (rules, true);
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
    let report = GateReport::new(judge(&rules, &current, baseline.as_ref(), flags.allow_less_work), baseline.is_some());

    let warnings = session.warnings();
    let page = || html::check(&report, [diagnoses.old.as_ref(), diagnoses.new.as_ref()], &warnings);
    files.write(
        junit_file.map(|file| file.with(&junit::render(&report))).transpose()?,
        || markdown::render(&report),
        page,
    )?;
    console::to_stdout_coloured(&match flags.formats.json {
        true => json::render(&report, &warnings, flags.reading.strict),
        false => terminal::render(&report),
    })?;
    Ok(match report.verdict() {
        Verdict::Pass => Outcome::Done,
        Verdict::Fail => Outcome::Failed,
        Verdict::Unjudged => Outcome::Unjudged,
    })
}
