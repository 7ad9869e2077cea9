//! Which files of one folder are the workload. A folder can hold the same data in several layouts.

use std::path::{Path, PathBuf};

use crate::input::csv::sniff::{HeaderInfo, sniff_header};
use crate::input::discover::folder::{csv_stem, list_files, list_folders};
use crate::input::discover::names;
use crate::input::file::{DataFile, Format, Layout};
use crate::input::formats::{Recognized, recognize};
use crate::input::torch;
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::names::natural_key;
use crate::util::paths::file_name;
use crate::util::wording::list_lines;

/// Below a pass folder come the host, and whatever the user has put in the output's name.
pub const PASS_DEPTH: usize = 3;

pub struct Detected {
    pub folder: PathBuf,
    /// In the order in which they win.
    pub files: Vec<DataFile>,
}

struct Folder<'a> {
    path: &'a Path,
    /// The files in it.
    here: Vec<PathBuf>,
    /// The files in it or in its pass folders.
    nearby: Vec<PathBuf>,
    /// Whether several counter files of no known layout are all read.
    as_ranks: bool,
}

pub fn detect_layout(path: &Path, as_ranks: bool) -> Result<Option<Detected>> {
    let here = candidates(list_files(path, 1)?);
    let mut nearby = here.clone();
    for inner in list_folders(path)?.iter().filter(|inner| names::pass_number(&file_name(inner)).is_some()) {
        nearby.extend(candidates(list_files(inner, PASS_DEPTH)?));
    }
    let folder = Folder { path, here, nearby: without_links_to_others(nearby), as_ranks };
    // The first layout that has files is read. The files of the others must be copies.
    let layouts = [
        Folder::joined,
        Folder::counter_collections,
        Folder::file_per_pass,
        Folder::torch_traces,
        Folder::unknown_names,
        Folder::side_files_alone,
        Folder::per_process,
    ];
    for layout in layouts {
        let mut files = layout(&folder)?;
        if !files.is_empty() {
            let is_side_file = |file: &DataFile| file.level.is_some() || file.name.to_lowercase().starts_with("sq");
            files.order_by_key(|file| {
                (file.layout != Layout::FilePerProcess && is_side_file(file), natural_key(&file.name))
            });
            offer_traces(&mut files, &folder.nearby);
            return Ok(Some(Detected { folder: path.to_owned(), files }));
        }
    }
    folder.refuse_foreign_files().map(|()| None)
}

/// A file that the user has named.
pub fn single(path: &Path) -> Result<Detected> {
    let folder = path.parent().unwrap_or(path);
    let recognized = if path.is_file() { recognize(path)? } else { None };
    // The CSV reader says what is wrong with a file that is not recognized.
    let format = recognized.map_or(Ok(Format::Csv), |recognized| recognized.format())?;
    let mut files = vec![DataFile::new(folder, path.to_owned(), Layout::SingleFile, format)];
    if path.is_file() {
        // Other runs may lie beside a file, so only a trace of its own name counts.
        let beside = list_files(folder, 1).unwrap_or_default();
        files[0].trace = trace_named_like(&files[0], &traces_among(&beside));
    }
    Ok(Detected { folder: folder.to_owned(), files })
}

