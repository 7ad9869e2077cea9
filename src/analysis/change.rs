//! The difference between two summaries of one quantity, with its noise.

use super::noise::overlap;
use super::summary::{Statistic, Statistics};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    pub before: f64,
    pub now: f64,
    /// The intervals of the two medians, the new one first, if noise can explain the change.
    pub overlapping: Option<[[f64; 2]; 2]>,
}

impl Change {
    pub fn between(before: &Statistics, now: &Statistics, statistic: Statistic) -> Self {
        let intervals = now.median_interval.zip(before.median_interval).filter(|_| statistic == Statistic::Median);
        let overlapping = intervals.filter(|&(new, old)| overlap(new, old)).map(Into::into);
        Self { before: before.get(statistic), now: now.get(statistic), overlapping }
    }

    pub fn size(&self) -> f64 {
        (self.now - self.before).abs()
    }
}
