//! Sorts the processes of all files into passes.

use super::stacked;
use crate::profile::ids::{CounterId, FileId};
use crate::profile::launch::Field;
use crate::profile::recording::{Pass, Process, Recording};
use crate::profile::records::{Records, shared};
use crate::source::folder::csv_stem;
use crate::source::warning::SourceWarning;
use crate::source::workload::{InputFile, Layout};
use crate::support::collections::{HashSet, IndexSet};

pub fn sort(
    recording: &Recording,
    files: &[InputFile],
    layout: Layout,
    warnings: &mut Vec<SourceWarning>,
) -> Vec<Pass> {
    let (records, is_multiplexed) = (recording.records(), recording.is_multiplexed());
    let pid = |process: &Process| records.field(process.records[0], Field::Pid);
    // Each with its counters.
    let mut passes: Vec<(Pass, Vec<CounterId>)> = Vec::new();
    for (index, InputFile { found, is_long, .. }) in files.iter().enumerate() {
        let file = FileId::new(index);
        let own = recording.records_of(file);
        if own.is_empty() {
            warnings.push(SourceWarning::NoDispatches(found.name.clone()));
            continue;
        }
        // Only rocprofv3 spreads a pass over several files, and a multiplexed run has just one pass.
        let spans_files = layout == Layout::FilePerProcess || is_multiplexed && found.level.is_none();
        let first_open = if spans_files { 0 } else { passes.len() };
        let mut repeats_a_pass = false;
        for own in stacked::split(records, own, *is_long, is_multiplexed) {
            let counters = records.union(own.iter().map(|&record| records.set(record)));
            let process = Process { file, records: own };
            let is_its_pass = |(pass, known): &&mut (Pass, Vec<CounterId>)| {
                let last = &pass.processes[pass.processes.len() - 1];
                if last.file == file && !is_long {
                    true
                } else if is_multiplexed {
                    // A process with few launches does not get through all the sets.
                    shared(&counters, known) == counters.len().min(known.len())
                } else {
                    counters == *known && (last.file != file || pid(last) != pid(&process))
                }
            };
            if let Some((pass, known)) = passes[first_open..].iter_mut().find(is_its_pass) {
                pass.processes.push(process);
                if counters.len() > known.len() {
                    *known = counters;
                }
            } else {
                repeats_a_pass |= found.level.is_none() && passes.iter().any(|(_, known)| *known == counters);
                passes.push((Pass { processes: vec![process] }, counters));
            }
        }
        if repeats_a_pass {
            warnings.push(SourceWarning::RepeatedPass(found.name.clone()));
        }
    }
    if layout == Layout::FilePerProcess {
        warnings.extend(passes.iter().filter_map(|(pass, _)| unrelated_files(records, files, pass)));
    }
    passes.into_iter().map(|(pass, _)| pass).collect()
}

/// rocprofv3 names files after the process. Other prefixes suggest runs that were kept side by side.
fn unrelated_files(records: &Records, files: &[InputFile], pass: &Pass) -> Option<SourceWarning> {
    let file = |process: &Process| &files[process.file.index()].found;
    let without_pid = |process: &Process| {
        let stem = csv_stem(&file(process).path).unwrap_or_default();
        let pid = records.field(process.records[0], Field::Pid).map(|pid| pid.to_string());
        let is_whole_prefix = |word: &str| stem == format!("{word}_counter_collection");
        let is_pid = |word: &str| Some(word) == pid.as_deref() || is_whole_prefix(word) && word.parse::<u64>().is_ok();
        stem.split('_').filter(|word| !is_pid(word)).collect::<Vec<_>>().join("_")
    };
    let names: IndexSet<&String> = pass.processes.iter().map(|process| &file(process).name).collect();
    let prefixes: HashSet<String> = pass.processes.iter().map(without_pid).collect();
    (names.len() > 1 && prefixes.len() > 1).then(|| SourceWarning::UnrelatedFiles(names.into_iter().cloned().collect()))
}
