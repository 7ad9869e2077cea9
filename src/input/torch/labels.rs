//! Gives the events on the GPU the operator, the ranges and the step of their launch call.

use std::mem;

use crate::input::range_path::RangeNames;
use crate::input::torch::enclosing::Enclosing;
use crate::input::torch::event::Activity;
use crate::input::torch::trace::{Call, CpuEvent, Timeline};
use crate::profile::annotations::DispatchLabels;
use crate::util::collections::{HashMap, IndexSet};

/// One for each of `timeline.on_gpu`. The texts go into `texts`.
pub fn label(timeline: &mut Timeline, texts: &mut IndexSet<String>) -> Vec<DispatchLabels> {
    let events = timeline.on_gpu.iter().enumerate();
    let mut calls: Vec<(usize, Call)> =
        events.filter_map(|(at, event)| Some((at, *timeline.call_of(event)?))).collect();
    let mut labels = vec![DispatchLabels::default(); timeline.on_gpu.len()];
    mark_early(timeline, &calls, &mut labels);

    calls.sort_by_key(|(_, call)| (call.thread, call.at));
    let mut operators = Enclosing::new(mem::take(&mut timeline.operators));
    let mut ranges = Enclosing::new(mem::take(&mut timeline.ranges));
    let mut operator_texts = HashMap::default();
    let mut range_names = RangeNames::new(&timeline.names);
    for &(at, call) in &calls {
        labels[at].operator = operators.around(call.thread, call.at).next_back().map(|operator| {
            let add = || texts.insert_full(timeline.name(operator.name).to_owned()).0 as u32;
            *operator_texts.entry(operator.name).or_insert_with(add)
        });
        labels[at].range = range_names.path(ranges.around(call.thread, call.at).map(|range| range.name), texts);
    }

    // The backward pass has a thread of its own, so a step holds for every thread.
    calls.sort_by_key(|(_, call)| call.at);
    let mut steps = Enclosing::new(timeline.steps.iter().map(|step| CpuEvent { thread: 0, ..*step }).collect());
    for &(at, call) in &calls {
        labels[at].step = steps.around(0, call.at).next_back().map(|step| step.name);
    }
    labels
}

/// Finds the events whose calls were made before the trace began.
///
/// A later event without a call is not early: the profiler may not know its kind of call, and it must still be judged.
/// Nor is one without a correlation ID, since nothing shows when it was launched.
fn mark_early(timeline: &Timeline, calls: &[(usize, Call)], labels: &mut [DispatchLabels]) {
    let start = |at: usize| Some(timeline.on_gpu[at].time?.start);
    let kernels = calls.iter().filter(|(at, _)| timeline.on_gpu[*at].activity == Activity::Kernel);
    let Some(first_start) = kernels.filter_map(|(at, _)| start(*at)).min() else { return };
    let first_call = timeline.calls.keys().min().copied().unwrap_or_default();
    for (at, event) in timeline.on_gpu.iter().enumerate() {
        if let Some(id) = event.args.correlation.filter(|id| *id > 0 && !timeline.calls.contains_key(id)) {
            labels[at].is_cut_off = id < first_call || start(at).is_some_and(|start| start < first_start);
        }
    }
}
