//! The times of all records, in columns.

use crate::profile::store::ids::RecordId;
use crate::profile::store::timestamp::{MAX_DURATION_NS, Span, Time, Timestamp};
use crate::util::collections::packed::Packed;

#[derive(Default)]
pub(crate) struct Spans {
    /// The start and the end's distance from it, then the rest of each timestamp.
    pub columns: [Packed; 4],
    /// Whether one has no duration, or a fraction. In most workloads none has, and a duration is a single read.
    pub has_odd_ones: bool,
    /// Whether one starts at 0, takes no time or takes days. Only then need they be checked for impossible ones.
    pub has_extremes: bool,
}

impl Spans {
    #[inline]
    pub fn push(&mut self, span: Span) {
        let ((start, start_rest), (end, end_rest)) = (span.start.to_parts(), span.end.to_parts());
        let parts = [start, end.wrapping_sub(start), start_rest, end_rest];
        self.columns.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
        self.has_odd_ones |= start_rest | end_rest != 0 || span.times().is_none();
        self.has_extremes |= start_rest == 0 && (start == 0 || start == end) || parts[1] > MAX_DURATION_NS;
    }

    #[inline]
    pub fn get(&self, record: RecordId) -> Span {
        let get = |column: usize| self.columns[column].get(record.index());
        let start = get(0);
        let end = get(0).wrapping_add(get(1));
        match self.has_odd_ones {
            true => Span { start: Timestamp::from_parts(start, get(2)), end: Timestamp::from_parts(end, get(3)) },
            false => Span { start: Timestamp::At(Time::from_ns(start)), end: Timestamp::At(Time::from_ns(end)) },
        }
    }

    /// The first start and the last end.
    pub fn period(&self, records: impl Iterator<Item = RecordId>) -> Option<(Time, Time)> {
        fn widest<T: Ord>(a: (T, T), b: (T, T)) -> (T, T) {
            (a.0.min(b.0), a.1.max(b.1))
        }
        if self.has_odd_ones {
            return records.filter_map(|record| self.get(record).times()).reduce(widest);
        }
        let [starts, lengths, ..] = &self.columns;
        let times = records.map(RecordId::index).map(|at| (starts.get(at), starts.get(at) + lengths.get(at)));
        times.reduce(widest).map(|(start, end)| (Time::from_ns(start), Time::from_ns(end)))
    }

    /// `None` if there are odd ones.
    #[inline]
    pub fn plain_duration(&self, record: RecordId) -> Option<f64> {
        (!self.has_odd_ones).then(|| self.columns[1].get(record.index()) as f64)
    }
}
