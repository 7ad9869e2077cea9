//! The joined table as formulas see it: a value, or none, for each column and dispatch.

use crate::profile::Profile;
use crate::profile::ids::{CounterId, DispatchId, FileId, RecordId};
use crate::profile::launch::Field;
use crate::profile::multiplex::Fill;
use crate::profile::timestamp::Time;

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

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Datum {
    pub value: f64,
    pub record: RecordId,
    /// The dispatch that it was measured in.
    pub dispatch: DispatchId,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub profile: &'a Profile,
    pub fill: &'a Fill,
}

impl View<'_> {
    #[inline]
    pub fn read(&self, column: Column, dispatch: DispatchId) -> Option<Datum> {
        let profile = self.profile;
        let value = match column {
            Column::Counter { id, prefer } => {
                let borrowed = || profile.measured(id, None, self.fill.donors(profile, id)(dispatch)?);
                return profile.measured(id, prefer, dispatch).or_else(borrowed);
            }
            Column::Field(field) => profile.field(dispatch, field)? as f64,
            Column::Start { origin } => profile.span(dispatch).times()?.0.since(origin),
            Column::End { origin } => profile.span(dispatch).times()?.1.since(origin),
            Column::Duration => profile.duration(dispatch)?,
            Column::One => 1.0,
        };
        Some(Datum { value, record: profile.head(dispatch), dispatch })
    }

    /// As `read` for each dispatch: its value or NaN, and whether that is borrowed from another.
    pub fn read_all(&self, column: Column, dispatches: &[DispatchId], values: &mut Vec<f64>, borrowed: &mut Vec<bool>) {
        let profile = self.profile;
        values.clear();
        borrowed.clear();
        borrowed.resize(dispatches.len(), false);
        match column {
            Column::Duration => {
                values.extend(dispatches.iter().map(|&each| profile.duration(each).unwrap_or(f64::NAN)))
            }
            Column::Counter { id, prefer } if self.fill.is_empty() => {
                let read = profile.reader(id, prefer);
                values.extend(dispatches.iter().map(|&each| read(each).map_or(f64::NAN, |(value, _)| value)));
            }
            Column::Counter { id, prefer } => {
                let (read, read_donor) = (profile.reader(id, prefer), profile.reader(id, None));
                let (mut donor_of, mut last) = (self.fill.donors(profile, id), (None, f64::NAN));
                values.extend(dispatches.iter().zip(borrowed).map(|(&each, borrowed)| {
                    if let Some((value, _)) = read(each) {
                        return value;
                    }
                    let donor = donor_of(each);
                    if donor != last.0 {
                        last = (donor, donor.and_then(&read_donor).map_or(f64::NAN, |(value, _)| value));
                    }
                    *borrowed = !last.1.is_nan();
                    last.1
                }));
            }
            _ => {
                values.extend(dispatches.iter().map(|&each| self.read(column, each).map_or(f64::NAN, |own| own.value)))
            }
        }
    }
}

impl Profile {
    /// The dispatch's own value, from the file `prefer` where that has one.
    #[inline]
    pub fn measured(&self, counter: CounterId, prefer: Option<FileId>, dispatch: DispatchId) -> Option<Datum> {
        self.reader(counter, prefer)(dispatch).map(|(value, record)| Datum { value, record, dispatch })
    }

    /// `measured`, with what does not depend on the dispatch looked up once.
    #[inline(always)]
    pub(super) fn reader(
        &self,
        counter: CounterId,
        prefer: Option<FileId>,
    ) -> impl Fn(DispatchId) -> Option<(f64, RecordId)> {
        let (places, preferred) =
            (self.places.group(counter.index()), prefer.map(|file| &self.files[file.index()].range));
        let earliest = if let [(only, _)] = places { self.first_records[only.index()] } else { RecordId::default() };
        #[inline(always)]
        move |dispatch| {
            let mut first = None;
            for &record in self.records_of(dispatch).iter().filter(|&&record| record >= earliest) {
                let set = self.records.set(record);
                let position = match *places {
                    [(only, position)] => (only == set).then_some(position),
                    _ => places.binary_search_by_key(&set, |place| place.0).ok().map(|at| places[at].1),
                };
                let Some(position) = position else { continue };
                let found = Some((self.records.values.starting_at(record)[position as usize], record));
                if preferred.is_none_or(|range| range.contains(&record)) {
                    return found;
                }
                first = first.or(found);
            }
            first
        }
    }
}
