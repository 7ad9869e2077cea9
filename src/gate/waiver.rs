//! Lets groups pass that cannot be judged, if they are too small to matter.

use crate::compare::change::MIN_SHARE;
use crate::gate::reason::Reason;
use crate::gate::result::{GroupResult, RuleResult};
use crate::gate::verdict::Verdict;

/// `lines` are those of one rule.
pub fn apply(lines: &mut [RuleResult]) {
    let total = |side: fn(&RuleResult) -> Option<f64>| lines.iter().filter_map(side).sum::<f64>();
    let (before, now) = (total(|line| line.before?.total_ns()), total(|line| line.now?.total_ns()));
    let is_small = |[old, new]: [Option<f64>; 2]| {
        new.is_some_and(|time| time < MIN_SHARE * now) && old.is_none_or(|time| time < MIN_SHARE * before)
    };
    let is_candidate =
        |group: &GroupResult| group.verdict() == Verdict::Unjudged && group.can_be_waived && is_small(group.total_ns);
    let added: f64 = lines.iter().flat_map(|line| &line.groups).filter(|group| is_candidate(group)).map(added_ns).sum();
    let added = added / if before > 0.0 { before } else { now };
    for line in lines.iter_mut().filter(|line| line.groups.iter().any(is_candidate)) {
        // Many small groups can make up a kernel that matters.
        let is_spared = is_small([line.before, line.now].map(|side| side?.total_ns())) || holds_as_a_whole(line);
        if added > MIN_SHARE {
            line.remarks.push(Reason::NotWaived { added });
        } else if is_spared {
            line.groups.iter_mut().filter(|group| is_candidate(group)).for_each(|group| group.is_waived = true);
            let waived = || line.groups.iter().filter(|group| group.is_waived);
            let share = waived().filter_map(|group| group.total_ns[1]).sum::<f64>() / now;
            let remark = Reason::Waived { groups: waived().count(), of: line.groups.len(), share };
            line.remarks.push(remark);
        }
    }
}

/// A group that is gone makes up for nothing. Without the earlier time, the values stand in for it.
fn added_ns(group: &GroupResult) -> f64 {
    match (group.total_ns, group.change) {
        ([_, Some(0.0) | None], _) => 0.0,
        ([Some(before), Some(now)], _) => now - before,
        ([None, Some(now)], Some(change)) => now * (change.difference / change.now).abs().min(1.0),
        _ => 0.0,
    }
}

/// Whether the changes of all groups, weighed by their time, are within the tolerance.
fn holds_as_a_whole(line: &RuleResult) -> bool {
    let (Some(before), Some(_)) = (line.baseline(), line.value()) else { return true };
    let weight =
        |group: &GroupResult| group.total_ns[0].filter(|&time| time > 0.0).or(group.total_ns[1]).unwrap_or(0.0);
    let whole: f64 = line.groups.iter().map(weight).sum();
    line.rule.limits.tolerances().all(|(sign, tolerance)| {
        // A group on one side only counts as a change of its whole value.
        let worsening = |group: &GroupResult| weight(group) * group.change.map_or(1.0, |change| sign * change.share());
        line.groups.iter().map(worsening).sum::<f64>() / whole * before.abs() <= tolerance.allowed(before)
    })
}
