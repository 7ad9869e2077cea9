//! Finds a rule's values in a baseline run. They go by their formula, so rules can be renamed, reordered and given
//! other limits.

use std::collections::BTreeMap;

use crate::compare::devices::RunInfo;
use crate::compare::pairing::Sides;
use crate::compare::summary::Summary;
use crate::gate::equals::Agreement;
use crate::gate::rules::{Patterns, Rule, Target};
use crate::gate::snapshot::{RuleStats, Run};
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, HashSet, IndexMap, IndexSet};
use crate::util::escape::{quote, shorten};
use crate::util::wording::count;

pub const WRITE_AGAIN: &str = "write it again with `pmcdump baseline`";

/// A rule's values in one run.
pub struct RunValues<'a> {
    pub info: &'a RunInfo,
    pub kernels: IndexMap<&'a Kernel, &'a Summary>,
    /// Whether it was measured with patterns that take in every kernel of the rule.
    pub is_complete: bool,
    /// `None` in a baseline.
    pub agreements: Option<&'a BTreeMap<Kernel, Agreement>>,
}

impl<'a> RunValues<'a> {
    /// Those of the rule at this position, in a run that was measured for these rules.
    pub fn measured(run: &'a Run, rule: usize) -> Self {
        let stats = &run.rules[rule];
        Self {
            info: &run.info,
            kernels: stats.kernels.iter().collect(),
            is_complete: true,
            agreements: Some(&stats.agreements),
        }
    }
}

/// What two rules must have in common for the values of one to serve the other.
#[derive(PartialEq, Eq, Hash)]
struct Measurement<'a> {
    formula: &'a str,
    skip: usize,
    target: Target,
    /// A total cannot be taken apart, so it needs the same patterns.
    total: Option<(&'a [String], &'a Patterns)>,
}

impl<'a> Measurement<'a> {
    fn of(rule: &'a RuleStats) -> Self {
        let total = rule.together.as_deref().map(|filter| (filter, &rule.patterns));
        Self { formula: &rule.formula, skip: rule.skip, target: rule.target, total }
    }
}

/// What all rules with one measurement found.
#[derive(Default)]
struct Merged<'a> {
    kernels: IndexMap<&'a Kernel, &'a Summary>,
    /// Each rule's `kernel` and `exclude`.
    patterns: HashSet<[&'a Option<String>; 2]>,
}

/// A baseline run, ready to be asked for the values of each rule.
pub struct Lookup<'a> {
    run: &'a Run,
    merged: HashMap<Measurement<'a>, Merged<'a>>,
}

impl<'a> Lookup<'a> {
    pub fn new(run: &'a Run) -> Self {
        let mut merged = HashMap::<_, Merged>::default();
        for rule in run.rules.iter().filter(|rule| rule.together.is_none() || !rule.kernels.is_empty()) {
            let entry = merged.entry(Measurement::of(rule)).or_default();
            entry.kernels.extend(&rule.kernels);
            entry.patterns.insert([&rule.patterns.kernel, &rule.patterns.exclude]);
        }
        Self { run, merged }
    }

    /// `wanted` is what the rule measured in a new run.
    pub fn values(&self, wanted: &'a RuleStats) -> Result<RunValues<'a>, String> {
        let merged = self
            .merged
            .get(&Measurement::of(wanted))
            .ok_or_else(|| format!("{}; {WRITE_AGAIN}", self.why_missing(wanted)))?;
        let Patterns { kernel, exclude, .. } = &wanted.patterns;
        let wide_enough = [[kernel, exclude], [kernel, &None], [&None, exclude], [&None, &None]];
        Ok(RunValues {
            info: &self.run.info,
            agreements: None,
            kernels: merged.kernels.clone(),
            is_complete: wide_enough.iter().any(|patterns| merged.patterns.contains(patterns)),
        })
    }

    fn why_missing(&self, wanted: &RuleStats) -> String {
        let mut alike = self.run.rules.iter().filter(|stored| stored.formula == wanted.formula);
        let Some(first) = alike.clone().next() else {
            let namesake = self.run.rules.iter().find(|stored| stored.subject == wanted.subject);
            return namesake.map_or("the baseline has no rule with this formula".into(), |stored| {
                let [now, before] = [wanted, stored].map(|rule| shorten(&rule.formula, 200));
                format!("the formula differs: {now} here, {before} in the baseline")
            });
        };
        match wanted.target {
            _ if alike.all(|stored| stored.skip != wanted.skip) => {
                format!("`skip` is {} here and {} in the baseline", wanted.skip, first.skip)
            }
            Target::Kernel => "the baseline has no values for single kernels".into(),
            Target::Step => "the baseline has no step times".into(),
            _ => "the baseline has no total for these patterns".into(),
        }
    }
}

/// The kernel that `baseline_kernel` pairs with one of another name. An error is why a new kernel has no partner.
pub fn renamed<'a>(rule: &Rule, kernels: Sides<&IndexSet<&'a Kernel>>) -> Result<Option<Sides<&'a Kernel>>, String> {
    let Some(pattern) = &rule.baseline_kernel else { return Ok(None) };
    let is_new = |kernel: &&Kernel| kernels.new.len() == 1 || !kernels.old.contains(kernel);
    let new: Vec<&Kernel> = kernels.new.iter().copied().filter(is_new).collect();
    let old: Vec<&Kernel> = kernels.old.iter().copied().filter(|kernel| rule.was_named(kernel)).collect();
    if new.len() > 1 {
        return Err(format!("`baseline_kernel` stands for one kernel, but {} are new; narrow `kernel`", new.len()));
    }
    let [old] = old[..] else {
        let kernels = if old.is_empty() { "no kernel".into() } else { count(old.len(), "kernel") };
        return Err(format!("`baseline_kernel` {} matches {kernels} of the baseline", quote(pattern.as_str())));
    };
    Ok(new.first().map(|&new| Sides { old, new }))
}
