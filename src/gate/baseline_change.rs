//! What a new baseline changes against the one that it replaces.
use crate::compare::change::Change;
use crate::compare::groups::GroupName;
use crate::gate::judge::judge;
use crate::gate::result::RuleResult;
use crate::gate::rules::{Rule, Rules};
use crate::gate::snapshot::Snapshot;
use crate::gate::warning::GateWarning;
use crate::profile::kernel::Kernel;
use crate::util::collections::HashSet;
use crate::util::escape::shorten;
use crate::util::warning::Warning;

pub struct BaselineChange<'a> {
    pub rule: &'a Rule,
    pub unit: &'a str,
    /// `None` if the rule's kernels are judged together.
    pub kernel: Option<&'a Kernel>,
    /// The group that moved most.
    pub group: GroupName,
    pub change: Change,
}

/// The values that moved beyond their noise. A kernel that the new baseline lacks gets a warning.
pub fn moved<'a>(rules: &'a Rules, old: &'a Snapshot, new: &'a Snapshot) -> (Vec<BaselineChange<'a>>, Vec<Warning>) {
    let mut warnings = Vec::new();
    let kept: HashSet<(&str, &Kernel)> =
        (new.rules.iter()).flat_map(|rule| rule.kernels.keys().map(|kernel| (rule.formula.as_str(), kernel))).collect();
    for rule in &old.rules {
        // The formula of a metric changes with the configs, and its kernels are not lost by that.
        let successor = new.rules.iter().find(|new| new.subject == rule.subject).unwrap_or(rule);
        let is_dropped =
            |kernel: &&Kernel| [rule, successor].iter().all(|rule| !kept.contains(&(rule.formula.as_str(), *kernel)));
        let kernels: Vec<String> =
            rule.kernels.keys().filter(is_dropped).map(|kernel| shorten(kernel.short_name(), 60)).collect();
        warnings.extend((!kernels.is_empty()).then(|| GateWarning::Dropped { rule: rule.subject.clone(), kernels }));
    }
    let largest = |line: RuleResult<'a>| {
        let exact = || Change::between_kernels(line.before?, line.now?, line.rule.statistic, false);
        let mut changes: Vec<_> = line.groups.iter().filter_map(|group| Some((group.name, group.change?))).collect();
        if changes.is_empty() && line.rule.limits.need_baseline() {
            changes.extend(exact().map(|change| (GroupName::default(), change)));
        }
        changes.retain(|(_, change)| change.is_real());
        let (group, change) = changes.into_iter().max_by(|a, b| a.1.share().abs().total_cmp(&b.1.share().abs()))?;
        Some(BaselineChange { rule: line.rule, unit: line.unit, kernel: line.kernel, group, change })
    };
    (judge(rules, new, Some(old)).into_iter().filter_map(largest).collect(), warnings.iter().map(Warning::of).collect())
}
