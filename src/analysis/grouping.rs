//! The dispatches that each metric value covers.

use strum::{EnumString, VariantNames};

use crate::profile::Profile;
use crate::profile::ids::DispatchId;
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
