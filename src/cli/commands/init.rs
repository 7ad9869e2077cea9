//! `pmcdump init`: a first rules file.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::gate::init::propose::propose;
use pmcdump::gate::measure::{Side, measure};
use pmcdump::input::discover::search::discover;
use pmcdump::outfile::commit::commit;
use pmcdump::render::init;
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::shell_word;
use pmcdump::util::observer::Observer;
use pmcdump::util::wording::percent;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::setup::Init;

pub fn run(flags: &Init, options: &Options, console: &Console) -> Result<Outcome> {
    let found = discover(&flags.run, options.as_ranks)?;
    let second = flags.second_run.as_deref().map(|path| discover(path, options.as_ranks)).transpose()?;
    let file = super::outputs(options, [&found].into_iter().chain(&second), []).create(&flags.output, "-o")?;
    if file.replaces_file() && !flags.force {
        return Err(Error::in_file(
            &flags.output,
            "the file exists",
            "pass --force to replace it, or choose another with -o",
        ));
    }

    let [own_options, second_options] = options.for_two();
    let analysis = Analysis::read(found, if second.is_some() { &own_options } else { options }, "", console)?;
    let selected = analysis.select()?;
    let proposal = propose(&analysis.profile, &selected, &flags.output);
    let mut runs = vec![measure(&analysis, &proposal.rules, &selected, Side::Current)?];
    drop(analysis);
    if let Some(found) = second {
        let analysis = Analysis::read(found, &second_options, "second run: ", console)?;
        runs.push(measure(&analysis, &proposal.rules, &analysis.select()?, Side::Current)?);
    }

    let rules = proposal.settle(&runs)?;
    if let Some(difference) = rules.disagreement().map(percent) {
        console.warn(&format_args!(
            "the runs differ by {difference} in total time, so the tolerances are wide; are they of one build?"
        ));
    }
    commit(vec![file.with(&init::yaml(&rules))?])?;
    let [run, output] = [&flags.run, &flags.output].map(|path| shell_word(&path.to_string_lossy()));
    console::to_stdout(&init::next_steps(&rules, &run, &output)).map(|()| Outcome::Done)
}
