//! `autogen_hash.yaml` of ROCm 7.1: a line `path: SHA-256` for each file.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::config::dir::ConfigDir;
use crate::config::hashes::entries::{Hashes, RESTORE};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::paths::file_name;

pub struct Sha256List {
    /// Each line as it is, with the path and hash that it lists.
    lines: Vec<(String, Option<(String, String)>)>,
    /// The listed path of the folder that has the architectures.
    configs: PathBuf,
    /// What listed paths are relative to.
    pub root: PathBuf,
    ends_with_newline: bool,
}

/// The folder above the architecture, the architecture and the name, if `entry` is a panel.
fn as_panel(entry: &str) -> Option<(&Path, String, String)> {
    let path = Path::new(entry);
    let folder = Path::new(entry).parent()?;
    let is_panel = file_name(folder).starts_with("gfx") && entry.ends_with(".yaml");
    is_panel.then_some((folder.parent()?, file_name(folder), file_name(path)))
}

impl Sha256List {
    pub fn new(database: &Path, dir: &ConfigDir) -> Self {
        let folder = std::path::absolute(database).unwrap_or_default().with_file_name("");
        let root = if folder.ends_with("utils") { folder.with_file_name("") } else { folder };
        let configs = std::path::absolute(&dir.root).unwrap_or_default();
        let configs = configs.strip_prefix(&root).unwrap_or(Path::new("analysis_configs")).to_owned();
        let comment = "# SHA-256 of each metric config, written by `pmcdump hashes update`.".to_owned();
        Self { lines: vec![(comment, None)], configs, root, ends_with_newline: true }
    }

    /// Read line by line: YAML would take a hash that is all digits for a number.
    pub(super) fn parse(path: &Path, source: &str, dir: &ConfigDir) -> Result<(Self, Hashes)> {
        let mut list = Self { lines: Vec::new(), ends_with_newline: source.ends_with('\n'), ..Self::new(path, dir) };
        let mut stored = Hashes::default();
        let mut configs = None;
        for (number, line) in (1..).zip(source.lines()) {
            let damaged =
                |what: String| Error::at(path, number, format!("the hash database is damaged: {what}"), RESTORE);
            let content = line.split(" #").next().unwrap_or_default().trim();
            if content.starts_with('#') || ["", "---", "..."].contains(&content) {
                list.lines.push((line.to_owned(), None));
                continue;
            }
            let unquote = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
            let (entry, hash) =
                (content.rsplit_once(':').map(|(entry, hash)| (unquote(entry), unquote(hash).to_lowercase())))
                    .filter(|(_, hash)| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
                    .ok_or_else(|| damaged("the line is not `path: SHA-256`".into()))?;
            if !Path::new(&entry).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(damaged(format!("{} is not a path within the project", quote(&entry))));
            }
            let earlier = match as_panel(&entry) {
                Some((folder, arch, name)) if configs.get_or_insert_with(|| folder.to_owned()) == folder => {
                    stored.archs.entry(arch).or_default().files.insert(name, hash.clone())
                }
                _ => stored.others.insert(entry.clone(), hash.clone()),
            };
            if earlier.is_some() {
                return Err(damaged(format!("{} is listed twice", quote(&entry))));
            }
            list.lines.push((line.to_owned(), Some((entry, hash))));
        }
        if stored == Hashes::default() {
            return Err(Error::at(path, 1, "the hash database lists no files", RESTORE));
        }
        // Panels are always those of `dir`. The other files are looked for in the same project.
        if let Some(configs) = configs {
            if dir.root.ends_with(&configs) {
                list.root = dir.root.ancestors().nth(configs.components().count()).unwrap_or(&list.root).to_owned();
            }
            list.configs = configs;
        }
        Ok((list, stored))
    }

    /// Lines keep their order, and new files come last.
    pub(super) fn render(&self, hashes: &Hashes) -> String {
        let mut unwritten: BTreeMap<String, &String> =
            hashes.others.iter().map(|(entry, hash)| (entry.clone(), hash)).collect();
        for (arch, of_arch) in &hashes.archs {
            let entry = |name: &String| self.configs.join(arch).join(name).to_string_lossy().into_owned();
            unwritten.extend(of_arch.files.iter().map(|(name, hash)| (entry(name), hash)));
        }
        let mut lines = Vec::new();
        for (line, listed) in &self.lines {
            lines.extend(match listed {
                None => Some(line.clone()),
                Some((entry, old)) => {
                    unwritten.remove(entry).map(|new| if new == old { line.clone() } else { format!("{entry}: {new}") })
                }
            });
        }
        lines.extend(unwritten.iter().map(|(entry, hash)| format!("{entry}: {hash}")));
        lines.join("\n") + if self.ends_with_newline { "\n" } else { "" }
    }
}
