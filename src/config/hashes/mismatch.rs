//! The ways in which configs can differ from their database.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::config::dir::{ArchFiles, ConfigDir};
use crate::config::hashes::database::{Database, Dialect};
use crate::config::hashes::entries::ArchHashes;
use crate::util::error::Result;
use crate::util::escape::printable;
use crate::util::paths::file_name;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MismatchKind {
    ChangedFile,
    MissingFile,
    UnlistedFile,
    ChangedDelta,
    MissingDelta,
    UnlistedDelta,
    SeveralDeltas,
    MissingArch,
    UnlistedArch,
}

const OF_FILE: [MismatchKind; 3] = [MismatchKind::ChangedFile, MismatchKind::MissingFile, MismatchKind::UnlistedFile];
const OF_DELTA: [MismatchKind; 3] =
    [MismatchKind::ChangedDelta, MismatchKind::MissingDelta, MismatchKind::UnlistedDelta];

#[derive(Debug, Serialize)]
pub struct HashMismatch {
    pub kind: MismatchKind,
    pub arch: Option<String>,
    pub path: String,
    pub stored: Option<String>,
    pub actual: Option<String>,
    pub only_line_endings: bool,
}

impl HashMismatch {
    fn new(kind: MismatchKind, arch: Option<&str>, path: &Path) -> Self {
        let path = path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned();
        Self { kind, arch: arch.map(str::to_owned), path, stored: None, actual: None, only_line_endings: false }
    }

    pub fn title(&self) -> &'static str {
        match self.kind {
            MismatchKind::ChangedFile => "changed file",
            MismatchKind::MissingFile => "missing file",
            MismatchKind::UnlistedFile => "unlisted file",
            MismatchKind::ChangedDelta => "changed delta",
            MismatchKind::MissingDelta => "missing delta",
            MismatchKind::UnlistedDelta => "unlisted delta",
            MismatchKind::SeveralDeltas => "more than one delta",
            MismatchKind::MissingArch => "missing architecture",
            MismatchKind::UnlistedArch => "unlisted architecture",
        }
    }

    /// The hashes, and what else is known.
    pub fn details(&self) -> String {
        let hashes = [("stored", &self.stored), ("actual", &self.actual)];
        let mut parts: Vec<String> =
            hashes.iter().filter_map(|(which, hash)| Some(format!("{which} {}", hash.as_ref()?))).collect();
        if self.only_line_endings {
            parts.push("only the line endings differ".to_owned());
        }
        printable(&parts.join(", "))
    }
}

impl fmt::Display for HashMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.title(), printable(&self.path))?;
        match self.details().as_str() {
            "" => Ok(()),
            details => write!(f, "\n    {details}"),
        }
    }
}

/// Every difference, and how many files were hashed.
pub fn find(database: &Database, dir: &ConfigDir, only: Option<&str>) -> Result<(Vec<HashMismatch>, usize)> {
    let only = database.scope(dir, only)?;
    let mut search = Search { database, dir, mismatches: Vec::new(), hashed: 0 };
    let names: BTreeSet<&String> = dir.archs.keys().chain(database.stored.archs.keys()).collect();
    for name in names.into_iter().filter(|name| only.is_none_or(|only| only == *name)) {
        let whole = |kind| HashMismatch::new(kind, Some(name), &dir.root.join(name));
        match (database.stored.archs.get(name), dir.archs.get(name)) {
            (Some(stored), Some(actual)) => search.compare_arch(name, stored, actual)?,
            (Some(_), None) => search.mismatches.push(whole(MismatchKind::MissingArch)),
            // A list of files has no way to name an empty folder.
            (None, Some(empty)) if empty.panels.is_empty() && matches!(database.dialect, Dialect::Sha256(_)) => {}
            (None, _) => search.mismatches.push(whole(MismatchKind::UnlistedArch)),
        }
    }
    for (entry, stored) in database.stored.others.iter().filter(|_| only.is_none()) {
        let path = database.other_file(entry);
        search.compare(OF_FILE, None, &path, path.is_file(), Some(stored))?;
    }
    Ok((search.mismatches, search.hashed))
}

struct Search<'a> {
    database: &'a Database,
    dir: &'a ConfigDir,
    mismatches: Vec<HashMismatch>,
    hashed: usize,
}

impl Search<'_> {
    fn compare_arch(&mut self, arch: &str, stored: &ArchHashes, actual: &ArchFiles) -> Result<()> {
        let folder = self.dir.root.join(arch);
        let names: BTreeSet<String> =
            actual.panels.iter().map(|path| file_name(path)).chain(stored.files.keys().cloned()).collect();
        for name in names {
            let found: Option<&PathBuf> = actual.panels.iter().find(|path| file_name(path) == name);
            self.compare(
                OF_FILE,
                Some(arch),
                found.unwrap_or(&folder.join(&name)),
                found.is_some(),
                stored.files.get(&name),
            )?;
        }
        match actual.deltas.as_slice() {
            _ if !self.database.covers_deltas() => {}
            [] => self.compare(OF_DELTA, Some(arch), &folder.join("config_delta"), false, stored.delta.as_ref())?,
            [delta] => self.compare(OF_DELTA, Some(arch), delta, true, stored.delta.as_ref())?,
            several => {
                for delta in several {
                    let actual = Some(self.database.digest(&self.dir.read(delta)?));
                    self.mismatches.push(HashMismatch {
                        stored: stored.delta.clone(),
                        actual,
                        ..HashMismatch::new(MismatchKind::SeveralDeltas, Some(arch), delta)
                    });
                }
            }
        }
        Ok(())
    }

    fn compare(
        &mut self,
        [changed, missing, unlisted]: [MismatchKind; 3],
        arch: Option<&str>,
        path: &Path,
        exists: bool,
        stored: Option<&String>,
    ) -> Result<()> {
        let bytes = exists.then(|| self.dir.read(path)).transpose()?;
        let actual = bytes.as_ref().map(|bytes| self.database.digest(bytes));
        self.hashed += usize::from(exists);
        if stored == actual.as_ref() {
            return Ok(());
        }
        let (kind, only_line_endings) = match (stored, &bytes) {
            (Some(stored), Some(bytes)) => {
                let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
                (
                    changed,
                    [text.replace('\n', "\r\n"), text]
                        .iter()
                        .any(|form| self.database.digest(form.as_bytes()) == *stored),
                )
            }
            (Some(_), None) => (missing, false),
            (None, _) => (unlisted, false),
        };
        self.mismatches.push(HashMismatch {
            stored: stored.cloned(),
            actual,
            only_line_endings,
            ..HashMismatch::new(kind, arch, path)
        });
        Ok(())
    }
}
