//! Why a summary has no value, or what to know about the one that it has.

use std::fmt;
use std::fmt::Display;

use crate::eval::remarks::Remarks;
use crate::formula::missing::Missing;
use crate::util::wording::{count, list_inline};

#[derive(Debug, Clone, PartialEq)]
pub enum Caveat {
    AllSkipped {
        skip: usize,
    },
    NoFormula,
    NoValue(Blanks),
    NotFinite,
    SomeWithoutValue {
        without: usize,
        dispatches: usize,
        why: Blanks,
    },
    Imputed {
        samples: usize,
    },
    Clamped,
    LeftOut(Missing),
    /// As a baseline file words it.
    Stored(String),
}

/// Why dispatches have no value.
#[derive(Debug, Clone, PartialEq)]
pub struct Blanks {
    pub missing: Vec<Missing>,
    pub remarks: Remarks,
}

impl Display for Blanks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.remarks.difference(Remarks::IMPUTED | Remarks::CLAMPED).words().map(str::to_owned);
        f.write_str(&list_inline(self.missing.iter().map(Missing::to_string).chain(words)))?;
        if self.remarks.contains(Remarks::NOT_COUNTED) {
            f.write_str(" (zeros count only beside an SQ_WAVES above 0; `pmcdump plan` adds it to each pass)")?;
        }
        Ok(())
    }
}

impl Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllSkipped { skip } => write!(f, "no dispatch is left after `skip: {skip}`"),

            Self::NoFormula => f.write_str("no formula"),
            Self::NoValue(why) => why.fmt(f),
            Self::NotFinite => f.write_str("the sum is not a finite number"),
            Self::SomeWithoutValue { without, dispatches, why } => {
                write!(f, "no value in {without} of {}: {why}", count(*dispatches, "dispatch"))
            }
            Self::Imputed { samples } => write!(f, "imputed, with {}", count(*samples, "sample")),
            Self::LeftOut(part) => part.fmt(f),
            Self::Clamped => f.write_str("clamped"),
            Self::Stored(words) => f.write_str(words),
        }
    }
}
