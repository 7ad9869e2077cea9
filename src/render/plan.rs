//! A plan as rocprofv3's input files, and in words.

use std::ffi::OsString;
use std::path::Path;

use serde_json::json;

use crate::config::counter_defs::CounterDefinition;
use crate::plan::Plan;
use crate::profile::counter_name::split_channel;
use crate::render::grid;
use crate::render::grid::WIDTH;
use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::escape::shell_word;
use crate::util::wording::{count, list_inline};
use crate::util::{json, yaml};

pub const JOBS_FILE: &str = "pmc.json";
pub const DEFINITIONS_FILE: &str = "extra_counters.yaml";
/// rocprofv3 hands the definitions over in one environment variable, which Linux limits with its name.
const MAX_DEFINITION_BYTES: usize = (128 << 10) - 64;

pub const TRACE_IS_ENOUGH: &str = "No counter is needed, so 1 pass with a kernel trace is enough:\n    rocprofv3 --kernel-trace --output-format csv -d DIR -- PROGRAM\n";

pub fn jobs(plan: &Plan, kernel_filter: Option<&str>) -> String {
    // Jobs inherit nothing from each other.
    let job = |counters| match kernel_filter {
        Some(filter) => json!({"pmc": counters, "kernel_include_regex": filter}),
        None => json!({"pmc": counters}),
    };
    json::document(&json!({"jobs": plan.passes.iter().map(job).collect::<Vec<_>>()}))
}

/// `None` if rocprofv3 knows every counter.
pub fn definitions(plan: &Plan) -> Result<Option<String>> {
    let entry = |(name, definition): (&String, &CounterDefinition)| {
        let arch = plan.arch.name;
        let definition = match definition {
            CounterDefinition::Raw { block, event } => format!("block: {}\n      event: {event}", yaml::scalar(block)),
            CounterDefinition::Derived(expression) => format!("expression: {}", yaml::scalar(expression)),
        };
        format!(
            "  - name: {name}\n    description: For pmcdump\n    properties: []\n    definitions:\n    \
             - architectures: [{arch}]\n      {definition}\n"
        )
    };
    let entries: String = plan.extra_counters.iter().map(entry).collect();
    let text = format!("rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n{entries}");
    if text.len() > MAX_DEFINITION_BYTES {
        let cause =
            format!("{DEFINITIONS_FILE} would take {} KiB, and rocprofv3 can take 128", text.len().div_ceil(1024));
        return Err(Error::new(cause, "select fewer per-channel metrics, or pass --no-channels"));
    }
    Ok((!entries.is_empty()).then_some(text))
}

pub fn terminal(plan: &Plan, folder: &Path, kernel_filter: Option<&str>) -> String {
    let mut text = format!("{} on {}:\n", count(plan.passes.len(), "pass"), plan.arch.name);
    for (number, counters) in (1..).zip(&plan.passes) {
        let shown = |name: &String| match split_channel(name) {
            (stem, Some(_)) => format!("{stem}[n]"),
            _ => name.clone(),
        };
        let names = Vec::from_iter(counters.iter().map(shown).collect::<IndexSet<_>>()).join(" ");
        text += &grid::render_row(&[format!("{number:3}"), names], &[3, WIDTH - 5], &[]);
    }
    let split = (!plan.split.is_empty()).then(|| {
        format!("Split over passes, and so only as exact as the program repeats: {}.", list_inline(&plan.split))
    });
    let filter = kernel_filter.map(|filter| format!("Only kernels that match {filter} are profiled."));
    text.extend([split, filter].iter().flatten().flat_map(|line| grid::wrap(line, WIDTH)).map(|line| line + "\n"));
    let options = Vec::from_iter(profiler_options(plan, folder).iter().map(|word| shell_word(&word.to_string_lossy())));
    text + &format!("Profile with:\n    rocprofv3 {} --output-format csv -d DIR -- PROGRAM\n", options.join(" "))
}

/// Those that hand rocprofv3 the plan's files in `folder`.
pub fn profiler_options(plan: &Plan, folder: &Path) -> Vec<OsString> {
    let files = [("-i", JOBS_FILE), ("-E", DEFINITIONS_FILE)];
    let used = &files[..if plan.extra_counters.is_empty() { 1 } else { 2 }];
    used.iter().flat_map(|(option, name)| [option.into(), folder.join(name).into()]).collect()
}
