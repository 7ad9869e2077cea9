//! What changed between two versions of configs, in words and as JSON.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::compare::pairing::Sides;
use crate::config_diff::{Edit, EditKind};
use crate::render::document::{Document, Fact, LongNames, Section};
use crate::render::heading::Heading;
use crate::util::collections::group_by;
use crate::util::collections::order::Order;
use crate::util::escape::shorten;
use crate::util::wording::{compact, count, list_inline, relative_change};

const SHOWN_METRICS: usize = 20;
const SHOWN_RUNS: usize = 10;
/// Of a formula: what is shown in all, and before the first difference.
const SHOWN_CHARS: usize = 150;
const CONTEXT_CHARS: usize = 30;

pub fn document(archs: &[String], edits: &[Edit], shows_all: bool) -> Document<'static> {
    // Architectures that changed alike share a section.
    let by_metric =
        group_by(edits, |edit| (&edit.arch, &edit.table, &edit.metric, edit.ids.map(|id| id.map(|id| id.0))));
    let (renumbered, mut changed): (Vec<_>, Vec<_>) =
        by_metric.values().partition(|edits| edits.iter().all(|edit| edit.kind == EditKind::Renumbered));
    // With a workload, the formulas stay in the order of how much their values moved.
    changed.order_by_key(|edits| (edits[0].kind != EditKind::Removed, edits[0].kind != EditKind::Added));
    let sections = changed.iter().map(|edits| (edits[0].arch.as_str(), section(edits, shows_all)));
    let alike =
        group_by(sections, |(_, section)| (section.subject.clone(), section.facts.clone(), section.rows.clone()));
    let merge = |mut same: Vec<(&str, Section)>| {
        let archs = list_inline(same.iter().map(|(arch, _)| arch));
        let (_, mut section) = same.swap_remove(0);
        section.facts.push(Fact::Words(archs));
        section
    };
    let hidden = if shows_all { 0 } else { alike.len().saturating_sub(SHOWN_METRICS) };
    let sections = alike.into_values().map(merge).take(if shows_all { usize::MAX } else { SHOWN_METRICS }).collect();
    let kinds = [EditKind::Removed, EditKind::Added, EditKind::Formula, EditKind::Unit, EditKind::Renumbered];
    let kinds = kinds.map(|kind| (edits.iter().filter(|edit| edit.kind == kind).count(), kind));
    let kinds = kinds.iter().filter(|(edits, _)| *edits > 0).map(|(edits, kind)| format!("{edits} {kind}"));
    let summary = match edits.len() {
        0 => format!("No change in {}", list_inline(archs)),
        all => format!(
            "{} in {}: {}",
            count(all, "change"),
            list_inline(edits.iter().map(|edit| &edit.arch).collect::<BTreeSet<_>>()),
            list_inline(kinds)
        ),
    };
    let mut closing = renumbered_runs(renumbered.iter().map(|edits| edits[0]).collect());
    let hidden_runs = if shows_all { 0 } else { closing.len().saturating_sub(SHOWN_RUNS) };
    closing.truncate(closing.len() - hidden_runs);
    for (hidden, what) in [(hidden, "more changed metric"), (hidden_runs, "more renumbering")] {
        if hidden > 0 {
            closing.push(format!("{} under --all", count(hidden, what)));
        }
    }
    Document {
        command: "config-diff",
        summary,
        preamble: Vec::new(),
        index_titles: &["Metric", "ID", "Architectures"],
        titles: &["Kind", "Change"],
        opening: Vec::new(),
        sections,
        closing,
        names: LongNames::default(),
    }
}

/// A line for each run of neighbouring metrics that moved together, as all do after one that was removed.
fn renumbered_runs(mut edits: Vec<&Edit>) -> Vec<String> {
    let numbers = |edit: &Edit| edit.ids.map(|id| id.map_or([0; 3], |id| id.0));
    edits.order_by_key(|edit| (&edit.arch, numbers(edit)));
    let follows = |before: &&Edit, edit: &&Edit| {
        let next = numbers(before).map(|[block, table, row]| [block, table, row + 1]);
        before.arch == edit.arch && next == numbers(edit)
    };
    let in_words = |run: &[&Edit]| {
        let [first, last] = [run[0], run[run.len() - 1]].map(|edit| edit.texts.clone().map(Option::unwrap_or_default));
        let table = shorten(&run[0].table, 60);
        match run {
            [only] => format!("{} of {table}, {} -> {}", shorten(&only.metric, 60), first.old, first.new),
            _ => format!("{} metrics of {table}, {}-{} -> {}-{}", run.len(), first.old, last.old, first.new, last.new),
        }
    };
    let runs = group_by(edits.chunk_by(follows), |run| in_words(run));
    runs.iter()
        .map(|(words, runs)| format!("Renumbered in {}: {words}", list_inline(runs.iter().map(|run| &run[0].arch))))
        .collect()
}

