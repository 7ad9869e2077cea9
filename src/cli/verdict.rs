//! From workloads to a verdict and its reports: what `check` and `bench` share.

use std::path::{Path, PathBuf};

use pmcdump::compare::pairing::Sides;
use pmcdump::diagnose::diagnosis::{Detail, Diagnosis};
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::diff::{DEFAULT_THRESHOLD, Diff};
use pmcdump::gate::baseline_change::can_replace;
use pmcdump::gate::judge::{Comparison, LessWork, judge};
use pmcdump::gate::measure::{Measured, Measurer};
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::defaults::RuleSource;
use pmcdump::gate::stored;
use pmcdump::gate::stored::Baselines;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{bench, json, junit, markdown, terminal};
use pmcdump::render::html::check;
use pmcdump::render::html::overview::CHARTED_KERNELS;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::gate::VerdictFlags;
use crate::cli::report_files::ReportFiles;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Role, Session};

/// The runs of both builds, found but not yet read.
pub struct Builds {
    pub new: RunList<'static>,
    pub old: Baselines,
}

/// What the reports and the next steps need to know of the runs that were judged.
pub struct JudgedRuns {
    /// Those of the runs that stand for their sides, if they are workloads that can be read again.
    pub paths: Sides<Option<PathBuf>>,
    pub have_counters: bool,
    /// Whether a baseline of the new runs would serve every rule and filter that the stored ones do.
    pub can_replace_stored: bool,
    is_valid: bool,
    /// For the page, if there is one.
    diagnoses: Sides<Option<Diagnosis>>,
}

impl Builds {
    pub fn find(new: &[PathBuf], old: &[PathBuf], session: &Session) -> Result<Self> {
        let new = RunList { has_other_side: !old.is_empty(), ..RunList::discover(new, session)? };
        Ok(Self { new, old: Baselines::open(old, session.options.as_ranks)? })
    }

    pub fn judge(
        self,
        source: &RuleSource,
        less_work: LessWork,
        has_page: bool,
        session: &Session,
    ) -> Result<(Comparison, JudgedRuns)> {
        let Baselines { stored, workloads, workload_paths } = self.old;
        let paths = Sides { old: workload_paths.clone(), new: self.new.paths.clone() };
        let old = RunList {
            workloads,
            paths: workload_paths,
            side: Some("baseline"),
            is_baseline: true,
            has_other_side: true,
        };
        let mut diagnoses = Sides::<Vec<Diagnosis>>::default();
        let measure = |list: RunList, diagnoses: &mut Vec<Diagnosis>, new: &[Measured]| {
            list.each(session, |analysis, selected| {
                if has_page {
                    diagnoses.push(Diagnosis::of(analysis, selected, 2 * CHARTED_KERNELS, Detail::Figures)?);
                }
                let measurer = Measurer::new(analysis, selected, source, has_page)?;
                // The rules' metrics may not even exist for another GPU.
                let gpu = analysis.gpu()?;
                if new.iter().any(|new| gpu.difference(&new.run.gpu).is_some()) {
                    measurer.times()
                } else {
                    measurer.finish()
                }
            })
        };
        let new = measure(self.new, &mut diagnoses.new, &[])?;
        let mut old = Vec::from_iter(measure(old, &mut diagnoses.old, &new)?.into_iter().map(|measured| measured.run));
        let mut can_replace_stored = true;
        for mut run in stored {
            can_replace_stored &= new.iter().all(|new| can_replace(&run, &new.run));
            stored::name_kernels(&mut run, &new);
            stored::narrow(&mut run, &session.options);
            old.push(run);
        }
        let comparison = judge(source, &old, &new, less_work)?;

        let first = comparison.runs.as_ref().map(|positions| positions.first().copied());
        let runs = [first.old.map(|at| &old[at]), first.new.map(|at| &new[at].run)];
        let judged = JudgedRuns {
            paths: paths
                .zip(first)
                .map(|(paths, at)| paths.into_iter().nth(at?).filter(|path| path.is_dir() || path.is_file())),
            have_counters: runs.iter().flatten().all(|run| run.has_counters == Some(true)),
            can_replace_stored,
            is_valid: runs[1].is_some_and(|run| run.invalid_reason.is_none()),
            diagnoses: diagnoses.zip(first).map(|(diagnoses, at)| diagnoses.into_iter().nth(at?)),
        };
        Ok((comparison, judged))
    }
}

/// Reads two workloads for their metrics, so that a green build pays nothing for it and the two are never in memory
/// together.
pub fn add_evidence(
    report: &mut GateReport,
    paths: Sides<&Path>,
    source: &RuleSource,
    session: &Session,
) -> Result<()> {
    let role = Role { label: None, is_baseline: true };
    let summarize =
        |path| RunSummary::of(&session.read(Some(role), session.discover(path)?)?, source, Detail::Findings);
    let runs = paths.try_map(summarize)?;
    for each in report.wanted_evidence() {
        report.add_evidence(&Diff::new(runs.as_ref(), each, &[], DEFAULT_THRESHOLD)?);
    }
    Ok(())
}

/// The files that the options name. They are opened before the work, so that a wrong path costs nothing.
pub struct VerdictFiles {
    junit: Option<OutputFile>,
    bench_json: Option<OutputFile>,
    others: ReportFiles,
}

impl VerdictFiles {
    pub fn open(mut outputs: Outputs, flags: &VerdictFlags) -> Result<Self> {
        Ok(Self {
            junit: flags.junit.as_deref().map(|path| outputs.create(path, "--junit")).transpose()?,
            bench_json: flags.bench_json.as_deref().map(|path| outputs.create(path, "--bench-json")).transpose()?,
            others: ReportFiles::open(&mut outputs, &flags.formats, flags.html.as_deref())?,
        })
    }

    /// Also prints the report.
    pub fn write(self, report: &GateReport, runs: &JudgedRuns, flags: &VerdictFlags) -> Result<Outcome> {
        let bench_json =
            self.bench_json.map(|file| file.with(&bench::render(&report.comparison, runs.is_valid))).transpose()?;
        let junit = self.junit.map(|file| file.with(&junit::render(report))).transpose()?;
        let Sides { old, new } = runs.diagnoses.as_ref().map(Option::as_ref);
        let page = || check::render(report, old, new.expect("a run was diagnosed for the page"));
        self.others.write(
            bench_json.into_iter().chain(junit).collect(),
            || markdown::render(report, flags.all),
            page,
        )?;
        console::to_stdout_coloured(&if flags.formats.json {
            json::render(report)
        } else {
            terminal::render(report, flags.all)
        })?;
        Ok(match report.verdict() {
            Verdict::Pass => Outcome::Done,
            Verdict::Fail => Outcome::Failed,
            Verdict::Unjudged => Outcome::Unjudged,
        })
    }
}
