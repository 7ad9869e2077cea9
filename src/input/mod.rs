//! Finds the files of a workload, and reads them into passes.

pub mod csv;
pub mod discover;
pub mod machine;
pub mod passes;
pub mod rocpd;
pub mod settings;
pub mod stale;
pub mod warning;
pub mod workload;

use crate::input::csv::columns::too_many_counters;
use crate::input::discover::search::WorkloadFiles;
use crate::input::machine::agents::{Agent, AgentFiles};
use crate::input::machine::describe::has_several_chips;
use crate::input::passes::process_trace::{Pids, ProcessTrace};
use crate::input::passes::{earlier_runs, process_trace, sort};
use crate::input::warning::InputWarning;
use crate::input::workload::{DataFile, Format, InputFile, Workload};
use crate::profile::store::launch::Field;
use crate::profile::store::recording::{Pass, Policy, Recording};
use crate::profile::store::records::{MAX_COUNTERS, Records};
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
    let mut reader = Reader::default();
    let settings_file = settings::read(&found.files[0].home, policy, &mut reader.recording)?;
    let (databases, tables): (Vec<_>, Vec<_>) =
        found.files.into_iter().partition(|file| file.format == Format::Database);
    // CSV goes first, as it wins over a database of the same process.
    reader.read_tables(&tables, parallelism, warnings)?;
    reader.read_databases(&databases, parallelism, warnings)?;
    let Reader { mut recording, files, .. } = reader;

    if recording.records().is_empty() {
        let next_step = "profile again, and check that the program launches a kernel that the profiler's filters admit";
        return Err(Error::in_file(&files[0].found.path, "the workload has no dispatches", next_step));
    }
    let mut traces = process_trace::of_files(&recording, &files, warnings);
    process_trace::choose(&mut traces, pids)?;
    let chosen = traces.iter().map(|trace| trace.process.file).collect();
    let is_accepted = traces.iter().any(|trace| trace.pid().is_some_and(|pid| pids.chosen.contains(&pid)));
    recording.passes = arrange(&recording, traces, found.as_ranks, is_accepted, warnings);
    let invalid_reason = warnings.iter().find_map(InputWarning::invalid_reason);
    let workload = Workload { folder: found.folder, files, settings_file, invalid_reason, chosen };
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
    let ranks = group_by(traces, |trace| trace.process.rank);
    let (is_one_folder, mut passes) = (ranks.len() == 1, Vec::<Pass>::new());
    for own in ranks.into_values() {
        let mut sorted = sort::into_passes(own, recording.is_multiplexed(), as_ranks, warnings);
        if let [only] = &mut sorted[..]
            && as_ranks
            && is_one_folder
        {
            let mut files = IndexSet::default();
            only.iter_mut().for_each(|trace| trace.process.rank = files.insert_full(trace.process.file).0 as u32);
        } else if !is_accepted {
            warnings.extend(earlier_runs::find(recording.records(), &sorted));
        }
        passes.resize_with(passes.len().max(sorted.len()), || Pass { processes: Vec::new() });
        for (pass, traces) in passes.iter_mut().zip(sorted) {
            pass.processes.extend(traces.into_iter().map(|trace| trace.process));
        }
    }
    passes
}

#[derive(Default)]
struct Reader {
    recording: Recording,
    files: Vec<InputFile>,
}

impl Reader {
    fn add(&mut self, found: DataFile, records: Records, is_long: bool, agents: Result<Vec<Agent>>) -> Result<()> {
        self.recording.add_file(records, found.level);
        if self.recording.records().counter_names().len() > MAX_COUNTERS {
            return Err(too_many_counters(&found.path, 1));
        }
        self.files.push(InputFile { found, is_long, agents });
        Ok(())
    }

    fn read_tables(
        &mut self,
        files: &[DataFile],
        parallelism: Parallelism,
        warnings: &mut Vec<InputWarning>,
    ) -> Result<()> {
        let (mut agent_files, mut joined) = (AgentFiles::default(), Vec::new());
        csv::read_all(files, parallelism, csv::Tuning::default(), warnings, |file, mut contents| {
            let trace = csv::trace::supply_times(file, &mut contents.records)?;
            joined.extend((!file.joined_from.is_empty()).then(|| (file.clone(), stale::Claims::of(&contents.records))));
            self.recording.has_summed_instances |= contents.is_from_rocprofv3;
            let agents = agent_files.agents_of(&file.path, &contents.records, contents.counts_gpus_only);
            self.add(DataFile { trace, ..file.clone() }, contents.records, contents.is_long, agents)
        })?;
        for (file, claims) in joined {
            // A pass that was cut off is itself a sign of a run that never came to its join.
            if claims.are_stale(&file.joined_from, parallelism).unwrap_or(true) {
                warnings.push(InputWarning::Stale { joined: file.name, first_pass: file.joined_from[0].name.clone() });
            }
        }
        Ok(())
    }

    fn read_databases(
        &mut self,
        files: &[DataFile],
        parallelism: Parallelism,
        warnings: &mut Vec<InputWarning>,
    ) -> Result<()> {
        let mut seen = self.recording.records().configs().filter_map(|config| config.get(Field::Guid)).collect();
        for file in files {
            let (records, agents) = rocpd::read(file, &mut seen, parallelism, warnings)?;
            self.recording.has_summed_instances = true;
            self.add(file.clone(), records, true, agents)?;
        }
        Ok(())
    }
}
