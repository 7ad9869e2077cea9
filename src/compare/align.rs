//! Lines the baseline's runs up with one new run: subject by subject, and device by device.

use std::collections::BTreeMap;

use crate::compare::amount::{Amount, Method, OnDevice, Runs, Source};
use crate::compare::run::{Device, Run};
use crate::compare::select::{Group, Part, Selection, Subject};
use crate::compare::table::{Column, Detail, Each};
use crate::compare::times::Work;
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;

/// Where a device stands in its job: its rank if ranks pair by number, and then its place by value, largest first.
pub type Slot = (Option<u32>, usize);

/// One subject on devices that correspond.
pub struct Pair<'a> {
    pub slot: Slot,
    pub runs: Runs<OnDevice<'a>>,
}

/// One run of an alignment.
pub struct Side<'a> {
    pub selection: &'a Selection<'a>,
    pub column: Option<&'a Column>,
    /// By device: the work of all subjects. `None` for a device that is not compared.
    totals: Vec<Option<Work>>,
}

impl<'a> Side<'a> {
    /// `is_busy` has an entry for each device. Without it, all are compared.
    pub fn new(selection: &'a Selection<'a>, column: Option<&'a Column>, is_busy: Option<&[bool]>) -> Self {
        let mut totals = vec![None::<Work>; selection.view.run.devices.len()];
        for part in selection.parts() {
            if is_busy.is_none_or(|is_busy| is_busy[part.device]) {
                *totals[part.device].get_or_insert_default() += part.work();
            }
        }
        Self { selection, column, totals }
    }

    pub fn run(&self) -> &'a Run {
        self.selection.view.run
    }

    pub fn source(&self) -> Source<'a> {
        Source { rows: self.selection.rows, column: self.column }
    }

    pub fn group(&self, subject: &Subject) -> Option<&'a Group> {
        self.selection.groups.get(subject)
    }

    /// The parts on the devices that are compared.
    pub fn parts(&self, subject: &Subject) -> impl Iterator<Item = OnDevice<'a>> {
        let parts = self.group(subject).into_iter().flat_map(|group| &group.parts);
        parts.filter_map(|part| Some(OnDevice { part, source: self.source(), total_ns: self.totals[part.device]?.ns }))
    }
}

pub struct Alignment<'a> {
    /// The typical run first.
    pub old: Vec<Side<'a>>,
    pub new: Side<'a>,
    is_by_rank: bool,
}

impl<'a> Alignment<'a> {
    /// Each run comes with its selection, the column of the value, and its busy devices.
    pub fn new(runs: Vec<(&'a Selection<'a>, Option<&'a Column>, &[bool])>, each: Each, is_by_rank: bool) -> Self {
        let (typical, _, is_busy) = runs[0];
        let is_only_on_helpers = !typical.groups.is_empty() && typical.parts().all(|part| !is_busy[part.device]);
        // A rule for the kernels of a helper still judges them, and every case of a suite counts.
        let counts_all =
            is_only_on_helpers || each == Each::Case || matches!(typical.view.detail, Detail::Gpus | Detail::Whole);
        let side = |(selection, column, is_busy)| Side::new(selection, column, (!counts_all).then_some(is_busy));
        let mut old: Vec<Side> = runs.into_iter().map(side).collect();
        let new = old.pop().expect("the new run is the last");
        Self { old, new, is_by_rank }
    }

    /// Those of the new run, and then those that only the baseline has.
    pub fn subjects(&self) -> IndexSet<&'a Subject> {
        [&self.new].into_iter().chain(&self.old).flat_map(|side| side.selection.groups.keys()).collect()
    }

    /// The device of a part of the new run. `None` if the baseline does not tell devices apart.
    pub fn device(&self, part: &Part) -> Option<Device> {
        (self.new.selection.view.detail != Detail::Whole).then(|| self.new.run().devices[part.device])
    }

    pub fn groups(&self, subject: &Subject) -> Runs<&'a Group> {
        Runs { old: self.old.iter().map(|side| side.group(subject)).collect(), new: self.new.group(subject) }
    }

    /// The devices that have a value for the subject, in pairs.
    pub fn pairs(&self, subject: &Subject, method: Method) -> Vec<Pair<'a>> {
        let sorting_key = |on: &OnDevice| {
            let amount = method.whole(*on)?;
            let value = if method.each == Each::Case { method.per_call(amount, on.part, None) } else { amount }.value;
            // The further keys break ties by what a device holds, and never by its PID.
            Some([value, amount.work.dispatches, amount.work.plain_ns, on.total_ns])
        };
        let slots = self.by_slot(|side| {
            side.parts(subject).filter_map(|on| Some((on.part.device, sorting_key(&on)?, on))).collect()
        });
        slots.into_iter().map(|(slot, runs)| Pair { slot, runs }).collect()
    }

    /// The time of all subjects together, in nanoseconds.
    pub fn totals(&self) -> BTreeMap<Slot, Runs<Amount>> {
        self.by_slot(|side| {
            let totals = side.totals.iter().enumerate().filter_map(|(device, work)| Some((device, (*work)?)));
            totals
                .map(|(device, work)| (device, [work.ns, work.dispatches, 0.0, 0.0], Amount { value: work.ns, work }))
                .collect()
        })
    }

    /// PIDs, GPU IDs and the order of files change between runs. So devices without a number pair by sorted values.
    ///
    /// `items` gives each item of a run with its device and the key to sort it by.
    fn by_slot<T>(&self, items: impl Fn(&Side<'a>) -> Vec<(usize, [f64; 4], T)>) -> BTreeMap<Slot, Runs<T>> {
        let mut slots = BTreeMap::<Slot, Runs<T>>::new();
        for (run, side) in self.old.iter().chain([&self.new]).enumerate() {
            let mut items = items(side);
            items.order_by(|(_, a, _), (_, b, _)| b.partial_cmp(a).unwrap_or(std::cmp::Ordering::Equal));
            let mut taken = BTreeMap::<Option<u32>, usize>::new();
            for (device, _, item) in items {
                let rank = side.run().devices[device].paired_rank(self.is_by_rank);
                let place = *taken.entry(rank).and_modify(|place| *place += 1).or_default();
                let empty = || Runs { old: self.old.iter().map(|_| None).collect(), new: None };
                let runs = slots.entry((rank, place)).or_insert_with(empty);
                match runs.old.get_mut(run) {
                    Some(old) => *old = Some(item),
                    None => runs.new = Some(item),
                }
            }
        }
        slots
    }
}

/// Whether every run has several ranks, with numbers that the job gave them.
pub fn pair_by_rank<'r>(mut runs: impl Iterator<Item = &'r Run>) -> bool {
    runs.all(|run| {
        run.devices.iter().all(|device| device.is_numbered)
            && run.devices.iter().any(|device| device.rank != run.devices[0].rank)
    })
}
