//! Completes a recorded description: the user's corrections, repairs, defaults and the chip's published figures.

use crate::gpu::chips::Chip;
use crate::gpu::corrections::Corrections;
use crate::gpu::description::Gpu;
use crate::gpu::repair::{repair_memory_clock, repair_xcds};
use crate::gpu::spec::Spec;
use crate::gpu::warning::GpuWarning;
use crate::util::error::Result;

/// What the user has said about the GPU.
#[derive(Clone, Default)]
pub struct GpuOptions {
    /// It stands in where no file says what the GPU is.
    pub chip: Option<&'static Chip>,
    pub corrections: Corrections,
    pub keeps_recorded: bool,
}

/// `has_cache_layout` is true of `sysinfo.csv`. An agent file has no such fields, and they are derived for it.
pub fn complete(
    recorded: Gpu,
    mut has_cache_layout: bool,
    options: &GpuOptions,
    warnings: &mut Vec<GpuWarning>,
) -> Result<Gpu> {
    let mut gpu = recorded;
    match options.chip {
        Some(chip) if gpu.is_unknown() => (gpu, has_cache_layout) = (Gpu::as_recorded(chip.specs()), false),
        Some(chip) if gpu.model().is_none() && gpu.arch() == Some(chip.arch) => gpu.name_chip(chip),
        Some(chip) if gpu.chip().map_or(gpu.arch() != Some(chip.arch), |recorded| recorded.model != chip.model) => {
            warnings.push(GpuWarning::OtherGpu { named: chip.model, recorded: gpu.title() });
        }
        _ => {}
    }
    let recorded_xcds = gpu.number(Spec::NumXcd);
    gpu.correct(&options.corrections)?;
    if !options.keeps_recorded {
        repair_xcds(&mut gpu, recorded_xcds, warnings);
        repair_memory_clock(&mut gpu, warnings);
    }
    if !has_cache_layout {
        gpu.derive(Spec::TotalL2Chan, l2_channels(&gpu));
        gpu.derive(Spec::SqcPerGpu, scalar_caches(&gpu));
    }
    fill_defaults(&mut gpu);
    publish(&mut gpu, options.keeps_recorded);
    Ok(gpu)
}

fn fill_defaults(gpu: &mut Gpu) {
    if gpu.arch_name().is_none() {
        return;
    }
    let memory_channels = if gpu.has_chiplets() {
        hbm_channels(gpu)
    } else {
        // A chip without chiplets is one XCD, whatever a profiler left in the field.
        gpu.forget_if_empty(Spec::NumXcd);
        gpu.derive(Spec::NumXcd, Some(1.0));
        gpu.number(Spec::TotalL2Chan)
    };
    gpu.derive(Spec::NumHbmChannels, memory_channels);
    // These two are what AMD's analyzer assumes of every GPU.
    gpu.derive(Spec::LdsBanksPerCu, Some(32.0));
    gpu.derive(Spec::PipesPerGpu, Some(4.0));
}

/// Notes the figures that profilers leave out or record wrongly, unless the user has set them.
fn publish(gpu: &mut Gpu, keeps_recorded: bool) {
    let chip = gpu.figures();
    let arch = gpu.arch();
    let if_missing = |spec, clock: Option<u32>| (spec, clock.filter(|_| gpu.number(spec).is_none()).map(f64::from));
    let mut figures = vec![
        if_missing(Spec::MaxSclk, chip.map(|chip| chip.clock)),
        if_missing(Spec::MaxMclk, chip.map(|chip| chip.memory_clock)),
    ];
    if !keeps_recorded {
        figures.extend([
            // The MI300A is recorded with 96, the number of its L2 channels.
            (Spec::NumHbmChannels, chip.and(hbm_channels(gpu))),
            // Profilers assume 32 banks, and two CUs for each scalar cache.
            (Spec::LdsBanksPerCu, arch.map(|arch| f64::from(arch.lds_banks)).filter(|&banks| banks != 32.0)),
            (Spec::SqcPerGpu, arch.filter(|arch| arch.cus_per_scalar_cache != 2).and(scalar_caches(gpu))),
        ]);
    }
    for (spec, value) in figures {
        if let Some(value) = value.filter(|&value| !gpu.is_corrected(spec) && gpu.number(spec) != Some(value)) {
            gpu.published.insert(spec, value);
        }
    }
}

fn l2_channels(gpu: &Gpu) -> Option<f64> {
    let xcds = if gpu.has_chiplets() { gpu.number(Spec::NumXcd)? } else { 1.0 };
    Some(xcds * f64::from(gpu.arch()?.l2_channels_per_xcd))
}

/// Of one memory partition of a chip with chiplets.
fn hbm_channels(gpu: &Gpu) -> Option<f64> {
    let mode = gpu.text(Spec::MemoryPartition).map(str::to_uppercase);
    let partitions = mode.and_then(|mode| mode.strip_prefix("NPS")?.parse::<u32>().ok()).unwrap_or(1).max(1);
    let channels = gpu.figures().map_or(128, |figures| figures.hbm_channels);
    gpu.has_chiplets().then(|| f64::from(channels) / f64::from(partitions))
}

fn scalar_caches(gpu: &Gpu) -> Option<f64> {
    let sharing = f64::from(gpu.arch()?.cus_per_scalar_cache);
    let engines = gpu.number(Spec::SePerGpu)?;
    Some((gpu.number(Spec::CuPerGpu)? / engines / sharing).ceil() * engines)
}
