//! What a rule allows, and the decision on one change.

use std::cmp::Ordering;
use std::fmt;
use std::fmt::Display;

use crate::compare::amount::{Amount, Runs};
use crate::compare::change::{Change, Direction, Scale};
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
    /// Whether a `sum` failed only once its slowest dispatches were capped.
    pub is_capped: bool,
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
    /// The mean of a shape moved, and its fastest dispatch did not.
    Fastest,
    /// Kernels were added or replaced, and the whole did not get slower.
    Whole,
    Spread,
    Floor,
    Small,
}

impl Decision {
    pub fn is_over(&self) -> bool {
        self.assessment == Assessment::Over
    }

    /// Whether it is over the tolerance in the direction that `other` was decided by.
    pub fn is_over_like(&self, other: &Self) -> bool {
        self.is_over() && self.direction == other.direction
    }

    /// The relative change, which is positive in the direction that the tolerance limits.
    pub fn size(&self) -> f64 {
        self.direction.sign() * self.change.relative()
    }

    pub fn worst_first(&self, other: &Self) -> Ordering {
        self.assessment.cmp(&other.assessment).then(other.size().total_cmp(&self.size()))
    }

    pub fn words(&self, unit: &str) -> String {
        let Self { change, tolerance, .. } = self;
        let is_relative = tolerance.is_percent && change.before != 0.0;
        let size = |size: f64| {
            if is_relative {
                format!("{}%", rounded(100.0 * size / change.before.abs()))
            } else {
                difference(size, unit)
            }
        };
        let verb = if change.difference() < 0.0 { "dropped" } else { "rose" };
        let how = if self.is_capped { " with the slowest dispatches capped" } else { "" };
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
            Assessment::Waived(Waiver::Fastest) => waived("its fastest dispatch did not".into()),
            Assessment::Waived(Waiver::Whole) => waived("the total did not".into()),
            Assessment::Gain => moved + ", a gain beyond the tolerance",
            Assessment::Within => moved,
        }
    }
}

impl Limits {
    pub fn need_baseline(&self) -> bool {
        self.max_drop.is_some() || self.max_rise.is_some()
    }

    /// The tolerances alone, `slack` times as wide. An absolute one is also taken once for each of `dispatches`.
    pub fn widened(&self, slack: f64, dispatches: f64) -> Self {
        let widen = |Tolerance { amount, is_percent }| Tolerance {
            amount: amount * slack * if is_percent { 1.0 } else { dispatches },
            is_percent,
        };
        Self { max_drop: self.max_drop.map(widen), max_rise: self.max_rise.map(widen), ..Self::default() }
    }

    /// A tolerance of 0 in one direction.
    pub fn none_in(direction: Direction) -> Self {
        let zero = Some(Tolerance { amount: 0.0, is_percent: true });
        if direction == Direction::Rise {
            Self { max_rise: zero, ..Self::default() }
        } else {
            Self { max_drop: zero, ..Self::default() }
        }
    }

    /// By the tolerance that comes off worse. `None` if a side has no amount.
    pub fn decide(&self, amounts: &Runs<Amount>, scale: Scale) -> Option<Decision> {
        self.decide_on(|direction| Change::of(amounts, direction, scale), scale)
    }

    /// As `decide`, where a fixed `floor` is all the noise that is allowed for.
    pub fn decide_above(&self, amounts: &Runs<Amount>, floor: f64, scale: Scale) -> Option<Decision> {
        self.decide_on(|direction| Some(Change { floor, spread: 0.0, ..Change::of(amounts, direction, scale)? }), scale)
    }

    fn decide_on(&self, change: impl Fn(Direction) -> Option<Change>, scale: Scale) -> Option<Decision> {
        let tolerances = [(Direction::Drop, self.max_drop), (Direction::Rise, self.max_rise)];
        let decide = |(direction, tolerance): (Direction, Option<Tolerance>)| {
            let tolerance = tolerance?;
            let change = change(direction)?;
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
            Some(Decision { change, direction, tolerance, assessment, is_capped: false })
        };
        tolerances.into_iter().filter_map(decide).min_by(Decision::worst_first)
    }

    /// The values at which a result starts to fail, given the baseline's.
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
