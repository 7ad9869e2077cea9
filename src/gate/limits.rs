//! What a rule allows.

use std::fmt::{self, Display};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance {
    pub amount: f64,
    pub is_percent: bool,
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
}

impl Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = [("min", self.min), ("max", self.max)].map(|(key, bound)| Some(format!("{key} {}", bound?)));
        let changes =
            [("drop", self.max_drop), ("rise", self.max_rise)].map(|(key, most)| Some(format!("{key} {}", most?)));
        f.write_str(&bounds.into_iter().chain(changes).flatten().collect::<Vec<_>>().join(", "))
    }
}
