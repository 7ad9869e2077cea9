//! Finds the values that are readable but cannot be true, before the passes are joined.

use crate::profile::counter_name::total_of;
use crate::profile::store::ids::{CounterId, RecordId};
use crate::profile::store::recording::Recording;
use crate::profile::store::records::Records;
use crate::profile::store::timestamp::{MAX_DURATION_NS, Span, Time, Timestamp};
use crate::profile::warning::ProfileWarning;
use crate::util::collections::HashMap;

/// A clock counts from the machine's start, so a dispatch that seems to run from 0 for this long has no real start.
const MAX_NS_FROM_ZERO: f64 = 60e9;
/// A trace in whole microseconds has some durations of 0, but not this share of them.
const MAX_ZERO_SHARE: f64 = 0.9;
/// In such a trace, a process with fewer dispatches can have only tiny ones, and is judged with the whole workload.
const MIN_DISPATCHES: usize = 10;

/// A dispatch that has waves takes at least one cycle.
const CLOCKS: [&str; 2] = ["GRBM_COUNT", "SQ_WAVE_CYCLES"];

fn processes(recording: &Recording) -> impl Iterator<Item = &[RecordId]> + Clone {
    recording.passes.iter().flat_map(|pass| &pass.processes).map(|process| &process.records[..])
}

/// Makes them absent, so that another pass can supply the times.
pub fn discard_impossible_times(recording: &mut Recording, warnings: &mut Vec<ProfileWarning>) {
    let records = &recording.records;
    if !records.spans.has_extremes {
        return;
    }
    let mut zero_starts = Vec::new();
    let mut zero_durations = Vec::<RecordId>::new();
    let is_all_zero = are_nearly_all_zero(records, processes(recording).flatten());
    for process in processes(recording) {
        let has_nanoseconds =
            |&record: &RecordId| records.span(record).start.time().is_some_and(|start| start.ns % 1000 != 0);
        let stands_alone = process.len() >= MIN_DISPATCHES || process.iter().any(has_nanoseconds);
        if is_all_zero || stands_alone && are_nearly_all_zero(records, process.iter()) {
            zero_durations.extend(process.iter().filter(|&&record| records.span(record).times().is_some()));
        } else {
            zero_starts.extend(false_starts(records, process));
        }
    }
    let mut spans = HashMap::default();
    spans.extend(zero_durations.iter().map(|&record| (record, Span::ABSENT)));
    spans.extend(zero_starts.iter().map(|&record| (record, Span { start: Timestamp::Absent, ..records.span(record) })));
    let is_endless = |record: &&RecordId| {
        records.span(**record).duration().is_some_and(|ns| ns > MAX_DURATION_NS as f64) && !spans.contains_key(*record)
    };
    let endless: Vec<&RecordId> = processes(recording).flatten().filter(is_endless).collect();
    spans.extend(endless.iter().map(|&&record| (record, Span { end: Timestamp::Absent, ..records.span(record) })));
    if !endless.is_empty() {
        warnings.push(ProfileWarning::EndlessDurations(endless.len()));
    }
    if !zero_durations.is_empty() {
        warnings.push(ProfileWarning::ZeroDurations(zero_durations.len()));
    }
    if !zero_starts.is_empty() {
        warnings.push(ProfileWarning::ZeroStarts(zero_starts.len()));
    }
    if !spans.is_empty() {
        recording.records.replace_spans(|records, record| spans.get(&record).copied().unwrap_or(records.span(record)));
    }
}

fn are_nearly_all_zero<'a>(records: &Records, chosen: impl Iterator<Item = &'a RecordId>) -> bool {
    let mut timed = 0.0;
    let mut zero = 0.0;
    for duration in chosen.filter_map(|&record| records.span(record).duration()) {
        timed += 1.0;
        zero += f64::from(duration == 0.0);
    }
    zero > 0.0 && zero >= MAX_ZERO_SHARE * timed
}

/// The records that start at 0 although their process does not count its time from 0.
fn false_starts(records: &Records, process: &[RecordId]) -> Vec<RecordId> {
    let starts_at_zero =
        |record: &RecordId| records.span(*record).times().is_some_and(|(start, _)| start == Time::ZERO);
    let others = records.period(process.iter().copied().filter(|record| !starts_at_zero(record)));
    let is_false = |record: &RecordId| {
        let duration = records.span(*record).duration().unwrap_or_default();
        // All the others lie further from 0 than from each other, and this one reaches in among them.
        let is_among_others = others.is_some_and(|(first, last)| {
            let offset = first.since(Time::ZERO);
            offset > last.since(first) && duration > offset
        });
        duration > MAX_NS_FROM_ZERO || is_among_others
    };
    process.iter().copied().filter(starts_at_zero).filter(is_false).collect()
}

