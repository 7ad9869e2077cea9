//! What changed between two workloads, without any rules.

pub mod causes;
pub mod launch;
pub mod lineup;
pub mod quantity;
pub mod renaming;
pub mod run_summary;
pub mod subject;

use std::collections::BTreeSet;

use crate::compare::align::pair_by_rank;
use crate::compare::mismatch::mismatches;
use crate::compare::pairing::Sides;
use crate::compare::select::{Selector, Subject};
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Column, Each, Text};
use crate::compare::times::MIN_TO_CAP;
use crate::diff::causes::MetricChange;
use crate::diff::lineup::{Lineup, Timed};
use crate::diff::quantity::Quantity;
use crate::diff::renaming::{Renaming, renamed};
use crate::diff::run_summary::RunSummary;
use crate::diff::subject::{Context, SubjectDiff};
use crate::gate::judge::kernel_labels;
use crate::gate::result::added_ns;
use crate::gate::rules::defaults::total_rule;
use crate::profile::annotations::Step;
use crate::profile::kernel_labels::KernelLabels;
use crate::util::collections::HashMap;
use crate::util::collections::order::Order;
use crate::util::error::Result;
use crate::util::warning::Warning;

pub const DEFAULT_THRESHOLD: f64 = 0.02;

pub struct Diff<'a> {
    pub runs: Sides<&'a RunSummary>,
    /// What its subjects are: kernels, shapes or cases.
    pub each: Each,
    pub labels: KernelLabels,
    pub threshold: f64,
    /// As the gate judges it. A suite has none.
    pub total: Timed,
    /// What the total leaves out.
    pub collectives: Timed,
    /// Those that moved with the total first, by the time that they added or saved.
    pub subjects: Vec<SubjectDiff<'a>>,
    /// By how much their time changed, most first.
    pub operators: Vec<(Text, Sides<f64>)>,
    /// The mean step of each kind that both runs have, in the same order.
    pub steps: Vec<(Text, Sides<Step>)>,
    /// Whether the new run's work was scaled, since it has other numbers of steps.
    pub is_scaled: bool,
    /// The metrics that only one of the workloads has the counters for.
    pub one_sided: usize,
    pub warnings: Vec<Warning>,
}

impl<'a> Diff<'a> {
    pub fn new(summaries: Sides<&'a RunSummary>, each: Each, renamings: &[Renaming], threshold: f64) -> Result<Self> {
        let runs = summaries.map(|summary| &summary.measured.run);
        let is_suite = each == Each::Case;
        let steps = CommonSteps::of(&[runs.old], runs.new, pair_by_rank(runs.both()));
        let renamed = if is_suite && renamings.is_empty() { Vec::new() } else { renamed(runs, renamings)? };
        // Collectives get a lineup of their own, so that they change no other kernel's share or floor.
        let any_kernel = Selector { merges_generated: true, ..Selector::default() };
        let exclude = if is_suite { None } else { total_rule(runs.old).selector.exclude.clone() };
        let of_total = Selector { exclude: exclude.clone(), ..any_kernel.clone() };
        let of_collectives = exclude.map(|pattern| Selector { kernel: Some(pattern), ..any_kernel.clone() });
        let times = |selector: &Selector, each| {
            let lineup = Lineup::new(runs, &Selector { each, ..selector.clone() }, steps.as_ref(), &[]);
            Vec::from_iter(lineup.subjects().into_iter().cloned().zip(lineup.times()))
        };
        let total_of = |selector| times(selector, Each::Together).pop().map(|(_, timed)| timed).unwrap_or_default();
        let total = if is_suite { Timed::default() } else { total_of(&of_total) };
        let collectives = of_collectives.as_ref().map(total_of).unwrap_or_default();

        let shared = shared_quantities(summaries);
        let mut subjects = Vec::new();
        for selector in [&of_total].into_iter().chain(&of_collectives) {
            let renamed = Vec::from_iter(renamed.iter().filter(|pair| selector.covers(&pair.new)).cloned());
            let lineup = Lineup::new(runs, &Selector { each, ..selector.clone() }, steps.as_ref(), &renamed);
            // The share of a collective is one of all the time.
            let is_counted = |kernel: &_| selector.kernel.is_some() || selector.covers(kernel);
            let whole_ns = runs.map(|run| match &steps {
                Some(steps) => steps.scaled_ns(run, is_counted),
                None => run.work_of(|row| is_counted(&row.kernel)).ns,
            });
            subjects.extend(compare(&lineup, &Context { runs: summaries, each, whole_ns, threshold }, &shared));
        }
        rank(&mut subjects, &total);

        let has_operators = summaries.both().all(|summary| !summary.diagnosis.operators.is_empty());
        let metrics =
            summaries.both().flat_map(|run| &run.quantities).filter(|(quantity, _)| quantity.metric.is_some()).count();
        let shared_metrics = shared.iter().filter(|(quantity, _)| quantity.metric.is_some()).count();
        let step_counts =
            runs.map(|run| BTreeSet::from_iter(run.table().steps.iter().map(|row| (&row.step, row.dispatches))));
        let mismatches = mismatches(runs).into_iter().filter(|mismatch| !is_suite || !mismatch.is_incomplete());
        Ok(Self {
            runs: summaries,
            each,
            labels: kernel_labels(summaries.both().flat_map(|summary| &summary.measured.kernels)),
            threshold,
            total,
            collectives,
            subjects,
            operators: if has_operators { operators(times(&any_kernel, Each::Operator)) } else { Vec::new() },
            steps: mean_steps(summaries, times(&any_kernel, Each::Step)),
            is_scaled: steps.is_some() && step_counts.old != step_counts.new,
            one_sided: metrics.saturating_sub(2 * shared_metrics),
            warnings: mismatches.map(|mismatch| Warning::of(&mismatch)).collect(),
        })
    }
}

