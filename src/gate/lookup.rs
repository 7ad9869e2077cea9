//! Finds a rule's values in a baseline run. They go by their formula, so rules can be renamed, reordered and given
//! other limits.

use std::collections::BTreeMap;

use crate::compare::mismatch::RunInfo;
use crate::compare::pairing::Sides;
use crate::compare::summary::Summary;
use crate::gate::equals::Agreement;
use crate::gate::reason::Reason;
use crate::gate::rules::Rule;
use crate::gate::snapshot::{RuleStats, Run};
use crate::profile::kernel::Kernel;
use crate::util::collections::{IndexMap, IndexSet, group_by};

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

/// A baseline run, ready to be asked for the values of each rule.
pub struct Lookup<'a> {
    run: &'a Run,
    by_formula: IndexMap<&'a str, Vec<&'a RuleStats>>,
}

impl<'a> Lookup<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, by_formula: group_by(&run.rules, |rule| rule.formula.as_str()) }
    }

    /// `wanted` is what the rule measured in a new run.
    pub fn values(&self, wanted: &RuleStats) -> Result<RunValues<'a>, Reason> {
        let Some(entries) = self.by_formula.get(wanted.formula.as_str()) else {
            let namesake = self.run.rules.iter().find(|stored| stored.subject == wanted.subject);
            return Err(namesake.map_or(Reason::FormulaNotStored, |stored| Reason::OtherFormula {
                now: wanted.formula.clone(),
                before: stored.formula.clone(),
            }));
        };
        if entries.iter().all(|stored| stored.skip != wanted.skip) {
            return Err(Reason::OtherSkip { now: wanted.skip, before: entries[0].skip });
        }
        // A total cannot be taken apart, so it needs the same patterns.
        let is_total = wanted.together.is_some();
        let serves = |stored: &&RuleStats| {
            let is_same_total = stored.patterns == wanted.patterns && !stored.kernels.is_empty();
            (stored.skip, stored.target, &stored.together) == (wanted.skip, wanted.target, &wanted.together)
                && (!is_total || is_same_total)
        };
        let serving: Vec<&RuleStats> = entries.iter().copied().filter(serves).collect();
        if serving.is_empty() {
            return Err(Reason::NotStored(wanted.target));
        }
        let takes_in = |stored: &Option<String>, wanted: &Option<String>| stored.is_none() || stored == wanted;
        Ok(RunValues {
            info: &self.run.info,
            agreements: None,
            kernels: serving.iter().flat_map(|stored| &stored.kernels).collect(),
            is_complete: serving.iter().any(|stored| {
                takes_in(&stored.patterns.kernel, &wanted.patterns.kernel)
                    && takes_in(&stored.patterns.exclude, &wanted.patterns.exclude)
            }),
        })
    }
}

/// The kernel that `baseline_kernel` pairs with one of another name. An error is why a new kernel has no partner.
pub fn renamed<'a>(rule: &Rule, kernels: Sides<&IndexSet<&'a Kernel>>) -> Result<Option<Sides<&'a Kernel>>, Reason> {
    let Some(pattern) = &rule.baseline_kernel else { return Ok(None) };
    let is_new = |kernel: &&Kernel| kernels.new.len() == 1 || !kernels.old.contains(kernel);
    let new: Vec<&Kernel> = kernels.new.iter().copied().filter(is_new).collect();
    let old: Vec<&Kernel> = kernels.old.iter().copied().filter(|kernel| rule.was_named(kernel)).collect();
    match old[..] {
        _ if new.len() > 1 => Err(Reason::SeveralRenamed(new.len())),
        [old] => Ok(new.first().map(|&new| Sides { old, new })),
        _ => Err(Reason::OldNameMatches { pattern: pattern.to_string(), kernels: old.len() }),
    }
}
