//! Evaluates the rules' formulas over a workload, kernel by kernel.

use super::noise::median_interval;
use super::rules::{Rule, Rules};
use super::snapshot::{Machine, Measured, Sample, Snapshot, Statistics};
use crate::config::metric::{Content, Metric};
use crate::config::selector::select_one;
use crate::formula::bind::Columns;
use crate::formula::expand::Scope;
use crate::formula::remarks::{Missing, Remarks};
use crate::formula::{Formula, Node};
use crate::gpu::Gpu;
use crate::metrics::Series;
use crate::support::collections::{HashMap, group_by};
use crate::support::error::{Error, Result};
use crate::support::escape::quote;
use crate::support::stats;
use crate::support::wording::{count, list_inline, suggestion};
use crate::workload::kernel_name::without_suffix;
use crate::workload::launch::Field;
use crate::workload::multiplex::Fill;

/// Keeps a baseline small when a kernel has a new size at every launch.
const MAX_LAUNCH_SIZES: usize = 8;

/// What a rule is about.
pub struct Subject<'a> {
    pub metric: Option<&'a Metric>,
    /// Expanded. Just `None` for a metric's cell that has no formula.
    pub formula: Formula,
    printed: String,
}

/// One for each rule.
pub struct Subjects<'a>(pub Vec<Subject<'a>>);

impl<'a> Subjects<'a> {
    pub fn resolve(rules: &Rules, metrics: &'a [Metric], scope: &dyn Scope) -> Result<Self> {
        let resolve = |rule: &Rule| {
            let at = |line| move |error: Error| Error::at(&rules.path, line, error.cause, error.next_step);
            let (metric, formula) = match &rule.formula {
                Some(formula) => (None, formula.expand(None, scope)?),
                None => {
                    let metric = find_metric(metrics, &rule.subject.0).map_err(at(rule.subject.1))?;
                    let line = rule.column.as_ref().map_or(rule.line, |(_, line)| *line);
                    (
                        Some(metric),
                        find_formula(metric, rule).map_err(at(line))?.expand(metric.level.as_deref(), scope)?,
                    )
                }
            };
            let too_long = || {
                Error::at(
                    &rules.path,
                    rule.line,
                    "the formula is over the limit of 1 MiB with its variables expanded",
                    "simplify it",
                )
            };
            Ok(Subject { metric, printed: formula.print().ok_or_else(too_long)?, formula })
        };
        rules.list.iter().map(resolve).collect::<Result<_>>().map(Self)
    }
}

fn find_metric<'a>(metrics: &'a [Metric], selector: &str) -> Result<&'a Metric> {
    select_one(metrics, selector).map_err(|error| {
        let mut counters = metrics.iter().flat_map(Metric::formulas).flat_map(|(formula, _)| formula.names());
        match counters.any(|counter| counter == selector) {
            true => Error::new(
                format!("{} is a counter, not a metric", quote(selector)),
                "write `formula:` in place of `metric:`",
            ),
            false => error,
        }
    })
}

fn find_formula(metric: &Metric, rule: &Rule) -> Result<Formula> {
    let numeric = || metric.cells.iter().filter(|cell| !matches!(cell.content, Content::Text(_)));
    let cell = match &rule.column {
        None => metric.main.map(|main| &metric.cells[main]),
        Some((title, _)) => Some(numeric().find(|cell| cell.title.eq_ignore_ascii_case(title)).ok_or_else(|| {
            let titles = || numeric().map(|cell| &cell.title);
            let next_step = format!("{}use one of {}", suggestion(title, titles()), list_inline(titles()));
            Error::new(format!("{} has no column {}", quote(&metric.name), quote(title)), next_step)
        })?),
    };
    Ok(match cell.map(|cell| &cell.content) {
        Some(Content::Formula(formula, _)) => formula.clone(),
        _ => Formula { nodes: vec![Node::None] },
    })
}

/// `selected` is in order.
pub fn measure(rules: &Rules, subjects: &Subjects, columns: &Columns, gpu: &Gpu, selected: &[u32]) -> Snapshot {
    let workload = columns.workload;
    let by_recorded_name = group_by(workload.all(), |&dispatch| workload.setup(dispatch).kernel).into_values();
    let same_kernels = group_by(by_recorded_name, |launches| without_suffix(workload.kernel_name(launches[0])));
    let mut kernels: Vec<Vec<u32>> = same_kernels.into_values().map(|spellings| spellings.concat()).collect();
    kernels.iter_mut().for_each(|launches| launches.sort_unstable());
    let is_selected = |dispatch: &u32| selected.binary_search(dispatch).is_ok();

    let mut fills = HashMap::default();
    let mut measure_rule = |(rule, subject): (&Rule, &Subject)| {
        let after_warm_up = |launches: &'_ Vec<u32>| launches[rule.skip.min(launches.len())..].to_vec();
        // Warm-ups go before gaps are filled, or their values would reach later dispatches.
        let fill =
            fills.entry(rule.skip).or_insert_with(|| Fill::new(workload, kernels.iter().flat_map(after_warm_up)));
        let sample = |launches: &Vec<u32>| {
            let name = workload.kernel_name(launches[0]);
            ((rule.covers(name) || rule.was_named(name)) && launches.iter().any(is_selected)).then(|| {
                let judged: Vec<u32> = after_warm_up(launches).into_iter().filter(is_selected).collect();
                (name.to_owned(), take_sample(subject, rule.skip, columns, fill, &judged))
            })
        };
        Measured {
            formula: subject.printed.clone(),
            kernel: rule.kernel.as_ref().map(ToString::to_string),
            kernels: kernels.iter().filter_map(sample).collect(),
            skip: rule.skip,
            subject: rule.subject_with_column(),
        }
    };
    Snapshot::new(Machine::of(gpu), rules.list.iter().zip(&subjects.0).map(&mut measure_rule).collect())
}

