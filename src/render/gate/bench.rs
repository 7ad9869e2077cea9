//! The times of a run, as the list that github-action-benchmark reads for `customSmallerIsBetter`.

use serde::Serialize;

use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::gate::judge::Comparison;
use crate::gate::result::{ReasonKind, RuleResult};
use crate::profile::kernel_labels::lasting_label;
use crate::render::subject::shape_words;
use crate::util::collections::IndexMap;
use crate::util::json;

#[derive(Serialize)]
struct Time {
    name: String,
    unit: &'static str,
    value: f64,
}

/// Of the best new run, on its slowest device. An incomplete run would show as a gain, and so has no times.
pub fn render(comparison: &Comparison, is_valid: bool) -> String {
    let is_incomplete = comparison.results.iter().any(|result| result.has_reason(ReasonKind::Incomplete));
    if is_incomplete || !is_valid {
        return json::document(&[(); 0]);
    }
    let mut times = IndexMap::default();
    times.insert("Total GPU time".to_owned(), comparison.total.as_ref().and_then(|total| total.call_ns));
    for (name, ns) in comparison.results.iter().filter_map(named_time) {
        times.entry(name).or_insert(ns);
    }
    let time = |(name, ns): (String, Option<f64>)| {
        Some(Time { name, unit: "us", value: ns.filter(|ns| *ns > 0.0)?.round() / 1e3 })
    };
    json::document(&times.into_iter().filter_map(time).collect::<Vec<_>>())
}

fn named_time(result: &RuleResult) -> Option<(String, Option<f64>)> {
    let is_case = result.rule.each() == Each::Case;
    Some(match &result.subject {
        Subject::Kernel(kernel) => (lasting_label(kernel), result.call_ns),
        Subject::Shape(key) if is_case => (lasting_label(&key.kernel) + &shape_words(key), result.call_ns),
        Subject::Range(name) if is_case => (name.to_string(), result.call_ns),
        Subject::Operator(name) => (format!("Operator {name}"), result.total_ns),
        Subject::Range(name) => (format!("Range {name}"), result.total_ns),
        Subject::Step(kind) if kind.is_empty() => ("Step time".into(), result.call_ns),
        Subject::Step(kind) => (format!("Step time of {kind}"), result.call_ns),
        _ => return None,
    })
}
