//! Evaluates the rules' formulas over a workload, kernel by kernel.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::compare::devices::RunInfo;
use crate::compare::dispatches::{DeviceKey, Grouped, Kernels};
use crate::compare::summary::Summary;
use crate::eval::columns::Columns;
use crate::eval::per_dispatch::PerDispatch;
use crate::gate::equals::Agreement;
use crate::gate::rules::subject::Subject;
use crate::gate::rules::{Patterns, Rule, Rules, Target, subject};
use crate::gate::snapshot::{RuleStats, Run, TOGETHER};
use crate::gate::warning::GateWarning;
use crate::profile::annotations::{LabelKind, Step};
use crate::profile::filter::Filter;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::{HashMap, IndexMap, group_by};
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
        let threads = analysis.options.parallelism.threads;
        let kernels = Kernels::new(&analysis.profile, dispatches, key, threads);
        let selected = kernels.selected();
        let grouped = parallel::map(threads, &selected, |&kernel| kernels.group_one(kernel, 0));
        let devices = kernels.devices(selected.iter().copied().zip(&grouped));
        Ok(Self { info: RunInfo::of(analysis, devices)?, analysis, kernels, selected, grouped })
    }

    /// The run without any values.
    pub fn unmeasured(self) -> Run {
        Run { info: self.info, rules: Vec::new(), kernels: HashMap::default() }
    }

    pub fn measure(self, rules: &Rules, side: Side) -> Result<Run> {
        let analysis = self.analysis;
        let kernels = &self.kernels;
        let profile = &analysis.profile;
        let subjects = subject::resolve(rules, analysis.catalog()?, Some(&analysis.profile))?;
        if subjects.iter().any(|subject| subject.formula.reads_counters()) {
            analysis.require_counters()?;
        }
        let columns: Vec<Columns> =
            subjects.iter().map(|subject| Columns::new(&analysis.profile, subject.configs)).collect();
        let skips: BTreeSet<usize> = rules.list.iter().map(|rule| rule.skip).collect();
        let imputations: HashMap<usize, Imputation> =
            skips.into_iter().map(|skip| (skip, kernels.imputation(skip))).collect();

        let summarize = |rule: usize, grouped: &Grouped| {
            let subject = &subjects[rule];
            let columns = &columns[rule];
            let imputation = &imputations[&grouped.skip];
            let values =
                |formula| PerDispatch::of(formula, columns, columns.trusted(imputation), grouped.members.members());
            let agreement = subject.expected.as_ref().filter(|_| side == Side::Current).map(|expected| {
                let is_constant = expected.names().next().is_none();
                Agreement::of(&rules.list[rule], values(&subject.formula), values(expected), is_constant)
            });
            (Summary::of(&subject.formula, columns, imputation, grouped), agreement)
        };
        let jobs: Vec<(usize, Kernel, Job)> = rules
            .list
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| self.jobs(rule, side).into_iter().map(move |(name, job)| (index, name, job)))
            .collect();
        let ready = &self.grouped;
        let results = parallel::map(analysis.options.parallelism.threads, &jobs, |(rule, _, job)| {
            let skip = rules.list[*rule].skip;
            match job {
                Job::Kernel { position, .. } if skip == 0 => summarize(*rule, &ready[*position]),
                Job::Kernel { number, .. } => summarize(*rule, &kernels.group_one(*number, skip)),
                Job::Total(lists) => summarize(
                    *rule,
                    &kernels.group(lists.iter().map(|(number, list)| (*number, list.iter().copied())), true, skip),
                ),
                Job::Steps => {
                    let times = |steps: &[Step]| steps.iter().skip(skip).map(|step| step.ns).collect();
                    let by_device =
                        profile.steps().into_iter().map(|(dispatch, steps)| (kernels.device(dispatch), times(steps)));
                    (Summary::of_steps(by_device.collect(), skip), None)
                }
            }
        });

        let described =
            rules.list.iter().zip(&subjects).map(|(rule, subject)| describe(rule, subject, &analysis.options.filter));
        let mut measured: Vec<RuleStats> = described.collect();
        for ((rule, name, _), (summary, agreement)) in jobs.into_iter().zip(results) {
            measured[rule].agreements.extend(agreement.map(|agreement| (name.clone(), agreement)));
            measured[rule].kernels.insert(name, summary);
        }
        let operator = |(&number, grouped): (&usize, &Grouped)| {
            (kernels.kernel(number).clone(), profile.main_operator(grouped.members.members()))
        };
        let all = profile.kernels().iter().map(|kernel| (kernel.clone(), None));
        let kernels = all.chain(self.selected.iter().zip(ready).map(operator)).collect();
        Ok(Run { info: self.info, rules: measured, kernels })
    }

    /// Each with the name that its values go by.
    fn jobs(&self, rule: &Rule, side: Side) -> Vec<(Kernel, Job)> {
        let kernels = &self.kernels;
        let profile = &self.analysis.profile;
        let is_wanted = |&(_, number): &(usize, usize)| {
            rule.covers(kernels.kernel(number)) || side == Side::Baseline && rule.was_named(kernels.kernel(number))
        };
        let wanted = self.selected.iter().copied().enumerate().filter(is_wanted);
        let label = match rule.target {
            Target::Kernel => {
                return wanted
                    .map(|(position, number)| (kernels.kernel(number).clone(), Job::Kernel { position, number }))
                    .collect();
            }
            Target::Step => return Vec::from_iter(profile.has_steps().then(|| (Kernel::new(TOGETHER), Job::Steps))),
            Target::Together => None,
            Target::Operator => Some(LabelKind::Operator),
            Target::Range => Some(LabelKind::Range),
        };
        let mut totals = IndexMap::<Option<u32>, Vec<_>>::default();
        let mut admitted = HashMap::default();
        for (_, number) in wanted {
            let is_admitted = |&(each, _): &(DispatchId, bool)| {
                let labels = profile.labels(each);
                rule.operator.is_none() && rule.range.is_none()
                    || *admitted.entry((labels.operator, labels.range)).or_insert_with(|| rule.admits(profile, each))
            };
            let dispatches = kernels.dispatches(number, rule.skip).filter(is_admitted);
            for (text, list) in
                group_by(dispatches, |(each, _)| label.and_then(|kind| profile.labels(*each).text(kind)))
            {
                totals.entry(text).or_default().push((number, list));
            }
        }
        let name = |text: Option<u32>| Kernel::new(text.map_or(TOGETHER, |text| profile.label_text(text)));
        totals.into_iter().map(|(text, lists)| (name(text), Job::Total(lists))).collect()
    }
}

