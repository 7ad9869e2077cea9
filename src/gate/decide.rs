//! Judges one new run by one rule.

use std::sync::Arc;

use crate::compare::align::Alignment;
use crate::compare::change::MIN_SHARE;
use crate::compare::mismatch::Mismatch;
use crate::compare::select::{Selection, Subject, View};
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Detail, Each, Patterns};
use crate::compare::values::Statistic;
use crate::formula::quantity::Kind;
use crate::gate::bounds::{Own, judge_own, lacking_values};
use crate::gate::cases::{CasePairing, judge_case, pair_cases};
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
use crate::util::wording::percent;

/// The kernels that `skip` leaves without dispatches are waived while they have less of the time than this together.
const MAX_SKIPPED_SHARE: f64 = 0.05;

/// What one run says to one rule.
pub struct Answer {
    pub results: Vec<RuleResult>,
    pub standing: Standing,
    /// Those that matter to the rule.
    pub mismatches: Vec<Mismatch>,
    /// What the rule leaves out, for the notes of the whole report.
    pub notes: Vec<String>,
}

/// `None` if the rule is not for this run's GPU.
pub fn decide(trial: &Trial, rule: &Arc<Rule>, allows_less_work: bool) -> Option<Answer> {
    let run = &trial.new.run;
    if !rule.is_for(&run.gpu) {
        return None;
    }
    let table = run.tables.iter().find(|table| table.skip == rule.skip)?;
    let plan = trial.new.plan(rule)?;
    let baselines = trial.baselines(&plan);
    let old = baselines.as_deref().unwrap_or_default();
    let plan = &Arc::new(fitted_to(plan, old));

    let old_runs = Vec::from_iter(old.iter().map(|found| found.old.run));
    let steps = match rule.each() {
        Each::Step | Each::StepKind | Each::Shape => CommonSteps::with_any(&old_runs, run, trial.is_by_rank),
        _ => CommonSteps::of(&old_runs, run, trial.is_by_rank),
    };
    let mut view = View { keeps_kinds: steps.is_some(), ..plan.view(run, table) };
    if let Some(typical) = old.first() {
        view.has_named_cases = typical.view.has_named_cases;
    }
    let own = view.select(&rule.selector);
    let mismatches = trial.mismatches_for(plan, old.first(), view, steps.as_ref());
    let (doubts, standing) = trial.doubts(plan, view, &mismatches, allows_less_work);
    let obstacle = match &baselines {
        _ if !rule.limits.need_baseline() => None,
        Ok(old) => trial.obstacle(plan, &old[0]),
        Err(reason) => Some(reason.clone()),
    };

    let mut notes = Vec::new();
    let is_compared = rule.limits.need_baseline() && obstacle.is_none();
    let compared = is_compared.then(|| compare(trial, plan, old, &own, steps.as_ref(), allows_less_work, &mut notes));
    let mut results = with_own_values(trial, plan, &own, old.first(), compared);
    for result in results.iter_mut().filter(|result| !result.has_reason(ReasonKind::NoValues)) {
        result.reasons.extend(obstacle.clone());
    }
    if !rule.limits.need_baseline() {
        results = waive_small(results);
    }
    results.extend(skipped(trial, plan, &own));

    // A rule that judged nothing must say so, or it would pass in silence.
    let without_subject = |reason| RuleResult::new(plan, Subject::NoKernel).with_reasons([reason]);
    let names_what_is_gone =
        results.iter().any(|result| result.subject.kernel().is_some() || rule.each() == Each::Case);
    let has_only_new_cases = is_compared
        && rule.each() == Each::Case
        && results.iter().all(|result| result.devices.is_empty() && result.reasons.is_empty());
    if own.groups.is_empty() && !names_what_is_gone {
        results = vec![without_subject(why_no_kernel(rule))];
    } else if results.is_empty() && is_compared && rule.each() == Each::Shape {
        let fact = format!("No kernel ran {MIN_DISPATCHES} times at one size on both sides");
        notes.push(format!("{fact}, so \"{}\" has nothing to judge.", rule.label()));
        // The dispatches may be so few only because the run lacks the others.
        if standing == Standing::Doubtful {
            results.push(RuleResult::new(plan, Subject::NoKernel));
        }
    } else if results.is_empty() || has_only_new_cases {
        let nothing = Reason::no_values(format!("no {} of the baseline was judged", rule.each().noun()));
        results.push(without_subject(obstacle.unwrap_or(nothing)));
    }
    let results = results.into_iter().map(|result| result.with_reasons(doubts.iter().cloned())).collect();
    Some(Answer { results, standing, mismatches, notes })
}

