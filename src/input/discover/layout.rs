//! Which files of one folder are the workload. A folder can hold the same data in several layouts.

use std::path::{Path, PathBuf};

use crate::input::csv::sniff::{HeaderInfo, sniff_header};
use crate::input::discover::folder::{csv_stem, find_file, list_files, list_folders};
use crate::input::discover::names;
use crate::input::file::{DataFile, Format, Layout};
use crate::input::formats::recognize;
use crate::util::collections::{HashSet, IndexMap};
use crate::util::error::{Error, Result};
use crate::util::names::natural_key;
use crate::util::paths::file_name;
use crate::util::wording::list_lines;

/// Below a pass folder come the host, and whatever the user has put in the output's name.
const PASS_DEPTH: usize = 3;

pub struct Detected {
    pub folder: PathBuf,
    /// In the order in which they win.
    pub files: Vec<DataFile>,
    /// What looks like input, and is not among them.
    pub unread: Vec<PathBuf>,
}

struct Folder<'a> {
    path: &'a Path,
    /// The files in it, and those in it or in its pass folders.
    here: Vec<PathBuf>,
    nearby: Vec<PathBuf>,
}

/// With `as_ranks`, several counter files of no known layout are all read.
pub fn detect_layout(path: &Path, as_ranks: bool) -> Result<Option<Detected>> {
    let here = candidates(list_files(path, 1)?);
    let (mut nearby, mut elsewhere) = (here.clone(), Vec::new());
    for inner in list_folders(path)? {
        match names::pass_number(&file_name(&inner)) {
            Some(_) => nearby.extend(candidates(list_files(&inner, PASS_DEPTH)?)),
            None => elsewhere.push(inner),
        }
    }
    let folder = Folder { path, here, nearby: without_links_to_others(nearby) };
    let Some(mut files) = folder.choose(as_ranks)? else { return Ok(None) };
    let is_side_file = |file: &DataFile| file.level.is_some() || file.name.to_lowercase().starts_with("sq");
    files.sort_by_cached_key(|file| {
        (file.layout != Layout::FilePerProcess && is_side_file(file), natural_key(&file.name))
    });
    let mut unread = folder.unread(&files);
    if files[0].layout == Layout::FilePerProcess {
        let below = elsewhere.iter().flat_map(|inner| list_files(inner, PASS_DEPTH).unwrap_or_default());
        let is_of_process = |path: &PathBuf| {
            names::is_results_database(path) || csv_stem(path).is_some_and(|stem| names::is_collection(&stem))
        };
        let below: Vec<PathBuf> = below.filter(is_of_process).filter(|path| !is_converted(path)).collect();
        unread.extend(without_links_to_others([&folder.nearby[..], &below].concat()).split_off(folder.nearby.len()));
    }
    Ok(Some(Detected { folder: path.to_owned(), files, unread }))
}

/// A file that the user has named.
pub fn single(path: &Path) -> Detected {
    let folder = path.parent().unwrap_or(path);
    // The reader reports what is wrong with a file that is not recognized.
    let recognized = path.is_file().then(|| recognize(path).ok()).flatten().flatten();
    let by_name = if names::is_database(path) { Format::Database } else { Format::Csv };
    let format = recognized.map_or(by_name, |recognized| recognized.format());
    let mut file = DataFile::new(folder, path.to_owned(), Layout::SingleFile, format);
    if format == Format::Csv && !names::prefix(path).is_empty() {
        file.trace = find_file(folder, &format!("{}_{}.csv", names::prefix(path), names::TRACE_ENDING));
    }
    Detected { folder: folder.to_owned(), files: vec![file], unread: Vec::new() }
}