enum Job {
    /// `position` is among the selected kernels, and `number` among all.
    Kernel {
        position: usize,
        number: usize,
    },
    /// Each kernel's number and its dispatches, with whether they are warm-ups.
    Total(Vec<(usize, Vec<(DispatchId, bool)>)>),
    Steps,
}

fn describe(rule: &Rule, subject: &Subject, filter: &Filter) -> RuleStats {
    let patterns = [&rule.kernel, &rule.exclude, &rule.operator, &rule.range];
    let [kernel, exclude, operator, range] = patterns.map(|pattern| pattern.as_ref().map(ToString::to_string));
    RuleStats {
        subject: rule.subject_with_column(),
        formula: subject.printed.clone(),
        skip: rule.skip,
        patterns: Patterns { kernel, exclude, operator, range },
        target: rule.target,
        together: rule.is_total().then(|| filter.kernels.iter().map(ToString::to_string).collect()),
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
        let mut problems = judged.filter_map(|summary| summary.problem.as_ref());
        if measured.kernels.is_empty() {
            return Some(GateWarning::MatchesNoKernel { rule: rule.label() });
        }
        let first = problems.next()?.clone();
        Some(GateWarning::NoValue { rule: rule.label(), kernels: 1 + problems.count(), first })
    };
    rules.list.iter().zip(&run.rules).filter_map(doubt).map(|warning| Warning::of(&warning)).collect()
}
