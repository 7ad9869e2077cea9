//! Turns the cells of one subject in several runs into amounts that stand for the same work.

use crate::compare::pairing::Sides;
use crate::compare::select::{Cell, CellKey, Group, Part};
use crate::compare::table::{Column, Each, Row};
use crate::compare::times::Work;
use crate::compare::values::{Statistic, Summary, Values};
use crate::formula::missing::Missing;
use crate::formula::quantity::Kind;
use crate::profile::kernel::Kernel;

/// Something of each baseline run, the typical one first, and of one new run. It is `None` for a run that lacks it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Runs<T> {
    pub old: Vec<Option<T>>,
    pub new: Option<T>,
}

impl<T> Runs<T> {
    pub fn all(&self) -> impl Iterator<Item = Option<&T>> + Clone {
        self.old.iter().chain([&self.new]).map(Option::as_ref)
    }

    pub fn present(&self) -> impl Iterator<Item = &T> + Clone {
        self.all().flatten()
    }

    pub fn map<U>(&self, change: impl Fn(Option<&T>) -> Option<U>) -> Runs<U> {
        Runs { old: self.old.iter().map(|run| change(run.as_ref())).collect(), new: change(self.new.as_ref()) }
    }

    pub fn each<U>(&self, change: impl Fn(&T) -> Option<U>) -> Runs<U> {
        self.map(|run| change(run?))
    }

    /// As `each`, where `change` also gets what `others` has for the same run.
    fn zip_with<U, V>(&self, others: &Runs<U>, change: impl Fn(&T, Option<&U>) -> Option<V>) -> Runs<V> {
        let of_run = |(own, other): (&Option<T>, &Option<U>)| change(own.as_ref()?, other.as_ref());
        Runs { old: self.old.iter().zip(&others.old).map(of_run).collect(), new: of_run((&self.new, &others.new)) }
    }

    pub fn is_in_every_run(&self) -> bool {
        self.all().all(|run| run.is_some())
    }

    /// One of the old runs beside the new one.
    pub fn sides(&self, old_run: usize) -> Sides<Option<T>>
    where
        T: Copy,
    {
        Sides { old: self.old[old_run], new: self.new }
    }

    pub fn first_old(&self) -> Option<&T> {
        self.old.iter().flatten().next()
    }

    pub fn is_on_both_sides(&self) -> bool {
        self.new.is_some() && self.first_old().is_some()
    }
}

/// A value in one run, and the work behind it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Amount {
    pub value: f64,
    pub work: Work,
}

/// Where the cells of one run find their rows and their values.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub rows: &'a [Row],
    /// `None` for the time.
    pub column: Option<&'a Column>,
}

impl<'a> Source<'a> {
    pub fn values(self, group: &Group) -> impl Iterator<Item = &'a Values> {
        group.cells().flat_map(|cell| &cell.rows).filter_map(move |&row| self.column?.values[row].as_ref())
    }

    /// Why some dispatches of a subject have no value.
    pub fn why_blank(self, group: &Group) -> String {
        if self.column.is_none() {
            return Missing::Timestamps.to_string();
        }
        let unmeasured = "it was stored for other patterns, and has no values for this kernel";
        self.values(group).find_map(|values| values.why_blank.clone()).unwrap_or(unmeasured.into())
    }
}

/// One subject on one device of one run.
#[derive(Clone, Copy)]
pub struct OnDevice<'a> {
    pub part: &'a Part,
    pub source: Source<'a>,
    /// The time of all subjects on this device.
    pub total_ns: f64,
}

pub struct Matched {
    /// What both sides have. `None` if they have nothing in common.
    pub common: Option<Runs<Amount>>,
    /// What has no partner.
    pub rest: Runs<Amount>,
}

impl Matched {
    fn wholly(common: Runs<Amount>) -> Self {
        Self { rest: common.each(|_| None), common: Some(common) }
    }
}

/// How the dispatches of a subject become one value.
#[derive(Debug, Clone, Copy)]
pub struct Method {
    pub kind: Kind,
    /// For a time, what one nanosecond is in its unit.
    pub factor: f64,
    /// `None` for the mean of each shape.
    pub statistic: Option<Statistic>,
    pub each: Each,
}

impl Method {
    pub const KERNEL_TIME: Self = Self { kind: Kind::Duration, factor: 1.0, statistic: None, each: Each::Kernel };

    /// Whether it compares the time that is added up by shape, and not a statistic of it.
    pub fn is_time(self) -> bool {
        self.kind == Kind::Duration && self.statistic.is_none()
    }

    /// Whether its values add up over dispatches and kernels.
    pub fn is_additive(self) -> bool {
        self.is_time() || self.statistic == Some(Statistic::Sum)
    }

    /// Whether a time is shown and limited for one dispatch, call or step, and so does not depend on their number.
    pub fn is_per_call(self) -> bool {
        self.is_time() && !matches!(self.each, Each::Together | Each::Operator | Each::Range)
    }

