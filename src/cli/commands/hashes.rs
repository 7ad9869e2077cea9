//! `pmcdump hashes verify` and `update`.

use std::path::PathBuf;

use pmcdump::config::dir::ConfigDir;
use pmcdump::config::hashes::database::{Database, update_command};
use pmcdump::config::hashes::mismatch;
use pmcdump::config::hashes::mismatch::{HashMismatch, MismatchKind};
use pmcdump::config::warning::ConfigWarning;
use pmcdump::outfile::commit::commit;
use pmcdump::outfile::outputs::Outputs;
use pmcdump::util::error::Result;
use pmcdump::util::json;
use pmcdump::util::paths::show_path;
use pmcdump::util::warning::Warning;
use pmcdump::util::wording::count;
use serde::Serialize;

use crate::cli::console;
use crate::cli::flags::configs::HashTarget;
use crate::cli::session::Outcome;

/// A database, and how the configs differ from it.
struct Compared {
    database: Database,
    mismatches: Vec<HashMismatch>,
    hashed: usize,
}

#[derive(Serialize)]
struct Report<'a> {
    format_version: u32,
    /// The first of `databases`.
    database: String,
    databases: Vec<String>,
    #[serde(flatten)]
    body: Body<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Verified { ok: bool, files: usize, faults: Vec<Listed<'a>>, update_command: Option<&'a str> },
    Updated { changes: Vec<Listed<'a>> },
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    mismatch: &'a HashMismatch,
    database: String,
}

fn compare(target: &HashTarget, may_create: bool) -> Result<(ConfigDir, Vec<Compared>)> {
    let dir = ConfigDir::open(&target.dir)?;
    let open = |path: &PathBuf| Database::open(path.strip_prefix(".").unwrap_or(path), &dir);
    let databases = match &target.hash_file {
        Some(path) if may_create && !path.exists() => vec![Database::empty(path, &dir)],
        Some(path) => vec![Database::open(path, &dir)?],
        None => Database::find(&target.dir)?.iter().map(open).collect::<Result<_>>()?,
    };
    let compare = |database| {
        let (mismatches, hashed) = mismatch::find(&database, &dir, target.arch.as_deref())?;
        Ok(Compared { database, mismatches, hashed })
    };
    let compared = databases.into_iter().map(compare).collect::<Result<_>>()?;
    Ok((dir, compared))
}

fn listed(all: &[Compared]) -> Vec<Listed<'_>> {
    let each = all.iter().flat_map(|compared| compared.mismatches.iter().map(move |mismatch| (compared, mismatch)));
    each.map(|(compared, mismatch)| Listed { mismatch, database: compared.database.path.to_string_lossy().into() })
        .collect()
}

fn to_json(all: &[Compared], body: Body) -> String {
    let databases: Vec<String> = all.iter().map(|compared| compared.database.path.to_string_lossy().into()).collect();
    json::document(&Report { format_version: json::FORMAT_VERSION, database: databases[0].clone(), databases, body })
}

fn listing(mismatches: &[HashMismatch]) -> String {
    mismatches.iter().map(|mismatch| format!("{mismatch}\n")).collect()
}

pub fn verify(target: &HashTarget) -> Result<Outcome> {
    let (dir, all) = compare(target, false)?;
    if !all.iter().any(|compared| compared.database.covers_deltas())
        && dir.archs.values().any(|arch| !arch.deltas.is_empty())
    {
        console::warn(&Warning::of(&ConfigWarning::DeltasNotHashed { database: all[0].database.path.clone() }));
    }
    let faults = listed(&all);
    let command = update_command(&target.dir, target.hash_file.as_deref(), target.arch.as_deref());
    for Listed { mismatch, .. } in &faults {
        let message = [mismatch.details(), format!("accept it with: {command}")].join("\n");
        console::annotate(&mismatch.path, None, mismatch.title(), message.trim_start(), target.json)?;
    }

    let ok = faults.is_empty();
    let in_words = |Compared { database, mismatches, hashed }: &Compared| match mismatches.len() {
        0 => format!("ok: {} as in {}\n", count(*hashed, "file"), show_path(&database.path)),
        faults => format!("{}{} against {}\n", listing(mismatches), count(faults, "fault"), show_path(&database.path)),
    };
    let mut text: String = all.iter().map(in_words).collect();
    if !ok {
        let has_several = faults.iter().any(|fault| fault.mismatch.kind == MismatchKind::SeveralDeltas);
        let advice = if has_several {
            "Keep one delta per architecture, then run"
        } else {
            "If the configs are right, accept them with"
        };
        text += &format!(
            "`pmcdump config-diff OLD NEW` shows what a change means for formulas, IDs and values.\n{advice}:\n    {command}\n"
        );
    }
    let files = all.iter().map(|compared| compared.hashed).max().unwrap_or(0);
    let body = Body::Verified { ok, files, faults, update_command: (!ok).then_some(&command) };
    console::to_stdout(&if target.json { to_json(&all, body) } else { text })?;
    Ok(if ok { Outcome::Done } else { Outcome::Failed })
}

pub fn update(target: &HashTarget) -> Result<Outcome> {
    let (dir, all) = compare(target, true)?;
    let mut outputs = Outputs::sparing(dir.files());
    let mut files = Vec::new();
    let mut text = String::new();
    for Compared { database, mismatches, .. } in &all {
        let updated = database.updated(&dir, target.arch.as_deref())?;
        let name = show_path(&database.path);
        if mismatches.is_empty() {
            text += &format!("{name} is up to date\n");
        } else {
            files.push(outputs.create(&database.path, "--hash-file")?.with(&updated)?);
            text += &format!("{}wrote {name} with {}\n", listing(mismatches), count(mismatches.len(), "change"));
        }
    }
    commit(files)?;
    console::to_stdout(&if target.json { to_json(&all, Body::Updated { changes: listed(&all) }) } else { text })?;
    Ok(Outcome::Done)
}
