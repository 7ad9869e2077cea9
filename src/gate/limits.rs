//! What a rule allows.

use std::fmt;
use std::fmt::Display;

use crate::util::wording::{amount, difference};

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

impl Limits {
    pub fn need_baseline(&self) -> bool {
        self.max_drop.is_some() || self.max_rise.is_some()
    }

    /// Each tolerance with the sign of the differences that it limits.
    pub fn tolerances(&self) -> impl Iterator<Item = (f64, Tolerance)> {
        [(-1.0, self.max_drop), (1.0, self.max_rise)].into_iter().filter_map(|(sign, most)| Some((sign, most?)))
    }

    pub fn words(&self, unit: &str) -> String {
        let bounds = [("min", self.min), ("max", self.max)]
            .map(|(key, bound)| Some(format!("{key} {}", exact(bound?, unit, amount))));
        let changes = [("drop", self.max_drop), ("rise", self.max_rise)]
            .map(|(key, most)| Some(format!("{key} {}", most?.words(unit))));
        bounds.into_iter().chain(changes).flatten().collect::<Vec<_>>().join(", ")
    }
}
