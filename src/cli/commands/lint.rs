//! `pmcdump lint`.

use pmcdump::config::dir::ConfigDir;
use pmcdump::config::lint::lint;
use pmcdump::util::error::Result;
use pmcdump::util::wording::{count, list_inline};

use crate::cli::console;
use crate::cli::flags::Lint;
use crate::cli::session::Outcome;

pub fn run(flags: &Lint) -> Result<Outcome> {
    let dir = ConfigDir::open(&flags.dir)?;
    let findings = lint(&dir, flags.arch.as_deref(), flags.counter_defs.as_deref())?;
    findings.warnings.iter().for_each(console::warn);
    for fault in &findings.faults {
        console::annotate(
            &fault.place.file.to_string_lossy(),
            Some(fault.place.line),
            "lint",
            &fault.message(),
            false,
        )?;
        console::to_stdout(&format!("{}\n", fault.to_error()))?;
    }
    let faults =
        if findings.faults.is_empty() { "ok: no faults".into() } else { count(findings.faults.len(), "fault") };
    console::to_stdout(&format!("{faults} in {}\n", list_inline(&findings.archs)))?;
    Ok(if findings.faults.is_empty() { Outcome::Done } else { Outcome::Failed })
}
