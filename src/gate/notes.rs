//! What holds for a comparison as a whole, such as the kernels and runs that it leaves out.

use crate::compare::align::pair_by_rank;
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Detail, Each, Row};
use crate::gate::rules::Rules;
use crate::gate::trial::Trial;
use crate::gpu::spec::Spec;
use crate::profile::store::launch::Field;
use crate::util::collections::HashSet;
use crate::util::wording::{count, percent};

/// `trial` stands for the new build. `given` and `counted` are numbers of runs.
pub fn notes(
    rules: &Rules,
    is_default: bool,
    trial: &Trial,
    given: Sides<usize>,
    counted: Sides<usize>,
) -> Vec<String> {
    let new = &trial.new.run;
    let mut notes = Vec::from_iter(on_collectives(rules, new));
    if given.both().any(|runs| runs > 1) {
        notes.push(on_repeats(given, counted));
    }
    let Some(old) = trial.typical() else { return notes };
    let runs = Sides { old, new };
    let is_suite = rules.are_a_suite();
    if !is_suite && !old.table().rows.is_empty() {
        notes.extend(on_idle_devices(trial));
    }
    notes.extend(on_other_steps(runs));
    if is_default && !is_suite {
        notes.extend(left_out_rules(rules, trial, old));
    }
    notes.extend(old.notes.iter().cloned());
    let versions = runs.map(|run| run.gpu.text(Spec::RocmVersion));
    if let Some(Sides { old, new }) = versions.complete().filter(|versions| versions.old != versions.new) {
        notes.push(format!("ROCm is {new} here, and {old} in the baseline."));
    }
    notes
}

fn share_of_time(run: &Run, is_counted: impl Fn(&Row) -> bool) -> String {
    percent(100.0 * run.work_of(is_counted).ns / run.work_of(|_| true).ns)
}

fn on_collectives(rules: &Rules, run: &Run) -> Option<String> {
    let collective = run.table().rows.iter().find(|row| row.kernel.is_collective() && row.times.sum > 0.0)?;
    let selectors = || rules.list.iter().filter(|rule| rule.each() != Each::Step).map(|rule| &rule.selector);
    let is_left_out = selectors().any(|selector| selector.exclude.is_some())
        && !selectors().any(|selector| selector.covers(&collective.kernel));
    let share = share_of_time(run, |row| row.kernel.is_collective());
    is_left_out.then(|| format!("Collectives are left out. They have {share} of the GPU time."))
}

fn on_idle_devices(trial: &Trial) -> Option<String> {
    let run = &trial.new.run;
    let is_idle = |row: &Row| !trial.is_busy[row.device];
    let idle: HashSet<usize> = run.table().rows.iter().filter(|row| is_idle(row)).map(|row| row.device).collect();
    if idle.is_empty() {
        return None;
    }
    let devices = count(idle.len(), "device");
    let share = share_of_time(run, is_idle);
    Some(format!("Not compared: {devices} with under 1% of the busiest one's time, and {share} of all."))
}

fn on_other_steps(runs: Sides<&Run>) -> Option<String> {
    let steps = CommonSteps::of(&[runs.old], runs.new, pair_by_rank(runs.both()))?;
    let shares = runs.map(|run| steps.share_left_out(run));
    if shares.both().all(|share| share == 0.0) {
        return None;
    }
    let Sides { old, new } = shares.map(|share| percent(100.0 * share));
    Some(format!(
        "Not compared: kinds of step that only one side has, with {new} of the time here and {old} in the baseline."
    ))
}

/// The default rules that the baseline cannot answer.
fn left_out_rules(rules: &Rules, trial: &Trial, old: &Run) -> Vec<String> {
    let mut notes = Vec::new();
    let lacks = |each| rules.list.iter().all(|rule| rule.each() != each);
    if lacks(Each::Shape) && old.table().detail != Detail::Full {
        let words = "The baseline is too old for the rule on each size of a kernel, so that rule is left out.";
        notes.push(format!("{words} Store the baseline again."));
    }
    if lacks(Each::Step) && trial.new.is_timeline && old.notes.is_empty() {
        let which = if trial.new.run.has_steps() { "baseline" } else { "trace" };
        notes.push(format!("The {which} has no steps, so idle time was not judged."));
    }
    let scratch = Field::Scratch.name();
    let values = trial.new.run.table().column(scratch).into_iter().flat_map(|column| column.values.iter().flatten());
    if rules.list.iter().all(|rule| rule.quantity.0 != scratch)
        && values.into_iter().any(|values| values.summary.count > 0)
    {
        notes.push("The baseline has no scratch sizes, so that rule is left out.".into());
    }
    notes
}

fn on_repeats(given: Sides<usize>, counted: Sides<usize>) -> String {
    let of = |runs, how, noun| if runs > 1 { format!("the {how} of {runs} {noun}s") } else { count(runs, noun) };
    let mut note = format!("Judged on {}", of(counted.new, "best", "new run"));
    if counted.old > 0 {
        note += &format!(" and {}", of(counted.old, "median", "baseline run"));
    }
    let Sides { old, new } = given.zip(counted).map(|(given, counted)| given - counted);
    if old + new > 0 {
        note += &format!(". Left out as incomplete or unlike the others: {new} new, {old} of the baseline");
    }
    note + "."
}
