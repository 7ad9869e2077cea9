//! Which counters rocprofv3 should collect in which pass. Each pass runs the program again.

pub mod packing;
pub mod slots;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use regex::Regex;
use strum::VariantArray;

use crate::analysis::configs::Configs;
use crate::diagnose::key_metrics;
use crate::eval::scope::WorkloadScope;
use crate::formula::ast::Formula;
use crate::formula::quantity::counters_of;
use crate::inspect::catalog::Catalog;
use crate::plan::slots::{ARCHS, Block, Event, Load};
use crate::profile::counter_name::split_channel;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::list_inline;

/// It is never 0, so it shows whether the collection worked.
const WITNESS: &str = "SQ_WAVES";
/// Tying each metric searches over all events. AMD's configs have about 300.
const MAX_EVENTS: usize = 1000;

/// A metric or a rule, and the counters that it reads.
pub struct Need {
    pub name: String,
    pub counters: Vec<String>,
}

impl Need {
    /// The formulas must be expanded.
    pub fn new<'a>(name: &str, formulas: impl IntoIterator<Item = &'a Formula>, arch: &str) -> Self {
        // The profiler has kept the older names of the MI100's fabric counters.
        let spell =
            |name: &str| if arch == "gfx908" { name.replacen("TCC_EA0_", "TCC_EA_", 1) } else { name.to_owned() };
        Self { name: name.to_owned(), counters: counters_of(formulas).into_iter().map(spell).collect() }
    }

    pub fn events(&self) -> Result<Vec<Event<'_>>> {
        let unknown = |counter: &str| {
            let blocks = list_inline(Block::VARIANTS);
            Error::new(
                format!("{} is not the name of a hardware counter", quote(counter)),
                format!("use a counter that starts with its block, as SQ_WAVES does; the blocks are {blocks}"),
            )
        };
        let events = self.counters.iter().map(|counter| Event::of(counter).ok_or_else(|| unknown(counter)));
        Ok(events.collect::<Result<IndexSet<_>>>()?.into_iter().collect())
    }
}

pub struct Plan {
    pub arch: String,
    /// The counters of each, as the profiler names them. There is none if a kernel trace is enough.
    pub passes: Vec<Vec<String>>,
    /// The needs whose counters are in several passes.
    pub split: Vec<String>,
}

impl Plan {
    pub fn new(arch: &str, needs: &[Need]) -> Result<Self> {
        if !ARCHS.contains(&arch) {
            let next_step = format!("plan for one of {}, or profile with rocprof-compute", list_inline(ARCHS));
            return Err(Error::new(format!("the counter slots of {} are not known", quote(arch)), next_step));
        }
        let events: Vec<Vec<Event>> = needs.iter().map(Need::events).collect::<Result<_>>()?;
        if events.iter().flatten().collect::<IndexSet<_>>().len() > MAX_EVENTS {
            return Err(Error::new("the plan is over the limit of 1,000 counters", "select fewer metrics"));
        }
        let packed = packing::pack(&events);
        let pass_of: HashMap<Event, usize> =
            packed.iter().enumerate().flat_map(|(pass, own)| own.iter().map(move |&event| (event, pass))).collect();

        let mut passes = vec![BTreeSet::new(); packed.len()];
        for name in needs.iter().flat_map(|need| &need.counters) {
            let pass = Event::of(name).map(|event| pass_of[&event]).expect("every counter has its event");
            passes[pass].insert((split_channel(name), name.as_str()));
        }
        for (counters, own) in passes.iter_mut().zip(&packed) {
            if Load::of(own.iter().copied().chain(Event::of(WITNESS))).passes() == 1 {
                counters.insert((split_channel(WITNESS), WITNESS));
            }
        }
        let is_split = |(_, own): &(&Need, &Vec<Event>)| own.iter().any(|event| pass_of[event] != pass_of[&own[0]]);
        let split: IndexSet<&String> = needs.iter().zip(&events).filter(is_split).map(|(need, _)| &need.name).collect();
        Ok(Self {
            arch: arch.to_owned(),
            passes: passes.iter().map(|own| own.iter().map(|(_, name)| (*name).to_owned()).collect()).collect(),
            split: split.into_iter().cloned().collect(),
        })
    }

    /// The counters that rocprofv3 does not know by itself, each with its expression.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, String)> {
        let per_chiplet = if ["gfx908", "gfx90a"].contains(&self.arch.as_str()) { 32 } else { 16 };
        self.passes.iter().flatten().filter_map(move |name| {
            let expression = match split_channel(name) {
                (stem, Some(channel)) => {
                    let (chiplet, instance) = (channel / per_chiplet, channel % per_chiplet);
                    format!("select({stem},[DIMENSION_XCC=[{chiplet}], DIMENSION_INSTANCE=[{instance}]])")
                }
                _ => format!("accumulate({}, HIGH_RES)", name.strip_suffix("_ACCUM")?),
            };
            Some((name.as_str(), expression))
        })
    }
}

/// A C++ regular expression that surely admits every kernel that one of the patterns matches.
///
/// The dialects differ, and a pattern may match a short name, so only plain words are passed on, without their anchors.
pub fn kernel_filter<'a>(patterns: impl IntoIterator<Item = &'a Regex>) -> Option<String> {
    let word = |choice: &'a str| {
        let word = choice.trim_start_matches('^').trim_end_matches('$');
        (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')).then_some(word)
    };
    let choices = patterns.into_iter().flat_map(|pattern| pattern.as_str().split('|'));
    let words: Vec<&str> = choices.map(word).collect::<Option<IndexSet<_>>>()?.into_iter().collect();
    (!words.is_empty()).then(|| words.join("|"))
}

/// What `pmcdump report` reads.
pub fn needs_of_report(catalog: &Catalog) -> Result<Vec<Need>> {
    let scope = catalog.scope()?;
    let builtin = Configs::builtin(scope.gpu)?;
    let formulas =
        key_metrics::formulas(&builtin, &WorkloadScope { variables: &builtin.definitions.variables, ..scope })?;
    let arch = catalog.arch()?;
    Ok(formulas.iter().map(|(metric, formula, _)| Need::new(metric.name(), [formula], &arch)).collect())
}
