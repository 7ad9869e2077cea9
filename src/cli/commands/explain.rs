//! `pmcdump explain`: how one value of the metrics file comes about.

use pmcdump::analysis::{Analysis, Options};
use pmcdump::config::selector::select_one;
use pmcdump::inspect::explain::Explanation;
use pmcdump::render::inspect::explain;
use pmcdump::util::error::Result;
use pmcdump::util::observer::Observer;
use pmcdump::util::wording::count;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::Explain;

pub fn run(flags: &Explain, options: &Options, console: &Console) -> Result<Outcome> {
    let analysis = Analysis::open(&flags.workload, options, console)?;
    let admitted = analysis.select()?;
    let metric = select_one(&analysis.configs()?.definitions.metrics, &flags.metric)?;
    if admitted.len() > 1 {
        let all = count(admitted.len(), "dispatch");
        console.note(&format_args!("this is the first of {all}; choose another with -d ID"));
    }
    let explanation = Explanation::new(&analysis, metric, admitted[0])?;
    console::to_stdout(&explain::terminal(&explanation)).map(|()| Outcome::Done)
}
