//! A file that holds dispatches, before and after it is read.

use std::path::{Path, PathBuf};

use crate::input::discover::names;
use crate::input::machine::agents::Agent;
use crate::profile::annotations::Annotations;
use crate::profile::counter_name::level_in;
use crate::profile::store::records::Records;
use crate::util::error::Result;
use crate::util::paths::{file_name, relative};

/// A file to be read.
#[derive(Debug, Clone)]
pub struct DataFile {
    pub path: PathBuf,
    /// The path within the workload.
    pub name: String,
    /// Where its `sysinfo.csv` and their like are.
    pub home: PathBuf,
    pub layout: Layout,
    pub format: Format,
    /// For a side file, the level counter that it is named after.
    pub level: Option<&'static str>,
    /// The number of its pass folder.
    pub(super) pass: Option<u32>,
    pub(super) rank: u32,
    /// Whether the job gave it that rank, in the file or in its path.
    pub(super) is_numbered: bool,
    /// Whether `--ranks` makes it a rank of its own, whatever it says itself.
    pub(super) is_one_rank: bool,
    /// The kernel trace of the same process, which has the times if this file lacks them.
    pub(super) trace: Option<PathBuf>,
    /// For a joined file, the per-pass files beside it.
    pub(super) joined_from: Vec<DataFile>,
}

impl DataFile {
    pub(super) fn new(home: &Path, path: PathBuf, layout: Layout, format: Format) -> Self {
        let name = relative(&path, home);
        Self {
            pass: name.split('/').next().and_then(names::pass_number),
            level: level_in(&file_name(&path)),
            home: home.to_owned(),
            rank: 0,
            is_numbered: false,
            is_one_rank: false,
            trace: None,
            joined_from: Vec::new(),
            path,
            name,
            layout,
            format,
        }
    }

    /// With its trace, if that has supplied the times.
    pub fn paths_read(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        [&self.path].into_iter().chain(&self.trace)
    }

    /// With the files that may be read for its sake.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.paths_read().chain(self.joined_from.iter().map(|file| &file.path))
    }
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    /// CSV with launches and no counters.
    Trace,
    Database,
    /// The Chrome trace of torch.profiler.
    Torch,
}

/// What the reader of any format makes of one file.
pub struct FileContents {
    pub records: Records,
    /// Whether it has a row for each counter of a dispatch.
    pub is_long: bool,
    pub is_from_rocprofv3: bool,
    /// The GPUs that ran its dispatches. A fault matters only once their description is needed.
    pub agents: Result<Vec<Agent>>,
    pub annotations: Annotations,
}
