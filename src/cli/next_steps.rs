//! What to do after a check that did not pass, as commands that run as printed.

use std::path::{Path, PathBuf};

use pmcdump::formula::quantity::Kind;
use pmcdump::gate::result::{RuleResult, Verdict};
use pmcdump::render::gate::report::{GateReport, NextStep};
use pmcdump::util::escape::path_word;
use pmcdump::util::paths::{file_name, from_here};

use crate::cli::flags::gate::VerdictFlags;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::verdict::JudgedRuns;

pub fn word(path: &Path) -> String {
    path_word(&from_here(path))
}

fn words(before: &str, paths: &[PathBuf]) -> String {
    paths.iter().map(|path| format!("{before} {}", word(path))).collect()
}

/// The first of `name-2`, `name-3` and so on that does not exist yet.
fn unused(name: impl Fn(usize) -> PathBuf) -> PathBuf {
    (1..).map(name).find(|path| !path.exists()).expect("some name is free")
}

/// Each is `None` where it would not help.
pub struct NextSteps<'a> {
    pub report: &'a GateReport,
    pub runs: &'a JudgedRuns,
    pub workloads: &'a [PathBuf],
    pub baselines: &'a [PathBuf],
    pub options: &'a VerdictFlags,
    pub given: &'a GivenOptions,
}

impl NextSteps<'_> {
    /// The new run that stands for its build, unless all passed. A pipe cannot be read again.
    fn new_run(&self) -> Option<&Path> {
        if self.report.comparison.verdict() == Verdict::Pass { None } else { self.runs.paths.new.as_deref() }
    }

    fn failures(&self) -> impl Iterator<Item = &RuleResult> {
        self.report.results().iter().filter(|result| result.verdict() == Verdict::Fail)
    }

    /// The options that choose the rules and read the workloads.
    fn options(&self) -> String {
        let suite = if self.options.rules.suite { " --suite" } else { "" };
        words(" --rules", self.options.rules.file.as_slice()) + suite + &self.given.words_for("check")
    }

    pub fn explain(&self) -> Option<NextStep> {
        let new = word(self.new_run()?);
        let Some(old) = &self.runs.paths.old else {
            let command = format!("pmcdump report {new}{}", self.given.words_for("report"));
            return Some(NextStep { purpose: "See what limits each kernel:".into(), command });
        };
        let suite = if self.report.comparison.is_suite { " --suite" } else { "" };
        let command = format!("pmcdump diff {} {new}{suite}{}", word(old), self.given.words_for("diff"));
        Some(NextStep { purpose: "See what changed:".into(), command })
    }

    pub fn repeat(&self) -> Option<NextStep> {
        let new = self.new_run()?;
        // A count has no noise.
        if self.failures().all(|result| result.method.kind == Kind::Count) {
            return None;
        }
        let whole = new.file_name().map_or_else(|| new.canonicalize().unwrap_or_default(), |_| new.to_owned());
        let name = file_name(&whole);
        let (stem, ending) =
            name.split_at(if new.is_file() { name.find('.').unwrap_or(name.len()) } else { name.len() });
        let again = word(&unused(|number| whole.with_file_name(format!("{stem}-{}{ending}", number + 1))));
        let less_work = if self.options.allow_less_work { " --allow-less-work" } else { "" };
        let runs = format!("{} {again}{}", words("", self.workloads), words(" --baseline", self.baselines));
        Some(NextStep {
            purpose: format!("To rule out noise, profile again into {again}, and judge the runs together:"),
            command: format!("pmcdump check{runs}{less_work}{}", self.options()),
        })
    }

    /// Only a change against the baseline can be accepted. A bound has to be edited, and a doubtful run is no baseline.
    pub fn accept(&self) -> Option<NextStep> {
        let comparison = &self.report.comparison;
        let has_change = self.failures().any(|result| result.reasons[0].is_change());
        if self.new_run().is_none() || !has_change || !comparison.is_trusted() {
            return None;
        }
        let new_file = unused(|number| match number {
            1 => "baseline.json".into(),
            _ => format!("baseline-{number}.json").into(),
        });
        let (purpose, file) = match self.baselines {
            _ if !self.runs.can_replace_stored => {
                ("To accept the change for these kernels and rules alone, give them a baseline of their own:", new_file)
            }
            [stored] if self.runs.paths.old.is_none() && stored.is_file() => {
                ("To accept the change, replace the baseline:", stored.clone())
            }
            _ => ("To accept the change, store this run and pass it as --baseline from now on:", new_file),
        };
        let counted = self.workloads.iter().enumerate().filter(|(at, _)| comparison.runs.new.contains(at));
        let complete = Vec::from_iter(counted.map(|(_, path)| path.clone()));
        let command = format!("pmcdump baseline{}{} -o {}", words("", &complete), self.options(), word(&file));
        Some(NextStep { purpose: purpose.into(), command })
    }
}
