//! Timestamps in nanoseconds. They pass 2^53, so they are never held in a float.

use std::fmt;

use crate::util::csv::number;

/// A day. A collective can wait for an hour, but only a broken clock makes a kernel last longer than this.
pub const MAX_DURATION_NS: u64 = 86_400_000_000_000;
/// The ranks of one run overlap, and its processes follow each other more closely than this.
pub const MAX_PAUSE_NS: f64 = 60e9;
const FRACTION_DIGITS: usize = 9;
const FRACTION_UNITS: u32 = 1_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Time {
    pub ns: u64,
    /// In billionths. AMD's join averages timestamps, which leaves fractions.
    fraction: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timestamp {
    Absent,
    /// A spreadsheet dropped its last digits.
    Rounded,
    At(Time),
}

/// When a launch started and ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Span {
    pub const ABSENT: Self = Self { start: Timestamp::Absent, end: Timestamp::Absent };
    /// Start and end, unless they are absent, reversed, or left at 0 by a profiler that took no time.
    #[inline]
    pub fn times(self) -> Option<(Time, Time)> {
        let start = self.start.time()?;
        let end = self.end.time()?;
        (end >= start && end > Time::ZERO).then_some((start, end))
    }

    #[inline]
    pub fn duration(self) -> Option<f64> {
        self.times().map(|(start, end)| end.since(start))
    }
}

impl Timestamp {
    /// As two numbers for columns. The second is 0 for the usual timestamp, and so takes no memory.
    #[inline]
    pub(crate) fn to_parts(self) -> (u64, u64) {
        match self {
            Self::Absent => (0, 1),
            Self::Rounded => (0, 2),
            Self::At(Time { ns, fraction }) => (ns, u64::from(fraction) << 2),
        }
    }

    #[inline]
    pub(crate) fn from_parts(ns: u64, rest: u64) -> Self {
        match rest {
            1 => Self::Absent,
            2 => Self::Rounded,
            _ => Self::At(Time { ns, fraction: (rest >> 2) as u32 }),
        }
    }

    pub fn parse(cell: &[u8]) -> Option<Self> {
        let text = str::from_utf8(cell).ok()?;
        let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else {
            return Time::parse(text).map(Self::At);
        };
        let value = number::finite(cell).filter(|value| *value >= 0.0)?;
        let (ns, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        match decimals.split_at_checked(exponent.parse().ok()?) {
            // The digits reach down to nanoseconds, so nothing was dropped.
            Some((moved, fraction)) => Time::parse(&format!("{ns}{moved}.{fraction}")).map(Self::At),
            None => (value < u64::MAX as f64).then_some(Self::Rounded),
        }
    }

    pub fn time(self) -> Option<Time> {
        match self {
            Self::At(time) => Some(time),
            _ => None,
        }
    }
}

impl Time {
    pub const ZERO: Self = Self { ns: 0, fraction: 0 };

    pub fn from_ns(ns: u64) -> Self {
        Self { ns, fraction: 0 }
    }

    fn parse(text: &str) -> Option<Self> {
        let (ns, decimals) = text.split_once('.').unwrap_or((text, ""));
        if !decimals.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = decimals.bytes().chain(std::iter::repeat(b'0')).take(FRACTION_DIGITS);
        let fraction = digits.fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        Some(Self { ns: ns.parse().ok()?, fraction })
    }

    /// `self - earlier`, rounded only after the subtraction.
    #[inline]
    pub fn since(self, earlier: Self) -> f64 {
        if self.fraction == earlier.fraction && self.ns >= earlier.ns {
            return (self.ns - earlier.ns) as f64;
        }
        let ns = i128::from(self.ns) - i128::from(earlier.ns);
        let fraction = i128::from(self.fraction) - i128::from(earlier.fraction);
        match fraction {
            0 => ns as f64,
            _ => (ns * i128::from(FRACTION_UNITS) + fraction) as f64 / f64::from(FRACTION_UNITS),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fraction {
            0 => write!(f, "{}", self.ns),
            fraction => write!(f, "{}.{}", self.ns, format!("{fraction:09}").trim_end_matches('0')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        Timestamp::parse(text.as_bytes()).and_then(Timestamp::time).unwrap()
    }

    #[test]
    fn differences_are_exact_past_2_to_the_53() {
        assert_eq!(time("90071992547409931").since(time("90071992547409930")), 1.0);
        assert_eq!(time("90071992547409931.25").since(time("90071992547409929.5")), 1.75);
    }

    #[test]
    fn every_digit_is_printed() {
        assert_eq!(time("90071992547409931.050").to_string(), "90071992547409931.05");
        assert_eq!(time("12.0").to_string(), "12");
    }

    #[test]
    fn an_exponent_is_fine_only_with_all_the_digits() {
        assert_eq!(time("1.2345678901234567e+16").to_string(), "12345678901234567");
        assert_eq!(Timestamp::parse(b"1.2345E+14"), Some(Timestamp::Rounded));
        assert_eq!(Timestamp::parse(b"-5"), None);
        assert_eq!(Timestamp::parse(b"1e"), None);
    }
}
