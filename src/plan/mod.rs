//! Which counters rocprofv3 should collect in which pass. Each pass runs the program again.

pub mod needs;
pub mod packing;
pub mod profiler;
pub mod slots;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Display;

use regex::Regex;
use strum::IntoStaticStr;

use crate::gpu::arch::Arch;
use crate::plan::needs::Need;
use crate::plan::profiler::ExtraCounters;
use crate::plan::slots::{Event, Load};
use crate::profile::counter_name::split_channel;
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::error::{Error, Result};

/// It is never 0, so it shows whether the collection worked.
const WITNESS: &str = "SQ_WAVES";
/// Tying each metric searches over all events, so their number is limited.
const MAX_EVENTS: usize = 1000;

pub struct Plan {
    pub arch: &'static Arch,
    /// The counters of each, as the profiler names them.
    pub passes: Vec<Vec<String>>,
    /// The needs whose counters are in several passes.
    pub split: Vec<String>,
    pub extra_counters: ExtraCounters,
}

impl Plan {
    pub fn new(arch: &'static Arch, needs: &[Need], extra_counters: ExtraCounters) -> Result<Self> {
        let events: Vec<Vec<Event>> = needs.iter().map(Need::events).collect::<Result<_>>()?;
        if events.iter().flatten().collect::<IndexSet<_>>().len() > MAX_EVENTS {
            return Err(Error::new("the plan is over the limit of 1,000 counters", "select fewer metrics"));
        }
        let packed = packing::pack(&events);
        let pass_of: HashMap<Event, usize> = packed
            .iter()
            .enumerate()
            .flat_map(|(pass, events)| events.iter().map(move |&event| (event, pass)))
            .collect();

        let mut passes = vec![BTreeSet::new(); packed.len()];
        for name in needs.iter().flat_map(|need| &need.counters) {
            let pass = Event::of(name).map(|event| pass_of[&event]).expect("every counter has its event");
            passes[pass].insert((split_channel(name), name.as_str()));
        }
        for (counters, events) in passes.iter_mut().zip(&packed) {
            if Load::of(events.iter().copied().chain(Event::of(WITNESS))).passes() == 1 {
                counters.insert((split_channel(WITNESS), WITNESS));
            }
        }
        let is_split =
            |(_, events): &(&Need, &Vec<Event>)| events.iter().any(|event| pass_of[event] != pass_of[&events[0]]);
        let split: IndexSet<&String> = needs.iter().zip(&events).filter(is_split).map(|(need, _)| &need.name).collect();
        Ok(Self {
            arch,
            extra_counters,
            passes: passes
                .iter()
                .map(|counters| counters.iter().map(|(_, name)| (*name).to_owned()).collect())
                .collect(),
            split: split.into_iter().cloned().collect(),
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

/// As `kernel_filter`, for these kernels: the longest plain word of each short name.
pub fn filter_of_kernels<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> Option<String> {
    let word = |kernel: &'a Kernel| {
        kernel
            .short_name()
            .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .max_by_key(|word| word.len())
    };
    let words: IndexSet<&str> = kernels.into_iter().filter_map(word).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| Vec::from_iter(words).join("|"))
}

#[derive(IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PlanWarning {
    AbsentCounters { arch: String, counters: String },
}

impl Display for PlanWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::AbsentCounters { arch, counters } = self;
        write!(f, "rocprofv3 cannot collect {counters} on {arch}, so some metrics will be blank")
    }
}
