//! The verdict of one rule on one subject, with everything that a report shows of it.

use std::fmt;
use std::fmt::Display;
use std::sync::Arc;

use serde::Serialize;

use crate::compare::amount::{Method, OnDevice};
use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::select::Subject;
use crate::compare::table::{Shape, Text};
use crate::compare::times::Work;
use crate::gate::rules::Rule;
use crate::gate::rules::limits::{Decision, Limits};
use crate::gate::rules::plan::RulePlan;
use crate::profile::kernel::Kernel;
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;
use crate::util::stats::{MAX_KEPT, kept_positions};

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unjudged,
    Pass,
}

/// Why a result is not a pass.
#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    pub kind: ReasonKind,
    pub fact: String,
    pub advice: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReasonKind {
    /// A change beyond its tolerance. It is plain if the result's numbers say it all.
    Change { is_plain: bool },
    /// A value beyond `min`, `max` or `equals`.
    Bound,
    // Those above fail a result, and those below leave it unjudged.
    /// The new run lacks work or a device.
    Incomplete,
    /// The new run was not profiled as the baseline was, or its files are of several runs.
    Incomparable,
    /// A case of the baseline has no partner in the new run.
    MissingCase,
    /// The subject has no values to judge.
    NoValues,
}

impl Reason {
    pub fn new(kind: ReasonKind, fact: impl Into<String>) -> Self {
        Self { kind, fact: fact.into(), advice: None }
    }

    pub fn no_values(fact: impl Into<String>) -> Self {
        Self::new(ReasonKind::NoValues, fact)
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub fn verdict(&self) -> Verdict {
        if self.is_change() || self.kind == ReasonKind::Bound { Verdict::Fail } else { Verdict::Unjudged }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.kind, ReasonKind::Change { .. })
    }

    /// Whether it is about the run as a whole, and not about the result's subject.
    pub fn is_of_run(&self) -> bool {
        matches!(self.kind, ReasonKind::Incomplete | ReasonKind::Incomparable)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fact)?;
        self.advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}

/// Anything else to know about a result.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub kind: NoteKind,
    pub words: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NoteKind {
    Waiver,
    Gain,
    /// The value is partial, imputed or clamped.
    Caveat,
    /// Only the new run has the subject.
    Added,
    /// Only the baseline has the case, and that was allowed.
    Removed,
    Other,
}

impl Note {
    pub fn new(kind: NoteKind, words: impl Into<String>) -> Self {
        Self { kind, words: words.into() }
    }
}

#[derive(Debug, Clone)]
pub struct RuleResult {
    pub rule: Arc<Rule>,
    pub plan: Arc<RulePlan>,
    pub subject: Subject,
    /// What the baseline calls a case whose grid has changed.
    pub former: Option<Subject>,
    /// The rule's, or wider ones for a result that is only a safety net.
    pub limits: Limits,
    pub method: Method,
    /// The value that the bounds judged, or that shows the new run where nothing was compared. The baseline's is only
    /// shown.
    pub measured: Sides<Option<f64>>,
    /// Empty without a tolerance.
    pub devices: Vec<DeviceResult>,
    pub dispatches: usize,
    /// The plain time of the subject on all devices. `None` without timestamps.
    pub total_ns: Option<f64>,
    /// Its time on its slowest device: for one dispatch, call or step, or else in all.
    pub call_ns: Option<f64>,
    pub basis: Basis,
    pub reasons: Vec<Reason>,
    pub notes: Vec<Note>,
}

/// A tolerance on one pair of devices.
#[derive(Debug, Clone, Copy)]
pub struct DeviceResult {
    /// Its place by value, largest first.
    pub position: usize,
    /// Of the new run. A result for several subjects has one only if its rank has a number.
    pub device: Option<Device>,
    /// If the subject has only one.
    pub shape: Option<Shape>,
    pub dispatches: Sides<usize>,
    pub decision: Decision,
}

/// The work on the pair of devices that decided, in the runs that decided.
#[derive(Debug, Clone, Default)]
pub struct Basis {
    /// The positions of those runs among the ones that were given.
    pub runs: Sides<Option<usize>>,
    /// That of the new run, if the subject runs on several.
    pub device: Option<Device>,
    pub work: Sides<Work>,
    /// Each kernel's work, with the one that added the most time first.
    pub kernels: Vec<(Kernel, Sides<Work>)>,
    /// The operator whose time moved most, or else the one with the most time.
    pub operator: Option<Text>,
    /// For a chart: some values from all along each run, in order.
    pub dots: Sides<Vec<f64>>,
}