    pub fn summary(self, cell: &Cell, source: Source) -> Summary {
        match source.column {
            Some(column) => cell.rows.iter().filter_map(|&row| Some(column.values[row].as_ref()?.summary)).sum(),
            None => Summary::of_times(cell.times, self.factor),
        }
    }

    /// `None` if more than half of its dispatches have no value.
    pub fn mean(self, cell: &Cell, source: Source) -> Option<f64> {
        let summary = self.summary(cell, source);
        Some(summary.typical).filter(|mean| 2 * summary.count >= cell.dispatches && mean.is_finite())
    }

    /// A statistic of a subject over all its devices.
    pub fn of_group(self, statistic: Statistic, group: &Group, source: Source) -> Option<f64> {
        let summary: Summary = group.cells().map(|cell| self.summary(cell, source)).sum();
        summary.get(statistic, group.median.map(|median| self.factor * median))
    }

    /// The amount of a subject on a device, without regard to other runs.
    pub fn whole(self, on: OnDevice) -> Option<Amount> {
        let cells = on.part.cells.iter();
        let Some(statistic) = self.statistic else { return self.of_cells(cells, on.source) };
        let scaled = |cell: &Cell| {
            let summary = self.summary(cell, on.source);
            Summary { sum: summary.sum * if statistic == Statistic::Sum { cell.scale } else { 1.0 }, ..summary }
        };
        let value =
            cells.map(scaled).sum::<Summary>().get(statistic, on.part.median.map(|median| self.factor * median))?;
        Some(Amount { value, work: on.part.work() })
    }