/// The oldest baselines have only a kernel's statistics, which give no capped mean of a rate. So its median is judged,
/// which a one-off does not move either.
fn fitted_to(mut plan: RulePlan, old: &[Found]) -> RulePlan {
    let has_only_statistics = old.iter().any(|found| found.view.detail == Detail::Whole);
    if has_only_statistics && plan.method.kind == Kind::Timed && plan.rule.each() == Each::Kernel {
        plan.method.statistic.get_or_insert(Statistic::Median);
    }
    plan
}

/// Gives each subject of the new run its size and its value, and judges its bounds. `compared` has the results of the
/// tolerances, if they could be judged.
fn with_own_values(
    trial: &Trial,
    plan: &Arc<RulePlan>,
    own: &Selection,
    typical: Option<&Found>,
    compared: Option<Vec<RuleResult>>,
) -> Vec<RuleResult> {
    let rule = &plan.rule;
    let has_all_subjects = rule.has_bounds() || compared.is_none() && rule.each() != Each::Shape;
    let mut compared =
        IndexMap::from_iter(compared.into_iter().flatten().map(|result| (result.subject.clone(), result)));
    // A bound needs no baseline, but its report shows one that is there.
    let shown = match typical {
        Some(found) if !rule.limits.need_baseline() => Some((found.old, found.view.select(&rule.selector))),
        _ => None,
    };
    let mut results = Vec::new();
    for (subject, group) in &own.groups {
        let result = match compared.swap_remove(subject) {
            Some(result) => result,
            None if has_all_subjects => RuleResult::new(plan, subject.clone()),
            None => continue,
        };
        let before = shown.as_ref().and_then(|(old, selection)| {
            let group = selection.groups.get(subject)?;
            Some(Own { run: old.run, group, source: plan.source(selection), is_busy: &old.is_busy })
        });
        let now = Own { run: &trial.new.run, group, source: plan.source(own), is_busy: &trial.is_busy };
        let result = judge_own(result, now, before, trial.position);
        results.push(judge_equals(result, trial.new.agreements.get(&(rule.position, subject.clone()))));
    }
    // What is left is about several subjects, or about one that only the baseline has.
    let mut others = Vec::from_iter(compared.into_values());
    others.order_by(|a, b| a.subject.cmp(&b.subject));
    results.extend(others);
    results
}

