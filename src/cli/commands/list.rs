//! `pmcdump list`: the metrics of an architecture, or the counters that they need.

use pmcdump::analysis::Options;
use pmcdump::formula::quantity::counters_of;
use pmcdump::gate::rules::Rules;
use pmcdump::gate::subject::Subjects;
use pmcdump::inspect::catalog::Catalog;
use pmcdump::render::inspect::list;
use pmcdump::util::error::Result;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::List;

pub fn run(flags: &List, options: &Options, console: &Console) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(|path| Rules::load(path, console)).transpose()?;
    let catalog = Catalog::open(flags.workload.as_deref(), flags.arch.as_deref(), options, console)?;
    let (configs, scope) = (catalog.configs()?, catalog.scope()?);
    let subjects = rules.map(|rules| Subjects::resolve(&rules, &configs.definitions.metrics, &scope)).transpose()?;
    let selected = match &subjects {
        Some(subjects) => subjects.metrics(),
        None => configs.select(&flags.selection.blocks, !flags.selection.no_channels)?,
    };
    let mut listed = catalog.list(&selected)?;
    listed.retain(|metric| !(flags.selection.skip_empty && metric.is_empty));
    if !flags.counters {
        return console::to_stdout(&list::terminal(&listed, flags.workload.is_some())).map(|()| Outcome::Done);
    }
    let formulas = match subjects {
        Some(subjects) => subjects.0.into_iter().map(|subject| subject.formula).collect(),
        None => listed.iter().map(|listed| catalog.formulas(listed.metric)).collect::<Result<Vec<_>>>()?.concat(),
    };
    let lines: String = counters_of(&formulas).iter().map(|name| format!("{name}\n")).collect();
    console::to_stdout(&lines).map(|()| Outcome::Done)
}
