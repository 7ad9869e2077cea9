//! What a workload lacks for each metric.

use crate::analysis::Analysis;
use crate::config::metric::Metric;
use crate::formula::missing::Missing;
use crate::util::error::Result;

/// What a workload lacks for a metric.
#[derive(PartialEq)]
pub enum Lack {
    ChannelCounters,
    Formula,
    /// Perhaps none.
    Inputs(Vec<Missing>),
}

pub struct Listed<'a> {
    pub metric: &'a Metric,
    /// `None` without a workload.
    pub lack: Option<Lack>,
    /// Whether no dispatch can give it a value.
    pub is_empty: bool,
}

/// `metrics` must be in the order of their IDs.
pub fn list<'m>(metrics: &[&'m Metric], analysis: Option<&Analysis>) -> Result<Vec<Listed<'m>>> {
    let Some(analysis) = analysis.filter(|_| !metrics.is_empty()) else {
        return Ok(metrics.iter().map(|&metric| Listed { metric, lack: None, is_empty: false }).collect());
    };
    let mut bound = analysis.bind(metrics, true)?.into_iter().peekable();
    let listed = |&metric: &&'m Metric| {
        let (lack, is_empty) = match bound.next_if(|bound| bound.metric.id == metric.id) {
            None => (Lack::ChannelCounters, true),
            Some(bound) if bound.absent.is_empty() && bound.is_empty() => (Lack::Formula, true),
            Some(bound) => (Lack::Inputs(bound.absent.iter().cloned().collect()), bound.is_empty()),
        };
        Listed { metric, lack: Some(lack), is_empty }
    };
    Ok(metrics.iter().map(listed).collect())
}
