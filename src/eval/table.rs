//! Metrics by groups of dispatches, evaluated batch by batch for any writer.

use crate::eval::bound::{BoundMetric, Note};
use crate::eval::run::{Batch, Results, Scratch};
use crate::profile::store::ids::DispatchId;
use crate::profile::view::View;
use crate::util::collections::partition::Partition;
use crate::util::error::Result;
use crate::util::parallel;

/// Beyond this many groups at once, their inputs no longer fit the CPU's cache.
const MAX_GROUPS_PER_BATCH: usize = 64;

pub struct MetricTable<'a> {
    pub view: View<'a>,
    pub groups: Partition<DispatchId>,
    pub metrics: Vec<BoundMetric<'a>>,
}

/// The values and notes of every metric for some groups.
pub struct MetricBatch<'a> {
    groups: Batch<'a>,
    metrics: &'a [BoundMetric<'a>],
    results: &'a [Results],
}

impl MetricTable<'_> {
    /// Evaluates batches of at most `most_groups` on several threads. `digest` gets each on the
    /// thread that made it, and `deliver` gets the digests in order, with their number of groups.
    pub fn stream<Digest: Default>(
        &self,
        threads: usize,
        most_groups: usize,
        digest: impl Fn(&MetricBatch, &mut Digest) + Sync,
        mut deliver: impl FnMut(&mut Digest, usize) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |&groups: &Batch, (scratch, results, digested): &mut (Scratch, Vec<Results>, Digest)| {
            results.resize_with(self.metrics.len(), Results::default);
            for (bound, results) in self.metrics.iter().zip(results.iter_mut()) {
                bound.program.run(self.view, groups, scratch, results);
            }
            digest(&MetricBatch { groups, metrics: &self.metrics, results }, digested);
        };
        let batches = Batch::split(&self.groups, most_groups.clamp(1, MAX_GROUPS_PER_BATCH));
        parallel::in_order(threads, &batches, work, |batch, (.., digested)| deliver(digested, batch.groups()))
    }
}

impl MetricBatch<'_> {
    pub fn groups(&self) -> usize {
        self.groups.groups()
    }

    pub fn members(&self, group: usize) -> &[DispatchId] {
        self.groups.group(group)
    }

    /// NaN where there is none. `output` is from the `Binding` of one of the metric's cells.
    #[inline]
    pub fn value(&self, metric: usize, output: usize, group: usize) -> f64 {
        self.results[metric].get(output, group).0
    }

    #[inline]
    pub fn note(&self, metric: usize, group: usize) -> Note<'_> {
        self.metrics[metric].note(&self.results[metric], group)
    }
}
