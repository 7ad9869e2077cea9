//! `pmcdump init`: the default rules as a file to edit.

use pmcdump::compare::dispatches::DeviceKey;
use pmcdump::formula::ast::Formula;
use pmcdump::gate::measure::{Measurer, Side};
use pmcdump::gate::rules::defaults::DefaultRules;
use pmcdump::gate::snapshot::Snapshot;
use pmcdump::gate::warning::GateWarning;
use pmcdump::outfile::commit::commit;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::path_word;
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::flags::relevance::GivenOptions;
use crate::cli::flags::setup::Init;
use crate::cli::runs::RunList;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Init, given: &GivenOptions, session: &Session) -> Result<Outcome> {
    let runs = RunList::discover(&flags.runs, session)?;
    let file = session.outputs(&runs.workloads, []).create(&flags.output, "-o")?;
    if file.replaces_file() && !flags.force {
        return Err(Error::in_file(
            &flags.output,
            "the file exists",
            "pass --force to replace it, or choose another with -o",
        ));
    }

    let mut defaults = None;
    let snapshots = runs.each(session, |analysis, selected| {
        let measurer = Measurer::new(analysis, selected, DeviceKey::ProcessAndGpu)?;
        let defaults = defaults
            .get_or_insert_with(|| DefaultRules::new(&analysis.profile, &measurer.info).with_counts(&analysis.profile));
        Ok(Snapshot::of(vec![measurer.measure(&defaults.parse(), Side::Current)?], &session.options))
    })?;
    let mut defaults = defaults.expect("the first run has chosen the rules");
    if defaults.keep_fitting(&snapshots)? {
        session.warn([&Warning::of(&GateWarning::RunsDisagree)]);
    }
    commit(vec![file.with(&defaults.yaml())?])?;

    let rules = defaults.parse();
    let needs_counters = rules.list.iter().flat_map(|rule| &rule.formula).any(Formula::reads_counters);
    let can_plan = needs_counters && snapshots[0].runs[0].info.gpu.arch().is_some();
    console::to_stdout(&next_steps(flags, given, rules.list.len(), can_plan)).map(|()| Outcome::Done)
}

fn next_steps(flags: &Init, given: &GivenOptions, rules: usize, can_plan: bool) -> String {
    let output = path_word(&flags.output);
    let first = path_word(&flags.runs[0]);
    let all: Vec<String> = flags.runs.iter().map(|run| path_word(run)).collect();
    let options = format!("--rules {output}{}", given.words_for("check"));
    let mut text = format!(
        "wrote {output} with {}\nStore the good build, and then judge each new run in place of this one:\n    \
         pmcdump baseline {} {options} -o baseline.json\n    pmcdump check {first} {options} --baseline baseline.json\n",
        count(rules, "rule"),
        all.join(" ")
    );
    if can_plan {
        let options = format!("--rules {output}{}", given.words_for("plan"));
        text +=
            &format!("To collect only the counters that the rules need:\n    pmcdump plan {first} {options} -o plan\n");
    }
    text
}
