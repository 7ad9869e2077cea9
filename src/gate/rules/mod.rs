//! The rules that the gate judges by.

pub mod defaults;
pub mod file;
pub mod limits;
pub mod plan;

use std::path::PathBuf;
use std::sync::Arc;

use regex::Regex;

use crate::compare::select::Selector;
use crate::compare::table::Each;
use crate::compare::values::Statistic;
use crate::formula::ast::Formula;
use crate::gate::rules::limits::{Limits, Tolerance};
use crate::gpu::description::Gpu;
use crate::profile::kernel::Kernel;
use crate::util::error::{Error, Result};

#[derive(Debug)]
pub struct Rule {
    /// Among the rules of its file.
    pub position: usize,
    pub line: u64,
    pub name: Option<String>,
    pub selector: Selector,
    pub baseline_kernel: Option<Regex>,
    /// The metric's selector or the formula's text, and its line.
    pub quantity: (String, u64),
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
}

/// The value that a kernel of known work must have.
#[derive(Debug)]
pub struct Equals {
    pub text: String,
    pub formula: Formula,
    pub within: Option<Tolerance>,
}

impl Rule {
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.quantity_with_column())
    }

    pub fn quantity_with_column(&self) -> String {
        let name = &self.quantity.0;
        self.column.as_ref().map_or_else(|| name.clone(), |(column, _)| format!("{name} [{column}]"))
    }

    pub fn each(&self) -> Each {
        self.selector.each
    }

    /// Whether it limits the values themselves, and not only their change.
    pub fn has_bounds(&self) -> bool {
        self.limits.min.or(self.limits.max).is_some() || self.equals.is_some()
    }

    /// Whether `baseline_kernel` matches it.
    pub fn was_named(&self, kernel: &Kernel) -> bool {
        self.baseline_kernel.as_ref().is_some_and(|pattern| kernel.matches(pattern))
    }

    pub fn is_for(&self, gpu: &Gpu) -> bool {
        self.archs.is_empty() || gpu.arch_name().is_some_and(|arch| self.archs.contains(&arch))
    }
}

#[derive(Clone)]
pub struct Rules {
    pub path: PathBuf,
    pub list: Vec<Arc<Rule>>,
}

impl Rules {
    /// Without the rules whose `arch` does not have this GPU.
    pub fn for_gpu(&self, gpu: &Gpu) -> Self {
        Self { path: self.path.clone(), list: self.list.iter().filter(|rule| rule.is_for(gpu)).cloned().collect() }
    }

    pub fn use_metrics(&self) -> bool {
        self.list.iter().any(|rule| rule.formula.is_none())
    }

    pub fn use_variables(&self) -> bool {
        self.formulas().any(|formula| formula.variables().next().is_some())
    }

    /// Those that are written in the rules themselves.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.list.iter().flat_map(|rule| rule.formula.iter().chain(rule.equals.iter().map(|equals| &equals.formula)))
    }

    pub fn use_ranges(&self) -> bool {
        self.list.iter().any(|rule| rule.selector.needs_ranges())
    }

    /// Whether every rule is on cases, so that the number of calls says nothing about a run.
    pub fn are_a_suite(&self) -> bool {
        self.list.iter().all(|rule| rule.each() == Each::Case)
    }

    /// The patterns for the kernels that the rules read. `None` if one reads them all.
    pub fn patterns(&self) -> Option<Vec<&Regex>> {
        let patterns: Option<Vec<&Regex>> = self.list.iter().map(|rule| rule.selector.kernel.as_ref()).collect();
        Some(patterns?.into_iter().chain(self.list.iter().filter_map(|rule| rule.baseline_kernel.as_ref())).collect())
    }

    pub fn require_no_baseline(&self) -> Result<()> {
        let Some(rule) = self.list.iter().find(|rule| rule.limits.need_baseline()) else { return Ok(()) };
        let next_step = "pass --baseline with a workload, or with a file from `pmcdump baseline`";
        Err(Error::at(&self.path, rule.line, "max_drop and max_rise need a baseline", next_step))
    }
}
