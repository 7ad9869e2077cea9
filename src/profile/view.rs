//! The joined table as formulas see it: a value, or none, for each column and dispatch.

use crate::profile::impute::Imputation;
use crate::profile::store::ids::{CounterId, DispatchId, FileId};
use crate::profile::store::launch::Field;
use crate::profile::store::timestamp::Time;
use crate::profile::table::{Datum, Profile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    /// A counter, from the file `prefer` where that has it.
    Counter {
        id: CounterId,
        prefer: Option<FileId>,
    },
    Field(Field),
    /// Times are counted from `origin`, which keeps differences between them exact.
    Start {
        origin: Time,
    },
    End {
        origin: Time,
    },
    Duration,
    One,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub profile: &'a Profile,
    pub imputation: &'a Imputation,
    /// Whether a counter is missing where counting failed. A dump keeps those zeros, as AMD's tools do.
    pub hides_uncounted: bool,
}

impl View<'_> {
    #[inline]
    pub fn read(&self, column: Column, dispatch: DispatchId) -> Option<Datum> {
        let profile = self.profile;
        let value = match column {
            Column::Counter { id, prefer } => {
                let imputed = || profile.measured(id, None, self.imputation.donors(profile, id)(dispatch)?);
                return profile.measured(id, prefer, dispatch).or_else(imputed);
            }
            Column::Field(field) => profile.field(dispatch, field)? as f64,
            Column::Start { origin } => profile.span(dispatch).times()?.0.since(origin),
            Column::End { origin } => profile.span(dispatch).times()?.1.since(origin),
            Column::Duration => profile.duration(dispatch)?,
            Column::One => 1.0,
        };
        Some(Datum { value, record: profile.head(dispatch), dispatch })
    }

    /// As `read` for each dispatch: its value or NaN, and whether that is imputed from another.
    pub fn read_all(&self, column: Column, dispatches: &[DispatchId], values: &mut Vec<f64>, imputed: &mut Vec<bool>) {
        let profile = self.profile;
        values.clear();
        imputed.clear();
        imputed.resize(dispatches.len(), false);
        match column {
            Column::Duration => {
                values.extend(dispatches.iter().map(|&each| profile.duration(each).unwrap_or(f64::NAN)))
            }
            Column::Counter { id, prefer } if self.imputation.is_empty() => {
                let read = profile.reader(id, prefer);
                values.extend(dispatches.iter().map(|&each| read(each).map_or(f64::NAN, |(value, _)| value)));
            }
            Column::Counter { id, prefer } => {
                let read = profile.reader(id, prefer);
                let read_donor = profile.reader(id, None);
                let mut donor_of = self.imputation.donors(profile, id);
                let mut last = (None, f64::NAN);
                values.extend(dispatches.iter().zip(imputed).map(|(&each, imputed)| {
                    if let Some((value, _)) = read(each) {
                        return value;
                    }
                    let donor = donor_of(each);
                    if donor != last.0 {
                        last = (donor, donor.and_then(&read_donor).map_or(f64::NAN, |(value, _)| value));
                    }
                    *imputed = !last.1.is_nan();
                    last.1
                }));
            }
            _ => values.extend(
                dispatches.iter().map(|&each| self.read(column, each).map_or(f64::NAN, |reading| reading.value)),
            ),
        }
    }
}
