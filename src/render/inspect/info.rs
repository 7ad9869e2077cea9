//! The overview of a workload, for `pmcdump info`.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::gpu::description::Gpu;
use crate::gpu::spec::Spec;
use crate::input::file::{Format, Layout};
use crate::input::workload::Workload;
use crate::inspect::overview::Overview;
use crate::profile::kernel::short_name;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::store::recording::Policy;
use crate::profile::timing::Timing;
use crate::render::grid;
use crate::render::grid::Align;
use crate::util::escape::printable;
use crate::util::json;
use crate::util::warning::Warning;
use crate::util::wording::{count, list_inline, rounded};

#[derive(Serialize)]
struct InfoDocument<'a> {
    layout: String,
    files: Vec<&'a str>,
    passes: usize,
    iteration_multiplexing: String,
    gpu: &'a Gpu,
    gpu_ids: &'a BTreeSet<u64>,
    dispatches: usize,
    kernels: usize,
    counters: usize,
    configs: Option<String>,
    top_kernels: Vec<TopKernel<'a>>,
}

/// Times are NaN, and so null, without timestamps.
#[derive(Serialize)]
struct TopKernel<'a> {
    name: &'a str,
    short_name: String,
    label: String,
    first_dispatch: u64,
    dispatches: usize,
    total_ns: f64,
    median_ns: f64,
    percent: f64,
}

impl<'a> InfoDocument<'a> {
    fn new(overview: &'a Overview) -> Self {
        let Overview { workload, profile, .. } = overview;
        let labels = KernelLabels::new(profile.kernels());
        let kernel = |timing: Timing| TopKernel {
            name: profile.kernel_name(timing.dispatches[0]),
            label: labels.of(profile.kernel(timing.dispatches[0])),
            short_name: short_name(profile.kernel_name(timing.dispatches[0])),
            first_dispatch: profile.id(timing.dispatches[0]),
            dispatches: timing.dispatches.len(),
            total_ns: timing.total,
            median_ns: timing.median,
            percent: timing.percent,
        };
        Self {
            layout: layout(workload, profile.passes()),
            files: workload.files.iter().map(|file| file.found.name.as_str()).collect(),
            passes: profile.passes(),
            iteration_multiplexing: profile.policy().unwrap_or(Policy::Off).to_string(),
            gpu: overview.gpu,
            gpu_ids: &overview.gpu_ids,
            dispatches: overview.dispatches,
            kernels: overview.kernels(),
            counters: profile.counters().len(),
            configs: overview.configs.as_ref().ok().map(|located| located.dir.title()),
            top_kernels: overview.top_kernels().map(kernel).collect(),
        }
    }
}

pub fn json(overview: &Overview, warnings: &[Warning]) -> String {
    json::report(warnings, InfoDocument::new(overview))
}

fn layout(workload: &Workload, passes: usize) -> String {
    let first = &workload.files[0];
    let shape = match first.found.format {
        Format::Torch => return format!("torch.profiler, {}", count(workload.files.len(), "trace")),
        Format::Database => "rocpd database",
        Format::Trace => "kernel trace",
        Format::Csv if first.is_long => "long",
        Format::Csv => "wide",
    };
    let files = match first.found.layout {
        Layout::Joined if workload.files[0].is_long && passes > 1 => "passes stacked in one file",
        Layout::Joined if workload.files[0].is_long => "one pass",
        Layout::Joined => "passes joined in one file",
        Layout::FilePerPass => "a file per pass",
        Layout::FilePerProcess => "a file per pass and process (rocprofv3)",
        Layout::SingleFile => "a single file",
    };
    format!("{shape}, {files}")
}

pub fn terminal(overview: &Overview, warnings: &[Warning]) -> String {
    let report = InfoDocument::new(overview);
    let gpu = overview.gpu;
    let sizes = [(Spec::CuPerGpu, "CU"), (Spec::NumXcd, "XCD"), (Spec::TotalL2Chan, "L2 channel")];
    let sizes = sizes.iter().filter_map(|(field, noun)| Some(count(gpu.number(*field)? as usize, noun)));
    let partitions =
        [Spec::ComputePartition, Spec::MemoryPartition].iter().filter_map(|field| Some(gpu.text(*field)?.to_owned()));
    let devices = count(overview.devices, "device");
    let configs = match &overview.configs {
        Ok(located) => format!("{} ({})", located.dir.title(), located.reason),
        Err(error) => format!("none: {}", error.cause),
    };
    let facts = [
        ("Layout", report.layout.clone()),
        ("Files", list_inline(&report.files)),
        ("Passes", report.passes.to_string()),
        ("Multiplexing", report.iteration_multiplexing.clone()),
        ("Model", list_inline([gpu.title()].into_iter().chain(sizes).chain(partitions))),
        (
            "GPU",
            if report.gpu_ids.is_empty() { devices } else { format!("{} ({devices})", list_inline(report.gpu_ids)) },
        ),
        ("ROCm", printable(gpu.text(Spec::RocmVersion).unwrap_or_default())),
        ("Dispatches", format!("{} of {}", report.dispatches, count(report.kernels, "kernel"))),
        ("Counters", report.counters.to_string()),
        ("Configs", configs),
        ("Warnings", warnings.len().to_string()),
    ];
    let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    let facts: String =
        known.map(|(title, fact)| grid::render_row(&[title.to_owned(), fact], &[12, 86], &[])).collect();

    let mut rows = vec![["TIME %", "TOTAL NS", "MEDIAN NS", "COUNT", "FIRST ID", "KERNEL"].map(str::to_owned).to_vec()];
    rows.extend(report.top_kernels.iter().map(|kernel| {
        let percent = if kernel.percent.is_nan() { "-".into() } else { format!("{:.1}", kernel.percent) };
        let count = kernel.dispatches.to_string();
        let first = kernel.first_dispatch.to_string();
        vec![percent, rounded(kernel.total_ns), rounded(kernel.median_ns), count, first, kernel.label.clone()]
    }));
    format!("{facts}\n{}", grid::render(&rows, &[Align::Right; 5]))
}
