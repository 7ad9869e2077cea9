//! Judges the subjects of an alignment by `max_rise` and `max_drop`, on each pair of devices.
//!
//! A subject with enough of the time is judged on its own. The small ones are judged together, and so are those that
//! only one side has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::compare::align::{Alignment, Pair, Slot};
use crate::compare::amount::{Amount, Matched, Method, OnDevice, Runs};
use crate::compare::change::{Direction, FLOOR_NS, MIN_FLOOR_DISPATCHES, MIN_SHARE, Scale, median_low};
use crate::compare::mismatch::Mismatch;
use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::select::{Group, Subject};
use crate::compare::table::{Each, Shape};
use crate::compare::times::Work;
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::lookup::Found;
use crate::gate::result::{Basis, DeviceResult, Note, NoteKind, Reason, ReasonKind, RuleResult};
use crate::gate::rules::limits::{Assessment, Decision, Limits, Waiver};
use crate::gate::rules::plan::RulePlan;
use crate::gate::trial::Trial;
use crate::util::escape::shorten;
use crate::util::wording::{count, list_first, list_inline, rounded};

/// Times of other kernels or shapes are a rougher match, and get this many tolerances.
const UNMATCHED_SLACK: f64 = 2.0;
/// A plain sum has every cold start and interruption in it, and gets this many.
const PLAIN_SUM_SLACK: f64 = 4.0;
/// With fewer dispatches, one cold start would fail the plain sum, and the fastest dispatch of a shape says little.
pub const MIN_DISPATCHES: usize = 10;
const LISTED: usize = 3;

/// The tolerances of one rule, for one new run.
pub struct Tolerances<'a> {
    pub plan: &'a Arc<RulePlan>,
    pub alignment: &'a Alignment<'a>,
    pub trial: &'a Trial<'a>,
    /// Those of the alignment.
    baselines: &'a [Found<'a>],
    /// The time of all subjects on each device.
    totals: BTreeMap<Slot, Runs<Amount>>,
}

/// Subjects that are judged as one, on each device.
type Pool = BTreeMap<Slot, Vec<Runs<Amount>>>;

#[derive(Default)]
struct Pools<'a> {
    small: Pool,
    /// The kernels and shapes without a partner.
    unmatched: Pool,
    /// All that both sides have, with no dispatch capped.
    plain: Pool,
    /// The subjects that the other side lacks.
    one_sided: Sides<Vec<&'a Subject>>,
}

impl<'a> Tolerances<'a> {
    pub fn new(
        plan: &'a Arc<RulePlan>,
        alignment: &'a Alignment<'a>,
        trial: &'a Trial,
        baselines: &'a [Found],
    ) -> Self {
        Self { plan, alignment, trial, baselines, totals: alignment.totals() }
    }

    fn method(&self) -> Method {
        self.plan.method
    }

    pub fn limits(&self) -> &Limits {
        &self.plan.rule.limits
    }

    fn min_share(&self) -> f64 {
        let is_all_judged = self.plan.is_exact || matches!(self.method().each, Each::Shape | Each::Case);
        self.plan.rule.min_share.unwrap_or(if is_all_judged { 0.0 } else { MIN_SHARE })
    }

    /// Shares go by the baseline, or by the new run if the baseline has no times.
    fn scale(&self, total_ns: Runs<f64>) -> Scale {
        let before = median_low(total_ns.old.into_iter().flatten());
        let total_ns = if before > 0.0 { before } else { total_ns.new.unwrap_or(0.0) };
        Scale { kind: self.method().kind, total_ns, min_share: self.min_share() }
    }

    pub fn scale_of(&self, pair: &Pair) -> Scale {
        self.scale(pair.runs.each(|on| Some(on.total_ns)))
    }

    fn scale_at(&self, slot: Slot) -> Scale {
        self.scale(self.totals.get(&slot).map(|total| total.each(|amount| Some(amount.value))).unwrap_or_default())
    }

