//! What a change of configs means: for formulas, units and IDs, and for the values of a workload.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::compare::pairing::Sides;
use crate::config::configs::Configs;
use crate::config::dir::{ConfigDir, DirKind};
use crate::config::locate::Located;
use crate::config::metric::{CellRole, Metric, MetricId};
use crate::config::variables::NormalUnit;
use crate::eval::aggregate::aggregate;
use crate::eval::columns::Columns;
use crate::formula::ast::Formula;
use crate::formula::expand::{Meaning, Scope};
use crate::formula::missing::Missing;
use crate::formula::quantity::counters_of;
use crate::profile::store::ids::DispatchId;
use crate::util::collections::order::Order;
use crate::util::collections::partition::Partition;
use crate::util::collections::{IndexMap, group_by};
use crate::util::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum EditKind {
    Added,
    Removed,
    Formula,
    Unit,
    Renumbered,
}

#[derive(Clone)]
pub struct Edit {
    pub kind: EditKind,
    pub arch: String,
    pub table: String,
    pub metric: String,
    /// Only for a formula.
    pub column: Option<String>,
    pub ids: Sides<Option<MetricId>>,
    /// The formulas, units or IDs.
    pub texts: Sides<Option<String>>,
    pub counters_lost: Vec<String>,
    pub counters_gained: Vec<String>,
    pub values: Sides<Option<f64>>,
}

impl Edit {
    /// From 0 to 2, so that metrics of any unit can be ranked.
    fn difference(&self) -> f64 {
        match (self.values.old, self.values.new) {
            (Some(old), Some(new)) if old != new => (new - old).abs() / old.abs().max(new.abs()),
            (Some(_), None) | (None, Some(_)) if self.kind == EditKind::Formula => 1.0,
            _ => 0.0,
        }
    }
}

/// The architectures that were compared, and their changes. With a workload, the largest differences come first.
pub fn compare(
    dirs: Sides<&ConfigDir>,
    only: Option<&str>,
    workload: Option<&Analysis>,
) -> Result<(Vec<String>, Vec<Edit>)> {
    let are_both_panels = dirs.both().all(|dir| dir.kind == DirKind::Panels);
    let served = dirs.both().filter(|dir| dir.kind != DirKind::Panels || are_both_panels);
    let mut archs: BTreeSet<&str> =
        only.map_or_else(|| served.flat_map(ConfigDir::served).collect(), |arch| [arch].into());
    if are_both_panels {
        // A folder of panels serves any architecture, so one comparison says it all.
        archs = archs.pop_last().into_iter().collect();
    }
    let pool = workload.map(Pool::new).transpose()?;
    let mut edits = Vec::new();
    for &arch in &archs {
        if dirs.old.arch_config(arch).is_err() {
            dirs.new.arch_config(arch)?;
        }
        let sides = dirs.try_map(|dir| Side::load(dir, arch, pool.as_ref()))?;
        edits.extend(compare_arch(arch, sides.as_ref())?);
    }
    edits.order_by(|a, b| b.difference().total_cmp(&a.difference()));
    Ok((archs.into_iter().map(str::to_owned).collect(), edits))
}

struct Pool<'a> {
    analysis: &'a Analysis,
    arch: String,
    all: Partition<DispatchId>,
}

impl<'a> Pool<'a> {
    fn new(analysis: &'a Analysis) -> Result<Self> {
        Ok(Self { analysis, arch: analysis.gpu()?.require_arch()?, all: Partition::whole(analysis.select()?) })
    }
}

/// One version of an architecture's configs.
struct Side<'a> {
    /// `None` if it does not have the architecture.
    configs: Option<Configs>,
    /// If the workload ran on this architecture.
    pool: Option<&'a Pool<'a>>,
}

impl<'a> Side<'a> {
    fn load(dir: &ConfigDir, arch: &str, pool: Option<&'a Pool<'a>>) -> Result<Self> {
        let Ok(arch_config) = dir.arch_config(arch) else { return Ok(Self { configs: None, pool: None }) };
        let unit = pool.map_or(NormalUnit::PerKernel, |pool| pool.analysis.options.normal_unit);
        // Where the GPU says how many channels there are, the first stands for all.
        let configs = Configs::load(Located { dir: dir.clone(), reason: "" }, arch, unit, &|_| 1.0, None)?;
        let pool = pool.filter(|pool| dir.arch_config(&pool.arch).is_ok_and(|served| served.arch == arch_config.arch));
        Ok(Self { configs: Some(configs), pool })
    }

    /// By table, name, and how many before it have both.
    fn metrics(&self) -> IndexMap<(&str, &str, usize), &Metric> {
        let all = self.configs.iter().flat_map(|configs| &configs.definitions.metrics);
        let alike = group_by(all, |metric| (metric.table.as_str(), metric.name.as_str()));
        alike
            .into_iter()
            .flat_map(|((table, name), metrics)| {
                metrics.into_iter().enumerate().map(move |(nth, metric)| ((table, name, nth), metric))
            })
            .collect()
    }

    fn cell(&self, metric: &Metric, formula: &Formula) -> Result<Version> {
        let expanded = metric.expand(formula, self)?;
        let print = |formula: &Formula| formula.print().unwrap_or_else(|| format!("{:?}", formula.nodes));
        let counters = counters_of([&expanded]).into_iter().map(str::to_owned).collect();
        Ok(Version { written: print(formula), meaning: print(&expanded), counters })
    }

