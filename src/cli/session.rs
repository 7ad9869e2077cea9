//! One run of a command: its options as ready objects, and the warnings of its results so far.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use pmcdump::analysis::{Analysis, Options};
use pmcdump::config::configs::Configs;
use pmcdump::eval::catalog::Catalog;
use pmcdump::input::discover::search::{WorkloadFiles, discover};
use pmcdump::outfile::outputs::Outputs;
use pmcdump::render::heading::Heading;
use pmcdump::util::collections::{IndexSet, group_by};
use pmcdump::util::error::Result;
use pmcdump::util::escape::printable;
use pmcdump::util::paths::display_name;
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::{count, list_inline};

use crate::cli::console;
use crate::cli::flags::reading::ReadingFlags;
use crate::cli::flags::reports::FormatFlags;

const MAX_PATH_PARTS: usize = 16;

/// How a command ended, other than by an error. The numbers are the exit codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Done = 0,
    Failed = 1,
    Unjudged = 3,
}

pub struct Session {
    pub options: Options,
    is_quiet: bool,
    is_strict: bool,
    /// Those that have been printed.
    warnings: RefCell<IndexSet<Warning>>,
    /// The warnings of each workload of a comparison. They wait, so that one that several share is printed once.
    waiting: RefCell<Vec<(Option<String>, Vec<Warning>)>>,
    /// A command that reads several workloads loads the same configs for each, and says so once.
    notes: RefCell<IndexSet<String>>,
}

/// The part that a workload plays in a command that reads several.
#[derive(Clone, Copy)]
pub struct Role<'a> {
    /// It starts each warning about the workload.
    pub label: Option<&'a str>,
    /// `--pid` filters a baseline only if the baseline has one of those PIDs.
    pub is_baseline: bool,
}

impl Session {
    /// Runs a command that reads a workload, under `--hash-file`, `--quiet` and `--strict`.
    pub fn run(flags: &ReadingFlags, command: impl FnOnce(&Self) -> Result<Outcome>) -> Result<Outcome> {
        let session = Self {
            options: flags.options()?,
            is_quiet: flags.quiet,
            is_strict: flags.strict,
            warnings: RefCell::default(),
            waiting: RefCell::default(),
            notes: RefCell::default(),
        };
        if let Some((located, _)) = session.options.configs.verified.as_deref() {
            session.note(format!("verified {} ({})", located.dir.title(), located.reason));
        }
        let outcome = command(&session);
        let warnings = session.warnings().len();
        let outcome = outcome?;
        if flags.strict && warnings > 0 {
            console::to_stderr(format_args!("error: --strict fails on {}", count(warnings, "warning")));
            return Ok(Outcome::Failed);
        }
        Ok(outcome)
    }

