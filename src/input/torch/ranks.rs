//! Tells which traces of a folder count, and which rank each is.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::input::file::{DataFile, FileContents};
use crate::input::warning::InputWarning;
use crate::profile::store::launch::ProcessKey;
use crate::profile::store::timestamp::Span;
use crate::util::collections::HashSet;
use crate::util::collections::order::Order;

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
}

/// SGLang's numbers for data, pipeline and tensor parallelism. They sort as the ranks do.
pub fn place_in(label: &[u8]) -> [Option<u32>; 3] {
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b([DPT])P-?(\d+)").expect("it is valid"));
    [b"D", b"P", b"T"].map(|letter| {
        let part = PART.captures_iter(label).find(|part| part[1] == *letter)?;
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

    traces.order_by_key(|trace| trace.rank);
    let repeated = traces.windows(2).find(|pair| pair[0].rank.unwrap_or(0) == pair[1].rank.unwrap_or(0));
    if repeated.is_some() && traces[0].file.is_one_rank {
        let are_files_numbered = traces.iter().all(|trace| trace.file.is_numbered);
        for (number, trace) in (0..).zip(&mut traces) {
            trace.rank = Some(if are_files_numbered { trace.file.rank } else { number });
            trace.is_numbered = are_files_numbered;
        }
    } else if let Some([first, second]) = repeated {
        warnings.push(InputWarning::RepeatedRank { first: first.file.name.clone(), second: second.file.name.clone() });
    }
    traces
}

/// `x.json.gz` can lie beside `x.json`, and a merged trace beside the traces that it was made of.
fn drop_copies(traces: &mut Vec<RankTrace>) {
    let mut seen = HashSet::default();
    traces.retain(|trace| {
        let process = trace.contents.records.configs().next().map(ProcessKey::of);
        seen.insert((trace.file.rank, trace.rank, process, Vec::from_iter(trace.spans())))
    });
    if traces.iter().any(|trace| trace.is_from_merged_file) {
        let sources: HashSet<Span> =
            traces.iter().filter(|trace| !trace.is_from_merged_file).flat_map(RankTrace::spans).collect();
        let is_copy = |trace: &RankTrace| !sources.is_empty() && trace.spans().all(|span| sources.contains(&span));
        traces.retain(|trace| !(trace.is_from_merged_file && is_copy(trace)));
    }
}
