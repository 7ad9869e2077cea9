//! The steps of a trace on the GPU's clock, and what the GPU did in each.

use std::collections::BTreeMap;

use crate::input::torch::event::{Activity, Interval};
use crate::input::torch::marks::step_kind;
use crate::input::torch::trace::{GpuEvent, Timeline};
use crate::profile::annotations::{DispatchLabels, Step};
use crate::profile::kernel::Kernel;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, IndexSet};

/// A step as the CPU marked it. The CPU can be many steps ahead of the GPU.
pub struct Mark {
    /// The profiler's number. A server's steps have none.
    pub number: Option<u32>,
    /// By its position among the texts.
    pub kind: u32,
    pub thread: u32,
    pub time: Interval,
}

/// In order, and none within another. A server's own marks win over those of the profiler.
pub fn marks(timeline: &Timeline, texts: &mut IndexSet<String>) -> Vec<Mark> {
    let mut kinds = HashMap::default();
    let mut marks = Vec::new();
    for range in &timeline.ranges {
        let kind = kinds
            .entry(range.name)
            .or_insert_with(|| Some(texts.insert_full(step_kind(timeline.name(range.name))?).0 as u32));
        marks.extend(kind.map(|kind| Mark { number: None, kind, thread: range.thread, time: range.time }));
    }
    if marks.is_empty() && !timeline.steps.is_empty() {
        let kind = texts.insert_full(String::new()).0 as u32;
        marks.extend(timeline.steps.iter().map(|step| Mark {
            number: Some(step.name),
            kind,
            thread: step.thread,
            time: step.time,
        }));
    }
    marks.order_by_key(|mark| (mark.time.start, std::cmp::Reverse(mark.time.end)));
    marks.dedup_by(|inner, outer| inner.time.end <= outer.time.end);
    marks
}

/// Gives each event the step that launched it, on whichever thread. Returns the steps, without a last one that the end
/// of the trace cut short.
pub fn assign(timeline: &Timeline, marks: &[Mark], labels: &mut [DispatchLabels]) -> Vec<Step> {
    let mark_at = |at: u64| {
        let last_started = marks.partition_point(|mark| mark.time.start <= at).checked_sub(1)?;
        (at <= marks[last_started].time.end).then_some(last_started)
    };
    let mut ends = Vec::from_iter(marks.iter().map(|mark| mark.time.end));
    let mut has_kernels = vec![false; marks.len()];
    let mut early_end = 0;
    let mut first_start = None;
    let is_last_cut =
        marks.len() > 1 && timeline.launches_at_end().any(|call| mark_at(call.at) == Some(marks.len() - 1));
    for (event, labels) in timeline.on_gpu.iter().zip(labels) {
        let end = event.time.filter(Interval::is_possible).map_or(0, |time| time.end);
        if labels.is_cut_off {
            early_end = early_end.max(end);
        }
        let Some(mark) = timeline.call_of(event).and_then(|call| mark_at(call.at)) else { continue };
        first_start = first_start.or(event.time.map(|time| time.start));
        ends[mark] = ends[mark].max(end);
        has_kernels[mark] |= event.activity == Activity::Kernel;
        labels.step = Some(marks[mark].number.unwrap_or(mark as u32));
        labels.step_kind = Some(marks[mark].kind);
        labels.is_cut_off = is_last_cut && mark == marks.len() - 1;
    }
    if !has_kernels.contains(&true) {
        return Vec::new();
    }
    // Without a schedule, the last `step()` opens one more step, which stays empty. Other empty steps lost their kernels.
    let whole = marks.len() - usize::from(is_last_cut || has_kernels.last() == Some(&false));
    // The first step waits for what was launched before the trace began, but no longer than until its own work starts.
    one_after_another(timeline, &marks[..whole], &ends, early_end.min(first_start.unwrap_or(0)))
}

/// A step starts with its mark, or when the step before it has ended if that is later.
fn one_after_another(timeline: &Timeline, marks: &[Mark], ends: &[u64], mut previous_end: u64) -> Vec<Step> {
    let gpu = busiest_gpu(timeline);
    let layers = layers(timeline, gpu);
    let mut steps = Vec::new();
    for (mark, &end) in marks.iter().zip(ends) {
        let start = mark.time.start.max(previous_end);
        let end = end.max(start);
        let [computing, without_copies, busy] = layers.each_ref().map(|layer| layer.until(end) - layer.until(start));
        steps.push(Step {
            gpu,
            kind: mark.kind,
            ns: (end - start) as f64,
            computing: computing as f64,
            communication: (without_copies - computing) as f64,
            copying: (busy - without_copies) as f64,
            idle: (end - start - busy) as f64,
        });
        previous_end = end;
    }
    steps
}

/// Where a process uses several GPUs, this one stands for it.
fn busiest_gpu(timeline: &Timeline) -> Option<u64> {
    let mut busy = BTreeMap::<Option<u64>, u64>::new();
    for event in timeline.on_gpu.iter().filter(|event| event.activity == Activity::Kernel) {
        let total = busy.entry(event.args.device).or_default();
        *total = total.saturating_add(event.time.filter(Interval::is_possible).map_or(0, |time| time.end - time.start));
    }
    busy.into_iter().max_by_key(|(_, ns)| *ns).and_then(|(gpu, _)| gpu)
}

/// When a GPU computed, when it computed or communicated, and when it did anything.
fn layers(timeline: &Timeline, gpu: Option<u64>) -> [Coverage; 3] {
    let kernels = timeline.on_gpu.iter().filter(|event| event.activity == Activity::Kernel);
    let gpus: IndexSet<Option<u64>> = kernels.map(|event| event.args.device).collect();
    // The device of a copy to the host can be the host.
    let is_here = |event: &&GpuEvent| event.args.device == gpu || !gpus.contains(&event.args.device);
    let mut lowest_layers = HashMap::default();
    let mut layers: [Coverage; 3] = Default::default();
    for event in timeline.on_gpu.iter().filter(is_here) {
        let Some(time) = event.time.filter(Interval::is_possible) else { continue };
        let lowest = *lowest_layers.entry(event.name).or_insert_with(|| match Kernel::new(timeline.name(event.name)) {
            kernel if event.activity == Activity::Copy || kernel.is_copy() => 2,
            kernel => usize::from(kernel.is_collective()),
        });
        layers[lowest..].iter_mut().for_each(|layer| layer.add(time));
    }
    layers
}

/// Stretches of time that do not overlap, in order. Each comes with the length of all before it.
#[derive(Default)]
struct Coverage(Vec<(Interval, u64)>);

impl Coverage {
    /// They must come in the order of their starts.
    fn add(&mut self, time: Interval) {
        match self.0.last_mut() {
            Some((last, _)) if time.start <= last.end => last.end = last.end.max(time.end),
            last => {
                let before = last.map_or(0, |(last, before)| *before + last.end - last.start);
                self.0.push((time, before));
            }
        }
    }

    /// How much of the time before a moment is covered.
    fn until(&self, moment: u64) -> u64 {
        let started = &self.0[..self.0.partition_point(|(time, _)| time.start < moment)];
        started.last().map_or(0, |(time, before)| before + time.end.min(moment) - time.start)
    }
}
