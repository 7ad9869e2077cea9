//! Judges a rule's kernels by `max_rise` and `max_drop`, on each device.
//!
//! A kernel with enough of the time is judged on its own. The small ones are judged together, and so are those that
//! only one side has.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::compare::change::{MIN_SHARE, Scale};
use crate::compare::matching::{Amount, Matched, Method, Runs};
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::compare::summary::{OnDevice, Summary};
use crate::compare::work::missing_share;
use crate::formula::quantity::Kind;
use crate::gate::bounds::lacking_values;
use crate::gate::lookup::RunValues;
use crate::gate::reason::ReasonKind;
use crate::gate::result::{DeviceResult, LineScope, RuleResult, Verdict};
use crate::gate::rules::Target;
use crate::gate::rules::limits::{Assessment, Decision};
use crate::gate::snapshot::RuleStats;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::store::launch::{Field, LaunchColumn};
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;
use crate::util::escape::shorten;
use crate::util::wording::{count, list_inline, rounded};

/// Times of other kernels or shapes are a rougher match, and get this many tolerances.
const UNMATCHED_SLACK: f64 = 2.0;
/// A plain sum has every cold start and interruption in it, and gets this many.
const PLAIN_SUM_SLACK: f64 = 4.0;
/// With fewer dispatches, one cold start would fail the plain sum.
const MIN_PLAIN_SUM_DISPATCHES: usize = 10;
const LISTED_KERNELS: usize = 3;

/// A kernel of either side.
pub struct KernelRuns<'a> {
    pub names: Sides<Option<&'a Kernel>>,
    pub summaries: Runs<&'a Summary>,
    /// `None` if only the baseline has the kernel.
    pub line: Option<RuleResult<'a>>,
    /// For each run, the devices that are compared.
    pub placed: Sides<Vec<Cow<'a, [OnDevice]>>>,
}

/// The tolerances of one rule.
pub struct Comparison<'a, 'r> {
    /// What every line of the rule starts from.
    pub blank: RuleResult<'a>,
    pub stats: &'r RuleStats,
    pub runs: &'r Sides<Vec<RunValues<'a>>>,
    pub labels: &'r KernelLabels,
    /// Whether kernels are compared over all their devices at once.
    pub is_whole: bool,
}

/// Kernels that are judged as one, by the position of their devices.
type Pool = BTreeMap<usize, Vec<Runs<Amount>>>;

#[derive(Default)]
struct Pools<'a> {
    small: Pool,
    unmatched: Pool,
    plain: Pool,
    /// The kernels that the other side lacks.
    one_sided: Sides<Vec<&'a Kernel>>,
    /// The time of the rule's kernels by device, longest first.
    times: IndexMap<usize, f64>,
}

impl Pools<'_> {
    fn time_at(&self, position: usize) -> f64 {
        self.times.get_index(position).or(self.times.last()).map_or(0.0, |(_, ns)| *ns)
    }
}

