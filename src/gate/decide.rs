//! Judges one new run by one rule.

use std::sync::Arc;

use crate::compare::align::Alignment;
use crate::compare::change::MIN_SHARE;
use crate::compare::missing::Mismatch;
use crate::compare::select::{Selection, Subject, View};
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Detail, Each, Patterns};
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::bounds::{Own, judge_own, lacking_values};
use crate::gate::cases::{judge_case, pair_cases};
use crate::gate::equals::judge_equals;
use crate::gate::lookup::{Found, WRITE_AGAIN, renaming};
use crate::gate::result::{Note, NoteKind, Reason, ReasonKind, RuleResult};
use crate::gate::rules::Rule;
use crate::gate::rules::plan::RulePlan;
use crate::gate::tolerances::{MIN_DISPATCHES, Tolerances};
use crate::gate::trial::{Standing, Trial, with_other_filters};
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;
use crate::util::escape::quote;
use crate::util::wording::{count, percent};

/// The kernels that `skip` leaves without dispatches are waived while they have less of the time than this together.
const MAX_SKIPPED_SHARE: f64 = 0.05;

/// What one run says to one rule.
pub struct Answer {
    pub results: Vec<RuleResult>,
    pub standing: Standing,
    /// What the rule leaves out, for the notes of the whole report.
    pub notes: Vec<String>,
}

/// `None` if the rule is not for this run's GPU.
pub fn decide(trial: &Trial, rule: &Arc<Rule>) -> Option<Answer> {
    let run = &trial.new.run;
    let mut plan = trial.new.plan(rule).filter(|_| rule.is_for(&run.gpu))?;
    let table = run.tables.iter().find(|table| table.skip == rule.skip)?;
    let baselines = trial.baselines(&plan);
    let found = baselines.as_deref().unwrap_or_default();
    let old = Vec::from_iter(found.iter().map(|(at, tables)| (*at, tables[0])));
    // No capped mean of a rate can be had from a kernel's statistics alone, and a one-off does not move its median.
    if plan.method.kind == Kind::Timed
        && rule.each() == Each::Kernel
        && old.iter().any(|(_, found)| found.view.detail == Detail::Whole)
    {
        plan.method.statistic = rule.statistic.or(Some(Statistic::Median));
    }
    let plan = &Arc::new(plan);

    let steps = CommonSteps::of(&Vec::from_iter(old.iter().map(|(_, found)| found.view.run)), run, trial.is_by_rank);
    let mut view = View::of(run, table);
    view.medians = table.medians.get(&rule.selector.median_key(plan.stored_formula()));
    view.keeps_kinds = steps.is_some();
    view.has_named_cases = old.first().map_or(view.has_named_cases, |(_, found)| found.view.has_named_cases);
    let own = view.select(&rule.selector);
    let (doubts, standing) = trial.doubts(plan, found.first().map(|(_, tables)| &tables[..]), view, steps.as_ref());
    let obstacle = baselines.as_ref().err().cloned().or_else(|| trial.obstacle(plan, found));
    let obstacle = obstacle.filter(|_| rule.limits.need_baseline());

    let mut notes = Vec::new();
    let is_compared = rule.limits.need_baseline() && obstacle.is_none();
    let compared = is_compared.then(|| compare(trial, plan, &old, &own, steps.as_ref(), &mut notes));
    let mut results = with_own_values(trial, plan, &own, old.first(), compared);
    for result in results.iter_mut().filter(|result| !result.has_reason(ReasonKind::NoValues)) {
        result.reasons.extend(obstacle.clone());
    }
    if !rule.limits.need_baseline() {
        results = waive_small(results);
    }
    results.extend(skipped(trial, plan, &own));

    let without_subject = |reason| RuleResult::new(plan, Subject::NoKernel).with_reasons([reason]);
    let is_judged = |result: &RuleResult| !result.devices.is_empty() || !result.reasons.is_empty();
    if own.groups.is_empty()
        && !results.iter().any(|result| result.subject.kernel().is_some() || rule.each() == Each::Case)
    {
        results = vec![without_subject(why_no_kernel(rule))];
    } else if rule.each() == Each::Shape && results.is_empty() && is_compared {
        notes.push(format!(
            "No kernel ran {MIN_DISPATCHES} times at one size, so \"{}\" has nothing to judge.",
            rule.label()
        ));
    } else if results.is_empty() || is_compared && rule.each() == Each::Case && !results.iter().any(is_judged) {
        let nothing = Reason::no_values(format!("no {} of the baseline was judged", rule.each().noun()));
        results.push(without_subject(obstacle.unwrap_or(nothing)));
    }
    let results = results.into_iter().map(|result| result.with_reasons(doubts.iter().cloned())).collect();
    Some(Answer { results, standing, notes })
}

