//! A first set of rules, with tolerances from the noise of one or two runs.

pub mod noise;
pub mod propose;

use crate::gate::init::noise::Noise;
use crate::gate::judge::judge;
use crate::gate::limits::Tolerance;
use crate::gate::rules::{Rule, Rules};
use crate::gate::snapshot::Snapshot;
use crate::gate::verdict::Verdict;
use crate::util::error::{Error, Result};
use crate::util::wording::round_up;

/// What a proposed rule is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    /// The first, which is only measured: the durations of each kernel, for the noise of totals.
    Durations,
    TotalTime,
    /// Of the kernels with these short names, and their percent of the time.
    KernelTime(Vec<String>, f64),
    /// Stands in for the rule before it, if their launches are too few or too unlike to judge one by one.
    KernelTotal(Vec<String>, f64),
    Spills,
    Count,
}

impl Purpose {
    /// The least and the largest tolerance worth a rule, in percent.
    fn tolerances(&self) -> [f64; 2] {
        match self {
            Self::TotalTime => [5.0, 100.0],
            Self::KernelTime(..) => [5.0, 15.0],
            Self::KernelTotal(..) => [5.0, 50.0],
            Self::Durations | Self::Spills => [0.0; 2],
            Self::Count => [2.0; 2],
        }
    }
}

/// The rules to try, and the purpose of each.
pub struct Proposal {
    pub rules: Rules,
    purposes: Vec<Purpose>,
}

pub struct InitialRules {
    pub runs: usize,
    pub rules: Vec<(Rule, Purpose, Noise)>,
    /// The kernels that matter and are too noisy for a rule.
    pub left_out: Vec<String>,
}

impl InitialRules {
    /// By how many percent the total times of the runs differ, if that is more than noise explains.
    pub fn disagreement(&self) -> Option<f64> {
        let (_, purpose, noise) = self.rules.first()?;
        let explained = noise.within.max(noise.floor).max(purpose.tolerances()[0]);
        (*purpose == Purpose::TotalTime && noise.between > explained).then_some(noise.between)
    }
}

impl Proposal {
    /// Gives each rule its tolerance, and keeps those that pass with any of the runs as baseline.
    pub fn settle(mut self, runs: &[Snapshot]) -> Result<InitialRules> {
        require_comparable(runs)?;
        let noises: Vec<Noise> =
            self.rules.list.iter().enumerate().map(|(at, rule)| Noise::of(rule, at, runs)).collect();
        let wanted =
            |(purpose, noise): (&Purpose, &Noise)| round_up(noise.least_tolerance().max(purpose.tolerances()[0]));
        let mut percents: Vec<f64> = self.purposes.iter().zip(&noises).map(wanted).collect();
        let is_usable = |at: usize, percent: f64| percent <= self.purposes[at].tolerances()[1];
        let failing = loop {
            let failing = failing(&mut self.rules, &percents, runs);
            let can_rise = |&at: &usize| failing[at] && percents[at] > 0.0 && is_usable(at, percents[at]);
            let rising: Vec<usize> = (0..failing.len()).filter(can_rise).collect();
            if rising.is_empty() {
                break failing;
            }
            rising.into_iter().for_each(|at| percents[at] = round_up(1.01 * percents[at]));
        };

        let holds = |at: usize| !failing[at] && is_usable(at, percents[at]);
        let mut starter = InitialRules { runs: runs.len(), rules: Vec::new(), left_out: Vec::new() };
        for (at, rule) in self.rules.list.into_iter().enumerate() {
            match &self.purposes[at] {
                Purpose::Durations => {}
                Purpose::KernelTotal(..) if holds(at - 1) => {}
                Purpose::KernelTotal(names, _) if !holds(at) => starter.left_out.extend_from_slice(names),
                purpose if holds(at) => starter.rules.push((rule, purpose.clone(), noises[at])),
                Purpose::TotalTime => starter.left_out.push("all kernels together".into()),
                _ => {}
            }
        }
        if starter.rules.is_empty() {
            let cause = "the workload has no steady times, scratch sizes or instruction counts to base a rule on";
            return Err(Error::new(cause, "trace 20 launches or more with `rocprofv3 --kernel-trace`, and pass that"));
        }
        Ok(starter)
    }
}

fn require_comparable(runs: &[Snapshot]) -> Result<()> {
    if let Some(invalid_reason) = runs.iter().find_map(|run| run.invalid_reason.as_ref()) {
        return Err(Error::new(
            format!("no rule can be judged, as {invalid_reason}"),
            "profile into an empty folder, or pass --pid",
        ));
    }
    let Some(difference) = runs[0].gpu.difference(&runs[runs.len() - 1].gpu) else { return Ok(()) };
    let cause = format!("the runs differ in their {}: {} and {}", difference.what, difference.old, difference.new);
    Err(Error::new(cause, "pass two runs of the same program from the same kind of GPU, or only one"))
}

/// With these tolerances, whether each rule does not pass somewhere.
fn failing(rules: &mut Rules, percents: &[f64], runs: &[Snapshot]) -> Vec<bool> {
    for (rule, &amount) in rules.list.iter_mut().zip(percents).filter(|(rule, _)| rule.limits.need_baseline()) {
        rule.limits.max_rise = Some(Tolerance { amount, is_percent: true });
    }
    let mut failing = vec![false; percents.len()];
    for (now, before) in runs.iter().flat_map(|now| runs.iter().map(move |before| (now, before))) {
        for line in judge(rules, now, Some(before)).iter().filter(|line| line.verdict() != Verdict::Pass) {
            failing[line.rule.line as usize] = true;
        }
    }
    failing
}
