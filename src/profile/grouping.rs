//! The dispatches that each metric value covers.

use strum::{EnumString, VariantNames};

use crate::profile::annotations::LabelKind;
use crate::profile::store::ids::DispatchId;
use crate::profile::table::Profile;
use crate::util::collections::IndexSet;
use crate::util::collections::partition::Partition;
use crate::util::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Grouping {
    Dispatch,
    Kernel,
    Operator,
    Range,
    Workload,
}

impl Grouping {
    /// The label that its groups share.
    pub fn label(self) -> Option<LabelKind> {
        match self {
            Self::Operator => Some(LabelKind::Operator),
            Self::Range => Some(LabelKind::Range),
            _ => None,
        }
    }

    pub fn apply(self, profile: &Profile, dispatches: &[DispatchId]) -> Result<Partition<DispatchId>> {
        Ok(match (self, self.label()) {
            (_, Some(kind)) if !profile.has_label(kind) => {
                let next_step = "pass a trace of torch.profiler that has them, or group by kernel";
                return Err(Error::new(format!("the workload has no {self}s"), next_step));
            }
            (_, Some(kind)) => Partition::by_key(dispatches, |dispatch| profile.labels(dispatch).text(kind)),
            (Self::Dispatch, _) => Partition::singles(dispatches.to_vec()),
            (Self::Kernel, _) => by_kernel(profile, dispatches.iter().copied()),
            _ => Partition::whole(dispatches.to_vec()),
        })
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
