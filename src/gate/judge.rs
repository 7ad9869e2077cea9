//! From the runs of two builds to one comparison, with a result for every rule.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::compare::mismatch::Mismatch;
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::Subject;
use crate::gate::choose::{choose_baselines, fullest_first};
use crate::gate::jury::{Jury, LessWork};
use crate::gate::measure::Measured;
use crate::gate::notes::notes;
use crate::gate::result::{NoteKind, Reason, ReasonKind, RuleResult, Verdict};
use crate::gate::rules::Rule;
use crate::gate::rules::defaults::{RuleSource, total_rule};
use crate::gate::rules::plan::RulePlan;
use crate::gate::trial::Trial;
use crate::gpu::description::Gpu;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, IndexSet};
use crate::util::error::{Error, Result};
use crate::util::wording::{count, list_inline};

/// All that the log, the JSON, JUnit, the Markdown and the page read.
pub struct Comparison {
    /// In the order of the rules.
    pub results: Vec<RuleResult>,
    /// The total GPU time as the default rule judges it, whatever the rules are. `None` for a suite.
    pub total: Option<RuleResult>,
    /// Whether every rule is on cases.
    pub is_suite: bool,
    /// What holds for the comparison as a whole.
    pub notes: Vec<String>,
    /// How many rules are for other architectures.
    pub skipped: usize,
    pub labels: KernelLabels,
    pub gpu: Gpu,
    /// The positions of the runs that counted, among those that were given. The first of each side stands for it.
    pub runs: Sides<Vec<usize>>,
    /// Between those first two.
    pub mismatches: Vec<Mismatch>,
    /// The kernels that are gone, if less work was allowed because the repeats agree on it.
    pub removed: Option<IndexSet<Kernel>>,
}

/// There must be a new run. `old` is empty without a baseline.
pub fn judge(source: &RuleSource, old: &[Run], new: &[Measured], less_work: LessWork) -> Result<Comparison> {
    require_one_gpu(new)?;
    let mut order = Vec::from_iter(0..new.len());
    order.order_by_key(|&run| (new[run].run.gpu.is_unknown(), fullest_first(&new[run].run)));
    let fullest = &new[order[0]].run;
    let chosen = choose_baselines(old, fullest, source.to_measure().are_a_suite());
    let models = if chosen.is_empty() { vec![fullest] } else { chosen.iter().map(|&run| &old[run]).collect() };
    let rules = source.rules_for(&models);

    let old_rows = old.iter().flat_map(|run| &run.tables).flat_map(|table| &table.rows);
    let old_kernels = old_rows.filter(|row| row.is_of_named_kernel()).map(|row| &row.kernel);
    let labels = kernel_labels(new.iter().flat_map(|run| &run.kernels).chain(old_kernels));
    let trials = order.iter().map(|&run| Trial::new(&new[run], run, old, &chosen, &labels));
    let jury = Jury::new(trials.collect(), less_work);

    let mut results = Vec::new();
    let mut notes_of_rules = IndexSet::default();
    let mut counted = BTreeSet::new();
    let mut removed = None::<IndexSet<Kernel>>;
    let mut for_other_gpus = Vec::new();
    for rule in &rules.list {
        let Some(vote) = jury.vote(rule) else {
            for_other_gpus.push(rule);
            continue;
        };
        results.extend(vote.results);
        notes_of_rules.extend(vote.notes);
        counted.extend(vote.trials);
        if let Some(gone) = vote.removed {
            removed.get_or_insert_default().extend(gone);
        }
    }
    // Rules are skipped only for a GPU that is known, and never all of them.
    if fullest.gpu.arch_name().is_none() || for_other_gpus.len() == rules.list.len() {
        results.extend(for_other_gpus.drain(..).map(|rule| not_for_gpu(rule, &fullest.gpu)));
    }
    // The rules on time and on scratch memory would each name every missing case.
    let mut missing = HashSet::default();
    results.retain(|result| !is_missing_case(result) || missing.insert(result.subject.clone()));

    // The run that gave the total stands for the new build.
    let total = if rules.are_a_suite() { None } else { total(&jury, models[0]) };
    let mut counted = Vec::from_iter(counted.into_iter().map(|trial| &jury.trials[trial]));
    counted.order_by_key(|trial| Some(trial.position) != total.as_ref().and_then(|total| total.basis.runs.new));
    if counted.is_empty() {
        counted.push(&jury.trials[0]);
    }
    let runs = Sides { old: chosen, new: counted.iter().map(|trial| trial.position).collect() };

    let is_default = !matches!(source, RuleSource::File(_));
    let given = Sides { old: old.len(), new: new.len() };
    let mut notes = notes(&rules, is_default, counted[0], given, runs.as_ref().map(Vec::len));
    notes.extend(notes_of_rules);
    if !for_other_gpus.is_empty() {
        notes.push(format!("Skipped: {} for other architectures.", count(for_other_gpus.len(), "rule")));
    }
    Ok(Comparison {
        results,
        total,
        is_suite: rules.are_a_suite(),
        notes,
        skipped: for_other_gpus.len(),
        gpu: fullest.gpu.clone(),
        runs,
        mismatches: counted[0].mismatches.clone(),
        removed,
        labels,
    })
}

