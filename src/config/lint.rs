//! Finds the faults of configs without a workload.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::counter_defs::CounterDefs;
use crate::config::definitions::Definitions;
use crate::config::delta::stale::check_deltas;
use crate::config::dir::{ConfigDir, DirKind, delta_target};
use crate::config::fault::{Fault, Place};
use crate::config::sets;
use crate::config::variables::{NormalUnit, Variables};
use crate::config::warning::ConfigWarning;
use crate::formula::ast::Formula;
use crate::formula::missing::PEAK_SUFFIX;
use crate::gpu::spec::{Spec, ValueType};
use crate::profile::counter_name::{ACCUMULATOR, is_accumulator, split_channel};
use crate::profile::store::launch::LaunchColumn;
use crate::util::collections::{HashMap, HashSet};
use crate::util::error::Result;
use crate::util::escape::quote;
use crate::util::warning::Warning;
use crate::util::wording::suggestion;

pub struct Findings {
    pub archs: Vec<String>,
    /// By file and line.
    pub faults: BTreeSet<Fault>,
    pub warnings: Vec<Warning>,
}

impl Findings {
    /// Drops the faults that `old` has too, and gives their number. Lines and file names do not count, as they move.
    pub fn keep_new(&mut self, dir: &ConfigDir, old: &ConfigDir, counter_defs: Option<&Path>) -> Result<usize> {
        let key = |dir: &ConfigDir, fault: &Fault| {
            let within = fault.place.file.strip_prefix(&dir.root).ok();
            let within = within.filter(|path| dir.kind != DirKind::Panels && !path.starts_with(".."));
            (within.and_then(Path::parent).map(Path::to_owned), fault.metric.clone(), fault.cause.clone())
        };
        // A copy of the panels alone has no list of counters and no sets.
        let counter_defs =
            counter_defs.map(Path::to_owned).or_else(|| old.counter_defs()).or_else(|| dir.counter_defs());
        let with_sets = if old.root.join("../profile_configs/sets").is_dir() { old } else { dir };
        let mut known = HashMap::<_, usize>::default();
        for fault in lint_beside(old, None, counter_defs.as_deref(), with_sets)?.faults {
            *known.entry(key(old, &fault)).or_default() += 1;
        }
        let all = self.faults.len();
        self.faults
            .retain(|fault| known.get_mut(&key(dir, fault)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
        Ok(all - self.faults.len())
    }
}

pub fn lint(dir: &ConfigDir, only: Option<&str>, counter_defs: Option<&Path>) -> Result<Findings> {
    lint_beside(dir, only, counter_defs, dir)
}

/// The metric sets are those beside `with_sets`.
fn lint_beside(
    dir: &ConfigDir,
    only: Option<&str>,
    counter_defs: Option<&Path>,
    with_sets: &ConfigDir,
) -> Result<Findings> {
    let mut warnings = Vec::new();
    let beside = || dir.counter_defs();
    let counters = counter_defs.map(Path::to_owned).or_else(beside).map(|path| CounterDefs::load(&path));
    if counters.is_none() && dir.kind != DirKind::Builtin {
        warnings.push(ConfigWarning::NoCounterDefs);
    }
    let counters = counters.transpose()?.unwrap_or_default();
    // `per_cycle` makes `$denom` a formula that can be part of a cycle.
    let load = |arch_config| {
        Definitions::load(dir, &arch_config, NormalUnit::PerCycle, &|name| if is_field(name) { 1.0 } else { f64::NAN })
    };

    let archs = only.map_or_else(|| dir.served(), |arch| vec![arch]);
    let mut faults = BTreeSet::new();
    for &arch in &archs {
        let folder = dir.arch_config(arch)?.arch;
        if counters.omits(arch) {
            warnings.push(ConfigWarning::CountersNotChecked { arch: arch.to_owned() });
        }
        let definitions = load(dir.arch_config(arch)?)?;
        // Where a panel cannot be read, its metrics are missing for that reason.
        if !definitions.faults.iter().any(|fault| fault.is_fatal && fault.metric.is_none()) {
            faults.extend(sets::check(with_sets, arch, &definitions.metrics)?);
        }
        faults.extend(check(definitions, arch, &counters));

        // A delta is checked even where its target has panels of its own, which leave it unused.
        let deltas =
            dir.archs.get(folder).filter(|_| dir.kind != DirKind::Panels).into_iter().flat_map(|files| &files.deltas);
        for delta in deltas {
            let mut arch_config = dir.arch_config(arch)?;
            arch_config.deltas.push(delta);
            arch_config.arch = delta_target(delta).unwrap_or(arch);
            let target = arch_config.arch;
            faults.extend(
                check(load(arch_config)?, target, &counters).into_iter().filter(|fault| *fault.place.file == *delta),
            );
        }
    }
    for (name, arch) in dir.archs.iter().filter(|(name, _)| only.is_none() && dir.arch_config(name).is_err()) {
        let cause = format!("nothing gives {} the panels that this delta changes", quote(name));
        faults.extend(
            arch.deltas.iter().map(|delta| Fault::new(Place::start_of(delta), &cause, "add them, or delete the delta")),
        );
    }
    faults.extend(check_deltas(dir, only)?.into_iter().flat_map(|delta| delta.differences));
    Ok(Findings {
        archs: archs.into_iter().map(str::to_owned).collect(),
        faults,
        warnings: warnings.iter().map(Warning::of).collect(),
    })
}

fn check(
    Definitions { metrics, variables, mut faults, .. }: Definitions,
    arch: &str,
    counters: &CounterDefs,
) -> Vec<Fault> {
    let checker = Checker { variables: &variables, arch, counters };
    for metric in &metrics {
        // Avg, Min and Max repeat their formula, and with it each fault.
        let mut seen = HashSet::default();
        let found =
            metric.formulas().flat_map(|(formula, place)| checker.faults(formula, place, metric.level.is_some()));
        faults.extend(found.filter(|fault| seen.insert(fault.cause.clone())).map(|fault| fault.of(&metric.name)));
    }
    for (name, definition) in &variables.defined {
        let found = definition.place.iter().flat_map(|place| checker.faults(&definition.formula, place, false));
        faults.extend(found.map(|fault| fault.of(name)));
    }
    faults
}

fn is_field(name: &str) -> bool {
    Spec::named(name).is_some_and(|spec| spec.value_type() != ValueType::Text)
}

struct Checker<'a> {
    variables: &'a Variables,
    arch: &'a str,
    counters: &'a CounterDefs,
}

impl Checker<'_> {
    fn faults(&self, formula: &Formula, place: &Place, has_level: bool) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut add = |cause: String, next_step: &str| faults.push(Fault::new(place.clone(), cause, next_step));
        for name in formula.variables() {
            if !(self.variables.defined.contains_key(name) || is_field(name) || name.ends_with(PEAK_SUFFIX)) {
                let known = self
                    .variables
                    .defined
                    .keys()
                    .map(String::as_str)
                    .chain(Spec::ALL.iter().map(|spec| -> &str { spec.name() }));
                let next_step = format!("{}define it as a collectable", suggestion(name, known));
                add(format!("unknown variable {}", quote(&format!("${name}"))), &next_step);
            }
        }
        for name in formula.names().filter(|name| LaunchColumn::named(name).is_none()) {
            if is_accumulator(name) && !has_level {
                add(
                    format!("{ACCUMULATOR} has no meaning without `coll_level`"),
                    "add `coll_level`, or write <LEVEL>_ACCUM",
                );
            } else if !is_accumulator(name) && self.counters.lacks(self.arch, name) {
                let cause = format!("{} has no counter {}", self.arch, quote(split_channel(name).0));
                add(cause, "use a counter that this architecture has, or write None");
            }
        }
        faults
    }
}
