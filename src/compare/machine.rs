//! What must be equal for values from two workloads to be comparable.

use std::fmt::Display;

use crate::gpu::description::Gpu;
use crate::gpu::spec::Spec;

#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub arch: Option<String>,
    pub compute_partition: Option<String>,
    pub cu_per_gpu: Option<u64>,
    pub memory_partition: Option<String>,
    pub model: Option<String>,
    pub num_xcd: Option<u64>,
    pub rocm_version: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MachineDifference {
    pub what: &'static str,
    pub before: String,
    pub now: String,
}

impl Machine {
    pub fn of(gpu: &Gpu) -> Self {
        let partition = |field| gpu.text(field).map(str::to_uppercase);
        let count = |field| gpu.number(field).map(|count| count as u64);
        Self {
            arch: gpu.arch(),
            compute_partition: partition(Spec::ComputePartition),
            cu_per_gpu: count(Spec::CuPerGpu),
            memory_partition: partition(Spec::MemoryPartition),
            model: gpu.model(),
            num_xcd: count(Spec::NumXcd),
            rocm_version: gpu.text(Spec::RocmVersion).map(str::to_owned),
        }
    }

    /// Why values from `self`, the baseline, cannot be compared with those from `current`.
    pub fn difference(&self, current: &Self) -> Option<MachineDifference> {
        fn compare<T: PartialEq + Display>(
            what: &'static str,
            before: &Option<T>,
            now: &Option<T>,
        ) -> Option<MachineDifference> {
            let show = |value: &Option<T>| value.as_ref().map_or("unknown".into(), T::to_string);
            (before != now).then(|| MachineDifference { what, before: show(before), now: show(now) })
        }
        // rocprofv3 records no partition. The XCDs and CUs then tell it.
        let partition = |what, before: &Option<String>, now: &Option<String>| {
            compare(what, before, now).filter(|_| before.is_some() && now.is_some())
        };
        (compare("GPU model", &self.model, &current.model))
            .or_else(|| compare("architecture", &self.arch, &current.arch))
            .or_else(|| partition("compute partition", &self.compute_partition, &current.compute_partition))
            .or_else(|| partition("memory partition", &self.memory_partition, &current.memory_partition))
            .or_else(|| compare("num_xcd", &self.num_xcd, &current.num_xcd))
            .or_else(|| compare("number of CUs", &self.cu_per_gpu, &current.cu_per_gpu))
    }
}
