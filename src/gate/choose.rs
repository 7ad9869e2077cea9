//! Which of several runs of a build are compared. Only what a run holds decides, and never its place among them.

use std::cmp::Reverse;

use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::{MIN_CALLS, Selector, View};
use crate::compare::table::Each;
use crate::util::collections::order::Order;

/// The positions of the baseline's runs that are compared, the typical one first.
pub fn choose_baselines(runs: &[Run], new: &Run, is_suite: bool) -> Vec<usize> {
    let all = Vec::from_iter(0..runs.len());
    let valid = preferring(all, |&run| runs[run].invalid_reason.is_none());
    let filtered = preferring(valid, |&run| other_filters(&runs[run], new).is_none());
    let differs = |old: &usize, new: &usize| {
        let runs = Sides { old: &runs[*old], new: &runs[*new] };
        let is_of_recording = |mismatch: &Mismatch| !mismatch.is_incomplete();
        mismatches(runs).iter().any(|mismatch| !is_suite || is_of_recording(mismatch)) || is_suite && lacks_a_case(runs)
    };
    let mut chosen = most_alike(filtered, |&run| &runs[run], differs);
    let time = |run: usize| runs[run].work_of(|row| !row.kernel.is_collective()).ns;
    if chosen.len() > 1 {
        chosen.order_by(|&a, &b| time(a).total_cmp(&time(b)));
        let middle = (chosen.len() - 1) / 2;
        chosen[..=middle].rotate_right(1);
    }
    chosen
}

/// The largest family of items that do not differ from one of them. A tie goes to the run with more dispatches.
pub fn most_alike<'r, T: Clone>(
    items: Vec<T>,
    run_of: impl Fn(&T) -> &'r Run,
    differs: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    if items.len() < 2 {
        return items;
    }
    let mut items = items;
    items.order_by_key(|item| fullest_first(run_of(item)));
    let unlike: Vec<Vec<bool>> =
        (0..items.len()).map(|a| (0..items.len()).map(|b| a != b && differs(&items[a], &items[b])).collect()).collect();
    let family =
        |model: usize| Vec::from_iter((0..items.len()).filter(|&other| !unlike[model][other] && !unlike[other][model]));
    let largest = (0..items.len()).map(family).min_by_key(|family| Reverse(family.len()));
    largest.into_iter().flatten().map(|at| items[at].clone()).collect()
}

/// Sorts runs by what they hold.
pub fn fullest_first(run: &Run) -> impl Ord + use<> {
    let dispatches: usize =
        run.table().rows.iter().filter(|row| !row.kernel.is_collective()).map(|row| row.dispatches).sum();
    Reverse((dispatches, run.work_of(|_| true).ns as u64, run.fingerprint()))
}

/// The items that pass the test, or all if none does.
pub fn preferring<T: Clone>(items: Vec<T>, test: impl Fn(&T) -> bool) -> Vec<T> {
    let passing: Vec<T> = items.iter().filter(|item| test(item)).cloned().collect();
    if passing.is_empty() { items } else { passing }
}

/// How the filters of a stored baseline differ from those of the new run.
pub fn other_filters(old: &Run, new: &Run) -> Option<String> {
    old.filters.as_ref()?.difference(new.filters.as_ref()?)
}

fn lacks_a_case(runs: Sides<&Run>) -> bool {
    let selector = Selector { each: Each::Case, merges_generated: true, ..Selector::default() };
    let Sides { old, new } = runs.map(|run| View::of(run, run.table()).select(&selector));
    let is_case = |dispatches| old.view.has_named_cases || dispatches >= MIN_CALLS;
    old.groups.iter().any(|(subject, group)| is_case(group.dispatches()) && !new.groups.contains_key(subject))
}
