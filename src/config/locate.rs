//! Chooses the configs when the user has not.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::dir::{ConfigDir, DirKind};
use crate::util::error::Result;

/// The configs for `arch`, and why these.
pub fn locate(config_dir: Option<&Path>, arch: Option<&str>) -> Result<(ConfigDir, &'static str)> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(folder) = config_dir {
        return Ok((ConfigDir::open(folder)?, "--config-dir"));
    }
    if let Some(folder) = variable("PMCDUMP_CONFIG_DIR") {
        return Ok((ConfigDir::open(&folder)?, "PMCDUMP_CONFIG_DIR"));
    }
    let serves =
        |dir: &ConfigDir| dir.kind == DirKind::Folders && arch.is_none_or(|arch| dir.arch_config(arch).is_ok());
    let installs = variable("ROCM_PATH").into_iter().chain(["/opt/rocm", "/opt/rocm/core"].map(PathBuf::from));
    let install = installs.filter_map(|root| ConfigDir::open(&root).ok()).find(serves);
    Ok(install.map_or_else(|| (ConfigDir::builtin(), "no ROCm configs found"), |dir| (dir, "the ROCm install")))
}
