//! What limits the main kernels of a workload. It always rests on the built-in metrics.

use crate::analysis::Analysis;
use crate::config::configs::Configs;
use crate::diagnose::findings::Finding;
use crate::diagnose::key_metrics::{KeyMetric, KeyMetricTable};
use crate::diagnose::roofline::RooflinePoint;
use crate::diagnose::{findings, roofline};
use crate::gpu::description::Gpu;
use crate::gpu::spec::Spec;
use crate::profile::kernel::Kernel;
use crate::profile::operators::{OperatorTime, WithoutOperator};
use crate::profile::store::ids::DispatchId;
use crate::profile::timing::Timings;
use crate::util::collections::partition::Partition;
use crate::util::error::Result;
use crate::util::parallel;

const PEAKS: [KeyMetric; 8] = [
    KeyMetric::MatrixUse,
    KeyMetric::VectorUse,
    KeyMetric::LdsBandwidth,
    KeyMetric::L1,
    KeyMetric::L2,
    KeyMetric::Reads,
    KeyMetric::Writes,
    KeyMetric::Occupancy,
];

pub struct Diagnosis {
    pub gpu: Gpu,
    /// Of all kernels. NaN without timestamps.
    pub total_ns: f64,
    pub kernel_count: usize,
    /// Most time first.
    pub kernels: Vec<KernelDiagnosis>,
    pub operators: Vec<OperatorTime>,
    pub without_operator: WithoutOperator,
    pub has_counters: bool,
    pub lacking: Lacking,
    /// Why there are no figures at all, or no roof.
    pub obstacle: Option<String>,
}

pub struct KernelDiagnosis {
    pub kernel: Kernel,
    pub operator: Option<String>,
    pub dispatches: usize,
    pub total_ns: f64,
    pub median_ns: f64,
    pub percent: f64,
    pub place: Option<RooflinePoint>,
    pub percents_of_peak: Vec<(KeyMetric, f64)>,
    pub dilution: Option<f64>,
    /// `None` if it is diluted.
    pub clock: Option<Clock>,
    pub findings: Vec<Finding>,
}

/// What the caller shows of each kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Figures,
    /// The figures are computed only if a finding can rest on them, since each is a pass over all dispatches.
    Findings,
}

/// In MHz.
#[derive(Clone, Copy)]
pub struct Clock {
    pub effective: f64,
    pub peak: f64,
}

/// The counters to collect.
#[derive(PartialEq)]
pub struct Lacking {
    pub for_roofline: Vec<String>,
    pub for_findings: Vec<String>,
}

impl Diagnosis {
    pub fn of_kernel(&self, kernel: &Kernel) -> Option<&KernelDiagnosis> {
        self.kernels.iter().find(|diagnosed| diagnosed.kernel == *kernel)
    }

    pub fn of(analysis: &Analysis, dispatches: &[DispatchId], top: usize, detail: Detail) -> Result<Self> {
        let profile = &analysis.profile;
        let gpu = analysis.gpu()?;
        let timings = Timings::by_kernel(profile, dispatches, analysis.options.parallelism.threads);
        let main: Partition<DispatchId> = timings.groups().take(top).collect();
        let (table, obstacle) = match Configs::builtin(gpu) {
            Ok(configs) => {
                let only_if = (detail == Detail::Findings).then_some(&findings::NEEDED[..]);
                (KeyMetricTable::evaluate(analysis, &configs, &main, only_if)?, None)
            }
            Err(_) if gpu.can_be_named() => {
                (KeyMetricTable::default(), Some("no file describes the GPU; name it, as in `--gpu MI325X`".into()))
            }
            Err(error) => (KeyMetricTable::default(), Some(format!("{}; {}", error.cause, error.next_step))),
        };
        let measured = analysis.catalog()?.peaks.get()?;
        let cus = gpu.number(Spec::CuPerGpu).map(|cus| cus as u64);
        let diagnosis = |&kernel: &usize| {
            let timing = timings.get(kernel);
            let values = table.of(kernel);
            let place = RooflinePoint::of(values, measured);
            let dilution = findings::dilution(values);
            let clock = values.get(KeyMetric::Clock).zip(table.peak(KeyMetric::Clock)).filter(|_| dilution.is_none());
            KernelDiagnosis {
                kernel: profile.kernel(timing.dispatches[0]).clone(),
                operator: profile.main_operator(timing.dispatches),
                dispatches: timing.dispatches.len(),
                total_ns: timing.total,
                median_ns: timing.median,
                percent: timing.percent,
                percents_of_peak: PEAKS
                    .into_iter()
                    .filter_map(|metric| Some((metric, values.percent_of_peak(metric)?)))
                    .collect(),
                dilution,
                clock: clock.map(|(effective, peak)| Clock { effective, peak }),
                findings: findings::find(values, place.as_ref(), profile, timing.dispatches, cus),
                place,
            }
        };
        let no_roof = || {
            let counts_flops = table.peak(KeyMetric::MatrixF32).is_some();
            let has_roof = measured.is_some() || table.peak(KeyMetric::Reads).is_some();
            match gpu.arch() {
                Some(arch) if !arch.counts_flops => Some("the MI100 cannot count floating-point operations"),
                _ if !profile.has_times() => Some("the workload has no timestamps"),
                _ => (!has_roof || !counts_flops && measured.is_none())
                    .then_some("the GPU's clocks are unknown; pass --specs-correction max_sclk:MHZ,max_mclk:MHZ"),
            }
        };
        Ok(Self {
            gpu: gpu.clone(),
            total_ns: if profile.has_times() { timings.whole } else { f64::NAN },
            kernel_count: timings.iter().len(),
            kernels: parallel::map(analysis.options.parallelism.threads, &Vec::from_iter(0..main.len()), diagnosis),
            operators: profile.time_by_operator(dispatches),
            without_operator: profile.time_without_operator(dispatches),
            has_counters: profile.counters().len() > 0,
            lacking: Lacking {
                for_roofline: table.counters_lacking(&roofline::NEEDED),
                for_findings: table.counters_lacking(&findings::NEEDED),
            },
            obstacle: obstacle.or_else(|| no_roof().map(str::to_owned)),
        })
    }
}
