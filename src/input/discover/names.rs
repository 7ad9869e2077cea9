//! What the names of profilers' files and folders say.

use std::path::Path;

use crate::input::discover::folder::csv_stem;
use crate::util::paths::file_name;

const COUNTER_ENDINGS: [&str; 2] = ["counter_collection", "counter_collection_trace"];
pub const TRACE_ENDING: &str = "kernel_trace";
const DATABASE_ENDING: &str = "results.db";

/// Whether it is a counter file or a kernel trace that has kept rocprofv3's name.
pub fn is_of_rocprofv3(path: &Path) -> bool {
    csv_stem(path).is_some_and(|stem| is_collection(&stem) || stem.ends_with(TRACE_ENDING))
}

/// Streaming counters (`spm`) are samples over time, and not values per launch.
pub fn is_collection(stem: &str) -> bool {
    COUNTER_ENDINGS.iter().any(|ending| stem.ends_with(ending)) && !is_streaming(stem)
}

fn is_streaming(stem: &str) -> bool {
    stem.starts_with("spm_counter") || stem.contains("_spm_counter")
}

pub fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("db"))
}

pub fn is_results_database(path: &Path) -> bool {
    file_name(path).to_lowercase().ends_with(DATABASE_ENDING)
}

/// Whether a profiler gives this name to a file with dispatches, also with a further ending such as `.zst` or `-wal`.
pub fn is_of_profiler(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let is_table = |stem: &str| {
        is_collection(stem)
            || stem.ends_with(TRACE_ENDING)
            || stem.starts_with("pmc_perf")
            || stem.starts_with("results_pmc_perf")
    };
    name.contains(DATABASE_ENDING) || name.split_once(".csv").is_some_and(|(stem, _)| is_table(stem))
}

/// Whether a profiler writes it beside its dispatches, with summaries, samples or the machine's description.
pub fn is_auxiliary(path: &Path) -> bool {
    const NAMES: [&str; 5] = ["sysinfo", "timestamps", "pmc_dispatch_info", "pmc_kernel_top", "roofline"];
    csv_stem(path).is_some_and(|stem| {
        NAMES.contains(&stem.as_str())
            || ["agent_info", "_kernel_stats", "_domain_stats"].iter().any(|ending| stem.ends_with(ending))
            || ["kernel_symbols_", "pc_sampling"].iter().any(|part| stem.contains(part))
            || stem.starts_with("ps_file")
            || is_streaming(&stem)
    })
}

/// rocprof-compute copies its results under these names, to match them with the operators of PyTorch.
pub fn is_operator_copy(path: &Path) -> bool {
    ["torch_trace", "ml_api_trace"].iter().any(|start| file_name(path).starts_with(start))
}

/// A server traces the capture of its graphs into this folder, once at its start.
pub fn is_graph_capture(folder: &Path) -> bool {
    file_name(folder) == "capture_traces"
}

/// What the files of one process have in common: `700` of `700_kernel_trace.csv`. Empty for other files.
pub fn prefix(path: &Path) -> String {
    let stem = csv_stem(path).unwrap_or_else(|| file_name(path).to_lowercase());
    let prefix =
        COUNTER_ENDINGS.iter().chain(&[TRACE_ENDING, DATABASE_ENDING]).find_map(|ending| stem.strip_suffix(ending));
    prefix.unwrap_or_default().trim_end_matches('_').to_owned()
}

pub fn without_pid(path: &Path, pid: Option<u64>) -> String {
    let prefix = prefix(path);
    let pid = pid.map(|pid| pid.to_string());
    let is_pid = |word: &str| Some(word) == pid.as_deref() || word == prefix && word.parse::<u64>().is_ok();
    prefix.split('_').filter(|word| !is_pid(word)).collect::<Vec<_>>().join("_")
}

/// `N` of `pmc_N` or `pass_N`.
pub fn pass_number(folder: &str) -> Option<u32> {
    let folder = folder.to_lowercase();
    folder.strip_prefix("pmc_").or_else(|| folder.strip_prefix("pass_"))?.parse().ok()
}

/// The last `N` of a `rankN`, `rank_N` or `rank-N` in a path. Any other number may be that of a host or a process.
pub fn rank_number(path: &str) -> Option<u32> {
    let path = path.to_lowercase();
    let mut words =
        path.rmatch_indices("rank").filter(|(at, _)| !path[..*at].ends_with(|letter: char| letter.is_alphabetic()));
    words.find_map(|(at, word)| {
        let rest = path[at + word.len()..].trim_start_matches(['_', '-']);
        rest[..rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len())].parse().ok()
    })
}

/// A relative path without its pass folder.
pub fn without_pass(name: &str) -> String {
    name.split('/').filter(|part| pass_number(part).is_none()).collect::<Vec<_>>().join("/")
}
