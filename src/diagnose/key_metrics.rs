//! The few built-in metrics that a roofline and its findings rest on, for some kernels.

use std::collections::BTreeSet;

use strum::{IntoStaticStr, VariantArray};

use crate::analysis::Analysis;
use crate::config::configs::Configs;
use crate::config::metric::{Cell, CellRole};
use crate::eval::aggregate::aggregate;
use crate::eval::columns::Columns;
use crate::eval::scope::WorkloadScope;
use crate::formula::ast::Formula;
use crate::formula::missing::Missing;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::HashMap;
use crate::util::collections::partition::Partition;
use crate::util::error::Result;

/// Each is named as a built-in metric, or is a formula.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
pub enum KeyMetric {
    #[strum(serialize = "Total FLOP Rate")]
    Flops,
    #[strum(serialize = "VALU FLOPs")]
    VectorFlops,
    #[strum(serialize = "F16 VALU Operations")]
    VectorF16,
    #[strum(serialize = "F32 VALU Operations")]
    VectorF32,
    #[strum(serialize = "F64 VALU Operations")]
    VectorF64,
    #[strum(serialize = "MFMA FLOPs (F6F4)")]
    MatrixF6F4,
    #[strum(serialize = "MFMA FLOPs (F8)")]
    MatrixF8,
    #[strum(serialize = "MFMA FLOPs (F16)")]
    MatrixF16,
    #[strum(serialize = "MFMA FLOPs (BF16)")]
    MatrixBf16,
    #[strum(serialize = "MFMA FLOPs (F32)")]
    MatrixF32,
    #[strum(serialize = "MFMA FLOPs (F64)")]
    MatrixF64,
    #[strum(serialize = "MFMA IOPs (Int8)")]
    MatrixInt8,
    #[strum(serialize = "MFMA Instructions")]
    MatrixInstructions,
    #[strum(serialize = "L2-Fabric Read BW")]
    Reads,
    #[strum(serialize = "L2-Fabric Write BW")]
    Writes,
    #[strum(serialize = "L2 Cache BW")]
    L2,
    #[strum(serialize = "vL1D Cache BW")]
    L1,
    #[strum(serialize = "Theoretical LDS Bandwidth")]
    LdsBandwidth,
    #[strum(serialize = "MFMA Utilization")]
    MatrixUse,
    #[strum(serialize = "VALU Utilization")]
    VectorUse,
    #[strum(serialize = "Wavefront Occupancy")]
    Occupancy,
    #[strum(serialize = "Effective Clock")]
    Clock,
    #[strum(serialize = "LDS Bank Conflicts/Access")]
    Conflicts,
    #[strum(serialize = "100 * SUM(SQ_LDS_UNALIGNED_STALL) / SUM(SQ_LDS_IDX_ACTIVE)")]
    Unaligned,
    #[strum(
        serialize = "1e5 * SUM(SQ_LDS_IDX_ACTIVE) / SUM(End_Timestamp - Start_Timestamp) / $max_sclk / $cu_per_gpu"
    )]
    LdsTime,
    #[strum(serialize = "SUM(TCP_TOTAL_CACHE_ACCESSES_sum) / SUM(SQ_INSTS_VMEM)")]
    AccessesPerInstruction,
}

impl KeyMetric {
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn is_formula(self) -> bool {
        self.name().contains("SUM(")
    }

    /// Whether idle cycles around a dispatch make it too low.
    pub fn is_per_cycle(self) -> bool {
        matches!(self, Self::MatrixUse | Self::VectorUse | Self::Occupancy)
    }
}

/// Each figure that the built-in `configs` have, with its formula and that of its peak, expanded.
pub fn formulas(configs: &Configs, scope: &WorkloadScope) -> Result<Vec<(KeyMetric, Formula, Option<Formula>)>> {
    let mut formulas = Vec::new();
    for &key in KeyMetric::VARIANTS {
        if key.is_formula() {
            let formula = Formula::parse(key.name()).expect("the figures' formulas parse");
            formulas.push((key, formula.expand(None, scope)?, None));
        } else if let Some(metric) = configs.definitions.metrics.iter().find(|metric| metric.name == key.name())
            && let Some(formula) = metric.main_formula()
        {
            let peak = metric.cells.iter().find(|cell| cell.role == CellRole::Peak).and_then(Cell::formula);
            formulas.push((
                key,
                metric.expand(formula, scope)?,
                peak.map(|peak| metric.expand(peak, scope)).transpose()?,
            ));
        }
    }
    Ok(formulas)
}

struct Evaluated {
    /// By kernel, or what the workload lacks for it.
    values: Result<Vec<f64>, Vec<Missing>>,
    peak: Option<f64>,
    left_out: Vec<Missing>,
}

/// Without those that the architecture does not have.
#[derive(Default)]
pub struct KeyMetricTable(HashMap<KeyMetric, Evaluated>);

impl KeyMetricTable {
    /// If the workload has the inputs for none of `only_if`, no kernel gets a value. The table still tells what is lacking.
    pub fn evaluate(
        analysis: &Analysis,
        configs: &Configs,
        kernels: &Partition<DispatchId>,
        only_if: Option<&[KeyMetric]>,
    ) -> Result<Self> {
        let scope = analysis.scope(Some(configs))?;
        let formulas = formulas(configs, &scope)?;
        let columns = Columns::new(&analysis.profile, Some(configs));
        let view = columns.trusted(analysis.view().imputation);
        let no_kernels = Partition::default();
        let has_inputs = |key: &KeyMetric| {
            formulas
                .iter()
                .any(|(known, formula, _)| known == key && aggregate(formula, &columns, view, &no_kernels, 1).is_ok())
        };
        let kernels = if only_if.is_none_or(|keys| keys.iter().any(has_inputs)) { kernels } else { &no_kernels };
        let evaluate = |(key, formula, peak): &(KeyMetric, Formula, Option<Formula>)| {
            let peak = peak.as_ref().and_then(|peak| aggregate(peak, &columns, view, kernels, 1).ok()?.pop());
            (
                *key,
                Evaluated {
                    values: aggregate(formula, &columns, view, kernels, analysis.options.parallelism.threads),
                    peak,
                    left_out: formula.left_out().collect(),
                },
            )
        };
        Ok(Self(formulas.iter().map(evaluate).collect()))
    }

    pub fn of(&self, kernel: usize) -> KeyValues<'_> {
        KeyValues { table: self, kernel }
    }

    pub fn peak(&self, key: KeyMetric) -> Option<f64> {
        self.0.get(&key)?.peak
    }

    /// The counters that the workload lacks for these.
    pub fn counters_lacking(&self, values: &[KeyMetric]) -> Vec<String> {
        let missing = values.iter().filter_map(|key| self.0.get(key)?.values.as_ref().err()).flatten();
        let names =
            missing.filter_map(|missing| if let Missing::Counter(name) = missing { Some(name.clone()) } else { None });
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Those of one kernel.
#[derive(Clone, Copy)]
pub struct KeyValues<'a> {
    pub table: &'a KeyMetricTable,
    kernel: usize,
}

impl<'a> KeyValues<'a> {
    pub fn get(self, key: KeyMetric) -> Option<f64> {
        self.table.0.get(&key)?.values.as_ref().ok()?.get(self.kernel).copied().filter(|value| value.is_finite())
    }

    pub fn percent_of_peak(self, key: KeyMetric) -> Option<f64> {
        Some(100.0 * self.get(key)? / self.table.peak(key)?)
    }

    pub fn left_out(self, key: KeyMetric) -> &'a [Missing] {
        self.table.0.get(&key).map_or(&[], |metric| &metric.left_out)
    }
}
