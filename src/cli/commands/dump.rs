//! `pmcdump -p WORKLOAD`: the counters, metrics and kernel-info files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::inputs::{Configs, Profile, verify_unused_configs};
use crate::cli::console::Console;
use crate::cli::flags::{Dump, DumpValues};
use crate::gate::Verdict;
use crate::gpu::Gpu;
use crate::metrics;
use crate::metrics::groups::{Grouping, Groups};
use crate::metrics::scope::WorkloadScope;
use crate::output::atomic::{self, Pending};
use crate::output::manifest::{FileHashes, Manifest};
use crate::output::metrics::{MetricLayout, MetricsFile};
use crate::output::{counters, kernel_info};
use crate::support::digest::{sha256, sha256_of_file};
use crate::support::error::{Error, Result};
use crate::support::escape::{printable, quote};
use crate::support::paths::{file_name, relative, show_path};
use crate::support::wording::count;
use crate::support::{json, parallel};
use crate::workload::discover::{Found, discover};
use crate::workload::view::View;

const LARGE_FILE_BYTES: usize = 1_000_000_000;

/// What the metrics were computed from, besides the counters.
struct MetricSources {
    gpu: Gpu,
    configs: Configs,
    roofline: Option<PathBuf>,
}

pub fn run(path: &Path, options: &Dump, console: &mut Console) -> Result<Verdict> {
    let found = discover(path)?;
    let name = options.name.clone().unwrap_or_else(|| default_name(path, &found));
    let wants = |kind| [kind, DumpValues::All].contains(&options.dump_values);
    let create =
        |wanted: bool, ending: &str| wanted.then(|| create_output(path, &found, &name, ending, options)).transpose();
    let mut counters_file = create(wants(DumpValues::Counter), "counters.csv")?;
    let mut metrics_file = create(wants(DumpValues::Metric), "metrics.csv")?;
    let mut kernels_file = create(wants(DumpValues::Kernel), "kernel_info.csv")?;
    let manifest_file = create(options.manifest, "manifest.json")?;

    let profile = Profile::load(found, &options.reading, "", console)?;
    let workload = &profile.workload;
    if options.dump_values != DumpValues::Kernel {
        workload.require_counters()?;
    }
    let dispatches = options.reading.filter().select(workload)?;
    // Metrics go first, as they have the most ways to fail.
    let sources = match &mut metrics_file {
        Some(file) => Some(write_metrics(file, &profile, &dispatches, options, console)?),
        None => verify_unused_configs(&options.reading, console).map(|()| None)?,
    };
    if let Some(file) = &mut counters_file {
        counters::write(file, workload, &dispatches, options.reading.pace())?;
    }
    if let Some(file) = &mut kernels_file {
        kernel_info::write(file, workload, &dispatches)?;
    }

    let mut files: Vec<Pending> = [counters_file, metrics_file, kernels_file].into_iter().flatten().collect();
    if let Some(mut file) = manifest_file {
        file.write(manifest(&profile, sources.as_ref(), &files, &name, options, console)?.as_bytes())?;
        files.push(file);
    }
    atomic::commit(&mut files)?;
    let (counters, total) = (count(workload.counters().len(), "counter"), count(workload.dispatches.len(), "dispatch"));
    let share =
        if dispatches.len() < workload.dispatches.len() { format!("{} of ", dispatches.len()) } else { String::new() };
    console.note(format_args!("dumped {share}{total} with {counters}"));
    files.iter().for_each(|file| console.note(format_args!("wrote {}", show_path(&file.path))));
    Ok(Verdict::Pass)
}

