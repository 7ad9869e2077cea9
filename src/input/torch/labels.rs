//! Gives the events on the GPU the operator, the ranges and the step of their launch call.

use std::mem;

use crate::input::torch::enclosing::Enclosing;
use crate::input::torch::event::Activity;
use crate::input::torch::trace::{Call, CpuEvent, GpuEvent, Trace};
use crate::profile::annotations::DispatchLabels;
use crate::util::collections::IndexSet;

/// Of deeper ranges only the innermost is named, so that a label has a bounded size.
const MAX_DEPTH: usize = 64;

/// One for each of `trace.on_gpu`. The texts go into `texts`.
pub fn label(trace: &mut Trace, texts: &mut IndexSet<String>) -> Vec<DispatchLabels> {
    let call_of = |event: &GpuEvent| trace.calls.get(&event.args.correlation?).copied();
    let mut calls: Vec<(usize, Call)> =
        trace.on_gpu.iter().enumerate().filter_map(|(at, event)| Some((at, call_of(event)?))).collect();
    let mut labels = vec![DispatchLabels::default(); trace.on_gpu.len()];
    mark_early(trace, &calls, &mut labels);

    calls.sort_by_key(|(_, call)| (call.thread, call.at));
    let [mut operators, mut ranges] =
        [&mut trace.operators, &mut trace.ranges].map(|list| Enclosing::new(mem::take(list)));
    let name = |event: &CpuEvent| trace.names[event.name as usize].as_str();
    let mut number =
        |text: &str| texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.to_owned()).0) as u32;
    for &(at, call) in &calls {
        labels[at].operator = operators.around(call.thread, call.at).next_back().map(|operator| number(name(operator)));
        let mut around = ranges.around(call.thread, call.at);
        let mut path: Vec<&str> = around.by_ref().take(MAX_DEPTH - 1).map(name).collect();
        if around.len() > 1 {
            path.push("...");
        }
        path.extend(around.next_back().map(name));
        labels[at].range = (!path.is_empty()).then(|| number(&path.join(" > ")));
    }

    // The backward pass has a thread of its own, so a step holds for every thread.
    calls.sort_by_key(|(_, call)| call.at);
    let mut steps = Enclosing::new(trace.steps.iter().map(|step| CpuEvent { thread: 0, ..*step }).collect());
    for &(at, call) in &calls {
        labels[at].step = steps.around(0, call.at).next_back().map(|step| step.name);
    }
    labels
}

/// A later event without a call is not early: the profiler may not know its kind of call, and it must still be judged.
fn mark_early(trace: &Trace, calls: &[(usize, Call)], labels: &mut [DispatchLabels]) {
    let start = |at: usize| Some(trace.on_gpu[at].time?.start);
    let first_start = calls
        .iter()
        .filter(|(at, _)| trace.on_gpu[*at].activity == Activity::Kernel)
        .filter_map(|(at, _)| start(*at))
        .min();
    let first_call = trace.calls.keys().min().filter(|_| first_start.is_some());
    for (at, event) in trace.on_gpu.iter().enumerate() {
        let is_before = start(at).zip(first_start).is_some_and(|(start, first)| start < first)
            || event.args.correlation.zip(first_call).is_some_and(|(id, first)| id > 0 && id < *first);
        labels[at].is_early = is_before;
    }
    calls.iter().for_each(|(at, _)| labels[*at].is_early = false);
}
