//! The joined table as formulas see it: a value, or none, for each column and dispatch.

use super::Workload;
use super::launch::Field;
use super::multiplex::Fill;
use super::read::columns::ColumnRole;
use super::store::Measurement;
use super::timestamp::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    /// A counter, from the file `prefer` where that has it.
    Counter {
        id: u32,
        prefer: Option<u32>,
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

impl Column {
    /// The launch column of this name, if it is one.
    pub fn of_launch(name: &str) -> Option<Self> {
        match ColumnRole::of(name)? {
            ColumnRole::Field(field) => Some(Self::Field(field)),
            ColumnRole::Start => Some(Self::Start { origin: Time::ZERO }),
            ColumnRole::End => Some(Self::End { origin: Time::ZERO }),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Datum {
    pub value: f64,
    pub file: u32,
    /// The dispatch that it was measured in.
    pub dispatch: u32,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub workload: &'a Workload,
    pub fill: &'a Fill,
}

impl View<'_> {
    #[inline]
    pub fn read(&self, column: Column, dispatch: u32) -> Option<Datum> {
        let own = self.workload.dispatch(dispatch);
        let value = match column {
            Column::Counter { id, prefer } => return self.read_counter(id, prefer, dispatch),
            Column::Field(field) => self.workload.field(dispatch, field)? as f64,
            Column::Start { origin } => own.launch.times()?.0.since(origin),
            Column::End { origin } => own.launch.times()?.1.since(origin),
            Column::Duration => own.launch.duration()?,
            Column::One => 1.0,
        };
        Some(Datum { value, file: own.measurements[0].file, dispatch })
    }

    #[inline]
    fn read_counter(&self, counter: u32, prefer: Option<u32>, dispatch: u32) -> Option<Datum> {
        let places = self.workload.places[counter as usize].as_slice();
        let read = |measurement: &Measurement, dispatch| {
            let position = match *places {
                [(set, position)] => (set == measurement.set).then_some(position)?,
                _ => places[places.binary_search_by_key(&measurement.set, |place| place.0).ok()?].1,
            };
            Some(Datum { value: self.workload.store.value(measurement, position), file: measurement.file, dispatch })
        };
        let own = &self.workload.dispatch(dispatch).measurements;
        prefer
            .and_then(|file| own.iter().filter(|own| own.file == file).find_map(|own| read(own, dispatch)))
            .or_else(|| own.iter().find_map(|own| read(own, dispatch)))
            .or_else(|| self.fill.fallbacks(dispatch).iter().find_map(|other| read(&other.measurement, other.dispatch)))
    }
}
