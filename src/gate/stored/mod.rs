//! Baseline files. Users commit them, so each released version keeps its own types here.

pub mod parts;
pub mod v1;
pub mod v2;
pub mod v3;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::gate::snapshot::{NEWEST_VERSION, Snapshot};
use crate::input::discover::search::{WorkloadFiles, discover};
use crate::input::formats::is_profile;
use crate::util::decode::decoder;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::{json, peek};

const RESTORE: &str = "restore it, or write it again with `pmcdump baseline`";

pub fn render(snapshot: &Snapshot) -> String {
    json::document(&v3::BaselineFile::from(snapshot))
}

/// What the `--baseline` options name.
#[derive(Default)]
pub struct Baselines {
    pub stored: Vec<Snapshot>,
    pub workloads: Vec<WorkloadFiles>,
    /// Those of the workloads.
    pub workload_paths: Vec<PathBuf>,
}

impl Baselines {
    pub fn open(paths: &[PathBuf], as_ranks: bool) -> Result<Self> {
        let mut baselines = Self::default();
        for path in paths {
            // A profile can be JSON too.
            match if is_profile(path) { None } else { load(path)? } {
                Some(old) if old.version < NEWEST_VERSION && paths.len() > 1 => {
                    let cause = format!("a baseline of version {} cannot be combined with others", old.version);
                    return Err(Error::in_file(
                        path,
                        cause,
                        "pass it alone, or store all runs with one `pmcdump baseline`",
                    ));
                }
                Some(snapshot) => baselines.stored.push(snapshot),
                None => {
                    baselines.workloads.push(discover(path, as_ranks)?);
                    baselines.workload_paths.push(path.clone());
                }
            }
        }
        Ok(baselines)
    }
}

/// `None` if `path` is not JSON, and so may be a workload.
pub fn load(path: &Path) -> Result<Option<Snapshot>> {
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

fn parse(path: &Path, source: &str) -> Result<Snapshot> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("not a baseline, or a damaged one: {}", printable(&error.to_string()));
        Error::at(path, error.line().max(1) as u64, cause, RESTORE)
    };
    match serde_json::from_str::<Versioned>(source).map_err(damaged)?.format_version {
        1 => serde_json::from_str::<v1::BaselineFile>(source).map(Snapshot::from).map_err(damaged),
        2 => serde_json::from_str::<v2::BaselineFile>(source).map(Snapshot::from).map_err(damaged),
        3 => serde_json::from_str::<v3::BaselineFile>(source).map_err(damaged)?.into_snapshot().ok_or_else(|| {
            Error::in_file(path, "the baseline is damaged: its runs, devices and values do not fit together", RESTORE)
        }),
        other => {
            let cause = format!(
                "the baseline has format_version {other}, and this pmcdump reads versions 1 to {NEWEST_VERSION}"
            );
            Err(Error::in_file(path, cause, "use a newer pmcdump, or write it again with `pmcdump baseline`"))
        }
    }
}