fn default_name(path: &Path, found: &Found) -> String {
    if !path.is_dir() {
        let name = file_name(path);
        let name = Path::new(name.strip_suffix(".gz").unwrap_or(&name));
        return name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    // Links keep their names, unless a `..` makes it necessary to follow them.
    let goes_up = found.folder.components().any(|part| part == Component::ParentDir);
    let whole =
        if goes_up { found.folder.canonicalize() } else { std::path::absolute(&found.folder) }.unwrap_or_default();
    let parts: Vec<_> = whole.iter().skip(1).map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { "workload".into() } else { parts[parts.len().saturating_sub(2)..].join("_") }
}

fn create_output(path: &Path, found: &Found, name: &str, ending: &str, options: &Dump) -> Result<Pending> {
    if name.is_empty() || name.contains('/') {
        return Err(Error::new(format!("--name {} is not a file name", quote(name)), "choose the folder with -o"));
    }
    let is_current = |folder: &Path| folder.canonicalize().ok() == Path::new(".").canonicalize().ok();
    if options.output_dir.is_none() && path.is_dir() && is_current(&found.folder) {
        let next_step = "choose another folder with -o, or pass `-o .` to write here anyway";
        return Err(Error::new("the current folder is the workload, which is not written to unasked", next_step));
    }
    let target = options.output_dir.clone().unwrap_or_default().join(format!("{name}_{ending}"));
    atomic::spare_inputs(&target, found.paths(), "--name or -o")?;
    let mut file = Pending::create(&target)?;
    if options.manifest {
        file.keep_hash();
    }
    Ok(file)
}

fn write_metrics(
    file: &mut Pending,
    profile: &Profile,
    dispatches: &[u32],
    options: &Dump,
    console: &mut Console,
) -> Result<MetricSources> {
    let workload = &profile.workload;
    let gpu = profile.gpu(console)?;
    let configs = profile.configs(&gpu, console)?;
    let selected = configs.select(&options.selection)?;
    let scope = WorkloadScope::new(&configs.definitions.variables, &gpu, Some(&workload.folder));
    let groups = Groups::new(workload, dispatches, options.group_by);
    let mut bound = metrics::bind(&selected, &scope, &configs.columns(workload), groups.len() == dispatches.len())?;
    bound.retain(|metric| !(options.selection.skip_empty && metric.is_empty()));
    if bound.is_empty() {
        let cause =
            format!("the workload has the counters for none of the {} selected", count(selected.len(), "metric"));
        return Err(Error::new(cause, "see what each lacks with `pmcdump list WORKLOAD`"));
    }
    let table = match options.layout {
        MetricLayout::Rows => MetricsFile::rows(&selected, bound, options.group_by, !options.no_description),
        MetricLayout::Wide => MetricsFile::wide(bound, options.group_by),
    };
    let group_bytes = table.typical_group_bytes(workload, dispatches);
    if options.layout == MetricLayout::Rows && group_bytes.saturating_mul(groups.len()) > LARGE_FILE_BYTES {
        let size = group_bytes as f64 * groups.len() as f64 / 1e9;
        let other = if options.group_by == Grouping::Dispatch { "--group-by kernel" } else { "--block" };
        console.note(format_args!(
            "hint: the metrics file will be about {size:.1} GB; --layout wide or {other} makes it smaller"
        ));
    }
    table.write(file, View { workload, fill: &profile.fill }, &groups, group_bytes, options.reading.pace())?;
    let roofline = scope.roofline_file().map(Path::to_owned);
    Ok(MetricSources { gpu, configs, roofline })
}

fn manifest(
    profile: &Profile,
    sources: Option<&MetricSources>,
    outputs: &[Pending],
    name: &str,
    options: &Dump,
    console: &Console,
) -> Result<String> {
    let workload = &profile.workload;
    let mut paths: Vec<&PathBuf> =
        workload.files.iter().map(|file| &file.path).chain(&workload.settings.file).collect();
    let mut configs = FileHashes::new();
    if let Some(MetricSources { gpu, configs: Configs { tree, definitions }, roofline }) = sources {
        paths.extend(gpu.sources.iter().chain(roofline));
        for file in &definitions.files {
            configs.insert(relative(file, &tree.root), sha256(&tree.read(file)?));
        }
    }
    if let Some(pipe) = paths.iter().find(|path| !path.is_file()) {
        return Err(Error::in_file(pipe, "--manifest cannot hash a pipe", "save the input as a file"));
    }
    let hash = |path: &&PathBuf| Ok((relative(path, &workload.folder), sha256_of_file(path)?));
    let reading = &options.reading;
    Ok(json::document(&Manifest {
        format_version: json::FORMAT_VERSION,
        pmcdump_version: env!("CARGO_PKG_VERSION"),
        options: json!({
            "name": printable(name),
            "dump_values": options.dump_values.to_string(),
            "group_by": options.group_by.to_string(),
            "layout": options.layout.to_string(),
            "block": options.selection.blocks,
            "no_channels": options.selection.no_channels,
            "skip_empty": options.selection.skip_empty,
            "no_description": options.no_description,
            "hash_file": reading.hash_file.as_deref().map(file_name),
            "normal_unit": reading.normal_unit.to_string(),
            "kernel": reading.kernels.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "dispatch": reading.dispatches.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "gpu_id": reading.gpu_ids,
            "iteration_multiplexing": workload.settings.policy.map(|policy| policy.to_string()),
            "specs_correction": reading.specs_correction.iter().flat_map(|all| all.0.iter().cloned()).collect::<BTreeMap<_, _>>(),
            "keep_sysinfo": reading.keep_sysinfo,
            "strict": reading.strict,
        }),
        inputs: parallel::map(reading.pace().threads, &paths, hash).into_iter().collect::<Result<_>>()?,
        configs,
        outputs: outputs.iter().filter_map(|file| Some((file_name(&file.path), file.sha256()?))).collect(),
        gpu: sources.map(|sources| sources.gpu.summary()),
        warnings: &console.warnings,
    }))
}
