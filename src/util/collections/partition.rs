//! Items in groups, laid end to end, so that a million groups are two heap blocks.

use std::hash::Hash;

use crate::util::collections::HashMap;

pub struct Partition<T> {
    members: Vec<T>,
    /// Where each group starts and the last one ends.
    bounds: Vec<u32>,
}

impl<T> Default for Partition<T> {
    fn default() -> Self {
        Self { members: Vec::new(), bounds: vec![0] }
    }
}

impl<'a, T: Copy> FromIterator<&'a [T]> for Partition<T> {
    fn from_iter<I: IntoIterator<Item = &'a [T]>>(groups: I) -> Self {
        let mut all = Self::default();
        for group in groups {
            all.members.extend_from_slice(group);
            all.bounds.push(all.members.len() as u32);
        }
        all
    }
}

impl<T: Copy> Partition<T> {
    pub fn singles(members: Vec<T>) -> Self {
        Self { bounds: (0..=members.len() as u32).collect(), members }
    }

    pub fn whole(members: Vec<T>) -> Self {
        Self { bounds: vec![0, members.len() as u32], members }
    }

    /// Groups and their members keep the order of first appearance.
    pub fn by_key<K: Hash + Eq>(items: &[T], mut key: impl FnMut(T) -> K) -> Self {
        let mut known = HashMap::default();
        let number = |&item: &T| {
            let next = known.len() as u32;
            *known.entry(key(item)).or_insert(next)
        };
        let numbers: Vec<u32> = items.iter().map(number).collect();
        let groups = known.len();
        drop(known);
        Self::by_number(groups, numbers.iter().map(|&number| number as usize).zip(items.iter().copied()))
    }

    /// A counting sort of items that come with the number of their group. Members keep their order.
    pub fn by_number(groups: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut bounds = vec![0_u32; groups + 2];
        items.clone().for_each(|(group, _)| bounds[group + 2] += 1);
        (2..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        let total = bounds.pop().unwrap_or_default() as usize;
        let mut members = items.clone().next().map_or_else(Vec::new, |(_, any)| vec![any; total]);
        // Each start moves up as its group fills, and so becomes the group's end.
        items.for_each(|(group, item)| {
            members[bounds[group + 1] as usize] = item;
            bounds[group + 1] += 1;
        });
        Self { members, bounds }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn group(&self, group: usize) -> &[T] {
        &self.members[self.bounds[group] as usize..self.bounds[group + 1] as usize]
    }

    /// No group may be empty.
    #[inline]
    pub fn first(&self, group: usize) -> T {
        // Where none has two members either, the bounds need not be read.
        self.members[if self.members.len() == self.len() { group } else { self.bounds[group] as usize }]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|group| self.group(group))
    }

    pub fn members(&self) -> &[T] {
        &self.members
    }

    pub fn bounds(&self) -> &[u32] {
        &self.bounds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_keep_the_order_of_first_appearance() {
        let groups = Partition::by_key(&[5, 3, 8, 6, 2, 7], |item| item % 3);
        assert_eq!(groups.iter().collect::<Vec<_>>(), [&[5, 8, 2][..], &[3, 6], &[7]]);
        let gappy = Partition::by_number(3, [(2, 'a'), (0, 'b')].into_iter());
        assert_eq!(gappy.iter().collect::<Vec<_>>(), [&['b'][..], &[], &['a']]);
    }
}
