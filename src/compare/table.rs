//! The work of a run: a row for each device, kernel and shape, and a column for each further value that is asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compare::times::{Times, Work};
use crate::compare::values::{Dots, Values};
use crate::profile::kernel::Kernel;

/// A label that many rows share.
pub type Text = Arc<str>;

/// The name in place of a kernel's where a row stands for a step, or for kernels that cannot be told apart.
pub const TOGETHER: &str = "(together)";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    pub grid: Option<u64>,
    pub workgroup: Option<u64>,
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |size: Option<u64>| size.map_or("?".into(), |size| size.to_string());
        write!(f, "{}/{}", size(self.grid), size(self.workgroup))
    }
}

#[derive(Debug, Clone)]
pub struct Row {
    /// Its position among the run's devices.
    pub device: usize,
    pub kernel: Kernel,
    pub shape: Shape,
    /// The kind of the steps that launched these dispatches. It is empty for steps that name no kind.
    pub step: Option<Text>,
    pub operator: Option<Text>,
    pub range: Option<Text>,
    pub dispatches: usize,
    pub times: Times,
    pub dots: Dots,
}

impl Row {
    /// Without labels.
    pub fn new(device: usize, kernel: Kernel, shape: Shape, dispatches: usize, times: Times) -> Self {
        Self { device, kernel, shape, step: None, operator: None, range: None, dispatches, times, dots: Dots::new() }
    }

    /// A baseline can have a row for several kernels, or only the fingerprint of a name.
    pub fn is_of_named_kernel(&self) -> bool {
        !self.kernel.is_unnamed() && self.kernel.name() != TOGETHER
    }

    pub fn work(&self) -> Work {
        self.times.work_of(self.dispatches as f64)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Column {
    /// The metric or formula as a rule names it.
    pub quantity: String,
    /// With its variables expanded.
    pub formula: String,
    /// The patterns of the rules that it was measured for.
    pub covers: Vec<Patterns>,
    /// By row. `None` where it was not measured.
    pub values: Vec<Option<Values>>,
}

/// The patterns of a rule, as they were written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Patterns {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<String>,
}

impl Patterns {
    /// Whether they admit every kernel that `other` does, as far as their text shows.
    pub fn include(&self, other: &Self) -> bool {
        (self.kernel.is_none() || self.kernel == other.kernel)
            && (self.exclude.is_none() || self.exclude == other.exclude)
    }
}

/// What gets a result of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Each {
    #[default]
    Kernel,
    Shape,
    Case,
    /// The kernels of each kind of step.
    StepKind,
    Together,
    Operator,
    Range,
    /// The time that each kind of step takes from its start to its end.
    Step,
}

impl Each {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Kernel | Self::Together => "kernel",
            Self::Shape => "shape",
            Self::Case => "case",
            Self::Operator => "operator",
            Self::Range => "range",
            Self::Step | Self::StepKind => "step kind",
        }
    }

    /// Whether it adds up kernels of any names.
    pub fn is_total(self) -> bool {
        !matches!(self, Self::Kernel | Self::Shape | Self::Step)
    }
}

/// What a list of medians is of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MedianKey {
    pub formula: String,
    pub each: Each,
    /// Empty where each subject is one kernel, whose median does not depend on them.
    pub patterns: Patterns,
}

/// By the subject's name: the median on each device, and without a device that of all.
pub type Medians = BTreeMap<String, Vec<(Option<usize>, f64)>>;

/// How finely a table tells dispatches apart, finest first. Only an older baseline has less than all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Full,
    /// A shape has its time, but not its fastest dispatch.
    Shapes,
    /// The same, with the processes of a GPU as one device, and without statistics.
    Gpus,
    /// A device has one row for each subject.
    Devices,
    /// So has the whole run.
    Whole,
}

impl Detail {
    pub fn has_shapes(self) -> bool {
        self < Self::Devices
    }
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// How many first dispatches of each kernel and device it leaves out.
    pub skip: usize,
    pub detail: Detail,
    /// The patterns of the rules whose times it can give.
    pub covers: Vec<Patterns>,
    /// If its rows are just those of one total, and so can serve no other rule.
    pub only_for: Option<(Each, Patterns)>,
    /// False if the workload has ranges, and the rows do not tell them apart.
    pub knows_ranges: bool,
    /// In the order of their first dispatch.
    pub rows: Vec<Row>,
    pub columns: Vec<Column>,
    /// A row for each device and kind of step. Its dispatches are steps.
    pub steps: Vec<Row>,
    /// By device and range: how often it was entered and launched a kernel.
    pub entries: BTreeMap<(usize, Text), usize>,
    pub medians: BTreeMap<MedianKey, Medians>,
}

impl Table {
    pub fn column(&self, formula: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.formula == formula)
    }

    pub fn has_ranges(&self) -> bool {
        self.rows.iter().any(|row| row.range.is_some())
    }

    pub fn retain_rows(&mut self, is_kept: impl Fn(&Row) -> bool) {
        let kept: Vec<bool> = self.rows.iter().map(is_kept).collect();
        for column in &mut self.columns {
            let mut kept = kept.iter();
            column.values.retain(|_| kept.next() == Some(&true));
        }
        let mut kept = kept.iter();
        self.rows.retain(|_| kept.next() == Some(&true));
    }
}
