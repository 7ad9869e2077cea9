//! Which of several runs of a build are compared. A run that is incomplete or unlike the others is left out.

use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::work::missing_share;
use crate::gate::snapshot::Run;
use crate::util::collections::order::Order;

/// A baseline run with this many times the others' time was disturbed, and would only widen the tolerances.
const MAX_SLOWDOWN: f64 = 1.2;

/// The runs that are compared. The first of each side is the one that the others resemble.
pub struct Chosen<'a> {
    pub runs: Sides<Vec<&'a Run>>,
    /// Between those first two.
    pub mismatches: Vec<Mismatch>,
}

impl<'a> Chosen<'a> {
    /// `old` is empty without a baseline.
    pub fn new(old: &'a [Run], new: &'a [Run], allows_less_work: bool) -> Self {
        let old = choose_old(old);
        let against_baseline = |run: &Run| {
            let mut found = old.first().map(|old| between(old, run)).unwrap_or_default();
            found.retain(|mismatch| !(allows_less_work && matches!(mismatch, Mismatch::LessWork(_))));
            found
        };
        let candidates = preferring(preferring(new.iter().collect(), is_valid), |run| against_baseline(run).is_empty());
        // Among equals the first is taken.
        let fullest =
            candidates.iter().rev().max_by_key(|run| run.info.total().dispatches).expect("there is a new run");
        let mismatches = against_baseline(fullest);
        Self { mismatches, runs: Sides { new: resembling(fullest, &candidates), old } }
    }
}

fn choose_old(runs: &[Run]) -> Vec<&Run> {
    let mut valid = preferring(runs.iter().collect(), is_valid);
    valid.order_by_key(|run| run.info.total().dispatches);
    let Some(middle) = valid.get(valid.len() / 2) else { return Vec::new() };
    let mut alike = resembling(middle, &valid);
    let time = |run: &Run| run.info.compute_ns().iter().sum::<f64>();
    let mut times: Vec<f64> = alike.iter().map(|run| time(run)).collect();
    times.order_by(f64::total_cmp);
    alike.retain(|run| time(run) <= MAX_SLOWDOWN * times[(times.len() - 1) / 2]);
    alike
}

fn is_valid(run: &Run) -> bool {
    run.info.invalid_reason.is_none()
}

fn between(old: &Run, new: &Run) -> Vec<Mismatch> {
    mismatches(Sides { old: &old.info, new: &new.info })
}

/// The runs that pass the test, or all if none does.
fn preferring(runs: Vec<&Run>, test: impl Fn(&Run) -> bool) -> Vec<&Run> {
    let passing: Vec<&Run> = runs.iter().copied().filter(|run| runs.len() > 1 && test(run)).collect();
    if passing.is_empty() { runs } else { passing }
}

/// `model`, then the other runs that can be compared with it.
fn resembling<'a>(model: &'a Run, runs: &[&'a Run]) -> Vec<&'a Run> {
    let is_alike = |run: &&Run| between(model, run).is_empty() && !lacks_work_of_a_rule(model, run);
    [model].into_iter().chain(runs.iter().copied().filter(|run| !std::ptr::eq(*run, model)).filter(is_alike)).collect()
}

/// The rules know the shapes too, and a run that lacks little of the job can lack most of one rule's work.
fn lacks_work_of_a_rule(model: &Run, run: &Run) -> bool {
    model.rules.iter().zip(&run.rules).any(|(old, new)| {
        let tasks = Sides { old, new }.map(|rule| {
            let kernels = rule.kernels.iter();
            kernels.flat_map(|(kernel, summary)| summary.devices.iter().flat_map(move |on| on.tasks(kernel))).collect()
        });
        // Runs from several baseline files can have other rules.
        (&old.patterns, old.target, old.skip) == (&new.patterns, new.target, new.skip) && missing_share(tasks).is_some()
    })
}
