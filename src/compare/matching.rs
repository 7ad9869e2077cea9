//! Turns a kernel's values in several runs into amounts that stand for the same work.

use std::borrow::Cow;

use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::compare::summary::OnDevice;
use crate::compare::work::{Shape, ShapeValue, Work, find_shape};
use crate::formula::quantity::Kind;
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;

/// How the dispatches of a kernel become one value.
#[derive(Debug, Clone, Copy)]
pub struct Method {
    pub kind: Kind,
    /// `None` for the trimmed mean of each shape.
    pub statistic: Option<Statistic>,
    /// Whether several kernels count as one, so that more or fewer dispatches are a change.
    pub is_total: bool,
}

/// A value in one run, and the work behind it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub value: f64,
    pub work: Work,
}

/// Something of each run on both sides. It is `None` for a run that lacks the kernel.
pub type Runs<T> = Sides<Vec<Option<T>>>;

pub struct Matched {
    /// What both sides have. `None` if they have nothing in common.
    pub common: Option<Runs<Amount>>,
    /// What has no partner.
    pub rest: Runs<Amount>,
}

impl<T> Sides<Vec<T>> {
    pub fn by_run<'a, U>(&'a self, change: impl Fn(&'a T) -> U) -> Sides<Vec<U>> {
        self.as_ref().map(|side| side.iter().map(&change).collect())
    }

    /// `other` has the same runs.
    pub fn zip_runs<'a, O, U>(&'a self, other: &'a Sides<Vec<O>>, join: impl Fn(&'a T, &'a O) -> U) -> Sides<Vec<U>> {
        self.as_ref().zip(other.as_ref()).map(|(a, b)| a.iter().zip(b).map(|(a, b)| join(a, b)).collect())
    }
}

impl<T> Runs<T> {
    pub fn present(&self) -> impl Iterator<Item = &T> + Clone {
        self.old.iter().chain(&self.new).flatten()
    }

    pub fn each<U>(&self, change: impl Fn(&T) -> Option<U>) -> Runs<U> {
        self.by_run(|run| change(run.as_ref()?))
    }

    pub fn is_in_every_run(&self) -> bool {
        self.old.iter().chain(&self.new).all(Option::is_some)
    }

    pub fn is_on_both_sides(&self) -> bool {
        self.as_ref().both().all(|side| side.iter().any(Option::is_some))
    }
}

impl Method {
    /// Whether its values add up over dispatches and kernels.
    pub fn is_additive(self) -> bool {
        self.statistic.map_or(self.kind == Kind::Duration, |statistic| statistic == Statistic::Sum)
    }

    /// Kernels of other names can be launched more or less often, so only their total time compares.
    pub fn for_unmatched(self) -> Self {
        if self.kind == Kind::Duration && !self.is_additive() { Self { statistic: None, ..self } } else { self }
    }

    /// Durations add up. Other values are averaged, each weighted by its time, or else by its dispatches.
    fn combine(self, parts: impl Iterator<Item = (f64, Work)> + Clone) -> Option<Amount> {
        let work: Work = parts.clone().map(|(_, work)| work).sum();
        let is_by_time = self.kind != Kind::Duration && work.ns > 0.0;
        let weight = |work: Work| if is_by_time { work.ns } else { work.dispatches as f64 };
        // Measuring from the first value keeps a constant exact, whatever the weights.
        let (first, _) = parts.clone().next()?;
        let mean = first + parts.map(|(value, part)| (value - first) * weight(part)).sum::<f64>() / weight(work);
        Some(Amount { value: if self.is_additive() { mean * work.dispatches as f64 } else { mean }, work })
    }

