//! Chooses the configs when the user has not.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::tree::{Tree, TreeKind};
use crate::util::error::Result;

/// The configs for `arch`, and why these.
pub fn locate(config_dir: Option<&Path>, arch: Option<&str>) -> Result<(Tree, &'static str)> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(folder) = config_dir {
        return Ok((Tree::open(folder)?, "--config-dir"));
    }
    if let Some(folder) = variable("PMCDUMP_CONFIG_DIR") {
        return Ok((Tree::open(&folder)?, "PMCDUMP_CONFIG_DIR"));
    }
    let serves = |tree: &Tree| tree.kind == TreeKind::Folders && arch.is_none_or(|arch| tree.recipe(arch).is_ok());
    let installs = variable("ROCM_PATH").into_iter().chain(["/opt/rocm", "/opt/rocm/core"].map(PathBuf::from));
    let install = installs.filter_map(|root| Tree::open(&root).ok()).find(serves);
    Ok(install.map_or_else(|| (Tree::builtin(), "no ROCm configs found"), |tree| (tree, "the ROCm install")))
}
