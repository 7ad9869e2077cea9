//! Which counters an architecture has, from rocprofiler-sdk's `counter_defs.yaml` or `sdk_config.yaml`.

use std::path::Path;

use crate::gpu::arch::Arch;
use crate::profile::counter_name::split_channel;
use crate::util::collections::HashMap;
use crate::util::error::{Error, Result};
use crate::util::yaml;
use crate::util::yaml::Yaml;

/// By architecture, and then by name in small letters. Empty without a file.
#[derive(Default)]
pub struct CounterDefs(HashMap<String, HashMap<String, Option<CounterDefinition>>>);

#[derive(Debug, Clone, PartialEq)]
pub enum CounterDefinition {
    Raw { block: String, event: u32 },
    Derived(String),
}

impl CounterDefinition {
    fn of(node: &Yaml) -> Option<Self> {
        let text = |key| node.get(key).and_then(Yaml::plain);
        match (text("expression"), text("block"), text("event").and_then(|event| event.parse().ok())) {
            (Some(expression), ..) => Some(Self::Derived(expression.to_owned())),
            (_, Some(block), Some(event)) => Some(Self::Raw { block: block.to_owned(), event }),
            _ => None,
        }
    }
}

impl CounterDefs {
    pub fn load(path: &Path) -> Result<Self> {
        fn list<'a>(node: &'a Yaml, key: &str) -> &'a [Yaml] {
            node.get(key).map(Yaml::items).unwrap_or_default()
        }
        let document = yaml::load(path)?;
        let mut defs = Self::default();
        for counter in document.get("rocprofiler-sdk").map(|sdk| list(sdk, "counters")).unwrap_or_default() {
            let Some(name) = counter.get("name").and_then(Yaml::text) else { continue };
            for definition in list(counter, "definitions") {
                for arch in list(definition, "architectures").iter().filter_map(Yaml::text) {
                    defs.0
                        .entry(arch.to_owned())
                        .or_default()
                        .insert(name.to_lowercase(), CounterDefinition::of(definition));
                }
            }
        }
        if defs.0.is_empty() {
            let next_step = "pass rocprofiler-sdk's counter_defs.yaml with --counter-defs";
            return Err(Error::at(path, 1, "found no counters under `rocprofiler-sdk`", next_step));
        }
        Ok(defs)
    }

    /// The counters of each architecture that the folder name `arch` stands for.
    fn of(&self, arch: &str) -> impl Iterator<Item = &HashMap<String, Option<CounterDefinition>>> {
        let is_meant =
            move |name: &str| name == arch || arch.strip_suffix('x').is_some_and(|stem| name.starts_with(stem));
        self.0.iter().filter(move |(name, _)| is_meant(name)).map(|(_, counters)| counters)
    }

    pub fn has_arch(&self, arch: &str) -> bool {
        self.of(arch).next().is_some()
    }

    pub fn definition(&self, arch: &str, counter: &str) -> Option<&CounterDefinition> {
        self.of(arch).find_map(|counters| counters.get(&counter.to_lowercase())?.as_ref())
    }

    pub fn lists(&self, arch: &str, counter: &str) -> bool {
        self.of(arch).any(|counters| counters.contains_key(&counter.to_lowercase()))
    }

    pub fn omits(&self, arch: &str) -> bool {
        !self.0.is_empty() && !self.has_arch(arch)
    }

    /// Whether `arch` is known not to have the counter.
    pub fn lacks(&self, arch: &str, counter: &str) -> bool {
        let name = split_channel(counter).0.to_lowercase();
        if !self.has_arch(arch) {
            return Arch::named(arch)
                .is_some_and(|arch| arch.absent_counters.iter().any(|absent| absent.eq_ignore_ascii_case(&name)));
        }
        !self.lists(arch, &name) && !self.lists(arch, name.trim_end_matches("_accum"))
    }
}