/// Gives each subject of the new run its size and its value, and judges its bounds. `compared` has the results of the
/// tolerances, if they could be judged.
fn with_own_values(
    trial: &Trial,
    plan: &Arc<RulePlan>,
    own: &Selection,
    typical: Option<&(usize, Found)>,
    compared: Option<Vec<RuleResult>>,
) -> Vec<RuleResult> {
    let rule = &plan.rule;
    let has_all_subjects = rule.has_bounds() || compared.is_none() && rule.each() != Each::Shape;
    let mut compared =
        IndexMap::from_iter(compared.into_iter().flatten().map(|result| (result.subject.clone(), result)));
    // A bound needs no baseline, but its report shows one that is there.
    let old = typical
        .filter(|_| !rule.limits.need_baseline())
        .map(|(at, found)| (&trial.old[*at], found.view.select(&rule.selector)));
    let mut results = Vec::new();
    for (subject, group) in &own.groups {
        let uncompared = || has_all_subjects.then(|| RuleResult::new(plan, subject.clone()));
        let Some(result) = compared.swap_remove(subject).or_else(uncompared) else { continue };
        let before = old.as_ref().and_then(|((_, run, is_busy), selection)| {
            Some(Own { run, group: selection.groups.get(subject)?, source: plan.source(selection), is_busy })
        });
        let now = Own { run: &trial.new.run, group, source: plan.source(own), is_busy: &trial.is_busy };
        let result = judge_own(result, now, before, trial.position);
        results.push(judge_equals(result, trial.new.agreements.get(&(rule.position, subject.clone()))));
    }
    let own = results.len();
    results.extend(compared.into_values());
    results[own..].order_by(|a, b| a.subject.cmp(&b.subject));
    results
}

/// The results of the tolerances. `own` is the new run as it is, and `tables` has each baseline run's.
fn compare(
    trial: &Trial,
    plan: &Arc<RulePlan>,
    tables: &[(usize, Found)],
    own: &Selection,
    steps: Option<&CommonSteps>,
    notes: &mut Vec<String>,
) -> Vec<RuleResult> {
    let rule = &plan.rule;
    let detail = tables.iter().map(|(_, found)| found.view.detail).max().unwrap_or(Detail::Full);
    let renaming = renaming(rule, tables[0].1.view, own.view);
    let renamed = Vec::from_iter(renaming.clone().ok().flatten());
    let common = View { detail, steps, ..own.view };
    let mut old = Vec::new();
    for (_, Found { view: View { run, table, medians, .. }, .. }) in tables.iter().copied() {
        old.push(View { run, table, medians, renamed: &renamed, ..common }.select(&rule.selector));
    }
    let mut new = common.select(&rule.selector);
    let cases = (rule.each() == Each::Case).then(|| pair_cases(&mut old, &mut new));
    if let Some(set_up) = cases.as_ref().map(|cases| cases.set_up).filter(|set_up| *set_up > 0) {
        notes.push(format!(
            "Not judged: {} of set-up, with fewer than 3 dispatches in the baseline.",
            count(set_up, "shape")
        ));
    }

    let is_busy = tables.iter().map(|(at, _)| &trial.old[*at].2[..]).chain([&trial.is_busy[..]]);
    let sides = old.iter().chain([&new]).zip(is_busy);
    let sides = sides.map(|(selection, is_busy)| (selection, plan.source(selection).column, is_busy));
    let alignment = Alignment::new(sides.collect(), rule.each(), trial.is_by_rank);
    let positions = Vec::from_iter(tables.iter().map(|(at, _)| trial.old[*at].0));
    let tolerances = Tolerances {
        plan,
        alignment: &alignment,
        totals: alignment.totals(),
        positions: (&positions, trial.position),
        lacks_devices: trial.mismatches.iter().any(|found| matches!(found, Mismatch::DeviceCount(..))),
        labels: trial.labels,
    };

    let lack_in = |selection: &Selection, subject: &Subject| {
        lacking_values(rule, plan.method, selection.groups.get(subject)?, plan.source(selection))
    };
    let why_not_compared = |subject: &Subject| {
        let mut with_subject = old.iter().filter(|run| run.groups.contains_key(subject)).peekable();
        let is_added = with_subject.peek().is_none();
        match (&renaming, &trial.other_filters) {
            // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
            (Err(reason), _) if is_added || new.groups.len() == 1 => Some(reason.clone()),
            (_, Some(words)) if is_added => Some(with_other_filters(words)),
            _ if is_added && tables.iter().any(|(_, found)| !found.is_complete) => Some(
                Reason::no_values("the baseline was stored for other patterns, and lacks this kernel")
                    .advising(WRITE_AGAIN),
            ),
            _ => {
                let lacks: Vec<Reason> = with_subject.map(|run| lack_in(run, subject)).collect::<Option<_>>()?;
                Some(Reason::no_values(format!("in the baseline, {}", lacks.first()?.fact)))
            }
        }
    };
    let mut results = Vec::new();
    let mut comparable = Vec::new();
    for subject in alignment.subjects() {
        let result = || RuleResult::new(plan, subject.clone());
        let Some(group) = new.groups.get(subject) else {
            comparable.push(subject);
            continue;
        };
        if rule.each() == Each::Shape && group.dispatches() < MIN_DISPATCHES {
            continue;
        } else if let Some(lack) = lack_in(&new, subject) {
            // If the run as it is lacks the values too, its bounds say so.
            results.push(result().with_reasons(lack_in(own, subject).is_none().then_some(lack)));
        } else if let Some(reason) = why_not_compared(subject) {
            results.push(result().with_reasons([reason]));
        } else {
            comparable.push(subject);
        }
    }
    if let Some(cases) = &cases {
        results.extend(
            comparable.into_iter().filter_map(|case| judge_case(&tolerances, cases, case, trial.allows_missing_cases)),
        );
    } else {
        results.extend(tolerances.judge(comparable.into_iter()));
    }
    // What other filters let in or left out was neither added nor removed.
    results.retain(|result| result.subject != Subject::Unmatched || trial.other_filters.is_none());
    results
}

