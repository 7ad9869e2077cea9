//! Finds the events that were open when each launch call was made.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::input::torch::trace::CpuEvent;

/// A sweep through the events of all threads, which need not nest.
pub struct Enclosing {
    /// By thread and start, and the outer one first.
    events: Vec<CpuEvent>,
    next: usize,
    /// Positions in `events`, so the outermost comes first.
    open: BTreeSet<usize>,
    /// The thread, the end and the position of each open event.
    ends: BinaryHeap<Reverse<(u32, u64, usize)>>,
}

impl Enclosing {
    pub fn new(mut events: Vec<CpuEvent>) -> Self {
        events.sort_by_key(|event| (event.thread, event.time.start, Reverse(event.time.end)));
        Self { events, next: 0, open: BTreeSet::new(), ends: BinaryHeap::new() }
    }

    /// The events around a moment, outermost first. Moments must come in the order of their thread and time.
    pub fn around(&mut self, thread: u32, at: u64) -> impl DoubleEndedIterator<Item = &CpuEvent> + ExactSizeIterator {
        while let Some(event) =
            self.events.get(self.next).filter(|event| (event.thread, event.time.start) <= (thread, at))
        {
            if (event.thread, event.time.end) >= (thread, at) {
                self.open.insert(self.next);
                self.ends.push(Reverse((event.thread, event.time.end, self.next)));
            }
            self.next += 1;
        }
        while let Some(&Reverse((_, _, ended))) =
            self.ends.peek().filter(|Reverse((of, end, _))| (*of, *end) < (thread, at))
        {
            self.open.remove(&ended);
            self.ends.pop();
        }
        self.open.iter().map(|&position| &self.events[position])
    }
}