fn take_sample(subject: &Subject, skip: usize, columns: &Columns, fill: &Fill, dispatches: &[u32]) -> Sample {
    let workload = columns.workload;
    let sizes =
        dispatches.iter().map(|&each| (workload.field(each, Field::Grid), workload.field(each, Field::Workgroup)));
    let sizes: std::collections::BTreeSet<_> = sizes.collect();
    let launch_sizes = sizes.into_iter().take(MAX_LAUNCH_SIZES).collect();
    let mut sample = Sample { dispatches: dispatches.len(), launch_sizes, ..Sample::default() };
    sample.problem = if dispatches.is_empty() {
        Some(format!("no dispatch is left after `skip: {skip}`"))
    } else if dispatches.iter().all(|&dispatch| workload.reads_only_zeros(dispatch)) {
        Some("every counter of the kernel reads 0".into())
    } else if subject.formula.nodes == [Node::None] {
        Some("no formula".into())
    } else {
        None
    };
    if sample.problem.is_some() {
        return sample;
    }

    let Series { values, missing } = Series::of(&subject.formula, columns, fill, dispatches);
    let remarks = values.iter().fold(Remarks::empty(), |all, (_, remarks)| all | *remarks);
    let reasons = || {
        list_inline(
            missing
                .iter()
                .map(Missing::to_string)
                .chain(remarks.difference(Remarks::IMPUTED | Remarks::CLAMPED).words().map(str::to_owned)),
        )
    };
    sample.incomplete = values.iter().filter(|(_, remarks)| remarks.contains(Remarks::LACKS_INPUT)).count();
    let valued = dispatches.iter().zip(&values).filter(|(_, (value, _))| !value.is_nan());
    let all: Vec<f64> = valued.clone().map(|(_, (value, _))| *value).collect();

    // A block that only repeats values of the one before it is no new sample.
    let blocks = group_by(valued, |(dispatch, _)| fill.block(**dispatch)).into_values();
    let blocks: Vec<_> = blocks
        .map(|block| (block.iter().any(|(_, (_, remarks))| !remarks.contains(Remarks::NOTHING_MEASURED)), block))
        .collect();
    let has_new = blocks.iter().any(|(is_new, _)| *is_new);
    let mut blocks: Vec<Vec<f64>> = (blocks.iter().filter(|(is_new, _)| *is_new || !has_new))
        .map(|(_, block)| block.iter().map(|(_, (value, _))| *value).collect())
        .collect();
    sample.samples = blocks.len();
    sample.statistics = summarize(&all, &mut blocks);
    if sample.statistics.is_none() {
        sample.problem = Some(if all.is_empty() { reasons() } else { "the sum is not a finite number".into() });
        return sample;
    }
    if all.len() < dispatches.len() {
        sample.remarks.push(format!(
            "no value in {} of {}: {}",
            dispatches.len() - all.len(),
            count(dispatches.len(), "dispatch"),
            reasons()
        ));
    }
    sample.remarks.extend(
        remarks.contains(Remarks::IMPUTED).then(|| format!("imputed, with {}", count(sample.samples, "sample"))),
    );
    sample.remarks.extend(remarks.contains(Remarks::CLAMPED).then(|| "clamped".to_owned()));
    sample
}

/// The median and the mean weigh each block once. The extremes and the sum are over `all` dispatches.
pub(super) fn summarize(all: &[f64], blocks: &mut [Vec<f64>]) -> Option<Statistics> {
    let means: Vec<f64> = blocks.iter().map(|block| stats::mean(block)).collect();
    let mut medians: Vec<f64> = blocks.iter_mut().map(|block| stats::median(block)).collect();
    let statistics = Statistics {
        max: stats::max(all),
        mean: stats::mean(&means),
        median: stats::median(&mut medians),
        median_interval: median_interval(&mut medians),
        min: stats::min(all),
        sum: stats::sum(all),
    };
    [statistics.sum, statistics.mean, statistics.median].iter().all(|value| value.is_finite()).then_some(statistics)
}
