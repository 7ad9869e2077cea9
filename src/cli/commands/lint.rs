//! `pmcdump lint`.

use pmcdump::config::dir::ConfigDir;
use pmcdump::config::lint::lint;
use pmcdump::util::error::Result;
use pmcdump::util::wording::{count, list_inline};

use crate::cli::console;
use crate::cli::flags::configs::Lint;
use crate::cli::session::Outcome;

pub fn run(flags: &Lint) -> Result<Outcome> {
    let dir = ConfigDir::open(&flags.dir)?;
    let mut findings = lint(&dir, flags.arch.as_deref(), flags.counter_defs.as_deref())?;
    let old = flags.since.as_deref().map(ConfigDir::open).transpose()?;
    let known = old.map(|old| findings.keep_new(&dir, &old, flags.counter_defs.as_deref())).transpose()?;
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
    let noun = if known.is_some() { "new fault" } else { "fault" };
    let faults =
        if findings.faults.is_empty() { format!("ok: no {noun}s") } else { count(findings.faults.len(), noun) };
    let known = known.filter(|known| *known > 0).map(|known| format!("; {} not shown", count(known, "older fault")));
    console::to_stdout(&format!("{faults} in {}{}\n", list_inline(&findings.archs), known.unwrap_or_default()))?;
    Ok(if findings.faults.is_empty() { Outcome::Done } else { Outcome::Failed })
}
