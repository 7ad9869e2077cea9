//! What holds for a comparison as a whole, such as the kernels and runs that it leaves out.

use crate::compare::align::pair_by_rank;
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::steps::CommonSteps;
use crate::compare::table::{Detail, Each};
use crate::gate::rules::Rules;
use crate::gate::trial::Trial;
use crate::gpu::spec::Spec;
use crate::profile::store::launch::Field;
use crate::util::collections::HashSet;
use crate::util::wording::{count, percent};

/// `runs` counts those that were given and those that counted.
pub fn notes(
    rules: &Rules,
    is_default: bool,
    trial: &Trial,
    old: Option<&Run>,
    runs: Sides<(usize, usize)>,
) -> Vec<String> {
    let new = &trial.new.run;
    let total_ns = new.work_of(|_| true).ns;
    let share = |ns: f64| percent(100.0 * ns / total_ns);
    let mut notes = Vec::new();
    let collective = new.table().rows.iter().find(|row| row.kernel.is_collective() && row.times.sum > 0.0);
    if let Some(collective) = collective {
        let on_kernels = || rules.list.iter().filter(|rule| rule.each() != Each::Step).map(|rule| &rule.selector);
        if on_kernels().any(|selector| selector.exclude.is_some())
            && !on_kernels().any(|selector| selector.covers(&collective.kernel))
        {
            let share = share(new.work_of(|row| row.kernel.is_collective()).ns);
            notes.push(format!("Collectives are left out. They have {share} of the GPU time."));
        }
    }
    if runs.both().any(|(given, _)| given > 1) {
        notes.push(on_repeats(runs));
    }
    let Some(old) = old else { return notes };

    let is_suite = rules.are_a_suite();
    let with_work: HashSet<usize> = new.table().rows.iter().map(|row| row.device).collect();
    let idle: HashSet<usize> = trial.idle_devices().filter(|device| with_work.contains(device)).collect();
    if !idle.is_empty() && !is_suite && !old.table().rows.is_empty() {
        let share = share(new.work_of(|row| idle.contains(&row.device)).ns);
        notes.push(format!(
            "Not compared: {} with under 1% of the busiest one's time, and {share} of all.",
            count(idle.len(), "device")
        ));
    }
    if let Some(steps) = CommonSteps::of(&[old], new, pair_by_rank([old, new].into_iter())) {
        let shares = Sides { old, new }.map(|run| steps.share_left_out(run));
        if shares.both().any(|share| share > 0.0) {
            let Sides { old, new } = shares.map(|share| percent(100.0 * share));
            notes.push(format!("Not compared: kinds of step that only one side has, with {new} of the time here and {old} in the baseline."));
        }
    }
    if is_default && !is_suite {
        notes.extend(left_out_rules(rules, trial, old));
    }
    notes.extend(old.notes.iter().cloned());
    let versions = Sides { old, new }.map(|run| run.gpu.text(Spec::RocmVersion));
    if let Some(Sides { old, new }) = versions.complete().filter(|versions| versions.old != versions.new) {
        notes.push(format!("ROCm is {new} here, and {old} in the baseline."));
    }
    notes
}

/// The default rules that the baseline cannot answer.
fn left_out_rules(rules: &Rules, trial: &Trial, old: &Run) -> Vec<String> {
    let mut notes = Vec::new();
    let lacks = |each| rules.list.iter().all(|rule| rule.each() != each);
    if lacks(Each::Shape) && old.table().detail != Detail::Full {
        notes.push("The baseline is too old for the rule on each size of a kernel, so that rule is left out. Store the baseline again.".into());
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

fn on_repeats(runs: Sides<(usize, usize)>) -> String {
    let used = runs.map(|(_, used)| used);
    let of = |runs, how, noun| if runs > 1 { format!("the {how} of {runs} {noun}s") } else { count(runs, noun) };
    let mut note = format!("Judged on {}", of(used.new, "best", "new run"));
    if used.old > 0 {
        note += &format!(" and {}", of(used.old, "median", "baseline run"));
    }
    let Sides { old, new } = runs.map(|(given, used)| given - used);
    if old + new > 0 {
        note += &format!(". Left out as incomplete or unlike the others: {new} new, {old} of the baseline");
    }
    note + "."
}
