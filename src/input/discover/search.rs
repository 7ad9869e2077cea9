//! Finds the workload that a path stands for, or the workloads that are the ranks of one job.

use std::path::{Path, PathBuf};

use crate::input::discover::folder::{list_files, list_folders};
use crate::input::discover::layout::{Detected, PASS_DEPTH, may_hold_dispatches};
use crate::input::discover::{layout, names};
use crate::input::file::{DataFile, Layout};
use crate::input::warning::InputWarning;
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, IndexSet};
use crate::util::error::{Error, Result};
use crate::util::names::natural_key;
use crate::util::paths::{file_name, relative, show_path};
use crate::util::wording::list_lines;

/// How far below a folder to look for workloads: `workloads/NAME/MODEL/RANK`.
const MAX_NESTING: usize = 4;

pub struct WorkloadFiles {
    /// What the names of the files start from.
    pub folder: PathBuf,
    /// Rank by rank, in the order in which they win.
    pub files: Vec<DataFile>,
    /// The other files in and below its folders that may hold dispatches.
    pub passed_over: Vec<PathBuf>,
    pub as_ranks: bool,
    pub warnings: Vec<InputWarning>,
}

pub fn discover(path: &Path, as_ranks: bool) -> Result<WorkloadFiles> {
    let about = path.metadata().map_err(|error| Error::reading(path, &error))?;
    let mut search = Search { as_ranks, ..Search::default() };
    if about.is_dir() {
        search.visit(path, 0);
    } else {
        search.workloads.push(layout::single(path)?);
    }
    let Search { workloads, faults, .. } = search;
    // A rank that cannot be read must not vanish, but a folder beside the workload is no reason to stop.
    if let Some((_, fault)) = faults.first().filter(|_| workloads.is_empty() || as_ranks) {
        return Err(fault.clone());
    }
    let folder = match &workloads[..] {
        [] => {
            let next_step = "pass the folder that has pmc_perf.csv, *_results.db, *counter_collection.csv, *kernel_trace.csv or a trace of torch.profiler";
            return Err(Error::in_file(path, "found no counter files", next_step));
        }
        [only] => only.folder.clone(),
        _ if as_ranks => path.to_owned(),
        _ => {
            let folders = list_lines(workloads.iter().map(|workload| workload.folder.display()));
            let cause = format!("{} holds {} workloads:{folders}", show_path(path), workloads.len());
            return Err(Error::new(cause, "pass one of these folders, or --ranks if each is a rank of one job"));
        }
    };
    let searched = workloads.iter().map(|workload| &workload.folder).chain(faults.iter().map(|(folder, _)| folder));
    let passed_over = if about.is_dir() { passed_over(searched, &workloads) } else { Vec::new() };
    let warnings = faults.into_iter().map(|(_, fault)| InputWarning::FolderSkipped(fault.cause)).collect();
    let mut files: Vec<DataFile> = workloads.into_iter().flat_map(|workload| workload.files).collect();
    files.iter_mut().for_each(|file| file.name = relative(&file.path, &folder));
    if as_ranks {
        number_ranks(&mut files);
    }
    Ok(WorkloadFiles { folder, files, passed_over, as_ranks, warnings })
}

fn passed_over<'a>(folders: impl Iterator<Item = &'a PathBuf>, workloads: &[Detected]) -> Vec<PathBuf> {
    let files = || workloads.iter().flat_map(|workload| &workload.files);
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let mut seen: HashSet<PathBuf> =
        files().flat_map(|file| [file].into_iter().chain(&file.joined_from)).map(|file| real(&file.path)).collect();
    let is_of_rocprof_compute = files().any(|file| file.layout != Layout::FilePerProcess);
    let is_wanted =
        |path: &PathBuf| !(is_of_rocprof_compute && names::is_operator_copy(path) || names::is_graph_capture(path));
    let mut paths = Vec::new();
    for folder in folders {
        paths.extend(list_files(folder, 1).unwrap_or_default());
        for inner in list_folders(folder).unwrap_or_default().into_iter().filter(is_wanted) {
            paths.extend(list_files(&inner, PASS_DEPTH).unwrap_or_default());
        }
    }
    paths.retain(|path| may_hold_dispatches(path) && is_wanted(path) && path.is_file() && seen.insert(real(path)));
    paths
}

/// A rank is a folder. rocprofv3 puts the folders of hosts inside those of passes.
fn number_ranks(files: &mut [DataFile]) {
    let folder = |file: &DataFile| match file.layout {
        Layout::FilePerProcess => Path::new(&names::without_pass(&file.name)).parent().map(Path::to_owned),
        _ => Some(file.home.clone()),
    };
    let mut folders = IndexSet::default();
    let mut numbered = IndexSet::default();
    for file in files.iter_mut() {
        file.rank = folders.insert_full(folder(file)).0 as u32;
        file.is_one_rank = true;
        numbered.insert((file.rank, names::rank_number(&file.name)));
    }
    // Numbers that return, as the local ranks of several hosts do, cannot tell the ranks apart.
    let numbers: Option<HashSet<u32>> = numbered.iter().map(|(_, number)| *number).collect();
    if numbers.is_some_and(|numbers| numbers.len() == numbered.len()) {
        for file in files.iter_mut() {
            file.rank = names::rank_number(&file.name).unwrap_or(file.rank);
            file.is_numbered = true;
        }
    }
    files.order_by_key(|file| file.rank);
}

#[derive(Default)]
struct Search {
    as_ranks: bool,
    workloads: Vec<Detected>,
    /// Each with its folder.
    faults: Vec<(PathBuf, Error)>,
    /// Links can lead to a folder twice.
    visited: HashSet<PathBuf>,
}

impl Search {
    fn visit(&mut self, folder: &Path, depth: usize) {
        if !self.visited.insert(folder.canonicalize().unwrap_or_else(|_| folder.to_owned())) {
            return;
        }
        match layout::detect_layout(folder, self.as_ranks) {
            Ok(Some(workload)) => self.workloads.push(workload),
            Ok(None) if depth < MAX_NESTING => {
                let mut inner = list_folders(folder).unwrap_or_default();
                inner.order_by_key(|inner| (inner.is_symlink(), natural_key(&file_name(inner))));
                inner
                    .iter()
                    .filter(|inner| file_name(inner) != "perfmon" && !names::is_graph_capture(inner))
                    .for_each(|inner| self.visit(inner, depth + 1));
            }
            Ok(None) => {}
            Err(fault) => self.faults.push((folder.to_owned(), fault)),
        }
    }
}

impl WorkloadFiles {
    /// Every file of the workload that any command may read, besides the profiles that it passes over.
    pub fn paths(&self) -> Vec<PathBuf> {
        let data_files = self.files.iter().flat_map(DataFile::paths).cloned();
        let folders: IndexSet<&Path> =
            self.files.iter().flat_map(|file| [&*file.home].into_iter().chain(file.path.parent())).collect();
        let describes = |path: &PathBuf| {
            let name = file_name(path).to_lowercase();
            [
                "sysinfo.csv",
                "roofline.csv",
                "timestamps.csv",
                "profiling_config.yaml",
                "agent_info.csv",
                "_api_trace.csv",
            ]
            .iter()
            .any(|known| name.trim_end_matches(".gz").ends_with(known))
        };
        let beside = folders.into_iter().flat_map(|folder| list_files(folder, 1).unwrap_or_default()).filter(describes);
        data_files.chain(beside).collect()
    }
}
