//! Finds the counter files of a workload.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::csv;
use super::folder::{csv_stem, list};
use super::workload::{CounterFile, Layout};
use crate::profile::counter_name::level_in;
use crate::support::error::{Error, Result};
use crate::support::names::natural_key;
use crate::support::paths::{file_name, relative, show_path};
use crate::support::progress::Progress;
use crate::support::wording::list_lines;

/// How far below a folder to look for workloads: `workloads/NAME/MODEL/RANK`.
const MAX_NESTING: usize = 4;

/// How our own outputs end, and how their headers start.
const OWN_OUTPUTS: [(&str, &[&str]); 3] = [
    ("_counters", &["Dispatch_ID", "GPU_ID", "Kernel_Name", "Grid_Size", "Workgroup_Size", "LDS_Per_Workgroup"]),
    ("_metrics", &["Dispatch_ID", "GPU_ID", "Kernel_Name"]),
    ("_kernel_info", &["Kernel_Name", "Short_Name"]),
];

pub struct Found {
    /// Where `sysinfo.csv` and its like are.
    pub folder: PathBuf,
    pub layout: Layout,
    /// In the order in which they win.
    pub files: Vec<CounterFile>,
}

impl Found {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.files.iter().map(|file| &file.path)
    }
}

pub fn discover(path: &Path) -> Result<Found> {
    let about = path.metadata().map_err(|error| Error::reading(path, &error))?;
    if !about.is_dir() {
        if is_database(path) {
            return Err(database_error(path));
        }
        return Ok(found(path.parent().unwrap_or(path), Layout::SingleFile, vec![path.to_owned()]));
    }
    let mut workloads = Vec::new();
    search(path, 0, &mut workloads)?;
    if workloads.len() > 1 {
        let folders = list_lines(workloads.iter().map(|workload| workload.folder.display()));
        let cause = format!("{} holds {} workloads:{folders}", show_path(path), workloads.len());
        return Err(Error::new(cause, "pass one of these folders"));
    }
    workloads.pop().ok_or_else(|| {
        let mut everything = WalkDir::new(path).max_depth(MAX_NESTING).into_iter().flatten();
        if everything.any(|entry| is_database(entry.path())) {
            return database_error(path);
        }
        let next_step = "pass the folder that has pmc_perf.csv, results_*.csv or *counter_collection.csv";
        Error::in_file(path, "found no counter files", next_step)
    })
}

fn search(folder: &Path, depth: usize, workloads: &mut Vec<Found>) -> Result<()> {
    if let Some(workload) = examine(folder)? {
        workloads.push(workload);
    } else if depth < MAX_NESTING {
        for inner in list(folder, 1, true)?.iter().filter(|inner| file_name(inner) != "perfmon") {
            search(inner, depth + 1, workloads)?;
        }
    }
    Ok(())
}

/// The workload that is in this very folder. A folder can hold the same data in several layouts.
fn examine(folder: &Path) -> Result<Option<Found>> {
    let here = counter_candidates(list(folder, 1, false)?);
    let named = |files: &[PathBuf], test: &dyn Fn(&str) -> bool| -> Vec<PathBuf> {
        files.iter().filter(|path| csv_stem(path).is_some_and(|stem| test(&stem))).cloned().collect()
    };
    let side_files = named(&here, &|stem| stem.starts_with("sq") && stem.contains("_level"));
    let with_side_files = |layout, files| Ok(Some(found(folder, layout, [files, side_files.clone()].concat())));

    let joined = named(&here, &|stem| stem == "pmc_perf");
    if !joined.is_empty() {
        return with_side_files(Layout::Joined, joined);
    }
    let mut nearby = here.clone();
    for inner in list(folder, 1, true)?.iter().filter(|inner| is_pass_folder(&file_name(inner))) {
        nearby.extend(counter_candidates(list(inner, 3, false)?));
    }
    let collections = named(&nearby, &|stem| stem.ends_with("counter_collection"));
    if !collections.is_empty() {
        return Ok(Some(found(folder, Layout::FilePerProcess, collections)));
    }
    // rocprof v2 puts its results into a folder per pass too.
    for (files, prefix) in [(&here, "results_"), (&here, "pmc_perf_"), (&nearby, "results_")] {
        let passes = named(files, &|stem| stem.starts_with(prefix));
        if !passes.is_empty() {
            return with_side_files(Layout::FilePerPass, passes);
        }
    }

    let mut others = Vec::new();
    for path in here.iter().filter(|path| !side_files.contains(path)) {
        others.extend(csv::try_open(path, &Progress::default())?.map(|_| path.clone()));
    }
    match others.len() {
        0 if side_files.is_empty() => Ok(None),
        0 => with_side_files(Layout::FilePerPass, Vec::new()),
        1 => Ok(Some(found(folder, Layout::SingleFile, others))),
        _ => {
            let files = list_lines(others.iter().map(|path| path.display()));
            Err(Error::in_file(
                folder,
                format!("several files could be the workload:{files}"),
                "pass one of these files",
            ))
        }
    }
}

fn found(folder: &Path, layout: Layout, paths: Vec<PathBuf>) -> Found {
    let describe =
        |path: PathBuf| CounterFile { name: relative(&path, folder), level: level_in(&file_name(&path)), path };
    let mut files: Vec<CounterFile> = paths.into_iter().map(describe).collect();
    let is_side_file = |file: &CounterFile| file.level.is_some() || file.name.to_lowercase().starts_with("sq");
    files.sort_by_cached_key(|file| (layout != Layout::FilePerProcess && is_side_file(file), natural_key(&file.name)));
    Found { folder: folder.to_owned(), layout, files }
}

/// The CSV files that may have counters. Of `x.csv` and `x.csv.gz`, only the first.
fn counter_candidates(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    const OTHERS: [&str; 5] = ["sysinfo", "timestamps", "pmc_dispatch_info", "pmc_kernel_top", "roofline"];
    paths.retain(|path| {
        csv_stem(path).is_some_and(|stem| {
            !(OTHERS.contains(&stem.as_str())
                || ["agent_info", "_kernel_stats", "_domain_stats"].iter().any(|ending| stem.ends_with(ending))
                || ["kernel_symbols_", "_trace"].iter().any(|part| stem.contains(part))
                || stem.starts_with("ps_file")
                || is_own_output(path, &stem))
        })
    });
    paths.dedup_by_key(|path| (path.parent().map(Path::to_owned), csv_stem(path)));
    paths
}

fn is_own_output(path: &Path, stem: &str) -> bool {
    OWN_OUTPUTS.iter().filter(|(ending, _)| stem.ends_with(ending)).any(|(_, columns)| {
        let table = csv::try_open(path, &Progress::default()).ok().flatten();
        table.is_some_and(|table| table.header.names.get(..columns.len()).is_some_and(|first| first == *columns))
    })
}

fn is_pass_folder(name: &str) -> bool {
    let number = name.strip_prefix("pmc_").or_else(|| name.strip_prefix("pass_"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("db"))
}

fn database_error(path: &Path) -> Error {
    let next_step =
        "run `rocpd convert -i FILE.db --output-format csv`, or profile with `rocprofv3 --output-format csv`";
    Error::in_file(path, "the profile is in rocpd .db files, and pmcdump reads CSV", next_step)
}
