//! The GPU of a trace, from its `deviceProperties`.

use crate::gpu::arch::ARCHS;
use crate::gpu::chips::Chip;
use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue};
use crate::input::torch::trace::DeviceProperties;

/// For an older trace, which has calls into CUDA and no description.
pub fn any_of_nvidia() -> Gpu {
    let specs = [(Spec::GpuModel, SpecValue::Text("NVIDIA GPU".into())), (Spec::WaveSize, SpecValue::Number(32.0))];
    Gpu::as_recorded(specs.into_iter().map(|(spec, value)| (spec.into(), Some(value))).collect())
}

/// `None` if the trace has none, or has unlike ones and does not say which ran.
pub fn describe(devices: &[DeviceProperties], id: Option<u64>) -> Option<Gpu> {
    // ROCm numbers the events by node, with the CPUs first, so the ID only helps where the GPUs differ.
    let alike = devices
        .first()
        .filter(|first| devices.iter().all(|other| (&other.name, other.num_sms) == (&first.name, first.num_sms)));
    let device = alike.or_else(|| devices.iter().find(|device| Some(device.id) == id))?;
    let is_part_of_model = |word: &&str| !["AMD", "Instinct", "VF", "OAM"].contains(word);
    let chip = Chip::named(&device.name.split_whitespace().filter(is_part_of_model).collect::<String>()).ok();
    // NVIDIA uses the same numbers for other chips, and has warps of 32.
    let version = (device.warp_size == 64).then_some((device.compute_major, device.compute_minor));
    let arch = chip
        .map(|chip| chip.arch)
        .or_else(|| ARCHS.iter().rfind(|arch| version.is_some() && arch.hip_version == version));

    let mut specs = chip.map(Chip::specs).unwrap_or_default();
    let mut set = |spec: Spec, value: Option<SpecValue>| specs.insert(spec.into(), value);
    if chip.is_none() {
        set(Spec::GpuModel, Some(device.name.trim().to_owned()).filter(|name| !name.is_empty()).map(SpecValue::Text));
        set(Spec::GpuArch, arch.map(|arch| SpecValue::Text(arch.name.into())));
        set(Spec::WaveSize, (device.warp_size > 0).then(|| SpecValue::Number(device.warp_size.into())));
    }
    let cus = f64::from(device.num_sms);
    if cus > 0.0 && set(Spec::CuPerGpu, Some(SpecValue::Number(cus))).flatten() != Some(SpecValue::Number(cus)) {
        // It may be a partition, for which the published figures do not hold.
        set(Spec::SePerGpu, None);
        set(Spec::NumXcd, arch.and_then(|arch| Chip::xcds_with(cus, arch)).map(SpecValue::Number));
    }
    Some(Gpu::as_recorded(specs))
}
