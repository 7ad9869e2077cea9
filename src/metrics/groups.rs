//! The dispatches that each metric value covers.

use strum::{EnumString, VariantNames};

use crate::formula::evaluate::Batch;
use crate::support::collections::group_by;
use crate::workload::Workload;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Grouping {
    Dispatch,
    Kernel,
    Workload,
}

pub struct Groups {
    dispatches: Vec<u32>,
    bounds: Vec<usize>,
}

impl Groups {
    pub fn new(workload: &Workload, dispatches: &[u32], grouping: Grouping) -> Self {
        let dispatches = dispatches.to_vec();
        match grouping {
            Grouping::Dispatch => Self { bounds: (0..=dispatches.len()).collect(), dispatches },
            Grouping::Workload => Self { bounds: vec![0, dispatches.len()], dispatches },
            Grouping::Kernel => {
                let mut groups = Self { dispatches: Vec::new(), bounds: vec![0] };
                for members in group_by(dispatches, |&dispatch| workload.setup(dispatch).kernel).into_values() {
                    groups.dispatches.extend(members);
                    groups.bounds.push(groups.dispatches.len());
                }
                groups
            }
        }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Batches of at most `most` groups. Large groups get a batch to themselves.
    pub fn batches(&self, most: usize) -> Vec<Batch<'_>> {
        const DISPATCHES_PER_BATCH: usize = 1024;
        let (mut batches, mut first) = (Vec::new(), 0);
        for end in 1..=self.len() {
            if end - first >= most || self.bounds[end] - self.bounds[first] >= DISPATCHES_PER_BATCH || end == self.len()
            {
                let dispatches = &self.dispatches[self.bounds[first]..self.bounds[end]];
                batches.push(Batch { dispatches, bounds: &self.bounds[first..=end] });
                first = end;
            }
        }
        batches
    }
}
