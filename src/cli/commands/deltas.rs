//! `pmcdump deltas update`: writes the stale deltas again.

use pmcdump::config::delta::patch::patch;
use pmcdump::config::delta::stale::check_deltas;
use pmcdump::config::delta::write::write;
use pmcdump::config::dir::ConfigDir;
use pmcdump::config::hashes::database::update_command;
use pmcdump::outfile::commit::commit;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::collections::IndexSet;
use pmcdump::util::error::Result;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::{count, list_inline};

use crate::cli::console;
use crate::cli::flags::configs::DeltaTarget;
use crate::cli::session::Outcome;

pub fn update(target: &DeltaTarget) -> Result<Outcome> {
    let dir = ConfigDir::open(&target.dir)?;
    if let Some(arch) = &target.arch {
        dir.arch_config(arch)?;
    }
    let checked = check_deltas(&dir, target.arch.as_deref())?;
    if let Some(fault) = checked.iter().find_map(|delta| delta.broken_panels.as_ref()) {
        return Err(fault.to_error());
    }
    let mut outputs = Outputs::sparing(dir.archs.values().flat_map(|files| files.panels.clone()));
    let mut files = Vec::new();
    let mut text = String::new();
    for delta in checked.iter().filter(|delta| delta.has_faults || !delta.differences.is_empty()) {
        let old_text = String::from_utf8(dir.read_yaml(delta.path)?).ok();
        let patched = old_text.and_then(|text| patch(&text, &delta.source, &delta.target));
        let new_text = patched.unwrap_or_else(|| write(&delta.source, &delta.target));
        files.push(outputs.create(delta.path, "DIR")?.with(&new_text)?);
        let metrics: IndexSet<&String> = delta.differences.iter().filter_map(|fault| fault.metric.as_ref()).collect();
        let why = if metrics.is_empty() { String::new() } else { format!(", for {}", list_inline(metrics)) };
        text += &format!("wrote {}{why}\n", show_path(delta.path));
    }
    let ending = match (checked.len(), files.len()) {
        (0, _) => "No delta leads to an architecture with panels of its own, so none can be stale.".to_owned(),
        (all, 0) => format!("ok: {} up to date", count(all, "delta")),
        _ => format!("Accept the new files with `{}`.", update_command(&target.dir, None, None)),
    };
    commit(files)?;
    console::to_stdout(&format!("{text}{ending}\n")).map(|()| Outcome::Done)
}
