//! AMD's `.config_hashes.json`, from ROCm 7.2 on.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::config::hashes::entries::{ArchHashes, Hashes, RESTORE};
use crate::util::error::{Error, Result};
use crate::util::escape::{printable, quote};

/// What must survive an update besides the hashes.
pub struct Md5Json {
    document: Value,
    /// ROCm 7.14 dropped `delta_hash`.
    pub has_delta_key: bool,
    ends_with_newline: bool,
}

impl Md5Json {
    /// The dialect of ROCm 7.2, so that a new database is the file that AMD's tool would write.
    pub(super) fn new() -> Self {
        Self { document: json!({"archs": {}}), has_delta_key: true, ends_with_newline: false }
    }

    pub(super) fn parse(path: &Path, source: &str) -> Result<(Self, Hashes)> {
        let document: Value = serde_json::from_str(source).map_err(|error| {
            let cause = format!("the hash database is not valid JSON: {}", printable(&error.to_string()));
            Error::at(path, error.line().max(1) as u64, cause, RESTORE)
        })?;
        let damaged = |what: String| Error::in_file(path, format!("the hash database is damaged: {what}"), RESTORE);
        let archs = document["archs"].as_object().ok_or_else(|| damaged("it has no object `archs`".into()))?;
        let mut stored = Hashes::default();
        for (arch, entry) in archs {
            let hash = |key: &str, value: &Value| {
                let text = value.as_str().map(|hash| hash.trim().to_lowercase());
                text.ok_or_else(|| damaged(format!("{} of {} is not a hash", quote(key), quote(arch))))
            };
            let files =
                entry["files"].as_object().ok_or_else(|| damaged(format!("{} has no object `files`", quote(arch))))?;
            let files =
                files.iter().map(|(name, value)| Ok((name.clone(), hash(name, value)?))).collect::<Result<_>>()?;
            let delta = Some(&entry["delta_hash"]).filter(|value| !value.is_null());
            stored.archs.insert(
                arch.clone(),
                ArchHashes { files, delta: delta.map(|value| hash("delta_hash", value)).transpose()? },
            );
        }
        let has_delta_key = archs.is_empty() || archs.values().any(|entry| entry.get("delta_hash").is_some());
        Ok((Self { document, has_delta_key, ends_with_newline: source.ends_with('\n') }, stored))
    }

    /// As Python's `json.dump(..., indent=2, sort_keys=True)` writes it.
    pub(super) fn render(&self, hashes: &Hashes) -> String {
        let mut archs = Map::new();
        for (name, arch) in &hashes.archs {
            let mut entry = self.document["archs"][name].clone();
            entry["files"] = json!(arch.files);
            if self.has_delta_key {
                entry["delta_hash"] = json!(arch.delta);
            }
            archs.insert(name.clone(), entry);
        }
        let mut document = self.document.clone();
        document["archs"] = archs.into();
        document.sort_all_objects();
        let mut text = String::new();
        for character in format!("{document:#}").chars() {
            if character.is_ascii() {
                text.push(character);
            } else {
                text.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
        }
        text + if self.ends_with_newline { "\n" } else { "" }
    }
}
