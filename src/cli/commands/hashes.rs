//! `pmcdump hashes verify` and `update`.

use pmcdump::config::dir::ConfigDir;
use pmcdump::config::hashes::database::{Database, update_command};
use pmcdump::config::hashes::mismatch;
use pmcdump::config::hashes::mismatch::{HashMismatch, MismatchKind};
use pmcdump::config::warning::ConfigWarning;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::error::Result;
use pmcdump::util::json;
use pmcdump::util::paths::show_path;
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::count;
use serde_json::json;

use crate::cli::console;
use crate::cli::flags::HashTarget;
use crate::cli::session::Outcome;

fn open(target: &HashTarget, may_create: bool) -> Result<(ConfigDir, Database)> {
    let dir = ConfigDir::open(&target.dir)?;
    let database = match &target.hash_file {
        Some(path) if may_create && !path.exists() => Database::empty(path, &dir),
        Some(path) => Database::open(path, &dir)?,
        None => {
            let path = Database::find(&target.dir)?;
            Database::open(path.strip_prefix(".").unwrap_or(&path), &dir)?
        }
    };
    Ok((dir, database))
}

fn listing(mismatches: &[HashMismatch]) -> String {
    mismatches.iter().map(|mismatch| format!("{mismatch}\n")).collect()
}

pub fn verify(target: &HashTarget) -> Result<Outcome> {
    let (dir, database) = open(target, false)?;
    let (mismatches, hashed) = mismatch::find(&database, &dir, target.arch.as_deref())?;
    let name = show_path(&database.path);
    if !database.covers_deltas() && dir.archs.values().any(|arch| !arch.deltas.is_empty()) {
        console::warn(&Warning::of(&ConfigWarning::DeltasNotHashed { database: database.path.clone() }));
    }
    let command = update_command(&target.dir, target.hash_file.as_deref(), target.arch.as_deref());
    for mismatch in &mismatches {
        let message = [mismatch.details(), format!("accept it with: {command}")].join("\n");
        console::annotate(&mismatch.path, None, mismatch.title(), message.trim_start(), target.json)?;
    }

    if target.json {
        console::to_stdout(&json::document(&json!({
            "format_version": json::FORMAT_VERSION,
            "database": database.path.to_string_lossy(),
            "ok": mismatches.is_empty(),
            "files": hashed,
            "faults": mismatches,
            "update_command": (!mismatches.is_empty()).then_some(&command),
        })))?;
    } else if mismatches.is_empty() {
        console::to_stdout(&format!("ok: {} as in {name}\n", count(hashed, "file")))?;
    } else {
        let faults = count(mismatches.len(), "fault");
        let has_several = mismatches.iter().any(|mismatch| mismatch.kind == MismatchKind::SeveralDeltas);
        let advice = if has_several {
            "Keep one delta per architecture, then run"
        } else {
            "If the configs are right, accept them with"
        };
        let hint = "`pmcdump config-diff OLD NEW` shows what a change means for formulas, IDs and values.";
        let ending = format!("{hint}\n{faults} against {name}. {advice}:\n    {command}\n");
        console::to_stdout(&[listing(&mismatches), ending].concat())?;
    }
    Ok(if mismatches.is_empty() { Outcome::Done } else { Outcome::Failed })
}

pub fn update(target: &HashTarget) -> Result<Outcome> {
    let (dir, database) = open(target, true)?;
    let text = database.updated(&dir, target.arch.as_deref())?;
    let (changes, _) = mismatch::find(&database, &dir, target.arch.as_deref())?;
    if !changes.is_empty() {
        Outputs::sparing(dir.files()).replace(&database.path, "--hash-file", &text)?;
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
