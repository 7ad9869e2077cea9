//! The table of metrics, for `pmcdump list`.

use crate::inspect::listing::{Lack, Listed};
use crate::render::grid;
use crate::util::escape::printable;
use crate::util::wording::list_inline;

pub fn terminal(metrics: &[Listed], has_workload: bool) -> String {
    let titles = ["ID", "TABLE", "METRIC", "UNIT"].into_iter().chain(has_workload.then_some("LACKS"));
    let mut rows = vec![titles.map(str::to_owned).collect()];
    // A table's channels take one line, unless they lack different things.
    let is_next_channel = |a: &Listed, b: &Listed| {
        a.metric.id.0[..2] == b.metric.id.0[..2]
            && a.metric.channel.is_some_and(|channel| b.metric.channel == Some(channel + 1))
            && a.lack == b.lack
    };
    for run in metrics.chunk_by(is_next_channel) {
        let first = run[0].metric;
        let last = run[run.len() - 1].metric;
        let (id, name) = match first.channel.zip(last.channel).filter(|_| run.len() > 1) {
            Some((from, to)) => (format!("{}-{}", first.id, last.id.0[2]), format!("channels {from} to {to}")),
            None => (first.id.to_string(), printable(&first.name)),
        };
        let lack = run[0].lack.as_ref().map(|lack| match lack {
            Lack::ChannelCounters => "missing the counters of its channel".into(),
            Lack::Formula => "no formula".into(),
            Lack::Inputs(missing) => list_inline(missing),
        });
        rows.push([id, printable(&first.table), name, printable(first.unit())].into_iter().chain(lack).collect());
    }
    grid::render(&rows, &[])
}
