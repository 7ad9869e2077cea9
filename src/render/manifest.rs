//! `NAME_manifest.json`: what a dump was made from, so that it can be checked and repeated.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use crate::analysis::{Analysis, Options};
use crate::config::configs::Configs;
use crate::gpu::complete::GpuOptions;
use crate::gpu::description::Gpu;
use crate::outfile::file::OutputFile;
use crate::util::digest::{sha256, sha256_of_file};
use crate::util::error::{Error, Result};
use crate::util::paths::{file_name, relative};
use crate::util::warning::Warning;
use crate::util::{json, parallel};

/// SHA-256 by relative path.
type FileHashes = BTreeMap<String, String>;

/// It has no clock time and no absolute path, so equal dumps have equal manifests.
#[derive(Serialize)]
struct Manifest<'a> {
    pmcdump_version: &'static str,
    options: serde_json::Value,
    inputs: FileHashes,
    configs: FileHashes,
    outputs: FileHashes,
    gpu: Option<&'a Gpu>,
}

/// `options` has those of the dump itself. The ones for reading are added here.
pub fn render(
    analysis: &Analysis,
    mut options: serde_json::Value,
    outputs: &[OutputFile],
    warnings: &[Warning],
) -> Result<String> {
    let used = analysis.loaded_catalog().and_then(|catalog| Some((&catalog.gpu, catalog.loaded()?)));
    let mut configs = FileHashes::new();
    if let Some((_, Configs { dir, definitions, .. })) = used {
        for file in &definitions.files {
            configs.insert(relative(file, &dir.root), sha256(&dir.read(file)?));
        }
    }
    let paths = analysis.files_read();
    if let Some(pipe) = paths.iter().find(|path| !path.is_file()) {
        return Err(Error::in_file(pipe, "--manifest cannot hash a pipe", "save the input as a file"));
    }
    let folder = &analysis.workload.folder;
    let hash = |path: &&Path| Ok((relative(path, folder), sha256_of_file(path)?));
    for (name, value) in reading_options(analysis) {
        options[name] = value;
    }
    Ok(json::report(
        warnings,
        Manifest {
            pmcdump_version: env!("CARGO_PKG_VERSION"),
            options,
            inputs: parallel::map(analysis.options.parallelism.threads, &paths, hash)
                .into_iter()
                .collect::<Result<_>>()?,
            configs,
            outputs: outputs.iter().filter_map(|file| Some((file_name(&file.path), file.sha256()?))).collect(),
            gpu: used.map(|(gpu, _)| gpu),
        },
    ))
}

fn reading_options(analysis: &Analysis) -> Vec<(&'static str, serde_json::Value)> {
    let Options { configs, normal_unit, filter, gpu, pids, as_ranks, .. } = &analysis.options;
    let GpuOptions { chip, corrections, keeps_recorded } = gpu;
    vec![
        ("hash_file", json!(configs.database().map(|database| file_name(&database.path)))),
        ("normal_unit", json!(normal_unit.to_string())),
        ("kernel", filter.kernels.iter().map(ToString::to_string).collect()),
        ("dispatch", filter.dispatches.iter().map(ToString::to_string).collect()),
        ("gpu_id", filter.gpus.iter().copied().collect()),
        ("iteration_multiplexing", json!(analysis.profile.policy().map(|policy| policy.to_string()))),
        ("specs_correction", corrections.0.iter().map(|(key, value)| (key.name(), value.as_str())).collect()),
        ("gpu", json!(chip.map(|chip| chip.model))),
        ("pid", json!(pids.chosen)),
        ("ranks", json!(as_ranks)),
        ("keep_sysinfo", json!(keeps_recorded)),
    ]
}
