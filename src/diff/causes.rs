//! Ranks a kernel's changed metrics, so that causes come before the metrics that only echo them.

use std::collections::BTreeSet;

use crate::diff::lineup::Moved;
use crate::diff::quantity::{Quantity, Role};
use crate::formula::quantity::Kind;
use crate::profile::counter_name::is_accumulator;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet};
use crate::util::wording::is_percent;

/// A rate follows the time if that leaves at most this share of its change unexplained.
const UNEXPLAINED: f64 = 0.2;
/// A change of less than this, as a logarithm, gives way to larger ones of any kind.
const SLIGHT: f64 = 0.1;

pub struct MetricChange<'a> {
    pub quantity: &'a Quantity,
    pub moved: Moved,
    /// The changed metric that it follows from, as a bandwidth does from a number of bytes.
    pub echoes: Option<&'a Quantity>,
}

/// Each list is ranked.
#[derive(Default)]
pub struct Changes<'a> {
    pub causes: Vec<MetricChange<'a>>,
    pub echoes: Vec<MetricChange<'a>>,
    pub follows_time: Vec<MetricChange<'a>>,
    pub counters: Vec<MetricChange<'a>>,
}

impl MetricChange<'_> {
    fn size(&self) -> f64 {
        if !is_percent(&self.quantity.unit) {
            return self.moved.log_ratio(0.0).abs();
        }
        // A share that triples from 0.01% tells little, so shares are counted from 1%.
        let share = self.moved.log_ratio(1.0).abs();
        // A hit rate that goes from 90% to 80% doubles the misses.
        let rest = ((101.0 - self.moved.change.now) / (101.0 - self.moved.change.before)).ln().abs();
        if self.quantity.role == Role::Behaviour { share.max(rest) } else { share }
    }

    /// Whether it is the rate of an amount under another counter, as `SALU Utilization` is of `SALU Instructions`.
    fn is_rate_of(&self, amount: &Self, time: Option<&Moved>) -> bool {
        let expected = amount.moved.log_ratio(0.0) - time.map_or(0.0, |time| time.log_ratio(0.0));
        (self.quantity.role, amount.quantity.role) == (Role::Derived, Role::Amount)
            && self.quantity.name.split(' ').next() == amount.quantity.name.split(' ').next()
            && (self.moved.log_ratio(0.0) / expected - 1.0).abs() <= UNEXPLAINED
    }

    fn is_worse(&self) -> bool {
        (self.moved.change.difference() > 0.0) != self.quantity.is_better_when_higher()
    }

    pub fn is_slight(&self) -> bool {
        self.size() < SLIGHT
    }
}

impl<'a> Changes<'a> {
    /// `moved` is in the order of the configs. `time` is the change of the kernel's duration.
    pub fn rank(moved: Vec<MetricChange<'a>>, time: Option<&Moved>, threshold: f64) -> Self {
        let (counters, mut metrics): (Vec<_>, Vec<_>) =
            moved.into_iter().partition(|change| change.quantity.metric.is_none());
        // Cycles are counted in another pass than the time, and so are a clock of their own.
        let cycles =
            counters.iter().find(|change| change.quantity.name == "GRBM_GUI_ACTIVE").map(|change| &change.moved);
        let clocks: Vec<f64> = time.into_iter().chain(cycles).map(|clock| clock.log_ratio(0.0).abs()).collect();
        let moved_counters: HashSet<&str> = counters.iter().map(|change| change.quantity.name.as_str()).collect();

        let mut changes = Self::default();
        // The first metric of each role that reads a counter.
        let mut readers = HashMap::<(Role, &str), &Quantity>::default();
        metrics.order_by_key(|change| change.quantity.role);
        for change in metrics {
            let Quantity { role, kind, counters, .. } = change.quantity;
            let has_moved = |name: &&str| moved_counters.contains(name) || is_accumulator(name);
            let inputs: BTreeSet<&str> = counters.iter().map(String::as_str).filter(has_moved).collect();
            let size = change.moved.log_ratio(0.0).abs();
            let mirrors =
                |clock: &f64| size.is_finite() && (size - clock).abs() <= (UNEXPLAINED * size).max(threshold / 2.0);
            let has_same_work = inputs.is_empty() && !counters.is_empty();
            if *kind != Kind::Count && (clocks.iter().any(mirrors) || has_same_work && !clocks.is_empty()) {
                changes.follows_time.push(change);
                continue;
            }
            let explaining =
                if *role == Role::Derived { &[Role::Amount, Role::Behaviour, *role][..] } else { &[*role] };
            let cause_of = |input| explaining.iter().find_map(|&role| readers.get(&(role, input)).copied());
            let causes: Option<Vec<&Quantity>> = inputs.iter().copied().map(cause_of).collect();
            let amount =
                || changes.causes.iter().find(|amount| change.is_rate_of(amount, time)).map(|amount| amount.quantity);
            match causes.and_then(|causes| causes.first().copied()).or_else(amount) {
                Some(cause) => changes.echoes.push(MetricChange { echoes: Some(cause), ..change }),
                None => {
                    inputs.into_iter().for_each(|input| _ = readers.entry((*role, input)).or_insert(change.quantity));
                    changes.causes.push(change);
                }
            }
        }
        changes.counters = counters;
        for list in [&mut changes.causes, &mut changes.echoes, &mut changes.follows_time, &mut changes.counters] {
            let difference = |change: &MetricChange| change.moved.change.difference().abs();
            list.order_by(|a, b| b.size().total_cmp(&a.size()).then(difference(b).total_cmp(&difference(a))));
        }
        // A metric that got better does not explain a slowdown.
        let is_slower = time.is_some_and(|time| time.is_beyond(threshold) && time.change.difference() > 0.0);
        let is_contrary = |change: &MetricChange| is_slower && !change.is_worse();
        changes.causes.order_by_key(|change| (is_contrary(change), change.is_slight(), change.quantity.role));
        changes
    }
}