    /// Whether a subject that a side lacks has the value 0 there.
    fn is_zero_if_absent(&self) -> bool {
        self.method().kind == Kind::Duration || self.plan.is_scratch()
    }

    /// `subjects` are those that have enough values.
    pub fn judge(&self, subjects: impl Iterator<Item = &'a Subject>) -> Vec<RuleResult> {
        let mut pools = Pools::default();
        let mut results = Vec::from_iter(subjects.filter_map(|subject| self.judge_subject(subject, &mut pools)));
        let noun = self.method().each.noun();
        if let Some(small) = pools.small.values().map(Vec::len).max().filter(|small| *small > 1) {
            let words =
                format!("{} with under {}% of the time each", count(small, noun), rounded(100.0 * self.min_share()));
            let result = self.judge_pool(Subject::SmallKernels, &pools.small, 1.0);
            results.push(explained(result.with_notes([Note::new(NoteKind::Other, words)]), true));
        }
        if !pools.unmatched.is_empty() {
            results.push(self.judge_unmatched(&pools));
        }
        let has_enough = |total: Amount| total.work.count() >= MIN_DISPATCHES;
        pools.plain.retain(|_, subjects| self.method().pool(subjects).old[0].is_some_and(has_enough));
        if !pools.plain.is_empty() {
            results.push(explained(self.judge_pool(Subject::SlowDispatches, &pools.plain, PLAIN_SUM_SLACK), true));
        }
        results
    }

    /// `None` for a subject that only the baseline has.
    fn judge_subject(&self, subject: &'a Subject, pools: &mut Pools<'a>) -> Option<RuleResult> {
        let groups = self.alignment.groups(subject);
        let mut pairs = self.alignment.pairs(subject, self.method());
        if self.method().each == Each::Shape {
            return self.judge_shape(subject, pairs);
        }
        let result = RuleResult::new(self.plan, subject.clone());
        if pairs.is_empty() {
            let waiver =
                Note::new(NoteKind::Waiver, "waived: it runs only on devices with under 1% of the busiest one's time");
            return groups.new.map(|_| result.with_notes([waiver]));
        }
        if !groups.is_on_both_sides() {
            pools.one_sided.side(groups.new.is_some()).push(subject);
        }
        // A device without a partner already leaves the rule unjudged, and its kernels are neither added nor removed.
        if self.trial.mismatches.iter().any(|found| matches!(found, Mismatch::DeviceCount(..))) {
            pairs.retain(|pair| self.totals.get(&pair.slot).is_some_and(Runs::is_on_both_sides));
        }
        let decided = Vec::from_iter(pairs.iter().filter_map(|pair| Some((pair, self.judge_pair(pair, pools)?))));
        let new = groups.new?;
        if decided.is_empty() {
            let words = "the baseline has no dispatch like these, so they count among the added kernels";
            return Some(result.with_notes([Note::new(NoteKind::Added, words)]));
        }
        let result = self.conclude(result, &decided);
        let old_run = result.worst_device().map_or(0, |worst| worst.decision.change.old_run);
        Some(result.with_notes(groups.old[old_run].into_iter().flat_map(|old| self.differences(Sides { old, new }))))
    }

    /// Puts what is small or has no partner into the pools. `None` if the devices have nothing in common.
    fn judge_pair(&self, pair: &Pair, pools: &mut Pools) -> Option<Decision> {
        let method = self.method();
        let scale = self.scale_of(pair);
        let Matched { common, rest } = method.matched(&pair.runs);
        if rest.present().next().is_some() {
            pools.unmatched.entry(pair.slot).or_default().push(rest);
        }
        let common = common?;
        let decision = self.limits().decide(&method.per_call_in(&common, &pair.runs), scale)?;
        if common.is_in_every_run() {
            self.add_to_pools(&common, pair.slot, scale, pools);
        }
        if method.kind == Kind::Duration && method.statistic == Some(Statistic::Sum) && !decision.is_over() {
            // One absurd dispatch in the baseline would leave room for all others to get slower.
            let capped_sums = pair.runs.each(|on| Method { statistic: None, ..method }.whole(*on));
            if let Some(capped) = self.limits().decide(&capped_sums, scale).filter(Decision::is_over) {
                return Some(Decision { is_capped: true, ..capped });
            }
        }
        Some(decision)
    }

