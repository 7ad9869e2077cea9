//! The times of a run, as the list that github-action-benchmark reads for `customSmallerIsBetter`.

use serde::Serialize;

use crate::compare::devices::RunInfo;
use crate::compare::mismatch::Mismatch;
use crate::compare::statistics::Statistic;
use crate::gate::judge::Judgement;
use crate::gate::reason::ReasonKind;
use crate::gate::result::LineScope;
use crate::profile::kernel_labels::lasting_label;
use crate::util::collections::{HashMap, IndexMap};
use crate::util::json;

#[derive(Serialize)]
struct Time {
    name: String,
    unit: &'static str,
    value: f64,
}

/// Of the fastest new run, on its slowest device. An incomplete run would show as a gain, and so has no times.
pub fn render(judgement: &Judgement) -> String {
    let total = |info: &RunInfo| info.compute_ns().into_iter().fold(0.0, f64::max);
    let runs = judgement.chosen.runs.new.iter().map(|run| &run.info);
    let info = runs.min_by(|a, b| total(a).total_cmp(&total(b))).expect("there is a new run");
    let lacks_work = |mismatch: &Mismatch| matches!(mismatch, Mismatch::LessWork(_) | Mismatch::DeviceCount(_));
    let is_incomplete = judgement.chosen.mismatches.iter().any(lacks_work)
        || judgement.results.iter().any(|line| line.has(ReasonKind::Incomplete));
    if is_incomplete || info.invalid_reason.is_some() {
        return json::document(&[(); 0]);
    }
    let mut per_dispatch = HashMap::<u64, f64>::default();
    for (kernel, work) in info.work() {
        let slowest = per_dispatch.entry(kernel).or_default();
        *slowest = slowest.max(work.ns / work.dispatches as f64);
    }
    let mut times = IndexMap::default();
    times.insert("Total GPU time".to_owned(), Some(total(info)));
    for line in &judgement.results {
        let (name, ns) = match line.scope {
            LineScope::Kernel(kernel) => (lasting_label(kernel), per_dispatch.get(&kernel.fingerprint()).copied()),
            LineScope::Operator(name) => (format!("Operator {name}"), line.total_ns()),
            LineScope::Range(name) => (format!("Range {name}"), line.total_ns()),
            LineScope::Step => {
                ("Step time".into(), line.summaries.new.and_then(|steps| steps.value(Statistic::Median)))
            }
            _ => continue,
        };
        times.entry(name).or_insert(ns);
    }
    let time = |(name, ns): (String, Option<f64>)| {
        Some(Time { name, unit: "us", value: ns.filter(|ns| *ns > 0.0)?.round() / 1e3 })
    };
    json::document(&times.into_iter().filter_map(time).collect::<Vec<_>>())
}
