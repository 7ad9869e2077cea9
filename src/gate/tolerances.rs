//! Judges the subjects of an alignment by `max_rise` and `max_drop`, on each pair of devices.
//!
//! A subject with enough of the time is judged on its own. The small ones are judged together, and so are those that
//! only one side has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::compare::align::{Alignment, Pair, Slot};
use crate::compare::amount::{Amount, Matched, Method, OnDevice, Runs};
use crate::compare::change::{Direction, FLOOR_NS, MIN_FLOOR_DISPATCHES, MIN_SHARE, Scale, median_low};
use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::select::{Group, Subject};
use crate::compare::table::{Each, Shape};
use crate::compare::times::Work;
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::result::{Basis, DeviceResult, Note, NoteKind, Reason, ReasonKind, RuleResult};
use crate::gate::rules::limits::{Assessment, Decision, Limits, Waiver};
use crate::gate::rules::plan::RulePlan;
use crate::profile::kernel_labels::KernelLabels;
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
    /// The time of all subjects on each device.
    pub totals: BTreeMap<Slot, Runs<Amount>>,
    /// The positions of the aligned runs among those that were given.
    pub positions: (&'a [usize], usize),
    /// Whether the sides have different numbers of devices. Those without a partner are then not compared.
    pub lacks_devices: bool,
    pub labels: &'a KernelLabels,
}

/// Subjects that are judged as one, on each device.
type Pool = BTreeMap<Slot, Vec<Runs<Amount>>>;

#[derive(Default)]
struct Pools<'a> {
    small: Pool,
    unmatched: Pool,
    plain: Pool,
    /// The subjects that the other side lacks.
    one_sided: Sides<Vec<&'a Subject>>,
}

