//! `NAME_kernel_info.csv`: a row per kernel, GPU and launch configuration, with its times.

use crate::outfile::file::OutputFile;
use crate::profile::kernel::short_name;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;
use crate::profile::timing::{SIZES, Timing, Timings};
use crate::render::csv::cell;
use crate::render::csv::header::write_header;
use crate::render::csv::tags::{Tag, row_end};
use crate::util::collections::HashMap;
use crate::util::error::Result;

const FLUSHED_BYTES: usize = 1 << 20;

pub fn write(file: &mut OutputFile, profile: &Profile, timings: &Timings, tags: &[Tag]) -> Result<()> {
    let header = (["Kernel_Name", "Short_Name"].into_iter().chain(SIZES.map(Field::name)).chain(["Workgroups"]))
        .chain(Field::RESOURCES.map(Field::name))
        .chain(["Count", "Sum(ns)", "Mean(ns)", "Median(ns)", "Min(ns)", "Max(ns)", "Pct"]);
    write_header(file, header.map(str::to_owned), tags)?;
    let end = row_end(tags);

    let mut names = HashMap::default();
    let mut out = Vec::new();
    for Timing { dispatches, total, mean, median, min, max, percent } in timings.iter() {
        let first = dispatches[0];
        let both_names = names.entry(profile.name_id(first)).or_insert_with(|| {
            let name = profile.kernel_name(first);
            [cell::text(name), cell::text(&short_name(name))].join(&b',')
        });
        out.extend_from_slice(both_names);
        let get = profile.fields(first);
        let sizes = SIZES.map(get).into_iter().chain([workgroups(get)]).chain(Field::RESOURCES.map(get));
        for value in sizes.chain([Some(dispatches.len() as u64)]) {
            out.push(b',');
            cell::push_integer(&mut out, value);
        }
        for value in [total, mean, median, min, max, percent] {
            out.push(b',');
            cell::push_number(&mut out, value);
        }
        out.extend_from_slice(&end);
        if out.len() > FLUSHED_BYTES {
            file.write(&out)?;
            out.clear();
        }
    }
    file.write(&out)
}
