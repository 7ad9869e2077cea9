//! The verdict on one line of a report: a rule and a kernel, or a rule and several kernels as one.

use serde::Serialize;

use crate::compare::devices::DeviceId;
use crate::compare::matching::Method;
use crate::compare::pairing::Sides;
use crate::compare::summary::Summary;
use crate::compare::work::Shape;
use crate::gate::reason::{Reason, ReasonKind};
use crate::gate::rules::Rule;
use crate::gate::rules::limits::{Assessment, Decision, Limits};
use crate::profile::kernel::Kernel;
use crate::util::collections::order::Order;

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unjudged,
    Pass,
}

/// What a line is about.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum LineScope<'a> {
    Kernel(&'a Kernel),
    Together,
    Operator(&'a str),
    Range(&'a str),
    Step,
    SmallKernels,
    /// The kernels and shapes that only one side has.
    Unmatched,
    /// The plain sum, which has the dispatches that trimming drops.
    SlowDispatches,
    NoKernel,
}

pub struct RuleResult<'a> {
    pub rule: &'a Rule,
    /// The rule's, or wider ones for a line that is only a safety net.
    pub limits: Limits,
    pub unit: &'a str,
    pub method: Method,
    pub scope: LineScope<'a>,
    /// The one that most of a kernel's time belongs to.
    pub operator: Option<&'a str>,
    /// In the runs that decided. Lines of several kernels have none.
    pub summaries: Sides<Option<&'a Summary>>,
    /// What was judged.
    pub values: Sides<Option<f64>>,
    pub dispatches: usize,
    /// Empty without a tolerance.
    pub devices: Vec<DeviceResult>,
    pub findings: Vec<(Verdict, Reason)>,
    pub remarks: Vec<Reason>,
}

/// A tolerance on one pair of devices.
#[derive(Clone, Copy)]
pub struct DeviceResult {
    /// In the order of the values, largest first.
    pub position: usize,
    /// Their positions among the devices of their runs.
    pub devices: Sides<Option<usize>>,
    /// Of the new run.
    pub id: Option<DeviceId>,
    /// If the kernel has only one.
    pub shape: Option<Shape>,
    pub dispatches: Sides<usize>,
    pub decision: Decision,
}

impl<'a> RuleResult<'a> {
    pub fn new(rule: &'a Rule, unit: &'a str, method: Method, scope: LineScope<'a>) -> Self {
        Self {
            rule,
            limits: rule.limits,
            unit,
            method,
            scope,
            operator: None,
            summaries: Sides::default(),
            values: Sides::default(),
            dispatches: 0,
            devices: Vec::new(),
            findings: Vec::new(),
            remarks: Vec::new(),
        }
    }

    pub fn kernel(&self) -> Option<&'a Kernel> {
        if let LineScope::Kernel(kernel) = self.scope { Some(kernel) } else { None }
    }

    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|(verdict, _)| *verdict).min().unwrap_or(Verdict::Pass)
    }

    /// Whether something keeps it from passing, other than a failure.
    pub fn is_doubted(&self) -> bool {
        self.findings.iter().any(|(verdict, _)| *verdict == Verdict::Unjudged)
    }

    /// Its first finding or remark of this kind.
    pub fn find(&self, kind: ReasonKind) -> Option<&Reason> {
        self.findings.iter().map(|(_, reason)| reason).chain(&self.remarks).find(|reason| reason.kind == kind)
    }

    pub fn has(&self, kind: ReasonKind) -> bool {
        self.find(kind).is_some()
    }

    pub fn is_waived(&self) -> bool {
        self.has(ReasonKind::Waiver) && self.verdict() == Verdict::Pass
    }

    pub fn leave_unjudged(&mut self, reason: impl Into<Reason>) {
        self.findings.push((Verdict::Unjudged, reason.into()));
    }

    pub fn remark(&mut self, kind: ReasonKind, words: impl Into<String>) {
        self.remarks.push(Reason::new(kind, words));
    }

    pub fn worst_device(&self) -> Option<&DeviceResult> {
        self.devices.iter().min_by(|a, b| a.decision.worst_first(&b.decision))
    }

    /// Takes the values and the verdict of the worst device. `if_over` is the verdict on a change that counts.
    pub fn conclude(&mut self, devices: Vec<DeviceResult>, if_over: Verdict) {
        self.devices = devices;
        let Some(&DeviceResult { id, dispatches, decision, .. }) = self.worst_device() else { return };
        self.values = Sides { old: Some(decision.change.before), new: Some(decision.change.now) };
        if self.summaries.new.is_none() {
            self.dispatches = dispatches.new;
        }
        if decision.assessment == Assessment::Within {
            return;
        }
        let id = id.filter(|_| self.devices.len() > 1);
        let words = decision.words(self.unit);
        let words = match (id, self.devices.iter().filter(|on| on.decision.assessment == Assessment::Over).count()) {
            (Some(id), 0) => format!("on {id}, {words}"),
            (Some(id), over) => format!("on {id}, {words} ({over} of {} devices)", self.devices.len()),
            (None, _) => words,
        };
        let is_plain = id.is_none() && !decision.is_trimmed;
        match decision.assessment {
            Assessment::Over => self.findings.push((if_over, Reason::new(ReasonKind::Change { is_plain }, words))),
            Assessment::Gain => self.remark(ReasonKind::Gain, words),
            _ => self.remark(ReasonKind::Waiver, words),
        }
    }

    /// Why it does not pass, worst first.
    pub fn reasons(&self) -> Vec<&Reason> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.order_by_key(|(verdict, _)| *verdict);
        findings.into_iter().map(|(_, reason)| reason).collect()
    }
}
