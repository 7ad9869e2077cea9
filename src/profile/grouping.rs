//! The dispatches that each metric value covers.

use strum::{EnumString, VariantNames};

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
            Self::Kernel => by_kernel(profile, dispatches.iter().copied()),
            Self::Workload => Partition::whole(dispatches.to_vec()),
        }
    }
}

/// Kernels come in the order of their first dispatch.
pub fn by_kernel(profile: &Profile, dispatches: impl Iterator<Item = DispatchId> + Clone) -> Partition<DispatchId> {
    let mut kernels = IndexSet::default();
    // A kernel is looked up once for each launch config, and not for each dispatch.
    let mut numbers = profile.per_config(|_| None);
    let number =
        |each| *numbers.get_mut(each).get_or_insert_with(|| kernels.insert_full(profile.kernel_id(each)).0 as u32);
    let numbers: Vec<u32> = dispatches.clone().map(number).collect();
    Partition::by_number(kernels.len(), numbers.iter().map(|&number| number as usize).zip(dispatches))
}
