//! The joined table as formulas see it: a value, or none, for each column and dispatch.

use super::Profile;
use super::ids::{CounterId, DispatchId, FileId, RecordId};
use super::launch::Field;
use super::multiplex::Fill;
use super::timestamp::Time;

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
                let borrowed = || profile.measured(id, None, self.fill.donor(profile, id, dispatch)?);
                return profile.measured(id, prefer, dispatch).or_else(borrowed);
            }
            Column::Field(field) => profile.field(dispatch, field)? as f64,
            Column::Start { origin } => profile.span(dispatch).times()?.0.since(origin),
            Column::End { origin } => profile.span(dispatch).times()?.1.since(origin),
            Column::Duration => profile.span(dispatch).duration()?,
            Column::One => 1.0,
        };
        Some(Datum { value, record: profile.head(dispatch), dispatch })
    }
}

impl Profile {
    /// The dispatch's own value, from the file `prefer` where that has one.
    #[inline]
    pub fn measured(&self, counter: CounterId, prefer: Option<FileId>, dispatch: DispatchId) -> Option<Datum> {
        let places = self.places.group(counter.index());
        let read = |&record: &RecordId| {
            let set = self.records.set(record);
            let position = match *places {
                [(only, position)] => (only == set).then_some(position)?,
                _ => places[places.binary_search_by_key(&set, |place| place.0).ok()?].1,
            };
            Some(Datum { value: self.records.values.starting_at(record)[position as usize], record, dispatch })
        };
        let own = self.records_of(dispatch);
        let from = |file: FileId| own.iter().filter(|own| self.files[file.index()].range.contains(own)).find_map(read);
        prefer.and_then(from).or_else(|| own.iter().find_map(read))
    }
}
