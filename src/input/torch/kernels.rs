//! Turns the kernels of one process's timeline into records.

use std::collections::BTreeSet;
use std::path::Path;

use crate::input::file::FileContents;
use crate::input::machine::agents::Agent;
use crate::input::torch::event::{Activity, Sizes};
use crate::input::torch::trace::{DeviceProperties, GpuEvent, Timeline};
use crate::input::torch::{gpu, labels, steps};
use crate::profile::annotations::Annotations;
use crate::profile::store::launch::{Field, Fields, MAX_WORKGROUP};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Time, Timestamp};
use crate::util::collections::HashMap;
use crate::util::collections::order::Order;

/// After these calls the grid counts work-items, and after all others workgroups.
const CALLS_IN_WORK_ITEMS: [&str; 2] = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"];

pub fn contents(mut timeline: Timeline, devices: &[DeviceProperties], path: &Path) -> FileContents {
    timeline.on_gpu.order_by_key(|event| event.time.map(|time| time.start));
    let mut annotations = Annotations::default();
    let marks = steps::marks(&timeline, &mut annotations.texts);
    let mut labels = labels::label(&mut timeline, marks.first().map(|mark| mark.thread), &mut annotations);
    annotations.steps.push(steps::assign(&timeline, &marks, &mut labels));
    annotations.lost_graph_launches = timeline.lost_graph_launches();

    let mut records = Records::default();
    let first_call = timeline.on_gpu.iter().find_map(|event| timeline.call_of(event));
    let pid = first_call.and_then(|call| timeline.threads[call.thread as usize]);
    let is_swapped = has_swapped_sizes(&timeline);
    let mut names = HashMap::default();
    for (event, labels) in timeline.on_gpu.iter().zip(labels).filter(|(event, _)| event.activity == Activity::Kernel) {
        let name = *names.entry(event.name).or_insert_with(|| records.add_name(timeline.name(event.name).to_owned()));
        let at = |ns| Timestamp::At(Time::from_ns(ns));
        let span = event.time.map_or(Span::ABSENT, |time| Span { start: at(time.start), end: at(time.end) });
        let mut fields = sizes(event, &timeline, is_swapped);
        fields.set(Field::Pid, pid);
        fields.set(Field::Gpu, event.args.device);
        fields.set(Field::Queue, event.args.stream);
        fields.set(Field::CorrelationId, event.args.correlation);
        let launch = records.new_launch(name, &fields, span);
        records.push(&launch, &[], &[]);
        annotations.labels.push(labels);
    }
    let is_cuda = first_call.is_some_and(|call| timeline.name(call.name).starts_with("cuda"));
    let gpus: BTreeSet<Option<u64>> = records.configs().map(|config| config.get(Field::Gpu)).collect();
    let agent = |id| {
        let gpu = gpu::describe(devices, id).or_else(|| is_cuda.then(gpu::any_of_nvidia))?;
        Some(Agent { id, gpu, file: path.to_owned(), other_chip: None })
    };
    let agents = Ok(gpus.into_iter().filter_map(agent).collect());
    FileContents { records, is_long: false, is_from_rocprofv3: false, agents, annotations }
}

/// Some builds of the tracer write each kernel's grid as its block, and its block as its grid.
pub fn has_swapped_sizes(timeline: &Timeline) -> bool {
    let is_too_large = |axes: Option<[u32; 3]>| {
        axes.is_some_and(|axes| axes.iter().map(|&size| u128::from(size)).product::<u128>() > MAX_WORKGROUP.into())
    };
    let mut sizes = timeline.on_gpu.iter().map(|event| event.args.sizes);
    sizes.clone().any(|sizes| is_too_large(sizes.block)) && !sizes.any(|sizes| is_too_large(sizes.grid))
}

fn sizes(event: &GpuEvent, timeline: &Timeline, is_swapped: bool) -> Fields {
    let call = timeline.call_of(event);
    let own = event.args.sizes;
    // Without the call, or inside a HIP graph, nothing says what the grid counts.
    let launch = call.map(|call| timeline.name(call.name)).filter(|name| !name.starts_with("hipGraph"));
    let in_work_items = launch.map(|name| CALLS_IN_WORK_ITEMS.contains(&name));
    let (Sizes { grid, block }, in_work_items) = match call {
        // Older ROCm traces have the sizes on the call only.
        Some(call) if own == Sizes::default() => (timeline.call_sizes[call.sizes as usize], in_work_items),
        _ if is_swapped => (Sizes { grid: own.block, block: own.grid }, Some(true)),
        _ => (own, in_work_items),
    };
    let mut fields = Fields::default();
    for axis in 0..3 {
        let block = block.map(|sizes| u64::from(sizes[axis]));
        let factor = in_work_items.and_then(|in_work_items| if in_work_items { Some(1) } else { block });
        fields.set(Field::WORKGROUP_PARTS[axis], block);
        fields.set(Field::GRID_PARTS[axis], grid.zip(factor).map(|(grid, factor)| u64::from(grid[axis]) * factor));
    }
    fields.multiply_axes();
    fields
}
