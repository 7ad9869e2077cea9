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
use crate::gate::reason::{Reason, ReasonKind};
use crate::gate::result::{DeviceResult, LineScope, RuleResult, Verdict};
use crate::gate::rules::Target;
use crate::gate::rules::limits::{Assessment, Decision};
use crate::gate::snapshot::RuleStats;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::store::launch::{Field, LaunchColumn};
use crate::util::collections::HashMap;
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
}

pub struct Comparison<'a, 'r> {
    /// What every line of the rule starts from.
    blank: RuleResult<'a>,
    method: Method,
    min_share: f64,
    /// Whether a kernel that a side lacks has the value 0 there.
    is_zero_if_absent: bool,
    runs: &'r Sides<Vec<RunValues<'a>>>,
    /// Whether kernels are compared over all their devices at once.
    is_whole: bool,
    /// By run and device. Empty where every device counts.
    is_main: Sides<Vec<Vec<bool>>>,
    /// Beyond this many, a device has no partner.
    most_devices: usize,
}

/// Kernels that are judged as one, on one pair of devices.
struct Pool {
    kernels: Vec<Runs<Amount>>,
    scale: Scale,
}

/// Each by the position of the devices.
#[derive(Default)]
struct Pools {
    small: BTreeMap<usize, Pool>,
    unmatched: BTreeMap<usize, Pool>,
    plain: BTreeMap<usize, Pool>,
}

impl Pool {
    /// The amount of each run. A run without any of the kernels gets `absent`.
    fn total(&self, method: Method, absent: Option<Amount>) -> Runs<Amount> {
        let of_side = |side: fn(&Runs<Amount>) -> &Vec<Option<Amount>>| {
            let of_run =
                |run: usize| method.pool(&self.kernels.iter().flat_map(|kernel| side(kernel)[run]).collect::<Vec<_>>());
            (0..side(&self.kernels[0]).len()).map(|run| of_run(run).or(absent)).collect()
        };
        Sides { old: of_side(|kernel| &kernel.old), new: of_side(|kernel| &kernel.new) }
    }
}

impl<'a, 'r> Comparison<'a, 'r> {
    pub fn new(
        blank: RuleResult<'a>,
        stats: &RuleStats,
        runs: &'r Sides<Vec<RunValues<'a>>>,
        is_whole: bool,
        main_devices: usize,
    ) -> Self {
        let mut is_main =
            runs.as_ref().map(|side| side.iter().map(|run| run.info.is_main(main_devices)).collect::<Vec<_>>());
        let mut placed = runs.new[0].kernels.values().flat_map(|summary| &summary.devices);
        // A rule for a kernel of a minor device still judges it.
        let counts_all = is_main.old[0].is_empty() || !placed.any(|on| is_main.new[0][on.device]);
        let counts = is_main.as_ref().both().map(|side| side[0].iter().filter(|is_main| **is_main).count());
        let most_devices = counts.min().filter(|_| !counts_all).unwrap_or(usize::MAX);
        if counts_all {
            is_main.old.iter_mut().chain(&mut is_main.new).for_each(Vec::clear);
        }
        let is_scratch = LaunchColumn::named(&stats.formula) == Some(LaunchColumn::Field(Field::Scratch));
        Self {
            method: blank.method,
            min_share: blank.rule.min_share.unwrap_or(if stats.is_exact { 0.0 } else { MIN_SHARE }),
            is_zero_if_absent: stats.kind == Kind::Duration || is_scratch,
            blank,
            runs,
            is_whole,
            is_main,
            most_devices,
        }
    }

