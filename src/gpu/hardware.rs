//! Figures that profilers record wrongly, as the hardware has them. Only the built-in metrics use these.

use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue};

impl Gpu {
    /// Those that differ from the description, unless the user has set them.
    pub(super) fn hardware_figures(&self) -> Vec<(Spec, f64)> {
        let arch = self.arch().unwrap_or_default();
        let figures = [
            // The MI300A is recorded with 96, the number of its L2 channels.
            (Spec::NumHbmChannels, self.figures().and(self.hbm_channels())),
            (Spec::LdsBanksPerCu, (arch == "gfx950").then_some(64.0)),
            (Spec::SqcPerGpu, self.scalar_caches().filter(|_| arch == "gfx908")),
        ];
        let differs = |&(spec, value): &(Spec, f64)| !self.corrections.has(spec) && self.number(spec) != Some(value);
        figures.into_iter().filter_map(|(spec, value)| Some((spec, value?))).filter(differs).collect()
    }

    /// With the chip's clocks where none were recorded, as in rocprofv3's agent file.
    pub fn with_published_clocks(&self) -> Self {
        let mut gpu = self.clone();
        let clocks = self
            .figures()
            .into_iter()
            .flat_map(|chip| [(Spec::MaxSclk, chip.clock), (Spec::MaxMclk, chip.memory_clock)]);
        for (spec, clock) in clocks.filter(|(spec, _)| self.number(*spec).is_none()) {
            gpu.specs.insert(spec.into(), Some(SpecValue::Number(clock.into())));
        }
        gpu
    }

    /// Of one memory partition of a chip with chiplets.
    pub(super) fn hbm_channels(&self) -> Option<f64> {
        let mode = self.text(Spec::MemoryPartition).map(str::to_uppercase);
        let partitions = mode.and_then(|mode| mode.strip_prefix("NPS")?.parse::<u32>().ok()).unwrap_or(1).max(1);
        let channels = self.figures().map_or(128, |figures| figures.hbm_channels);
        self.has_chiplets().then(|| f64::from(channels) / f64::from(partitions))
    }

    /// Two CUs of a shader engine share one, and three on the MI100.
    pub(super) fn scalar_caches(&self) -> Option<f64> {
        let sharing = if self.arch()? == "gfx908" { 3.0 } else { 2.0 };
        let engines = self.number(Spec::SePerGpu)?;
        Some((self.number(Spec::CuPerGpu)? / engines / sharing).ceil() * engines)
    }
}