impl Folder<'_> {
    fn files(&self, paths: impl IntoIterator<Item = PathBuf>, layout: Layout, format: Format) -> Vec<DataFile> {
        paths.into_iter().map(|path| DataFile::new(self.path, path, layout, format)).collect()
    }

    fn side_files(&self) -> Vec<PathBuf> {
        named(&self.here, |stem| stem.starts_with("sq") && stem.contains("_level"))
    }

    /// Empty if `paths` is.
    fn with_side_files(&self, paths: Vec<PathBuf>, layout: Layout) -> Vec<DataFile> {
        let side_files = if paths.is_empty() { Vec::new() } else { self.side_files() };
        self.files([paths, side_files].concat(), layout, Format::Csv)
    }

    fn joined(&self) -> Result<Vec<DataFile>> {
        let mut files = self.with_side_files(named(&self.here, |stem| stem == "pmc_perf"), Layout::Joined);
        if let Some(joined) = files.first_mut() {
            joined.joined_from = self.file_per_pass()?;
            if joined.joined_from.is_empty() {
                joined.joined_from = self.with_side_files(self.collections(), Layout::FilePerPass);
            }
        }
        Ok(files)
    }

    fn collections(&self) -> Vec<PathBuf> {
        let mut paths = named(&self.nearby, names::is_collection);
        let has_originals =
            !named(&self.here, |stem| stem.starts_with("results_") || stem.starts_with("pmc_perf")).is_empty();
        paths.retain(|path| !(has_originals && names::is_operator_copy(path)));
        paths
    }

    fn counter_collections(&self) -> Result<Vec<DataFile>> {
        if self.collections().is_empty() { Ok(Vec::new()) } else { self.per_process() }
    }

    fn file_per_pass(&self) -> Result<Vec<DataFile>> {
        // rocprof v2 puts its results into a folder per pass too.
        let places = [(&self.here, "results_"), (&self.here, "pmc_perf_"), (&self.nearby, "results_")];
        let mut passes = places.into_iter().map(|(paths, prefix)| passes_named(paths, prefix));
        Ok(self.with_side_files(passes.find(|paths| !paths.is_empty()).unwrap_or_default(), Layout::FilePerPass))
    }

    fn torch_traces(&self) -> Result<Vec<DataFile>> {
        let is_trace =
            |path: &&PathBuf| csv_stem(path).is_none() && path.is_file() && torch::recognize(path) == Some(true);
        Ok(self.files(self.here.iter().filter(is_trace).cloned(), Layout::FilePerProcess, Format::Torch))
    }

    fn side_files_alone(&self) -> Result<Vec<DataFile>> {
        Ok(self.files(self.side_files(), Layout::FilePerPass, Format::Csv))
    }

    /// rocprofv3's output. Of the files of one process, those with counters win, and then CSV over the database.
    fn per_process(&self) -> Result<Vec<DataFile>> {
        let process = |path: &PathBuf| (path.parent().map(Path::to_owned), names::prefix(path));
        let collections = self.collections();
        let mut traces = traces_among(&self.nearby);
        let mut counted: HashSet<_> = collections.iter().map(process).collect();
        let traced: HashSet<_> = traces.iter().map(process).collect();
        let mut databases = Vec::new();
        for path in self.nearby.iter().filter(|path| names::is_database(path)) {
            let is_read = if !names::is_results_database(path) {
                matches!(recognize(path), Ok(Some(Recognized::Database { .. })))
            } else if counted.contains(&process(path)) {
                false
            } else if traced.contains(&process(path)) {
                matches!(recognize(path), Ok(Some(Recognized::Database { has_counters: true })))
                    && counted.insert(process(path))
            } else {
                true
            };
            if is_read {
                databases.push(path.clone());
            }
        }
        traces.retain(|path| !counted.contains(&process(path)));
        let mut files = self.files(collections, Layout::FilePerProcess, Format::Csv);
        // The only trace gives its times to the only counter file, if that has none.
        if let ([file], [_]) = (&files[..], &traces[..])
            && sniff_header(&file.path)?.is_some_and(|header| !header.has_times)
        {
            traces.clear();
        }
        files.extend(self.files(traces, Layout::FilePerProcess, Format::Trace));
        files.extend(self.files(databases, Layout::FilePerProcess, Format::Database));
        Ok(files)
    }

    /// CSV files whose names say nothing, by their headers.
    fn unknown_names(&self) -> Result<Vec<DataFile>> {
        let is_database = |path: &PathBuf| matches!(recognize(path), Ok(Some(Recognized::Database { .. })));
        if self.nearby.iter().any(|path| names::is_results_database(path) && is_database(path)) {
            return Ok(Vec::new());
        }
        let side_files = self.side_files();
        let mut tables = Vec::<(PathBuf, HeaderInfo)>::new();
        let mut fault = None;
        for path in named(&self.here, |_| true) {
            if !side_files.contains(&path) && names::prefix(&path).is_empty() {
                match sniff_header(&path) {
                    Ok(header) => tables.extend(header.map(|header| (path, header))),
                    Err(error) => fault = fault.or(Some(error)),
                }
            }
        }
        // A list of kernels that someone keeps beside a trace is not the workload.
        if !traces_among(&self.nearby).is_empty() {
            tables.retain(|(_, table)| table.has_dispatches);
        }
        for is_better in [|table: &HeaderInfo| table.is_from_profiler, |table: &HeaderInfo| !table.is_trace] {
            if tables.iter().any(|(_, table)| is_better(table)) {
                tables.retain(|(_, table)| is_better(table));
            }
        }
        // rocprof v1 measures times in a run of their own.
        let only_times = tables.iter().filter(|(_, table)| table.has_times && table.counters.is_empty()).count();
        let only_counters: HashSet<_> =
            tables.iter().filter(|(_, table)| !table.has_times).map(|(_, table)| &table.counters).collect();
        let layout = match tables.len() {
            0 => return fault.map_or(Ok(Vec::new()), Err),
            1 => Layout::SingleFile,
            all if self.as_ranks || only_times == 1 && only_counters.len() == all - 1 => Layout::FilePerPass,
            _ => {
                let files = list_lines(tables.iter().map(|(path, _)| path.display()));
                let next_step = "pass one of these files, or --ranks if each is a rank of one job";
                return Err(Error::in_file(
                    self.path,
                    format!("several files could be the workload:{files}"),
                    next_step,
                ));
            }
        };
        let file = |(path, table): (PathBuf, HeaderInfo)| {
            DataFile::new(self.path, path, layout, if table.is_trace { Format::Trace } else { Format::Csv })
        };
        Ok(tables.into_iter().map(file).collect())
    }

    /// A format that we do not read is worth an error only where there is nothing else.
    fn refuse_foreign_files(&self) -> Result<()> {
        for path in self.nearby.iter().filter(|path| may_hold_dispatches(path) && csv_stem(path).is_none()) {
            match recognize(path) {
                Ok(Some(Recognized::Foreign(foreign))) if foreign.has_dispatches || names::is_database(path) => {
                    return Err(foreign.error);
                }
                Err(error) if names::is_database(path) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether its ending is that of a profile, so that a look inside is worth the time.
pub fn may_hold_dispatches(path: &Path) -> bool {
    const ENDINGS: [&str; 8] = ["csv", "db", "json", "pftrace", "perfetto-trace", "otf2", "rpd", "xplane"];
    file_name(path).to_lowercase().split('.').skip(1).any(|ending| ENDINGS.contains(&ending))
        && !names::is_auxiliary(path)
}

fn traces_among(paths: &[PathBuf]) -> Vec<PathBuf> {
    named(paths, |stem| stem.ends_with(names::TRACE_ENDING))
}

/// Gives each counter file the trace that can supply its times: the one of its name, or else the only one there is.
fn offer_traces(files: &mut [DataFile], paths: &[PathBuf]) {
    let read: HashSet<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    let free = traces_among(paths).into_iter().filter(|path| !read.contains(path));
    let by_place = group_by(free, |path| (path.parent().map(Path::to_owned), names::prefix(path)));
    let all: Vec<PathBuf> = by_place.values().flatten().cloned().collect();
    for file in files.iter_mut().filter(|file| file.format == Format::Csv) {
        let same_process = by_place.get(&(file.path.parent().map(Path::to_owned), names::prefix(&file.path)));
        file.trace = match same_process {
            Some(traces) => traces.first().cloned(),
            None if file.layout == Layout::FilePerProcess => None,
            None => trace_named_like(file, &all),
        };
    }
    if let [only] = &all[..]
        && files.iter().all(|file| file.trace.is_none())
        && files[0].format == Format::Csv
    {
        files[0].trace = Some(only.clone());
    }
}

/// `moe_kernel_trace.csv` for `moe_counters.csv`, but not for `moe_big_counter_collection.csv`.
fn trace_named_like(file: &DataFile, traces: &[PathBuf]) -> Option<PathBuf> {
    let stem = csv_stem(&file.path).filter(|_| file.format == Format::Csv)?;
    let prefix = names::prefix(&file.path);
    let fits = |start: &str| match prefix.as_str() {
        "" => {
            !start.is_empty()
                && stem.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '-', '.']))
        }
        _ => prefix == start,
    };
    traces.iter().filter(|trace| fits(&names::prefix(trace))).max_by_key(|trace| names::prefix(trace).len()).cloned()
}

