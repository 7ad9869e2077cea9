//! Judges a kernel of known work by `equals`.

use std::cmp::Reverse;

use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistics;
use crate::compare::summary::why_blank;
use crate::eval::per_dispatch::PerDispatch;
use crate::gate::result::{RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::util::wording::amount;

/// Without `within`, values may differ by the rounding of their arithmetic.
const ROUNDING: f64 = 1e-12;

/// How the dispatches of a kernel compare with their expected values.
#[derive(Debug, Clone, PartialEq)]
pub struct Agreement {
    /// The value that is furthest off, and what it should be. `None` if no dispatch has both.
    pub worst: Option<(f64, f64)>,
    pub off: usize,
    pub compared: usize,
    /// Why some dispatch has no expected value.
    pub unknown: Option<String>,
}

impl Agreement {
    /// `values` and `expected` are of the same dispatches.
    pub fn of(rule: &Rule, values: PerDispatch, expected: PerDispatch, is_constant: bool) -> Self {
        let unknown = expected.values.iter().any(|(value, _)| value.is_nan()).then(|| why_blank(&expected));
        let pairs = values.values.iter().zip(&expected.values).map(|((value, _), (expected, _))| (*value, *expected));
        let mut pairs: Vec<(f64, f64)> =
            pairs.filter(|(value, expected)| !value.is_nan() && !expected.is_nan()).collect();
        if let Some(statistic) = rule.statistic {
            let is_whole = pairs.len() == values.values.len();
            let (values, expected): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
            let reduce = |all: &[f64]| Some(Statistics::of(all, all, all)?.get(statistic));
            // A plain number is what the statistic should be, also for a sum.
            let expected = if is_constant { expected.first().copied() } else { reduce(&expected) };
            pairs = Vec::from_iter(reduce(&values).zip(expected).filter(|_| is_whole));
        }
        let within = rule.equals.as_ref().and_then(|equals| equals.within);
        let excess = |&(value, expected): &(f64, f64)| {
            (value - expected).abs() - within.map_or(0.0, |within| within.allowed(expected)) - ROUNDING * expected.abs()
        };
        Self {
            worst: pairs.iter().copied().max_by(|a, b| excess(a).total_cmp(&excess(b))),
            off: pairs.iter().filter(|pair| excess(pair) > 0.0).count(),
            compared: pairs.len(),
            unknown,
        }
    }
}

/// By the best of the new runs.
pub fn judge_equals<'a>(line: &mut RuleResult, runs: impl Iterator<Item = &'a Agreement>) {
    let Some(best) = runs.min_by_key(|run| (run.worst.is_none(), Reverse(run.compared), run.off)) else { return };
    if let Some((value, expected)) = best.worst {
        if line.verdict() != Verdict::Fail {
            line.values = Sides { old: None, new: Some(value) };
        }
        if best.off > 0 {
            let shown = [value, expected].map(|value| amount(value, line.unit));
            let [value, expected] =
                if shown[0] == shown[1] { [value, expected].map(|value| value.to_string()) } else { shown };
            let mut words = format!("it is {value} and should be {expected}");
            if best.compared > 1 {
                words += &format!(" ({} of {} dispatches are off)", best.off, best.compared);
            }
            line.findings.push((Verdict::Fail, words.into()));
        }
    }
    if let Some(why) = best.unknown.as_ref().filter(|_| line.dispatches > 0) {
        line.leave_unjudged(format!("`equals` has no value: {why}"));
    }
}
