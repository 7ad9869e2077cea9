//! What the names of rocprofv3's files and folders say.

use std::path::Path;

use crate::input::discover::folder::csv_stem;
use crate::util::paths::file_name;

const COUNTER_ENDINGS: [&str; 2] = ["counter_collection", "counter_collection_trace"];
pub const TRACE_ENDING: &str = "kernel_trace";
const DATABASE_ENDING: &str = "results.db";

/// Streaming counters (`spm`) are samples over time, and not values per launch.
pub fn is_collection(stem: &str) -> bool {
    COUNTER_ENDINGS.iter().any(|ending| stem.ends_with(ending)) && !is_streaming(stem)
}

pub fn is_streaming(stem: &str) -> bool {
    stem.starts_with("spm_counter") || stem.contains("_spm_counter")
}

pub fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("db"))
}

pub fn is_results_database(path: &Path) -> bool {
    file_name(path).to_lowercase().ends_with(DATABASE_ENDING)
}

/// What the files of one process have in common: `700` of `700_kernel_trace.csv`. Empty for other files.
pub fn prefix(path: &Path) -> String {
    let stem = csv_stem(path).unwrap_or_else(|| file_name(path).to_lowercase());
    let prefix =
        COUNTER_ENDINGS.iter().chain(&[TRACE_ENDING, DATABASE_ENDING]).find_map(|ending| stem.strip_suffix(ending));
    prefix.unwrap_or_default().trim_end_matches('_').to_owned()
}

pub fn without_pid(path: &Path, pid: Option<u64>) -> String {
    let (prefix, pid) = (prefix(path), pid.map(|pid| pid.to_string()));
    let is_pid = |word: &str| Some(word) == pid.as_deref() || word == prefix && word.parse::<u64>().is_ok();
    prefix.split('_').filter(|word| !is_pid(word)).collect::<Vec<_>>().join("_")
}

/// `N` of `pmc_N` or `pass_N`.
pub fn pass_number(folder: &str) -> Option<u32> {
    let folder = folder.to_lowercase();
    folder.strip_prefix("pmc_").or_else(|| folder.strip_prefix("pass_"))?.parse().ok()
}

/// A relative path without its pass folder.
pub fn without_pass(name: &str) -> String {
    name.split('/').filter(|part| pass_number(part).is_none()).collect::<Vec<_>>().join("/")
}
