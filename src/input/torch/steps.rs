//! The steps of a trace, and what its GPU did in each.

use std::collections::BTreeMap;

use crate::input::torch::event::{Activity, Interval};
use crate::input::torch::trace::{CpuEvent, GpuEvent, Timeline};
use crate::profile::annotations::{DispatchLabels, Step};
use crate::profile::kernel::Kernel;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet, group_by};

/// Those that launched a kernel. Where a process uses several GPUs, the busiest stands for it.
pub fn steps(timeline: &Timeline, labels: &[DispatchLabels], kind: u32) -> Vec<Step> {
    let stepped = || {
        timeline
            .on_gpu
            .iter()
            .zip(labels)
            .filter_map(|(event, labels)| Some((labels.step?, event, event.time.filter(Interval::is_possible)?)))
    };
    let mut busy = BTreeMap::<Option<u64>, u64>::new();
    for (_, event, time) in stepped() {
        let total = busy.entry(event.args.device).or_default();
        *total = total.saturating_add(time.end - time.start);
    }
    let Some((&gpu, _)) = busy.iter().max_by_key(|(_, ns)| **ns) else { return Vec::new() };
    let is_collective: HashMap<u32, bool> =
        (stepped().map(|(_, event, _)| event.name).collect::<HashSet<_>>().into_iter())
            .map(|name| (name, Kernel::new(timeline.name(name)).is_collective()))
            .collect();
    let mut by_step = group_by(stepped().filter(|(_, event, _)| event.args.device == gpu), |(step, ..)| *step);

    let step = |step: &CpuEvent| {
        let mut launched = by_step
            .swap_remove(&step.name)
            .filter(|all| all.iter().any(|(_, event, _)| event.activity == Activity::Kernel))?;
        launched.order_by_key(|(.., time)| time.start);
        let covered = |is_chosen: &dyn Fn(&GpuEvent) -> bool| {
            let mut total = 0;
            let mut until = 0;
            for (.., time) in launched.iter().filter(|(_, event, _)| is_chosen(event)) {
                total += time.end.saturating_sub(time.start.max(until));
                until = time.end.max(until);
            }
            total as f64
        };
        let computing = covered(&|event| event.activity != Activity::Copy && !is_collective[&event.name]);
        let without_copies = covered(&|event| event.activity != Activity::Copy);
        let busy = covered(&|_| true);
        let span = launched.iter().map(|(.., time)| time.end).max()? - launched[0].2.start;
        Some(Step {
            gpu,
            kind,
            ns: (step.time.end - step.time.start) as f64,
            computing,
            communication: without_copies - computing,
            copying: busy - without_copies,
            idle: span as f64 - busy,
        })
    };
    let mut in_order: Vec<&CpuEvent> = timeline.steps.iter().collect();
    in_order.order_by_key(|step| step.time.start);
    in_order.into_iter().filter_map(step).collect()
}
