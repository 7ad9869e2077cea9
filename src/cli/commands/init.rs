//! `pmcdump init`: the default rules as a file to edit.

use pmcdump::formula::ast::Formula;
use pmcdump::gate::fitting::fitting_rules;
use pmcdump::gate::measure::Measurer;
use pmcdump::gate::rules::defaults::{DefaultRules, RuleSource};
use pmcdump::gate::warning::GateWarning;
use pmcdump::outfile::commit::commit;
use pmcdump::util::collections::HashSet;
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

    // Only the counters of the first run get a rule.
    let mut counters = None;
    let runs = runs.each(session, |analysis, selected| {
        let names = || HashSet::from_iter(analysis.profile.counters().map(|(_, name)| name.to_owned()));
        let counters: &HashSet<String> =
            counters.get_or_insert_with(|| if flags.suite { HashSet::default() } else { names() });
        let rules = DefaultRules::to_measure(flags.suite).with_counts(|name| counters.contains(name));
        Measurer::new(analysis, selected, &RuleSource::File(rules.parse()), false)?.finish()
    })?;
    let counters = counters.unwrap_or_default();
    let defaults = DefaultRules::new(&Vec::from_iter(runs.iter().map(|measured| &measured.run)), flags.suite);
    let (defaults, do_times_differ) = fitting_rules(defaults.with_counts(|name| counters.contains(name)), &runs)?;
    if do_times_differ {
        session.warn([&Warning::of(&GateWarning::RunsDisagree)]);
    }
    commit(vec![file.with(&defaults.yaml())?])?;

    let rules = defaults.parse();
    let needs_counters = rules.list.iter().flat_map(|rule| &rule.formula).any(Formula::reads_counters);
    let can_plan = needs_counters && runs[0].run.gpu.arch().is_some();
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
