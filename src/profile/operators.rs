//! Asks a profile for the operators, ranges and steps of its dispatches.

use crate::profile::annotations::{DispatchLabels, LabelKind, Step};
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::profile::table::Profile;
use crate::util::collections::IndexMap;
use crate::util::collections::order::Order;

impl Profile {
    #[inline]
    pub fn labels(&self, dispatch: DispatchId) -> DispatchLabels {
        if self.annotations.labels.is_empty() {
            DispatchLabels::default()
        } else {
            self.annotations.of(self.head(dispatch).index())
        }
    }

    pub fn label(&self, dispatch: DispatchId, kind: LabelKind) -> Option<&str> {
        Some(self.label_text(self.labels(dispatch).text(kind)?))
    }

    pub fn label_text(&self, number: u32) -> &str {
        &self.annotations.texts[number as usize]
    }

    /// In the order of their numbers.
    pub fn label_texts(&self) -> impl Iterator<Item = &str> {
        self.annotations.texts.iter().map(String::as_str)
    }

    /// Whether it is a trace of a framework, which can have steps and operators.
    pub fn is_timeline(&self) -> bool {
        !self.annotations.steps.is_empty()
    }

    pub fn lost_graph_launches(&self) -> usize {
        self.annotations.lost_graph_launches
    }

    pub fn has_label(&self, kind: LabelKind) -> bool {
        self.annotations.labels.iter().any(|labels| labels.text(kind).is_some())
    }

    pub fn has_steps(&self) -> bool {
        self.annotations.steps.iter().any(|steps| !steps.is_empty())
    }

    /// The steps of each process that has any, with one of its dispatches on the GPU that they describe.
    pub fn steps(&self) -> Vec<(DispatchId, &[Step])> {
        let mut found = IndexMap::default();
        if !self.has_steps() {
            return Vec::new();
        }
        for dispatch in self.all() {
            let file = self.file_of(self.head(dispatch)).index();
            let steps = &self.annotations.steps[file][..];
            if steps.first().is_some_and(|step| step.gpu == self.field(dispatch, Field::Gpu)) {
                found.entry(file).or_insert((dispatch, steps));
            }
        }
        found.into_values().collect()
    }

    /// The time of each operator, most first, with its number of dispatches. Dispatches without one are left out.
    pub fn time_by_operator(&self, dispatches: &[DispatchId]) -> Vec<OperatorTime> {
        let mut totals = IndexMap::<u32, (f64, usize)>::default();
        for &dispatch in if self.annotations.labels.is_empty() { &[] } else { dispatches } {
            if let Some(operator) = self.labels(dispatch).operator {
                let (ns, count) = totals.entry(operator).or_default();
                *ns += self.duration(dispatch).unwrap_or(0.0);
                *count += 1;
            }
        }
        let mut totals = Vec::from_iter(totals);
        totals.order_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        totals
            .into_iter()
            .map(|(text, (ns, dispatches))| OperatorTime { name: self.label_text(text).to_owned(), ns, dispatches })
            .collect()
    }

    pub fn time_without_operator(&self, dispatches: &[DispatchId]) -> WithoutOperator {
        let mut without = WithoutOperator::default();
        for &dispatch in if self.is_timeline() { dispatches } else { &[] } {
            let labels = self.labels(dispatch);
            if labels.operator.is_none() {
                let ns = self.duration(dispatch).unwrap_or(0.0);
                without.total_ns += ns;
                without.in_graphs_ns += if labels.is_in_graph { ns } else { 0.0 };
                without.before_trace_ns += if labels.is_cut_off && labels.step.is_none() { ns } else { 0.0 };
            }
        }
        without
    }

    /// The operator that most of the time of these dispatches belongs to.
    pub fn main_operator(&self, dispatches: &[DispatchId]) -> Option<String> {
        self.time_by_operator(dispatches).into_iter().next().map(|operator| operator.name)
    }
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct OperatorTime {
    #[serde(rename = "operator")]
    pub name: String,
    #[serde(rename = "total_ns")]
    pub ns: f64,
    pub dispatches: usize,
}

/// In a framework's trace, the time of the dispatches that no operator launched.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct WithoutOperator {
    pub total_ns: f64,
    pub in_graphs_ns: f64,
    pub before_trace_ns: f64,
}
