//! `pmcdump baseline`: stores what `check` needs of a good run.

use super::inputs::Profile;
use crate::cli::console::Console;
use crate::cli::flags::Baseline;
use crate::gate::Verdict;
use crate::gate::rules::Rules;
use crate::output::atomic::{self, Pending};
use crate::support::error::Result;
use crate::support::escape::{printable, quote};
use crate::support::json;
use crate::support::paths::show_path;
use crate::support::wording::count;
use crate::workload::discover::discover;

pub fn run(options: &Baseline, console: &mut Console) -> Result<Verdict> {
    let rules = console.watch("", |warnings| Rules::load(&options.rules, warnings))?;
    let mut file = Pending::create(&options.output)?;
    let found = discover(&options.workload)?;
    atomic::spare_inputs(&options.output, found.paths().chain([&options.rules]), "-o")?;
    let profile = Profile::load(found, &options.reading, "", console)?;
    let selected = options.reading.filter().select(&profile.workload)?;
    let snapshot = profile.measure(&profile.gpu(console)?, &rules, &selected, console)?;
    for (rule, measured) in rules.list.iter().zip(&snapshot.rules) {
        let problems: Vec<&String> = measured.kernels.values().filter_map(|kernel| kernel.problem.as_ref()).collect();
        let rule = quote(&rule.label());
        if measured.kernels.is_empty() {
            console.warn(format!("rule {rule} matches no kernel, so `check` will not be able to judge it"));
        } else if let Some(first) = problems.first() {
            console.warn(format!(
                "rule {rule} has no value for {}: {}",
                count(problems.len(), "kernel"),
                printable(first)
            ));
        }
    }
    file.write(json::document(&snapshot).as_bytes())?;
    atomic::commit(&mut [file])?;
    console.note(format_args!("wrote {} for {}", show_path(&options.output), count(rules.list.len(), "rule")));
    Ok(Verdict::Pass)
}
