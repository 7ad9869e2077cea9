//! The counters that rules, metrics, `report` and `diff` need.

use std::sync::Arc;

use strum::VariantArray;

use crate::config::configs::Configs;
use crate::config::metric::Metric;
use crate::diagnose::key_metrics;
use crate::diff::quantity::likely_causes;
use crate::eval::catalog::Catalog;
use crate::formula::ast::Formula;
use crate::formula::quantity::counters_of;
use crate::gate::rules::plan::{Resolved, resolve};
use crate::gate::rules::{Rule, Rules};
use crate::gpu::description::Gpu;
use crate::plan::slots::{Block, Event};
use crate::profile::counter_name::old_fabric_name;
use crate::util::collections::IndexSet;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::list_inline;

/// A metric or a rule, and the counters that it reads.
pub struct Need {
    pub name: String,
    pub counters: Vec<String>,
}

impl Need {
    /// The formulas must be expanded.
    fn new<'a>(name: &str, formulas: impl IntoIterator<Item = &'a Formula>, gpu: &Gpu) -> Self {
        let old_names = gpu.arch().map_or(&[][..], |arch| arch.old_fabric_names);
        let is_known = |old: &String| Event::of(old).is_some_and(|event| old_names.contains(&event.name));
        let spell = |name: &str| old_fabric_name(name).filter(is_known).unwrap_or_else(|| name.to_owned());
        Self { name: name.to_owned(), counters: counters_of(formulas).into_iter().map(spell).collect() }
    }

    pub fn events(&self) -> Result<Vec<Event<'_>>> {
        let unknown = |counter: &str| {
            let blocks = list_inline(Block::VARIANTS);
            Error::new(
                format!("{} is not the name of a hardware counter", quote(counter)),
                format!("use a counter that starts with its block, as SQ_WAVES does; the blocks are {blocks}"),
            )
        };
        let events = self.counters.iter().map(|counter| Event::of(counter).ok_or_else(|| unknown(counter)));
        Ok(events.collect::<Result<IndexSet<_>>>()?.into_iter().collect())
    }
}

pub fn of_rules(rules: &Rules, catalog: &Catalog) -> Result<Vec<Need>> {
    let need = |(rule, resolved): (&Arc<Rule>, Resolved)| {
        let need = Need::new(&rule.label(), resolved.formulas(), &catalog.gpu);
        need.events().map_err(|error| Error::at(&rules.path, rule.quantity.1, error.cause, error.next_step))?;
        Ok(need)
    };
    rules.list.iter().zip(resolve(rules, catalog, None)?).map(need).collect()
}

pub fn of_metrics(metrics: &[&Metric], catalog: &Catalog) -> Result<Vec<Need>> {
    let need = |metric: &&Metric| {
        let name = if metric.channel.is_some() { &metric.table } else { &metric.name };
        Ok(Need::new(name, &catalog.formulas(metric)?, &catalog.gpu))
    };
    metrics.iter().map(need).collect()
}

pub fn of_report(catalog: &Catalog) -> Result<Vec<Need>> {
    let builtin = Configs::builtin(&catalog.gpu)?;
    let scope = catalog.scope(Some(&builtin), None);
    let figures =
        key_metrics::formulas(&builtin, &scope)?.into_iter().map(|(metric, formula, _)| (metric.name(), formula));
    let causes = likely_causes(&builtin, &scope)?;
    Ok(causes.into_iter().chain(figures).map(|(name, formula)| Need::new(name, [&formula], &catalog.gpu)).collect())
}