impl<'a> Comparison<'a, '_> {
    /// Also gives the share of the rule's own work that the new run lacks, if that is too much.
    pub fn judge(&self, mut kernels: Vec<KernelRuns<'a>>) -> (Vec<RuleResult<'a>>, Option<f64>) {
        let most_devices = self.place(&mut kernels);
        let missing_share = missing_work(&kernels);
        let mut pools = Pools { times: device_times(&kernels), ..Pools::default() };
        for kernel in kernels.iter_mut().filter(|kernel| kernel.can_be_compared()) {
            let pairs = self.blank.method.pair_devices(&kernel.placed);
            let results = (0..most_devices).zip(&pairs).filter_map(|(at, pair)| self.judge_pair(pair, at, &mut pools));
            let results = results.collect();
            if pairs.is_empty() {
                let words = "waived: it runs only on devices with under 1% of the busiest one's time";
                kernel.line.iter_mut().for_each(|line| line.remark(ReasonKind::Waiver, words));
                continue;
            }
            pools.one_sided.old.extend(kernel.names.old.filter(|_| kernel.names.new.is_none()));
            pools.one_sided.new.extend(kernel.names.new.filter(|_| kernel.names.old.is_none()));
            kernel.conclude(results);
        }

        let method = self.blank.method;
        let mut lines: Vec<RuleResult> = kernels.into_iter().filter_map(|kernel| kernel.line).collect();
        if let Some(small) = pools.small.values().map(Vec::len).max().filter(|small| *small > 1) {
            let mut line = self.judge_pool(LineScope::SmallKernels, &pools.small, &pools);
            let small = count(small, self.blank.rule.target.noun());
            let share = rounded(100.0 * self.min_share());
            line.remarks.insert(0, format!("{small} with under {share}% of the time each").into());
            lines.push(line);
        }
        if !pools.unmatched.is_empty() {
            lines.push(self.judge_unmatched(&pools));
        }
        let has_enough = |total: Amount| total.work.dispatches >= MIN_PLAIN_SUM_DISPATCHES;
        pools.plain.retain(|_, kernels| method.pool(kernels).old[0].is_some_and(has_enough));
        let net = self.judge_pool(LineScope::SlowDispatches, &pools.plain, &pools);
        if net.verdict() == Verdict::Fail && lines.iter().all(|line| line.verdict() != Verdict::Fail) {
            lines.push(net);
        }
        (lines, missing_share)
    }

    fn min_share(&self) -> f64 {
        self.blank.rule.min_share.unwrap_or(if self.stats.is_exact { 0.0 } else { MIN_SHARE })
    }

    fn scale(&self, total_ns: f64) -> Scale {
        Scale { kind: self.stats.kind, total_ns, min_share: self.min_share() }
    }

    /// Whether a kernel that a side lacks has the value 0 there.
    fn is_zero_if_absent(&self) -> bool {
        self.stats.kind == Kind::Duration
            || LaunchColumn::named(&self.stats.formula) == Some(LaunchColumn::Field(Field::Scratch))
    }

    /// Gives each kernel its devices that count, in each run that has enough values. Returns how many can have a partner.
    fn place(&self, kernels: &mut [KernelRuns<'a>]) -> usize {
        let firsts = self.runs.as_ref().map(|side| side[0].info);
        let wanted = firsts.wanted_devices();
        let is_main = self.runs.by_run(|run| run.info.is_main(wanted));
        // A rule for a kernel of a minor device still judges it.
        let mut used = self.runs.new[0].kernels.values().flat_map(|summary| &summary.devices);
        let counts_all = firsts.old.devices.is_empty() || !used.any(|on| is_main.new[0][on.device]);
        for kernel in kernels {
            kernel.placed = kernel.summaries.zip_runs(&is_main, |summary, is_main| {
                match summary.filter(|summary| lacking_values(self.blank.rule, summary).is_none()) {
                    Some(summary) if self.is_whole => summary.as_one_device().into_iter().collect(),
                    Some(summary) if counts_all => Cow::from(&summary.devices),
                    Some(summary) => summary.main_devices(is_main),
                    None => Cow::default(),
                }
            });
        }
        let counts = is_main.map(|side| side[0].iter().filter(|is_main| **is_main).count());
        if counts_all { usize::MAX } else { counts.old.min(counts.new) }
    }

    /// Judges what one kernel has in common on a pair of devices, and adds it to the pools.
    fn judge_pair(&self, pair: &Runs<&OnDevice>, position: usize, pools: &mut Pools) -> Option<DeviceResult> {
        let RuleResult { method, limits, .. } = self.blank;
        let on_old_device = pair.old[0].and_then(|on| pools.times.get(&on.device).copied());
        let scale = self.scale(on_old_device.unwrap_or_else(|| pools.time_at(position)));
        let add = |pool: &mut Pool, amounts| pool.entry(position).or_default().push(amounts);

        let Matched { common, rest } = method.matched(pair);
        let rest = if pair.is_on_both_sides() { rest } else { pair.each(|on| method.for_unmatched().whole(on)) };
        if rest.present().next().is_some() {
            add(&mut pools.unmatched, rest);
        }
        let common = common?;
        let mut decision = limits.decide(&method.per_dispatch(&common), scale)?;
        if method.kind == Kind::Duration && method.statistic.is_none() {
            let plain = common.zip_runs(pair, |amount, on| with_slowest((*amount)?, (*on)?, method));
            if plain.is_in_every_run() {
                add(&mut pools.plain, plain);
            }
        } else if method.kind == Kind::Duration && method.is_additive() && decision.assessment != Assessment::Over {
            // One absurd dispatch in the baseline would leave room for all others to get slower.
            let net = limits.decide(&pair.each(|on| Method { statistic: None, ..method }.whole(on)), scale);
            if let Some(net) = net.filter(|net| net.assessment == Assessment::Over) {
                decision = Decision { is_trimmed: true, ..net };
            }
        }
        if decision.change.share < scale.min_share && common.is_in_every_run() {
            // The weights are those of one run, so that noise in the times cannot move a count.
            let weight = common.old[0].filter(|_| !method.is_additive()).map(|first| first.work);
            let weighted = common.each(|amount| Some(Amount { work: weight.unwrap_or(amount.work), ..*amount }));
            add(&mut pools.small, weighted);
        }

        let chosen = pair.as_ref().zip(decision.change.runs).map(|(side, run)| side[run]).complete()?;
        let new_devices = &self.runs.new[decision.change.runs.new].info.devices;
        Some(DeviceResult {
            position,
            devices: chosen.map(|on| Some(on.device)),
            id: (!self.is_whole).then(|| new_devices[chosen.new.device].id),
            shape: if let [only] = chosen.new.shapes[..] { Some(only.shape) } else { None },
            dispatches: chosen.map(|on| on.work().dispatches),
            decision,
        })
    }

    fn judge_unmatched(&self, pools: &Pools) -> RuleResult<'a> {
        let RuleResult { rule, method, .. } = self.blank;
        let mut line = self.judge_pool(LineScope::Unmatched, &pools.unmatched, pools);
        let has_nothing_to_go_by = pools.unmatched.iter().any(|(&position, kernels)| {
            let total = method.pool(kernels);
            let small_ns = self.min_share() * pools.time_at(position);
            let is_small = |added: &Amount| added.work.ns > 0.0 && added.work.ns < small_ns;
            !total.is_on_both_sides() && !total.new.iter().flatten().all(is_small)
        });
        if !self.is_zero_if_absent() && (line.verdict() != Verdict::Pass || has_nothing_to_go_by) {
            let old_name = if let [only] = &pools.one_sided.old[..] { only.short_name() } else { "OLD_NAME" };
            let advice = format!("if it was renamed, add `baseline_kernel: {}`", shorten(old_name, 60));
            line.leave_unjudged(format!("a kernel is not in the baseline; {advice}"));
        }
        let name = |kernel: &&Kernel| if method.is_total { shorten(kernel.name(), 80) } else { self.labels.of(kernel) };
        let list = |(kernels, word): (&Vec<&Kernel>, &str)| {
            let more = if kernels.len() > LISTED_KERNELS { ", ..." } else { "" };
            let listed = list_inline(kernels.iter().take(LISTED_KERNELS).map(name));
            format!("{} {word} ({listed}{more})", count(kernels.len(), rule.target.noun()))
        };
        let sides = pools.one_sided.as_ref().zip(Sides { old: "removed", new: "added" }).both();
        let words = list_inline(sides.filter(|(kernels, _)| !kernels.is_empty()).map(list));
        let words = if words.is_empty() { "shapes or devices that only one side has" } else { &words };
        line.remarks.insert(0, words.into());
        line
    }

    fn judge_pool(&self, scope: LineScope<'a>, pool: &Pool, pools: &Pools) -> RuleResult<'a> {
        let RuleResult { rule, unit, limits, method, .. } = self.blank;
        let is_unmatched = scope == LineScope::Unmatched;
        let method = if is_unmatched { method.for_unmatched() } else { method };
        let slack = match scope {
            LineScope::SlowDispatches => PLAIN_SUM_SLACK,
            LineScope::Unmatched if method.kind == Kind::Duration => UNMATCHED_SLACK,
            _ => 1.0,
        };
        let absent = (is_unmatched && self.is_zero_if_absent()).then(Amount::default);
        // A tolerance in nanoseconds is for one dispatch, and this is a total.
        let is_per_dispatch = method.is_additive() && !method.is_total && rule.statistic != Some(Statistic::Sum);
        let results = pool.iter().filter_map(|(&position, kernels)| {
            let amounts = method.pool(kernels).by_run(|amount| amount.or(absent));
            let dispatches = amounts.as_ref().map(|side| side[0].map_or(0, |amount| amount.work.dispatches));
            let limits = limits.widened(slack, if is_per_dispatch { dispatches.old.max(dispatches.new) } else { 1 });
            let decision = limits.decide(&amounts, self.scale(pools.time_at(position)))?;
            Some(DeviceResult { position, devices: Sides::default(), id: None, shape: None, dispatches, decision })
        });
        let mut line = RuleResult::new(rule, unit, Method { is_total: true, ..method }, scope);
        line.limits = limits.widened(slack, 1);
        // Other values of different kernels need not agree, so a difference only shows that a person must look.
        let is_sure = !is_unmatched || self.is_zero_if_absent();
        line.conclude(results.collect(), if is_sure { Verdict::Fail } else { Verdict::Unjudged });
        line
    }
}

