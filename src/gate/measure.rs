//! Evaluates the rules' formulas over a workload, kernel by kernel.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::compare::launches::Kernels;
use crate::compare::summary::Summary;
use crate::eval::columns::Columns;
use crate::gate::rules::{Rule, Rules};
use crate::gate::snapshot::{RuleStats, Snapshot, TOGETHER};
use crate::gate::subject;
use crate::gate::subject::Subject;
use crate::gate::warning::GateWarning;
use crate::gpu::description::Gpu;
use crate::profile::filter::Filter;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::{HashMap, IndexMap};
use crate::util::error::Result;
use crate::util::parallel;
use crate::util::warning::Warning;

/// What a workload is measured as.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Current,
    /// It also has the kernels that `baseline_kernel` names.
    Baseline,
}

/// The statistics that `rules` ask for, over the `selected` dispatches.
pub fn measure(analysis: &Analysis, rules: &Rules, selected: &[DispatchId], side: Side) -> Result<Snapshot> {
    let (profile, gpu) = (&analysis.profile, analysis.gpu()?);
    let subjects = subject::resolve(rules, analysis.catalog()?, Some(profile))?;
    if subjects.iter().any(|subject| subject.formula.reads_counters()) {
        analysis.require_counters()?;
    }
    let columns: Vec<Columns> = subjects.iter().map(|subject| Columns::new(profile, subject.configs)).collect();

    let kernels = Kernels::new(profile, &analysis.options.filter, selected);
    let all: Vec<&Kernel> = kernels.all().collect();
    let skips: BTreeSet<usize> = rules.list.iter().map(|rule| rule.skip).collect();
    let imputations: HashMap<usize, Imputation> =
        skips.into_iter().map(|skip| (skip, kernels.imputation(skip))).collect();
    let jobs: Vec<_> = plan(rules, &kernels, &all, side).into_iter().collect();
    let summaries = parallel::map(analysis.options.parallelism.threads, &jobs, |((members, skip), rules)| {
        let launches = kernels.launches(members, *skip);
        rules
            .iter()
            .map(|&rule| Summary::of(&subjects[rule].formula, &columns[rule], &imputations[skip], &launches))
            .collect::<Vec<_>>()
    });

    let mut measured: Vec<RuleStats> = rules
        .list
        .iter()
        .zip(&subjects)
        .map(|(rule, subject)| describe(rule, subject, &analysis.options.filter))
        .collect();
    for (((members, _), own_rules), summaries) in jobs.iter().zip(summaries) {
        for (&rule, summary) in own_rules.iter().zip(summaries) {
            let kernel = if rules.list[rule].together { Kernel::new(TOGETHER) } else { all[members[0]].clone() };
            measured[rule].kernels.insert(kernel, summary);
        }
    }

    let invalid_reason = analysis.workload.invalid_reason.map(str::to_owned);
    Ok(Snapshot { gpu: gpu.clone(), rules: measured, invalid_reason, gpus: kernels.gpus })
}

/// The rules by the kernels and the `skip` that they are about, so that those launches are grouped once.
fn plan(rules: &Rules, kernels: &Kernels, all: &[&Kernel], side: Side) -> IndexMap<(Vec<usize>, usize), Vec<usize>> {
    let is_selected: Vec<bool> = (0..all.len()).map(|kernel| kernels.is_selected(kernel)).collect();
    let mut jobs = IndexMap::<_, Vec<usize>>::default();
    for (index, rule) in rules.list.iter().enumerate() {
        let is_wanted = |&kernel: &usize| {
            is_selected[kernel] && (rule.covers(all[kernel]) || side == Side::Baseline && rule.was_named(all[kernel]))
        };
        let wanted: Vec<usize> = (0..is_selected.len()).filter(is_wanted).collect();
        for members in wanted.chunks(if rule.together { usize::MAX } else { 1 }) {
            jobs.entry((members.to_vec(), rule.skip)).or_default().push(index);
        }
    }
    jobs
}

fn describe(rule: &Rule, subject: &Subject, filter: &Filter) -> RuleStats {
    RuleStats {
        subject: rule.subject_with_column(),
        formula: subject.printed.clone(),
        skip: rule.skip,
        kernel: rule.kernel.as_ref().map(ToString::to_string),
        exclude: rule.exclude.as_ref().map(ToString::to_string),
        together: rule.together.then(|| filter.kernels.iter().map(ToString::to_string).collect()),
        kernels: BTreeMap::new(),
        unit: subject.unit.clone(),
        is_timed: subject.formula.is_timed(),
    }
}

/// A baseline workload is turned into what `pmcdump baseline` would store, so both give the same verdicts.
pub fn measure_baseline(
    analysis: &Analysis,
    rules: &Rules,
    admitted: &[DispatchId],
    current: &Gpu,
) -> Result<Snapshot> {
    let gpu = analysis.gpu()?;
    if gpu.difference(current).is_some() {
        // The rules' metrics may not even exist for that GPU.
        return Ok(Snapshot::stored(gpu.clone(), Vec::new()));
    }
    measure(analysis, rules, admitted, Side::Baseline)
}

/// What `check` will not be able to judge against this snapshot.
pub fn warnings_of(rules: &Rules, snapshot: &Snapshot) -> Vec<Warning> {
    let doubt = |(rule, measured): (&Rule, &RuleStats)| {
        // A kernel that `skip` leaves empty may be waived, unless there is no other.
        let has_launches = measured.kernels.values().any(|summary| summary.dispatches > 0);
        let judged = measured.kernels.values().filter(|summary| summary.dispatches > 0 || !has_launches);
        let mut problems = judged.filter_map(|summary| summary.statistics.as_ref().err());
        if measured.kernels.is_empty() {
            return Some(GateWarning::MatchesNoKernel { rule: rule.label() });
        }
        let first = problems.next()?.clone();
        Some(GateWarning::NoValue { rule: rule.label(), kernels: 1 + problems.count(), first })
    };
    rules.list.iter().zip(&snapshot.rules).filter_map(doubt).map(|warning| Warning::of(&warning)).collect()
}
