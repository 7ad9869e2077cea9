//! The two sides of a comparison.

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

    pub fn side(&mut self, is_new: bool) -> &mut T {
        if is_new { &mut self.new } else { &mut self.old }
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
