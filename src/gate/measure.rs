//! Measures a workload for some rules: its table, and the columns and medians that they ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::Analysis;
use crate::compare::run::Run;
use crate::compare::select::{Cell, Selector, Subject, View};
use crate::compare::table::{Column, Each, MedianKey, Medians, Patterns, Table};
use crate::compare::tabulate::{Evaluator, Tabulated, Tabulator};
use crate::eval::columns::Columns;
use crate::formula::quantity::Kind;
use crate::gate::equals::Agreement;
use crate::gate::rules::defaults::RuleSource;
use crate::gate::rules::plan::{Resolved, RulePlan, resolve};
use crate::gate::rules::{Rule, Rules};
use crate::gate::warning::GateWarning;
use crate::profile::annotations::Step;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::timing::durations;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, HashSet, group_by};
use crate::util::error::Result;
use crate::util::warning::Warning;
use crate::util::{parallel, stats};

/// A run, with what only its workload can tell and no baseline stores.
#[derive(Default)]
pub struct Measured {
    pub run: Run,
    /// By whether a rule has a formula, and by the text of its formula or metric.
    plans: HashMap<(bool, String), RulePlan>,
    /// For `equals`, by the rule's position.
    pub agreements: HashMap<(usize, Subject), Agreement>,
    /// Also those that the filters leave out, so that a kernel has one label in every report.
    pub kernels: Vec<Kernel>,
    /// The steps behind each of the table's rows of steps.
    pub steps: Vec<Vec<Step>>,
    /// Whether it is a trace of a framework, which could have had steps.
    pub is_timeline: bool,
}

impl Measured {
    /// `None` for a rule that is not for this run's GPU.
    pub fn plan(&self, rule: &Arc<Rule>) -> Option<RulePlan> {
        let resolved = self.plans.get(&(rule.formula.is_some(), rule.quantity_with_column()));
        resolved.map(|plan| plan.for_rule(rule)).or_else(|| RulePlan::of_time(rule))
    }
}

/// A workload with its table. Columns are added to it before it becomes a run.
pub struct Measurer<'a> {
    analysis: &'a Analysis,
    pub tabulator: Tabulator<'a>,
    rules: Rules,
    has_rules_file: bool,
    /// One for each `skip`, starting with 0.
    pub tables: Vec<Tabulated>,
}

impl<'a> Measurer<'a> {
    pub fn new(analysis: &'a Analysis, selected: &[DispatchId], source: &RuleSource, keeps_dots: bool) -> Result<Self> {
        let rules = source.to_measure().for_gpu(analysis.gpu()?);
        let mut tabulator = Tabulator::new(analysis, selected);
        tabulator.splits_ranges = rules.use_ranges();
        tabulator.keeps_dots = keeps_dots;
        let skips: BTreeSet<usize> = rules.list.iter().map(|rule| rule.skip).chain([0]).collect();
        let tables = skips.into_iter().map(|skip| tabulator.table(skip)).collect();
        Ok(Self { analysis, tabulator, rules, has_rules_file: matches!(source, RuleSource::File(_)), tables })
    }

    /// The run with its times alone.
    pub fn times(mut self) -> Result<Measured> {
        self.start()
    }

    fn start(&mut self) -> Result<Measured> {
        Ok(Measured {
            run: self.tabulator.run(self.analysis, &mut self.tables)?,
            kernels: self.analysis.profile.kernels().iter().cloned().collect(),
            steps: self.tables[0].steps.clone(),
            is_timeline: self.analysis.profile.is_timeline(),
            ..Measured::default()
        })
    }

    /// The run with all that the rules ask for.
    pub fn finish(mut self) -> Result<Measured> {
        let analysis = self.analysis;
        let mut measured = self.start()?;
        let resolved = resolve(&self.rules, analysis.catalog()?, Some(&analysis.profile))?;
        if resolved.iter().any(|resolved| resolved.formula.reads_counters()) {
            analysis.require_counters()?;
        }
        for (rule, resolved) in self.rules.list.iter().zip(&resolved) {
            measured.plans.insert((rule.formula.is_some(), rule.quantity_with_column()), resolved.plan.clone());
        }
        for (position, tabulated) in self.tables.iter().enumerate() {
            let skip = measured.run.tables[position].skip;
            let imputation = self.tabulator.imputation(skip);
            let rules = self.rules.list.iter().zip(&resolved).filter(|(rule, _)| rule.skip == skip);
            for alike in group_by(rules, |(_, resolved)| resolved.plan.stored_formula().to_owned()).into_values() {
                self.add_formula(&mut measured, position, tabulated, &imputation, &alike);
            }
        }
        Ok(measured)
    }

