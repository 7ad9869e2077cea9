//! From workloads to a verdict and its reports: what `check` and `bench` share.

use std::path::PathBuf;

use pmcdump::compare::pairing::Sides;
use pmcdump::compare::run::Run;
use pmcdump::diagnose::diagnosis::{Detail, Diagnosis};
use pmcdump::diff::run_summary::RunSummary;
use pmcdump::diff::{DEFAULT_THRESHOLD, Diff};
use pmcdump::gate::baseline_change::can_replace;
use pmcdump::gate::judge::{Comparison, judge};
use pmcdump::gate::jury::LessWork;
use pmcdump::gate::measure::{Measured, Measurer};
use pmcdump::gate::result::Verdict;
use pmcdump::gate::rules::defaults::RuleSource;
use pmcdump::gate::stored;
use pmcdump::gate::stored::Baselines;
use pmcdump::outfile::commit::commit;
use pmcdump::outfile::file::OutputFile;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::render::gate::report::GateReport;
use pmcdump::render::gate::{bench, json, junit, markdown, terminal};
use pmcdump::render::html::check;
use pmcdump::render::html::overview::CHARTED_KERNELS;
use pmcdump::util::error::{Error, Result};

use crate::cli::console;
use crate::cli::flags::gate::VerdictFlags;
use crate::cli::report_files::ReportFiles;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Role, Session};

/// The runs of both builds, as far as they have been read.
pub struct Builds<'a> {
    source: &'a RuleSource,
    has_page: bool,
    session: &'a Session,
    new: Vec<Measured>,
    /// Those of workloads come before the stored ones.
    old: Vec<Run>,
    /// Of the workloads.
    pub paths: Sides<Vec<PathBuf>>,
    diagnoses: Sides<Vec<Diagnosis>>,
    can_replace_stored: bool,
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

impl<'a> Builds<'a> {
    pub fn new(source: &'a RuleSource, has_page: bool, session: &'a Session) -> Self {
        let (paths, diagnoses) = Default::default();
        Self { source, has_page, session, new: Vec::new(), old: Vec::new(), paths, diagnoses, can_replace_stored: true }
    }

    /// A new run must come first.
    pub fn add(&mut self, list: RunList) -> Result<()> {
        let is_new = !list.is_baseline;
        self.paths.side(is_new).extend_from_slice(&list.paths);
        let measured = list.each(self.session, |analysis, selected| {
            if self.has_page {
                let diagnosis = Diagnosis::of(analysis, selected, 2 * CHARTED_KERNELS, Detail::Figures)?;
                self.diagnoses.side(is_new).push(diagnosis);
            }
            let measurer = Measurer::new(analysis, selected, self.source, self.has_page)?;
            // The rules' metrics may not even exist for another GPU.
            let gpu = analysis.gpu()?;
            if self.new.iter().any(|new| gpu.difference(&new.run.gpu).is_some()) {
                measurer.times()
            } else {
                measurer.finish()
            }
        })?;
        if is_new {
            self.new.extend(measured);
        } else {
            self.old.extend(measured.into_iter().map(|measured| measured.run));
        }
        Ok(())
    }

    pub fn add_baselines(&mut self, Baselines { stored, workloads, workload_paths }: Baselines) -> Result<()> {
        self.add(RunList {
            workloads,
            paths: workload_paths,
            side: Some("baseline"),
            is_baseline: true,
            has_other_side: true,
        })?;
        for mut run in stored {
            self.can_replace_stored &= self.new.iter().all(|new| can_replace(&run, &new.run));
            stored::name_kernels(&mut run, &self.new);
            stored::narrow(&mut run, &self.session.options);
            self.old.push(run);
        }
        Ok(())
    }

    pub fn judge(&self, less_work: LessWork) -> Result<Comparison> {
        judge(self.source, &self.old, &self.new, less_work)
    }

    pub fn judged(self, comparison: &Comparison) -> JudgedRuns {
        let first = comparison.runs.as_ref().map(|positions| positions.first().copied());
        let runs = [first.old.map(|at| &self.old[at]), first.new.map(|at| &self.new[at].run)];
        JudgedRuns {
            have_counters: runs.iter().flatten().all(|run| run.has_counters == Some(true)),
            can_replace_stored: self.can_replace_stored,
            is_valid: runs[1].is_some_and(|run| run.invalid_reason.is_none()),
            paths: self
                .paths
                .zip(first)
                .map(|(paths, at)| paths.into_iter().nth(at?).filter(|path| path.is_dir() || path.is_file())),
            diagnoses: self.diagnoses.zip(first).map(|(diagnoses, at)| diagnoses.into_iter().nth(at?)),
        }
    }
}

/// Reads two workloads again for their metrics, so that a green build pays nothing for it.
pub fn add_evidence(report: &mut GateReport, runs: &JudgedRuns, source: &RuleSource, session: &Session) {
    let paths = runs.paths.as_ref().map(Option::as_deref).complete();
    let Some(paths) = paths.filter(|_| runs.have_counters && report.count(Verdict::Fail) > 0) else { return };
    let role = Role { label: None, is_baseline: true };
    let summarize =
        |path| RunSummary::of(&session.read(Some(role), session.discover(path)?)?, source, Detail::Findings);
    // The verdict stands without its evidence, and `diff` would show the error.
    let Ok(summaries) = paths.try_map(summarize) else { return };
    for each in report.wanted_evidence() {
        Diff::new(summaries.as_ref(), each, &[], DEFAULT_THRESHOLD).iter().for_each(|diff| report.add_evidence(diff));
    }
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

    /// A job that ends without a verdict must not leave the reports of an earlier one for its own.
    pub fn remove_earlier(&self) -> Result<()> {
        [&self.junit, &self.bench_json, &self.others.html]
            .into_iter()
            .flatten()
            .try_for_each(OutputFile::remove_earlier)
    }

    /// Markdown is appended to, so there the error follows whatever the file has.
    pub fn write_error(self, error: &Error, flags: &VerdictFlags) -> Result<()> {
        let text = markdown::error(flags.formats.title.as_deref(), error);
        commit(Vec::from_iter(self.others.markdown.map(|file| file.with(&text)).transpose()?))
    }

    /// Also prints the report.
    pub fn write(self, report: &GateReport, runs: &JudgedRuns, flags: &VerdictFlags) -> Result<Outcome> {
        let bench_json =
            self.bench_json.map(|file| file.with(&bench::render(&report.comparison, runs.is_valid))).transpose()?;
        let junit = self.junit.map(|file| file.with(&junit::render(report))).transpose()?;
        let Sides { old, new } = runs.diagnoses.as_ref().map(Option::as_ref);
        let page = || check::render(report, old, new.expect("a run was diagnosed for the page"));
        let files = bench_json.into_iter().chain(junit).collect();
        self.others.write(files, || markdown::render(report, flags.all), page)?;
        let text = if flags.formats.json { json::render(report) } else { terminal::render(report, flags.all) };
        console::to_stdout_coloured(&text)?;
        Ok(match report.verdict() {
            Verdict::Pass => Outcome::Done,
            Verdict::Fail => Outcome::Failed,
            Verdict::Unjudged => Outcome::Unjudged,
        })
    }
}
