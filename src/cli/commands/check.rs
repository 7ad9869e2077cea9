//! `pmcdump check`: the gate.

use pmcdump::analysis::Analysis;
use pmcdump::diagnose::diagnosis::Diagnosis;
use pmcdump::gate::judge::judge;
use pmcdump::gate::measure::{Side, measure, measure_baseline};
use pmcdump::gate::rules::Rules;
use pmcdump::gate::stored;
use pmcdump::gate::stored::BaselineInput;
use pmcdump::gate::verdict::Verdict;
use pmcdump::profile::store::ids::DispatchId;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{json, junit, markdown, terminal};
use pmcdump::render::html;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::Check;
use crate::cli::report_files::ReportFiles;
use crate::cli::session::{Outcome, Role, Session};

pub fn run(flags: &Check, session: &Session) -> Result<Outcome> {
    let rules = Rules::load(&flags.rules)?;
    if flags.baseline.is_none() {
        rules.require_no_baseline()?;
    }
    let workload = session.discover(&flags.workload)?;
    let baseline =
        flags.baseline.as_deref().map(|path| BaselineInput::open(path, session.options.as_ranks)).transpose()?;
    let workloads = [&workload].into_iter().chain(baseline.iter().filter_map(BaselineInput::workload));
    let mut outputs = session.outputs(workloads, [&flags.rules].into_iter().chain(&flags.baseline));
    let junit_file = flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?;
    let files = ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?;

    let diagnosis = |analysis: &Analysis, selected: &[DispatchId]| {
        flags.html.as_ref().map(|_| Diagnosis::of(analysis, selected, 2 * html::CHARTED_KERNELS)).transpose()
    };
    let role = baseline.as_ref().map(|_| Role { label: None, is_baseline: false });
    let (current, current_diagnosis) = session.analyse_as(role, workload, |analysis| {
        let selected = analysis.select()?;
        Ok((measure(analysis, &rules, &selected, Side::Current)?, diagnosis(analysis, &selected)?))
    })?;
    let load_baseline = |baseline| match baseline {
        BaselineInput::Stored(mut stored, version) => {
            if version < stored::NEWEST_VERSION {
                session.note("hint: this baseline cannot tell launch shapes or GPUs apart; write it again with `pmcdump baseline`".into());
            }
            stored.narrow(&session.options.filter);
            Ok((*stored, None))
        }
        BaselineInput::Workload(workload) => {
            session.analyse_as(Some(Role { label: Some("baseline"), is_baseline: true }), workload, |analysis| {
                let admitted = analysis.options.filter.admitted(&analysis.profile);
                Ok((measure_baseline(analysis, &rules, &admitted, &current.gpu)?, diagnosis(analysis, &admitted)?))
            })
        }
    };
    let (baseline, baseline_diagnosis) = baseline.map(load_baseline).transpose()?.unzip();
    let report = GateReport::new(judge(&rules, &current, baseline.as_ref()), baseline.is_some());

    let warnings = session.warnings();
    let page = || html::check(&report, [baseline_diagnosis.flatten().as_ref(), current_diagnosis.as_ref()], &warnings);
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
