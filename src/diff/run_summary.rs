//! All that a diff needs of one workload, so that the two are never in memory together.

use crate::analysis::Analysis;
use crate::compare::table::Column;
use crate::compare::tabulate::Evaluator;
use crate::compare::values::Values;
use crate::diagnose::diagnosis::{Detail, Diagnosis};
use crate::diff::launch::{Launches, launches};
use crate::diff::quantity::{Quantity, counters, metrics};
use crate::eval::columns::Columns;
use crate::gate::measure::{Measured, Measurer};
use crate::gate::rules::defaults::RuleSource;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::partition::Partition;
use crate::util::error::Result;
use crate::util::parallel;
use crate::util::stats::kept_positions;

const DIAGNOSED_KERNELS: usize = 100;

pub struct RunSummary {
    /// The table that the gate would judge.
    pub measured: Measured,
    /// Whether it has counters, and the configs have no metrics for its GPU.
    pub lacks_metrics: bool,
    pub diagnosis: Diagnosis,
    /// Those that the workload has the inputs for, each with its values for the table's rows.
    pub quantities: Vec<(Quantity, Column)>,
    /// By row.
    pub launches: Vec<Launches>,
}

impl RunSummary {
    pub fn of(analysis: &Analysis, source: &RuleSource, detail: Detail) -> Result<Self> {
        let profile = &analysis.profile;
        // A pattern may match on one side only, as that of a renamed kernel does.
        let admitted = analysis.options.filter.admitted(profile);
        let mut selected = if admitted.is_empty() { analysis.select()? } else { admitted };
        selected.retain(|&each| !profile.labels(each).is_cut_off);
        let has_counters = profile.counters().len() > 0;
        let configs = if has_counters { analysis.catalog()?.configs_if_any()? } else { None };
        let columns = Columns::new(profile, configs);
        let mut formulas = configs.map_or(Ok(Vec::new()), |configs| metrics(analysis, configs, &columns))?;
        formulas.extend(counters(profile));

        let measurer = Measurer::new(analysis, &selected, source, detail == Detail::Figures)?;
        let rows = &measurer.tables[0].members;
        // Hundreds of metrics are compared, so each goes by a sample of a row's dispatches.
        let samples =
            rows.iter().enumerate().flat_map(|(row, all)| kept_positions(all.len()).map(move |at| (row, all[at])));
        let samples: Partition<DispatchId> = Partition::by_number(rows.len(), samples);
        let for_whole_row = |(row, mut values): (usize, Values)| {
            values.summary.count = values.summary.count * rows.group(row).len() / samples.group(row).len();
            Some(values)
        };
        let imputation = measurer.tabulator.imputation(0);
        let quantities = parallel::map(analysis.options.parallelism.threads, &formulas, |(quantity, formula)| {
            let values = Evaluator { formula, columns: &columns, imputation: &imputation }.values(&samples, false);
            let values = values.into_iter().enumerate().map(for_whole_row).collect();
            (quantity.clone(), Column { values, ..Column::default() })
        });
        Ok(Self {
            lacks_metrics: has_counters && configs.is_none(),
            diagnosis: Diagnosis::of(analysis, &selected, DIAGNOSED_KERNELS, detail)?,
            quantities,
            launches: samples.iter().map(|dispatches| launches(profile, dispatches)).collect(),
            measured: measurer.times()?,
        })
    }
}
