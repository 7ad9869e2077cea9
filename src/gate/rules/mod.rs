//! The rules that the gate judges by.

pub mod defaults;
pub mod file;
pub mod limits;
pub mod subject;

use std::path::PathBuf;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::compare::statistics::Statistic;
use crate::formula::ast::Formula;
use crate::gate::rules::limits::{Limits, Tolerance};
use crate::gpu::description::Gpu;
use crate::profile::annotations::LabelKind;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::table::Profile;
use crate::util::error::{Error, Result};

pub struct Rule {
    pub line: u64,
    pub name: Option<String>,
    pub kernel: Option<Regex>,
    pub exclude: Option<Regex>,
    pub baseline_kernel: Option<Regex>,
    pub operator: Option<Regex>,
    pub range: Option<Regex>,
    pub target: Target,
    /// The metric's selector or the formula's text, and its line.
    pub subject: (String, u64),
    /// `None` for a metric.
    pub formula: Option<Formula>,
    pub column: Option<(String, u64)>,
    pub statistic: Option<Statistic>,
    pub skip: usize,
    pub limits: Limits,
    pub equals: Option<Equals>,
    /// Empty if it is for every architecture.
    pub archs: Vec<String>,
    /// Of the time of the rule's kernels. A kernel with less is judged together with the other small ones.
    pub min_share: Option<f64>,
    /// Whether it is left out if the baseline has no values for it. Only a default rule can be.
    pub is_optional: bool,
}

/// What gets a result of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Kernel,
    Together,
    Operator,
    Range,
    Step,
}

impl Target {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::Range => "range",
            _ => "kernel",
        }
    }
}

/// The value that a kernel of known work must have.
pub struct Equals {
    pub text: String,
    pub formula: Formula,
    pub within: Option<Tolerance>,
}

impl Rule {
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.subject_with_column())
    }

    pub fn subject_with_column(&self) -> String {
        self.column
            .as_ref()
            .map_or_else(|| self.subject.0.clone(), |(column, _)| format!("{} [{column}]", self.subject.0))
    }

    /// Whether the rule judges this kernel.
    pub fn covers(&self, kernel: &Kernel) -> bool {
        self.kernel.as_ref().is_none_or(|pattern| kernel.matches(pattern))
            && self.exclude.as_ref().is_none_or(|pattern| !kernel.matches(pattern))
    }

    /// Whether it adds up kernels of any names.
    pub fn is_total(&self) -> bool {
        self.target != Target::Kernel
    }

    /// Whether `operator` and `range` admit the dispatch.
    pub fn admits(&self, profile: &Profile, dispatch: DispatchId) -> bool {
        let patterns = [(&self.operator, LabelKind::Operator), (&self.range, LabelKind::Range)];
        patterns.iter().all(|(pattern, kind)| {
            pattern
                .as_ref()
                .is_none_or(|pattern| profile.label(dispatch, *kind).is_some_and(|label| pattern.is_match(label)))
        })
    }

    /// Whether `baseline_kernel` matches it.
    pub fn was_named(&self, kernel: &Kernel) -> bool {
        self.baseline_kernel.as_ref().is_some_and(|pattern| kernel.matches(pattern))
    }
}

pub struct Rules {
    pub path: PathBuf,
    pub list: Vec<Rule>,
    pub for_other_gpus: Vec<Rule>,
}

impl Rules {
    /// Sets aside the rules whose `arch` does not have this GPU.
    pub fn keep_for(&mut self, gpu: &Gpu) {
        let arch = gpu.arch_name();
        let is_for_other =
            |rule: &mut Rule| !rule.archs.is_empty() && arch.as_ref().is_none_or(|arch| !rule.archs.contains(arch));
        self.for_other_gpus.extend(self.list.extract_if(.., is_for_other));
    }

    pub fn use_metrics(&self) -> bool {
        self.list.iter().any(|rule| rule.formula.is_none())
    }

    pub fn use_variables(&self) -> bool {
        let mut formulas = self
            .list
            .iter()
            .flat_map(|rule| rule.formula.iter().chain(rule.equals.iter().map(|equals| &equals.formula)));
        formulas.any(|formula| formula.variables().next().is_some())
    }

    /// The patterns for the kernels that the rules read. `None` if one reads them all.
    pub fn patterns(&self) -> Option<Vec<&Regex>> {
        let patterns: Option<Vec<&Regex>> = self.list.iter().map(|rule| rule.kernel.as_ref()).collect();
        Some(patterns?.into_iter().chain(self.list.iter().filter_map(|rule| rule.baseline_kernel.as_ref())).collect())
    }

    pub fn require_no_baseline(&self) -> Result<()> {
        let Some(rule) = self.list.iter().find(|rule| rule.limits.need_baseline()) else { return Ok(()) };
        let next_step = "pass --baseline with a workload, or with a file from `pmcdump baseline`";
        Err(Error::at(&self.path, rule.line, "max_drop and max_rise need a baseline", next_step))
    }
}

/// The patterns of a rule, as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Patterns {
    pub kernel: Option<String>,
    pub exclude: Option<String>,
    pub operator: Option<String>,
    pub range: Option<String>,
}
