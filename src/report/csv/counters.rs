//! `NAME_counters.csv`: a row per dispatch with what was measured.

use std::io::Write;

use super::{MAX_THREADS, cell, progress_of, write_header};
use crate::profile::Profile;
use crate::profile::ids::DispatchId;
use crate::profile::launch::Field;
use crate::report::csv::tags::{Tag, row_end};
use crate::report::output::Pending;
use crate::support::error::Result;
use crate::support::parallel;
use crate::support::progress::Pace;

const BATCH_BYTES: usize = 512 << 10;
const OPTIONAL: [Field; 5] = [Field::WaveSize, Field::KernelId, Field::CorrelationId, Field::Queue, Field::Pid];

pub fn write(file: &mut Pending, profile: &Profile, dispatches: &[DispatchId], tags: &[Tag], pace: Pace) -> Result<()> {
    let leading = [Field::DispatchId, Field::Gpu];
    let sizes = || [Field::Grid, Field::Workgroup].into_iter().chain(Field::RESOURCES);
    let optional: Vec<Field> = OPTIONAL.into_iter().filter(|&field| profile.has_field(field)).collect();
    let counters = profile.counters().collect::<Vec<_>>();
    let header = (leading.into_iter().map(Field::name).chain(["Kernel_Name"]).chain(sizes().map(Field::name)))
        .chain(["Start_Timestamp", "End_Timestamp"])
        .chain(optional.iter().map(|field| field.name()))
        .chain(profile.has_ranks().then_some("Rank"))
        .map(str::to_owned)
        .chain(counters.iter().map(|&(_, name)| name.to_owned()));
    write_header(file, header, tags)?;
    let end = row_end(tags);

    let kernels: Vec<Vec<u8>> = profile.kernel_names().map(cell::text).collect();
    let push_row = |dispatch: DispatchId, by_counter: &mut Vec<f64>, out: &mut Vec<u8>| {
        let push_field = |out: &mut Vec<u8>, field| {
            cell::push_whole(out, profile.field(dispatch, field));
            out.push(b',');
        };
        leading.into_iter().for_each(|field| push_field(out, field));
        out.extend_from_slice(&kernels[profile.kernel(dispatch).index()]);
        out.push(b',');
        sizes().for_each(|field| push_field(out, field));
        let span = profile.span(dispatch);
        for timestamp in [span.start, span.end] {
            if let Some(time) = timestamp.time() {
                write!(out, "{time}").expect("writing to memory cannot fail");
            }
            out.push(b',');
        }
        optional.iter().for_each(|&field| push_field(out, field));

        if let Some(rank) = profile.rank(dispatch) {
            cell::push_whole(out, Some(rank.into()));
            out.push(b',');
        }
        profile.measured_row(dispatch, by_counter);
        for &(counter, _) in &counters {
            cell::push_number(out, by_counter[counter.index()]);
            out.push(b',');
        }
        out.pop();
        out.extend_from_slice(&end);
    };

    let row_bytes = 8 * counters.len() + kernels.iter().map(Vec::len).max().unwrap_or(0) + 100;
    let batches: Vec<&[DispatchId]> = dispatches.chunks(BATCH_BYTES.div_ceil(row_bytes)).collect();
    let render = |batch: &&[DispatchId], (by_counter, out): &mut (Vec<f64>, Vec<u8>)| {
        out.clear();
        batch.iter().for_each(|&dispatch| push_row(dispatch, by_counter, out));
    };
    let progress = progress_of(file, pace, dispatches.len());
    parallel::in_order(pace.threads.min(MAX_THREADS), &batches, render, |batch, (_, out)| {
        progress.advance(batch.len() as u64);
        file.write(out)
    })
}