impl<'a> Tolerances<'a> {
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
            results
                .push(RuleResult { notes: [vec![Note::new(NoteKind::Other, words)], result.notes].concat(), ..result });
        }
        if !pools.unmatched.is_empty() {
            results.push(self.judge_unmatched(&pools));
        }
        let has_enough = |total: Amount| total.work.count() >= MIN_DISPATCHES;
        pools.plain.retain(|_, subjects| self.method().pool(subjects).old[0].is_some_and(has_enough));
        if !pools.plain.is_empty() {
            results.push(self.judge_pool(Subject::SlowDispatches, &pools.plain, PLAIN_SUM_SLACK));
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
        pairs.retain(|pair| !self.lacks_devices || self.totals.get(&pair.slot).is_some_and(Runs::is_on_both_sides));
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
        let mut decision = self.limits().decide(&method.per_call_in(&common, &pair.runs), scale)?;
        if method.is_time() && !matches!(method.each, Each::Step | Each::StepKind) && common.is_in_every_run() {
            let plain = |amount: &Amount| {
                Some(Amount {
                    value: method.factor * amount.work.plain_ns,
                    work: Work { ns: amount.work.plain_ns, ..amount.work },
                })
            };
            pools.plain.entry(pair.slot).or_default().push(common.each(plain));
        }
        if method.kind == Kind::Duration
            && method.statistic == Some(Statistic::Sum)
            && decision.assessment != Assessment::Over
        {
            // One absurd dispatch in the baseline would leave room for all others to get slower.
            let capped =
                self.limits().decide(&pair.runs.each(|on| Method { statistic: None, ..method }.whole(*on)), scale);
            if let Some(capped) = capped.filter(|capped| capped.assessment == Assessment::Over) {
                decision = Decision { is_capped: true, ..capped };
            }
        }
        let before_ns = median_low(common.old.iter().flatten().map(|amount| amount.work.ns));
        if before_ns < scale.min_share * scale.total_ns && common.is_in_every_run() {
            // The weights are those of one run, so that noise in the times cannot move a count.
            let weight = common.old[0].filter(|_| !method.is_additive()).map(|first| first.work);
            let weighted = common.each(|amount| Some(Amount { work: weight.unwrap_or(amount.work), ..*amount }));
            pools.small.entry(pair.slot).or_default().push(weighted);
        }
        Some(decision)
    }

    /// `None` unless the shape has enough dispatches in every run.
    fn judge_shape(&self, subject: &Subject, pairs: Vec<Pair>) -> Option<RuleResult> {
        let method = self.method();
        let decide = |pair: &Pair| {
            let work = pair.runs.new?.part.work();
            // One name stands for several generated kernels, so if their number changed, its dispatches are not alike.
            let is_alike = |on: &OnDevice| {
                !subject.kernel().is_some_and(|kernel| kernel.is_generated()) || on.part.work().has_as_many_as(work)
            };
            let has_enough = |on: &OnDevice| on.part.cells[0].dispatches >= MIN_DISPATCHES && is_alike(on);
            pair.runs.all().all(|on| on.is_some_and(has_enough)).then_some(())?;
            let amounts = method.per_call_in(&pair.runs.each(|on| method.whole(*on)), &pair.runs);
            if !method.is_time() {
                return self.limits().decide(&amounts, self.scale_of(pair));
            }
            // Noise slows some dispatches. A regression slows the fastest one too.
            let fastest =
                pair.runs.each(|on| Some(Amount { value: method.factor * on.part.cells[0].times.fastest, work }));
            let floor = method.factor * FLOOR_NS * MIN_FLOOR_DISPATCHES;
            let decide = |amounts| self.limits().decide_above(amounts, floor, self.scale_of(pair));
            let (mean, fastest) = (decide(&amounts)?, decide(&fastest)?);
            let is_noise = mean.assessment == Assessment::Over
                && (fastest.assessment, fastest.direction) != (Assessment::Over, mean.direction);
            Some(if is_noise { Decision { assessment: Assessment::Waived(Waiver::Fastest), ..mean } } else { mean })
        };
        let decided = Vec::from_iter(pairs.iter().filter_map(|pair| Some((pair, decide(pair)?))));
        (!decided.is_empty()).then(|| self.conclude(RuleResult::new(self.plan, subject.clone()), &decided))
    }

    /// The result with its devices, and with the values and the verdict of the worst. There must be one.
    pub fn conclude(&self, result: RuleResult, decided: &[(&Pair<'a>, Decision)]) -> RuleResult {
        let sides = |(pair, decision): &(&Pair<'a>, Decision)| Sides {
            old: pair.runs.old[decision.change.old_run],
            new: pair.runs.new,
        };
        let device = |decided: &(&Pair<'a>, Decision)| {
            let on = sides(decided);
            DeviceResult {
                position: decided.0.slot.1,
                device: on.new.and_then(|on| self.alignment.device(on.part)),
                shape: on.new.filter(|on| on.part.cells.len() == 1).map(|on| on.part.cells[0].key.shape),
                dispatches: on.map(|on| on.iter().flat_map(|on| &on.part.cells).map(|cell| cell.dispatches).sum()),
                decision: decided.1,
            }
        };
        let worst = decided.iter().min_by(|a, b| a.1.worst_first(&b.1)).expect("there is a device");
        let runs = Sides { old: Some(self.positions.0[worst.1.change.old_run]), new: Some(self.positions.1) };
        let basis = Basis::of(sides(worst), runs, device(worst).device.filter(|_| decided.len() > 1));
        explained(RuleResult { devices: decided.iter().map(device).collect(), basis, ..result }, true)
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
        let result = self.judge_pool(Subject::Unmatched, &pools.unmatched, slack);
        let has_nothing_to_go_by = pools.unmatched.iter().any(|(&slot, subjects)| {
            let total = self.method().pool(subjects);
            let small_ns = self.min_share() * self.scale_at(slot).total_ns;
            total.first_old().is_none()
                && total.new.is_some_and(|added| added.work.ns == 0.0 || added.work.ns >= small_ns)
        });
        let is_over = result.worst_device().is_some_and(|worst| worst.decision.assessment == Assessment::Over);
        let is_in_doubt = !self.is_zero_if_absent() && (is_over || has_nothing_to_go_by);
        let old_name =
            if let [Subject::Kernel(only)] = pools.one_sided.old[..] { only.short_name() } else { "OLD_NAME" };
        let advice = format!("if it was renamed, add `baseline_kernel: {}`", shorten(old_name, 60));
        let reason = is_in_doubt.then(|| Reason::no_values("a kernel is not in the baseline").advising(advice));

        let name = |subject: &&Subject| {
            subject.kernel().map_or_else(|| shorten(&subject.lasting_name(), 80), |kernel| self.labels.of(kernel))
        };
        let list = |(subjects, word): (&Vec<&Subject>, &str)| {
            let listed = list_first(LISTED, subjects.iter().map(name));
            format!("{} {word} ({listed})", count(subjects.len(), self.method().each.noun()))
        };
        let sides = pools.one_sided.as_ref().zip(Sides { old: "removed", new: "added" }).both();
        let words = list_inline(sides.filter(|(subjects, _)| !subjects.is_empty()).map(list));
        let which = Note::new(
            NoteKind::Other,
            if words.is_empty() { "shapes or devices that only one side has" } else { &words },
        );
        RuleResult { notes: [vec![which], result.notes].concat(), ..result }.with_reasons(reason)
    }

    /// The tolerances are `slack` times as wide.
    fn judge_pool(&self, subject: Subject, pool: &Pool, slack: f64) -> RuleResult {
        let is_unmatched = subject == Subject::Unmatched;
        let method = if is_unmatched { self.method().for_unmatched() } else { self.method() };
        let absent = (is_unmatched && self.is_zero_if_absent()).then(Amount::default);
        let mut worst_work = None::<(Decision, Sides<Work>)>;
        let mut decide = |slot: Slot, subjects: &[Runs<Amount>]| {
            let amounts = method.pool(subjects).map(|amount| amount.copied().or(absent));
            let work = Sides { old: amounts.old[0], new: amounts.new }.map(|amount| amount.unwrap_or_default().work);
            // A tolerance in nanoseconds is for one dispatch, and this is a total.
            let calls = if method.is_per_call() { work.old.dispatches.max(work.new.dispatches) } else { 1.0 };
            let mut decision = self.limits().widened(slack, calls).decide(&amounts, self.scale_at(slot))?;
            if is_unmatched
                && method.kind == Kind::Duration
                && decision.assessment == Assessment::Over
                && !self.has_whole_moved(slot, decision.direction)
            {
                decision.assessment = Assessment::Waived(Waiver::Whole);
            }
            if worst_work.is_none_or(|(worst, _)| decision.worst_first(&worst).is_lt()) {
                worst_work = Some((decision, work));
            }
            let device = slot.0.map(|rank| Device { rank: Some(rank), is_numbered: true, ..Device::default() });
            Some(DeviceResult { position: slot.1, device, shape: None, dispatches: work.map(Work::count), decision })
        };
        let devices = pool.iter().filter_map(|(slot, subjects)| decide(*slot, subjects)).collect();
        let work = worst_work.map(|(_, work)| work).unwrap_or_default();
        let result = RuleResult {
            limits: self.limits().widened(slack, 1.0),
            method: Method { each: Each::Together, ..method },
            devices,
            dispatches: work.new.count(),
            basis: Basis { work, ..Basis::default() },
            ..RuleResult::new(self.plan, subject)
        };
        // Other values of different kernels need not agree, so a difference only shows that a person must look.
        explained(result, !is_unmatched || self.is_zero_if_absent())
    }

    /// Splitting or replacing kernels is no fault unless the whole got slower.
    fn has_whole_moved(&self, (rank, _): Slot, direction: Direction) -> bool {
        let mut totals = self.totals.iter().filter(|(slot, _)| slot.0 == rank);
        totals.any(|(&slot, total)| {
            let amounts = total.map(|amount| Some(amount.copied().unwrap_or_default()));
            Limits::none_in(direction)
                .decide(&amounts, self.scale_at(slot))
                .is_some_and(|whole| whole.assessment == Assessment::Over)
        })
    }
}

/// Adds the worst device's decision in words. A change that counts fails the result only if that `is_sure`.
fn explained(result: RuleResult, is_sure: bool) -> RuleResult {
    let Some(&DeviceResult { device, decision, .. }) = result.worst_device() else { return result };
    let words = decision.words(&result.plan.unit);
    let slow = result.slow_devices();
    let words = match device.filter(|_| result.devices.len() > 1) {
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
