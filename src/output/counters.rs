//! `NAME_counters.csv`: a row per dispatch with what was measured.

use std::io::Write;

use super::atomic::Pending;
use super::{cell, write_batches, write_header};
use crate::support::error::Result;
use crate::support::progress::Pace;
use crate::workload::Workload;
use crate::workload::launch::Field;

const BATCH_BYTES: usize = 512 << 10;
const OPTIONAL: [Field; 5] = [Field::WaveSize, Field::KernelId, Field::CorrelationId, Field::Queue, Field::Pid];

pub fn write(file: &mut Pending, workload: &Workload, dispatches: &[u32], pace: Pace) -> Result<()> {
    let leading = [Field::DispatchId, Field::Gpu];
    let sizes = || [Field::Grid, Field::Workgroup].into_iter().chain(Field::RESOURCES);
    let optional: Vec<Field> = OPTIONAL.into_iter().filter(|&field| workload.has_field(field)).collect();
    let counters = workload.counters();
    let header = (leading.into_iter().map(Field::name).chain(["Kernel_Name"]).chain(sizes().map(Field::name)))
        .chain(["Start_Timestamp", "End_Timestamp"])
        .chain(optional.iter().map(|field| field.name()))
        .map(str::to_owned)
        .chain(counters.iter().map(|&(_, name)| name.to_owned()));
    write_header(file, header)?;

    let kernels: Vec<Vec<u8>> = workload.store.kernels.iter().map(|name| cell::text(name)).collect();
    let push_row = |dispatch: u32, by_counter: &mut Vec<f64>, out: &mut Vec<u8>| {
        let push_field = |out: &mut Vec<u8>, field| {
            cell::push_whole(out, workload.field(dispatch, field));
            out.push(b',');
        };
        leading.into_iter().for_each(|field| push_field(out, field));
        out.extend_from_slice(&kernels[workload.setup(dispatch).kernel as usize]);
        out.push(b',');
        sizes().for_each(|field| push_field(out, field));
        let own = workload.dispatch(dispatch);
        for timestamp in [own.launch.start, own.launch.end] {
            if let Some(time) = timestamp.time() {
                write!(out, "{time}").expect("writing to memory cannot fail");
            }
            out.push(b',');
        }
        optional.iter().for_each(|&field| push_field(out, field));

        by_counter.clear();
        by_counter.resize(workload.store.counters.len(), f64::NAN);
        // Backwards, so that the first pass with a counter has the last word.
        for (counter, value) in own.measurements.iter().flat_map(|measurement| workload.store.pairs(measurement)).rev()
        {
            by_counter[counter as usize] = value;
        }
        for &(counter, _) in &counters {
            cell::push_number(out, by_counter[counter as usize]);
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    };

    let row_bytes = 8 * counters.len() + kernels.iter().map(Vec::len).max().unwrap_or(0) + 100;
    let batches: Vec<&[u32]> = dispatches.chunks(BATCH_BYTES.div_ceil(row_bytes)).collect();
    write_batches(file, pace, &batches, |batch, by_counter, out| {
        batch.iter().for_each(|&dispatch| push_row(dispatch, by_counter, out));
    })
}