impl KernelRuns<'_> {
    fn can_be_compared(&self) -> bool {
        !self.line.as_ref().is_some_and(RuleResult::is_doubted)
    }

    fn conclude(&mut self, results: Vec<DeviceResult>) {
        let Some(line) = &mut self.line else { return };
        line.conclude(results, Verdict::Fail);
        let Some(worst) = line.worst_device() else {
            line.values.old = None;
            let words = "the baseline has no dispatch like these, so they count among the added kernels";
            return line.remark(ReasonKind::Unmatched, words);
        };
        line.summaries = self.summaries.as_ref().zip(worst.decision.change.runs).map(|(side, run)| side[run]);
        let Some(Sides { old, new }) = line.summaries.complete() else { return };
        line.dispatches = new.dispatches;
        let shapes = Sides { old, new }.map(Summary::shapes);
        if !line.rule.is_total() && !shapes.old.is_empty() && shapes.old != shapes.new {
            let only = [shapes.new.difference(&shapes.old), shapes.old.difference(&shapes.new)].map(list_inline);
            let [here, there] = only.map(|shapes| if shapes.is_empty() { "none".into() } else { shapes });
            let words = format!("shapes (grid/workgroup) differ: {here} only here, {there} only in the baseline");
            line.remark(ReasonKind::Other, words);
        }
        if old.dispatches != new.dispatches && line.rule.target != Target::Step {
            let words = format!("{} here, {} in the baseline", count(new.dispatches, "dispatch"), old.dispatches);
            line.remark(ReasonKind::Other, words);
        }
    }
}

