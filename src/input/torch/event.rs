//! One event of a trace. Only the fields that are named here are ever read.

use serde::Deserialize;
use serde::de::{Error, IgnoredAny};
use serde_json::value::RawValue;

use crate::input::torch::stream::{Parsed, parse_start};

const STEP_PREFIX: &str = "ProfilerStep#";

/// In nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Kernel,
    Copy,
    Memset,
}

#[derive(Default, Deserialize)]
pub struct GpuArgs {
    pub correlation: Option<u64>,
    pub device: Option<u64>,
    pub stream: Option<u64>,
    pub grid: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
}

pub struct Event {
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    OnGpu(Activity, Option<Interval>, GpuArgs),
    /// With the process and the thread, as the trace writes them.
    OnCpu(Role, Interval, (String, String)),
}

pub enum Role {
    /// A call into the GPU's runtime, with its correlation ID.
    Call(u64),
    Operator,
    Range,
    Step(u32),
}

/// Nothing is converted before the category is known.
#[derive(Deserialize)]
struct RawEvent<'a> {
    #[serde(borrow)]
    cat: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
    pid: Option<&'a RawValue>,
    tid: Option<&'a RawValue>,
    ts: Option<&'a RawValue>,
    dur: Option<&'a RawValue>,
    args: Option<&'a RawValue>,
}

impl Event {
    /// The event that `text` starts with, if it matters.
    ///
    /// A kernel that cannot be read is an error. Other events only give labels, and are skipped then.
    pub fn parse(text: &str) -> Parsed<Option<Self>> {
        // The fast path: most events are Python frames, and the profiler writes the category near the start.
        let fields = text.strip_prefix('{').unwrap_or_default().trim_ascii_start();
        if fields.starts_with(r#""ph": "X", "cat": "python_function""#) {
            return parse_start(text).map(|(IgnoredAny, length)| (None, length));
        }
        let (raw, length): (RawEvent, _) = parse_start(text)?;
        // The capitalized categories are those of PyTorch before 1.12.
        let event = match bare(raw.cat) {
            "kernel" | "Kernel" => Some(raw.on_gpu(Activity::Kernel).ok_or_else(|| Error::custom("a bad kernel"))?),
            "gpu_memcpy" | "Memcpy" => raw.on_gpu(Activity::Copy),
            "gpu_memset" | "Memset" => raw.on_gpu(Activity::Memset),
            "cuda_runtime" | "cuda_driver" | "Runtime" => raw.correlation().and_then(|id| raw.on_cpu(Role::Call(id))),
            "cpu_op" | "Operator" => raw.on_cpu(Role::Operator),
            "user_annotation" => raw.on_cpu(Role::Range),
            _ => None,
        };
        Ok((event, length))
    }
}

impl RawEvent<'_> {
    fn on_gpu(&self, activity: Activity) -> Option<Event> {
        let mut args: GpuArgs = serde_json::from_str(self.args.map_or("{}", RawValue::get)).ok()?;
        args.device = args.device.or_else(|| bare(self.pid).parse().ok());
        let name = text(self.name).filter(|name| !name.is_empty())?;
        Some(Event { name, kind: Kind::OnGpu(activity, interval(self), args) })
    }

    fn on_cpu(&self, role: Role) -> Option<Event> {
        let name = text(self.name)?;
        let role = name.strip_prefix(STEP_PREFIX).and_then(|number| number.parse().ok()).map_or(role, Role::Step);
        let thread = (bare(self.pid).to_owned(), bare(self.tid).to_owned());
        Some(Event { name, kind: Kind::OnCpu(role, interval(self)?, thread) })
    }

    fn correlation(&self) -> Option<u64> {
        #[derive(Deserialize)]
        struct CallArgs {
            correlation: u64,
        }
        serde_json::from_str(self.args?.get()).ok().map(|CallArgs { correlation }| correlation)
    }
}

/// A word or a number, with or without quotes. Empty if it is absent.
fn bare(value: Option<&RawValue>) -> &str {
    value.map_or("", |value| value.get().trim_matches('"'))
}

fn text(value: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(value?.get()).ok()
}

fn interval(event: &RawEvent) -> Option<Interval> {
    let start = nanoseconds(bare(event.ts))?;
    Some(Interval { start, end: start.checked_add(nanoseconds(bare(event.dur))?)? })
}

/// From the digits, since a float cannot hold the nanoseconds of a timestamp.
fn nanoseconds(microseconds: &str) -> Option<u64> {
    if microseconds.contains(['e', 'E']) {
        return microseconds
            .parse::<f64>()
            .ok()
            .filter(|value| (0.0..1e16).contains(value))
            .map(|value| (1e3 * value).round() as u64);
    }
    let (whole, decimals) = microseconds.split_once('.').unwrap_or((microseconds, ""));
    let mut digits = decimals.chars().chain(['0'; 4]).take(4);
    let tenths_of_ns = digits.try_fold(0, |number, digit| Some(10 * number + u64::from(digit.to_digit(10)?)))?;
    whole.parse::<u64>().ok()?.checked_mul(1000)?.checked_add((tenths_of_ns + 5) / 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nanoseconds_are_exact() {
        let read = ["1712345678901234.567", "7", "0.5", "2.0399999", "1e-3", "-1", "x", ""].map(nanoseconds);
        assert_eq!(
            read,
            [Some(1_712_345_678_901_234_567), Some(7000), Some(500), Some(2040), Some(1), None, None, None]
        );
    }
}
