//! The dispatches that each metric value covers.

use std::hash::Hash;

use strum::{EnumString, VariantNames};

use crate::profile::kernel::base_name;
use crate::profile::store::ids::DispatchId;
use crate::profile::table::Profile;
use crate::util::collections::IndexSet;
use crate::util::collections::partition::Partition;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Grouping {
    Dispatch,
    Kernel,
    Workload,
}

impl Grouping {
    pub fn apply(self, profile: &Profile, dispatches: &[DispatchId]) -> Partition<DispatchId> {
        match self {
            Self::Dispatch => Partition::singles(dispatches.to_vec()),
            Self::Kernel => by_config_key(profile, dispatches.iter().copied(), |dispatch| profile.kernel(dispatch)),
            Self::Workload => Partition::whole(dispatches.to_vec()),
        }
    }
}

/// With or without `.kd`, a kernel is the same. Kernels come in the order of their first launch.
pub fn by_base_name(profile: &Profile, dispatches: impl Iterator<Item = DispatchId> + Clone) -> Partition<DispatchId> {
    by_config_key(profile, dispatches, |dispatch| base_name(profile.kernel_name(dispatch)))
}

/// By a key that depends on the setup alone, and so is hashed once for each. Groups keep the order of first appearance.
fn by_config_key<K: Hash + Eq>(
    profile: &Profile,
    dispatches: impl Iterator<Item = DispatchId> + Clone,
    key: impl Fn(DispatchId) -> K,
) -> Partition<DispatchId> {
    let (mut keys, mut numbers) = (IndexSet::default(), profile.per_config(|_| None));
    let number = |each| *numbers.get_mut(each).get_or_insert_with(|| keys.insert_full(key(each)).0 as u32);
    let numbers: Vec<u32> = dispatches.clone().map(number).collect();
    Partition::by_number(keys.len(), numbers.iter().map(|&number| number as usize).zip(dispatches))
}
