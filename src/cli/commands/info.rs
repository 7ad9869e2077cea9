//! `pmcdump info`: what a workload is.

use pmcdump::inspect::overview::Overview;
use pmcdump::render::inspect::info;
use pmcdump::util::error::Result;

use crate::cli::console;
use crate::cli::flags::inspect::Info;
use crate::cli::session::{Outcome, Session};

pub fn run(flags: &Info, session: &Session) -> Result<Outcome> {
    let text = session.analyse(session.discover(&flags.workload)?, |analysis| {
        let overview = Overview::of(analysis)?;
        session.report_on(analysis);
        let render = if flags.json { info::json } else { info::terminal };
        Ok(render(&overview, &session.warnings()))
    })?;
    console::to_stdout(&text).map(|()| Outcome::Done)
}