    fn of_shapes<'a>(self, shapes: impl Iterator<Item = &'a ShapeValue> + Clone) -> Option<Amount> {
        self.combine(shapes.filter_map(|shape| Some((shape.value?, shape.work))))
    }

    /// The amount of a kernel on a device, without regard to other runs.
    pub fn whole(self, device: &OnDevice) -> Option<Amount> {
        match self.statistic {
            Some(statistic) => Some(Amount { value: device.statistics?.get(statistic), work: device.work() }),
            None => self.of_shapes(device.shapes.iter()),
        }
    }

    /// The amount of several kernels in each run. There must be a kernel.
    pub fn pool(self, kernels: &[Runs<Amount>]) -> Runs<Amount> {
        let mut by_run = kernels[0].by_run(|_| Vec::new());
        for kernel in kernels {
            by_run.old.iter_mut().zip(&kernel.old).for_each(|(parts, amount)| parts.extend(*amount));
            by_run.new.iter_mut().zip(&kernel.new).for_each(|(parts, amount)| parts.extend(*amount));
        }
        by_run.by_run(|parts: &Vec<Amount>| {
            let values = parts.iter().map(|part| part.value);
            let value = match self.statistic {
                _ if self.is_additive() => values.reduce(|a, b| a + b),
                Some(Statistic::Min) => values.reduce(f64::min),
                Some(Statistic::Max) => values.reduce(f64::max),
                _ => return self.combine(parts.iter().map(|part| (part.value, part.work))),
            };
            Some(Amount { value: value?, work: parts.iter().map(|part| part.work).sum() })
        })
    }

    /// Where the runs differ in their shapes or their numbers of dispatches, equally many of each common shape count.
    pub fn matched(self, runs: &Runs<&OnDevice>) -> Matched {
        let wholes = runs.each(|device| self.whole(device));
        if !wholes.is_on_both_sides() {
            return Matched { common: None, rest: wholes };
        }
        let counts: Vec<usize> = wholes.present().map(|amount| amount.work.dispatches).collect();
        let has_same_count = counts.iter().all(|count| *count == counts[0]);
        let unmatched = |common| Matched { common: Some(common), rest: runs.each(|_| None) };
        if self.statistic.is_some() || self.kind == Kind::Duration && (self.is_total || has_same_count) {
            return unmatched(wholes);
        }

        let runs = runs.each(|device| self.whole(device).map(|_| *device));
        let first = runs.present().next().expect("both sides have a run");
        let find =
            |device: &OnDevice, shape| find_shape(&device.shapes, shape).and_then(|at| Some((at.value?, at.work)));
        let fewest = |shape| runs.present().map(|device| Some(find(device, shape)?.1.dispatches)).min().flatten();
        let common: IndexMap<Shape, usize> =
            first.shapes.iter().filter_map(|known| Some((known.shape, fewest(known.shape)?))).collect();
        let rest_of =
            |device: &OnDevice| self.of_shapes(device.shapes.iter().filter(|known| !common.contains_key(&known.shape)));
        let rest = runs.each(|device| rest_of(device));
        if self.kind == Kind::Duration {
            let amount = |device: &&OnDevice| {
                self.combine(common.iter().filter_map(|(&shape, &dispatches)| {
                    let (value, work) = find(device, shape)?;
                    Some((value, Work { dispatches, ns: work.ns * dispatches as f64 / work.dispatches as f64 }))
                }))
            };
            return Matched { common: Some(runs.each(amount)).filter(Runs::is_on_both_sides), rest };
        }

        // Shapes that changed on both sides are compared as one more shape. All runs get the weights of the first,
        // so that noise in the times cannot move an exact count.
        let rest_weight = rest_of(first).filter(|_| rest.present().count() == runs.present().count());
        if self.is_total && rest_weight.is_none() && rest.present().count() > 0 {
            return unmatched(wholes);
        }
        let amount = |device: &&OnDevice| {
            let shapes = common.keys().filter_map(|&shape| Some((find(device, shape)?.0, find(first, shape)?.1)));
            let changed = rest_weight.and_then(|weight| Some((rest_of(device)?.value, weight.work)));
            Some(Amount { value: self.combine(shapes.chain(changed))?.value, work: device.work() })
        };
        unmatched(runs.each(amount))
    }

    /// Pairs a kernel's devices by their sorted values, since PIDs, GPU IDs and file order change between runs.
    pub fn pair_devices<'a>(self, runs: &'a Sides<Vec<Cow<[OnDevice]>>>) -> Vec<Runs<&'a OnDevice>> {
        let sorted = runs.by_run(|devices| {
            let mut valued: Vec<_> = devices.iter().filter_map(|on| Some((self.whole(on)?.value, on))).collect();
            valued.order_by(|a, b| b.0.total_cmp(&a.0));
            valued
        });
        let most = sorted.as_ref().both().flatten().map(Vec::len).max().unwrap_or(0);
        (0..most).map(|position| sorted.by_run(|run| Some(run.get(position)?.1))).collect()
    }

    /// A kernel's time is shown and limited per dispatch, which does not depend on how long the job ran.
    pub fn per_dispatch(self, amounts: &Runs<Amount>) -> Runs<Amount> {
        let is_divided = self.kind == Kind::Duration && self.statistic.is_none() && !self.is_total;
        let divisor = |amount: &Amount| if is_divided { amount.work.dispatches as f64 } else { 1.0 };
        amounts.each(|amount| Some(Amount { value: amount.value / divisor(amount), ..*amount }))
    }
}
