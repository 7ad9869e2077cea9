//! The parts that all versions of a baseline have in common.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::compare::statistics::Statistics;
use crate::compare::summary::Summary;
use crate::formula::ast::Formula;
use crate::gate::rules::{Patterns, Target};
use crate::gate::snapshot::RuleStats;
use crate::gpu::description::Gpu;
use crate::gpu::spec::{Spec, SpecValue};
use crate::profile::kernel::Kernel;

/// Written without `.0` if it is an integer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Number(#[serde(serialize_with = "crate::util::json::plain_number")] pub f64);

#[derive(Serialize, Deserialize)]
pub struct StoredRule<K> {
    subject: String,
    formula: String,
    skip: usize,
    kernel: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exclude: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    operator: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<String>,
    /// Left out where `together` says it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by: Option<Target>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    together: Option<Vec<String>>,
    kernels: BTreeMap<String, K>,
}

impl<K> StoredRule<K> {
    pub fn of(rule: &RuleStats, store: impl Fn(&Summary) -> K) -> Self {
        let Patterns { kernel, exclude, operator, range } = rule.patterns.clone();
        Self {
            subject: rule.subject.clone(),
            formula: rule.formula.clone(),
            skip: rule.skip,
            kernel,
            exclude,
            operator,
            range,
            by: Some(rule.target).filter(|target| !matches!(target, Target::Kernel | Target::Together)),
            together: rule.together.clone(),
            kernels: rule.kernels.iter().map(|(kernel, summary)| (kernel.name().to_owned(), store(summary))).collect(),
        }
    }

    /// `summary` also gets the rule's formula.
    pub fn into_stats(self, summary: impl Fn(K, Option<&Formula>) -> Summary) -> RuleStats {
        let Self { subject, formula, skip, kernel, exclude, operator, range, by, together, kernels } = self;
        let target = by.unwrap_or(if together.is_some() { Target::Together } else { Target::Kernel });
        let patterns = Patterns { kernel, exclude, operator, range };
        let parsed = Formula::parse(&formula).ok();
        let entry = |(name, stored): (String, K)| (Kernel::new(&name), summary(stored, parsed.as_ref()));
        let kernels = kernels.into_iter().map(entry).collect();
        RuleStats { subject, formula, skip, patterns, target, together, kernels, ..RuleStats::default() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredStatistics {
    median: Number,
    mean: Number,
    min: Number,
    max: Number,
    sum: Number,
}

impl From<StoredStatistics> for Statistics {
    fn from(StoredStatistics { median, mean, min, max, sum }: StoredStatistics) -> Self {
        Self { median: median.0, mean: mean.0, min: min.0, max: max.0, sum: sum.0 }
    }
}

impl From<Statistics> for StoredStatistics {
    fn from(Statistics { median, mean, min, max, sum }: Statistics) -> Self {
        Self { median: Number(median), mean: Number(mean), min: Number(min), max: Number(max), sum: Number(sum) }
    }
}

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
