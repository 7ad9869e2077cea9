//! Two runs, lined up as the gate lines them up. So a time has the same number here as in a verdict.

use crate::compare::align::{Alignment, Pair, pair_by_rank};
use crate::compare::amount::Method;
use crate::compare::change::{Change, MIN_SHARE, Scale};
use crate::compare::pairing::Sides;
use crate::compare::run::{Device, Run, busy_devices};
use crate::compare::select::{Group, Selection, Selector, Subject, View};
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Column, Each};
use crate::formula::quantity::Kind;
use crate::gate::cases::pair_cases;
use crate::gate::result::Basis;
use crate::gate::rules::limits::{Decision, Limits, Tolerance};
use crate::profile::kernel::Kernel;
use crate::util::collections::IndexSet;

/// The default rule's, so that both pick the same device.
const TOLERANCE: Tolerance = Tolerance { amount: 5.0, is_percent: true };

pub struct Lineup<'a> {
    selections: Sides<Selection<'a>>,
    each: Each,
    /// The busy devices, and then all, for the subjects that only a helper runs.
    devices: Vec<Sides<Vec<bool>>>,
    is_by_rank: bool,
}

/// How one value of a subject moved on one pair of devices.
#[derive(Debug, Clone, Copy)]
pub struct Moved {
    pub change: Change,
    /// The new one, if the subject runs on several.
    pub device: Option<Device>,
}

/// A subject's time on the pair of devices that comes off worst.
#[derive(Default)]
pub struct Timed {
    /// For one dispatch, call or step, or else in all.
    pub values: Sides<Option<f64>>,
    pub moved: Option<Moved>,
    pub basis: Basis,
    /// A row of the subject on that device.
    pub rows: Sides<Option<usize>>,
}

impl Moved {
    /// `threshold` is a share.
    pub fn is_beyond(&self, threshold: f64) -> bool {
        self.change.is_beyond_floor() && self.change.relative().abs() >= threshold
    }

    /// The logarithm of the ratio, so that half is as far as double. `offset` is added to both values.
    pub fn log_ratio(&self, offset: f64) -> f64 {
        ((self.change.now.abs() + offset) / (self.change.before.abs() + offset)).ln()
    }
}

impl<'a> Lineup<'a> {
    pub fn new(
        runs: Sides<&'a Run>,
        selector: &Selector,
        steps: Option<&'a CommonSteps>,
        renamed: &'a [Sides<Kernel>],
    ) -> Self {
        let old = View::of(runs.old, runs.old.table()).by_steps(steps);
        let mut new = View { run: runs.new, table: runs.new.table(), ..old }.select(selector);
        let mut old = View { renamed, ..old }.select(selector);
        if selector.each == Each::Case {
            pair_cases(std::slice::from_mut(&mut old), &mut new);
        }
        let mut devices = vec![busy_devices(runs), runs.map(|run| vec![true; run.devices.len()])];
        devices.dedup();
        Self { selections: Sides { old, new }, each: selector.each, devices, is_by_rank: pair_by_rank(runs.both()) }
    }

    /// Those of the new run, and then those that only the old one has.
    pub fn subjects(&self) -> IndexSet<&Subject> {
        self.selections.new.groups.keys().chain(self.selections.old.groups.keys()).collect()
    }

    pub fn groups(&self, subject: &Subject) -> Sides<Option<&Group>> {
        self.selections.as_ref().map(|selection| selection.groups.get(subject))
    }

    fn alignments<'s>(&'s self, columns: Sides<Option<&'s Column>>) -> Vec<Alignment<'s>> {
        let align = |is_busy: &Sides<Vec<bool>>| {
            let sides = self.selections.as_ref().zip(columns).zip(is_busy.as_ref()).both();
            let sides = sides.map(|((selection, column), is_busy)| (selection, column, &is_busy[..]));
            Alignment::new(sides.collect(), self.each, self.is_by_rank)
        };
        self.devices.iter().map(align).collect()
    }

    /// One for each subject.
    pub fn times(&self) -> Vec<Timed> {
        let method = Method { each: self.each, ..Method::KERNEL_TIME };
        let alignments = self.alignments(Sides::default());
        let timed = |subject: &Subject| {
            let (alignment, pairs) = pairs_of(&alignments, subject, method)?;
            let decided = pairs.iter().filter_map(|pair| Some((pair, decide(pair, method)?)));
            let worst = decided.min_by(|a, b| a.1.worst_first(&b.1));
            let pair = worst.map_or(&pairs[0], |(pair, _)| pair);
            let sides = pair.runs.sides(0);
            let values = match worst {
                Some((_, Decision { change, .. })) => Sides { old: Some(change.before), new: Some(change.now) },
                None => sides.map(|on| Some(method.per_call(method.whole(on?)?, on?.part, None).value)),
            };
            let moved = worst.map(|(pair, decision)| moved(alignment, &pairs, pair, decision));
            Some(Timed {
                values,
                moved,
                basis: Basis::of(sides, Sides::default(), moved.and_then(|moved| moved.device)),
                rows: sides.map(|on| Some(on?.part.cells[0].rows[0])),
            })
        };
        self.subjects().into_iter().map(|subject| timed(subject).unwrap_or_default()).collect()
    }

    /// For each subject, how a metric or counter moved on the devices where it moved most.
    pub fn changes(&self, columns: Sides<&Column>, kind: Kind, threshold: f64) -> Vec<Option<Moved>> {
        let method = Method { kind, each: self.each, ..Method::KERNEL_TIME };
        let alignments = self.alignments(columns.map(Some));
        let change = |subject: &Subject| {
            let (alignment, pairs) = pairs_of(&alignments, subject, method)?;
            let all = pairs.iter().filter_map(|pair| Some(moved(alignment, &pairs, pair, decide(pair, method)?)));
            let size = |moved: &Moved| moved.change.relative().abs();
            all.max_by(|a, b| a.is_beyond(threshold).cmp(&b.is_beyond(threshold)).then(size(a).total_cmp(&size(b))))
        };
        self.subjects().into_iter().map(change).collect()
    }
}

fn pairs_of<'s, 'a>(
    alignments: &'s [Alignment<'a>],
    subject: &Subject,
    method: Method,
) -> Option<(&'s Alignment<'a>, Vec<Pair<'a>>)> {
    alignments
        .iter()
        .map(|alignment| (alignment, alignment.pairs(subject, method)))
        .find(|(_, pairs)| !pairs.is_empty())
}

/// A kernel whose shapes all changed is still compared, where the gate counts it as removed and added.
fn decide(pair: &Pair, method: Method) -> Option<Decision> {
    let amounts = method.matched(&pair.runs).common.unwrap_or_else(|| pair.runs.each(|on| method.whole(*on)));
    let min_share = if method.each == Each::Case { 0.0 } else { MIN_SHARE };
    let scale = Scale { kind: method.kind, total_ns: pair.runs.old[0]?.total_ns, min_share };
    Limits { max_rise: Some(TOLERANCE), ..Limits::default() }.decide(&method.per_call_in(&amounts, &pair.runs), scale)
}

fn moved(alignment: &Alignment, pairs: &[Pair], pair: &Pair, decision: Decision) -> Moved {
    let device = pair.runs.new.and_then(|on| alignment.device(on.part));
    Moved { change: decision.change, device: device.filter(|_| pairs.len() > 1) }
}
