//! `pmcdump explain`: how one value of the metrics file comes about.

use super::Outcome;
use crate::analysis::explain::Explanation;
use crate::analysis::{Analysis, Options};
use crate::cli::console::{self, Console};
use crate::cli::flags::Explain;
use crate::config::selector::select_one;
use crate::report::explain;
use crate::support::error::Result;
use crate::support::observer::Observer;
use crate::support::wording::count;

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
