//! All that a diff needs of one workload, so that the two are never in memory together.

use crate::analysis::Analysis;
use crate::compare::dispatches::{DeviceKey, Grouped, Kernels};
use crate::compare::mismatch::RunInfo;
use crate::compare::summary::Summary;
use crate::config::configs::Configs;
use crate::config::metric::MetricId;
use crate::eval::columns::Columns;
use crate::formula::ast::{DURATION, Formula, Node};
use crate::formula::quantity::Kind;
use crate::profile::annotations::Step;
use crate::profile::counter_name::{is_accumulator, split_channel};
use crate::profile::kernel::Kernel;
use crate::profile::labels::OperatorTime;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;
use crate::util::error::Result;
use crate::util::parallel;

pub struct RunSummary {
    pub info: RunInfo,
    /// Whether it has counters, and the configs have no metrics for its GPU.
    pub lacks_metrics: bool,

    /// Those that the workload has the inputs for.
    pub quantities: Vec<Quantity>,
    pub kernels: Vec<KernelSummary>,
    pub operators: Vec<OperatorTime>,
    /// The median one of the slowest rank.
    pub step: Option<Step>,
}

/// A metric or a counter.
#[derive(Debug, Clone)]
pub struct Quantity {
    pub name: String,
    /// A metric's table and ID.
    pub metric: Option<(String, MetricId)>,
    pub unit: String,
    pub kind: Kind,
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
    pub fn of(analysis: &Analysis, selected: &[DispatchId]) -> Result<Self> {
        let profile = &analysis.profile;
        let has_counters = profile.counters().len() > 0;
        let configs = if has_counters { analysis.catalog()?.configs_if_any()? } else { None };
        let columns = Columns::new(profile, configs);
        let mut all = configs.map_or(Ok(Vec::new()), |configs| metrics(analysis, configs, &columns))?;
        all.extend(counters(profile));
        let (quantities, formulas): (Vec<_>, Vec<_>) = all.into_iter().unzip();

        let kernels = Kernels::new(profile, selected, DeviceKey::ProcessAndGpu);
        let (imputation, chosen) = (kernels.imputation(0), kernels.selected());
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
        let (summaries, grouped): (Vec<_>, Vec<_>) =
            parallel::map(analysis.options.parallelism.threads, &chosen, summarize).into_iter().unzip();
        Ok(Self {
            info: RunInfo::of(analysis, kernels.devices(chosen.into_iter().zip(&grouped)))?,
            lacks_metrics: has_counters && configs.is_none(),
            quantities,
            kernels: summaries,
            operators: profile.time_by_operator(selected),
            step: profile.steps().into_iter().map(|(_, steps)| median_step(steps)).max_by(|a, b| a.ns.total_cmp(&b.ns)),
        })
    }
}

/// The step of median time, or the mean of the two in the middle.
fn median_step(steps: &[Step]) -> Step {
    let mut sorted = steps.to_vec();
    sorted.sort_by(|a, b| a.ns.total_cmp(&b.ns));
    let (low, high) = (sorted[(steps.len() - 1) / 2], sorted[steps.len() / 2]);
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

/// Without channels, and without those that only repeat a launch column.
fn metrics(analysis: &Analysis, configs: &Configs, columns: &Columns) -> Result<Vec<(Quantity, Formula)>> {
    let (scope, mut found) = (analysis.scope(Some(configs))?, Vec::new());
    for metric in configs.definitions.metrics.iter().filter(|metric| metric.channel.is_none()) {
        let Some(formula) = metric.main_formula() else { continue };
        let formula = metric.expand(formula, &scope)?;
        let has_inputs = formula.nodes.iter().filter_map(|node| columns.find(node)).all(|(column, _)| column.is_some());
        if has_inputs && formula.reads_counters() {
            let (name, unit) = (metric.name.clone(), metric.unit().to_owned());
            found.push((
                Quantity { name, metric: Some((metric.table.clone(), metric.id)), unit, kind: formula.kind() },
                formula,
            ));
        }
    }
    Ok(found)
}

fn counters(profile: &Profile) -> impl Iterator<Item = (Quantity, Formula)> {
    profile.counters().filter(|(_, name)| split_channel(name).1.is_none() && !is_accumulator(name)).map(|(_, name)| {
        let formula = Formula { nodes: vec![Node::Name(name.to_owned())] };
        (Quantity { name: name.to_owned(), metric: None, unit: String::new(), kind: formula.kind() }, formula)
    })
}

fn distinct(profile: &Profile, grouped: &Grouped, column: Option<Field>) -> Vec<u64> {
    let value = |&each: &DispatchId| {
        column.map_or_else(|| workgroups(profile.fields(each)), |field| profile.field(each, field))
    };
    let mut values: Vec<u64> = grouped.members.members().iter().filter_map(value).collect();
    values.sort_unstable();
    let mut runs: Vec<&[u64]> = values.chunk_by(u64::eq).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.iter().map(|run| run[0]).collect()
}
