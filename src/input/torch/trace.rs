//! What is kept of a whole trace.

use std::io::Read;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::input::torch::event::{Activity, Event, GpuArgs, Interval, Kind, Role};
use crate::input::torch::stream::{JsonFault, JsonStream, parse_start};
use crate::util::collections::{HashMap, IndexSet};

/// Names go by their position in `Trace::names`, and threads by theirs in `Trace::threads`.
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
    pub names: IndexSet<String>,
    /// The process and the thread, as the trace writes them.
    pub threads: IndexSet<(String, String)>,
    pub on_gpu: Vec<GpuEvent>,
    /// By correlation ID.
    pub calls: HashMap<u64, Call>,
    pub operators: Vec<CpuEvent>,
    pub ranges: Vec<CpuEvent>,
    pub steps: Vec<CpuEvent>,
}

impl Trace {
    pub fn read(stream: &mut JsonStream<impl Read>, threads: usize) -> Result<Self, JsonFault> {
        #[derive(Deserialize)]
        struct Distributed {
            rank: u32,
        }
        let mut trace = Self::default();
        stream.items(*b"{}", |stream| {
            let key: String = stream.owned()?.ok_or(JsonFault::Invalid)?;
            if !stream.take(b':')? {
                return Err(JsonFault::Invalid);
            }
            match key.as_str() {
                "traceEvents" => {
                    trace.has_event_list = true;
                    stream.list(threads, Event::parse, |event| trace.add(event))?;
                }
                "deviceProperties" => trace.devices = stream.owned()?.unwrap_or_default(),
                "distributedInfo" => trace.rank = stream.owned()?.map(|info: Distributed| info.rank),
                _ => _ = stream.value(|text| parse_start::<IgnoredAny>(text))?,
            }
            Ok(())
        })?;
        if stream.is_at_end()? { Ok(trace) } else { Err(JsonFault::Invalid) }
    }

    fn add(&mut self, event: Event) {
        let name = self.names.insert_full(event.name).0 as u32;
        match event.kind {
            Kind::OnGpu(activity, time, args) => self.on_gpu.push(GpuEvent { activity, name, time, args }),
            Kind::OnCpu(role, time, thread) => {
                let thread = self.threads.insert_full(thread).0 as u32;
                match role {
                    Role::Call(correlation) => {
                        self.calls.entry(correlation).or_insert(Call {
                            name,
                            thread,
                            at: time.start.midpoint(time.end),
                        });
                    }
                    Role::Operator => self.operators.push(CpuEvent { name, thread, time }),
                    Role::Range => self.ranges.push(CpuEvent { name, thread, time }),
                    Role::Step(number) => self.steps.push(CpuEvent { name: number, thread, time }),
                }
            }
        }
    }
}
