//! Chooses the folder of configs, and verifies it against `--hash-file`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::dir::{ConfigDir, DirKind};
use crate::config::hashes::database::{Database, update_command};
use crate::config::hashes::mismatch;
use crate::util::error::{Error, Result};
use crate::util::paths::show_path;

/// Where a command takes its configs from.
#[derive(Clone, Default)]
pub struct ConfigChoice {
    config_dir: Option<PathBuf>,
    /// With `--hash-file` the folder is chosen at the start, so that the verified one is the one that is used.
    pub verified: Option<Arc<(Located, Database)>>,
}

#[derive(Clone)]
pub struct Located {
    pub dir: ConfigDir,
    /// Why this folder was chosen.
    pub reason: &'static str,
}

impl ConfigChoice {
    /// Fails if the configs differ from `hash_file`, whether or not the command will need them.
    pub fn new(config_dir: Option<PathBuf>, hash_file: Option<&Path>) -> Result<Self> {
        let mut choice = Self { config_dir, verified: None };
        if let Some(path) = hash_file {
            let located = choice.locate(None)?;
            let database = verify(&located.dir, path)?;
            choice.verified = Some(Arc::new((located, database)));
        }
        Ok(choice)
    }

    /// The configs for `arch`. A ROCm install is passed over if it has none for it.
    pub fn locate(&self, arch: Option<&str>) -> Result<Located> {
        if let Some(verified) = &self.verified {
            return Ok(verified.0.clone());
        }
        if let Some(folder) = &self.config_dir {
            return Ok(Located { dir: ConfigDir::open(folder)?, reason: "--config-dir" });
        }
        if let Some(folder) = variable("PMCDUMP_CONFIG_DIR") {
            return Ok(Located { dir: ConfigDir::open(&folder)?, reason: "PMCDUMP_CONFIG_DIR" });
        }
        let serves =
            |dir: &ConfigDir| dir.kind == DirKind::Folders && arch.is_none_or(|arch| dir.arch_config(arch).is_ok());
        Ok(match rocm_installs().filter_map(|root| ConfigDir::open(&root).ok()).find(serves) {
            Some(dir) => Located { dir, reason: "the ROCm install" },
            None => Located { dir: ConfigDir::builtin(), reason: "no ROCm configs found" },
        })
    }

    /// rocprofv3's own list of counters, in the install that the configs are named by, or else in that of this machine.
    pub fn profiler_counter_defs(&self) -> Option<PathBuf> {
        let named = self.config_dir.clone().or_else(|| variable("PMCDUMP_CONFIG_DIR"));
        let lists = |root: PathBuf| {
            ["counter_defs.yaml", "config.yaml"].map(|name| root.join("share/rocprofiler-sdk").join(name))
        };
        // The list of another install than the chosen one would be that of another rocprofv3.
        let installs = rocm_installs().take(if variable("ROCM_PATH").is_some() { 1 } else { usize::MAX });
        named.into_iter().chain(installs).flat_map(lists).find(|path| path.is_file())
    }

    pub fn database(&self) -> Option<&Database> {
        self.verified.as_ref().map(|verified| &verified.1)
    }

    /// The configs and the hash database, whether or not this run will need them.
    pub fn paths(&self) -> Vec<PathBuf> {
        let configs = self.locate(None).map(|located| located.dir.files()).unwrap_or_default();
        configs.into_iter().chain(self.database().map(|database| database.path.clone())).collect()
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where ROCm may be installed.
fn rocm_installs() -> impl Iterator<Item = PathBuf> {
    variable("ROCM_PATH").into_iter().chain(["/opt/rocm", "/opt/rocm/core"].map(PathBuf::from))
}

fn verify(dir: &ConfigDir, path: &Path) -> Result<Database> {
    let database = Database::open(path, dir)?;
    let (mismatches, _) = mismatch::find(&database, dir, None)?;
    if mismatches.is_empty() {
        return Ok(database);
    }
    let listed: String = mismatches.iter().map(|mismatch| format!("\n  {mismatch}")).collect();
    let cause = format!("the configs differ from {}, so nothing is computed:{listed}", show_path(path));
    let command = update_command(&dir.folder(), Some(path), None);
    Err(Error { is_failed_check: true, ..Error::new(cause, format!("undo the change, or accept it with `{command}`")) })
}
