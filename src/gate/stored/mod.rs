//! Baseline files. Users commit them, so every released version must keep opening.

mod older;
mod run;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::compare::summary::{OnDevice, Summary};
use crate::gate::snapshot::{Filters, NEWEST_VERSION, Run, Snapshot};
use crate::gate::stored::run::StoredRun;
use crate::input::discover::search::{WorkloadFiles, discover};
use crate::input::formats::is_profile;
use crate::util::decode::decoder;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::{json, peek};

const RESTORE: &str = "restore it, or write it again with `pmcdump baseline`";

#[derive(Serialize, Deserialize)]
struct BaselineFile<'a> {
    format_version: u64,
    #[serde(serialize_with = "json::one_line")]
    filters: Filters,
    runs: Vec<StoredRun<'a>>,
}

pub fn render(snapshot: &Snapshot) -> String {
    let filters = snapshot.filters.clone().unwrap_or_default();
    let runs = snapshot.runs.iter().map(StoredRun::from).collect();
    json::document(&BaselineFile { format_version: NEWEST_VERSION, filters, runs })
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
                    let next_step = "pass it alone, or store all runs with one `pmcdump baseline`";
                    return Err(Error::in_file(path, cause, next_step));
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
    let version = serde_json::from_str::<Versioned>(source).map_err(damaged)?.format_version;
    if matches!(version, 1 | 2) {
        return older::read(source, version).map_err(damaged);
    }
    if version != NEWEST_VERSION {
        let known = format!("this pmcdump reads versions 1 to {NEWEST_VERSION}");
        let next_step = "use a newer pmcdump, or write it again with `pmcdump baseline`";
        return Err(Error::in_file(path, format!("the baseline has format_version {version}, and {known}"), next_step));
    }
    let BaselineFile { filters, runs, .. } = serde_json::from_str(source).map_err(damaged)?;
    let runs: Vec<Run> = runs.into_iter().map(Run::from).collect();
    if runs.is_empty() || !runs.iter().all(fits_together) {
        let cause = "the baseline is damaged: its runs, devices and values do not fit together";
        return Err(Error::in_file(path, cause, RESTORE));
    }
    Ok(Snapshot { version, filters: Some(filters), runs })
}

fn fits_together(Run { info, rules, .. }: &Run) -> bool {
    let is_whole = |on: &OnDevice| {
        let has_counts = on.shapes.iter().all(|known| (1..=u32::MAX as usize).contains(&known.work.dispatches));
        has_counts && on.device < info.devices.len() && on.shapes.is_sorted_by_key(|known| known.shape)
    };
    let is_placed = |summary: &Summary| summary.statistics.is_none() || !summary.devices.is_empty();
    let mut summaries = rules.iter().flat_map(|rule| rule.kernels.values());
    let is_described = info.has_counters.is_some() && !info.devices.is_empty();
    is_described && summaries.all(|summary| is_placed(summary) && summary.devices.iter().all(is_whole))
}
