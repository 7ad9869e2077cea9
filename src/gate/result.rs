//! The verdict on one rule and kernel, from the verdicts on its groups.

use crate::compare::caveat::Caveat;
use crate::compare::change::Change;
use crate::compare::groups::{GroupName, Pair, pair_groups};
use crate::compare::launches::Device;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{Group, Summary};
use crate::gate::decide::{decide, is_gain};
use crate::gate::reason::Reason;
use crate::gate::rules::Rule;
use crate::gate::snapshot::RuleStats;
use crate::gate::verdict::Verdict;
use crate::profile::kernel::Kernel;

pub struct RuleResult<'a> {
    pub rule: &'a Rule,
    pub unit: &'a str,
    /// `None` if no kernel matches, or if all are judged together.
    pub kernel: Option<&'a Kernel>,
    pub now: Option<&'a Summary>,
    pub before: Option<&'a Summary>,
    /// Empty without a tolerance. For another statistic than the median, the whole kernel is one.
    pub groups: Vec<GroupResult>,
    /// Objections to the kernel as a whole.
    pub findings: Vec<(Verdict, Reason)>,
    pub remarks: Vec<Reason>,
}

pub struct GroupResult {
    pub name: GroupName,
    /// Before and now, as are the times.
    pub launches: [usize; 2],
    pub total_ns: [Option<f64>; 2],
    pub change: Option<Change>,
    pub violation: Option<(Verdict, Reason)>,
    pub can_be_waived: bool,
    pub is_waived: bool,
    /// The values of both sides, for a chart.
    pub pair: Option<Pair>,
}

impl GroupResult {
    pub fn verdict(&self) -> Verdict {
        self.violation.as_ref().filter(|_| !self.is_waived).map_or(Verdict::Pass, |(verdict, _)| *verdict)
    }

    fn whole(before: Option<&Summary>, now: &Summary) -> Self {
        Self {
            name: GroupName::default(),
            launches: [before.map_or(0, |before| before.dispatches), now.dispatches],
            total_ns: [before.and_then(Summary::total_ns), now.total_ns()],
            change: None,
            violation: None,
            can_be_waived: false,
            is_waived: false,
            pair: None,
        }
    }
}

/// What all lines of a rule share.
pub struct Context<'a> {
    pub rule: &'a Rule,
    pub measured: &'a RuleStats,
    pub gpus: &'a [Device],
}

impl<'a> RuleResult<'a> {
    pub fn new(context: &Context<'a>, kernel: Option<&'a Kernel>) -> Self {
        let (rule, unit) = (context.rule, context.measured.unit.as_str());
        Self {
            rule,
            unit,
            kernel,
            now: None,
            before: None,
            groups: Vec::new(),
            findings: Vec::new(),
            remarks: Vec::new(),
        }
    }

    pub fn judged(
        context: &Context<'a>,
        kernel: Option<&'a Kernel>,
        now: &'a Summary,
        partner: Result<&'a Summary, Reason>,
    ) -> Self {
        let rule = context.rule;
        let mut line = Self { now: Some(now), before: partner.as_ref().ok().copied(), ..Self::new(context, kernel) };
        line.remarks.extend(now.remarks.iter().cloned().map(Reason::Of));
        line.check_bounds(now);
        if now.dispatches > 0 {
            line.findings.extend(missing_data(now, rule.statistic).map(|reason| (Verdict::Unjudged, reason)));
        }
        match partner {
            Err(reason) if rule.limits.need_baseline() && (now.statistics.is_ok() || now.dispatches == 0) => {
                line.findings.push((Verdict::Unjudged, reason));
            }
            _ if now.dispatches == 0 => line.note_emptied(now),
            Ok(before) if rule.limits.need_baseline() && now.statistics.is_ok() => line.compare(context, before, now),
            _ => {}
        }
        line
    }

    fn check_bounds(&mut self, now: &Summary) {
        let (Ok(statistics), limits) = (&now.statistics, &self.rule.limits) else { return };
        let broken = |value: f64| {
            Some((value, limits.min.filter(|&min| value < min).or(limits.max.filter(|&max| value > max))?))
        };
        if let Some((value, bound)) = broken(statistics.get(self.rule.statistic)) {
            self.findings.push((Verdict::Fail, Reason::OutOfBounds { value, bound }));
        } else if matches!(self.rule.statistic, Statistic::Median | Statistic::Mean) {
            let extremes = [statistics.min, statistics.max].into_iter().filter_map(broken);
            self.remarks.extend(extremes.map(|(value, bound)| Reason::SomeOutOfBounds { value, bound }));
        }
    }

    /// `skip` has left a side without launches. The warm-ups tell whether the kernel is small.
    fn note_emptied(&mut self, now: &Summary) {
        let time = |side: &Summary| Some(side.total_ns().unwrap_or(side.skipped_ns)).filter(|&time| time > 0.0);
        let skipped = Reason::Of(Caveat::AllSkipped { skip: self.rule.skip });
        let reason = if now.dispatches == 0 { skipped } else { Reason::InBaseline(skipped.into()) };
        self.groups.push(GroupResult {
            total_ns: [self.before.and_then(time), time(now)],
            violation: Some((Verdict::Unjudged, reason)),
            can_be_waived: true,
            ..GroupResult::whole(self.before, now)
        });
    }

