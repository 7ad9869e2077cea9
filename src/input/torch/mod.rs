//! The Chrome trace that torch.profiler exports.
//!
//! A trace can hold its recorder's environment, with any secrets. So no part of it reaches an error message, and
//! `event` and `trace` name the only fields that are kept.

pub mod enclosing;
pub mod event;
pub mod gpu;
pub mod labels;
pub mod steps;
pub mod stream;
pub mod trace;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::input::file::{DataFile, FileContents};
use crate::input::machine::agents::Agent;
use crate::input::torch::event::Activity;
use crate::input::torch::stream::{JsonFault, JsonStream};
use crate::input::torch::trace::{GpuEvent, Trace};
use crate::input::warning::InputWarning;
use crate::profile::annotations::Annotations;
use crate::profile::store::launch::{Field, Fields, ProcessKey};
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{Span, Time, Timestamp};
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet};
use crate::util::decode::{decoder, unzipped};
use crate::util::error::{Error, Result};
use crate::util::parallel;
use crate::util::progress::Parallelism;

/// How far into a file its keys are looked for. Metadata can come first.
const SNIFFED_BYTES: u64 = 4 << 20;
/// Other profilers write Chrome traces too, and have none of these.
const MARKS: [&str; 6] = ["deviceProperties", "schemaVersion", "cpu_op", "python_function", "cuda_runtime", "kernel"];
/// After these calls the grid counts work-items, and after all others workgroups.
const CALLS_IN_WORK_ITEMS: [&str; 2] = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"];
pub const NO_KERNELS: &str =
    "profile with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`, also on AMD GPUs";

/// `None` unless it is JSON. Then whether it is a trace of torch.profiler.
pub fn recognize(path: &Path) -> Option<bool> {
    let mut file = decoder(File::open(path).and_then(unzipped).ok()?);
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

/// One trace, and the rank that it names.
struct RankedFile<'a> {
    file: &'a DataFile,
    rank: Option<u32>,
    contents: FileContents,
}

/// Hands the traces to `take` in the order of their ranks.
pub fn read_all(
    files: &[DataFile],
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
    mut take: impl FnMut(&DataFile, FileContents) -> Result<()>,
) -> Result<()> {
    let threads_each = parallelism.threads.div_ceil(files.len());
    let read = parallel::map(parallelism.threads, files, |file| read(&file.path, threads_each));
    let traces =
        files.iter().zip(read).map(|(file, read)| read.map(|(rank, contents)| RankedFile { file, rank, contents }));
    let mut traces: Vec<RankedFile> = traces.collect::<Result<_>>()?;
    // A server's front end writes a trace without kernels or a rank, and `x.json.gz` can lie beside `x.json`.
    let has_kernels = |trace: &RankedFile| !trace.contents.records.is_empty();
    if traces.iter().any(has_kernels) {
        traces.retain(|trace| has_kernels(trace) || trace.rank.is_some());
    }
    let mut seen = HashSet::default();
    traces.retain(|RankedFile { file, rank, contents }| {
        let spans: Vec<Span> = contents.records.all().map(|record| contents.records.span(record)).collect();
        seen.insert((file.rank, *rank, contents.records.configs().next().map(ProcessKey::of), spans))
    });

    traces.order_by_key(|trace| trace.rank);
    let repeated = traces.windows(2).find(|pair| pair[0].rank.unwrap_or(0) == pair[1].rank.unwrap_or(0));
    let is_numbered_here = repeated.is_some() && files[0].is_one_rank;
    if let Some([first, second]) = repeated.filter(|_| !is_numbered_here) {
        warnings.push(InputWarning::RepeatedRank { first: first.file.name.clone(), second: second.file.name.clone() });
    }
    for (number, RankedFile { file, rank, contents }) in (0..).zip(traces) {
        take(&DataFile { rank: if is_numbered_here { number } else { rank.unwrap_or(0) }, ..file.clone() }, contents)?;
    }
    Ok(())
}

