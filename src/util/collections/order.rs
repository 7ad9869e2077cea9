//! Stable sorting with one copy of the routine.
//!
//! The standard sort is compiled again for each closure, at about 10 KB each. These methods sort positions through a
//! `dyn` comparison instead. That costs an index for each item, so lists with an item for each dispatch use `sort_by`.

use std::cmp::Ordering;

pub trait Order<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// Each key is computed once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        for (to, from) in sorting_swaps(self.len(), &mut |a, b| compare(&self[a], &self[b])).into_iter().enumerate() {
            self.swap(to, from);
        }
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        // A key can be costly, and most lists of runs and reasons have one item.
        if self.len() < 2 {
            return;
        }
        let keys: Vec<K> = self.iter().map(key).collect();
        for (to, from) in sorting_swaps(keys.len(), &mut |a, b| keys[a].cmp(&keys[b])).into_iter().enumerate() {
            self.swap(to, from);
        }
    }
}

/// For each position in turn, the one to swap it with.
#[inline(never)]
fn sorting_swaps(len: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    if len < 2 {
        return Vec::new();
    }
    let mut swaps: Vec<usize> = (0..len).collect();
    swaps.sort_by(|&a, &b| compare(a, b));
    for to in 0..len {
        // An item that stood before `to` has been swapped away already, so it is followed to where it is now.
        while swaps[to] < to {
            swaps[to] = swaps[swaps[to]];
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Order;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn agrees_with_the_standard_stable_sort(items in prop::collection::vec((0..8u8, any::<u16>()), 0..80)) {
            let mut expected = items.clone();
            let mut by_key = items.clone();
            let mut by_comparison = items;
            expected.sort_by_key(|item| item.0);
            by_key.order_by_key(|item| item.0);
            by_comparison.order_by(|a, b| a.0.cmp(&b.0));
            prop_assert_eq!(&by_key, &expected);
            prop_assert_eq!(&by_comparison, &expected);
        }
    }
}
