//! What a workload is.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::config::locate::Located;
use crate::gpu::description::Gpu;
use crate::input::workload::Workload;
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
    /// Those that the other commands would take the metrics from.
    pub configs: Result<Located>,
    /// The rest is about the dispatches that the filters admit.
    pub gpu_ids: BTreeSet<u64>,
    pub devices: usize,
    pub dispatches: usize,
    kernels: Timings<'a>,
}

impl<'a> Overview<'a> {
    pub fn of(analysis: &'a Analysis) -> Result<Self> {
        let profile = &analysis.profile;
        let dispatches = analysis.select()?;
        let devices: HashSet<_> = dispatches
            .iter()
            .map(|&dispatch| (profile.process(dispatch), profile.field(dispatch, Field::Gpu)))
            .collect();
        Ok(Self {
            workload: &analysis.workload,
            profile,
            gpu: analysis.gpu()?,
            configs: analysis.options.configs.locate(analysis.gpu()?.require_arch().ok().as_deref()),
            gpu_ids: devices.iter().filter_map(|(_, gpu)| *gpu).collect(),
            devices: devices.len(),
            dispatches: dispatches.len(),
            kernels: Timings::by_kernel(profile, &dispatches, analysis.options.parallelism.threads),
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