    /// The devices that count, for each run that has enough values.
    fn placed(&self, entry: &KernelRuns<'a>) -> Sides<Vec<Vec<Cow<'a, OnDevice>>>> {
        let of_run = |(summary, is_main): (&Option<&'a Summary>, &Vec<bool>)| match *summary {
            Some(summary) if lacking_values(self.blank.rule, summary).is_some() => Vec::new(),
            Some(summary) if self.is_whole => summary.as_one_device().into_iter().map(Cow::Owned).collect(),
            Some(summary) => {
                summary.devices.iter().filter(|on| is_main.get(on.device) != Some(&false)).map(Cow::Borrowed).collect()
            }
            None => Vec::new(),
        };
        entry
            .summaries
            .as_ref()
            .zip(self.is_main.as_ref())
            .map(|(side, is_main)| side.iter().zip(is_main).map(of_run).collect())
    }

    /// The share of the rule's own work that the new run lacks, if that is too much.
    pub fn missing_share(&self, entries: &[KernelRuns<'a>]) -> Option<f64> {
        let is_by_kernel = |on: &Cow<OnDevice>| on.shapes.iter().all(|known| known.shape.kernel.is_some());
        let placed: Vec<_> =
            entries.iter().filter(|entry| entry.can_be_compared()).map(|entry| self.placed(entry)).collect();
        let mut tasks = Sides::<Vec<_>>::default();
        for (number, Sides { old, new }) in placed.iter().enumerate() {
            // Some baselines have a total of times only as one number. The whole run's work must do for them.
            let new = if new[0].iter().any(is_by_kernel) && !old[0].iter().all(is_by_kernel) { old } else { new };
            tasks.old.extend(old[0].iter().flat_map(|on| on.tasks(number)));
            tasks.new.extend(new[0].iter().flat_map(|on| on.tasks(number)));
        }
        missing_share(tasks)
    }

    /// The time of the rule's kernels on each device of the first baseline run, or of the new one if it has no times.
    fn device_times(&self, entries: &[KernelRuns<'a>]) -> HashMap<usize, f64> {
        let mut times = Sides::<HashMap<usize, f64>>::default();
        for entry in entries {
            let Sides { old, new } = self.placed(entry);
            old[0].iter().for_each(|on| *times.old.entry(on.device).or_default() += on.work().ns);
            new[0].iter().for_each(|on| *times.new.entry(on.device).or_default() += on.work().ns);
        }
        if times.old.values().any(|ns| *ns > 0.0) { times.old } else { times.new }
    }

    pub fn judge(&self, mut entries: Vec<KernelRuns<'a>>, labels: &KernelLabels) -> Vec<RuleResult<'a>> {
        let times = self.device_times(&entries);
        let mut sorted_times: Vec<f64> = times.values().copied().collect();
        sorted_times.order_by(|a, b| b.total_cmp(a));
        let scale_at = |position: usize| self.scale(sorted_times.get(position).or(sorted_times.last()).copied());

        let mut pools = Pools::default();
        let mut one_sided = Sides::<Vec<&Kernel>>::default();
        for entry in entries.iter_mut().filter(|entry| entry.can_be_compared()) {
            let placed = self.placed(entry);
            let borrowed =
                placed.as_ref().map(|side| side.iter().map(|run| run.iter().map(|on| &**on).collect()).collect());
            let pairs = self.method.pair_devices(borrowed);
            let mut results = Vec::new();
            for (position, pair) in pairs.iter().enumerate().take(self.most_devices) {
                let own_device = pair.old[0].and_then(|on| times.get(&on.device));
                let scale = own_device.map_or_else(|| scale_at(position), |ns| self.scale(Some(*ns)));
                let add = |pools: &mut BTreeMap<usize, Pool>, amounts| {
                    pools
                        .entry(position)
                        .or_insert_with(|| Pool { kernels: Vec::new(), scale: scale_at(position) })
                        .kernels
                        .push(amounts);
                };
                results.extend(self.judge_pair(pair, position, scale, &mut pools, add));
            }
            match entry.names {
                _ if pairs.is_empty() => {
                    let words = "waived: it runs only on devices with under 1% of the busiest one's time";
                    entry.line.iter_mut().for_each(|line| line.remarks.push(Reason::new(ReasonKind::Waiver, words)))
                }
                Sides { old: Some(kernel), new: None } => one_sided.old.push(kernel),
                Sides { old: None, new: Some(kernel) } => one_sided.new.push(kernel),
                _ => {}
            }
            if !pairs.is_empty() {
                entry.conclude(results);
            }
        }

        let mut lines: Vec<RuleResult> = entries.into_iter().filter_map(|entry| entry.line).collect();
        if let Some(kernels) = pools.small.values().map(|pool| pool.kernels.len()).max().filter(|kernels| *kernels > 1)
        {
            let mut line = self.judge_pool(LineScope::SmallKernels, self.method, 1.0, &pools.small);
            let kernels = count(kernels, self.blank.rule.target.noun());
            line.remarks.insert(
                0,
                format!("{kernels} with under {}% of the time each", rounded(100.0 * self.min_share)).into(),
            );
            lines.push(line);
        }
        if !pools.unmatched.is_empty() {
            lines.push(self.judge_unmatched(&pools.unmatched, &one_sided, labels));
        }
        let has_enough = |total: Amount| total.work.dispatches >= MIN_PLAIN_SUM_DISPATCHES;
        pools.plain.retain(|_, pool| pool.total(self.method, None).old[0].is_some_and(has_enough));
        let net = self.judge_pool(LineScope::SlowDispatches, self.method, PLAIN_SUM_SLACK, &pools.plain);
        if net.verdict() == Verdict::Fail && lines.iter().all(|line| line.verdict() != Verdict::Fail) {
            lines.push(net);
        }
        lines
    }

    fn scale(&self, total_ns: Option<f64>) -> Scale {
        Scale { kind: self.method.kind, total_ns: total_ns.unwrap_or(0.0), min_share: self.min_share }
    }

    /// Judges what one kernel has in common on a pair of devices, and adds it to the pools.
    fn judge_pair(
        &self,
        pair: &Runs<&OnDevice>,
        position: usize,
        scale: Scale,
        pools: &mut Pools,
        add: impl Fn(&mut BTreeMap<usize, Pool>, Runs<Amount>),
    ) -> Option<DeviceResult> {
        let Matched { common, rest } = self.method.matched(pair);
        let rest = if pair.is_on_both_sides() { rest } else { pair.each(|on| self.unmatched_method().whole(on)) };
        if rest.present().next().is_some() {
            add(&mut pools.unmatched, rest);
        }
        let common = common?;
        let limits = &self.blank.limits;
        let mut decision = limits.decide(&self.method.per_dispatch(&common), scale)?;
        if self.method.kind == Kind::Duration {
            let trimmed = Method { statistic: None, ..self.method };
            if self.method.statistic == Some(Statistic::Sum) && decision.assessment != Assessment::Over {
                // One absurd dispatch in the baseline would leave room for all others to get slower.
                let net = limits.decide(&pair.each(|on| trimmed.whole(on)), scale);
                decision = net
                    .filter(|net| net.assessment == Assessment::Over)
                    .map_or(decision, |net| Decision { is_trimmed: true, ..net });
            } else if let (None, Some(plain)) = (self.method.statistic, with_slowest(&common, pair, trimmed)) {
                add(&mut pools.plain, plain);
            }
        }
        if decision.change.share < self.min_share && common.is_in_every_run() {
            // The weights are those of one run, so that noise in the times cannot move a count.
            let weight = common.old[0].filter(|_| !self.method.is_additive()).map(|first| first.work);
            add(
                &mut pools.small,
                common.each(|amount| Some(Amount { work: weight.unwrap_or(amount.work), ..*amount })),
            );
        }

        let chosen =
            pair.as_ref().zip(decision.change.runs).map(|(side, run)| side[run].expect("the run has an amount"));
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

    /// Kernels of other names can be launched more or less often, so only their total time compares.
    fn unmatched_method(&self) -> Method {
        let is_by_total = self.method.kind == Kind::Duration && !self.method.is_additive();
        if is_by_total { Method { statistic: None, ..self.method } } else { self.method }
    }

    fn judge_unmatched(
        &self,
        pools: &BTreeMap<usize, Pool>,
        kernels: &Sides<Vec<&Kernel>>,
        labels: &KernelLabels,
    ) -> RuleResult<'a> {
        let slack = if self.method.kind == Kind::Duration { UNMATCHED_SLACK } else { 1.0 };
        let mut line = self.judge_pool(LineScope::Unmatched, self.unmatched_method(), slack, pools);
        let has_nothing_to_go_by = |pool: &Pool| {
            let total = pool.total(self.method, None);
            let is_small = |added: &Amount| added.work.ns > 0.0 && added.work.ns < self.min_share * pool.scale.total_ns;
            !total.is_on_both_sides() && !total.new.iter().flatten().all(is_small)
        };
        if !self.is_zero_if_absent && (line.verdict() != Verdict::Pass || pools.values().any(has_nothing_to_go_by)) {
            let old_name = shorten(if let [only] = &kernels.old[..] { only.short_name() } else { "OLD_NAME" }, 60);
            let advice = format!("if it was renamed, add `baseline_kernel: {old_name}`");
            line.leave_unjudged(format!("a kernel is not in the baseline; {advice}"));
        }
        let name = |kernel: &&Kernel| if self.method.is_total { shorten(kernel.name(), 80) } else { labels.of(kernel) };
        let list = |(kernels, word): (&Vec<&Kernel>, &str)| {
            let more = if kernels.len() > LISTED_KERNELS { ", ..." } else { "" };
            let listed = list_inline(kernels.iter().take(LISTED_KERNELS).map(name));
            format!("{} {word} ({listed}{more})", count(kernels.len(), self.blank.rule.target.noun()))
        };
        let sides = kernels.as_ref().zip(Sides { old: "removed", new: "added" }).both();
        let words = list_inline(sides.filter(|(kernels, _)| !kernels.is_empty()).map(list));
        line.remarks
            .insert(0, if words.is_empty() { "shapes or devices that only one side has" } else { &words }.into());
        line
    }

    fn judge_pool(
        &self,
        scope: LineScope<'a>,
        method: Method,
        slack: f64,
        pools: &BTreeMap<usize, Pool>,
    ) -> RuleResult<'a> {
        let mut line = RuleResult::new(self.blank.rule, self.blank.unit, Method { is_total: true, ..method }, scope);
        let absent = (scope == LineScope::Unmatched && self.is_zero_if_absent).then(Amount::default);
        let mut results = Vec::new();
        for (&position, pool) in pools {
            let amounts = pool.total(method, absent);
            let dispatches = amounts.as_ref().map(|side| side[0].map_or(0, |amount| amount.work.dispatches));
            // A tolerance in nanoseconds is for one dispatch, and this is a total.
            let is_per_dispatch =
                method.is_additive() && !self.method.is_total && self.method.statistic != Some(Statistic::Sum);
            let limits =
                self.blank.limits.widened(slack, if is_per_dispatch { dispatches.old.max(dispatches.new) } else { 1 });
            let decision = limits.decide(&amounts, pool.scale);
            results.extend(decision.map(|decision| DeviceResult {
                position,
                devices: Sides::default(),
                id: None,
                shape: None,
                dispatches,
                decision,
            }));
        }
        line.limits = self.blank.limits.widened(slack, 1);
        // Other values of different kernels need not agree, so a difference only shows that a person must look.
        let is_sure = scope != LineScope::Unmatched || self.is_zero_if_absent;
        line.conclude(results, if is_sure { Verdict::Fail } else { Verdict::Unjudged });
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
            return line.remarks.push(Reason::new(ReasonKind::Unmatched, words));
        };
        line.summaries = self.summaries.as_ref().zip(worst.decision.change.runs).map(|(side, run)| side[run]);
        let Sides { old: Some(old), new: Some(new) } = line.summaries else { return };
        line.dispatches = new.dispatches;
        let shapes = Sides { old, new }.map(Summary::shapes);
        if !line.rule.is_total() && !shapes.old.is_empty() && shapes.old != shapes.new {
            let only = [shapes.new.difference(&shapes.old), shapes.old.difference(&shapes.new)].map(list_inline);
            let [here, there] = only.map(|shapes| if shapes.is_empty() { "none".into() } else { shapes });
            let words = format!("shapes (grid/workgroup) differ: {here} only here, {there} only in the baseline");
            line.remarks.push(words.into());
        }
        if old.dispatches != new.dispatches && line.rule.target != Target::Step {
            line.remarks
                .push(format!("{} here, {} in the baseline", count(new.dispatches, "dispatch"), old.dispatches).into());
        }
    }
}

/// The matched times, scaled up by what trimming took from each run. `None` unless every run has them.
fn with_slowest(common: &Runs<Amount>, pair: &Runs<&OnDevice>, trimmed: Method) -> Option<Runs<Amount>> {
    let plain = |(amount, on): (&Option<Amount>, &Option<&OnDevice>)| {
        let amount = (*amount)?;
        let on = (*on)?;
        let factor = on.statistics?.mean * on.work().dispatches as f64 / trimmed.whole(on)?.value;
        Some(Amount { value: amount.value * factor, ..amount }).filter(|amount| amount.value.is_finite())
    };
    let amounts: Runs<Amount> =
        common.as_ref().zip(pair.as_ref()).map(|(amounts, on)| amounts.iter().zip(on).map(plain).collect());
    amounts.is_in_every_run().then_some(amounts)
}
