//! `pmcdump list`: the metrics of an architecture, or the counters that they need.

use std::collections::BTreeSet;

use super::inputs::{Configs, Profile};
use crate::cli::console::{self, Console};
use crate::cli::flags::List;
use crate::config::metric::Metric;
use crate::formula::Formula;
use crate::gate::Verdict;
use crate::gate::measure::Subjects;
use crate::gate::rules::Rules;
use crate::gpu::Gpu;
use crate::metrics::scope::WorkloadScope;
use crate::metrics::{self, BoundMetric};
use crate::report::grid;
use crate::support::error::Result;
use crate::support::escape::printable;
use crate::support::wording::list_inline;
use crate::workload::counter_name::{is_accumulator, split_channel};
use crate::workload::view::Column;

pub fn run(options: &List, console: &mut Console) -> Result<Verdict> {
    let rules =
        options.rules.as_deref().map(|path| console.watch("", |warnings| Rules::load(path, warnings))).transpose()?;
    let profile = options.workload.as_deref().map(|path| Profile::open(path, &options.reading, console)).transpose()?;
    let (gpu, configs) = match &profile {
        Some(profile) => {
            let gpu = profile.gpu(console)?;
            let configs = profile.configs(&gpu, console)?;
            (gpu, configs)
        }
        None => {
            let gpu = Gpu::of_arch(options.arch.as_deref().unwrap_or_default());
            let most_channels = if gpu.has_chiplets() { 128 } else { 32 };
            let configs = Configs::load(&options.reading, &gpu, most_channels, console)?;
            (gpu, configs)
        }
    };
    let folder = profile.as_ref().map(|profile| profile.workload.folder.as_path());
    let scope = WorkloadScope::new(&configs.definitions.variables, &gpu, folder);
    let subjects =
        rules.as_ref().map(|rules| Subjects::resolve(rules, &configs.definitions.metrics, &scope)).transpose()?;
    let mut selected = match &subjects {
        Some(subjects) => subjects.0.iter().filter_map(|subject| subject.metric).collect(),
        None => configs.select(&options.selection)?,
    };
    selected.sort_by_key(|metric| metric.id);
    selected.dedup_by_key(|metric| metric.id);
    let bound = profile
        .as_ref()
        .map(|profile| metrics::bind(&selected, &scope, &configs.columns(&profile.workload), true))
        .transpose()?;
    let find = |metric: &Metric| {
        let bound = bound.as_ref()?;
        Some(&bound[bound.binary_search_by_key(&metric.id, |each| each.metric.id).ok()?])
    };
    if options.selection.skip_empty && bound.is_some() {
        selected.retain(|metric| find(metric).is_some_and(|bound| !bound.is_empty()));
    }

    let text = if !options.counters {
        table(&selected, bound.is_some().then_some(&|metric| lacks(find(metric))))
    } else if let Some(subjects) = subjects {
        counters(subjects.0.iter().map(|subject| &subject.formula))
    } else {
        let formulas = selected
            .iter()
            .flat_map(|metric| metric.formulas().map(|(formula, _)| formula.expand(metric.level.as_deref(), &scope)));
        counters(formulas.collect::<Result<Vec<_>>>()?.iter())
    };
    console::to_stdout(&text).map(|()| Verdict::Pass)
}

fn counters<'a>(formulas: impl Iterator<Item = &'a Formula>) -> String {
    let is_counter = |name: &&str| Column::of_launch(name).is_none() && !is_accumulator(name);
    let names: BTreeSet<_> =
        formulas.flat_map(Formula::names).filter(is_counter).map(|name| (split_channel(name), name)).collect();
    names.iter().map(|(_, name)| format!("{name}\n")).collect()
}

fn lacks(bound: Option<&BoundMetric>) -> String {
    match bound {
        None => "missing the counters of its channel".into(),
        Some(bound) if bound.absent.is_empty() && bound.is_empty() => "no formula".into(),
        Some(bound) => list_inline(&bound.absent),
    }
}

fn table(metrics: &[&Metric], lacks: Option<&dyn Fn(&Metric) -> String>) -> String {
    let mut rows =
        vec![["ID", "TABLE", "METRIC", "UNIT"].into_iter().chain(lacks.map(|_| "LACKS")).map(str::to_owned).collect()];
    let lacking = |metric| lacks.map(|lacks| lacks(metric));
    // A table's channels take one line, unless they lack different things.
    let is_next_channel = |a: &&Metric, b: &&Metric| {
        a.id.0[..2] == b.id.0[..2]
            && a.channel.is_some_and(|channel| b.channel == Some(channel + 1))
            && lacks.is_none_or(|lacks| lacks(a) == lacks(b))
    };
    for run in metrics.chunk_by(is_next_channel) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let (id, name) = match first.channel.zip(last.channel).filter(|_| run.len() > 1) {
            Some((from, to)) => (format!("{}-{}", first.id, last.id.0[2]), format!("channels {from} to {to}")),
            None => (first.id.to_string(), printable(&first.name)),
        };
        rows.push(
            [id, printable(&first.table), name, printable(first.unit())].into_iter().chain(lacking(first)).collect(),
        );
    }
    grid::render(&rows, &[])
}
