//! `NAME_manifest.json`: what a dump was made from, so that it can be checked and repeated.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::gpu::GpuSummary;

/// SHA-256 by relative path.
pub type FileHashes = BTreeMap<String, String>;

/// It has no clock time and no absolute path, so equal dumps have equal manifests.
#[derive(Serialize)]
pub struct Manifest<'a> {
    pub format_version: u32,
    pub pmcdump_version: &'static str,
    pub options: serde_json::Value,
    pub inputs: FileHashes,
    pub configs: FileHashes,
    pub outputs: FileHashes,
    pub gpu: Option<GpuSummary<'a>>,
    pub warnings: &'a [String],
}
