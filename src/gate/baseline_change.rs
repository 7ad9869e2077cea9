//! What a new baseline changes against the one that it replaces.

use crate::compare::pairing::Sides;
use crate::gate::judge::{Judgement, judge};
use crate::gate::repeats::Chosen;
use crate::gate::rules::Rules;
use crate::gate::rules::limits::Assessment;
use crate::gate::snapshot::Snapshot;
use crate::gate::warning::GateWarning;
use crate::profile::kernel::Kernel;
use crate::util::collections::HashSet;
use crate::util::warning::Warning;

/// The lines that moved beyond their tolerance in either direction. Work that the new baseline lacks gets a warning.
pub fn moved<'a>(rules: &'a Rules, old: &'a Snapshot, new: &'a Snapshot) -> (Judgement<'a>, Vec<Warning>) {
    let mut judgement = judge(rules, new, Some(old), true);
    let chosen = Chosen::new(&old.runs, &new.runs, false);
    let Sides { old: old_rules, new: new_rules } = chosen.runs.as_ref().map(|side| &side[0].rules);
    let mut warnings: Vec<GateWarning> = chosen.mismatches.into_iter().map(GateWarning::Incomparable).collect();
    let kept: HashSet<(&str, &Kernel)> =
        new_rules.iter().flat_map(|rule| rule.kernels.keys().map(|kernel| (rule.formula.as_str(), kernel))).collect();
    for rule in old_rules {
        // The formula of a metric changes with the configs, and its kernels are not lost by that.
        let successor = new_rules.iter().find(|new| new.subject == rule.subject).unwrap_or(rule);
        let is_dropped =
            |kernel: &&Kernel| [rule, successor].iter().all(|rule| !kept.contains(&(rule.formula.as_str(), *kernel)));
        let kernels: Vec<String> =
            rule.kernels.keys().filter(is_dropped).map(|kernel| judgement.labels.of(kernel)).collect();
        if !kernels.is_empty() {
            warnings.push(GateWarning::Dropped { rule: rule.subject.clone(), kernels });
        }
    }
    judgement.results.retain(|line| {
        line.worst_device()
            .is_some_and(|worst| matches!(worst.decision.assessment, Assessment::Over | Assessment::Gain))
    });
    (judgement, warnings.iter().map(Warning::of).collect())
}
