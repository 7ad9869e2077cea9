//! The fast path for a row whose launch config has been seen before.
//!
//! Most of a row is its kernel's name and resources, and a few hundred such launch configs make up a job of millions of
//! launches. So those cells are only looked up, as bytes, among the rows that the full reading has accepted, and the
//! others are read only in their plainest form. Anything else is left to the full reading, which has all the checks.

use std::ops::Range;

use memchr::memchr;

use crate::input::csv::columns::{ColumnRole, LaunchColumns};
use crate::profile::store::launch::{Field, Launch, LaunchColumn, UnsharedFields};
use crate::profile::store::timestamp::{Span, Time, Timestamp};
use crate::util::collections::IndexMap;
use crate::util::csv::number;
use crate::util::csv::row::Header;
use crate::util::csv::split::{plain_length, quoted_length};

/// Longer rows are always read in full, so that no fast path can pass the limit on a row's size.
pub const MAX_ROW_BYTES: usize = 1 << 20;
/// In a job where launch configs do not repeat, keeping them all would double the memory.
const MAX_KEPT_BYTES: usize = 8 << 20;

/// What to do with the next cells.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    LaunchConfig { cells: usize },
    Values { cells: usize },
    Unshared(Field),
    Start,
    End,
    CounterName,
    Ignored,
}

/// Positions in a row.
#[derive(Default)]
pub struct Places {
    /// In a long file: the counter's name with its comma, and the end of the value.
    pub name: Range<usize>,
    pub value_end: usize,
    /// With its line end.
    pub length: usize,
}

/// The default one learns nothing.
#[derive(Default)]
pub struct RowCache {
    steps: Vec<Step>,
    /// How many of them are of the launch config. The kernel makes that at least one.
    stretches: usize,
    /// The axes that make up the grid size, if that has no column.
    axes: Vec<Field>,
    /// By the bytes of their cells.
    configs: IndexMap<Vec<u8>, Known>,
    kept_bytes: usize,
    /// These three are of the last row. An empty cell is NaN.
    last: usize,
    key: Key,
    pub values: Vec<f64>,
}

struct Known {
    launch: Launch,
    ends: Vec<usize>,
    /// The launch config that came after it the last time. Jobs repeat themselves, so that is tried first.
    next: usize,
}

/// The cells of a launch config, stretch after stretch, and where each stretch ends.
#[derive(Default)]
struct Key {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Among the known ones.
    index: Option<usize>,
}

impl Key {
    /// Takes the row's next stretch, and gives the position of the byte that ends it.
    fn take(&mut self, row: &[u8], start: usize, cells: usize) -> Option<usize> {
        let end = (1..cells).try_fold(cell_end(row, start)?, |at, _| cell_end(row, after_comma(row, at)?))?;
        self.bytes.extend_from_slice(row.get(start..=end)?);
        self.ends.push(self.bytes.len());
        Some(end)
    }
}

impl RowCache {
    /// For a file with commas. `values` are the columns with counter values, in order.
    pub fn new(header: &Header, columns: &LaunchColumns, values: impl Iterator<Item = usize>) -> Self {
        let mut steps = vec![Step::Ignored; header.names.len()];
        values.for_each(|column| steps[column] = Step::Values { cells: 1 });
        for (role, column) in columns.roles() {
            steps[column] = match role {
                ColumnRole::Launch(LaunchColumn::Field(field)) if !field.is_shared() => Step::Unshared(field),
                ColumnRole::Launch(LaunchColumn::Start) => Step::Start,
                ColumnRole::Launch(LaunchColumn::End) => Step::End,
                ColumnRole::Launch(_) | ColumnRole::Kernel | ColumnRole::Kind => Step::LaunchConfig { cells: 1 },
                ColumnRole::CounterName => Step::CounterName,
                ColumnRole::CounterValue | ColumnRole::Unused => continue,
            };
        }
        steps.dedup_by(|next, step| match (step, next) {
            (Step::LaunchConfig { cells }, Step::LaunchConfig { .. })
            | (Step::Values { cells }, Step::Values { .. }) => {
                *cells += 1;
                true
            }
            _ => false,
        });
        let has = |field| steps.contains(&Step::Unshared(field));
        let is_product = !has(Field::Grid) && has(Field::GridX);
        let axes = Field::GRID_PARTS.into_iter().filter(|&axis| is_product && has(axis)).collect();
        let stretches = steps.iter().filter(|step| matches!(step, Step::LaunchConfig { .. })).count();
        Self { steps, stretches, axes, ..Self::default() }
    }