    /// `common` has an amount in every run.
    fn add_to_pools(&self, common: &Runs<Amount>, slot: Slot, scale: Scale, pools: &mut Pools) {
        let method = self.method();
        if method.is_time() && !matches!(method.each, Each::Step | Each::StepKind) {
            let plain = |Amount { work, .. }: &Amount| {
                Some(Amount { value: method.factor * work.plain_ns, work: Work { ns: work.plain_ns, ..*work } })
            };
            pools.plain.entry(slot).or_default().push(common.each(plain));
        }
        let before_ns = median_low(common.old.iter().flatten().map(|amount| amount.work.ns));
        if before_ns < scale.min_share * scale.total_ns {
            // An average has the weights of one run, so that noise in the times cannot move a count.
            let weighted = |amount: &Amount| Some(Amount { work: common.first_old()?.work, ..*amount });
            let amounts = if method.is_additive() { common.clone() } else { common.each(weighted) };
            pools.small.entry(slot).or_default().push(amounts);
        }
    }

    /// `None` unless the shape has enough dispatches on both sides.
    fn judge_shape(&self, subject: &Subject, pairs: Vec<Pair>) -> Option<RuleResult> {
        let decided = Vec::from_iter(pairs.iter().filter_map(|pair| Some((pair, self.decide_shape(subject, pair)?))));
        (!decided.is_empty()).then(|| self.conclude(RuleResult::new(self.plan, subject.clone()), &decided))
    }

    fn decide_shape(&self, subject: &Subject, pair: &Pair) -> Option<Decision> {
        let method = self.method();
        let work = pair.runs.new?.part.work();
        // One name stands for several generated kernels, so if their number changed, its dispatches are not alike.
        let is_generated = subject.kernel().is_some_and(|kernel| kernel.is_generated());
        let is_alike = |on: &OnDevice| !is_generated || on.part.work().has_as_many_as(work);
        let has_enough = |on: &OnDevice| on.part.cells[0].dispatches >= MIN_DISPATCHES;
        // One odd run of the baseline must not hide the shape.
        let runs = pair.runs.each(|on| (has_enough(on) && is_alike(on)).then_some(*on));
        let scale = self.scale_of(pair);
        let means = method.per_call_in(&runs.each(|on| method.whole(*on)), &runs);
        if !method.is_time() {
            return self.limits().decide(&means, scale);
        }
        let fastest = runs.each(|on| Some(Amount { value: method.factor * on.part.cells[0].times.fastest, work }));
        let floor = method.factor * FLOOR_NS * MIN_FLOOR_DISPATCHES;
        let of_mean = self.limits().decide_above(&means, floor, scale)?;
        let of_fastest = self.limits().decide_above(&fastest, floor, scale)?;
        // Noise slows some dispatches. A regression slows the fastest one too.
        if of_mean.is_over() && !of_fastest.is_over_like(&of_mean) {
            return Some(Decision { assessment: Assessment::Waived(Waiver::Fastest), ..of_mean });
        }
        Some(of_mean)
    }

