//! A value for each dispatch that is worked out once for all of the same setup.

use crate::profile::Profile;
use crate::profile::ids::{DispatchId, SetupId};

pub struct BySetup<'a, T> {
    profile: &'a Profile,
    values: Vec<T>,
}

impl Profile {
    /// A lookup of `value`, which must depend on the setup alone and is worked out once for each.
    pub fn by_setup<T: Default, F: FnMut(DispatchId) -> T>(&self, mut value: F) -> BySetup<'_, T> {
        let mut values: Vec<T> = self.records.setups().map(|_| T::default()).collect();
        self.examples.iter().for_each(|&example| values[self.setup_id(example).index()] = value(example));
        BySetup { profile: self, values }
    }
}

impl<T> BySetup<'_, T> {
    #[inline]
    pub fn get(&self, dispatch: DispatchId) -> &T {
        self.of(self.profile.setup_id(dispatch))
    }

    #[inline]
    pub fn get_mut(&mut self, dispatch: DispatchId) -> &mut T {
        &mut self.values[self.profile.setup_id(dispatch).index()]
    }

    #[inline]
    pub fn of(&self, setup: SetupId) -> &T {
        &self.values[setup.index()]
    }
}