    fn of_cells<'c>(self, cells: impl Iterator<Item = &'c Cell> + Clone, source: Source) -> Option<Amount> {
        self.combine(cells.filter_map(move |cell| Some((self.mean(cell, source)?, cell.work()))))
    }

    /// Times add up. Other values are averaged, each weighted by its time, or else by its dispatches.
    fn combine(self, parts: impl Iterator<Item = (f64, Work)> + Clone) -> Option<Amount> {
        let (first, _) = parts.clone().next()?;
        let work: Work = parts.clone().map(|(_, work)| work).sum();
        if self.is_time() {
            return Some(Amount { value: self.factor * work.ns, work });
        }
        let is_by_time = self.kind != Kind::Duration && work.ns > 0.0;
        let weight = |work: Work| if is_by_time { work.ns } else { work.dispatches };
        // Measuring from the first value keeps a constant exact, whatever the weights.
        let offset = parts.map(|(value, part)| (value - first) * weight(part)).sum::<f64>() / weight(work);
        Some(Amount { value: first + offset, work })
    }

    /// The amount of several subjects in each run. There must be one.
    pub fn pool(self, subjects: &[Runs<Amount>]) -> Runs<Amount> {
        let of = |parts: Vec<Amount>| {
            let values = parts.iter().map(|part| part.value);
            let value = match self.statistic {
                _ if self.is_additive() => values.reduce(|a, b| a + b),
                Some(Statistic::Min) => values.reduce(f64::min),
                Some(Statistic::Max) => values.reduce(f64::max),
                _ => return self.combine(parts.iter().map(|part| (part.value, part.work))),
            };
            Some(Amount { value: value?, work: parts.iter().map(|part| part.work).sum() })
        };
        let old = (0..subjects[0].old.len()).map(|run| of(subjects.iter().filter_map(|runs| runs.old[run]).collect()));
        Runs { old: old.collect(), new: of(subjects.iter().filter_map(|runs| runs.new).collect()) }
    }

    /// Kernels of other names can run more or less often, so of their times only the total compares.
    pub fn for_unmatched(self) -> Self {
        if self.kind == Kind::Duration && !self.is_additive() { Self { statistic: None, ..self } } else { self }
    }

    /// Splits a subject into what the runs can be compared on, and the rest.
    pub fn matched(self, runs: &Runs<OnDevice>) -> Matched {
        let wholes = runs.each(|on| self.whole(*on));
        let one_sided = || Matched { common: None, rest: runs.each(|on| self.for_unmatched().whole(*on)) };
        if !wholes.is_on_both_sides() {
            return one_sided();
        }
        if self.statistic.is_some() {
            return Matched::wholly(wholes);
        }
        let valued = runs.each(|on| self.whole(*on).and(Some(*on)));
        let first = *valued.first_old().expect("both sides have a run");
        if !self.is_time() {
            return Matched::wholly(self.weighted_alike(&valued, first).unwrap_or(wholes));
        }
        // Steps are scaled to equal numbers in all runs that have their kind.
        if self.each.is_total() || self.each == Each::Step {
            return Matched::wholly(wholes);
        }
        let matched = if wholes.present().all(|amount| amount.work.has_as_many_as(first.part.work())) {
            Matched::wholly(wholes)
        } else if first.part.cells[0].key.kernel.is_generated() {
            // One name stands for several generated kernels, so if their number changed, its dispatches are not alike.
            one_sided()
        } else {
            self.equally_many(&valued, first)
        };
        // A baseline run without the kernel may have another in its place, so it also counts among those without a partner.
        if valued.is_in_every_run() { matched } else { Matched { common: matched.common, ..one_sided() } }
    }

    /// `None` unless the part has the cell, with enough values.
    fn valued<'a>(self, on: &OnDevice<'a>, key: &CellKey) -> Option<(f64, &'a Cell)> {
        let cell = on.part.cell(key)?;
        Some((self.mean(cell, on.source)?, cell))
    }

    /// The keys of the cells that have a value in every run, and each run's amount of its other cells.
    fn common_cells<'a>(self, runs: &Runs<OnDevice>, first: OnDevice<'a>) -> (Vec<&'a CellKey>, Runs<Amount>) {
        let is_common = |key: &CellKey| runs.present().all(|on| self.valued(on, key).is_some());
        let keys = first.part.cells.iter().map(|cell| &cell.key).filter(|key| is_common(key));
        let rest = runs.each(|on| self.of_cells(on.part.cells.iter().filter(|cell| !is_common(&cell.key)), on.source));
        (keys.collect(), rest)
    }

    /// For times of runs with different numbers of dispatches: each common shape counts as often as in the run that has
    /// the fewest of it.
    fn equally_many(self, runs: &Runs<OnDevice>, first: OnDevice) -> Matched {
        let (keys, rest) = self.common_cells(runs, first);
        let fewest = |key| {
            let cells = runs.present().filter_map(|on| on.part.cell(key));
            cells.map(|cell| cell.work().dispatches).fold(f64::INFINITY, f64::min)
        };
        let common = runs.each(|on| {
            let cells = keys.iter().filter_map(|key| self.valued(on, key));
            self.combine(cells.map(|(mean, cell)| (mean, cell.times.work_of(fewest(&cell.key)))))
        });
        Matched { common: common.is_on_both_sides().then_some(common), rest }
    }

    /// For values that are averaged: all runs weigh their shapes as the first does, so that noise in the times cannot
    /// move an exact count. `None` if their shapes differ too much for that.
    fn weighted_alike(self, runs: &Runs<OnDevice>, first: OnDevice) -> Option<Runs<Amount>> {
        let (keys, rest) = self.common_cells(runs, first);
        // Shapes that changed in every run are compared as one more shape.
        let runs_with_rest = rest.present().count();
        let rest_weight = if runs_with_rest == runs.present().count() { rest.first_old() } else { None };
        if rest_weight.is_none() && (keys.is_empty() || self.each.is_total() && runs_with_rest > 0) {
            return None;
        }
        Some(runs.zip_with(&rest, |on, own_rest| {
            let shapes = keys.iter().filter_map(|key| Some((self.valued(on, key)?.0, first.part.cell(key)?.work())));
            let changed = own_rest.zip(rest_weight).map(|(own, weight)| (own.value, weight.work));
            Some(Amount { value: self.combine(shapes.chain(changed))?.value, work: on.part.work() })
        }))
    }

    /// An amount as it is shown and limited. `main` is the kernel that counts a case's calls, if the part has it.
    pub fn per_call(self, amount: Amount, part: &Part, main: Option<&Kernel>) -> Amount {
        match self.each {
            _ if !self.is_per_call() => amount,
            Each::StepKind => Amount { value: amount.value / part.entries.max(1.0), ..amount },
            Each::Case => {
                let calls = calls(part, main);
                Amount { value: amount.value / calls, work: Work { dispatches: calls, ..amount.work } }
            }
            _ => Amount { value: amount.value / amount.work.dispatches, ..amount },
        }
    }

    /// `per_call` in each run. The baseline says which kernel is a case's main one, so that all runs count alike.
    pub fn per_call_in(self, amounts: &Runs<Amount>, runs: &Runs<OnDevice>) -> Runs<Amount> {
        let main = match runs.first_old() {
            Some(on) if self.each == Each::Case => main_kernel(on.part).map(|(kernel, _)| kernel),
            _ => None,
        };
        amounts.zip_with(runs, |amount, on| Some(self.per_call(*amount, on?.part, main)))
    }
}

fn main_kernel(part: &Part) -> Option<(&Kernel, Work)> {
    part.by_kernel().max_by(|a, b| a.1.ns.total_cmp(&b.1.ns))
}

/// A call is one entry of the case's range. A range that was entered only once holds the whole timing loop, and then a
/// call is one dispatch of the main kernel.
fn calls(part: &Part, main: Option<&Kernel>) -> f64 {
    if part.entries > 1.0 {
        return part.entries;
    }
    let named = part.by_kernel().find(|(kernel, _)| Some(*kernel) == main);
    named.or_else(|| main_kernel(part)).map_or(1.0, |(_, work)| work.dispatches)
}
