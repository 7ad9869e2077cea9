//! Evaluates the rules' formulas over a workload, kernel by kernel.

use super::rules::{Rule, Rules};
use super::snapshot::{Measured, Snapshot};
use super::subject::{Subject, Subjects};
use super::warning::GateWarning;
use crate::analysis::Analysis;
use crate::analysis::columns::Columns;
use crate::analysis::configs::verify_unused_configs;
use crate::analysis::machine::Machine;
use crate::analysis::summary::Summary;
use crate::config::variables::Variables;
use crate::profile::Profile;
use crate::profile::ids::DispatchId;
use crate::profile::kernel_name::base_name;
use crate::profile::multiplex::Fill;
use crate::support::collections::{HashMap, IndexSet};
use crate::support::error::Result;
use crate::support::partition::Partition;

/// The statistics that `rules` ask for, over the `selected` dispatches, which are in order.
pub fn measure(analysis: &Analysis, rules: &Rules, selected: &[DispatchId]) -> Result<Snapshot> {
    let (profile, gpu) = (&analysis.profile, analysis.gpu()?);
    analysis.require_counters()?;
    // Formulas of counters alone can be judged without configs, and so without knowing the GPU.
    let configs = if rules.use_metrics() || rules.use_variables() && gpu.arch().is_some() {
        Some(analysis.configs()?)
    } else {
        verify_unused_configs(analysis.options, analysis.observer)?;
        None
    };
    let standard = Variables::standard(analysis.options.normal_unit, false);
    let variables = configs.map_or(&standard, |configs| &configs.definitions.variables);
    let metrics = configs.map_or(&[][..], |configs| &configs.definitions.metrics);
    let subjects = Subjects::resolve(rules, metrics, &analysis.scope(variables)?)?;
    let columns = configs.map_or_else(|| Columns::new(profile), |configs| configs.columns(profile));

    let kernels = by_base_name(profile);
    let is_selected = |dispatch: &DispatchId| selected.binary_search(dispatch).is_ok();
    let mut fills = HashMap::default();
    let mut measure_rule = |(rule, subject): (&Rule, &Subject)| {
        let after_warm_up = |launches: &[DispatchId]| launches[rule.skip.min(launches.len())..].to_vec();
        // Warm-ups go before gaps are filled, or their values would reach later dispatches.
        let fill = fills.entry(rule.skip).or_insert_with(|| Fill::new(profile, kernels.iter().flat_map(after_warm_up)));
        let summarize = |launches: &[DispatchId]| {
            let name = profile.kernel_name(launches[0]);
            ((rule.covers(name) || rule.was_named(name)) && launches.iter().any(is_selected)).then(|| {
                let judged: Vec<DispatchId> = after_warm_up(launches).into_iter().filter(is_selected).collect();
                (name.to_owned(), Summary::of(&subject.formula, &columns, fill, &judged, rule.skip))
            })
        };
        Measured {
            formula: subject.printed.clone(),
            kernel: rule.kernel.as_ref().map(ToString::to_string),
            kernels: kernels.iter().filter_map(summarize).collect(),
            skip: rule.skip,
            subject: rule.subject_with_column(),
        }
    };
    Ok(Snapshot {
        machine: Machine::of(gpu),
        rules: rules.list.iter().zip(&subjects.0).map(&mut measure_rule).collect(),
    })
}

fn by_base_name(profile: &Profile) -> Partition<DispatchId> {
    let mut names = IndexSet::default();
    let numbers = profile.by_setup(|dispatch| names.insert_full(base_name(profile.kernel_name(dispatch))).0);
    Partition::by_number(names.len(), profile.all().map(|dispatch| (*numbers.get(dispatch), dispatch)))
}

/// A baseline workload is turned into what `pmcdump baseline` would store, so both give the same verdicts.
pub fn measure_baseline(analysis: &Analysis, rules: &Rules, current: &Machine) -> Result<Snapshot> {
    let machine = Machine::of(analysis.gpu()?);
    if machine.difference(current).is_some() {
        // The rules' metrics may not even exist for that GPU.
        return Ok(Snapshot { machine, rules: Vec::new() });
    }
    measure(analysis, rules, &analysis.options.filter.admitted(&analysis.profile))
}

/// What `check` will not be able to judge against this snapshot.
pub fn doubts(rules: &Rules, snapshot: &Snapshot) -> Vec<GateWarning> {
    let doubt = |(rule, measured): (&Rule, &Measured)| {
        let mut problems = measured.kernels.values().filter_map(|summary| summary.statistics.as_ref().err());
        if measured.kernels.is_empty() {
            return Some(GateWarning::MatchesNoKernel { rule: rule.label() });
        }
        let first = problems.next()?.clone();
        Some(GateWarning::NoValue { rule: rule.label(), kernels: 1 + problems.count(), first })
    };
    rules.list.iter().zip(&snapshot.rules).filter_map(doubt).collect()
}
