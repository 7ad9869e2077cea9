//! Tells which traces of a folder count, and which rank each is.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::input::file::{DataFile, FileContents};
use crate::input::warning::InputWarning;
use crate::profile::annotations::Annotations;
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::timestamp::{MAX_PAUSE_NS, Span, Time};
use crate::util::collections::order::Order;
use crate::util::collections::{HashSet, group_by};
use crate::util::paths::file_name;

/// One process in one file.
pub struct RankTrace<'a> {
    pub file: &'a DataFile,
    pub rank: Option<u32>,
    /// Whether the job gave it that rank.
    pub is_numbered: bool,
    pub is_from_merged_file: bool,
    pub contents: FileContents,
}

impl RankTrace<'_> {
    fn spans(&self) -> impl Iterator<Item = Span> {
        self.contents.records.all().map(|record| self.contents.records.span(record))
    }

    fn period(&self) -> Option<(Time, Time)> {
        self.contents.records.period(self.contents.records.all())
    }

    fn process(&self) -> Option<ProcessKey> {
        self.contents.records.configs().next().map(ProcessKey::of)
    }

    fn step_numbers(&self) -> impl Iterator<Item = u32> {
        self.contents.annotations.labels.iter().filter_map(|labels| labels.step)
    }

    /// Empty without steps. The profiler's own steps have one kind, whose text is empty.
    fn step_kinds(&self) -> HashSet<&str> {
        let Annotations { steps, texts, .. } = &self.contents.annotations;
        steps.iter().flatten().map(|step| texts[step.kind as usize].as_str()).collect()
    }

    /// Whether it is a later cycle or stage of the same process. A new container often gets the PID of the last one, so
    /// its steps must go on where those of `earlier` ended.
    fn continues(&self, earlier: &Self) -> bool {
        let Some(((start, _), (_, end))) = self.period().zip(earlier.period()) else { return false };
        let [kinds, earlier_kinds] = [self, earlier].map(Self::step_kinds);
        let goes_on = if kinds.contains("") {
            self.step_numbers().min() > earlier.step_numbers().max()
        } else {
            kinds.is_disjoint(&earlier_kinds) || start.since(end) <= MAX_PAUSE_NS
        };
        let is_same =
            (self.file.rank, self.rank, self.process()) == (earlier.file.rank, earlier.rank, earlier.process());
        is_same && start >= end && !kinds.is_empty() && !earlier_kinds.is_empty() && goes_on
    }
}

/// A server's numbers for data, pipeline and tensor parallelism, as in `TP-1-DP-0`. They sort as the ranks do.
pub fn place_in(label: &[u8]) -> [Option<u32>; 3] {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)(?:^|[^a-z])([DPT])P-?(\d+)").expect("it is valid"));
    [b"D", b"P", b"T"].map(|letter| {
        let part = PART.captures_iter(label).filter(|part| part[1].eq_ignore_ascii_case(letter)).last()?;
        str::from_utf8(&part[2]).ok()?.parse().ok()
    })
}

/// Drops the traces that add nothing, and gives each of the others a rank. They come in the order of their ranks.
pub fn arrange<'a>(mut traces: Vec<RankTrace<'a>>, warnings: &mut Vec<InputWarning>) -> Vec<RankTrace<'a>> {
    // A server's front end writes a trace without kernels or a rank.
    let has_kernels = |trace: &RankTrace| !trace.contents.records.is_empty();
    if traces.iter().any(has_kernels) {
        traces.retain(|trace| has_kernels(trace) || trace.rank.is_some());
    }
    drop_copies(&mut traces);
    number_replicas(&mut traces);
    let mut processes = by_process(traces);

    processes.order_by_key(|process| process[0].rank);
    let repeated = processes.windows(2).find(|pair| pair[0][0].rank.unwrap_or(0) == pair[1][0].rank.unwrap_or(0));
    if repeated.is_some() && processes[0][0].file.is_one_rank {
        let are_files_numbered = processes.iter().flatten().all(|trace| trace.file.is_numbered);
        for (number, process) in (0..).zip(&mut processes) {
            for trace in process {
                trace.rank = Some(if are_files_numbered { trace.file.rank } else { number });
                trace.is_numbered = are_files_numbered;
            }
        }
    } else if let Some([first, second]) = repeated {
        warnings.push(InputWarning::RepeatedRank {
            first: first[0].file.name.clone(),
            second: second[0].file.name.clone(),
        });
    }
    processes.into_iter().flatten().collect()
}

/// Each replica of a server counts its ranks from 0, and only the names of their files tell the replicas apart.
fn number_replicas(traces: &mut [RankTrace]) {
    let place = |trace: &RankTrace| place_in(file_name(&trace.file.path).as_bytes());
    let places: BTreeSet<_> = traces.iter().map(place).collect();
    let ranks: BTreeSet<_> = traces.iter().map(|trace| trace.rank).collect();
    if places.len() > ranks.len() && places.iter().all(|place| place.iter().any(Option::is_some)) {
        for trace in traces {
            trace.rank = Some(places.range(..place(trace)).count() as u32);
            trace.is_numbered = true;
        }
    }
}

/// The traces of each process, in the order of time. A server's steps are numbered through all of them.
fn by_process(traces: Vec<RankTrace>) -> Vec<Vec<RankTrace>> {
    let mut processes = Vec::<Vec<RankTrace>>::new();
    for mut alike in group_by(traces, |trace| (trace.file.rank, trace.rank, trace.process())).into_values() {
        alike.order_by_key(RankTrace::period);
        for mut trace in alike {
            let Some(process) = processes.last_mut().filter(|process| trace.continues(&process[process.len() - 1]))
            else {
                processes.push(vec![trace]);
                continue;
            };
            if !trace.step_kinds().contains("") {
                let first = process[process.len() - 1].step_numbers().max().map_or(0, |last| last + 1);
                for step in trace.contents.annotations.labels.iter_mut().flat_map(|labels| &mut labels.step) {
                    *step += first;
                }
            }
            process.push(trace);
        }
    }
    processes
}

/// `x.json.gz` can lie beside `x.json`, and a merged trace beside the traces that it was made of.
fn drop_copies(traces: &mut Vec<RankTrace>) {
    let mut seen = HashSet::default();
    traces.retain(|trace| seen.insert((trace.file.rank, trace.rank, trace.process(), Vec::from_iter(trace.spans()))));
    if traces.iter().any(|trace| trace.is_from_merged_file) {
        let sources: HashSet<Span> =
            traces.iter().filter(|trace| !trace.is_from_merged_file).flat_map(RankTrace::spans).collect();
        let is_copy = |trace: &RankTrace| !sources.is_empty() && trace.spans().all(|span| sources.contains(&span));
        traces.retain(|trace| !(trace.is_from_merged_file && is_copy(trace)));
    }
}
