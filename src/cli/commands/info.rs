//! `pmcdump info`: what a workload is.

use serde::Serialize;

use super::inputs::{Profile, verify_unused_configs};
use crate::cli::console::{self, Console};
use crate::cli::flags::Info;
use crate::gate::Verdict;
use crate::gpu::{Gpu, GpuSummary};
use crate::output::kernel_info::{Timing, timings};
use crate::report::grid::{self, Align};
use crate::support::collections::group_by;
use crate::support::error::Result;
use crate::support::escape::{printable, shorten};
use crate::support::wording::{count, list_inline, rounded};
use crate::support::{json, stats};
use crate::workload::Workload;
use crate::workload::discover::Layout;
use crate::workload::kernel_name::short_name;
use crate::workload::launch::Field;
use crate::workload::multiplex::Policy;

const TOP_KERNELS: usize = 10;

#[derive(Serialize)]
struct Report<'a> {
    format_version: u32,
    layout: String,
    files: Vec<&'a str>,
    passes: usize,
    iteration_multiplexing: String,
    gpu: GpuSummary<'a>,
    gpu_ids: std::collections::BTreeSet<u64>,
    dispatches: usize,
    kernels: usize,
    counters: usize,
    top_kernels: Vec<Kernel<'a>>,
    warnings: &'a [String],
}

/// Times are NaN, and so null, without timestamps.
#[derive(Serialize)]
struct Kernel<'a> {
    name: &'a str,
    short_name: String,
    first_dispatch: u64,
    dispatches: usize,
    total_ns: f64,
    median_ns: f64,
    percent: f64,
}

pub fn run(options: &Info, console: &mut Console) -> Result<Verdict> {
    verify_unused_configs(&options.reading, console)?;
    let profile = Profile::open(&options.workload, &options.reading, console)?;
    let workload = &profile.workload;
    let dispatches = options.reading.filter().select(workload)?;
    let gpu = profile.gpu(console)?;
    let kernels = group_by(dispatches.iter().copied(), |&dispatch| workload.setup(dispatch).kernel);
    let kernel = |mut timing: Timing| Kernel {
        name: workload.kernel_name(timing.first_dispatch),
        short_name: short_name(workload.kernel_name(timing.first_dispatch)),
        first_dispatch: workload.id(timing.first_dispatch),
        dispatches: timing.launches,
        total_ns: timing.total,
        median_ns: stats::median(&mut timing.durations),
        percent: timing.percent,
    };
    let report = Report {
        format_version: json::FORMAT_VERSION,
        layout: layout(workload),
        files: workload.files.iter().map(|file| file.name.as_str()).collect(),
        passes: workload.passes,
        iteration_multiplexing: workload.settings.policy.unwrap_or(Policy::Off).to_string(),
        gpu: gpu.summary(),
        gpu_ids: dispatches.iter().filter_map(|&dispatch| workload.field(dispatch, Field::Gpu)).collect(),
        dispatches: dispatches.len(),
        kernels: kernels.len(),
        counters: workload.counters().len(),
        top_kernels: timings(workload, kernels.into_values()).into_iter().take(TOP_KERNELS).map(kernel).collect(),
        warnings: &console.warnings,
    };
    console::to_stdout(&if options.json { json::document(&report) } else { render(&report, &gpu) })?;
    Ok(Verdict::Pass)
}

fn layout(workload: &Workload) -> String {
    let shape = if workload.files[0].is_long { "long" } else { "wide" };
    let files = match workload.layout {
        Layout::Joined if workload.files[0].is_long && workload.passes > 1 => "passes stacked in one file",
        Layout::Joined if workload.files[0].is_long => "one pass",
        Layout::Joined => "passes joined in one file",
        Layout::FilePerPass => "a file per pass",
        Layout::FilePerProcess => "a file per pass and process (rocprofv3)",
        Layout::SingleFile => "a single file",
    };
    format!("{shape}, {files}")
}

fn render(report: &Report, gpu: &Gpu) -> String {
    let sizes = [("cu_per_gpu", "CU"), ("num_xcd", "XCD"), ("total_l2_chan", "L2 channel")];
    let sizes = sizes.iter().filter_map(|(field, noun)| Some(count(gpu.number(field)? as usize, noun)));
    let partitions =
        ["compute_partition", "memory_partition"].iter().filter_map(|field| Some(gpu.text(field)?.to_owned()));
    let facts = [
        ("Layout", report.layout.clone()),
        ("Files", list_inline(&report.files)),
        ("Passes", report.passes.to_string()),
        ("Multiplexing", report.iteration_multiplexing.clone()),
        ("GPU", list_inline([gpu.title()].into_iter().chain(sizes).chain(partitions))),
        ("GPU IDs", list_inline(&report.gpu_ids)),
        ("ROCm", printable(gpu.text("rocm_version").unwrap_or_default())),
        ("Dispatches", format!("{} of {}", report.dispatches, count(report.kernels, "kernel"))),
        ("Counters", report.counters.to_string()),
        ("Warnings", report.warnings.len().to_string()),
    ];
    let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    let facts: String =
        known.map(|(title, fact)| grid::render_row(&[title.to_owned(), fact], &[12, 86], &[])).collect();

    let mut rows = vec![["TIME %", "TOTAL NS", "MEDIAN NS", "COUNT", "FIRST ID", "KERNEL"].map(str::to_owned).to_vec()];
    rows.extend(report.top_kernels.iter().map(|kernel| {
        let percent = if kernel.percent.is_nan() { "-".into() } else { format!("{:.1}", kernel.percent) };
        let (count, first) = (kernel.dispatches.to_string(), kernel.first_dispatch.to_string());
        vec![
            percent,
            rounded(kernel.total_ns),
            rounded(kernel.median_ns),
            count,
            first,
            shorten(&kernel.short_name, 50),
        ]
    }));
    format!("{facts}\n{}", grid::render(&rows, &[Align::Right; 5]))
}
