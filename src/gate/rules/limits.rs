//! What a rule allows, and the decision on one change.

use std::cmp::Ordering;
use std::fmt;
use std::fmt::Display;

use crate::compare::change::{Change, Direction, Scale};
use crate::compare::matching::{Amount, Runs};
use crate::util::wording::{amount, difference, percent, rounded};

/// A change that only rounding puts over its tolerance is within it.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// The spread of the baseline's runs widens a tolerance to at most this many times itself.
const MAX_WIDENING: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance {
    pub amount: f64,
    pub is_percent: bool,
}

impl Tolerance {
    /// The largest difference from `before` that it allows.
    pub fn allowed(self, before: f64) -> f64 {
        if self.is_percent { before.abs() * self.amount / 100.0 } else { self.amount }
    }

    pub fn words(self, unit: &str) -> String {
        if self.is_percent { self.to_string() } else { exact(self.amount, unit, difference) }
    }
}

/// A number from the rules with its unit, unless `show` would round it.
pub fn exact(value: f64, unit: &str, show: fn(f64, &str) -> String) -> String {
    let digits =
        |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned();
    let shown = show(value, unit);
    let number = shown.split(' ').next().unwrap_or_default();
    if digits(number) == digits(&value.to_string()) { shown } else { value.to_string() }
}

impl Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.amount, if self.is_percent { "%" } else { "" })
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub max_drop: Option<Tolerance>,
    pub max_rise: Option<Tolerance>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decision {
    pub change: Change,
    pub direction: Direction,
    pub tolerance: Tolerance,
    pub assessment: Assessment,
    /// Whether a sum was judged without its slowest dispatches.
    pub is_trimmed: bool,
}

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assessment {
    Over,
    Waived(Waiver),
    Within,
    /// A change in the good direction that would fail in the bad one.
    Gain,
}

/// Why a change that is over its tolerance does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiver {
    Spread,
    Floor,
    Small,
}

impl Decision {
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let size = |decision: &Self| decision.direction.sign() * decision.change.relative();
        self.assessment.cmp(&other.assessment).then(size(other).total_cmp(&size(self)))
    }

    pub fn words(&self, unit: &str) -> String {
        let Self { change, tolerance, .. } = self;
        let size = |size: f64| match tolerance.is_percent && change.before != 0.0 {
            true => format!("{}%", rounded(100.0 * size / change.before.abs())),
            false => difference(size, unit),
        };
        let verb = if change.difference() < 0.0 { "dropped" } else { "rose" };
        let how = if self.is_trimmed { " without the slowest dispatches" } else { "" };
        let moved = format!("{verb} by {}{how}", size(change.difference().abs()));
        let waived = |why: String| format!("waived: {moved}, but {why}");
        match self.assessment {
            Assessment::Over if change.before == 0.0 && tolerance.is_percent => {
                moved + ", from nothing in the baseline"
            }
            Assessment::Over => format!("{moved}, more than {}", tolerance.words(unit)),
            Assessment::Waived(Waiver::Small) => waived(format!("has {} of the time", percent(100.0 * change.share))),
            Assessment::Waived(Waiver::Floor) => waived(format!("unchanged runs can differ by {}", size(change.floor))),
            Assessment::Waived(Waiver::Spread) => {
                waived(format!("the baseline's runs differ by {}", size(change.spread)))
            }
            Assessment::Gain => moved + ", a gain beyond the tolerance; to keep it, write the baseline again",
            Assessment::Within => moved,
        }
    }
}

impl Limits {
    pub fn need_baseline(&self) -> bool {
        self.max_drop.is_some() || self.max_rise.is_some()
    }

    /// The tolerances alone, `slack` times as wide. An absolute one is also taken once for each of `dispatches`.
    pub fn widened(&self, slack: f64, dispatches: usize) -> Self {
        let widen = |Tolerance { amount, is_percent }| Tolerance {
            amount: amount * slack * if is_percent { 1.0 } else { dispatches as f64 },
            is_percent,
        };
        Self { max_drop: self.max_drop.map(widen), max_rise: self.max_rise.map(widen), ..Self::default() }
    }

    /// By the tolerance that comes off worse. `None` if a side has no amount.
    pub fn decide(&self, amounts: &Runs<Amount>, scale: Scale) -> Option<Decision> {
        let tolerances = [(Direction::Drop, self.max_drop), (Direction::Rise, self.max_rise)];
        let decide = |(direction, tolerance): (Direction, Option<Tolerance>)| {
            let tolerance = tolerance?;
            let change = Change::of(amounts, direction, scale)?;
            let size = direction.sign() * change.difference();
            let allowed = tolerance.allowed(change.before) + ROUNDING * change.now.abs().max(change.before.abs());
            let waiver = if change.share < scale.min_share {
                Some(Waiver::Small)
            } else if !change.is_beyond_floor() {
                Some(Waiver::Floor)
            } else {
                (size.abs() <= change.spread.min(MAX_WIDENING * allowed)).then_some(Waiver::Spread)
            };
            let assessment = match waiver {
                _ if size > allowed => waiver.map_or(Assessment::Over, Assessment::Waived),
                None if size < -allowed => Assessment::Gain,
                _ => Assessment::Within,
            };
            Some(Decision { change, direction, tolerance, assessment, is_trimmed: false })
        };
        tolerances.into_iter().filter_map(decide).min_by(Decision::worst_first)
    }

    /// The values at which a line starts to fail, given the baseline's.
    pub fn levels(&self, before: Option<f64>) -> Vec<f64> {
        let level = |tolerance: Option<Tolerance>, sign: f64| Some(before? + sign * tolerance?.allowed(before?));
        [self.min, self.max, level(self.max_drop, -1.0), level(self.max_rise, 1.0)].into_iter().flatten().collect()
    }

    pub fn words(&self, unit: &str) -> String {
        let bounds = [("min", self.min), ("max", self.max)]
            .map(|(key, bound)| Some(format!("{key} {}", exact(bound?, unit, amount))));
        let changes = [('-', self.max_drop), ('+', self.max_rise)]
            .map(|(sign, most)| Some(format!("{sign}{}", most?.words(unit))));
        bounds.into_iter().chain(changes).flatten().collect::<Vec<_>>().join(", ")
    }
}
