//! Gives the events on the GPU the operator and the ranges of their launch call.

use std::mem;

use crate::input::range_path::RangeNames;
use crate::input::torch::enclosing::Enclosing;
use crate::input::torch::event::Activity;
use crate::input::torch::trace::{Call, CpuEvent, Timeline};
use crate::profile::annotations::{Annotations, DispatchLabels};
use crate::util::collections::{HashMap, HashSet, IndexSet};

/// The operators of the backward pass run inside one that starts so.
const AUTOGRAD: &str = "autograd::engine::";
const MAX_BACKWARD_THREADS: usize = 64;

/// One for each of `timeline.on_gpu`. The texts go into `annotations`.
pub fn label(timeline: &mut Timeline, step_thread: Option<u32>, annotations: &mut Annotations) -> Vec<DispatchLabels> {
    let events = timeline.on_gpu.iter().enumerate();
    let mut calls: Vec<(usize, Call)> =
        events.filter_map(|(at, event)| Some((at, *timeline.call_of(event)?))).collect();
    let mut labels = vec![DispatchLabels::default(); timeline.on_gpu.len()];
    mark_early(timeline, &calls, &mut labels);
    let main_thread = step_thread.or_else(|| calls.first().map(|(_, call)| call.thread));
    let backward = backward_threads(timeline, step_thread);

    calls.sort_by_key(|(_, call)| (call.thread, call.at));
    let texts = &mut annotations.texts;
    let mut operators = Enclosing::new(mem::take(&mut timeline.operators));
    let mut operator_texts = HashMap::default();
    for &(at, call) in &calls {
        labels[at].is_in_graph = timeline.is_graph_launch(&call);
        labels[at].operator = operators.around(call.thread, call.at).next_back().map(|operator| {
            let add = || texts.insert_full(timeline.name(operator.name).to_owned()).0 as u32;
            *operator_texts.entry(operator.name).or_insert_with(add)
        });
    }

    // The thread that called `backward()` waits for autograd's, so the work is within its ranges too.
    let of_main = timeline.ranges.iter().filter(|range| Some(range.thread) == main_thread);
    let lent = backward
        .iter()
        .filter(|thread| Some(**thread) != main_thread)
        .flat_map(|&thread| of_main.clone().map(move |range| CpuEvent { thread, ..*range }));
    let lent = Vec::from_iter(lent);
    timeline.ranges.extend(lent);
    let mut ranges = Enclosing::new(mem::take(&mut timeline.ranges));
    let mut names = RangeNames::new(&timeline.names);
    let mut entries = IndexSet::default();
    for &(at, call) in &calls {
        let innermost = ranges.around(call.thread, call.at).next_back().map(|range| (range.name, range.time.start));
        labels[at].range_entry = entries.insert_full(innermost).0 as u32;
        labels[at].range = names.path(ranges.around(call.thread, call.at).map(|range| range.name), texts);
    }
    annotations.range_entries = entries.len() as u32;
    labels
}

/// Where no operator shows which they are, all threads that launch work beside the steps count.
fn backward_threads(timeline: &Timeline, step_thread: Option<u32>) -> HashSet<u32> {
    let marked = timeline.operators.iter().filter(|operator| timeline.name(operator.name).starts_with(AUTOGRAD));
    let mut threads: HashSet<u32> = marked.map(|operator| operator.thread).collect();
    if threads.is_empty() && step_thread.is_some() {
        threads.extend(timeline.on_gpu.iter().filter_map(|event| Some(timeline.call_of(event)?.thread)));
    }
    // Each of them gets a copy of the main thread's ranges. Autograd has one thread for each GPU.
    if threads.len() > MAX_BACKWARD_THREADS { HashSet::default() } else { threads }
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