fn total(jury: &Jury, model: &Run) -> Option<RuleResult> {
    jury.vote(&total_rule(model))?.results.into_iter().find(|result| result.subject == Subject::Together)
}

/// Generated kernels also get a label without their number.
pub fn kernel_labels<'k>(kernels: impl Iterator<Item = &'k Kernel>) -> KernelLabels {
    let known: IndexSet<&Kernel> = kernels.collect();
    let generated =
        Vec::from_iter(known.iter().filter(|kernel| kernel.is_generated()).map(|kernel| kernel.without_number()));
    KernelLabels::new(known.iter().copied().chain(&generated))
}

fn is_missing_case(result: &RuleResult) -> bool {
    let is_missing = result.has_reason(ReasonKind::MissingCase) || result.note(NoteKind::Removed).is_some();
    is_missing && result.verdict() != Verdict::Fail
}

/// The best run counts, so one from another GPU could pass for a build that fails on this one.
pub fn require_one_gpu(runs: &[Measured]) -> Result<()> {
    let mut pairs = runs.iter().flat_map(|a| runs.iter().map(move |b| (a, b)));
    let Some(difference) = pairs.find_map(|(a, b)| a.run.gpu.difference(&b.run.gpu)) else { return Ok(()) };
    let cause = format!(
        "the runs are no repeats, as they differ in their {}: {} and {}",
        difference.what, difference.old, difference.new
    );
    Err(Error::new(cause, "pass runs of one program from one kind of GPU, and judge the others on their own"))
}

fn not_for_gpu(rule: &Arc<Rule>, gpu: &Gpu) -> RuleResult {
    let wanted = list_inline(&rule.archs);
    let reason = match gpu.arch_name() {
        Some(found) => {
            Reason::no_values(format!("no rule applies to {found}")).advising(format!("this one is for {wanted}"))
        }
        None => Reason::no_values(format!("the rule is for {wanted}, and the workload does not name its GPU"))
            .advising("pass --gpu"),
    };
    RuleResult::new(&Arc::new(RulePlan::without_value(rule)), Subject::NoKernel).with_reasons([reason])
}

impl Comparison {
    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(RuleResult::verdict).min().unwrap_or(Verdict::Unjudged)
    }

    /// Whether the new runs that counted can be trusted as a whole, and so could become a baseline.
    pub fn is_trusted(&self) -> bool {
        let is_doubt = |reason: &Reason| reason.is_of_run() || reason.kind == ReasonKind::MissingCase;
        !self.results.iter().flat_map(|result| &result.reasons).any(is_doubt)
    }
}
