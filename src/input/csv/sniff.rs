//! What a file holds, as far as its header tells, for files whose names do not say.

use std::path::Path;

use crate::input::csv::columns::{ColumnRole, is_trace, try_open};
use crate::input::discover::folder::csv_stem;
use crate::profile::store::launch::{Field, LaunchColumn};
use crate::util::error::Result;
use crate::util::progress::Progress;

/// How our own outputs end, and how their headers start.
const OUR_OUTPUTS: [(&str, &[&str]); 5] = [
    ("_counters", &["Dispatch_ID", "GPU_ID", "Kernel_Name", "Grid_Size", "Workgroup_Size", "LDS_Per_Workgroup"]),
    ("_metrics", &["Dispatch_ID", "GPU_ID", "Kernel_Name"]),
    ("_metrics", &["Operator", "Dispatch_ID", "GPU_ID"]),
    ("_metrics", &["Range", "Dispatch_ID", "GPU_ID"]),
    ("_kernel_info", &["Kernel_Name", "Short_Name"]),
];

/// A table with a column for the kernel's name.
pub struct HeaderInfo {
    pub is_trace: bool,
    pub has_times: bool,
    /// The columns of a wide file, or `Counter_Name`.
    pub counters: Vec<String>,
    /// Whether it has a column that a profiler would write, and a list of kernels kept by hand would not.
    pub is_from_profiler: bool,
    /// Whether its rows have the times or the counters of single dispatches.
    pub has_dispatches: bool,
}

/// `None` for any other file.
pub fn sniff_header(path: &Path) -> Result<Option<HeaderInfo>> {
    let Some(table) = try_open(path, &Progress::default())? else { return Ok(None) };
    let names = &table.header.names;
    let stem = csv_stem(path).unwrap_or_default();
    let is_output = |(ending, columns): &(&str, &[&str])| {
        stem.ends_with(ending) && names.get(..columns.len()).is_some_and(|first| first == *columns)
    };
    let has = |role| names.iter().any(|name| ColumnRole::of(name) == Some(role));
    let has_times = has(ColumnRole::Launch(LaunchColumn::Start));
    let is_counter = |name: &&String| matches!(ColumnRole::of(name), None | Some(ColumnRole::CounterName));
    let launch_columns = [Field::DispatchId, Field::Grid].map(|field| ColumnRole::Launch(LaunchColumn::Field(field)));
    Ok((!OUR_OUTPUTS.iter().any(is_output)).then(|| HeaderInfo {
        is_trace: is_trace(&table.header),
        has_times,
        has_dispatches: has_times
            || has(ColumnRole::CounterName)
            || has(launch_columns[0]) && names.iter().any(|name| is_counter(&name)),
        counters: names.iter().filter(is_counter).cloned().collect(),
        is_from_profiler: has_times || has(ColumnRole::CounterName) || launch_columns.into_iter().any(has),
    }))
}
