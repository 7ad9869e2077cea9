//! One event of a trace. Only the fields that are named here are ever read.

use std::borrow::Cow;

use crate::input::torch::scan::{Raw, Scanner, Stop};
use crate::profile::store::timestamp::MAX_DURATION_NS;

const STEP_PREFIX: &str = "ProfilerStep#";

/// In nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub start: u64,
    pub end: u64,
}

impl Interval {
    pub fn is_possible(&self) -> bool {
        self.end - self.start <= MAX_DURATION_NS
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Kernel,
    Copy,
    Memset,
}

/// The sizes of a launch along each axis, as the trace has them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sizes {
    pub grid: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
}

#[derive(Default)]
pub struct GpuArgs {
    pub correlation: Option<u64>,
    pub device: Option<u64>,
    pub stream: Option<u64>,
    pub sizes: Sizes,
}

pub struct Event<'a> {
    pub name: Cow<'a, str>,
    /// What a merged trace puts before each process ID, such as `TP00-PP01`. Empty in other traces.
    pub rank_label: &'a [u8],
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    OnGpu(Activity, Option<Interval>, GpuArgs),
    /// With the process and the thread, as the trace writes them.
    OnCpu(CpuActivity, Interval, [&'a [u8]; 2]),
}

pub enum CpuActivity {
    /// A call into the GPU's runtime, with its correlation ID.
    Call(u64, Sizes),
    Operator,
    Range,
    Step(u32),
}

/// Nothing is converted before the category is known.
#[derive(Default)]
struct RawEvent<'a> {
    cat: Raw<'a>,
    name: Raw<'a>,
    pid: Raw<'a>,
    tid: Raw<'a>,
    ts: Raw<'a>,
    dur: Raw<'a>,
    /// The correlation ID, the device, the stream, the grid and the block.
    args: [Raw<'a>; 5],
    has_odd_args: bool,
}

impl<'a> Event<'a> {
    /// The next event, if it matters.
    ///
    /// A kernel that cannot be read is an error. Other events only give labels, and are skipped then.
    pub fn parse(scanner: &mut Scanner<'a>) -> Result<Option<Self>, Stop> {
        scanner.peek()?;
        let start = scanner.at;
        let mut raw = RawEvent::default();
        scanner.fields(|key, scanner| {
            if key == b"args" && scanner.peek()? == b'{' {
                return scanner.fields(|key, scanner| raw.keep_argument(key, scanner));
            }
            let value = scanner.value()?;
            match key {
                b"cat" => raw.cat = value,
                b"name" => raw.name = value,
                b"pid" => raw.pid = value,
                b"tid" => raw.tid = value,
                b"ts" => raw.ts = value,
                b"dur" => raw.dur = value,
                b"args" => raw.has_odd_args = !value.is_absent(),
                _ => {}
            }
            Ok(())
        })?;
        // The capitalized categories are those of PyTorch before 1.12.
        Ok(match raw.cat.bare() {
            b"kernel" | b"Kernel" => {
                let kernel = raw.on_gpu(Activity::Kernel);
                if kernel.is_none() {
                    scanner.at = start;
                    return Err(Stop::Unexpected);
                }
                kernel
            }
            b"gpu_memcpy" | b"Memcpy" => raw.on_gpu(Activity::Copy),
            b"gpu_memset" | b"Memset" => raw.on_gpu(Activity::Memset),
            b"cuda_runtime" | b"cuda_driver" | b"Runtime" => raw.call(),
            b"cpu_op" | b"Operator" => raw.on_cpu(CpuActivity::Operator),
            b"user_annotation" => raw.on_cpu(CpuActivity::Range),
            _ => None,
        })
    }
}

impl<'a> RawEvent<'a> {
    fn on_gpu(&self, activity: Activity) -> Option<Event<'a>> {
        let (rank_label, pid) = self.process();
        let [correlation, device, stream, grid, block] = (!self.has_odd_args).then_some(self.args)?;
        let args = GpuArgs {
            correlation: optional(correlation)?,
            // A copy to or from the host can have the device -1.
            device: optional(device).or((activity == Activity::Copy).then_some(None))?.or_else(|| Raw(pid).parse()),
            stream: optional(stream)?,
            sizes: sizes(grid, block)?,
        };
        let name = self.name.text().filter(|name| !name.is_empty())?;
        Some(Event { name, rank_label, kind: Kind::OnGpu(activity, self.interval(), args) })
    }

    fn on_cpu(&self, activity: CpuActivity) -> Option<Event<'a>> {
        let (rank_label, pid) = self.process();
        let name = self.name.text()?;
        let step = name.strip_prefix(STEP_PREFIX).and_then(|number| number.parse().ok());
        let time = self.interval().filter(Interval::is_possible)?;
        let kind = Kind::OnCpu(step.map_or(activity, CpuActivity::Step), time, [pid, self.tid.bare()]);
        Some(Event { name, rank_label, kind })
    }

    /// The tracer writes a correlation ID of 0 where it does not know the ID, so that links nothing.
    fn call(&self) -> Option<Event<'a>> {
        let [correlation, _, _, grid, block] = self.args;
        let id = correlation.parse().filter(|id| *id > 0)?;
        self.on_cpu(CpuActivity::Call(id, sizes(grid, block).unwrap_or_default()))
    }

    #[inline(always)]
    fn keep_argument(&mut self, key: &[u8], scanner: &mut Scanner<'a>) -> Result<(), Stop> {
        let value = scanner.value()?;
        match key {
            b"correlation" => self.args[0] = value,
            b"device" => self.args[1] = value,
            b"stream" => self.args[2] = value,
            b"grid" => self.args[3] = value,
            b"block" => self.args[4] = value,
            _ => {}
        }
        Ok(())
    }

    /// The rank's label and the process ID, which a merged trace writes as `[TP00-PP01] 4100`.
    fn process(&self) -> (&'a [u8], &'a [u8]) {
        let pid = self.pid.bare();
        match pid.starts_with(b"[").then(|| memchr::memchr(b']', pid)).flatten() {
            Some(end) => (&pid[1..end], pid[end + 1..].trim_ascii_start()),
            None => (&[], pid),
        }
    }

    fn interval(&self) -> Option<Interval> {
        let [start, duration] = [self.ts, self.dur].map(|raw| nanoseconds(raw.bare()));
        let start = start.filter(|start| *start < u64::MAX)?;
        Some(Interval { start, end: start.saturating_add(duration?) })
    }
}