    fn compare(&mut self, context: &Context, before: &Summary, now: &Summary) {
        let (rule, is_timed) = (self.rule, context.measured.is_timed);
        if before.dispatches == 0 {
            return self.note_emptied(now);
        }
        let doubt = missing_data(before, rule.statistic);
        self.findings.extend(doubt.map(|doubt| (Verdict::Unjudged, Reason::InBaseline(doubt.into()))));
        let Some(whole) = Change::between_kernels(before, now, rule.statistic, is_timed) else { return };
        if rule.statistic == Statistic::Median && !before.groups.is_empty() {
            let pairs = pair_groups(before, now);
            let names = GroupName::of_all(&pairs, context.gpus);
            self.groups.extend(pairs.into_iter().zip(names).map(|(pair, name)| judge_group(context, pair, name)));
        } else {
            let violation = decide(&rule.limits, whole, false).map(|found| (found.verdict(), Reason::Violation(found)));
            self.groups.push(GroupResult {
                change: Some(whole),
                violation,
                can_be_waived: is_timed,
                ..GroupResult::whole(Some(before), now)
            });
        }
        let [old_shapes, new_shapes] = [before, now].map(Summary::shapes);
        if !before.groups.is_empty() && old_shapes != new_shapes && !rule.together {
            self.remarks.push(Reason::OtherSizes { now: new_shapes, before: old_shapes });
        }
        if now.dispatches != before.dispatches {
            self.remarks.push(Reason::OtherCount { now: now.dispatches, before: before.dispatches });
        }
        let gains = self.groups.iter().filter_map(|group| Some((group.name, group.change?)));
        let gain = gains
            .filter(|(_, change)| is_gain(&rule.limits, change))
            .max_by(|a, b| a.1.share().abs().total_cmp(&b.1.share().abs()));
        self.remarks.extend(gain.map(|(name, change)| Reason::InGroup(name, Reason::Gain(change).into())));
    }

    pub fn verdict(&self) -> Verdict {
        let groups = self.groups.iter().map(GroupResult::verdict);
        self.findings.iter().map(|(verdict, _)| *verdict).chain(groups).min().unwrap_or(Verdict::Pass)
    }

    /// Whether it passes only by the waiver.
    pub fn is_waived(&self) -> bool {
        self.verdict() == Verdict::Pass && self.groups.iter().any(|group| group.is_waived)
    }

    pub fn value(&self) -> Option<f64> {
        self.now?.value(self.rule.statistic)
    }

    pub fn baseline(&self) -> Option<f64> {
        self.before?.value(self.rule.statistic)
    }

    pub fn dispatches(&self) -> usize {
        self.now.map_or(0, |now| now.dispatches)
    }

    /// The group that decides: of those with the worst verdict, the one with the most time at stake.
    pub fn worst_group(&self) -> Option<&GroupResult> {
        let stake = |group: &GroupResult| {
            let time = group.total_ns[0].or(group.total_ns[1]).unwrap_or(1.0);
            time * group.change.map_or(1.0, |change| change.share().abs())
        };
        let rank = |group: &GroupResult| (group.verdict(), !group.is_waived);
        self.groups.iter().min_by(|a, b| rank(a).cmp(&rank(b)).then(stake(b).total_cmp(&stake(a))))
    }

    /// Why it does not pass, worst first.
    pub fn reasons(&self) -> Vec<Reason> {
        let mut findings = self.findings.clone();
        if let Some(worst) = self.worst_group().filter(|group| !group.is_waived)
            && let Some((verdict, reason)) = &worst.violation
        {
            findings.push((*verdict, Reason::InGroup(worst.name, reason.clone().into())));
            let others = self.groups.iter().filter(|group| group.verdict() == *verdict).count() - 1;
            findings
                .extend((others > 0).then_some((*verdict, Reason::OtherGroups { others, groups: self.groups.len() })));
        }
        findings.sort_by_key(|(verdict, _)| *verdict);
        findings.into_iter().map(|(_, reason)| reason).collect()
    }
}

fn judge_group(context: &Context, pair: Pair, name: GroupName) -> GroupResult {
    let is_timed = context.measured.is_timed;
    let [before, now] = pair.sides();
    let lacks = |side: Option<&Group>| too_incomplete(side?.incomplete, side?.launches, Statistic::Median);
    let missing = lacks(now).or_else(|| lacks(before).map(|reason| Reason::InBaseline(reason.into())));
    let change = pair.change(is_timed);
    let found = change.and_then(|change| decide(&context.rule.limits, change, is_timed && pair.key.shape.is_some()));
    let can_be_waived = is_timed && missing.is_none();
    let violation = match (found, missing) {
        (Some(found), None) => Some((found.verdict(), Reason::Violation(found))),
        (Some(found), _) if found.verdict() == Verdict::Fail => Some((Verdict::Fail, Reason::Violation(found))),
        (_, Some(reason)) => Some((Verdict::Unjudged, reason)),
        _ if change.is_none() => Some((Verdict::Unjudged, Reason::OneSided { is_new: now.is_some() })),
        _ => None,
    };
    GroupResult {
        name,
        launches: pair.sides().map(|side| side.map_or(0, |group| group.launches)),
        total_ns: pair.sides().map(|side| side.map_or(Some(0.0), |group| Some(group.time?.total))),
        change,
        violation,
        can_be_waived,
        is_waived: false,
        pair: Some(pair),
    }
}

fn missing_data(summary: &Summary, statistic: Statistic) -> Option<Reason> {
    let problem = summary.statistics.as_ref().err().cloned().map(Reason::Of);
    problem.or(too_incomplete(summary.incomplete, summary.dispatches, statistic))
}

/// One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
fn too_incomplete(incomplete: usize, dispatches: usize, statistic: Statistic) -> Option<Reason> {
    let bearable = if matches!(statistic, Statistic::Median | Statistic::Mean) { dispatches / 2 } else { 0 };
    (incomplete > bearable).then_some(Reason::TooIncomplete { incomplete, dispatches, statistic })
}
