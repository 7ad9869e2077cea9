//! A hash database in either of its dialects: finding, reading and updating it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use md5::Md5;
use sha2::Digest;

use crate::config::dir::{ConfigDir, DirKind};
use crate::config::hashes::entries::{ArchHashes, Hashes};
use crate::config::hashes::md5_json::Md5Json;
use crate::config::hashes::sha256_list::Sha256List;
use crate::util::collections::HashSet;
use crate::util::decode::decode;
use crate::util::digest::{hex, sha256};
use crate::util::error::{Error, Result};
use crate::util::escape::{path_word, quote, shell_word};
use crate::util::paths::file_name;
use crate::util::wording::{list_inline, list_lines};

/// Where a database lies below a source tree or an install.
const LOCATIONS: [&str; 6] = [
    "config_hashes.json",
    ".config_hashes.json",
    "tools/config_management/.config_hashes.json",
    "src/utils/.config_hashes.json",
    "libexec/rocprofiler-compute/utils/.config_hashes.json",
    "utils/autogen_hash.yaml",
];
const MAX_DATABASE_BYTES: u64 = 16 << 20;

pub(super) enum Dialect {
    Md5(Md5Json),
    Sha256(Sha256List),
}

pub struct Database {
    pub path: PathBuf,
    pub(super) stored: Hashes,
    pub(super) dialect: Dialect,
    has_crlf: bool,
}

impl Database {
    /// Every database of a tree, each once. There is at least one.
    pub fn find(folder: &Path) -> Result<Vec<PathBuf>> {
        let mut seen = HashSet::default();
        let paths = LOCATIONS.iter().map(|location| folder.join(location));
        let found: Vec<PathBuf> =
            paths.filter(|path| path.is_file() && seen.insert(path.canonicalize().ok())).collect();
        if found.is_empty() {
            let next_step =
                "name one with --hash-file; `pmcdump hashes update --hash-file config_hashes.json` creates it";
            return Err(Error::in_file(
                folder,
                format!("found no hash database; looked for:{}", list_lines(LOCATIONS)),
                next_step,
            ));
        }
        Ok(found)
    }

    pub fn open(path: &Path, dir: &ConfigDir) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_DATABASE_BYTES + 1).read_to_end(&mut bytes));
        let source = read.and_then(|_| decode(&bytes)).map_err(|error| Error::reading(path, &error))?;
        if bytes.len() as u64 > MAX_DATABASE_BYTES {
            return Err(Error::in_file(
                path,
                "the hash database is over the limit of 16 MiB",
                "check that this is the right file",
            ));
        }
        let has_crlf = source.contains("\r\n");
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        let (dialect, stored) = if is_yaml(path) && !source.trim_start().starts_with('{') {
            Sha256List::parse(path, &source, dir).map(|(list, stored)| (Dialect::Sha256(list), stored))?
        } else {
            Md5Json::parse(path, &source).map(|(json, stored)| (Dialect::Md5(json), stored))?
        };
        Ok(Self { path: path.to_owned(), stored, dialect, has_crlf })
    }

    /// A database without entries, in the dialect that its file name suggests.
    pub fn empty(path: &Path, dir: &ConfigDir) -> Self {
        let dialect =
            if is_yaml(path) { Dialect::Sha256(Sha256List::new(path, dir)) } else { Dialect::Md5(Md5Json::new()) };
        Self { path: path.to_owned(), stored: Hashes::default(), dialect, has_crlf: false }
    }

    pub(super) fn digest(&self, bytes: &[u8]) -> String {
        match self.dialect {
            Dialect::Md5(_) => hex(&Md5::digest(bytes)),
            Dialect::Sha256(_) => sha256(bytes),
        }
    }

    pub fn covers_deltas(&self) -> bool {
        matches!(&self.dialect, Dialect::Md5(json) if json.has_delta_key)
    }

    /// Where an entry of `Hashes::others` is.
    pub(super) fn other_file(&self, entry: &str) -> PathBuf {
        match &self.dialect {
            Dialect::Sha256(list) => list.root.join(entry),
            Dialect::Md5(_) => entry.into(),
        }
    }

    /// Whether a change to this file of `dir` would be noticed.
    pub fn covers(&self, dir: &ConfigDir, file: &Path) -> bool {
        let has = |files: &[PathBuf]| files.iter().any(|known| known == file);
        let is_same = |other: PathBuf| {
            other.canonicalize().is_ok_and(|other| file.canonicalize().is_ok_and(|real| real == other))
        };
        dir.archs.values().any(|arch| has(&arch.panels) || has(&arch.deltas) && self.covers_deltas())
            || self.stored.others.keys().any(|entry| is_same(self.other_file(entry)))
    }

    /// The one architecture to look at, if there is one: the user's, or that of a folder of panels.
    pub(super) fn scope<'a>(&self, dir: &'a ConfigDir, only: Option<&'a str>) -> Result<Option<&'a str>> {
        if let Some(arch) = only.filter(|&arch| !dir.archs.contains_key(arch) && !self.stored.archs.contains_key(arch))
        {
            let cause =
                format!("there is no architecture {}; the configs have {}", quote(arch), list_inline(dir.archs.keys()));
            return Err(Error::new(cause, "pass one of these to --arch"));
        }
        let folder = dir.archs.keys().next().filter(|_| dir.kind == DirKind::Panels);
        Ok(folder.map(String::as_str).or(only))
    }

    /// The text of the database as it would accept `dir`.
    pub fn updated(&self, dir: &ConfigDir, only: Option<&str>) -> Result<String> {
        let only = self.scope(dir, only)?;
        let in_scope = |arch: &str| only.is_none_or(|only| only == arch);
        let hash = |path: &PathBuf| dir.read(path).map(|bytes| self.digest(&bytes));
        let mut hashes = self.stored.clone();
        hashes.archs.retain(|arch, _| !in_scope(arch));
        for (name, arch) in dir.archs.iter().filter(|(name, _)| in_scope(name)) {
            let deltas = if self.covers_deltas() { arch.deltas.as_slice() } else { &[] };
            if deltas.len() > 1 {
                let files = list_lines(deltas.iter().map(|delta| delta.display()));
                let cause = format!("{} has more than one delta, and a database holds only one:{files}", quote(name));
                return Err(Error::new(cause, "delete all but one"));
            }
            let files = arch.panels.iter().map(|path| Ok((file_name(path), hash(path)?))).collect::<Result<_>>()?;
            hashes.archs.insert(name.clone(), ArchHashes { files, delta: deltas.first().map(hash).transpose()? });
        }
        if only.is_none() {
            hashes.others.retain(|entry, _| self.other_file(entry).is_file());
            for (entry, stored) in &mut hashes.others {
                *stored = hash(&self.other_file(entry))?;
            }
        }
        let text = match &self.dialect {
            Dialect::Md5(json) => json.render(&hashes),
            Dialect::Sha256(list) => list.render(&hashes),
        };
        Ok(if self.has_crlf { text.replace('\n', "\r\n") } else { text })
    }
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The command that accepts the configs as they are.
pub fn update_command(folder: &Path, database: Option<&Path>, arch: Option<&str>) -> String {
    let mut words = vec!["pmcdump hashes update".to_owned()];
    if folder != Path::new(".") {
        words.push(path_word(folder));
    }
    words.extend(database.map(|path| format!("--hash-file {}", path_word(path))));
    words.extend(arch.map(|arch| format!("--arch {}", shell_word(arch))));
    words.join(" ")
}
