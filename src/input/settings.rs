//! What `profiling_config.yaml` says about how a workload was recorded.

use std::path::{Path, PathBuf};

use crate::input::discover::folder::find_file;
use crate::profile::store::recording::{Policy, Recording};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::yaml;
use crate::util::yaml::YamlValue;

/// Puts the settings into `recording`, and gives the file that has them.
pub fn read(folder: &Path, chosen_policy: Option<Policy>, recording: &mut Recording) -> Result<Option<PathBuf>> {
    recording.policy = chosen_policy;
    let Some(path) = find_file(folder, "profiling_config.yaml") else { return Ok(None) };
    let document = yaml::load(&path)?;
    let setting = |key: &str| {
        let node = document.get(key).filter(|node| !matches!(node.value, YamlValue::Null | YamlValue::Bool(false)))?;
        let word = node.scalar().unwrap_or("this value").to_lowercase();
        (!matches!(word.as_str(), "" | "none")).then_some((word, node.line))
    };
    recording.policy = match (chosen_policy, setting("iteration_multiplexing")) {
        (None, Some((word, _))) if word == "true" => Some(Policy::KernelLaunchParams),
        (None, Some((word, line))) => Some(word.parse().map_err(|_| {
            let cause = format!("{} is not a known iteration_multiplexing policy", quote(&word));
            Error::at(&path, line, cause, "pass --iteration-multiplexing kernel, kernel_launch_params or off")
        })?),
        (chosen, _) => chosen,
    };
    recording.joins_by_kernel_only = setting("join_type").is_some_and(|(word, _)| word == "kernel");
    Ok(Some(path))
}
