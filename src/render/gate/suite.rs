//! What a report says of a suite as a whole: its largest gains, its geometric mean, and its new cases.

use crate::compare::change::Change;
use crate::compare::table::Each;
use crate::gate::judge::Comparison;
use crate::gate::result::{NoteKind, RuleResult, Verdict};
use crate::render::subject::geometric_mean;
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;
use crate::util::wording::{count, list_first, relative_change};

const SHOWN: usize = 3;
/// A smaller gain is not worth a line.
const MIN_GAIN: f64 = 0.02;

/// Each case that was compared, with the change of its time. The first rule on that time speaks for a case.
pub fn changes(comparison: &Comparison) -> Vec<(&RuleResult, Change)> {
    let mut results = Vec::from_iter(
        comparison.results.iter().filter(|result| result.method.each == Each::Case && result.method.is_time()),
    );
    results.order_by_key(|result| result.rule.position);
    let mut seen = IndexSet::default();
    let changes = results.into_iter().filter_map(|result| Some((result, result.worst_device()?.decision.change)));
    changes.filter(|(result, _)| seen.insert(&result.subject)).collect()
}

/// As a share. `None` without cases.
pub fn mean_change(comparison: &Comparison) -> Option<f64> {
    geometric_mean(changes(comparison).into_iter().map(|(_, change)| change))
}

pub fn largest_gains(comparison: &Comparison) -> Vec<&RuleResult> {
    let mut gains = changes(comparison);
    gains.retain(|(result, change)| {
        result.verdict() == Verdict::Pass && change.is_beyond_floor() && change.relative() <= -MIN_GAIN
    });
    gains.order_by(|(_, a), (_, b)| a.relative().total_cmp(&b.relative()));
    gains.into_iter().take(SHOWN).map(|(result, _)| result).collect()
}

pub fn notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(mean) = mean_change(comparison) {
        notes.push(format!(
            "Geometric mean of {}: {}.",
            count(changes(comparison).len(), "case"),
            relative_change(mean)
        ));
    }
    for (kind, which) in [(NoteKind::Added, "New, and so not compared"), (NoteKind::Removed, "Gone")] {
        let cases =
            comparison.results.iter().filter(|result| result.method.each == Each::Case && result.note(kind).is_some());
        let names: IndexSet<String> = cases.map(|result| result.label(&comparison.labels)).collect();
        if !names.is_empty() {
            notes.push(format!("{which}: {}.", list_first(SHOWN, names)));
        }
    }
    notes
}