fn named(paths: &[PathBuf], test: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    paths.iter().filter(|path| csv_stem(path).is_some_and(|stem| test(&stem))).cloned().collect()
}

/// A damaged pass must be an error, but `results_summary.csv` is no pass unless its header says so.
fn passes_named(paths: &[PathBuf], prefix: &str) -> Vec<PathBuf> {
    let is_numbered = |stem: &str| stem.contains("pmc_perf_") || stem[prefix.len()..].parse::<u32>().is_ok();
    let is_pass = |path: &PathBuf| {
        csv_stem(path).is_some_and(|stem| is_numbered(&stem)) || !matches!(sniff_header(path), Ok(None))
    };
    named(paths, |stem| stem.starts_with(prefix)).into_iter().filter(is_pass).collect()
}

/// Without the files that profilers write besides dispatches. Of `x.csv` and `x.csv.gz`, only the first.
fn candidates(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| !names::is_auxiliary(path));
    let mut seen = HashSet::default();
    paths.retain(|path| csv_stem(path).is_none_or(|stem| seen.insert(path.with_file_name(stem))));
    paths
}

/// A link such as `latest` must not make one process two.
fn without_links_to_others(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::default();
    paths.retain(|path| {
        names::prefix(path).is_empty() || seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
    });
    paths
}
