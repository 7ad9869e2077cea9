//! Puts events into the fewest passes, and within those keeps as many metrics whole as it can.
//!
//! That is bin packing, so it is done greedily: each metric's events are tied into a bundle, for as
//! long as a bounded search still finds a place for every bundle.

use std::cmp::Reverse;

use crate::plan::slots::{Event, Load};
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;

/// Placements that one search may try.
const MAX_STEPS: usize = 5000;

#[derive(Clone, Default)]
struct Bundle<'a> {
    events: Vec<Event<'a>>,
    load: Load,
}

impl Bundle<'_> {
    fn can_join(&self, other: &Self) -> bool {
        let has_level_of = |levels: &Self, totals: &Self| {
            let mut wanted = totals.events.iter().filter_map(|event| event.level());
            wanted.any(|level| levels.events.iter().any(|event| event.name == level))
        };
        self.load.with(other.load).passes() <= 1 && !has_level_of(self, other) && !has_level_of(other, self)
    }

    fn join(&mut self, other: &Self) {
        self.events.extend(&other.events);
        self.load = self.load.with(other.load);
    }
}

/// `metrics` has the events of each, without repeats.
pub fn pack<'a>(metrics: &[Vec<Event<'a>>]) -> Vec<Vec<Event<'a>>> {
    let events: IndexSet<Event> = metrics.iter().flatten().copied().collect();
    let mut bundles: Vec<_> =
        events.iter().map(|&event| Bundle { events: vec![event], load: Load::of([event]) }).collect();
    // Only a level beside its own total needs a pass more than the slots do.
    let fewest = Load::of(events.iter().copied()).passes();
    let mut passes = (fewest..).find_map(|count| place(&bundles, count)).expect("a pass for each event holds them");

    let mut smallest_first: Vec<_> =
        metrics.iter().filter(|events| events.len() > 1).collect::<IndexSet<_>>().into_iter().collect();
    smallest_first.order_by_key(|events| events.len());
    for events in smallest_first {
        if let Some(tied) = tie(&bundles, events)
            && let Some(placed) = place(&tied, passes.len())
        {
            (bundles, passes) = (tied, placed);
        }
    }
    passes.into_iter().map(|pass| pass.events).collect()
}

/// With those that have one of `events` as one. `None` if they are one already, or too much for a pass.
fn tie<'a>(bundles: &[Bundle<'a>], events: &[Event]) -> Option<Vec<Bundle<'a>>> {
    let (parts, others): (Vec<_>, Vec<_>) =
        bundles.iter().partition(|bundle| bundle.events.iter().any(|event| events.contains(event)));
    let mut tied = Bundle::default();
    for part in &parts {
        tied.can_join(part).then(|| tied.join(part))?;
    }
    (parts.len() > 1).then(|| others.into_iter().cloned().chain([tied]).collect())
}

/// The hardest to place go first: the large ones, then totals, then levels, which must avoid their totals.
fn place<'a>(bundles: &[Bundle<'a>], count: usize) -> Option<Vec<Bundle<'a>>> {
    let events = || bundles.iter().flat_map(|bundle| &bundle.events);
    let levels: IndexSet<&str> = events().filter_map(|event| event.level()).collect();
    let mut order: Vec<&Bundle> = bundles.iter().collect();
    order.order_by_key(|bundle| {
        let slots: usize = bundle.events.iter().map(|event| event.slots()).sum();
        Reverse((slots, bundle.events.iter().any(|event| levels.contains(event.name))))
    });

    // A depth-first search for the first fit. `chosen` has the pass of each bundle so far, and that pass's load before.
    let mut passes = vec![Bundle::default(); count];
    let mut chosen = Vec::<(usize, Load)>::new();
    let mut from = 0;
    for _ in 0..order.len() + MAX_STEPS {
        let Some(bundle) = order.get(chosen.len()) else { return Some(passes) };
        // Empty passes are alike, so only the first is tried.
        let is_open = |pass: usize| pass == 0 || !passes[pass - 1].events.is_empty();
        if let Some(pass) = (from..count).find(|&pass| is_open(pass) && passes[pass].can_join(bundle)) {
            chosen.push((pass, passes[pass].load));
            passes[pass].join(bundle);
            from = 0;
        } else {
            let (pass, load) = chosen.pop()?;
            let kept = passes[pass].events.len() - order[chosen.len()].events.len();
            passes[pass].events.truncate(kept);
            (passes[pass].load, from) = (load, pass + 1);
        }
    }
    None
}
