//! All that the gate knows of one side: one or more runs of the same build. A baseline file stores this, so the
//! fields that are serialized, here and in `compare/`, keep their names.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::analysis::Options;
use crate::compare::devices::{DeviceId, RunInfo};
use crate::compare::dispatches::DeviceKey;
use crate::compare::summary::{OnDevice, Summary};
use crate::formula::quantity::Kind;
use crate::gate::equals::Agreement;
use crate::gate::rules::{Patterns, Target};
use crate::profile::filter::Filter;
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, HashSet};
use crate::util::wording::list_inline;

/// The name under which the kernels of a `together` rule are measured.
pub const TOGETHER: &str = "(together)";
pub const NEWEST_VERSION: u64 = 3;

pub struct Snapshot {
    /// Of the baseline file that it comes from. An older one lacks some details.
    pub version: u64,
    /// `None` in versions 1 and 2.
    pub filters: Option<Filters>,
    /// Never empty.
    pub runs: Vec<Run>,
}

pub struct Run {
    pub info: RunInfo,
    pub rules: Vec<RuleStats>,
    /// Every kernel of the workload, with its main operator if it has one. Empty in a baseline file.
    pub kernels: HashMap<Kernel, Option<String>>,
}

/// The options that chose the dispatches, each as a set.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Filters {
    pub kernel: BTreeSet<String>,
    pub dispatch: BTreeSet<String>,
    pub gpu_id: BTreeSet<u64>,
    pub pid: BTreeSet<u64>,
}

/// What one rule measured.
#[derive(Clone, Serialize, Deserialize)]
pub struct RuleStats {
    /// The metric or formula as the rule names it.
    pub subject: String,
    /// With its variables expanded.
    pub formula: String,
    pub skip: usize,
    #[serde(flatten)]
    pub patterns: Patterns,
    #[serde(rename = "by", default)]
    pub target: Target,
    /// If the kernels were measured as one: the patterns of `--kernel`, which cannot be applied later.
    pub together: Option<Vec<String>>,
    /// An operator or a range stands in the place of a kernel.
    pub kernels: BTreeMap<Kernel, Summary>,
    /// For a rule with `equals`, by kernel.
    #[serde(skip)]
    pub agreements: BTreeMap<Kernel, Agreement>,
    #[serde(skip)]
    pub unit: String,
    #[serde(skip)]
    pub kind: Kind,
    #[serde(skip)]
    pub is_exact: bool,
}

impl Filters {
    fn of(options: &Options) -> Self {
        Self {
            kernel: options.filter.kernels.iter().map(ToString::to_string).collect(),
            dispatch: options.filter.dispatches.iter().map(ToString::to_string).collect(),
            gpu_id: options.filter.gpus.iter().copied().collect(),
            pid: options.pids.chosen.iter().copied().collect(),
        }
    }

    /// How these stored filters differ from `wanted`. PIDs change between runs, so the devices are counted instead.
    pub fn difference(&self, wanted: &Self) -> Option<String> {
        fn of_option<T: Display + PartialEq>(option: &str, old: &BTreeSet<T>, new: &BTreeSet<T>) -> Option<String> {
            let words = |values: &BTreeSet<T>| match list_inline(values) {
                values if values.is_empty() => format!("no {option}"),
                values => format!("`{option} {values}`"),
            };
            (old != new)
                .then(|| format!("the baseline was stored with {}, and this check has {}", words(old), words(new)))
        }
        of_option("--dispatch", &self.dispatch, &wanted.dispatch)
            .or_else(|| of_option("--gpu-id", &self.gpu_id, &wanted.gpu_id))
            .or_else(|| of_option("--kernel", &self.kernel, &wanted.kernel))
            .map(|words| words + "; pass the same filters to both")
    }
}

impl Snapshot {
    pub fn of(runs: Vec<Run>, options: &Options) -> Self {
        Self { version: NEWEST_VERSION, filters: Some(Filters::of(options)), runs }
    }

