//! `pmcdump hashes verify` and `update`.

use pmcdump::config::hashes::drift::{Drift, DriftKind};
use pmcdump::config::hashes::{Database, update_command};
use pmcdump::config::tree::Tree;
use pmcdump::config::warning::ConfigWarning;
use pmcdump::report::output::Outputs;
use pmcdump::util::error::Result;
use pmcdump::util::json;
use pmcdump::util::observer::Observer;
use pmcdump::util::paths::show_path;
use pmcdump::util::wording::count;
use serde_json::json;

use crate::cli::commands::Outcome;
use crate::cli::console;
use crate::cli::console::Console;
use crate::cli::flags::HashTarget;

fn open(target: &HashTarget, may_create: bool) -> Result<(Tree, Database)> {
    let tree = Tree::open(&target.dir)?;
    let database = match &target.hash_file {
        Some(path) if may_create && !path.exists() => Database::empty(path, &tree),
        Some(path) => Database::open(path, &tree)?,
        None => {
            let path = Database::find(&target.dir)?;
            Database::open(path.strip_prefix(".").unwrap_or(&path), &tree)?
        }
    };
    Ok((tree, database))
}

fn listing(drifts: &[Drift]) -> String {
    drifts.iter().map(|drift| format!("{drift}\n")).collect()
}

pub fn verify(target: &HashTarget, console: &Console) -> Result<Outcome> {
    let (tree, database) = open(target, false)?;
    let (drifts, hashed) = database.verify(&tree, target.arch.as_deref())?;
    let name = show_path(&database.path);
    if !database.covers_deltas() && tree.archs.values().any(|arch| !arch.deltas.is_empty()) {
        console.warn(&ConfigWarning::DeltasNotHashed { database: database.path.clone() });
    }
    let command = update_command(&target.dir, target.hash_file.as_deref(), target.arch.as_deref());
    for drift in &drifts {
        let message = [drift.details(), format!("accept it with: {command}")].join("\n");
        console::annotate(&drift.path, None, drift.title(), message.trim_start(), target.json)?;
    }

    if target.json {
        console::to_stdout(&json::document(&json!({
            "format_version": json::FORMAT_VERSION,
            "database": database.path.to_string_lossy(),
            "ok": drifts.is_empty(),
            "files": hashed,
            "faults": drifts,
            "update_command": (!drifts.is_empty()).then_some(&command),
        })))?;
    } else if drifts.is_empty() {
        console::to_stdout(&format!("ok: {} as in {name}\n", count(hashed, "file")))?;
    } else {
        let faults = count(drifts.len(), "fault");
        let has_several = drifts.iter().any(|drift| drift.kind == DriftKind::SeveralDeltas);
        let advice = if has_several {
            "Keep one delta per architecture, then run"
        } else {
            "If the configs are right, accept them with"
        };
        let hint = "`pmcdump config-diff OLD NEW` shows what a change means for formulas, IDs and values.";
        let ending = format!("{hint}\n{faults} against {name}. {advice}:\n    {command}\n");
        console::to_stdout(&[listing(&drifts), ending].concat())?;
    }
    Ok(if drifts.is_empty() { Outcome::Done } else { Outcome::Failed })
}

pub fn update(target: &HashTarget) -> Result<Outcome> {
    let (tree, database) = open(target, true)?;
    let text = database.updated(&tree, target.arch.as_deref())?;
    let (changes, _) = database.verify(&tree, target.arch.as_deref())?;
    if !changes.is_empty() {
        Outputs::sparing(tree.files()).replace(&database.path, "--hash-file", &text)?;
    }
    let name = show_path(&database.path);
    console::to_stdout(&if target.json {
        json::document(&json!({
            "format_version": json::FORMAT_VERSION,
            "database": database.path.to_string_lossy(),
            "changes": changes,
        }))
    } else if changes.is_empty() {
        format!("{name} is up to date\n")
    } else {
        format!("{}wrote {name} with {}\n", listing(&changes), count(changes.len(), "change"))
    })?;
    Ok(Outcome::Done)
}
