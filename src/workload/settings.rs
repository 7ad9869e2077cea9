//! What `profiling_config.yaml` says about how a workload was recorded.

use std::path::{Path, PathBuf};

use super::discover::find_file;
use super::multiplex::Policy;
use crate::support::error::{Error, Result};
use crate::support::escape::quote;
use crate::support::yaml::{self, YamlValue};

#[derive(Default)]
pub struct Settings {
    pub file: Option<PathBuf>,
    /// `None` if neither the file nor the user has named one.
    pub policy: Option<Policy>,
    pub joins_by_kernel_only: bool,
}

impl Settings {
    pub fn load(folder: &Path, chosen_policy: Option<Policy>) -> Result<Self> {
        let Some(path) = find_file(folder, "profiling_config.yaml") else {
            return Ok(Self { policy: chosen_policy, ..Self::default() });
        };
        let document = yaml::load(&path)?;
        let setting = |key: &str| {
            let node =
                document.get(key).filter(|node| !matches!(node.value, YamlValue::Null | YamlValue::Bool(false)))?;
            let word = node.text().unwrap_or("this value").to_lowercase();
            (!matches!(word.as_str(), "" | "none")).then_some((word, node.line))
        };
        let policy = match (chosen_policy, setting("iteration_multiplexing")) {
            (None, Some((word, line))) => Some(word.parse().map_err(|_| {
                let cause = format!("{} is not a known iteration_multiplexing policy", quote(&word));
                Error::at(&path, line, cause, "pass --iteration-multiplexing kernel, kernel_launch_params or off")
            })?),
            (chosen, _) => chosen,
        };
        let joins_by_kernel_only = setting("join_type").is_some_and(|(word, _)| word == "kernel");
        Ok(Self { file: Some(path), policy, joins_by_kernel_only })
    }

    pub fn is_multiplexed(&self) -> bool {
        self.policy.is_some_and(|policy| policy != Policy::Off)
    }
}
