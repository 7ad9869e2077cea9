//! All that a diff needs of one workload, so that the two are never in memory together.

use crate::analysis::Analysis;
use crate::compare::devices::RunInfo;
use crate::compare::dispatches::{DeviceKey, Grouped, Kernels};
use crate::compare::summary::Summary;
use crate::diagnose::diagnosis::{Detail, Diagnosis};
use crate::diff::quantity::{Quantity, counters, metrics};
use crate::eval::columns::Columns;
use crate::formula::ast::{DURATION, Formula};
use crate::profile::annotations::Step;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;
use crate::util::collections::order::Order;
use crate::util::error::Result;
use crate::util::parallel;

const DIAGNOSED_KERNELS: usize = 100;

pub struct RunSummary {
    pub info: RunInfo,
    /// Whether it has counters, and the configs have no metrics for its GPU.
    pub lacks_metrics: bool,
    /// Also those that the filters leave out.
    pub all_kernels: Vec<Kernel>,
    pub diagnosis: Diagnosis,

    /// Those that the workload has the inputs for.
    pub quantities: Vec<Quantity>,
    pub kernels: Vec<KernelSummary>,

    /// The median one of the slowest rank.
    pub step: Option<Step>,
}

pub struct KernelSummary {
    pub kernel: Kernel,
    pub operator: Option<String>,
    pub time: Summary,
    /// By quantity.
    pub values: Vec<Summary>,
    /// For each of `LAUNCH_COLUMNS`, its values, with the most common first.
    pub columns: Vec<Vec<u64>>,
}

/// `None` is the number of workgroups.
pub const LAUNCH_COLUMNS: [Option<Field>; 8] = [
    Some(Field::Grid),
    Some(Field::Workgroup),
    None,
    Some(Field::Lds),
    Some(Field::Scratch),
    Some(Field::ArchVgpr),
    Some(Field::AccumVgpr),
    Some(Field::Sgpr),
];

impl RunSummary {
    pub fn of(analysis: &Analysis, detail: Detail) -> Result<Self> {
        let profile = &analysis.profile;
        // A pattern may match on one side only, as that of a renamed kernel does.
        let admitted = analysis.options.filter.admitted(profile);
        let selected = &if admitted.is_empty() { analysis.select()? } else { admitted };
        let has_counters = profile.counters().len() > 0;
        let configs = if has_counters { analysis.catalog()?.configs_if_any()? } else { None };
        let columns = Columns::new(profile, configs);
        let mut all = configs.map_or(Ok(Vec::new()), |configs| metrics(analysis, configs, &columns))?;
        all.extend(counters(profile));
        let (quantities, formulas): (Vec<_>, Vec<_>) = all.into_iter().unzip();

        let threads = analysis.options.parallelism.threads;
        let kernels = Kernels::new(profile, selected, DeviceKey::ProcessAndGpu, threads);
        let imputation = kernels.imputation(0);
        let chosen = kernels.selected();
        let duration = Formula::parse(DURATION).expect("the duration parses");
        let summarize = |&kernel: &usize| {
            let grouped = kernels.group_one(kernel, 0);
            let thinned = grouped.thinned();
            let summary = KernelSummary {
                kernel: kernels.kernel(kernel).clone(),
                operator: profile.main_operator(grouped.members.members()),
                time: Summary::of(&duration, &columns, &imputation, &grouped),
                values: formulas.iter().map(|formula| Summary::of(formula, &columns, &imputation, &thinned)).collect(),
                columns: LAUNCH_COLUMNS.iter().map(|&column| distinct(profile, &thinned, column)).collect(),
            };
            (summary, thinned)
        };
        let (summaries, grouped): (Vec<_>, Vec<_>) = parallel::map(threads, &chosen, summarize).into_iter().unzip();
        Ok(Self {
            info: RunInfo::of(analysis, kernels.devices(chosen.into_iter().zip(&grouped)))?,
            lacks_metrics: has_counters && configs.is_none(),
            quantities,
            kernels: summaries,
            all_kernels: profile.kernels().iter().cloned().collect(),
            diagnosis: Diagnosis::of(analysis, selected, DIAGNOSED_KERNELS, detail)?,
            step: profile.steps().into_iter().map(|(_, steps)| median_step(steps)).max_by(|a, b| a.ns.total_cmp(&b.ns)),
        })
    }
}

/// The step of median time, or the mean of the two in the middle.
fn median_step(steps: &[Step]) -> Step {
    let mut sorted = steps.to_vec();
    sorted.order_by(|a, b| a.ns.total_cmp(&b.ns));
    let low = sorted[(steps.len() - 1) / 2];
    let high = sorted[steps.len() / 2];
    let mean = |part: fn(&Step) -> f64| part(&low).midpoint(part(&high));
    Step {
        gpu: low.gpu,
        ns: mean(|step| step.ns),
        computing: mean(|step| step.computing),
        communication: mean(|step| step.communication),
        copying: mean(|step| step.copying),
        idle: mean(|step| step.idle),
    }
}

fn distinct(profile: &Profile, grouped: &Grouped, column: Option<Field>) -> Vec<u64> {
    let value = |&each: &DispatchId| {
        column.map_or_else(|| workgroups(profile.fields(each)), |field| profile.field(each, field))
    };
    let mut values: Vec<u64> = grouped.members.members().iter().filter_map(value).collect();
    values.order_by(Ord::cmp);
    let mut runs: Vec<&[u64]> = values.chunk_by(u64::eq).collect();
    runs.order_by_key(|run| std::cmp::Reverse(run.len()));
    runs.iter().map(|run| run[0]).collect()
}
