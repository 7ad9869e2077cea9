//! What a framework's trace adds to its dispatches: operators, ranges and steps.

use crate::util::collections::IndexSet;

/// What stands between the names of nested ranges.
pub const RANGE_SEPARATOR: &str = " > ";

/// A kind of text that dispatches can be grouped by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum LabelKind {
    /// The innermost operator around the launch call.
    Operator,
    /// The `record_function` ranges around it, outermost first.
    Range,
}

/// Texts go by their position in `Annotations::texts`.
#[derive(Debug, Clone, Copy, Default)]
pub struct DispatchLabels {
    pub operator: Option<u32>,
    pub range: Option<u32>,
    pub step: Option<u32>,
    /// Whether it was launched before the trace began. Their number varies, so comparisons leave them out.
    pub is_early: bool,
}

/// One step of one process. Times are in nanoseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    pub gpu: Option<u64>,
    /// As the CPU saw it.
    pub ns: f64,
    /// These four divide the time from the first to the last GPU event that the step launched. Each has only what the
    /// ones before it do not cover.
    pub computing: f64,
    pub communication: f64,
    pub copying: f64,
    pub idle: f64,
}

/// Empty unless the workload consists of such traces.
#[derive(Default)]
pub struct Annotations {
    pub texts: IndexSet<String>,
    /// By record.
    pub labels: Vec<DispatchLabels>,
    /// By file, in order.
    pub steps: Vec<Vec<Step>>,
}

impl DispatchLabels {
    pub fn text(self, kind: LabelKind) -> Option<u32> {
        if kind == LabelKind::Operator { self.operator } else { self.range }
    }
}

impl Annotations {
    /// Takes over those of the next file.
    pub fn append(&mut self, other: Self) {
        let numbers: Vec<u32> = other.texts.into_iter().map(|text| self.texts.insert_full(text).0 as u32).collect();
        let renumber = |text: Option<u32>| text.map(|text| numbers[text as usize]);
        let adopt = |labels: DispatchLabels| DispatchLabels {
            operator: renumber(labels.operator),
            range: renumber(labels.range),
            ..labels
        };
        self.labels.extend(other.labels.into_iter().map(adopt));
        self.steps.extend(other.steps);
    }
}