    /// `row` is all of one that the full reading has made `launch` of. True if it is plain enough to leave its `values`.
    pub fn learn(&mut self, row: &[u8], launch: &Launch) -> bool {
        let agrees =
            |(unshared, span, places): Scanned| launch.again(unshared, span) == *launch && places.length == row.len();
        let is_plain = !self.steps.is_empty() && is_one_line(row) && self.scan_any(row, false).is_some_and(agrees);
        if is_plain && self.kept_bytes < MAX_KEPT_BYTES {
            let known = Known { launch: *launch, ends: self.key.ends.clone(), next: 0 };
            let (index, replaced) = self.configs.insert_full(self.key.bytes.clone(), known);
            self.kept_bytes += if replaced.is_none() { self.key.bytes.len() + size_of::<Known>() } else { 0 };
            self.come_to(index);
        }
        is_plain
    }

    /// The row at the start of `bytes`, if it is all there and is in the cache.
    #[inline(always)]
    pub fn read(&mut self, bytes: &[u8]) -> Option<(Launch, Places)> {
        let row = &bytes[..bytes.len().min(MAX_ROW_BYTES)];
        let expected = self.configs.get_index(self.last)?.1.next;
        let (key, known) = self.configs.get_index(expected)?;
        let mut ends = known.ends.iter();
        let mut done = 0;
        let as_expected = |start: usize, _| {
            let end = *ends.next()?;
            let stretch = &key[std::mem::replace(&mut done, end)..end];
            after(&row[start..], stretch).map(|_| start + stretch.len() - 1)
        };
        if let Some((unshared, span, places)) = scan(&self.steps, &self.axes, row, &mut self.values, as_expected) {
            self.last = expected;
            return Some((known.launch.again(unshared, span), places));
        }
        let (unshared, span, places) = self.scan_any(row, true)?;
        let index = self.key.index?;
        self.come_to(index);
        Some((self.configs[index].launch.again(unshared, span), places))
    }

    fn come_to(&mut self, config: usize) {
        self.configs[std::mem::replace(&mut self.last, config)].next = config;
    }

    /// Leaves the row's launch config in `key`. With `needs_known`, it stops at a new one, before thousands of values.
    #[inline(never)]
    fn scan_any(&mut self, row: &[u8], needs_known: bool) -> Option<Scanned> {
        self.key.bytes.clear();
        self.key.ends.clear();
        let config = |start, cells| {
            let end = self.key.take(row, start, cells)?;
            if needs_known && self.key.ends.len() == self.stretches {
                self.key.index = Some(self.configs.get_index_of(&self.key.bytes)?);
            }
            Some(end)
        };
        scan(&self.steps, &self.axes, row, &mut self.values, config)
    }
}

type Scanned = (UnsharedFields, Span, Places);

