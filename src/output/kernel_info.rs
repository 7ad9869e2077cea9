//! `NAME_kernel_info.csv`: a row per kernel, GPU and launch configuration, with its times.

use super::atomic::Pending;
use super::{cell, write_header};
use crate::support::collections::group_by;
use crate::support::error::Result;
use crate::support::stats;
use crate::workload::Workload;
use crate::workload::kernel_name::short_name;
use crate::workload::launch::Field;

const SIZES: [Field; 3] = [Field::Gpu, Field::Grid, Field::Workgroup];

/// Launches that are summed up together.
pub struct Timing {
    pub first_dispatch: u32,
    pub launches: usize,
    /// Of the launches that have one.
    pub durations: Vec<f64>,
    /// NaN without durations, as is `percent`.
    pub total: f64,
    pub percent: f64,
}

/// The groups by total time, largest first. Ties keep their order.
pub fn timings(workload: &Workload, groups: impl Iterator<Item = Vec<u32>>) -> Vec<Timing> {
    let timing = |group: Vec<u32>| {
        let durations: Vec<f64> = group.iter().filter_map(|&each| workload.dispatch(each).launch.duration()).collect();
        Timing {
            first_dispatch: group[0],
            launches: group.len(),
            total: stats::sum(&durations),
            durations,
            percent: f64::NAN,
        }
    };
    let mut timings: Vec<Timing> = groups.map(timing).collect();
    let whole: f64 = timings.iter().map(|timing| timing.total.max(0.0)).sum();
    timings.iter_mut().for_each(|timing| timing.percent = 100.0 * timing.total / whole);
    timings.sort_by(|a, b| b.total.max(-1.0).total_cmp(&a.total.max(-1.0)));
    timings
}

pub fn write(file: &mut Pending, workload: &Workload, dispatches: &[u32]) -> Result<()> {
    let header = (["Kernel_Name", "Short_Name"].into_iter().chain(SIZES.map(Field::name)).chain(["Workgroups"]))
        .chain(Field::RESOURCES.map(Field::name))
        .chain(["Count", "Sum(ns)", "Mean(ns)", "Median(ns)", "Min(ns)", "Max(ns)", "Pct"]);
    write_header(file, header.map(str::to_owned))?;

    let configuration = |dispatch: u32| {
        let setup = workload.setup(dispatch);
        (
            setup.kernel,
            SIZES.map(|field| setup.get(field)),
            setup.workgroups(),
            Field::RESOURCES.map(|field| setup.get(field)),
        )
    };
    let groups = group_by(dispatches.iter().copied(), |&dispatch| configuration(dispatch));
    let mut out = Vec::new();
    for Timing { first_dispatch, launches, mut durations, total, percent } in timings(workload, groups.into_values()) {
        let name = workload.kernel_name(first_dispatch);
        cell::push_text(&mut out, name);
        out.push(b',');
        cell::push_text(&mut out, &short_name(name));
        let (_, sizes, workgroups, resources) = configuration(first_dispatch);
        for value in sizes.into_iter().chain([workgroups]).chain(resources).chain([Some(launches as u64)]) {
            out.push(b',');
            cell::push_whole(&mut out, value);
        }
        let (mean, median) = (stats::mean(&durations), stats::median(&mut durations));
        for value in [total, mean, median, stats::min(&durations), stats::max(&durations), percent] {
            out.push(b',');
            cell::push_number(&mut out, value);
        }
        out.push(b'\n');
    }
    file.write(&out)
}
