//! Finds the files of a workload, and reads them into passes.

mod agents;
mod csv;
pub mod discover;
mod folder;
pub mod roofline;
mod settings;
mod sysinfo;
pub mod warning;
pub mod workload;

use crate::profile::launch::Field;
use crate::profile::multiplex::Policy;
use crate::profile::recording::Recording;
use crate::profile::records::MAX_COUNTERS;
use crate::support::error::{Error, Result};
use crate::support::progress::Pace;
use discover::Found;
use warning::SourceWarning;
use workload::{InputFile, Workload};

/// `policy` overrides the one that the workload names.
pub fn read(
    found: Found,
    policy: Option<Policy>,
    pace: Pace,
    warnings: &mut Vec<SourceWarning>,
) -> Result<(Workload, Recording)> {
    let mut recording = Recording::default();
    let settings_file = settings::read(&found.folder, policy, &mut recording)?;
    let mut files = Vec::new();
    csv::read_all(&found.files, pace, csv::Tuning::default(), warnings, |file, contents| {
        files.push(InputFile {
            found: file.clone(),
            is_long: contents.is_long,
            gpus: contents.records.setups().map(|setup| setup.get(Field::Gpu)).collect(),
            counts_gpus_only: contents.counts_gpus_only,
        });
        recording.add_file(contents.records, file.level);
        if recording.records().counter_names().len() > MAX_COUNTERS {
            return Err(csv::too_many_counters(&file.path, 1));
        }
        Ok(())
    })?;
    if recording.records().is_empty() {
        let next_step = "profile again, and check that the program launches a kernel that the profiler's filters admit";
        return Err(Error::in_file(&found.files[0].path, "the workload has no dispatches", next_step));
    }
    recording.passes = csv::passes::sort(&recording, &files, found.layout, warnings);
    let agents = agents::read_all(&files);
    Ok((Workload { folder: found.folder, layout: found.layout, files, settings_file, agents }, recording))
}
