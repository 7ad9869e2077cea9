//! `pmcdump explain`: how one value of the metrics file comes about.

use pmcdump::config::selector::select_one;
use pmcdump::inspect::explain::Explanation;
use pmcdump::render::inspect::explain;
use pmcdump::util::error::Result;
use pmcdump::util::wording::count;

use crate::cli::console;
use crate::cli::flags::inspect::Explain;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Explain, session: &Session) -> Result<Outcome> {
    let (text, admitted) = session.analyse(session.discover(&flags.workload)?, |analysis| {
        let admitted = analysis.select()?;
        let metric = select_one(&analysis.configs()?.definitions.metrics, &flags.metric)?;
        Ok((explain::terminal(&Explanation::new(analysis, metric, admitted[0])?), admitted.len()))
    })?;
    if admitted > 1 {
        session.note(format!("this is the first of {}; choose another with -d ID", count(admitted, "dispatch")));
    }
    console::to_stdout(&text).map(|()| Outcome::Done)
}
