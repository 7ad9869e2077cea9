//! Baseline files. Users commit them, so every released version must keep opening.

mod current;
mod gpu;
mod older;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::analysis::Options;
use crate::compare::run::{Device, Filters, Run, includes};
use crate::compare::table::{Detail, Each, Patterns};
use crate::compare::values::Values;
use crate::gate::measure::Measured;
pub use crate::gate::stored::current::{VERSION, render};
use crate::input::discover::search::{WorkloadFiles, discover};
use crate::input::formats::is_profile;
use crate::profile::kernel::Kernel;
use crate::util::collections::HashMap;
use crate::util::decode::decoder;
use crate::util::error::{Error, Result};
use crate::util::escape::printable;
use crate::util::peek;

const RESTORE: &str = "restore it, or write it again with `pmcdump baseline`";

/// What the `--baseline` options name.
#[derive(Default)]
pub struct Baselines {
    /// The runs of the stored files.
    pub stored: Vec<Run>,
    pub workloads: Vec<WorkloadFiles>,
    /// Those of the workloads.
    pub workload_paths: Vec<PathBuf>,
}

impl Baselines {
    pub fn open(paths: &[PathBuf], as_ranks: bool) -> Result<Self> {
        let mut baselines = Self::default();
        for path in paths {
            // A profile can be JSON too.
            match if is_profile(path) { None } else { load(path)? } {
                Some(runs) => baselines.stored.extend(runs),
                None => {
                    baselines.workloads.push(discover(path, as_ranks)?);
                    baselines.workload_paths.push(path.clone());
                }
            }
        }
        Ok(baselines)
    }
}

/// `None` if `path` is not JSON, and so may be a workload.
pub fn load(path: &Path) -> Result<Option<Vec<Run>>> {
    let reading = |error| Error::reading(path, &error);
    let is_object =
        path.exists() && !path.is_dir() && peek::text_at_start(path).map_err(reading)?.trim_start().starts_with('{');
    if !is_object && path.extension().is_none_or(|extension| extension != "json") {
        return Ok(None);
    }
    let mut source = Vec::new();
    peek::open(path).and_then(|file| decoder(file).read_to_end(&mut source)).map_err(reading)?;
    parse(path, &String::from_utf8_lossy(&source)).map(Some)
}

pub fn parse(path: &Path, source: &str) -> Result<Vec<Run>> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("not a baseline, or a damaged one: {}", printable(&error.to_string()));
        Error::at(path, error.line().max(1) as u64, cause, RESTORE)
    };
    let runs = match serde_json::from_str::<Versioned>(source).map_err(damaged)?.format_version {
        VERSION => current::read(source),
        version @ 1..VERSION => older::read(source, version),
        version => {
            let cause =
                format!("the baseline has format_version {version}, and this pmcdump reads versions 1 to {VERSION}");
            return Err(Error::in_file(path, cause, "use a newer pmcdump, or write it again with `pmcdump baseline`"));
        }
    };
    let cause = "the baseline is damaged: its runs, devices and values do not fit together";
    let runs = runs.map_err(damaged)?.filter(|runs| !runs.is_empty() && runs.iter().all(fits_together));
    runs.ok_or_else(|| Error::in_file(path, cause, RESTORE))
}

fn fits_together(run: &Run) -> bool {
    let devices = run.devices.len();
    let are_devices_known = run.devices.iter().filter_map(|device| device.follows).all(|earlier| earlier < devices);
    are_devices_known
        && run.tables.first().is_some_and(|table| table.skip == 0)
        && run.tables.iter().all(|table| {
            let are_rows_whole = table.rows.iter().chain(&table.steps).all(|row| {
                let times = row.times;
                let are_ordered =
                    0.0 <= times.second_slowest && times.second_slowest <= times.slowest && times.slowest <= times.sum;
                row.device < devices
                    && (1..=u32::MAX as usize).contains(&row.dispatches)
                    && times.count <= row.dispatches
                    && are_ordered
            });
            let fits_rows = |values: &[Option<Values>]| {
                values.len() == table.rows.len()
                    && values.iter().zip(&table.rows).all(|(values, row)| {
                        values.as_ref().is_none_or(|values| values.summary.count <= row.dispatches)
                    })
            };
            are_rows_whole && table.columns.iter().all(|column| fits_rows(&column.values))
        })
}

/// Gives a stored run the names that it has only as fingerprints, as far as the new runs have those kernels.
pub fn name_kernels(run: &mut Run, new: &[Measured]) {
    if run.tables.iter().flat_map(|table| &table.rows).all(|row| !row.kernel.is_unnamed()) {
        return;
    }
    let names: HashMap<u64, &Kernel> =
        new.iter().flat_map(|new| &new.kernels).map(|kernel| (kernel.fingerprint(), kernel)).collect();
    for table in &mut run.tables {
        for row in table.rows.iter_mut().filter(|row| row.kernel.is_unnamed()) {
            if let Some(&kernel) = names.get(&row.kernel.fingerprint()) {
                row.kernel = kernel.clone();
            }
        }
        if table.detail == Detail::Full && table.rows.iter().all(|row| !row.kernel.is_unnamed()) {
            table.covers = vec![Patterns::default()];
        }
    }
}

/// Drops from a stored run what the filters would have left out of its workload, as far as that is possible.
pub fn narrow(run: &mut Run, options: &Options) {
    let wanted = Filters::of(options);
    let has_pid = |device: &Device| device.pid.is_some_and(|pid| wanted.pid.contains(&pid));
    let lacks_all_pids = !run.devices.iter().any(has_pid);
    let knows_devices = run.filters.is_some();
    let is_admitted = |device: &Device| {
        !knows_devices || options.filter.admits_gpu(device.gpu_id) && (lacks_all_pids || has_pid(device))
    };
    let admitted: Vec<bool> = run.devices.iter().map(is_admitted).collect();
    let has_other_kernels =
        run.filters.as_ref().map_or(!wanted.kernel.is_empty(), |stored| stored.kernel != wanted.kernel);
    // Neither a total of an older baseline nor a median can be taken apart.
    run.tables.retain(|table| table.only_for.is_none() || !has_other_kernels);
    for table in &mut run.tables {
        let is_of_total = table.only_for.is_some();
        let admits_kernel = |kernel: &Kernel| {
            wanted.kernel.is_empty() || is_of_total || !kernel.is_unnamed() && options.filter.admits_kernel(kernel)
        };
        table.retain_rows(|row| admitted[row.device] && admits_kernel(&row.kernel));
        table.steps.retain(|row| admitted[row.device]);
        table.medians.retain(|key, _| !has_other_kernels || !key.each.is_total() && key.each != Each::Case);
    }
    let Some(stored) = &mut run.filters else { return };
    if includes(&stored.kernel, &wanted.kernel) {
        stored.kernel = wanted.kernel;
    }
    if includes(&stored.gpu_id, &wanted.gpu_id) {
        stored.gpu_id = wanted.gpu_id;
    }
}