/// What moved comes first, collectives last of that, and what moved with the total before what moved against it.
fn rank(subjects: &mut [SubjectDiff], total: &Timed) {
    let direction = if added_ns(total.basis.work) < 0.0 { -1.0 } else { 1.0 };
    let class = |subject: &SubjectDiff| {
        let is_against_total = subject.has_moved() && direction * subject.cost() < 0.0;
        (!subject.has_moved(), subject.kernel().is_collective(), is_against_total)
    };
    let size =
        |subject: &SubjectDiff| if subject.has_moved() { subject.cost().abs() } else { subject.percent.unwrap_or(0.0) };
    subjects.order_by(|a, b| class(a).cmp(&class(b)).then(size(b).total_cmp(&size(a))));
}

/// Those that both runs have, each with its two columns.
fn shared_quantities<'a>(runs: Sides<&'a RunSummary>) -> Vec<(&'a Quantity, Sides<&'a Column>)> {
    let key = |quantity: &'a Quantity| (quantity.metric.as_ref().map(|(table, _)| table), &quantity.name);
    let old: HashMap<_, &Column> =
        runs.old.quantities.iter().map(|(quantity, column)| (key(quantity), column)).collect();
    let shared =
        |(quantity, new): &'a (Quantity, Column)| Some((quantity, Sides { old: *old.get(&key(quantity))?, new }));
    runs.new.quantities.iter().filter_map(shared).collect()
}

fn compare<'a>(
    lineup: &Lineup,
    context: &Context<'a>,
    shared: &[(&'a Quantity, Sides<&Column>)],
) -> Vec<SubjectDiff<'a>> {
    let subjects = lineup.subjects();
    let mut metrics = Vec::from_iter(subjects.iter().map(|_| Vec::new()));
    for &(quantity, columns) in shared {
        for (of_subject, moved) in metrics.iter_mut().zip(lineup.changes(columns, quantity.kind, context.threshold)) {
            of_subject.extend(moved.map(|moved| MetricChange { quantity, moved, echoes: None }));
        }
    }
    let all = subjects.into_iter().zip(lineup.times()).zip(metrics);
    all.map(|((subject, time), metrics)| SubjectDiff::new(context, subject, lineup.groups(subject), time, metrics))
        .collect()
}

fn operators(times: Vec<(Subject, Timed)>) -> Vec<(Text, Sides<f64>)> {
    let named =
        |(subject, timed): (Subject, Timed)| (subject.lasting_name().into(), timed.values.map(|ns| ns.unwrap_or(0.0)));
    let mut operators: Vec<(Text, Sides<f64>)> = times.into_iter().map(named).collect();
    operators.order_by(|(_, a), (_, b)| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    operators
}

fn mean_steps(runs: Sides<&RunSummary>, mut times: Vec<(Subject, Timed)>) -> Vec<(Text, Sides<Step>)> {
    times.order_by(|(_, a), (_, b)| added_ns(b.basis.work).abs().total_cmp(&added_ns(a.basis.work).abs()));
    let of_kind = |(subject, timed): (Subject, Timed)| {
        let Subject::Step(kind) = subject else { return None };
        Some((kind, timed.rows.complete()?.zip(runs).map(|(row, run)| mean_step(&run.measured.steps[row]))))
    };
    times.into_iter().filter_map(of_kind).collect()
}

/// The slowest counts as the second slowest, as in the gate.
fn mean_step(steps: &[Step]) -> Step {
    let mut steps = steps.to_vec();
    steps.order_by(|a, b| b.ns.total_cmp(&a.ns));
    if steps.len() >= MIN_TO_CAP {
        steps[0] = steps[1];
    }
    let mean = |part: fn(&Step) -> f64| steps.iter().map(part).sum::<f64>() / steps.len() as f64;
    Step {
        ns: mean(|step| step.ns),
        computing: mean(|step| step.computing),
        communication: mean(|step| step.communication),
        copying: mean(|step| step.copying),
        idle: mean(|step| step.idle),
        ..steps[0]
    }
}
