//! A GPU as every version of the baseline has it.

use serde::{Deserialize, Serialize};

use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue};

/// The fields that must be equal for runs to be comparable.
#[derive(Serialize, Deserialize)]
pub struct StoredGpu {
    arch: Option<String>,
    compute_partition: Option<String>,
    cu_per_gpu: Option<u64>,
    memory_partition: Option<String>,
    model: Option<String>,
    num_xcd: Option<u64>,
    rocm_version: Option<String>,
}

impl From<StoredGpu> for Gpu {
    fn from(stored: StoredGpu) -> Self {
        let texts = [
            (Spec::GpuArch, stored.arch),
            (Spec::ComputePartition, stored.compute_partition),
            (Spec::MemoryPartition, stored.memory_partition),
            (Spec::GpuModel, stored.model),
            (Spec::RocmVersion, stored.rocm_version),
        ];
        let counts = [(Spec::CuPerGpu, stored.cu_per_gpu), (Spec::NumXcd, stored.num_xcd)];
        let texts = texts.map(|(spec, text)| (spec.into(), text.map(SpecValue::Text)));
        let counts = counts.map(|(spec, count)| (spec.into(), count.map(|count| SpecValue::Number(count as f64))));
        Self::as_recorded(texts.into_iter().chain(counts).collect())
    }
}

impl From<&Gpu> for StoredGpu {
    fn from(gpu: &Gpu) -> Self {
        let partition = |spec| gpu.text(spec).map(str::to_uppercase);
        let count = |spec| gpu.number(spec).map(|count| count as u64);
        Self {
            arch: gpu.arch_name(),
            compute_partition: partition(Spec::ComputePartition),
            cu_per_gpu: count(Spec::CuPerGpu),
            memory_partition: partition(Spec::MemoryPartition),
            model: gpu.model(),
            num_xcd: count(Spec::NumXcd),
            rocm_version: gpu.text(Spec::RocmVersion).map(str::to_owned),
        }
    }
}
