//! `pmcdump list`: the metrics of an architecture, or the counters that they need.

use pmcdump::formula::quantity::counters_of;
use pmcdump::gate::rules::file as rules_file;
use pmcdump::gate::rules::plan::{Resolved, metrics_among, resolve};
use pmcdump::inspect::listing;
use pmcdump::render::inspect::list;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::inspect::List;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &List, session: &Session) -> Result<Outcome> {
    let rules = flags.rules.as_deref().map(rules_file::load).transpose()?;
    let workload = flags.workload.as_deref().map(|path| session.discover(path)).transpose()?;
    let text = session.with_catalog(workload, flags.arch.as_deref(), |catalog, analysis| {
        let resolved = rules.map(|rules| resolve(&rules.for_gpu(&catalog.gpu), catalog, None)).transpose()?;
        let selected = match &resolved {
            Some(resolved) => metrics_among(resolved),
            None => catalog.configs()?.select(&flags.selection.blocks, !flags.selection.no_channels)?,
        };
        let mut listed = listing::list(&selected, analysis)?;
        listed.retain(|metric| !(flags.selection.skip_empty && metric.is_empty));
        if !flags.counters {
            return Ok(list::terminal(&listed, analysis.is_some()));
        }
        let formulas = match resolved {
            Some(resolved) => resolved.iter().flat_map(Resolved::formulas).cloned().collect(),
            None => listed.iter().map(|listed| catalog.formulas(listed.metric)).collect::<Result<Vec<_>>>()?.concat(),
        };
        Ok(counters_of(&formulas).iter().map(|name| format!("{name}\n")).collect())
    })?;
    console::to_stdout(&text).map(|()| Outcome::Done)
}