/// `config` gets the start and the number of some cells of the launch config, and gives the position of the byte that ends them.
#[inline(always)]
fn scan(
    steps: &[Step],
    axes: &[Field],
    bytes: &[u8],
    values: &mut Vec<f64>,
    mut config: impl FnMut(usize, usize) -> Option<usize>,
) -> Option<Scanned> {
    let mut unshared = UnsharedFields::default();
    let mut span = Span::ABSENT;
    let mut places = Places::default();
    values.clear();
    // Each step starts after a comma, and leaves `at` on the byte that ends its last cell.
    let mut at = 0;
    for (number, step) in steps.iter().enumerate() {
        if number > 0 {
            at = after_comma(bytes, at)?;
        }
        let start = at;
        match *step {
            Step::LaunchConfig { cells } => at = config(at, cells)?,
            Step::Values { cells } => {
                at = read_values(bytes, at, cells, values)?;
                places.value_end = at;
            }
            Step::Unshared(field) => unshared.set(field, integer(bytes, &mut at)?),
            Step::Start => span.start = Timestamp::At(Time::from_ns(integer(bytes, &mut at)?)),
            Step::End => span.end = Timestamp::At(Time::from_ns(integer(bytes, &mut at)?)),
            Step::CounterName => {
                at = cell_end(bytes, at)?;
                places.name = start..at + 1;
            }
            // Nothing vouches for its bytes, so it must not be one that can hold a line break.
            Step::Ignored => at = cell_end(bytes, at).filter(|_| bytes[start] != b'"')?,
        }
    }
    if !axes.is_empty() {
        unshared.multiply_axes(axes)?;
    }
    places.length = match bytes[at..] {
        [b'\n', ..] => at + 1,
        [b'\r', b'\n', ..] => at + 2,
        _ => return None,
    };
    Some((unshared, span, places))
}

/// `strip_prefix`, without a call for the short ones: a row has several, and the calls took a tenth of the reading.
#[inline(always)]
pub fn after<'a>(bytes: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    #[inline(always)]
    fn ends_agree<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk::<N>() && left.last_chunk::<N>() == right.last_chunk::<N>()
    }
    let (start, rest) = bytes.split_at_checked(prefix.len())?;
    let is_same = match prefix.len() {
        1 => start[0] == prefix[0],
        8..=16 => ends_agree::<8>(start, prefix),
        17..=32 => ends_agree::<16>(start, prefix),
        33..=64 => ends_agree::<32>(start, prefix),
        _ => start == prefix,
    };
    is_same.then_some(rest)
}

pub fn is_one_line(row: &[u8]) -> bool {
    row.len() <= MAX_ROW_BYTES && memchr(b'\n', row) == Some(row.len() - 1)
}

#[inline]
fn after_comma(bytes: &[u8], at: usize) -> Option<usize> {
    (*bytes.get(at)? == b',').then_some(at + 1)
}

#[inline(always)]
fn integer(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (value, length) = number::leading_integer(&bytes[*at..])?;
    *at += length;
    Some(value)
}

/// For a cell without padding.
#[inline]
fn cell_end(bytes: &[u8], at: usize) -> Option<usize> {
    match *bytes.get(at)? {
        b' ' => None,
        b'"' => Some(at + quoted_length(&bytes[at..])?),
        _ => Some(at + plain_length(&bytes[at..], b',')),
    }
}

#[inline(always)]
fn read_values(bytes: &[u8], at: usize, cells: usize, values: &mut Vec<f64>) -> Option<usize> {
    let (first, mut at) = value_at(bytes, at);
    values.push(first);
    let start = values.len();
    values.resize(start + cells - 1, 0.0);
    for value in &mut values[start..] {
        (*value, at) = value_at(bytes, after_comma(bytes, at)?);
    }
    Some(at)
}

/// With its end. A cell that is neither a number nor empty leaves no comma to go on from.
#[inline(always)]
fn value_at(bytes: &[u8], at: usize) -> (f64, usize) {
    number::leading(&bytes[at..]).map_or((f64::NAN, at), |(value, length)| (value, at + length))
}

#[cfg(test)]
mod tests {
    use super::after;

    #[test]
    fn a_prefix_of_any_length_must_agree_in_every_byte() {
        let bytes = [7; 80];
        for length in 0..=80 {
            assert_eq!(after(&bytes, &bytes[..length]), Some(&bytes[length..]));
            for odd in 0..length {
                let prefix: Vec<u8> = (0..length).map(|at| 7 + u8::from(at == odd)).collect();
                assert_eq!(after(&bytes, &prefix), None);
            }
        }
        assert_eq!(after(&bytes[..9], &bytes[..10]), None);
    }
}
