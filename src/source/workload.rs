//! The files that a profile was read from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::agents::{self, Agent};
use super::folder::find_file;
use super::sysinfo;
use super::warning::SourceWarning;
use crate::profile::gpu::Description;
use crate::support::collections::IndexSet;
use crate::support::error::{Error, Result};

/// A file to be read.
#[derive(Debug, Clone)]
pub struct CounterFile {
    pub path: PathBuf,
    /// The path within the workload.
    pub name: String,
    /// For a side file, the level counter that it is named after.
    pub level: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Layout {
    /// `pmc_perf.csv`, which has every pass.
    Joined,
    FilePerPass,
    /// rocprofv3: a file per process and pass.
    FilePerProcess,
    SingleFile,
}

/// A file that was read.
pub struct InputFile {
    pub found: CounterFile,
    pub is_long: bool,
    /// The GPUs that ran its dispatches.
    pub(super) gpus: BTreeSet<Option<u64>>,
    pub(super) counts_gpus_only: bool,
}

pub struct Workload {
    /// Where `sysinfo.csv` and its like are.
    pub folder: PathBuf,
    pub layout: Layout,
    /// By `FileId`.
    pub files: Vec<InputFile>,
    pub settings_file: Option<PathBuf>,
    /// For each file that has any. A fault matters only once the description is needed.
    pub(super) agents: Vec<Result<Vec<Agent>>>,
}

impl Workload {
    pub fn require_one_chip(&self) -> Result<()> {
        agents::require_one_chip(self.agents.iter().flatten().flatten())
    }

    /// What is recorded of the GPU, which may be nothing, and the files that say so.
    pub fn describe_gpu(&self, warnings: &mut Vec<SourceWarning>) -> Result<(Description, Vec<PathBuf>)> {
        if let Some(path) = find_file(&self.folder, "sysinfo.csv") {
            return Ok((Description { specs: sysinfo::read(&path, warnings)?, has_cache_layout: true }, vec![path]));
        }
        let mut agents: Vec<&Agent> = Vec::new();
        for own in &self.agents {
            agents.extend(own.as_ref().map_err(Error::clone)?);
        }
        let specs = agents.first().map(|agent| agent.specs.clone()).unwrap_or_default();
        let files: IndexSet<&PathBuf> = agents.iter().map(|agent| &agent.info_file).collect();
        Ok((Description { specs, has_cache_layout: false }, files.into_iter().cloned().collect()))
    }
}
