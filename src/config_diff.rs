//! What a change of configs means: for formulas, units and IDs, and for the values of a workload.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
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

/// Each pair is old, then new.
#[derive(Clone)]
pub struct Edit {
    pub kind: EditKind,
    pub arch: String,
    pub table: String,
    pub metric: String,
    /// Only for a formula.
    pub column: Option<String>,
    pub ids: [Option<MetricId>; 2],
    /// The formulas, units or IDs.
    pub texts: [Option<String>; 2],
    pub counters_lost: Vec<String>,
    pub counters_gained: Vec<String>,
    pub values: [Option<f64>; 2],
}

impl Edit {
    /// From 0 to 2, so that metrics of any unit can be ranked.
    fn difference(&self) -> f64 {
        match self.values {
            [Some(old), Some(new)] if old != new => (new - old).abs() / old.abs().max(new.abs()),
            [Some(_), None] | [None, Some(_)] if self.kind == EditKind::Formula => 1.0,
            _ => 0.0,
        }
    }
}

/// The architectures that were compared, and their changes. With a workload, the largest differences come first.
pub fn compare(
    dirs: &[ConfigDir; 2],
    only: Option<&str>,
    workload: Option<&Analysis>,
) -> Result<(Vec<String>, Vec<Edit>)> {
    let served =
        dirs.iter().filter(|dir| dir.kind != DirKind::Panels || dirs.iter().all(|dir| dir.kind == DirKind::Panels));
    let mut archs: BTreeSet<&str> =
        only.map_or_else(|| served.flat_map(ConfigDir::served).collect(), |arch| [arch].into());
    if dirs.iter().all(|dir| dir.kind == DirKind::Panels) {
        // A folder of panels serves any architecture, so one comparison says it all.
        archs = archs.pop_last().into_iter().collect();
    }
    let pool = workload.map(Pool::new).transpose()?;
    let mut edits = Vec::new();
    for &arch in &archs {
        if dirs[0].arch_config(arch).is_err() {
            dirs[1].arch_config(arch)?;
        }
        let load = |side: usize| Side::load(&dirs[side], arch, pool.as_ref());
        edits.extend(compare_arch(arch, [&load(0)?, &load(1)?])?);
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
        let pool = pool.filter(|pool| dir.arch_config(&pool.arch).is_ok_and(|own| own.arch == arch_config.arch));
        Ok(Self { configs: Some(configs), pool })
    }

    /// By table, name, and how many before it have both.
    fn metrics(&self) -> IndexMap<(&str, &str, usize), &Metric> {
        let all = self.configs.iter().flat_map(|configs| &configs.definitions.metrics);
        let alike = group_by(all, |metric| (metric.table.as_str(), metric.name.as_str()));
        alike
            .into_iter()
            .flat_map(|((table, name), own)| {
                own.into_iter().enumerate().map(move |(nth, metric)| ((table, name, nth), metric))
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

fn compare_arch(arch: &str, sides: [&Side; 2]) -> Result<Vec<Edit>> {
    let [old, new] = sides.map(Side::metrics);
    let mut edits = Vec::new();
    for key @ &(table, name, _) in new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))) {
        let metrics = [&old, &new].map(|side| side.get(key).copied());
        let blank = Edit {
            kind: EditKind::Formula,
            arch: arch.to_owned(),
            table: table.to_owned(),
            metric: name.to_owned(),
            column: None,
            ids: metrics.map(|metric| metric.map(|metric| metric.id)),
            texts: [None, None],
            counters_lost: Vec::new(),
            counters_gained: Vec::new(),
            values: [None; 2],
        };
        edits.extend(Versions { sides, metrics, blank }.edits()?);
    }
    Ok(edits)
}

/// One metric on both sides.
struct Versions<'a> {
    sides: [&'a Side<'a>; 2],
    metrics: [Option<&'a Metric>; 2],
    blank: Edit,
}

impl<'a> Versions<'a> {
    fn edits(&self) -> Result<Vec<Edit>> {
        let main = self.metrics.map(|metric| metric?.main_formula());
        let [Some(old), Some(new)] = self.metrics else {
            let kind = if self.metrics[0].is_none() { EditKind::Added } else { EditKind::Removed };
            let edit = self.formula_edit(main)?.unwrap_or_else(|| self.blank.clone());
            return Ok(vec![Edit { kind, values: self.values(main)?, ..edit }]);
        };
        let mut edits = Vec::new();
        for (title, formulas) in pair_columns([old, new]) {
            if let Some(edit) = self.formula_edit(formulas)? {
                edits.push(Edit { column: Some(title.to_owned()), values: self.values(formulas)?, ..edit });
            }
        }
        let others = [
            (EditKind::Unit, [old, new].map(|metric| metric.unit().to_owned())),
            (EditKind::Renumbered, [old, new].map(|metric| metric.id.to_string())),
        ];
        for (kind, texts) in others.into_iter().filter(|(_, [old, new])| old != new) {
            edits.push(Edit { kind, texts: texts.map(Some), values: self.values(main)?, ..self.blank.clone() });
        }
        Ok(edits)
    }

    fn each<T>(
        &self,
        formulas: [Option<&Formula>; 2],
        work: impl Fn(&Side<'a>, &Metric, &Formula) -> Result<T>,
    ) -> Result<[Option<T>; 2]> {
        let of = |side: usize| {
            self.metrics[side]
                .zip(formulas[side])
                .map(|(metric, formula)| work(self.sides[side], metric, formula))
                .transpose()
        };
        Ok([of(0)?, of(1)?])
    }

    fn values(&self, formulas: [Option<&Formula>; 2]) -> Result<[Option<f64>; 2]> {
        Ok(self.each(formulas, Side::value)?.map(Option::flatten))
    }

    /// `None` if both mean the same.
    fn formula_edit(&self, formulas: [Option<&Formula>; 2]) -> Result<Option<Edit>> {
        let [old, new] = self.each(formulas, Side::cell)?.map(Option::unwrap_or_default);
        // If they read the same, the change is in a variable or in `coll_level`.
        let text = |own: &Version| {
            Some(if old.written == new.written { &own.meaning } else { &own.written }.clone())
                .filter(|text| !text.is_empty())
        };
        Ok((old.meaning != new.meaning).then(|| Edit {
            texts: [text(&old), text(&new)],
            counters_lost: old.counters.difference(&new.counters).cloned().collect(),
            counters_gained: new.counters.difference(&old.counters).cloned().collect(),
            ..self.blank.clone()
        }))
    }
}

/// By title, but for the percent of peak, which AMD's releases call by different titles.
fn pair_columns(metrics: [&Metric; 2]) -> impl Iterator<Item = (&str, [Option<&Formula>; 2])> {
    let mut columns = IndexMap::<_, (&str, [Option<&Formula>; 2])>::default();
    for side in [1, 0] {
        for ((title, nth), cell) in metrics[side].column_keys().into_iter().zip(&metrics[side].cells) {
            let key = ((cell.role != CellRole::PercentOfPeak).then_some(title), nth);
            columns.entry(key).or_insert((title, [None; 2])).1[side] = cell.formula();
        }
    }
    columns.into_values()
}
