//! `NAME_counters.csv`: a row per dispatch with what was measured.

use std::io::Write;

use crate::outfile::file::OutputFile;
use crate::profile::annotations::LabelKind;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::profile::store::timestamp::{Time, Timestamp};
use crate::profile::table::{PerConfig, Profile};
use crate::render::csv::cell;
use crate::render::csv::header::{MAX_THREADS, progress_of, write_header};
use crate::render::csv::tags::{Tag, row_end};
use crate::util::error::Result;
use crate::util::parallel;
use crate::util::progress::Parallelism;

const BATCH_BYTES: usize = 256 << 10;
const OPTIONAL: [Field; 5] = [Field::WaveSize, Field::KernelId, Field::CorrelationId, Field::Queue, Field::Pid];

/// Some launch columns, each with the comma after it.
enum Cells<'a> {
    Unshared(Field),
    /// Those of a launch config are turned into bytes once.
    Shared(PerConfig<'a, Box<[u8]>>),
    Kernel,
    Times,
    Rank,
    Label(LabelKind),
    Step,
}

fn cells_of<'a>(profile: &'a Profile, fields: &[Field]) -> Vec<Cells<'a>> {
    let render = |fields: &[Field], dispatch| {
        let mut out = Vec::new();
        for &field in fields {
            cell::push_integer(&mut out, profile.field(dispatch, field));
            out.push(b',');
        }
        out.into_boxed_slice()
    };
    let cells = |run: &[Field]| match run {
        [field] if !field.is_shared() => Cells::Unshared(*field),
        shared => Cells::Shared(profile.per_config(|dispatch| render(shared, dispatch))),
    };
    fields.chunk_by(|a, b| a.is_shared() && b.is_shared()).map(cells).collect()
}

pub fn write(
    file: &mut OutputFile,
    profile: &Profile,
    dispatches: &[DispatchId],
    tags: &[Tag],
    parallelism: Parallelism,
) -> Result<()> {
    let leading = [Field::DispatchId, Field::Gpu];
    let sizes: Vec<Field> = [Field::Grid, Field::Workgroup].into_iter().chain(Field::RESOURCES).collect();
    let optional: Vec<Field> = OPTIONAL.into_iter().filter(|&field| profile.has_field(field)).collect();
    let labels = [
        ("Rank", Cells::Rank, profile.has_ranks()),
        ("Operator", Cells::Label(LabelKind::Operator), profile.has_label(LabelKind::Operator)),
        ("Range", Cells::Label(LabelKind::Range), profile.has_label(LabelKind::Range)),
        ("Step", Cells::Step, profile.has_steps()),
    ];
    let labels: Vec<_> =
        labels.into_iter().filter(|(.., is_known)| *is_known).map(|(name, cells, _)| (name, cells)).collect();
    let counters = profile.counters().collect::<Vec<_>>();
    let names = |fields: &[Field]| fields.iter().map(|field| field.name()).collect::<Vec<_>>();
    let header = [names(&leading), vec!["Kernel_Name"], names(&sizes), vec!["Start_Timestamp", "End_Timestamp"]]
        .into_iter()
        .flatten()
        .chain(names(&optional))
        .chain(labels.iter().map(|(name, _)| *name))
        .chain(counters.iter().map(|&(_, name)| name));
    write_header(file, header.map(str::to_owned), tags)?;

    let mut columns = cells_of(profile, &leading);
    columns.push(Cells::Kernel);
    columns.extend(cells_of(profile, &sizes));
    columns.push(Cells::Times);
    columns.extend(cells_of(profile, &optional));
    columns.extend(labels.into_iter().map(|(_, cells)| cells));
    let (kernels, end): (Vec<Vec<u8>>, _) = (profile.kernel_names().map(cell::text).collect(), row_end(tags));
    let order: Vec<usize> = counters.iter().map(|(counter, _)| counter.index()).collect();

    let row_bytes = 8 * counters.len() + kernels.iter().map(Vec::len).sum::<usize>() / kernels.len() + 100;
    let batches: Vec<&[DispatchId]> = dispatches.chunks(BATCH_BYTES.div_ceil(row_bytes)).collect();
    let render = |batch: &&[DispatchId], (by_counter, out): &mut (Vec<f64>, Vec<u8>)| {
        out.clear();
        for &dispatch in *batch {
            push_launch(out, &columns, &kernels, profile, dispatch);
            profile.measured_row(dispatch, by_counter);
            cell::push_numbers(out, order.iter().map(|&counter| by_counter[counter]));
            out.pop();
            out.extend_from_slice(&end);
        }
    };
    let progress = progress_of(file, parallelism, dispatches.len());
    parallel::in_order(parallelism.threads.min(MAX_THREADS), &batches, render, |batch, (_, out)| {
        progress.advance(batch.len() as u64);
        file.write(out)
    })
}

#[inline]
fn push_launch(out: &mut Vec<u8>, columns: &[Cells], kernels: &[Vec<u8>], profile: &Profile, dispatch: DispatchId) {
    let config = profile.config_id(dispatch);
    let get = profile.fields(dispatch);
    for cells in columns {
        match cells {
            Cells::Shared(rendered) => {
                out.extend_from_slice(rendered.of(config));
                continue;
            }
            Cells::Unshared(field) => cell::push_integer(out, get(*field)),
            Cells::Kernel => out.extend_from_slice(&kernels[profile.name_id(dispatch).index()]),
            Cells::Times => {
                let span = profile.span(dispatch);
                push_time(out, span.start);
                out.push(b',');
                push_time(out, span.end);
            }
            Cells::Label(kind) => out.extend(cell::text(profile.label(dispatch, *kind).unwrap_or_default())),
            Cells::Step => cell::push_integer(out, profile.labels(dispatch).step.map(u64::from)),
            Cells::Rank => cell::push_integer(out, profile.rank(dispatch).map(u64::from)),
        }
        out.push(b',');
    }
}

#[inline]
fn push_time(out: &mut Vec<u8>, timestamp: Timestamp) {
    match timestamp.time() {
        Some(time) if time != Time::from_ns(time.ns) => write!(out, "{time}").expect("writing to memory cannot fail"),
        time => cell::push_integer(out, time.map(|time| time.ns)),
    }
}