/// The subjects that `skip` leaves without dispatches. A real job has small kernels that run only once, at its start.
fn skipped(trial: &Trial, plan: &Arc<RulePlan>, own: &Selection) -> Vec<RuleResult> {
    let rule = &plan.rule;
    if rule.skip == 0 || rule.each() == Each::Shape || rule.each() == Each::Case && !own.view.has_named_cases {
        return Vec::new();
    }
    let all = View { table: trial.new.run.table(), medians: None, ..own.view }.select(&rule.selector).groups;
    let ns = |subject: &Subject| all[subject].cells().map(|cell| cell.times.sum).sum::<f64>();
    let total: f64 = all.keys().map(ns).sum();
    let skipped = || all.keys().filter(|subject| !own.groups.contains_key(*subject));
    let is_small =
        |subject: &&Subject| ns(subject) / total < rule.min_share.unwrap_or(MIN_SHARE) && rule.each() != Each::Case;
    let are_few = skipped().filter(is_small).map(ns).sum::<f64>() < MAX_SKIPPED_SHARE * total;
    let result = |subject: &Subject| {
        let result = RuleResult::new(plan, subject.clone());
        if are_few && is_small(&subject) {
            let words = format!(
                "waived: `skip` leaves no dispatch of this kernel, which has {} of the time",
                percent(100.0 * ns(subject) / total)
            );
            return result.with_notes([Note::new(NoteKind::Waiver, words)]);
        }
        result.with_reasons([Reason::no_values(format!("no dispatch is left after `skip: {}`", rule.skip))])
    };
    skipped().map(result).collect()
}

/// With `min_share`, a rule that has only bounds lets its small subjects break them.
fn waive_small(results: Vec<RuleResult>) -> Vec<RuleResult> {
    let total: f64 = results.iter().filter_map(|result| result.total_ns).sum();
    let waive = |result: RuleResult| {
        let share = result.total_ns.map(|ns| ns / total).filter(|share| Some(*share) < result.rule.min_share);
        let Some((share, [Reason { kind: ReasonKind::Bound, fact, .. }])) = share.zip(Some(&result.reasons[..])) else {
            return result;
        };
        let waiver =
            Note::new(NoteKind::Waiver, format!("waived: {fact}, but has {} of the time", percent(100.0 * share)));
        RuleResult { reasons: Vec::new(), ..result }.with_notes([waiver])
    };
    results.into_iter().map(waive).collect()
}

fn why_no_kernel(rule: &Rule) -> Reason {
    if matches!(rule.each(), Each::Step | Each::StepKind) {
        return Reason::no_values("the workload has no steps")
            .advising("trace it with torch.profiler, and call `prof.step()` after each");
    }
    let Patterns { kernel, exclude, operator, range } = rule.selector.patterns();
    let conditions = [
        (kernel, "matches"),
        (operator, "has an operator that matches"),
        (range, "has a range that matches"),
        (exclude, "is left by `exclude`"),
    ];
    let conditions =
        conditions.iter().filter_map(|(pattern, how)| Some(format!(" {how} {}", quote(pattern.as_ref()?))));
    let conditions = conditions.collect::<Vec<_>>().join(" and");
    let fact = if conditions.is_empty() {
        "the run has no case of the baseline".into()
    } else {
        format!("no kernel{conditions}")
    };
    Reason::no_values(fact).advising("`pmcdump report` shows what the workload has")
}