    /// The result with its devices, and with the values and the verdict of the worst. There must be one.
    pub fn conclude(&self, result: RuleResult, decided: &[(&Pair<'a>, Decision)]) -> RuleResult {
        let devices = Vec::from_iter(decided.iter().map(|(pair, decision)| self.device_result(pair, *decision)));
        let (pair, worst) = decided.iter().min_by(|(_, a), (_, b)| a.worst_first(b)).expect("there is a device");
        let old_run = worst.change.old_run;
        let runs = Sides { old: Some(self.baselines[old_run].old.position), new: Some(self.trial.position) };
        let device = if devices.len() > 1 { self.device_result(pair, *worst).device } else { None };
        explained(RuleResult { devices, basis: Basis::of(pair.runs.sides(old_run), runs, device), ..result }, true)
    }

    fn device_result(&self, pair: &Pair, decision: Decision) -> DeviceResult {
        let on = pair.runs.sides(decision.change.old_run);
        DeviceResult {
            position: pair.slot.1,
            device: on.new.and_then(|on| self.alignment.device(on.part)),
            shape: on.new.filter(|on| on.part.cells.len() == 1).map(|on| on.part.cells[0].key.shape),
            dispatches: on.map(|on| on.iter().flat_map(|on| &on.part.cells).map(|cell| cell.dispatches).sum()),
            decision,
        }
    }

    /// How the dispatches of a subject differ between the runs.
    fn differences(&self, groups: Sides<&Group>) -> Vec<Note> {
        let mut notes = Vec::new();
        let shapes = groups.map(|group| group.cells().map(|cell| cell.key.shape).collect::<BTreeSet<Shape>>());
        if self.method().each == Each::Kernel && shapes.old != shapes.new {
            let only = [shapes.new.difference(&shapes.old), shapes.old.difference(&shapes.new)].map(list_inline);
            let [here, there] = only.map(|shapes| if shapes.is_empty() { "none".into() } else { shapes });
            notes.push(format!("shapes (grid/workgroup) differ: {here} only here, {there} only in the baseline"));
        }
        let work = groups.map(|group| group.parts.iter().map(|part| part.work()).sum::<Work>());
        if !work.old.has_as_many_as(work.new) {
            notes.push(format!(
                "{} here, {} in the baseline",
                count(groups.new.dispatches(), "dispatch"),
                groups.old.dispatches()
            ));
        }
        notes.into_iter().map(|words| Note::new(NoteKind::Other, words)).collect()
    }

    fn judge_unmatched(&self, pools: &Pools) -> RuleResult {
        let slack = if self.method().kind == Kind::Duration { UNMATCHED_SLACK } else { 1.0 };
        let which = Note::new(NoteKind::Other, self.one_sided_words(&pools.one_sided));
        let result = self.judge_pool(Subject::Unmatched, &pools.unmatched, slack).with_notes([which]);
        if self.is_zero_if_absent() {
            return explained(result, true);
        }
        // Other values of different kernels need not agree, so a difference only shows that a person must look.
        let result = explained(result, false);
        let has_nothing_to_go_by = pools.unmatched.iter().any(|(&slot, subjects)| {
            let total = self.method().pool(subjects);
            let small_ns = self.min_share() * self.scale_at(slot).total_ns;
            total.first_old().is_none()
                && total.new.is_some_and(|added| added.work.ns == 0.0 || added.work.ns >= small_ns)
        });
        if !has_nothing_to_go_by && !result.devices.iter().any(|device| device.decision.is_over()) {
            return result;
        }
        let old_name =
            if let [Subject::Kernel(only)] = pools.one_sided.old[..] { only.short_name() } else { "OLD_NAME" };
        let advice = format!("if it was renamed, add `baseline_kernel: {}`", shorten(old_name, 60));
        result.with_reasons([Reason::no_values("a kernel is not in the baseline").advising(advice)])
    }

    /// `1 kernel removed (gemm_v1), 1 kernel added (gemm_v2)`.
    fn one_sided_words(&self, one_sided: &Sides<Vec<&Subject>>) -> String {
        let name = |subject: &&Subject| match subject.kernel() {
            Some(kernel) => self.trial.labels.of(kernel),
            None => shorten(&subject.lasting_name(), 80),
        };
        let mut lists = Vec::new();
        for (subjects, word) in [(&one_sided.old, "removed"), (&one_sided.new, "added")] {
            if !subjects.is_empty() {
                let names = list_first(LISTED, subjects.iter().map(name));
                lists.push(format!("{} {word} ({names})", count(subjects.len(), self.method().each.noun())));
            }
        }
        if lists.is_empty() { "shapes or devices that only one side has".into() } else { list_inline(lists) }
    }

    /// The decision on each device, by tolerances that are `slack` times as wide. It still has to be explained.
    fn judge_pool(&self, subject: Subject, pool: &Pool, slack: f64) -> RuleResult {
        let is_unmatched = subject == Subject::Unmatched;
        let method = if is_unmatched { self.method().for_unmatched() } else { self.method() };
        let absent = (is_unmatched && self.is_zero_if_absent()).then(Amount::default);
        let mut decided = Vec::new();
        for (&slot, subjects) in pool {
            let amounts = method.pool(subjects).map(|amount| amount.copied().or(absent));
            let work = amounts.sides(0).map(|amount| amount.unwrap_or_default().work);
            // A tolerance in nanoseconds is for one dispatch, and this is a total.
            let calls = if method.is_per_call() { work.old.dispatches.max(work.new.dispatches) } else { 1.0 };
            let Some(mut decision) = self.limits().widened(slack, calls).decide(&amounts, self.scale_at(slot)) else {
                continue;
            };
            let is_time_of_unmatched = is_unmatched && method.kind == Kind::Duration;
            if is_time_of_unmatched && decision.is_over() && !self.has_whole_moved(slot, decision.direction) {
                decision.assessment = Assessment::Waived(Waiver::Whole);
            }
            let (rank, position) = slot;
            let device = rank.map(|rank| Device { rank: Some(rank), is_numbered: true, ..Device::default() });
            let dispatches = work.map(Work::count);
            decided.push((DeviceResult { position, device, shape: None, dispatches, decision }, work));
        }
        let worst = decided.iter().min_by(|(a, _), (b, _)| a.decision.worst_first(&b.decision));
        let work = worst.map(|(_, work)| *work).unwrap_or_default();
        RuleResult {
            limits: self.limits().widened(slack, 1.0),
            method: Method { each: Each::Together, ..method },
            devices: decided.into_iter().map(|(device, _)| device).collect(),
            dispatches: work.new.count(),
            basis: Basis { work, ..Basis::default() },
            ..RuleResult::new(self.plan, subject)
        }
    }

    /// Splitting or replacing kernels is no fault unless the whole got slower.
    fn has_whole_moved(&self, (rank, _): Slot, direction: Direction) -> bool {
        let mut totals = self.totals.iter().filter(|(slot, _)| slot.0 == rank);
        totals.any(|(&slot, total)| {
            let amounts = total.map(|amount| Some(amount.copied().unwrap_or_default()));
            Limits::none_in(direction).decide(&amounts, self.scale_at(slot)).is_some_and(|whole| whole.is_over())
        })
    }
}

/// Adds the worst device's decision in words. A change that counts fails the result only if that `is_sure`.
fn explained(result: RuleResult, is_sure: bool) -> RuleResult {
    let Some(&DeviceResult { device, decision, .. }) = result.worst_device() else { return result };
    let words = decision.words(&result.plan.unit);
    let slow = result.slow_devices();
    let words = match device {
        _ if result.devices.len() == 1 => words,
        Some(device) if slow.len() > 1 => {
            let others =
                list_inline(slow[1..].iter().map(|device| device.owner().unwrap_or_else(|| device.to_string())));
            format!("on {device}, {words}; also on {others} ({} of {} devices)", slow.len(), result.devices.len())
        }
        Some(device) if slow.len() == 1 => format!("on {device}, {words} (1 of {} devices)", result.devices.len()),
        Some(device) => format!("on {device}, {words}"),
        None => words,
    };
    let is_plain = slow.is_empty() && !decision.is_capped;
    match decision.assessment {
        Assessment::Over if is_sure => result.with_reasons([Reason::new(ReasonKind::Change { is_plain }, words)]),
        Assessment::Over => result.with_notes([Note::new(NoteKind::Other, words)]),
        Assessment::Waived(_) => result.with_notes([Note::new(NoteKind::Waiver, words)]),
        Assessment::Gain => result.with_notes([Note::new(NoteKind::Gain, words)]),
        Assessment::Within => result,
    }
}
