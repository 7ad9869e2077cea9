//! What is kept of a whole trace.

use std::io::Read;

use serde::Deserialize;

use crate::input::torch::event::{Activity, CpuActivity, Event, GpuArgs, Interval, Kind, Sizes};
use crate::input::torch::scan::Stop;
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

    fn add(&mut self, event: Event) {
        let known = self.names.get_index_of(&*event.name);
        let name = known.unwrap_or_else(|| self.names.insert_full(event.name.into_owned()).0) as u32;
        match event.kind {
            Kind::OnGpu(activity, time, args) => self.on_gpu.push(GpuEvent { activity, name, time, args }),
            Kind::OnCpu(activity, time, place) => {
                let entry = self.threads.entry(place.join(&b'"'));
                let thread = entry.index() as u32;
                entry.or_insert_with(|| str::from_utf8(place[0]).ok()?.parse().ok());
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
