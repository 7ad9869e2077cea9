//! A run as a baseline file has it. A file of version 1 or 2 is one such run, without its devices.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::compare::devices::{Device, RunInfo};
use crate::gate::rules::Target;
use crate::gate::snapshot::{RuleStats, Run};
use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue};

#[derive(Serialize, Deserialize)]
pub struct StoredRun<'a> {
    gpu: StoredGpu,
    has_counters: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distrust: Option<String>,
    #[serde(default)]
    devices: Cow<'a, [Device]>,
    rules: Cow<'a, [RuleStats]>,
}

impl<'a> From<&'a Run> for StoredRun<'a> {
    fn from(Run { info, rules, .. }: &'a Run) -> Self {
        Self {
            gpu: (&info.gpu).into(),
            has_counters: info.has_counters,
            distrust: info.invalid_reason.clone(),
            devices: (&info.devices).into(),
            rules: rules.into(),
        }
    }
}

impl From<StoredRun<'_>> for Run {
    fn from(StoredRun { gpu, has_counters, distrust, devices, rules }: StoredRun) -> Self {
        let mut rules = rules.into_owned();
        for rule in &mut rules {
            // A file need not have `by` where `together` says it.
            if rule.together.is_some() && rule.target == Target::Kernel {
                rule.target = Target::Together;
            }
            for summary in rule.kernels.values_mut().filter(|summary| summary.devices.len() == 1) {
                summary.devices[0].statistics = summary.statistics;
            }
        }
        let info = RunInfo { gpu: gpu.into(), devices: devices.into_owned(), has_counters, invalid_reason: distrust };
        Self { info, rules, kernels: Default::default() }
    }
}

/// The fields that must be equal for runs to be comparable.
#[derive(Serialize, Deserialize)]
struct StoredGpu {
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
