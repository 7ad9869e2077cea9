//! The Chrome trace that torch.profiler exports.
//!
//! A trace can hold its recorder's environment, with any secrets. So no part of it reaches an error message, and
//! `event` and `trace` name the only fields that are kept.

pub mod enclosing;
pub mod event;
pub mod gpu;
pub mod kernels;
pub mod labels;
pub mod marks;
pub mod ranks;
pub mod scan;
pub mod steps;
pub mod stream;
pub mod trace;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::input::file::{DataFile, FileContents};
use crate::input::torch::ranks::RankTrace;
use crate::input::torch::scan::Stop;
use crate::input::torch::stream::{JsonFault, JsonStream, MAX_VALUE_BYTES};
use crate::input::torch::trace::{Timeline, Trace};
use crate::input::warning::InputWarning;
use crate::util::collections::order::Order;
use crate::util::decode::{decoder, unpacked};
use crate::util::error::{Error, Result};
use crate::util::parallel;
use crate::util::progress::Parallelism;

/// How far into a file its keys are looked for. Metadata can come first.
const SNIFFED_BYTES: u64 = 4 << 20;
/// Other profilers write Chrome traces too, and have none of these.
const MARKS: [&str; 6] = ["deviceProperties", "schemaVersion", "cpu_op", "python_function", "cuda_runtime", "kernel"];
pub const NO_KERNELS: &str =
    "profile with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`, also on AMD GPUs";

/// `None` unless it is JSON. Then whether it is a trace of torch.profiler.
pub fn recognize(path: &Path) -> Option<bool> {
    let mut file = decoder(File::open(path).and_then(unpacked).ok()?);
    let mut start = Vec::new();
    // What was read before a fault still tells what the file is.
    _ = file.by_ref().take(256).read_to_end(&mut start);
    if !matches!(start.trim_ascii_start(), [b'{', ..] | [b'[', b'{' | b'\n' | b'\r' | b']', ..]) {
        return None;
    }
    _ = file.take(SNIFFED_BYTES).read_to_end(&mut start);
    let has = |word: &str| memchr::memmem::find(&start, format!("\"{word}\"").as_bytes()).is_some();
    Some((has("traceEvents") || has("deviceProperties")) && MARKS.iter().any(|mark| has(mark)))
}

pub fn not_a_trace(path: &Path) -> Error {
    Error::in_file(
        path,
        "this JSON file is not a trace of torch.profiler",
        "pass the file that `export_chrome_trace` wrote",
    )
}

/// Hands each process's trace to `take`, in the order of their ranks.
pub fn read_all(
    files: &[DataFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, FileContents) -> Result<()>,
) -> Result<()> {
    let threads_each = parallelism.threads.div_ceil(files.len());
    let mut traces = Vec::new();
    for read in parallel::map(parallelism.threads, &Vec::from_iter(files), |file| read(file, threads_each)) {
        let (of_file, warning) = read?;
        traces.extend(of_file);
        warnings.extend(warning);
    }
    for RankTrace { file, rank, is_numbered, contents, .. } in ranks::arrange(traces, warnings) {
        let launches = contents.annotations.lost_graph_launches;
        if launches > 0 {
            warnings.push(InputWarning::LostGraphs { file: file.name.clone(), launches });
        }
        take(&DataFile { rank: rank.unwrap_or(0), is_numbered, ..file.clone() }, contents)?;
    }
    Ok(())
}

fn read(file: &DataFile, threads: usize) -> Result<(Vec<RankTrace<'_>>, Option<InputWarning>)> {
    let path = &file.path;
    let source = File::open(path).and_then(unpacked).map_err(|error| Error::reading(path, &error))?;
    let mut stream = JsonStream::new(decoder(source));
    let trace = Trace::read(&mut stream, threads).map_err(|fault| error_at(path, stream.line(), fault))?;
    if !trace.has_event_list {
        return Err(not_a_trace(path));
    }
    let is_swapped = trace.timelines.values().any(kernels::has_swapped_sizes);
    let mut timelines = Vec::from_iter(trace.timelines);
    timelines.order_by_key(|(label, _)| (ranks::place_in(label), label.clone()));
    if timelines.is_empty() {
        timelines.push((Vec::new(), Timeline::default()));
    }
    let of_rank = |(number, (label, timeline)): (u32, (Vec<u8>, Timeline))| RankTrace {
        file,
        // A merged trace has kept only the description of its first rank.
        rank: if label.is_empty() { trace.rank } else { Some(number) },
        is_numbered: !label.is_empty() || trace.rank.is_some(),
        is_from_merged_file: !label.is_empty(),
        contents: kernels::contents(timeline, &trace.devices, path),
    };
    let traces = (0..).zip(timelines).map(of_rank).collect();
    Ok((traces, is_swapped.then(|| InputWarning::SwappedSizes(file.name.clone()))))
}

fn error_at(path: &Path, line: u64, fault: JsonFault) -> Error {
    let too_long = format!("an event or a string is over the limit of {} MiB", MAX_VALUE_BYTES >> 20);
    let as_written = "pass the trace as torch.profiler wrote it";
    let (cause, next_step) = match fault {
        JsonFault::Io(error) if error.raw_os_error().is_some() => return Error::reading(path, &error),
        JsonFault::Io(_) => ("the compressed trace is cut off or damaged", "copy it again, or profile again"),
        JsonFault::TooLong => (too_long.as_str(), as_written),
        JsonFault::Stopped(Stop::End) => {
            ("the trace is cut off", "let the profiler finish writing it, or copy it again")
        }
        JsonFault::Stopped(Stop::Invalid) => (
            "the trace is not valid JSON",
            "export it again; if Python frames have odd names, profile without `with_stack`",
        ),
        JsonFault::Stopped(Stop::Unexpected) => {
            ("a kernel needs a name, and integers for its device, stream, correlation, grid and block", as_written)
        }
    };
    Error::at(path, line, cause, next_step)
}
