//! Judges a kernel of known work by `equals`.

use crate::compare::pairing::Sides;
use crate::compare::values::{Summary, why_blank};
use crate::eval::per_dispatch::PerDispatch;
use crate::formula::quantity::Kind;
use crate::gate::result::{Reason, ReasonKind, RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::util::stats;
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
            let reduce =
                |all: &[f64]| Summary::of(all, all, Kind::Count).get(statistic, Some(stats::median(&mut all.to_vec())));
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

pub fn judge_equals(result: RuleResult, agreement: Option<&Agreement>) -> RuleResult {
    let Some(agreement) = agreement else { return result };
    let off = agreement.worst.filter(|_| agreement.off > 0).map(|(value, expected)| {
        let shown = [value, expected].map(|value| amount(value, &result.plan.unit));
        let [value, expected] =
            if shown[0] == shown[1] { [value, expected].map(|value| value.to_string()) } else { shown };
        let mut words = format!("it is {value} and should be {expected}");
        if agreement.compared > 1 {
            words += &format!(" ({} of {} dispatches are off)", agreement.off, agreement.compared);
        }
        Reason::new(ReasonKind::Bound, words)
    });
    let unknown = agreement.unknown.as_ref().map(|why| Reason::no_values(format!("`equals` has no value: {why}")));
    let worst = agreement.worst.map(|(value, _)| value).filter(|_| result.verdict() != Verdict::Fail);
    RuleResult { measured: worst.map_or(result.measured, |value| Sides { old: None, new: Some(value) }), ..result }
        .with_reasons(off.into_iter().chain(unknown))
}