/// The changes of one metric.
fn section(edits: &[&Edit], shows_all: bool) -> Section {
    let first = edits[0];
    let id = first.ids.new.or(first.ids.old).map(|id| id.to_string()).unwrap_or_default();
    let mut section = Section::new(shorten(&format!("{}/{}", first.table, first.metric), 200), [Fact::Words(id)]);
    let formulas: Vec<&&Edit> = edits.iter().filter(|edit| edit.kind == EditKind::Formula).collect();
    // Min, Max and their like mostly repeat the first column's change.
    let (shown, repeats) = formulas.split_at(if shows_all { formulas.len() } else { formulas.len().min(1) });
    for edit in shown.iter().copied().chain(edits.iter().filter(|edit| edit.kind != EditKind::Formula)) {
        let Sides { old, new } = edit.texts.as_ref().map(|text| text.as_deref().unwrap_or("None"));
        let lines = match edit.kind {
            EditKind::Formula => {
                vec![format!("- {}", excerpt(old, new, shows_all)), format!("+ {}", excerpt(new, old, shows_all))]
            }
            EditKind::Added => vec![excerpt(new, "", shows_all)],
            EditKind::Removed => vec![excerpt(old, "", shows_all)],
            EditKind::Unit | EditKind::Renumbered => vec![format!("{old} -> {new}")],
        };
        section.add_words(&edit.column.clone().unwrap_or_else(|| edit.kind.to_string()), lines);
        section.add_words("value", values(edit));
        for (heading, counters) in [("needs", &edit.counters_gained), ("drops", &edit.counters_lost)] {
            section.add_words(
                heading,
                (edit.kind == EditKind::Formula && !counters.is_empty()).then(|| list_inline(counters)),
            );
        }
    }
    section.add_words(
        "also",
        (!repeats.is_empty()).then(|| list_inline(repeats.iter().filter_map(|edit| edit.column.as_ref()))),
    );
    section
}

fn values(edit: &Edit) -> Option<String> {
    let Sides { old, new } = edit.values.map(|value| value.map_or("no value".into(), compact));
    match (edit.kind, edit.values.old, edit.values.new) {
        (EditKind::Formula, Some(from), Some(to)) if from != to => {
            Some(format!("{old} -> {new}  {}", relative_change((to - from) / from.abs())))
        }
        (EditKind::Formula, Some(_), Some(_)) => Some(format!("stays {new}")),
        (EditKind::Formula, Some(_), None) | (EditKind::Formula, None, Some(_)) => Some(format!("{old} -> {new}")),
        (EditKind::Added, _, Some(_)) => Some(new),
        (EditKind::Removed, Some(_), _) => Some(old),
        _ => None,
    }
}

/// A long formula from a little before where it starts to differ from `other`.
fn excerpt(formula: &str, other: &str, is_whole: bool) -> String {
    let same = formula.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    match same.checked_sub(CONTEXT_CHARS).filter(|_| formula.len().max(other.len()) > SHOWN_CHARS) {
        _ if is_whole => formula.to_owned(),
        Some(skipped) => shorten(&format!("...{}", formula.chars().skip(skipped).collect::<String>()), SHOWN_CHARS),
        None => shorten(formula, SHOWN_CHARS),
    }
}

#[derive(Serialize)]
struct Changes<'a> {
    changes: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct Change<'a> {
    kind: String,
    arch: &'a str,
    table: &'a str,
    metric: &'a str,
    column: Option<&'a str>,
    old_id: Option<String>,
    new_id: Option<String>,
    old: Option<&'a str>,
    new: Option<&'a str>,
    counters_gained: &'a [String],
    counters_lost: &'a [String],
    #[serde(flatten)]
    values: Option<ChangedValues>,
}

#[derive(Serialize)]
struct ChangedValues {
    old_value: Option<f64>,
    new_value: Option<f64>,
}

/// The values are there only with a workload.
pub fn json<'a>(edits: &'a [Edit], has_values: bool, heading: &Heading) -> String {
    let change = |edit: &'a Edit| Change {
        kind: edit.kind.to_string(),
        arch: &edit.arch,
        table: &edit.table,
        metric: &edit.metric,
        column: edit.column.as_deref(),
        old_id: edit.ids.old.map(|id| id.to_string()),
        new_id: edit.ids.new.map(|id| id.to_string()),
        old: edit.texts.old.as_deref(),
        new: edit.texts.new.as_deref(),
        counters_gained: &edit.counters_gained,
        counters_lost: &edit.counters_lost,
        values: has_values.then_some(ChangedValues { old_value: edit.values.old, new_value: edit.values.new }),
    };
    heading.json(Changes { changes: edits.iter().map(change).collect() })
}
