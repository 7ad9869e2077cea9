//! What markers and a framework's trace add to its dispatches: operators, ranges and steps.

use crate::util::collections::IndexSet;

/// What stands between the names of nested ranges.
pub const RANGE_SEPARATOR: &str = " > ";

/// A kind of text that dispatches can be grouped by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum LabelKind {
    /// The innermost operator around the launch call.
    Operator,
    /// The ROCTx or `record_function` ranges around it, outermost first.
    Range,
}

/// Texts go by their position in `Annotations::texts`.
#[derive(Debug, Clone, Copy, Default)]
pub struct DispatchLabels {
    pub operator: Option<u32>,
    pub range: Option<u32>,
    /// Tells the entries of the innermost range apart.
    pub range_entry: u32,
    pub step: Option<u32>,
    pub step_kind: Option<u32>,
    /// Whether a graph launched it, so that it can have no operator.
    pub is_in_graph: bool,
    /// Whether it was launched before the trace began, or in a step that the trace's end cut short. Their number
    /// varies, so comparisons leave them out.
    pub is_cut_off: bool,
}

/// One step of one process. Times are in nanoseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    pub gpu: Option<u64>,
    /// Its phase with its numbers of requests and new tokens, as a text. That is empty for a training step.
    pub kind: u32,
    /// From its annotation's start, or from the end of the step before, until its annotation and its GPU work have ended.
    pub ns: f64,
    /// These four divide that time. Each has only what the ones before it do not cover.
    pub computing: f64,
    pub communication: f64,
    pub copying: f64,
    pub idle: f64,
}

#[derive(Default)]
pub struct Annotations {
    pub texts: IndexSet<String>,
    /// By record, as far as any has a label.
    pub labels: Vec<DispatchLabels>,
    /// By file, in order. Empty unless the workload is a framework's trace.
    pub steps: Vec<Vec<Step>>,
    /// Every `range_entry` is below this.
    pub range_entries: u32,
    pub lost_graph_launches: usize,
}

impl DispatchLabels {
    pub fn text(self, kind: LabelKind) -> Option<u32> {
        if kind == LabelKind::Operator { self.operator } else { self.range }
    }
}

impl Annotations {
    #[inline]
    pub fn of(&self, record: usize) -> DispatchLabels {
        self.labels.get(record).copied().unwrap_or_default()
    }

    /// Takes over those of the next file, whose records start at `first_record`.
    pub fn append(&mut self, other: Self, first_record: usize) {
        if !other.labels.is_empty() {
            self.labels.resize(first_record, DispatchLabels::default());
        }
        let numbers: Vec<u32> = other.texts.into_iter().map(|text| self.texts.insert_full(text).0 as u32).collect();
        let renumber = |text: Option<u32>| text.map(|text| numbers[text as usize]);
        let adopt = |labels: DispatchLabels| DispatchLabels {
            operator: renumber(labels.operator),
            range: renumber(labels.range),
            range_entry: self.range_entries + labels.range_entry,
            step_kind: renumber(labels.step_kind),
            ..labels
        };
        self.labels.extend(other.labels.into_iter().map(adopt));
        let adopt = |step: Step| Step { kind: numbers[step.kind as usize], ..step };
        self.steps.extend(other.steps.into_iter().map(|steps| steps.into_iter().map(adopt).collect()));
        self.range_entries += other.range_entries;
        self.lost_graph_launches += other.lost_graph_launches;
    }
}
