//! Finds the files of a workload, and reads them into passes.

pub mod copies;
pub mod csv;
pub mod discover;
pub mod file;
pub mod foreign;
pub mod formats;
pub mod machine;
pub mod passes;
pub mod pasted_times;
pub mod range_path;
pub mod rocpd;
pub mod roctx;
pub mod settings;
pub mod stale;
pub mod torch;
pub mod trace_times;
pub mod warning;
pub mod workload;

use crate::input::csv::columns::too_many_counters;
use crate::input::discover::names;
use crate::input::discover::search::WorkloadFiles;
use crate::input::file::{DataFile, Format};
use crate::input::machine::describe::has_several_chips;
use crate::input::passes::process_trace::{Pids, ProcessTrace};
use crate::input::passes::{earlier_runs, process_trace, sort};
use crate::input::roctx::csv::MarkerFiles;
use crate::input::trace_times::supply_times;
use crate::input::warning::InputWarning;
use crate::input::workload::{InputFile, Workload};
use crate::profile::store::recording::{Pass, Policy, Recording};
use crate::profile::store::records::MAX_COUNTERS;
use crate::util::collections::{IndexSet, group_by};
use crate::util::error::{Error, Result};
use crate::util::progress::Parallelism;

/// `policy` overrides the one that the workload names.
pub fn read(
    found: WorkloadFiles,
    policy: Option<Policy>,
    pids: &Pids,
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Result<(Workload, Recording)> {
    warnings.extend(found.warnings);
    let mut recording = Recording::default();
    let settings_file = settings::read(&found.files[0].home, policy, &mut recording)?;
    let mut markers = MarkerFiles::default();
    let files = read_files(&found.files, &mut recording, &mut markers, parallelism, warnings)?;

    if recording.records().is_empty() {
        let next_step = match files[0].found.format {
            Format::Torch => torch::NO_KERNELS,
            _ => "profile again, and check that the program launches a kernel that the profiler's filters admit",
        };
        return Err(Error::in_file(&files[0].found.path, "the workload has no dispatches", next_step));
    }
    // The files of a process that `--pid` leaves out do not matter.
    let mut passed_over = found.passed_over;
    passed_over.retain(|path| {
        names::prefix(path)
            .parse()
            .map_or(true, |pid| pids.chosen.is_empty() || pids.may_lack_all || pids.chosen.contains(&pid))
    });
    copies::check(&passed_over, &found.folder, &recording, &files, parallelism, warnings);
    let timestamps_file = pasted_times::restore(&mut recording, &files, parallelism, warnings);
    let mut traces = process_trace::of_files(&recording, &files, warnings);
    process_trace::choose(&mut traces, pids)?;
    process_trace::drop_traced_processes(recording.records(), &mut traces, warnings);
    recording.has_numbered_ranks = files.iter().all(|file| file.found.is_numbered);
    let chosen = traces.iter().map(|trace| trace.process.file).collect();
    let is_accepted = traces.iter().any(|trace| trace.pid().is_some_and(|pid| pids.chosen.contains(&pid)));
    recording.passes = arrange(&recording, traces, found.as_ranks, is_accepted, warnings);
    let invalid_reason = warnings.iter().find_map(InputWarning::invalid_reason);
    let workload = Workload {
        folder: found.folder,
        files,
        other_files: settings_file.into_iter().chain(timestamps_file).chain(markers.read).collect(),
        invalid_reason,
        chosen,
    };
    recording.always_joins_on_gpu = has_several_chips(&workload)?;
    Ok((workload, recording))
}

/// The n-th pass of the job is the n-th of each rank. With `is_accepted`, the user has said that it is one run.
fn arrange(
    recording: &Recording,
    traces: Vec<ProcessTrace>,
    as_ranks: bool,
    is_accepted: bool,
    warnings: &mut Vec<InputWarning>,
) -> Vec<Pass> {
    if traces[0].file.found.format == Format::Torch {
        return vec![Pass { processes: traces.into_iter().map(|trace| trace.process).collect() }];
    }
    let ranks = group_by(traces, |trace| trace.process.rank);
    let is_one_folder = ranks.len() == 1;
    let mut passes = Vec::<Pass>::new();
    for of_rank in ranks.into_values() {
        let mut sorted = sort::into_passes(of_rank, recording.is_multiplexed(), as_ranks, warnings);
        if let [only] = &mut sorted[..]
            && as_ranks
            && is_one_folder
            && !only[0].file.found.is_numbered
        {
            let mut files = IndexSet::default();
            only.iter_mut().for_each(|trace| trace.process.rank = files.insert_full(trace.process.file).0 as u32);
        } else if !is_accepted {
            warnings.extend(earlier_runs::find(recording, &sorted));
        }
        passes.resize_with(passes.len().max(sorted.len()), || Pass { processes: Vec::new() });
        for (pass, traces) in passes.iter_mut().zip(sorted) {
            pass.processes.extend(traces.into_iter().map(|trace| trace.process));
        }
    }
    passes
}

fn read_files(
    found: &[DataFile],
    recording: &mut Recording,
    markers: &mut MarkerFiles,
    parallelism: Parallelism,
    warnings: &mut Vec<InputWarning>,
) -> Result<Vec<InputFile>> {
    let mut files = Vec::new();
    let mut joined = Vec::new();
    let mut of_contents = Vec::new();
    formats::read_all(found, parallelism, warnings, |file, mut contents| {
        let trace = supply_times(file, &mut contents.records, parallelism, &mut of_contents)?;
        let dispatches = contents.records.discard_impossible_sizes();
        if dispatches > 0 {
            of_contents.push(InputWarning::ImpossibleWorkgroups { file: file.name.clone(), dispatches });
        }
        if !file.joined_from.is_empty() {
            joined.push((file.clone(), stale::Claims::of(&contents.records)));
        }
        recording.is_from_rocprofv3 |= contents.is_from_rocprofv3;
        let marked = markers.ranges_of(file, &contents.records, &mut of_contents);
        let first_record = recording.records().len();
        recording.annotations.append(marked.unwrap_or(contents.annotations), first_record);
        recording.add_file(contents.records, file.level);
        if recording.records().counter_names().len() > MAX_COUNTERS {
            return Err(too_many_counters(&file.path, 1));
        }
        files.push(InputFile {
            found: DataFile { trace, ..file.clone() },
            is_long: contents.is_long,
            agents: contents.agents,
        });
        Ok(())
    })?;
    warnings.append(&mut of_contents);
    for (file, claims) in joined {
        // A pass that was cut off is itself a sign of a run that never came to its join.
        if claims.are_stale(&file.joined_from, parallelism).unwrap_or(true) {
            warnings.push(InputWarning::Stale { joined: file.name, first_pass: file.joined_from[0].name.clone() });
        }
    }
    Ok(files)
}
