//! `pmcdump init`: a first rules file.

use pmcdump::gate::init::propose::propose;
use pmcdump::gate::measure::{Side, measure};
use pmcdump::gate::warning::GateWarning;
use pmcdump::outfile::commit::commit;
use pmcdump::render::init;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::shell_word;
use pmcdump::util::warning::Warning;

use crate::cli::console;
use crate::cli::flags::setup::Init;
use crate::cli::session::{Outcome, Role, Session};

pub fn run(flags: &Init, session: &Session) -> Result<Outcome> {
    let found = session.discover(&flags.run)?;
    let second = flags.second_run.as_deref().map(|path| session.discover(path)).transpose()?;
    let file = session.outputs([&found].into_iter().chain(&second), []).create(&flags.output, "-o")?;
    if file.replaces_file() && !flags.force {
        return Err(Error::in_file(
            &flags.output,
            "the file exists",
            "pass --force to replace it, or choose another with -o",
        ));
    }

    let role = second.as_ref().map(|_| Role { label: None, is_baseline: false });
    let (proposal, first) = session.analyse_as(role, found, |analysis| {
        let selected = analysis.select()?;
        let proposal = propose(&analysis.profile, &selected, &flags.output);
        let snapshot = measure(analysis, &proposal.rules, &selected, Side::Current)?;
        Ok((proposal, snapshot))
    })?;
    let mut runs = vec![first];
    if let Some(workload) = second {
        let role = Some(Role { label: Some("second run"), is_baseline: true });
        runs.push(session.analyse_as(role, workload, |analysis| {
            measure(analysis, &proposal.rules, &analysis.select()?, Side::Current)
        })?);
    }
    let rules = proposal.settle(&runs)?;
    if let Some(percent) = rules.disagreement() {
        session.warn([&Warning::of(&GateWarning::RunsDisagree { percent })]);
    }
    commit(vec![file.with(&init::yaml(&rules))?])?;
    let [run, output] = [&flags.run, &flags.output].map(|path| shell_word(&path.to_string_lossy()));
    console::to_stdout(&init::next_steps(&rules, &run, &output)).map(|()| Outcome::Done)
}
