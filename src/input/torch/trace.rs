//! What is kept of a whole trace.

use std::io::Read;

use serde::Deserialize;

use crate::input::torch::event::{Activity, CpuActivity, Event, GpuArgs, Interval, Kind, Sizes};
use crate::input::torch::scan::{Raw, Stop};
use crate::input::torch::stream::{JsonFault, JsonStream};
use crate::util::collections::{HashMap, IndexMap, IndexSet};

/// Names go by their position in `Timeline::names`, and threads by theirs in `Timeline::threads`.
pub struct GpuEvent {
    pub activity: Activity,
    pub name: u32,
    pub time: Option<Interval>,
    pub args: GpuArgs,
}

/// A call into the GPU's runtime.
#[derive(Clone, Copy)]
pub struct Call {
    pub name: u32,
    pub thread: u32,
    /// Its middle, which is safest where the clocks of the runtime and of PyTorch differ a little.
    pub at: u64,
    /// By position in `Timeline::call_sizes`.
    pub sizes: u32,
}

/// An operator, a range or a step. The `name` of a step is its number.
pub struct CpuEvent {
    pub name: u32,
    pub thread: u32,
    pub time: Interval,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct DeviceProperties {
    pub id: u64,
    pub name: String,
    pub compute_major: u32,
    pub compute_minor: u32,
    pub warp_size: u32,
    pub num_sms: u32,
}

#[derive(Default)]
pub struct Trace {
    pub has_event_list: bool,
    pub rank: Option<u32>,
    pub devices: Vec<DeviceProperties>,
    /// By the rank's label. Only a merged trace has several, and each of them counts its correlation IDs anew.
    pub timelines: IndexMap<Vec<u8>, Timeline>,
}

/// The events of one process.
#[derive(Default)]
pub struct Timeline {
    pub names: IndexSet<String>,
    /// The ID of each thread's process, by the process and the thread as the trace writes them.
    pub threads: IndexMap<Vec<u8>, Option<u64>>,
    /// Room for a key of `threads`.
    key: Vec<u8>,
    pub on_gpu: Vec<GpuEvent>,
    /// By correlation ID.
    pub calls: HashMap<u64, Call>,
    pub call_sizes: IndexSet<Sizes>,
    pub operators: Vec<CpuEvent>,
    pub ranges: Vec<CpuEvent>,
    pub steps: Vec<CpuEvent>,
}

impl Trace {
    pub fn read(stream: &mut JsonStream<impl Read + Send>, threads: usize) -> Result<Self, JsonFault> {
        #[derive(Deserialize)]
        struct Distributed {
            rank: u32,
        }
        let mut trace = Self::default();
        stream.items(*b"{}", |stream| {
            match &stream.scan(|scanner| scanner.key().map(<[u8]>::to_vec))?[..] {
                b"traceEvents" => {
                    trace.has_event_list = true;
                    stream.events(threads, |event| trace.add(event))?;
                }
                b"deviceProperties" => {
                    trace.devices = stream.scan(|scanner| Ok(scanner.value()?.parse()))?.unwrap_or_default();
                }
                b"distributedInfo" => {
                    let info: Option<Distributed> = stream.scan(|scanner| Ok(scanner.value()?.parse()))?;
                    trace.rank = info.map(|info| info.rank);
                }
                _ => stream.scan(|scanner| scanner.value().map(drop))?,
            }
            Ok(())
        })?;
        if stream.is_at_end()? { Ok(trace) } else { Err(JsonFault::Stopped(Stop::Invalid)) }
    }

    fn add(&mut self, event: Event) {
        // Comparing two empty slices can take the processor's slow path, and most traces have no label.
        let only = self.timelines.first_mut().filter(|(label, _)| label.is_empty() && event.rank_label.is_empty());
        if let Some((_, timeline)) = only {
            return timeline.add(event);
        }
        match self.timelines.get_mut(event.rank_label) {
            Some(timeline) => timeline.add(event),
            None => self.timelines.entry(event.rank_label.to_vec()).or_default().add(event),
        }
    }
}

impl Timeline {
    pub fn name(&self, name: u32) -> &str {
        &self.names[name as usize]
    }