/// Whether the counters of a dispatch worked in one pass. Zeros stay in any case, as they were recorded.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Counting {
    Worked,
    /// Its zeros may be real. Either its process has only zeros in this pass and no witness, as is usual for a pass of
    /// LDS counters, or one of the counters that no dispatch leaves at 0 was counted and another was not.
    Unproven,
    Failed,
}

/// By record. Empty if counting always worked.
pub fn judge_counting(recording: &Recording) -> Vec<Counting> {
    let records = &recording.records;
    // The witnesses: no dispatch can leave them at 0.
    let [waves, cycles] =
        ["SQ_WAVES", "GRBM_GUI_ACTIVE"].map(|name| Some(records.values_of(recording.find_counter(name)?)));
    let clocks: Vec<_> =
        CLOCKS.iter().filter_map(|name| Some(records.values_of(recording.find_counter(name)?))).collect();
    let is_all_zero = |process: &[RecordId]| {
        let mut values = process.iter().flat_map(|&record| records.pairs(record)).peekable();
        values.peek().is_some() && values.all(|(_, value)| value == 0.0)
    };
    let of_zeros = if has_counts(records) { Counting::Unproven } else { Counting::Failed };
    let mut counting = Vec::new();
    for process in processes(recording) {
        let of_process = if is_all_zero(process) { of_zeros } else { Counting::Worked };
        for &record in process {
            let of_record = match [&waves, &cycles].map(|read| read.as_ref().and_then(|read| read(record))) {
                [_, Some(0.0)] | [Some(0.0), None] => Counting::Failed,
                [Some(0.0), Some(_)] => Counting::Unproven,
                _ if of_process == Counting::Worked && clocks.iter().any(|read| read(record) == Some(0.0)) => {
                    Counting::Unproven
                }
                _ => of_process,
            };
            if of_record != Counting::Worked {
                counting.resize(records.len(), Counting::Worked);
                counting[record.index()] = of_record;
            }
        }
    }
    counting
}

fn has_counts(records: &Records) -> bool {
    records.all().flat_map(|record| records.pairs(record)).any(|(_, value)| value != 0.0)
}

/// A wave is in flight for at least one cycle, so its cycles and the total of its level are 0 only if they were not counted.
pub fn discard_empty_cycles(recording: &mut Recording, warnings: &mut Vec<ProfileWarning>) {
    let total = total_of("SQ_LEVEL_WAVES");
    for name in CLOCKS.into_iter().chain([total.as_str()]) {
        let Some(counter) = recording.find_counter(name) else { continue };
        let empty = zeros_beside_waves(recording, counter);
        if !empty.is_empty() && has_counts(&recording.records) {
            warnings.push(match CLOCKS.iter().find(|clock| **clock == name) {
                Some(counter) => ProfileWarning::EmptyCycles { counter, dispatches: empty.len() },
                None => ProfileWarning::EmptyWaveTotals(empty.len()),
            });
            recording.records.values.discard(counter, &empty);
        }
    }
}

fn zeros_beside_waves(recording: &Recording, counter: CounterId) -> Vec<RecordId> {
    let read = recording.records.values_of(counter);
    let read_waves = recording.find_counter("SQ_WAVES").map(|waves| recording.records.values_of(waves));
    let had_waves = |record| read_waves.as_ref().and_then(|read| read(record)) != Some(0.0);
    processes(recording).flatten().copied().filter(|&record| read(record) == Some(0.0) && had_waves(record)).collect()
}

/// The counters that show matrix work which none of them measures, such as TF32 on gfx942.
pub struct MatrixCounters {
    /// Each is above 0 if matrix instructions ran.
    witnesses: Vec<CounterId>,
    operations: Vec<CounterId>,
}

impl MatrixCounters {
    /// Every architecture with these counters has F16, BF16, F32 and F64.
    pub const KINDS_IN_A_TOTAL: usize = 4;

    /// `None` if the workload has too few of them to tell.
    pub fn find(counter: impl Fn(&str) -> Option<CounterId>) -> Option<Self> {
        let kinds =
            ["I8", "F6F4", "F8", "F16", "BF16", "F32", "F64"].map(|kind| format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}"));
        let operations: Vec<CounterId> = kinds.iter().filter_map(|name| counter(name)).collect();
        let witnesses: Vec<CounterId> =
            ["SQ_INSTS_MFMA", "SQ_VALU_MFMA_BUSY_CYCLES"].into_iter().filter_map(counter).collect();
        (operations.len() >= Self::KINDS_IN_A_TOTAL && !witnesses.is_empty()).then_some(Self { witnesses, operations })
    }

    pub fn counts_operations(&self, counter: CounterId) -> bool {
        self.operations.contains(&counter)
    }

    /// `value` gives those of one dispatch.
    pub fn miss_the_work(&self, value: impl Fn(CounterId) -> Option<f64>) -> bool {
        let is_above_zero = |&counter: &CounterId| value(counter) > Some(0.0);
        self.witnesses.iter().any(is_above_zero) && self.operations.iter().all(|&counter| value(counter) == Some(0.0))
    }
}
