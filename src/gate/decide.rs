//! The verdict on one change: fail only if it is surely too large, pass only if it is surely not.

use crate::compare::change::Change;
use crate::compare::launches::MIN_LAUNCHES;
use crate::gate::limits::{Limits, Tolerance};
use crate::gate::verdict::Verdict;
use crate::util::wording::round_up;

/// A change that only rounding puts over its tolerance is within it.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// The mean and the noise get this many tolerances, as they are only a safety net under the median.
const SLACK: f64 = 2.0;

/// Why a change does not pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Violation {
    pub kind: ViolationKind,
    pub change: Change,
    pub tolerance: Tolerance,
    /// 1 for a rise, -1 for a drop.
    pub sign: f64,
    /// The least tolerance that would pass it, in the unit of `tolerance`.
    pub passing: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ViolationKind {
    TooLarge,
    WithinFloor,
    WithinNoise,
    MeanMoved,
    TooNoisy,
}

impl Violation {
    pub fn verdict(&self) -> Verdict {
        if self.kind == ViolationKind::TooLarge { Verdict::Fail } else { Verdict::Unjudged }
    }

    /// The ends of the interval as sizes in the limited direction: the better one, then the worse.
    pub fn ends(&self) -> [f64; 2] {
        ends(&self.change, self.sign)
    }

    /// About how many launches would decide it, as noise falls with their square root.
    pub fn launches_needed(&self) -> Option<usize> {
        let (size, [better, worse]) = (self.sign * self.change.difference, self.ends());
        let shrink = match self.kind {
            ViolationKind::WithinNoise => (size - better) / size,
            ViolationKind::TooNoisy => (worse - size) / (SLACK * self.tolerance.allowed(self.change.before) - size),
            ViolationKind::WithinFloor if self.change.launches < MIN_LAUNCHES => return Some(MIN_LAUNCHES),
            _ => return None,
        };
        let launches = self.change.launches as f64;
        shrink.is_finite().then(|| round_up((launches * shrink * shrink).max(launches + 1.0)).ceil() as usize)
    }
}

fn ends(change: &Change, sign: f64) -> [f64; 2] {
    let [low, high] = change.interval;
    if sign > 0.0 { [low, high] } else { [-high, -low] }
}

/// `None` if it passes. With `needs_precision`, noise that could hide twice the tolerance does not pass.
pub fn decide(limits: &Limits, change: Change, needs_precision: bool) -> Option<Violation> {
    let violations = limits.tolerances().filter_map(|(sign, tolerance)| {
        let is_beyond = |size: f64, [before, now]: [f64; 2], slack: f64| {
            size > slack * tolerance.allowed(before) + ROUNDING * now.abs().max(before.abs())
        };
        let medians = [change.before, change.now];
        let means = change.means.unwrap_or([change.before; 2]);
        let (size, mean_size) = (sign * change.difference, sign * (means[1] - means[0]));
        let worst = if needs_precision { ends(&change, sign)[1] } else { 0.0 };
        let kind = match is_beyond(size, medians, 1.0) {
            true if !change.is_beyond_floor() => ViolationKind::WithinFloor,
            true if !change.is_beyond_noise() => ViolationKind::WithinNoise,
            true => ViolationKind::TooLarge,
            false if is_beyond(mean_size, means, SLACK) => ViolationKind::MeanMoved,
            false if is_beyond(worst, medians, SLACK) => ViolationKind::TooNoisy,
            false => return None,
        };
        let in_tolerances = |size: f64, before: f64| size / Tolerance { amount: 1.0, ..tolerance }.allowed(before);
        let passing =
            in_tolerances(size.max(worst / SLACK), change.before).max(in_tolerances(mean_size / SLACK, means[0]));
        Some(Violation { kind, change, tolerance, sign, passing })
    });
    violations.min_by_key(Violation::verdict)
}

/// Whether a change in the good direction would fail if it were in the bad one.
pub fn is_gain(limits: &Limits, change: &Change) -> bool {
    let mut tolerances = limits.tolerances();
    let only = tolerances.next().filter(|_| tolerances.next().is_none());
    only.is_some_and(|(sign, most)| -sign * change.difference > most.allowed(change.before)) && change.is_real()
}