fn missing_work(kernels: &[KernelRuns]) -> Option<f64> {
    let is_by_kernel = |on: &OnDevice| on.shapes.iter().all(|known| known.shape.kernel.is_some());
    let mut tasks = Sides::<Vec<_>>::default();
    for (number, kernel) in kernels.iter().filter(|kernel| kernel.can_be_compared()).enumerate() {
        let Sides { old, new } = kernel.placed.as_ref().map(|side| &side[0]);
        // Some baselines have a total of times only as one number. The whole run's work must do for them.
        let new = if new.iter().any(is_by_kernel) && !old.iter().all(is_by_kernel) { old } else { new };
        tasks.old.extend(old.iter().flat_map(|on| on.tasks(number)));
        tasks.new.extend(new.iter().flat_map(|on| on.tasks(number)));
    }
    missing_share(tasks)
}

/// Those of the first baseline run, or of the new one if that has no times.
fn device_times(kernels: &[KernelRuns]) -> IndexMap<usize, f64> {
    let mut times = Sides::<IndexMap<usize, f64>>::default();
    for Sides { old, new } in kernels.iter().map(|kernel| &kernel.placed) {
        old[0].iter().for_each(|on| *times.old.entry(on.device).or_default() += on.work().ns);
        new[0].iter().for_each(|on| *times.new.entry(on.device).or_default() += on.work().ns);
    }
    let mut times = Vec::from_iter(if times.old.values().any(|ns| *ns > 0.0) { times.old } else { times.new });
    times.order_by(|a, b| b.1.total_cmp(&a.1));
    times.into_iter().collect()
}

/// A matched time, scaled up by what trimming took from its device.
fn with_slowest(amount: Amount, on: &OnDevice, trimmed: Method) -> Option<Amount> {
    let factor = on.statistics?.mean * on.work().dispatches as f64 / trimmed.whole(on)?.value;
    Some(Amount { value: amount.value * factor, ..amount }).filter(|amount| amount.value.is_finite())
}
