//! The dispatches that each metric value covers.

use strum::{EnumString, VariantNames};

use crate::profile::Profile;
use crate::profile::ids::DispatchId;
use crate::profile::kernel_name::base_name;
use crate::support::collections::IndexSet;
use crate::support::partition::Partition;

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
            Self::Kernel => Partition::by_key(dispatches, |dispatch| profile.kernel(dispatch)),
            Self::Workload => Partition::whole(dispatches.to_vec()),
        }
    }
}

/// With or without `.kd`, a kernel is the same. Kernels come in the order of their first launch.
pub fn by_base_name(profile: &Profile, dispatches: impl Iterator<Item = DispatchId> + Clone) -> Partition<DispatchId> {
    let mut names = IndexSet::default();
    let numbers = profile.by_setup(|dispatch| names.insert_full(base_name(profile.kernel_name(dispatch))).0);
    Partition::by_number(names.len(), dispatches.map(|each| (*numbers.get(each), each))).without_empty_groups()
}
