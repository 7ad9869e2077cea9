//! The inputs that a formula can lack.

use std::fmt;

/// An input that a formula needs and does not get.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Missing {
    Counter(String),
    Sysinfo(String),
    Timestamps,
    /// A part that the value does without.
    LeftOut(String),
    Peak {
        column: String,
        has_file: bool,
    },
}

pub const PEAK_SUFFIX: &str = "_empirical_peak";

impl Missing {
    /// The name of the variable that stands for it.
    pub fn variable(&self) -> String {
        match self {
            Self::Counter(name) | Self::Sysinfo(name) | Self::LeftOut(name) => name.clone(),
            Self::Timestamps => "timestamps".into(),
            Self::Peak { column, .. } => format!("{column}{PEAK_SUFFIX}"),
        }
    }

    /// In two parts, so that a writer need not join them first.
    pub fn words(&self) -> [&str; 2] {
        match self {
            Self::Counter(name) => ["missing counter ", name],
            Self::Sysinfo(name) => ["missing sysinfo ", name],
            Self::LeftOut(part) => ["without ", part],
            Self::Timestamps => ["missing timestamps", ""],
            Self::Peak { has_file: false, .. } => ["missing roofline.csv", ""],
            Self::Peak { column, .. } => ["missing roofline.csv column ", column],
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.words().into_iter().try_for_each(|part| f.write_str(part))
    }
}