    /// One baseline of all stored ones and of the runs that were just measured. `None` without any.
    pub fn merged(stored: Vec<Self>, measured: Vec<Run>, options: &Options, current: &Self) -> Option<Self> {
        let mut merged = Self::of(measured, options);
        for mut baseline in stored {
            baseline.narrow(options, current);
            if baseline.filters.as_ref().is_none_or(|filters| filters.difference(&Filters::of(options)).is_some()) {
                merged.filters = baseline.filters;
            }
            merged.version = merged.version.min(baseline.version);
            merged.runs.extend(baseline.runs);
        }
        (!merged.runs.is_empty()).then_some(merged)
    }

    /// All that it knows by name.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        let rules = self.runs.iter().flat_map(|run| &run.rules).filter(|rule| rule.target == Target::Kernel);
        self.runs.iter().flat_map(|run| run.kernels.keys()).chain(rules.flat_map(|rule| rule.kernels.keys()))
    }

    /// How to measure a run that is compared with this one.
    pub fn device_key(&self) -> DeviceKey {
        if self.version < 3 { DeviceKey::Gpu } else { DeviceKey::ProcessAndGpu }
    }

    /// Drops from a stored baseline what the filters would have left out of its workloads, as far as that is possible.
    fn narrow(&mut self, options: &Options, current: &Self) {
        let wanted = Filters::of(options);
        for run in &mut self.runs {
            run.keep_kernels(&options.filter, &current.runs[0].info);
            let has_pid = |id: &DeviceId| id.pid.is_some_and(|pid| wanted.pid.contains(&pid));
            let lacks_all_pids = !run.info.devices.iter().any(|device| has_pid(&device.id));
            run.keep_devices(|id| options.filter.admits_gpu(id.gpu_id) && (lacks_all_pids || has_pid(id)));
        }
        let Some(stored) = &mut self.filters else { return };
        if is_narrower(&wanted.kernel, &stored.kernel) {
            stored.kernel = wanted.kernel;
        }
        if is_narrower(&wanted.gpu_id, &stored.gpu_id) {
            stored.gpu_id = wanted.gpu_id;
        }
    }
}

/// An empty filter admits everything.
fn is_narrower<T: Ord>(wanted: &BTreeSet<T>, stored: &BTreeSet<T>) -> bool {
    stored.is_empty() || !wanted.is_empty() && wanted.is_subset(stored)
}

impl Run {
    fn keep_kernels(&mut self, filter: &Filter, current: &RunInfo) {
        if filter.kernels.is_empty() {
            return;
        }
        // A fingerprint cannot be matched, so a kernel stays only if one of the two runs shows that it is admitted.
        let mut admitted: HashSet<u64> = current.work().map(|(kernel, _)| kernel).collect();
        for rule in self.rules.iter_mut().filter(|rule| rule.together.is_none()) {
            rule.kernels.retain(|kernel, _| filter.admits_kernel(kernel));
            admitted.extend(rule.kernels.keys().map(Kernel::fingerprint));
        }
        self.info.devices.iter_mut().for_each(|device| device.keep_kernels(|kernel| admitted.contains(&kernel)));
    }

    fn keep_devices(&mut self, is_admitted: impl Fn(&DeviceId) -> bool) {
        let devices = &mut self.info.devices;
        devices.iter_mut().filter(|device| !is_admitted(&device.id)).for_each(|device| device.keep_kernels(|_| false));
        let is_kept = |on: &OnDevice| devices.get(on.device).is_none_or(|device| is_admitted(&device.id));
        for rule in &mut self.rules {
            rule.kernels.retain(|_, summary| summary.devices.is_empty() || summary.devices.iter().any(is_kept));
            for summary in rule.kernels.values_mut() {
                let dropped = summary.devices.extract_if(.., |on| !is_kept(on)).map(|on| on.work().dispatches).sum();
                summary.dispatches = summary.dispatches.saturating_sub(dropped);
            }
        }
    }
}
