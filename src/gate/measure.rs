//! Evaluates the rules' formulas over a workload, kernel by kernel.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::compare::dispatches::{DeviceKey, Grouped, Kernels};
use crate::compare::mismatch::RunInfo;
use crate::compare::summary::Summary;
use crate::eval::columns::Columns;
use crate::eval::per_dispatch::PerDispatch;
use crate::gate::equals::Agreement;
use crate::gate::rules::subject::Subject;
use crate::gate::rules::{Rule, Rules, subject};
use crate::gate::snapshot::{RuleStats, Run, TOGETHER};
use crate::gate::warning::GateWarning;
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

/// A run's dispatches by kernel, and its devices.
pub struct Measurer<'a> {
    analysis: &'a Analysis,
    kernels: Kernels<'a>,
    selected: Vec<usize>,
    /// By selected kernel, without `skip`.
    grouped: Vec<Grouped>,
    pub info: RunInfo,
}

impl<'a> Measurer<'a> {
    pub fn new(analysis: &'a Analysis, dispatches: &[DispatchId], key: DeviceKey) -> Result<Self> {
        let kernels = Kernels::new(&analysis.profile, dispatches, key);
        let selected = kernels.selected();
        let grouped = parallel::map(analysis.options.parallelism.threads, &selected, |&kernel| {
            kernels.group(&[kernel], false, 0)
        });
        let devices = kernels.devices(selected.iter().copied().zip(&grouped));
        Ok(Self { info: RunInfo::of(analysis, devices)?, analysis, kernels, selected, grouped })
    }

    /// The run without any values.
    pub fn unmeasured(self) -> Run {
        Run { info: self.info, rules: Vec::new() }
    }

    pub fn measure(self, rules: &Rules, side: Side) -> Result<Run> {
        let (analysis, kernels) = (self.analysis, &self.kernels);
        let subjects = subject::resolve(rules, analysis.catalog()?, Some(&analysis.profile))?;
        if subjects.iter().any(|subject| subject.formula.reads_counters()) {
            analysis.require_counters()?;
        }
        let columns: Vec<Columns> =
            subjects.iter().map(|subject| Columns::new(&analysis.profile, subject.configs)).collect();
        let skips: BTreeSet<usize> = rules.list.iter().map(|rule| rule.skip).collect();
        let imputations: HashMap<usize, Imputation> =
            skips.into_iter().map(|skip| (skip, kernels.imputation(skip))).collect();

        let jobs: Vec<_> = self.jobs(rules, side).into_iter().collect();
        let (selected, grouped, all_rules) = (&self.selected, &self.grouped, &rules.list);
        let summaries = parallel::map(analysis.options.parallelism.threads, &jobs, |(job, rules)| {
            let summarize = |grouped: &Grouped| {
                let of_rule = |&rule: &usize| {
                    let (subject, columns, imputation) = (&subjects[rule], &columns[rule], &imputations[&job.skip]);
                    let values = |formula| {
                        PerDispatch::of(formula, columns, columns.trusted(imputation), grouped.members.members())
                    };
                    let agreement = subject.expected.as_ref().filter(|_| side == Side::Current).map(|expected| {
                        Agreement::of(
                            &all_rules[rule],
                            values(&subject.formula),
                            values(expected),
                            expected.names().next().is_none(),
                        )
                    });
                    (Summary::of(&subject.formula, columns, imputation, grouped), agreement)
                };
                rules.iter().map(of_rule).collect::<Vec<_>>()
            };
            match selected.binary_search(&job.kernels[0]) {
                Ok(known) if !job.is_total && job.skip == 0 => summarize(&grouped[known]),
                _ => summarize(&kernels.group(&job.kernels, job.is_total, job.skip)),
            }
        });

        let described =
            rules.list.iter().zip(&subjects).map(|(rule, subject)| describe(rule, subject, &analysis.options.filter));
        let mut measured: Vec<RuleStats> = described.collect();
        for ((job, rules), summaries) in jobs.iter().zip(summaries) {
            let kernel = if job.is_total { Kernel::new(TOGETHER) } else { kernels.kernel(job.kernels[0]).clone() };
            for (&rule, (summary, agreement)) in rules.iter().zip(summaries) {
                measured[rule].agreements.extend(agreement.map(|agreement| (kernel.clone(), agreement)));
                measured[rule].kernels.insert(kernel.clone(), summary);
            }
        }
        Ok(Run { info: self.info, rules: measured })
    }

    /// The rules by the dispatches that they are about, so that those are grouped once.
    fn jobs(&self, rules: &Rules, side: Side) -> IndexMap<Job, Vec<usize>> {
        let mut jobs = IndexMap::<_, Vec<usize>>::default();
        for (index, rule) in rules.list.iter().enumerate() {
            let is_wanted = |&number: &usize| {
                let kernel = self.kernels.kernel(number);
                rule.covers(kernel) || side == Side::Baseline && rule.was_named(kernel)
            };
            let wanted: Vec<usize> = self.selected.iter().copied().filter(is_wanted).collect();
            for kernels in wanted.chunks(if rule.together { usize::MAX } else { 1 }) {
                jobs.entry(Job { kernels: kernels.to_vec(), is_total: rule.together, skip: rule.skip })
                    .or_default()
                    .push(index);
            }
        }
        jobs
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Job {
    kernels: Vec<usize>,
    is_total: bool,
    skip: usize,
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
        agreements: BTreeMap::new(),
        unit: subject.unit.clone(),
        kind: subject.formula.kind(),
        is_exact: subject.formula.is_exact(),
    }
}

/// What `check` will not be able to judge against this run.
pub fn warnings_of(rules: &Rules, run: &Run) -> Vec<Warning> {
    let doubt = |(rule, measured): (&Rule, &RuleStats)| {
        // A kernel that `skip` leaves empty may be waived, unless there is no other.
        let has_dispatches = measured.kernels.values().any(|summary| summary.dispatches > 0);
        let judged = measured.kernels.values().filter(|summary| summary.dispatches > 0 || !has_dispatches);
        let mut problems = judged.filter_map(|summary| summary.statistics.as_ref().err());
        if measured.kernels.is_empty() {
            return Some(GateWarning::MatchesNoKernel { rule: rule.label() });
        }
        let first = problems.next()?.clone();
        Some(GateWarning::NoValue { rule: rule.label(), kernels: 1 + problems.count(), first })
    };
    rules.list.iter().zip(&run.rules).filter_map(doubt).map(|warning| Warning::of(&warning)).collect()
}