impl Folder<'_> {
    fn files(&self, paths: impl IntoIterator<Item = PathBuf>, layout: Layout, format: Format) -> Vec<DataFile> {
        paths.into_iter().map(|path| DataFile::new(self.path, path, layout, format)).collect()
    }

    fn choose(&self, as_ranks: bool) -> Result<Option<Vec<DataFile>>> {
        let side_files = named(&self.here, |stem| stem.starts_with("sq") && stem.contains("_level"));
        let with_side_files =
            |paths: Vec<PathBuf>, layout| self.files([paths, side_files.clone()].concat(), layout, Format::Csv);
        let collections = named(&self.nearby, names::is_collection);
        // rocprof v2 puts its results into a folder per pass too.
        let mut per_pass = [(&self.here, "results_"), (&self.here, "pmc_perf_"), (&self.nearby, "results_")]
            .into_iter()
            .map(|(paths, prefix)| passes_named(paths, prefix))
            .filter(|paths| !paths.is_empty());
        if let Some(joined) = named(&self.here, |stem| stem == "pmc_perf").pop() {
            let mut files = with_side_files(vec![joined], Layout::Joined);
            let sources = per_pass.next().or(Some(collections).filter(|paths| !paths.is_empty()));
            files[0].joined_from = sources.map(|paths| with_side_files(paths, Layout::FilePerPass)).unwrap_or_default();
            return Ok(Some(files));
        }
        if !collections.is_empty() {
            return self.per_process(collections);
        }
        if let Some(paths) = per_pass.next() {
            return Ok(Some(with_side_files(paths, Layout::FilePerPass)));
        }
        let has_databases = self.nearby.iter().any(|path| names::is_results_database(path) && recognize(path).is_ok());
        let unknown = self.here.iter().filter(|path| !side_files.contains(path) && names::prefix(path).is_empty());
        match self.by_header(unknown, as_ranks) {
            Ok(files) if !has_databases && !files.is_empty() => Ok(Some(files)),
            Err(error) if !has_databases => Err(error),
            _ if !side_files.is_empty() => Ok(Some(with_side_files(Vec::new(), Layout::FilePerPass))),
            _ => self.per_process(Vec::new()),
        }
    }

    /// rocprofv3's output. Of the files of one process, the counter CSV wins, then the trace, then the database.
    fn per_process(&self, collections: Vec<PathBuf>) -> Result<Option<Vec<DataFile>>> {
        let process = |path: &PathBuf| (path.parent().map(Path::to_owned), names::prefix(path));
        let mut traces: IndexMap<_, PathBuf> = (named(&self.nearby, |stem| stem.ends_with(names::TRACE_ENDING))
            .into_iter())
        .map(|path| (process(&path), path))
        .collect();
        let has_csv: HashSet<_> = collections.iter().map(process).chain(traces.keys().cloned()).collect();
        let mut files = self.files(collections, Layout::FilePerProcess, Format::Csv);
        files.iter_mut().for_each(|file| file.trace = traces.swap_remove(&process(&file.path)));
        if let ([file], 1) = (&mut files[..], traces.len())
            && sniff_header(&file.path)?.is_some_and(|header| !header.has_times)
        {
            file.trace = traces.pop().map(|(_, path)| path);
        }
        files.extend(self.files(traces.into_values(), Layout::FilePerProcess, Format::Trace));

        let databases = self.nearby.iter().filter(|path| names::is_database(path));
        let databases =
            databases.filter(|path| !(names::is_results_database(path) && has_csv.contains(&process(path))));
        let (databases, others): (Vec<_>, Vec<_>) =
            databases.cloned().partition(|path| names::is_results_database(path) || recognize(path).is_ok());
        files.extend(self.files(databases, Layout::FilePerProcess, Format::Database));
        // Another program's database is worth an error only where there is nothing else.
        if let Some(other) = others.first().filter(|_| files.is_empty()) {
            recognize(other)?;
        }
        Ok(Some(files).filter(|files| !files.is_empty()))
    }

    fn by_header<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>, as_ranks: bool) -> Result<Vec<DataFile>> {
        let (mut tables, mut fault) = (Vec::<(PathBuf, HeaderInfo)>::new(), None);
        for path in paths.filter(|path| csv_stem(path).is_some()) {
            match sniff_header(path) {
                Ok(found) => tables.extend(found.map(|found| (path.clone(), found))),
                Err(error) => fault = fault.or(Some(error)),
            }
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
            all if as_ranks || only_times == 1 && only_counters.len() == all - 1 => Layout::FilePerPass,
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

    fn unread(&self, files: &[DataFile]) -> Vec<PathBuf> {
        let read: HashSet<&PathBuf> = files.iter().flat_map(DataFile::paths).collect();
        let looks_like_input = |path: &&PathBuf| {
            let name = file_name(path).to_lowercase();
            match csv_stem(path) {
                // rocprof-compute keeps what it has converted.
                Some(stem) if stem.ends_with(names::TRACE_ENDING) => false,
                Some(stem) => sniff_header(path)
                    .map_or(names::is_collection(&stem), |found| found.is_some_and(|found| found.is_from_profiler)),
                None if names::is_database(path) => false,
                None => {
                    name.contains("results.db.")
                        || name.contains(".csv.")
                            && ["counter_collection", "pmc_perf", "results_"].iter().any(|part| name.contains(part))
                }
            }
        };
        self.nearby.iter().filter(|path| !read.contains(path)).filter(looks_like_input).cloned().collect()
    }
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

fn is_converted(path: &Path) -> bool {
    csv_stem(path).is_some_and(|stem| stem.ends_with("_trace"))
}

/// Without the files that profilers write besides counters. Of `x.csv` and `x.csv.gz`, only the first.
fn candidates(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    const OTHERS: [&str; 5] = ["sysinfo", "timestamps", "pmc_dispatch_info", "pmc_kernel_top", "roofline"];
    let is_other = |stem: String| {
        OTHERS.contains(&stem.as_str())
            || ["agent_info", "_kernel_stats", "_domain_stats"].iter().any(|ending| stem.ends_with(ending))
            || ["kernel_symbols_", "pc_sampling"].iter().any(|part| stem.contains(part))
            || stem.starts_with("ps_file")
            || names::is_streaming(&stem)
    };
    paths.retain(|path| !csv_stem(path).is_some_and(is_other));
    paths.dedup_by(|a, b| a.parent() == b.parent() && csv_stem(a).is_some() && csv_stem(a) == csv_stem(b));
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
