//! Why a value is blank, and what to know about one that is not.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// An input that a formula needs and does not get.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Missing {
    Counter(String),
    Sysinfo(String),
    Timestamps,
    Peak { column: String, has_file: bool },
}

pub const PEAK_SUFFIX: &str = "_empirical_peak";

impl Missing {
    /// The name of the variable that stands for it.
    pub fn variable(&self) -> String {
        match self {
            Self::Counter(name) | Self::Sysinfo(name) => name.clone(),
            Self::Timestamps => "timestamps".into(),
            Self::Peak { column, .. } => format!("{column}{PEAK_SUFFIX}"),
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counter(name) => write!(f, "missing counter {name}"),
            Self::Sysinfo(name) => write!(f, "missing sysinfo {name}"),
            Self::Timestamps => f.write_str("missing timestamps"),
            Self::Peak { has_file: false, .. } => f.write_str("missing roofline.csv"),
            Self::Peak { column, .. } => write!(f, "missing roofline.csv column {column}"),
        }
    }
}

/// A set of remarks.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Remarks(u16);

impl Remarks {
    pub const NONE: Self = Self(0);
    pub const ZERO_DENOMINATOR: Self = Self(1);
    pub const NO_FORMULA: Self = Self(1 << 1);
    pub const ONE_DISPATCH: Self = Self(1 << 2);
    pub const UNDEFINED: Self = Self(1 << 3);
    pub const IMPUTED: Self = Self(1 << 4);
    pub const CLAMPED: Self = Self(1 << 5);
    pub const ABOVE_PEAK: Self = Self(1 << 6);
    pub const PARTIAL: Self = Self(1 << 7);
    pub const SUMMED_OVER_XCDS: Self = Self(1 << 8);
    /// Every dispatch of the group lacks an input. A note names the inputs instead.
    pub const LACKS_INPUT: Self = Self(1 << 9);
    /// Every counter was filled in from other dispatches. Only the gate cares.
    pub const NOTHING_MEASURED: Self = Self(1 << 10);

    const WORDS: [(Self, &str); 9] = [
        (Self::ZERO_DENOMINATOR, "zero denominator"),
        (Self::NO_FORMULA, "no formula"),
        (Self::ONE_DISPATCH, "needs two dispatches"),
        (Self::UNDEFINED, "not a finite number"),
        (Self::IMPUTED, "imputed"),
        (Self::CLAMPED, "clamped"),
        (Self::ABOVE_PEAK, "above peak"),
        (Self::PARTIAL, "partial"),
        (Self::SUMMED_OVER_XCDS, "summed over XCDs"),
    ];

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        Self::WORDS.into_iter().filter(move |(remark, _)| self.has(*remark)).map(|(_, word)| word)
    }
}

impl BitOr for Remarks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Remarks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
