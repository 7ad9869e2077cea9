//! Which counters an architecture has, from rocprofiler-sdk's `counter_defs.yaml` or `sdk_config.yaml`.

use std::path::Path;

use crate::gpu::arch::Arch;
use crate::profile::counter_name::split_channel;
use crate::util::collections::{HashMap, HashSet};
use crate::util::error::{Error, Result};
use crate::util::yaml;
use crate::util::yaml::Yaml;

/// Counter names by architecture. Empty without a file.
#[derive(Default)]
pub struct CounterDefs(HashMap<String, HashSet<String>>);

impl CounterDefs {
    pub fn load(path: &Path) -> Result<Self> {
        fn list<'a>(node: &'a Yaml, key: &str) -> &'a [Yaml] {
            node.get(key).map(Yaml::items).unwrap_or_default()
        }
        let document = yaml::load(path)?;
        let mut defs = Self::default();
        for counter in document.get("rocprofiler-sdk").map(|sdk| list(sdk, "counters")).unwrap_or_default() {
            let Some(name) = counter.get("name").and_then(Yaml::text) else { continue };
            let archs = list(counter, "definitions").iter().flat_map(|definition| list(definition, "architectures"));
            for arch in archs.filter_map(Yaml::text) {
                defs.0.entry(arch.to_owned()).or_default().insert(name.to_lowercase());
            }
        }
        if defs.0.is_empty() {
            let next_step = "pass rocprofiler-sdk's counter_defs.yaml with --counter-defs";
            return Err(Error::at(path, 1, "found no counters under `rocprofiler-sdk`", next_step));
        }
        Ok(defs)
    }

    /// The counters of each architecture that the folder name `arch` stands for.
    fn of(&self, arch: &str) -> impl Iterator<Item = &HashSet<String>> {
        let is_meant =
            move |name: &str| name == arch || arch.strip_suffix('x').is_some_and(|stem| name.starts_with(stem));
        self.0.iter().filter(move |(name, _)| is_meant(name)).map(|(_, counters)| counters)
    }

    pub fn omits(&self, arch: &str) -> bool {
        !self.0.is_empty() && self.of(arch).next().is_none()
    }

    /// Whether `arch` is known not to have the counter.
    pub fn lacks(&self, arch: &str, counter: &str) -> bool {
        let name = split_channel(counter).0.to_lowercase();
        if self.of(arch).next().is_none() {
            return Arch::named(arch)
                .is_some_and(|arch| arch.absent_counters.iter().any(|absent| absent.eq_ignore_ascii_case(&name)));
        }
        !self.of(arch).any(|counters| counters.contains(&name) || counters.contains(name.trim_end_matches("_accum")))
    }
}
