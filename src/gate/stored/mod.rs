//! Baseline files. Users commit them, so each released version keeps its own types here.

pub mod gpu;
pub mod v1;
pub mod v2;

use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use crate::gate::snapshot::Snapshot;
use crate::input::discover::search::{WorkloadFiles, discover};
use crate::input::formats::is_profile;
use crate::util::decode::decoder;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::{json, peek};

pub const NEWEST_VERSION: u64 = 2;

pub fn render(snapshot: &Snapshot) -> String {
    json::document(&v2::BaselineFile::from(snapshot))
}

/// What `--baseline` names.
pub enum BaselineInput {
    /// With its format version.
    Stored(Box<Snapshot>, u64),
    Workload(WorkloadFiles),
}

impl BaselineInput {
    pub fn open(path: &Path, as_ranks: bool) -> Result<Self> {
        // A profile can be JSON too.
        let stored = if is_profile(path) { None } else { load(path)? };
        match stored {
            Some((snapshot, version)) => Ok(Self::Stored(snapshot.into(), version)),
            None => discover(path, as_ranks).map(Self::Workload),
        }
    }

    pub fn workload(&self) -> Option<&WorkloadFiles> {
        if let Self::Workload(files) = self { Some(files) } else { None }
    }
}

/// The baseline with its version. `None` if `path` is not JSON, and so may be a workload.
pub fn load(path: &Path) -> Result<Option<(Snapshot, u64)>> {
    let reading = |error| Error::reading(path, &error);
    let is_object =
        path.exists() && !path.is_dir() && peek::text_at_start(path).map_err(reading)?.trim_start().starts_with('{');
    if !is_object && path.extension().is_none_or(|extension| extension != "json") {
        return Ok(None);
    }
    let mut source = Vec::new();
    peek::open(path).and_then(|file| decoder(file).read_to_end(&mut source)).map_err(reading)?;
    parse(path, &String::from_utf8_lossy(&source)).map(Some)
}

fn parse(path: &Path, source: &str) -> Result<(Snapshot, u64)> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("not a baseline, or a damaged one: {}", printable(&error.to_string()));
        Error::at(path, error.line().max(1) as u64, cause, "restore it, or write it again with `pmcdump baseline`")
    };
    match serde_json::from_str::<Versioned>(source).map_err(damaged)?.format_version {
        1 => Ok((serde_json::from_str::<v1::BaselineFile>(source).map_err(damaged)?.into(), 1)),
        2 => Ok((serde_json::from_str::<v2::BaselineFile>(source).map_err(damaged)?.into(), 2)),
        other => {
            let cause = format!(
                "the baseline has format_version {other}, and this pmcdump reads versions 1 to {NEWEST_VERSION}"
            );
            Err(Error::in_file(path, cause, "use a newer pmcdump, or write it again with `pmcdump baseline`"))
        }
    }
}
