//! Which counters rocprofv3 knows, and what it must be told about the others.
//!
//! It skips an unknown counter with a warning, and aborts every pass if a definition uses one.

use std::path::PathBuf;

use crate::config::counter_defs::{CounterDefinition, CounterDefs};
use crate::eval::catalog::Catalog;
use crate::gpu::arch::{ARCHS, Arch};
use crate::plan::slots::Event;
use crate::profile::counter_name::split_channel;
use crate::util::collections::IndexMap;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::list_inline;

/// The level counters that every architecture can accumulate.
const LEVELS: [&str; 6] = [
    "SQ_LEVEL_WAVES",
    "SQ_IFETCH_LEVEL",
    "SQ_INST_LEVEL_GDS",
    "SQ_INST_LEVEL_LDS",
    "SQ_INST_LEVEL_SMEM",
    "SQ_INST_LEVEL_VMEM",
];
/// rocprof-compute's metrics use it, and rocprofv3's list lacks it: its name, block and event.
const UNLISTED: (&str, &str, u32) = ("SQC_DCACHE_INFLIGHT_LEVEL", "SQ", 337);
/// Definitions that nest deeper than this go in a circle.
const MAX_DEPTH: usize = 8;

/// Each after those that it uses.
pub type ExtraCounters = IndexMap<String, CounterDefinition>;

pub struct Profiler {
    arch: &'static Arch,
    /// That of a ROCm install, if there is one.
    installed: CounterDefs,
    /// That beside rocprof-compute's configs, which is larger.
    of_configs: CounterDefs,
}

impl Profiler {
    pub fn new(catalog: &Catalog) -> Result<Self> {
        let name = catalog.gpu.require_arch()?;
        let arch = catalog.gpu.arch().ok_or_else(|| {
            let known = list_inline(ARCHS.iter().map(|arch| arch.name));
            let next_step = format!("plan for one of {known}, or profile with rocprof-compute");
            Error::new(format!("the counter slots of {} are not known", quote(&name)), next_step)
        })?;
        let load = |file: Option<PathBuf>| {
            file.map(|path| CounterDefs::load(&path)).transpose().map(Option::unwrap_or_default)
        };
        Ok(Self {
            arch,
            installed: load(catalog.choice.profiler_counter_defs())?,
            of_configs: load(catalog.configs_if_any()?.and_then(|configs| configs.dir.counter_defs()))?,
        })
    }

    pub fn arch(&self) -> &'static Arch {
        self.arch
    }

    /// The definitions that rocprofv3 needs for the counter. `None` if it cannot collect it.
    pub fn definitions(&self, counter: &str) -> Option<ExtraCounters> {
        let mut extra = ExtraCounters::default();
        self.define(counter, &mut extra, 0).map(|()| extra)
    }

    fn define(&self, counter: &str, extra: &mut ExtraCounters, depth: usize) -> Option<()> {
        let arch = self.arch.name;
        if self.installed.lists(arch, counter) {
            return Some(());
        }
        let (inputs, definition) = if let (stem, Some(channel)) = split_channel(counter) {
            let xcd = channel / self.arch.l2_channels_per_xcd;
            let instance = channel % self.arch.l2_channels_per_xcd;
            let expression = format!("select({stem},[DIMENSION_XCC=[{xcd}], DIMENSION_INSTANCE=[{instance}]])");
            (vec![stem], CounterDefinition::Derived(expression))
        } else if let Some(level) = counter.strip_suffix("_ACCUM") {
            let is_listed = [&self.installed, &self.of_configs].iter().any(|list| list.lists(arch, level));
            (is_listed || LEVELS.contains(&level) || level == UNLISTED.0).then_some(())?;
            (vec![level], CounterDefinition::Derived(format!("accumulate({level}, HIGH_RES)")))
        } else if counter == UNLISTED.0 {
            (Vec::new(), CounterDefinition::Raw { block: UNLISTED.1.into(), event: UNLISTED.2 })
        } else if !self.installed.has_arch(arch) {
            return (!self.of_configs.lacks(arch, counter)).then_some(());
        } else {
            let definition = self.of_configs.definition(arch, counter)?;
            let expression = if let CounterDefinition::Derived(expression) = definition { expression } else { "" };
            let words = expression.split(|each: char| !each.is_ascii_alphanumeric() && each != '_');
            (words.filter(|word| Event::of(word).is_some()).collect(), definition.clone())
        };
        for input in inputs {
            (depth < MAX_DEPTH).then(|| self.define(input, extra, depth + 1))??;
        }
        extra.insert(counter.to_owned(), definition);
        Some(())
    }
}
