//! `pmcdump list`: the metrics of an architecture, or the counters that they need.

use pmcdump::formula::quantity::counters_of;
use pmcdump::gate::rules::subject::Subject;
use pmcdump::gate::rules::{file as rules_file, subject};
use pmcdump::inspect::listing;
use pmcdump::render::inspect::list;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::inspect::List;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &List, session: &Session) -> Result<Outcome> {
    let mut rules = flags.rules.as_deref().map(rules_file::load).transpose()?;
    let workload = flags.workload.as_deref().map(|path| session.discover(path)).transpose()?;
    let text = session.with_catalog(workload, flags.arch.as_deref(), |catalog, analysis| {
        rules.iter_mut().for_each(|rules| rules.keep_for(&catalog.gpu));
        let subjects = rules.map(|rules| subject::resolve(&rules, catalog, None)).transpose()?;
        let selected = match &subjects {
            Some(subjects) => subject::metrics_among(subjects),
            None => catalog.configs()?.select(&flags.selection.blocks, !flags.selection.no_channels)?,
        };
        let mut listed = listing::list(&selected, analysis)?;
        listed.retain(|metric| !(flags.selection.skip_empty && metric.is_empty));
        if !flags.counters {
            return Ok(list::terminal(&listed, analysis.is_some()));
        }
        let formulas = match subjects {
            Some(subjects) => subjects.iter().flat_map(Subject::formulas).cloned().collect(),
            None => listed.iter().map(|listed| catalog.formulas(listed.metric)).collect::<Result<Vec<_>>>()?.concat(),
        };
        Ok(counters_of(&formulas).iter().map(|name| format!("{name}\n")).collect())
    })?;
    console::to_stdout(&text).map(|()| Outcome::Done)
}