/// The results of the tolerances. `own` is the new run as it is, and `baselines` has each old run's table.
fn compare(
    trial: &Trial,
    plan: &Arc<RulePlan>,
    baselines: &[Found],
    own: &Selection,
    steps: Option<&CommonSteps>,
    allows_missing_cases: bool,
    notes: &mut Vec<String>,
) -> Vec<RuleResult> {
    let rule = &plan.rule;
    let renaming = renaming(rule, baselines[0].view, own.view);
    let renamed = Vec::from_iter(renaming.clone().ok().flatten());
    let detail = baselines.iter().map(|found| found.view.detail).max().unwrap_or(Detail::Full);
    let common = View { detail, steps, ..own.view };
    let mut old = Vec::new();
    for View { run, table, medians, .. } in baselines.iter().map(|found| found.view) {
        old.push(View { run, table, medians, renamed: &renamed, ..common }.select(&rule.selector));
    }
    let mut new = common.select(&rule.selector);
    let cases = (rule.each() == Each::Case).then(|| pair_cases(&mut old, &mut new));
    notes.extend(cases.as_ref().and_then(CasePairing::note));

    let is_busy = baselines.iter().map(|found| &found.old.is_busy[..]).chain([&trial.is_busy[..]]);
    let runs = old.iter().chain([&new]).zip(is_busy);
    let runs = runs.map(|(selection, is_busy)| (selection, plan.source(selection).column, is_busy));
    let alignment = Alignment::new(runs.collect(), rule.each(), trial.is_by_rank);
    let tolerances = Tolerances::new(plan, &alignment, trial, baselines);

    // A subject that only the new run has counts as added, unless the baseline may just not know of it.
    let why_not_added = match (&renaming, &trial.other_filters) {
        (Err(reason), _) => Some(reason.clone()),
        (_, Some(words)) => Some(with_other_filters(words)),
        _ if baselines.iter().all(|found| found.is_complete) => None,
        _ => Some(
            Reason::no_values("the baseline was stored for other patterns, and lacks this kernel")
                .advising(WRITE_AGAIN),
        ),
    };
    // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
    let lacks_its_partner = renaming.is_err() && new.groups.len() == 1;
    let mut results = Vec::new();
    let mut comparable = Vec::new();
    for subject in alignment.subjects() {
        let Some(group) = new.groups.get(subject) else {
            comparable.push(subject);
            continue;
        };
        if rule.each() == Each::Shape && group.dispatches() < MIN_DISPATCHES {
            continue;
        }
        let unjudged = |reason: Option<Reason>| RuleResult::new(plan, subject.clone()).with_reasons(reason);
        if let Some(lack) = lacking_in(plan, &new, subject) {
            // If the run as it is lacks the values too, its bounds say so.
            results.push(unjudged(lacking_in(plan, own, subject).is_none().then_some(lack)));
            continue;
        }
        let is_added = old.iter().all(|run| !run.groups.contains_key(subject));
        let reason = if is_added || lacks_its_partner {
            why_not_added.clone()
        } else {
            lacking_in_baseline(plan, &old, subject)
        };
        match reason {
            Some(_) => results.push(unjudged(reason)),
            None => comparable.push(subject),
        }
    }
    match &cases {
        Some(cases) => results.extend(
            comparable.into_iter().filter_map(|case| judge_case(&tolerances, cases, case, allows_missing_cases)),
        ),
        None => results.extend(tolerances.judge(comparable.into_iter())),
    }
    // What other filters let in or left out was neither added nor removed.
    results.retain(|result| result.subject != Subject::Unmatched || trial.other_filters.is_none());
    results
}

fn lacking_in(plan: &RulePlan, run: &Selection, subject: &Subject) -> Option<Reason> {
    lacking_values(&plan.rule, plan.method, run.groups.get(subject)?, plan.source(run))
}

/// `None` if one of the runs has enough values.
fn lacking_in_baseline(plan: &RulePlan, runs: &[Selection], subject: &Subject) -> Option<Reason> {
    let with_subject = runs.iter().filter(|run| run.groups.contains_key(subject));
    let lacks: Vec<Reason> = with_subject.map(|run| lacking_in(plan, run, subject)).collect::<Option<_>>()?;
    Some(Reason::no_values(format!("in the baseline, {}", lacks.first()?.fact)))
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
        let Some(share) = result.total_ns.map(|ns| ns / total) else { return result };
        let [Reason { kind: ReasonKind::Bound, fact, .. }] = &result.reasons[..] else { return result };
        if !result.rule.min_share.is_some_and(|min_share| share < min_share) {
            return result;
        }
        let words = format!("waived: {fact}, but has {} of the time", percent(100.0 * share));
        RuleResult { reasons: Vec::new(), ..result }.with_notes([Note::new(NoteKind::Waiver, words)])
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
