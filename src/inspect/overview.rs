//! What a workload is.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::gpu::description::Gpu;
use crate::input::workload::Workload;
use crate::profile::grouping::by_kernel;
use crate::profile::store::launch::Field;
use crate::profile::table::Profile;
use crate::profile::timing::{Timing, Timings};
use crate::util::collections::HashSet;
use crate::util::error::Result;

const TOP_KERNELS: usize = 10;

pub struct Overview<'a> {
    pub workload: &'a Workload,
    pub profile: &'a Profile,
    pub gpu: &'a Gpu,
    /// The rest is about the dispatches that the filters admit.
    pub gpu_ids: BTreeSet<u64>,
    pub dispatches: usize,
    kernels: Timings<'a>,
}

impl<'a> Overview<'a> {
    pub fn of(analysis: &'a Analysis) -> Result<Self> {
        let (profile, dispatches) = (&analysis.profile, analysis.select()?);
        let gpu_ids: HashSet<u64> =
            dispatches.iter().filter_map(|&dispatch| profile.field(dispatch, Field::Gpu)).collect();
        Ok(Self {
            workload: &analysis.workload,
            profile,
            gpu: analysis.gpu()?,
            gpu_ids: gpu_ids.into_iter().collect(),
            dispatches: dispatches.len(),
            kernels: Timings::new(profile, by_kernel(profile, dispatches.iter().copied())),
        })
    }

    pub fn kernels(&self) -> usize {
        self.kernels.iter().len()
    }

    /// Those with the most time.
    pub fn top_kernels(&self) -> impl Iterator<Item = Timing<'_>> {
        self.kernels.iter().take(TOP_KERNELS)
    }
}
