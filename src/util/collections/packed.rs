//! A column of whole numbers, each in as few bytes as the largest needs.

const WORD: usize = size_of::<u64>();
const MAX_ROOM: usize = 4096;

/// A column of zeros takes no memory.
#[derive(Default, Clone)]
pub struct Packed {
    /// Each number is written and read as a whole word, so there is room after the last.
    bytes: Vec<u8>,
    width: usize,
    largest: u64,
    len: usize,
}

impl Packed {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        debug_assert!(index < self.len);
        let at = index * self.width;
        let word = self.bytes.get(at..at + WORD).and_then(|word| word.try_into().ok());
        word.map_or(0, u64::from_le_bytes) & self.largest
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.len).map(|index| self.get(index))
    }

    #[inline(always)]
    pub fn push(&mut self, value: u64) {
        if value > self.largest {
            self.widen(value);
        }
        if self.width > 0 {
            let at = self.len * self.width;
            match self.bytes.get_mut(at..at + WORD) {
                Some(word) => word.copy_from_slice(&value.to_le_bytes()),
                None => self.grow_with(value),
            }
        }
        self.len += 1;
    }

    pub fn partition_point(&self, is_before: impl Fn(u64) -> bool) -> usize {
        let mut low = 0;
        let mut high = self.len;
        while low < high {
            let middle = low.midpoint(high);
            if is_before(self.get(middle)) { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The position of `value` in a sorted column. `near` is tried first, and is left just after it.
    pub fn find_sorted(&self, value: u64, near: &mut usize) -> Option<usize> {
        let is_near = *near < self.len && self.get(*near) == value;
        let low = if is_near { *near } else { self.partition_point(|stored| stored < value) };
        let found = (low < self.len && self.get(low) == value).then_some(low)?;
        *near = found + 1;
        Some(found)
    }

    pub fn append(&mut self, other: &Self) {
        if other.largest > self.largest {
            self.widen(other.largest);
        }
        if other.width < self.width || other.is_empty() {
            return self.extend(other.iter());
        }
        self.bytes.truncate(self.len * self.width);
        self.bytes.extend_from_slice(&other.bytes);
        self.len += other.len;
    }

    #[cold]
    fn grow_with(&mut self, value: u64) {
        self.bytes.truncate(self.len * self.width);
        self.bytes.extend_from_slice(&value.to_le_bytes());
        self.bytes.resize(self.bytes.len() + self.bytes.len().min(MAX_ROOM), 0);
    }

    #[cold]
    fn widen(&mut self, value: u64) {
        let width = value.ilog2() as usize / 8 + 1;
        let bytes = Vec::with_capacity(self.len * width + WORD);
        let narrow = std::mem::replace(self, Self { bytes, width, largest: u64::MAX >> (8 * (WORD - width)), len: 0 });
        self.extend(narrow.iter());
    }
}

impl Extend<u64> for Packed {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<u64> for Packed {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        let mut packed = Self::default();
        packed.extend(values);
        packed
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn numbers() -> impl Strategy<Value = Vec<u64>> {
        prop::collection::vec((any::<u64>(), 0..90_u32).prop_map(|(bits, shift)| bits.unbounded_shr(shift)), 0..5)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn it_holds_what_a_vec_holds(first in numbers(), second in numbers(), third in numbers()) {
            let mut packed: Packed = first.iter().copied().collect();
            packed.append(&second.iter().copied().collect());
            packed.extend(third.iter().copied());
            prop_assert_eq!(packed.iter().collect::<Vec<_>>(), [first, second, third].concat());
        }
    }
}