    /// `rules` have one formula.
    fn add_formula(
        &self,
        measured: &mut Measured,
        position: usize,
        tabulated: &Tabulated,
        imputation: &Imputation,
        rules: &[(&Arc<Rule>, &Resolved)],
    ) {
        let (_, resolved) = rules[0];
        let profile = &self.analysis.profile;
        let columns = Columns::new(profile, resolved.configs);
        let evaluator = Evaluator { formula: &resolved.formula, columns: &columns, imputation };
        let is_time = resolved.plan.method.kind == Kind::Duration;
        if !is_time {
            let column = self.column(&measured.run.tables[position], tabulated, &evaluator, rules);
            measured.run.tables[position].columns.push(column);
        }
        // Medians cost time and room, and the default rules ask neither for them nor for `equals`.
        if !self.has_rules_file {
            return;
        }
        let run = &measured.run;
        let view = View { keeps_kinds: run.has_steps(), ..View::of(run, &run.tables[position]) };
        let mut medians = BTreeMap::<MedianKey, Medians>::new();
        let mut seen = HashSet::default();
        for (rule, resolved) in rules {
            let median = |cells: &mut dyn Iterator<Item = &Cell>| match rule.each() {
                Each::Step => {
                    let steps = cells.flat_map(|cell| &cell.rows).flat_map(|&row| &tabulated.steps[row]);
                    stats::median(&mut Vec::from_iter(steps.map(|step| step.ns)))
                }
                _ if is_time => stats::median(&mut durations(profile, &members(tabulated, cells))),
                _ => evaluator.median(&members(tabulated, cells)),
            };
            let former =
                rule.baseline_kernel.clone().map(|pattern| Selector { kernel: Some(pattern), ..rule.selector.clone() });
            for selector in [&rule.selector].into_iter().chain(&former) {
                if seen.insert((selector.patterns(), selector.each, selector.merges_generated)) {
                    let known = medians.entry(selector.median_key(resolved.plan.stored_formula())).or_default();
                    self.add_medians(known, view, selector, &median);
                }
            }
            if let Some(expected) = &resolved.expected {
                let sides = [&resolved.formula, expected].map(|formula| Evaluator { formula, ..evaluator });
                for (subject, group) in view.select(&rule.selector).groups {
                    let [values, wanted] =
                        sides.each_ref().map(|side| side.per_dispatch(&members(tabulated, &mut group.cells())));
                    let agreement = Agreement::of(rule, values, wanted, expected.names().next().is_none());
                    measured.agreements.insert((rule.position, subject), agreement);
                }
            }
        }
        measured.run.tables[position].medians.extend(medians);
    }

    /// Has values for the kernels that any of the rules reads.
    fn column(
        &self,
        table: &Table,
        tabulated: &Tabulated,
        evaluator: &Evaluator,
        rules: &[(&Arc<Rule>, &Resolved)],
    ) -> Column {
        let is_read =
            |kernel: &Kernel| rules.iter().any(|(rule, _)| rule.selector.covers(kernel) || rule.was_named(kernel));
        let by_kernel = group_by(0..table.rows.len(), |&row| &table.rows[row].kernel);
        let kernels = Vec::from_iter(by_kernel.into_iter().filter(|(kernel, _)| is_read(kernel)).map(|(_, rows)| rows));
        let keeps_dots = self.tabulator.keeps_dots;
        let evaluated = parallel::map(self.analysis.options.parallelism.threads, &kernels, |rows| {
            let members: Partition<DispatchId> = rows.iter().map(|&row| tabulated.members.group(row)).collect();
            evaluator.values(&members, keeps_dots)
        });
        let mut values = vec![None; table.rows.len()];
        for (row, of_row) in kernels.into_iter().flatten().zip(evaluated.into_iter().flatten()) {
            values[row] = Some(of_row);
        }
        let covers: BTreeSet<Patterns> = rules.iter().map(|(rule, _)| rule.selector.patterns()).collect();
        Column {
            quantity: rules[0].0.quantity_with_column(),
            formula: rules[0].1.plan.formula.clone(),
            covers: Vec::from_iter(covers),
            values,
        }
    }

    fn add_medians(
        &self,
        known: &mut Medians,
        view: View,
        selector: &Selector,
        median: &(dyn Fn(&mut dyn Iterator<Item = &Cell>) -> f64 + Sync),
    ) {
        let groups = view.select(selector).groups;
        let groups = Vec::from_iter(groups.iter().filter(|(subject, _)| !known.contains_key(&*subject.lasting_name())));
        known.extend(parallel::map(self.analysis.options.parallelism.threads, &groups, |(subject, group)| {
            let own_device = |cell: &Cell| view.rows(selector)[cell.rows[0]].device;
            let mut medians = Vec::from_iter(
                group.parts.iter().map(|part| (Some(own_device(&part.cells[0])), median(&mut part.cells.iter()))),
            );
            medians.push((None, if let [(_, only)] = medians[..] { only } else { median(&mut group.cells()) }));
            medians.retain(|(_, median)| median.is_finite());
            (subject.lasting_name().into_owned(), medians)
        }));
    }
}

fn members(tabulated: &Tabulated, cells: &mut dyn Iterator<Item = &Cell>) -> Vec<DispatchId> {
    cells.flat_map(|cell| &cell.rows).flat_map(|&row| tabulated.members.group(row)).copied().collect()
}

/// What `check` will not be able to judge against this run.
pub fn warnings_of(rules: &Rules, measured: &Measured) -> Vec<Warning> {
    let run = &measured.run;
    let warning = |rule: &Arc<Rule>| {
        let plan = measured.plan(rule)?;
        let table = run.tables.iter().find(|table| table.skip == rule.skip)?;
        let selection = View::of(run, table).select(&rule.selector);
        if selection.groups.is_empty() {
            return Some(GateWarning::MatchesNoKernel { rule: rule.label() });
        }
        let source = plan.source(&selection);
        let blank = selection
            .groups
            .values()
            .filter(|group| group.cells().all(|cell| plan.method.summary(cell, source).count == 0));
        let mut reasons = blank.map(|group| source.why_blank(group));
        Some(GateWarning::NoValue { rule: rule.label(), first: reasons.next()?, kernels: 1 + reasons.count() })
    };
    rules.for_gpu(&run.gpu).list.iter().filter_map(warning).map(|warning| Warning::of(&warning)).collect()
}
