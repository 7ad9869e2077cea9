//! What to do after a check that did not pass, as commands that run as printed.

use std::path::{Path, PathBuf};

use pmcdump::compare::pairing::Sides;
use pmcdump::formula::quantity::Kind;
use pmcdump::gate::reason::ReasonKind;
use pmcdump::gate::result::{RuleResult, Verdict};
use pmcdump::render::gate::report::{GateReport, NextStep};
use pmcdump::util::escape::path_word;
use pmcdump::util::paths::{file_name, from_here};

use crate::cli::flags::gate::Check;
use crate::cli::flags::relevance::GivenOptions;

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

/// `old` is the baseline's workload that was compared, unless it was stored. `complete` has the new runs that counted.
pub fn after_check(
    report: &GateReport,
    flags: &Check,
    given: &GivenOptions,
    Sides { old, new }: Sides<Option<&Path>>,
    complete: &[PathBuf],
) -> Vec<NextStep> {
    // A pipe cannot be read again.
    let Some(new) = new.filter(|_| report.lines.iter().any(|line| line.verdict() != Verdict::Pass)) else {
        return Vec::new();
    };
    let reading = given.words_for("check");
    let options = words(" --rules", flags.rules.as_slice()) + &reading;
    let step = |purpose: String, command: String| NextStep { purpose, command };
    let mut steps = vec![match old {
        Some(old) => step("See what changed:".into(), format!("pmcdump diff {} {}{reading}", word(old), word(new))),
        None => step(
            "See what limits each kernel:".into(),
            format!("pmcdump report {}{}", word(new), given.words_for("report")),
        ),
    }];

    let failures = || report.lines.iter().filter(|line| line.verdict() == Verdict::Fail);
    if failures().any(|line| line.method.kind != Kind::Count) {
        let whole = new.file_name().map_or_else(|| new.canonicalize().unwrap_or_default(), |_| new.to_owned());
        let name = file_name(&whole);
        let (stem, ending) = name.split_at(name.find('.').filter(|_| new.is_file()).unwrap_or(name.len()));
        let again = unused(|number| whole.with_file_name(format!("{stem}-{}{ending}", number + 1)));
        let less_work = if flags.allow_less_work { " --allow-less-work" } else { "" };
        let runs = words("", &flags.workloads) + " " + &word(&again) + &words(" --baseline", &flags.baselines);
        steps.push(step(
            format!("To rule out noise, profile again into {}, and judge the runs together:", word(&again)),
            format!("pmcdump check{runs}{less_work}{options}"),
        ));
    }
    // Only a change against the baseline can be accepted. A bound has to be edited, and a doubtful run is no baseline.
    let is_change = failures().any(|line| line.reasons()[0].is_change());
    let is_doubtful = |line: &RuleResult| line.has(ReasonKind::Incomplete) || line.has(ReasonKind::Incomparable);
    if is_change && !report.lines.iter().any(is_doubtful) {
        let (purpose, file) = match &flags.baselines[..] {
            [stored] if old.is_none() && stored.is_file() => {
                ("To accept the change, replace the baseline:", stored.clone())
            }
            _ => (
                "To accept the change, store this run and pass it as --baseline from now on:",
                unused(
                    |number| {
                        if number == 1 { "baseline.json".into() } else { format!("baseline-{number}.json").into() }
                    },
                ),
            ),
        };
        steps
            .push(step(purpose.into(), format!("pmcdump baseline{}{options} -o {}", words("", complete), word(&file))));
    }
    steps
}
