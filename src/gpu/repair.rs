//! Repairs a description that no chip can have.

use crate::gpu::chips::Chip;
use crate::gpu::description::Gpu;
use crate::gpu::spec::Spec;
use crate::gpu::warning::GpuWarning;

/// ROCm 6.4 describes an MI325X as one XCD with 16 L2 channels, which puts metrics off by 8 times.
///
/// `gpu` has the user's corrections already, and they stay. `recorded_xcds` is what the file said.
pub fn repair_xcds(gpu: &mut Gpu, recorded_xcds: Option<f64>, warnings: &mut Vec<GpuWarning>) {
    let Some(arch) = gpu.arch().filter(|arch| arch.has_chiplets) else { return };
    let Some(cus) = gpu.number(Spec::CuPerGpu) else { return };
    let is_impossible = |xcds: &f64| gpu.are_too_few(*xcds);
    let Some(wrong) = gpu.number(Spec::NumXcd).filter(is_impossible).or(recorded_xcds.filter(is_impossible)) else {
        return;
    };
    let warning = |gpu: &Gpu, repairs| GpuWarning::TooFewXcds { gpu: gpu.title(), cus, xcds: wrong, repairs };

    let xcds = if gpu.is_corrected(Spec::NumXcd) {
        gpu.number(Spec::NumXcd)
    } else {
        let partition = gpu.text(Spec::ComputePartition);
        let by_partition = gpu.chip().zip(partition).and_then(|(chip, partition)| chip.xcds(partition)).map(f64::from);
        let has_usual_xcds = gpu.chip().is_none_or(|chip| chip.figures.is_some());
        by_partition
            .filter(|xcds| !is_impossible(xcds))
            .or_else(|| Chip::xcds_with(cus, arch).filter(|_| has_usual_xcds))
    };
    let Some(xcds) = xcds.filter(|xcds| !is_impossible(xcds)) else {
        gpu.discard(Spec::NumXcd);
        gpu.discard(Spec::TotalL2Chan);
        return warnings.push(warning(gpu, Vec::new()));
    };
    let mut repairs = vec![(Spec::NumXcd, xcds), (Spec::TotalL2Chan, xcds * f64::from(arch.l2_channels_per_xcd))];
    repairs.retain(|&(spec, value)| gpu.repair(spec, value));
    if !repairs.is_empty() {
        warnings.push(warning(gpu, repairs));
    }
}

/// ROCm 7.2 records the shader clock as the memory clock. No Instinct chip has the two equal.
pub fn repair_memory_clock(gpu: &mut Gpu, warnings: &mut Vec<GpuWarning>) {
    let Some(recorded) = gpu.number(Spec::MaxMclk).filter(|_| !gpu.is_corrected(Spec::MaxMclk)) else { return };
    let figures = gpu.figures();
    if [gpu.number(Spec::MaxSclk), figures.map(|chip| chip.clock.into())].contains(&Some(recorded)) {
        let right = figures.map(|chip| f64::from(chip.memory_clock));
        if right.is_none() {
            gpu.discard(Spec::MaxMclk);
        }
        if right.is_none_or(|right| gpu.repair(Spec::MaxMclk, right)) {
            warnings.push(GpuWarning::MemoryClock { recorded, right });
        }
    }
}
