//! Pairs the kernels of two runs.

use crate::profile::kernel::Kernel;
use crate::util::collections::{HashSet, IndexSet};

/// One value for each of the two things that are compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: change(self.old), new: change(self.new) }
    }

    pub fn try_map<U, E>(self, mut change: impl FnMut(T) -> Result<U, E>) -> Result<Sides<U>, E> {
        Ok(Sides { old: change(self.old)?, new: change(self.new)? })
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }

    pub fn zip<U>(self, other: Sides<U>) -> Sides<(T, U)> {
        Sides { old: (self.old, other.old), new: (self.new, other.new) }
    }

    pub fn both(self) -> impl Iterator<Item = T> {
        [self.old, self.new].into_iter()
    }
}

impl<T> Sides<Option<T>> {
    /// `None` unless both sides have a value.
    pub fn complete(self) -> Option<Sides<T>> {
        Some(Sides { old: self.old?, new: self.new? })
    }
}

/// Each kernel of the new run with its partner, then the kernels that only the old run has.
///
/// A kernel's partner is the same kernel, unless `renamed` gives one of the two another partner.
pub fn pair_kernels<'a>(
    old: impl IntoIterator<Item = &'a Kernel>,
    new: impl IntoIterator<Item = &'a Kernel>,
    renamed: &[Sides<&'a Kernel>],
) -> Vec<Sides<Option<&'a Kernel>>> {
    let is_free = |kernel: &&Kernel| renamed.iter().all(|pair| pair.old != *kernel);
    let old: IndexSet<&Kernel> = old.into_iter().filter(is_free).collect();
    let mut paired = HashSet::default();
    let mut pairs = Vec::new();
    for kernel in new.into_iter().collect::<IndexSet<_>>() {
        let named = renamed.iter().find(|pair| pair.new == kernel).map(|pair| pair.old);
        let partner = named.or_else(|| old.get(&kernel).copied());
        paired.extend(partner);
        pairs.push(Sides { old: partner, new: Some(kernel) });
    }
    let gone = old.into_iter().filter(|kernel| !paired.contains(kernel));
    pairs.extend(gone.map(|kernel| Sides { old: Some(kernel), new: None }));
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renaming_wins_over_the_same_name() {
        let old = ["a.kd", "b", "c"].map(Kernel::new);
        let new = ["b", "a", "d"].map(Kernel::new);
        let pairs = pair_kernels(&old, &new, &[Sides { old: &old[2], new: &new[0] }]);
        let names: Vec<_> = pairs
            .iter()
            .map(|pair| pair.both().map(|side| side.map_or("-", Kernel::name)).collect::<Vec<_>>())
            .collect();
        assert_eq!(names, [["c", "b"], ["a.kd", "a"], ["-", "d"], ["b", "-"]]);
    }
}