fn read(path: &Path, threads: usize) -> Result<(Option<u32>, FileContents)> {
    let mut stream =
        JsonStream::new(File::open(path).and_then(unzipped).map_err(|error| Error::reading(path, &error))?);
    let mut trace = Trace::read(&mut stream, threads).map_err(|fault| match fault {
        JsonFault::Io(error) => Error::reading(path, &error),
        JsonFault::Cut => Error::at(
            path,
            stream.line(),
            "the trace is cut off",
            "let the profiler finish writing it, or copy it again",
        ),
        JsonFault::Invalid => Error::at(
            path,
            stream.line(),
            "the trace is not valid JSON",
            "export it again; if Python frames have odd names, profile without `with_stack`",
        ),
        JsonFault::Unexpected => Error::at(
            path,
            stream.line(),
            "a kernel needs a name, and integers for its device, stream, correlation, grid and block",
            "pass the trace as torch.profiler wrote it",
        ),
    })?;
    if !trace.has_event_list {
        return Err(not_a_trace(path));
    }
    trace.on_gpu.order_by_key(|event| event.time.map(|time| time.start));
    let mut annotations = Annotations::default();
    let labels = labels::label(&mut trace, &mut annotations.texts);
    annotations.steps.push(steps::steps(&trace, &labels));

    let mut records = Records::default();
    let first_call = trace.on_gpu.iter().find_map(|event| trace.calls.get(&event.args.correlation?));
    let pid = first_call.and_then(|call| trace.threads[call.thread as usize].0.parse().ok());
    let mut names = HashMap::default();
    for (event, labels) in trace.on_gpu.iter().zip(labels).filter(|(event, _)| event.activity == Activity::Kernel) {
        let name =
            *names.entry(event.name).or_insert_with(|| records.add_name(trace.names[event.name as usize].clone()));
        let at = |ns| Timestamp::At(Time::from_ns(ns));
        let span = event.time.map_or(Span::ABSENT, |time| Span { start: at(time.start), end: at(time.end) });
        let launch = records.new_launch(name, &fields(event, &trace, pid), span);
        records.push(&launch, &[], &[]);
        annotations.labels.push(labels);
    }
    let gpus: BTreeSet<Option<u64>> = records.configs().map(|config| config.get(Field::Gpu)).collect();
    let agent =
        |id| Some(Agent { id, gpu: gpu::describe(&trace.devices, id)?, file: path.to_owned(), other_chip: None });
    let agents = Ok(gpus.into_iter().filter_map(agent).collect());
    Ok((trace.rank, FileContents { records, is_long: false, is_from_rocprofv3: false, agents, annotations }))
}

fn fields(event: &GpuEvent, trace: &Trace, pid: Option<u64>) -> Fields {
    let args = &event.args;
    let mut fields = Fields::default();
    fields.set(Field::Pid, pid);
    fields.set(Field::Gpu, args.device);
    fields.set(Field::Queue, args.stream);
    fields.set(Field::CorrelationId, args.correlation);
    let call =
        args.correlation.and_then(|id| trace.calls.get(&id)).map(|call| trace.names[call.name as usize].as_str());
    let [grid, block] = [args.grid, args.block].map(|sizes| sizes.filter(|sizes| !sizes.contains(&0)));
    for axis in 0..3 {
        let block = block.map(|sizes| u64::from(sizes[axis]));
        // Without the call, or inside a HIP graph, nothing says what the grid counts.
        let factor = match call {
            Some(call) if CALLS_IN_WORK_ITEMS.contains(&call) => Some(1),
            Some(call) if !call.starts_with("hipGraph") => block,
            _ => None,
        };
        fields.set(Field::WORKGROUP_PARTS[axis], block);
        fields.set(Field::GRID_PARTS[axis], grid.zip(factor).map(|(grid, factor)| u64::from(grid[axis]) * factor));
    }
    fields.multiply_axes();
    fields
}