impl Basis {
    pub fn of(sides: Sides<Option<OnDevice>>, runs: Sides<Option<usize>>, device: Option<Device>) -> Self {
        let mut kernels = IndexMap::<&Kernel, Sides<Work>>::default();
        let mut operators = IndexMap::<&Text, Sides<f64>>::default();
        for (on, is_new) in sides.both().zip([false, true]).filter_map(|(on, is_new)| Some((on?, is_new))) {
            for (kernel, work) in on.part.by_kernel() {
                *kernels.entry(kernel).or_default().side(is_new) = work;
            }
            for cell in &on.part.cells {
                for row in cell.rows.iter().map(|&row| &on.source.rows[row]) {
                    if let Some(operator) = &row.operator {
                        *operators.entry(operator).or_default().side(is_new) += cell.scale * row.work().ns;
                    }
                }
            }
        }
        let mut kernels = Vec::from_iter(kernels.into_iter().map(|(kernel, work)| (kernel.clone(), work)));
        kernels.order_by(|a, b| added_ns(b.1).total_cmp(&added_ns(a.1)).then(b.1.new.ns.total_cmp(&a.1.new.ns)));
        let work = sides.map(|on| on.map(|on| on.part.work()).unwrap_or_default());
        let direction = added_ns(work).signum();
        let moved = |ns: &Sides<f64>| direction * (ns.new - ns.old);
        let operator =
            operators.into_iter().max_by(|a, b| moved(&a.1).total_cmp(&moved(&b.1)).then(a.1.new.total_cmp(&b.1.new)));
        Self {
            runs,
            device,
            work,
            kernels,
            operator: operator.map(|(name, _)| name.clone()),
            dots: sides.map(|on| on.map(dots).unwrap_or_default()),
        }
    }
}

/// More dispatches add time as slower ones do.
pub fn added_ns(work: Sides<Work>) -> f64 {
    work.new.ns - work.old.ns
}

/// Each row gets as many of the dots as its share of the dispatches.
fn dots(on: OnDevice) -> Vec<f64> {
    let all: usize = on.part.cells.iter().map(|cell| cell.dispatches).sum();
    let mut dots = Vec::new();
    for &row in on.part.cells.iter().flat_map(|cell| &cell.rows) {
        let own = match on.source.column {
            Some(column) => column.values[row].as_ref().map_or(&[][..], |values| &values.dots),
            None => &on.source.rows[row].dots,
        };
        let share = (MAX_KEPT * on.source.rows[row].dispatches).div_ceil(all).min(own.len());
        dots.extend((0..share).map(|at| own[at * own.len() / share]));
    }
    dots.order_by_key(|(place, _)| *place);
    kept_positions(dots.len()).map(|at| dots[at].1).collect()
}

impl RuleResult {
    /// One without values, which passes.
    pub fn new(plan: &Arc<RulePlan>, subject: Subject) -> Self {
        Self {
            rule: plan.rule.clone(),
            plan: plan.clone(),
            subject,
            former: None,
            limits: plan.rule.limits,
            method: plan.method,
            measured: Sides::default(),
            devices: Vec::new(),
            dispatches: 0,
            total_ns: None,
            call_ns: None,
            basis: Basis::default(),
            reasons: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn with_reasons(mut self, reasons: impl IntoIterator<Item = Reason>) -> Self {
        for reason in reasons {
            if !self.reasons.contains(&reason) {
                self.reasons.push(reason);
            }
        }
        // A broken bound comes first, since no new baseline mends it.
        self.reasons.order_by_key(|reason| (reason.verdict(), reason.is_change()));
        self
    }

    pub fn with_notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// The results of several new runs are about the same thing if this is equal.
    pub fn in_baseline(&self) -> &Subject {
        self.former.as_ref().unwrap_or(&self.subject)
    }

    pub fn verdict(&self) -> Verdict {
        self.reasons.first().map_or(Verdict::Pass, Reason::verdict)
    }

    pub fn has_reason(&self, kind: ReasonKind) -> bool {
        self.reasons.iter().any(|reason| reason.kind == kind)
    }

    pub fn note(&self, kind: NoteKind) -> Option<&Note> {
        self.notes.iter().find(|note| note.kind == kind)
    }

    pub fn is_waived(&self) -> bool {
        self.note(NoteKind::Waiver).is_some() && self.verdict() == Verdict::Pass
    }

    pub fn worst_device(&self) -> Option<&DeviceResult> {
        self.devices.iter().min_by(|a, b| a.decision.worst_first(&b.decision))
    }

    /// The devices that are over the limit, worst first. Empty if the job has only one.
    pub fn slow_devices(&self) -> Vec<Device> {
        if self.devices.len() == 1 {
            return Vec::new();
        }
        let mut over = Vec::from_iter(self.devices.iter().filter(|on| on.decision.is_over()));
        over.order_by(|a, b| a.decision.worst_first(&b.decision));
        over.into_iter().filter_map(|on| on.device).collect()
    }

    /// What was judged.
    pub fn values(&self) -> Sides<Option<f64>> {
        match self.worst_device() {
            Some(worst) => Sides { old: Some(worst.decision.change.before), new: Some(worst.decision.change.now) },
            None => self.measured,
        }
    }

    pub fn added_ns(&self) -> f64 {
        added_ns(self.basis.work)
    }
}