    pub fn call_of(&self, event: &GpuEvent) -> Option<&Call> {
        self.calls.get(&event.args.correlation?)
    }

    pub fn is_graph_launch(&self, call: &Call) -> bool {
        ["hipGraphLaunch", "cudaGraphLaunch", "cuGraphLaunch"]
            .iter()
            .any(|start| self.name(call.name).starts_with(start))
    }

    /// Of the calls that pass the test, those of which the GPU shows nothing.
    fn empty_calls(&self, is_wanted: impl Fn(&Call) -> bool) -> impl Iterator<Item = &Call> {
        let mut calls: HashMap<u64, &Call> =
            self.calls.iter().filter(|(_, call)| is_wanted(call)).map(|(id, call)| (*id, call)).collect();
        for correlation in self.on_gpu.iter().filter_map(|event| event.args.correlation) {
            calls.remove(&correlation);
        }
        calls.into_values()
    }

    /// When the last call was made that launched a kernel of the trace.
    fn last_launch(&self) -> Option<u64> {
        let kernels = self.on_gpu.iter().filter(|event| event.activity == Activity::Kernel);
        kernels.filter_map(|event| Some(self.call_of(event)?.at)).max()
    }

    /// The launches whose kernels may not have run before the trace ended.
    pub fn launches_at_end(&self) -> impl Iterator<Item = &Call> {
        let last_launch = self.last_launch();
        let is_launch = |name: &str| name.contains("Launch") && !name.contains("Host");
        self.empty_calls(move |call| Some(call.at) > last_launch && is_launch(self.name(call.name)))
    }

    /// How many launches of graphs have no kernels, although the GPU must have run them.
    pub fn lost_graph_launches(&self) -> usize {
        let empty = Vec::from_iter(self.empty_calls(|call| self.is_graph_launch(call)).map(|call| call.at));
        let Some(&last_empty) = empty.iter().max() else { return 0 };
        let last_launch = self.last_launch();
        let gpu_end = self.on_gpu.iter().filter_map(|event| Some(event.time?.end)).max();
        // The very last one, and those that waited behind the GPU's last work, can have run after the trace.
        let is_at_end = |at: u64| Some(at) > last_launch && (at == last_empty || Some(at) <= gpu_end);
        // Some tracers have a graph's kernels, and do not link them to their launch.
        let first_empty = empty.iter().min().copied();
        let is_unlinked = |event: &&GpuEvent| {
            event.args.correlation.is_none_or(|id| id == 0) && event.time.map(|time| time.start) > first_empty
        };
        let lost = empty.iter().filter(|at| !is_at_end(**at)).count();
        lost.saturating_sub(self.on_gpu.iter().filter(is_unlinked).count())
    }

    fn thread(&mut self, [pid, tid]: [&[u8]; 2]) -> u32 {
        self.key.clear();
        for part in [pid, b"\"", tid] {
            self.key.extend_from_slice(part);
        }
        let known = self.threads.get_index_of(&self.key);
        known.unwrap_or_else(|| self.threads.insert_full(self.key.clone(), Raw(pid).parse()).0) as u32
    }

    fn add(&mut self, event: Event) {
        let known = self.names.get_index_of(&*event.name);
        let name = known.unwrap_or_else(|| self.names.insert_full(event.name.into_owned()).0) as u32;
        match event.kind {
            Kind::OnGpu(activity, time, args) => self.on_gpu.push(GpuEvent { activity, name, time, args }),
            Kind::OnCpu(activity, time, place) => {
                let thread = self.thread(place);
                match activity {
                    CpuActivity::Call(correlation, sizes) => {
                        let sizes = self.call_sizes.insert_full(sizes).0 as u32;
                        let call = Call { name, thread, at: time.start.midpoint(time.end), sizes };
                        self.calls.entry(correlation).or_insert(call);
                    }
                    CpuActivity::Operator => self.operators.push(CpuEvent { name, thread, time }),
                    CpuActivity::Range => self.ranges.push(CpuEvent { name, thread, time }),
                    CpuActivity::Step(number) => self.steps.push(CpuEvent { name: number, thread, time }),
                }
            }
        }
    }
}
