//! The pages of `report`, `diff` and `check`.

pub mod axes;
pub mod bars;
pub mod dispatches;
pub mod page;
pub mod roofline;

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::diagnose::diagnosis::Diagnosis;
use crate::diff::{Diff, KernelDiff};
use crate::gate::result::{RuleResult, Verdict};
use crate::profile::kernel::Kernel;
use crate::render::gate::report::GateReport;
use crate::render::html::bars::Bar;
use crate::render::html::dispatches::Dispatches;
use crate::render::html::page::MAX_CHARTS;
use crate::render::html::roofline::Point;
use crate::render::labels::Labels;
use crate::render::{diagnosis, diff};
use crate::util::collections::HashMap;
use crate::util::warning::Warning;

/// In the roofline and in the bars of time.
pub const CHARTED_KERNELS: usize = 10;

/// A kernel, its partner in the earlier run, and its total times.
type Charted<'a> = (&'a Kernel, Option<&'a Kernel>, [Option<f64>; 2]);

fn overview(kernels: &[Charted], diagnoses: [Option<&Diagnosis>; 2], labels: &Labels) -> Markup {
    let place = |side: usize, kernel: Option<&Kernel>| {
        let found = diagnoses[side]?.kernels.iter().find(|own| Some(&own.kernel) == kernel);
        found?.place.as_ref()
    };
    let points: Vec<Point> = kernels
        .iter()
        .map(|&(name, old, _)| Point { label: labels.of(name), places: [place(0, old), place(1, Some(name))] })
        .collect();
    let bars: Vec<Bar> = kernels.iter().map(|&(name, _, values)| Bar { label: labels.of(name), values }).collect();
    let [roofline, without_flops] = roofline::charts(&points);
    html! { @for chart in [roofline, bars::time_by_kernel(&bars), without_flops].into_iter().flatten() { (chart) } }
}

fn totals(diagnosis: &Diagnosis) -> impl Iterator<Item = (&Kernel, Option<f64>)> {
    let main = diagnosis.kernels.iter().take(2 * CHARTED_KERNELS);
    main.map(|kernel| (&kernel.kernel, Some(kernel.total_ns).filter(|total| total.is_finite())))
}

pub fn diagnosis(diagnosis: &Diagnosis, warnings: &[Warning]) -> String {
    let document = diagnosis::document(diagnosis);
    let kernels: Vec<_> = totals(diagnosis).map(|(name, total)| (name, None, [None, total])).collect();
    page::render(&document, Vec::new(), overview(&kernels, [None, Some(diagnosis)], &document.labels), 0, warnings)
}

pub fn diff(diff: &Diff, diagnoses: [Option<&Diagnosis>; 2], shows_all: bool, warnings: &[Warning]) -> String {
    let mut main: Vec<&KernelDiff> = diff.kernels.iter().collect();
    main.sort_by(|a, b| b.percent.unwrap_or(0.0).total_cmp(&a.percent.unwrap_or(0.0)));
    main.truncate(CHARTED_KERNELS);
    let kernels: Vec<_> =
        main.iter().map(|own| (&own.kernel().kernel, own.sides[0].map(|old| &old.kernel), own.total_ns())).collect();
    let document = diff::document(diff, shows_all, &kernels.iter().map(|(name, ..)| *name).collect::<Vec<_>>());
    let chart = |kernel: &&KernelDiff| {
        let [old, new] = kernel.sides.map(|side| Some(&side?.time));
        let dispatches = Dispatches {
            summaries: Sides { old, new },
            devices: kernel.time.map(|time| time.devices.map(Some)).unwrap_or_default(),
            levels: Sides {
                old: kernel.time.map(|time| time.change.before),
                new: kernel.time.map(|time| time.change.now),
            },
            quantity: "Duration",
            unit: "ns",
        };
        dispatches.chart()
    };
    let charts = diff::shown(diff, shows_all).iter().take(MAX_CHARTS).map(chart).collect();
    page::render(&document, charts, overview(&kernels, diagnoses, &document.labels), 1, warnings)
}

/// A stored baseline has no diagnosis.
pub fn check(report: &GateReport, diagnoses: [Option<&Diagnosis>; 2], warnings: &[Warning]) -> String {
    let lines = report.by_importance();
    let earlier: HashMap<&Kernel, f64> = lines
        .iter()
        .filter_map(|line| Some((line.kernel()?, line.summaries.old?.total_ns? + line.summaries.old?.skipped_ns)))
        .collect();
    let diagnosed: HashMap<&Kernel, Option<f64>> = diagnoses[0].into_iter().flat_map(totals).collect();
    let before = |name| diagnosed.get(name).copied().flatten().or(earlier.get(name).copied());
    let mut kernels: Vec<_> = diagnoses[1]
        .into_iter()
        .flat_map(totals)
        .take(CHARTED_KERNELS)
        .map(|(name, total)| (name, Some(name), [before(name), total]))
        .collect();
    // A stored baseline has only the kernels that its rules judge, and the others did not appear from nowhere.
    if diagnoses[0].is_none() && !earlier.is_empty() {
        kernels.retain(|(.., [before, _])| before.is_some());
    }
    let document = report.document(&lines, kernels.iter().map(|(name, ..)| *name));
    let chart = |line: &&RuleResult| {
        let is_total = line.kernel().is_none() || line.method.statistic == Some(Statistic::Sum);
        let dispatches = Dispatches {
            summaries: line.summaries,
            devices: line.worst_device().map(|worst| worst.devices).unwrap_or_default(),
            levels: line.values,
            quantity: &line.quantity(),
            unit: line.unit,
        };
        dispatches.chart().filter(|_| !is_total)
    };
    let lead = lines.iter().take(3).filter(|line| line.verdict() != Verdict::Pass).count();
    page::render(
        &document,
        lines.iter().take(MAX_CHARTS).map(chart).collect(),
        overview(&kernels, diagnoses, &document.labels),
        lead,
        warnings,
    )
}