/// The outer `None` is for a value of another type.
fn optional<T: serde::de::DeserializeOwned>(raw: Raw) -> Option<Option<T>> {
    if raw.is_absent() { Some(None) } else { raw.parse().map(Some) }
}

/// The tracer writes zeros for the sizes that it does not know.
fn sizes(grid: Raw, block: Raw) -> Option<Sizes> {
    let known = |raw| Some(optional::<[u32; 3]>(raw)?.filter(|sizes| !sizes.contains(&0)));
    Some(Sizes { grid: known(grid)?, block: known(block)? })
}

/// From the digits, since a float cannot hold the nanoseconds of a timestamp.
fn nanoseconds(microseconds: &[u8]) -> Option<u64> {
    if microseconds.iter().any(|byte| byte.eq_ignore_ascii_case(&b'e')) {
        let value: f64 = str::from_utf8(microseconds).ok()?.parse().ok()?;
        return (value >= 0.0).then(|| (1e3 * value).round() as u64);
    }
    let append = |number: u64, digit: &u8| number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
    let mut parts = microseconds.splitn(2, |byte| *byte == b'.');
    let whole = parts.next().filter(|whole| !whole.is_empty())?.iter().try_fold(0, append)?;
    let tenths_of_ns = parts.next().unwrap_or_default().iter().chain(b"0000").take(4).try_fold(0, append)?;
    Some(whole.saturating_mul(1000).saturating_add((tenths_of_ns + 5) / 10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nanoseconds_are_exact() {
        let read = ["1712345678901234.567", "7", "0.5", "2.0399999", "1e-3", "-1", "x", ""]
            .map(|text| nanoseconds(text.as_bytes()));
        assert_eq!(
            read,
            [Some(1_712_345_678_901_234_567), Some(7000), Some(500), Some(2040), Some(1), None, None, None]
        );
    }
}
