//! `pmcdump lint`.

use crate::cli::console::{self, Console};
use crate::cli::flags::Lint;
use crate::config::fault::Fault;
use crate::config::lint::lint;
use crate::config::tree::Tree;
use crate::gate::Verdict;
use crate::support::error::Result;
use crate::support::wording::{count, list_inline};

pub fn run(options: &Lint, console: &mut Console) -> Result<Verdict> {
    let tree = Tree::open(&options.dir)?;
    let findings = console
        .watch("", |warnings| lint(&tree, options.arch.as_deref(), options.counter_defs.as_deref(), warnings))?;
    let describe = |fault: &Fault| {
        let annotation =
            console::annotation(&fault.place.file.to_string_lossy(), Some(fault.place.line), "lint", &fault.message());
        format!("{annotation}{}\n", fault.to_error())
    };
    let report: String = findings.faults.iter().map(describe).collect();
    let faults =
        if findings.faults.is_empty() { "ok: no faults".into() } else { count(findings.faults.len(), "fault") };
    console::to_stdout(&format!("{report}{faults} in {}\n", list_inline(&findings.archs)))?;
    Ok(if findings.faults.is_empty() { Verdict::Pass } else { Verdict::Fail })
}
