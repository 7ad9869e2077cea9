//! Baseline files. Users commit them, so each released version keeps its own types here.

mod v1;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::snapshot::Snapshot;
use crate::support::decode::{decode, decoder};
use crate::support::error::{Error, Result};
use crate::support::escape::printable;
use crate::support::json;

const NEWEST_VERSION: u64 = 1;

pub fn render(snapshot: &Snapshot) -> String {
    json::document(&v1::BaselineFile::from(snapshot))
}

/// `None` if `path` is not JSON, and so may be a workload.
pub fn load(path: &Path) -> Result<Option<Snapshot>> {
    let reading = |error| Error::reading(path, &error);
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| decoder(file).take(256).read_to_end(&mut start)).map_err(reading)?;
    }
    if !start.trim_ascii_start().starts_with(b"{") && path.extension().is_none_or(|extension| extension != "json") {
        return Ok(None);
    }
    parse(path, &fs::read(path).and_then(|bytes| decode(&bytes)).map_err(reading)?).map(Some)
}

fn parse(path: &Path, source: &str) -> Result<Snapshot> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("not a baseline, or a damaged one: {}", printable(&error.to_string()));
        Error::at(path, error.line().max(1) as u64, cause, "restore it, or write it again with `pmcdump baseline`")
    };
    match serde_json::from_str::<Versioned>(source).map_err(damaged)?.format_version {
        1 => serde_json::from_str::<v1::BaselineFile>(source).map(Into::into).map_err(damaged),
        other => {
            let cause = format!(
                "the baseline has format_version {other}, and this pmcdump reads only version {NEWEST_VERSION}"
            );
            Err(Error::in_file(path, cause, "use a newer pmcdump, or write it again with `pmcdump baseline`"))
        }
    }
}