    /// Prints those that are new, and keeps them for the reports.
    pub fn warn<'a>(&self, warnings: impl IntoIterator<Item = &'a Warning>) {
        for warning in warnings {
            if self.warnings.borrow_mut().insert(warning.clone()) {
                console::warn(warning);
            }
        }
    }

    /// All so far. Those that were waiting are printed now.
    pub fn warnings(&self) -> Vec<Warning> {
        let runs = self.waiting.take();
        let all = runs.iter().flat_map(|(label, warnings)| warnings.iter().map(move |warning| (warning, label)));
        for (warning, found) in group_by(all, |(warning, _)| *warning) {
            let labels: IndexSet<&str> = found.iter().map(|(_, label)| label.as_deref().unwrap_or("new run")).collect();
            let run = match found[..] {
                [(_, label)] => label.clone(),
                _ if labels.len() == runs.len() => None,
                _ => Some(list_inline(labels)),
            };
            self.warn([&Warning { run, ..warning.clone() }]);
        }
        self.warnings.borrow().iter().cloned().collect()
    }

    /// For the reports on `workloads`, once all is read.
    pub fn heading(&self, formats: &FormatFlags, workloads: &[PathBuf], baselines: &[PathBuf]) -> Heading {
        // Two folders of the same name get as many of their parents as tell them apart.
        let firsts = workloads.first().zip(baselines.first());
        let differ =
            |parts: &usize| firsts.is_none_or(|(new, old)| display_name(new, *parts) != display_name(old, *parts));
        let parts = (2..MAX_PATH_PARTS).find(differ).unwrap_or(2);
        let name = |paths: &[PathBuf]| match paths {
            [] => None,
            [only] => Some(display_name(only, parts)),
            [first, others @ ..] => {
                Some(format!("{} and {}", display_name(first, parts), count(others.len(), "more run")))
            }
        };
        Heading {
            title: formats.title.clone().or_else(|| name(workloads)).unwrap_or_default(),
            baseline: name(baselines),
            gpu: None,
            warnings: self.warnings(),
            is_strict: self.is_strict,
        }
    }

    /// Tells of a choice that was made for the user, or of a file that was written.
    pub fn note(&self, note: String) {
        if !self.is_quiet && self.notes.borrow_mut().insert(note.clone()) {
            console::to_stderr(note);
        }
    }

    pub fn discover(&self, path: &Path) -> Result<WorkloadFiles> {
        discover(path, self.options.as_ranks)
    }

    /// The outputs of a command that reads these workloads, their configs, and other files.
    pub fn outputs<'a>(
        &self,
        workloads: impl IntoIterator<Item = &'a WorkloadFiles>,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Outputs {
        let workloads = workloads.into_iter().flat_map(WorkloadFiles::paths);
        Outputs::sparing(workloads.chain(self.options.configs.paths()).chain(others.into_iter().cloned()))
    }

    /// Reads the command's only workload and runs `work` on it.
    pub fn analyse<T>(&self, files: WorkloadFiles, work: impl FnOnce(&Analysis) -> Result<T>) -> Result<T> {
        self.analyse_as(None, files, work)
    }

    /// The workload is dropped after `work`, so that two are never in memory together. Its warnings are shown even if
    /// `work` fails.
    pub fn analyse_as<T>(
        &self,
        role: Option<Role>,
        files: WorkloadFiles,
        work: impl FnOnce(&Analysis) -> Result<T>,
    ) -> Result<T> {
        let analysis = self.read(role, files)?;
        let result = work(&analysis);
        match role {
            Some(role) => {
                let warnings = analysis.warnings().cloned().collect();
                self.waiting.borrow_mut().push((role.label.map(str::to_owned), warnings));
                analysis.loaded_catalog().into_iter().for_each(|catalog| self.report_on_configs(catalog));
            }
            None => self.report_on(&analysis),
        }
        result
    }

    /// Without a word on what it finds.
    pub fn read(&self, role: Option<Role>, files: WorkloadFiles) -> Result<Analysis> {
        let mut options = self.options.clone();
        options.pids.may_be_elsewhere = role.is_some();
        options.pids.may_lack_all = role.is_some_and(|role| role.is_baseline);
        Analysis::read(files, options)
    }

    /// Shows what `analysis` has to say so far.
    pub fn report_on(&self, analysis: &Analysis) {
        self.warn(analysis.warnings());
        if let Some(catalog) = analysis.loaded_catalog() {
            self.report_on_configs(catalog);
        }
    }

    fn report_on_configs(&self, catalog: &Catalog) {
        if let Some(Configs { dir, reason, arch, warnings, .. }) = catalog.loaded() {
            self.note(format!("metrics for {} from {} ({reason})", printable(arch), dir.title()));
            self.warn(warnings);
        }
    }

    /// Runs `work` on the metrics of a workload's GPU, or else on those of `arch` or of `--gpu`.
    pub fn with_catalog<T>(
        &self,
        workload: Option<WorkloadFiles>,
        arch: Option<&str>,
        work: impl FnOnce(&Catalog, Option<&Analysis>) -> Result<T>,
    ) -> Result<T> {
        if let Some(files) = workload {
            return self.analyse(files, |analysis| work(analysis.catalog()?, Some(analysis)));
        }
        let catalog = self.options.catalog(arch)?;
        let result = work(&catalog, None);
        self.report_on_configs(&catalog);
        result
    }
}