    fn value(&self, metric: &Metric, formula: &Formula) -> Result<Option<f64>> {
        let (Some(configs), Some(Pool { analysis, all, .. })) = (&self.configs, self.pool) else { return Ok(None) };
        let expanded = metric.expand(formula, &analysis.scope(Some(configs))?)?;
        let values = aggregate(&expanded, &Columns::new(&analysis.profile, Some(configs)), analysis.view(), all, 1);
        Ok(values.ok().map(|values| values[0]).filter(|value| value.is_finite()))
    }
}

/// Only what the configs define is written out, so a changed collectable counts and a GPU's figures do not.
impl Scope for Side<'_> {
    fn meaning(&self, variable: &str) -> Result<Meaning<'_>> {
        let defined = self.configs.as_ref().and_then(|configs| configs.definitions.variables.defined.get(variable));
        let absent = || Meaning::Absent(Missing::Sysinfo(variable.to_owned()));
        Ok(defined.map_or_else(absent, |definition| Meaning::Formula(&definition.formula)))
    }

    fn lacks(&self, _: &str) -> bool {
        false
    }
}

#[derive(Default)]
struct Version {
    written: String,
    meaning: String,
    counters: BTreeSet<String>,
}

fn compare_arch(arch: &str, sides: Sides<&Side>) -> Result<Vec<Edit>> {
    let Sides { old, new } = sides.map(Side::metrics);
    let mut edits = Vec::new();
    for key @ &(table, name, _) in new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))) {
        let metrics = Sides { old: old.get(key).copied(), new: new.get(key).copied() };
        let blank = Edit {
            kind: EditKind::Formula,
            arch: arch.to_owned(),
            table: table.to_owned(),
            metric: name.to_owned(),
            column: None,
            ids: metrics.map(|metric| metric.map(|metric| metric.id)),
            texts: Sides::default(),
            counters_lost: Vec::new(),
            counters_gained: Vec::new(),
            values: Sides::default(),
        };
        edits.extend(Versions { sides, metrics, blank }.edits()?);
    }
    Ok(edits)
}

/// One metric on both sides.
struct Versions<'a> {
    sides: Sides<&'a Side<'a>>,
    metrics: Sides<Option<&'a Metric>>,
    blank: Edit,
}

impl<'a> Versions<'a> {
    fn edits(&self) -> Result<Vec<Edit>> {
        let main = self.metrics.map(|metric| metric?.main_formula());
        let Some(metrics) = self.metrics.complete() else {
            let kind = if self.metrics.old.is_none() { EditKind::Added } else { EditKind::Removed };
            let edit = self.formula_edit(main)?.unwrap_or_else(|| self.blank.clone());
            return Ok(vec![Edit { kind, values: self.values(main)?, ..edit }]);
        };
        let mut edits = Vec::new();
        for (title, formulas) in pair_columns(metrics) {
            if let Some(edit) = self.formula_edit(formulas)? {
                edits.push(Edit { column: Some(title.to_owned()), values: self.values(formulas)?, ..edit });
            }
        }
        let others = [
            (EditKind::Unit, metrics.map(|metric| metric.unit().to_owned())),
            (EditKind::Renumbered, metrics.map(|metric| metric.id.to_string())),
        ];
        for (kind, texts) in others.into_iter().filter(|(_, texts)| texts.old != texts.new) {
            edits.push(Edit { kind, texts: texts.map(Some), values: self.values(main)?, ..self.blank.clone() });
        }
        Ok(edits)
    }

    fn each<T>(
        &self,
        formulas: Sides<Option<&Formula>>,
        work: impl Fn(&Side<'a>, &Metric, &Formula) -> Result<T>,
    ) -> Result<Sides<Option<T>>> {
        self.sides.zip(self.metrics).zip(formulas).try_map(|((side, metric), formula)| {
            metric.zip(formula).map(|(metric, formula)| work(side, metric, formula)).transpose()
        })
    }

    fn values(&self, formulas: Sides<Option<&Formula>>) -> Result<Sides<Option<f64>>> {
        Ok(self.each(formulas, Side::value)?.map(Option::flatten))
    }

    /// `None` if both mean the same.
    fn formula_edit(&self, formulas: Sides<Option<&Formula>>) -> Result<Option<Edit>> {
        let Sides { old, new } = self.each(formulas, Side::cell)?.map(Option::unwrap_or_default);
        // If they read the same, the change is in a variable or in `coll_level`.
        let text = |version: &Version| {
            Some(if old.written == new.written { &version.meaning } else { &version.written }.clone())
                .filter(|text| !text.is_empty())
        };
        Ok((old.meaning != new.meaning).then(|| Edit {
            texts: Sides { old: text(&old), new: text(&new) },
            counters_lost: old.counters.difference(&new.counters).cloned().collect(),
            counters_gained: new.counters.difference(&old.counters).cloned().collect(),
            ..self.blank.clone()
        }))
    }
}

/// By title, but for the percent of peak, which AMD's releases call by different titles.
fn pair_columns(metrics: Sides<&Metric>) -> impl Iterator<Item = (&str, Sides<Option<&Formula>>)> {
    let mut columns = IndexMap::<_, (&str, Sides<Option<&Formula>>)>::default();
    for (metric, is_new) in [(metrics.new, true), (metrics.old, false)] {
        for ((title, nth), cell) in metric.column_keys().into_iter().zip(&metric.cells) {
            let key = ((cell.role != CellRole::PercentOfPeak).then_some(title), nth);
            let (_, formulas) = columns.entry(key).or_insert((title, Sides::default()));
            let formula = if is_new { &mut formulas.new } else { &mut formulas.old };
            *formula = cell.formula();
        }
    }
    columns.into_values()
}
