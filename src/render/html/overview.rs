//! The charts of a run's main kernels: their time, and their place on the roofline.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::table::TOGETHER;
use crate::compare::times::Work;
use crate::diagnose::diagnosis::{Diagnosis, KernelDiagnosis};
use crate::gate::result::added_ns;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::html::bars::{Bar, Bars};
use crate::render::html::page::sentence;
use crate::render::html::roofline;
use crate::render::html::roofline::Point;
use crate::render::subject::on_device;
use crate::util::collections::order::Order;
use crate::util::wording::{count, time};

pub const CHARTED_KERNELS: usize = 8;
/// So many of those are the ones that added the most time, however small they are.
const CHARTED_CULPRITS: usize = 3;
/// Of the time of all kernels. A kernel that added less is no culprit.
const MIN_ADDED_SHARE: f64 = 0.002;

/// The main kernels of the work behind a total. `kernels` has the one that added the most time first.
pub fn judged_times(kernels: &[(Kernel, Sides<Work>)], device: Option<Device>, labels: &KernelLabels) -> Markup {
    let mut shown = Vec::from_iter(kernels.iter().enumerate().filter(|(_, (kernel, _))| kernel.name() != TOGETHER));
    let all = shown.len();
    let size = |work: &Sides<Work>| work.old.ns.max(work.new.ns);
    let least = MIN_ADDED_SHARE * kernels.iter().map(|(_, work)| size(work)).sum::<f64>();
    let has_baseline = kernels.iter().any(|(_, work)| work.old.ns > 0.0);
    shown.order_by(|(_, a), (_, b)| size(&b.1).total_cmp(&size(&a.1)));
    shown.order_by_key(|(place, (_, work))| !(has_baseline && *place < CHARTED_CULPRITS && added_ns(*work) > least));
    shown.truncate(CHARTED_KERNELS);
    let bar = |(_, (kernel, work)): &(usize, &(Kernel, Sides<Work>))| Bar {
        label: if kernel.is_unnamed() { "a kernel that the baseline does not name".into() } else { labels.of(kernel) },
        values: work.map(|work| Some(work.ns).filter(|_| work.dispatches > 0.0)),
    };
    times(
        shown.iter().map(bar).collect(),
        &format!("Each kernel's part of the total GPU time{}.", on_device(device)),
        all,
    )
}

/// `all` is the number of kernels that the bars were chosen from.
pub fn times(bars: Vec<Bar>, caption: &str, all: usize) -> Markup {
    let caption = format!("{caption}{}", left_out(all - bars.len()));
    let figure = Bars { bars, full: None, limits: Vec::new(), show: &time }.figure("Time by kernel", &caption);
    html! { @if let Some(figure) = figure { section { h2 { "Time by kernel" } (figure) } } }
}

fn left_out(kernels: usize) -> String {
    if kernels == 0 { String::new() } else { format!(" Left out: {}.", count(kernels, "smaller kernel")) }
}

/// `new` is the diagnosis of the run that the page is about. `earlier` gives a kernel's partner in the old one.
pub fn render<'k>(
    times: Markup,
    old: Option<&Diagnosis>,
    new: &'k Diagnosis,
    earlier: impl Fn(&'k Kernel) -> &'k Kernel,
    labels: &KernelLabels,
) -> Markup {
    let point = |main: &'k KernelDiagnosis| Point {
        label: labels.of(&main.kernel),
        places: Sides {
            old: old.and_then(|old| old.of_kernel(earlier(&main.kernel))?.place.as_ref()),
            new: main.place.as_ref(),
        },
    };
    let points: Vec<Point> = new.kernels.iter().take(CHARTED_KERNELS).map(point).collect();
    let no_roofline = match &new.obstacle {
        _ if !new.has_counters => "the workload has no counters",
        Some(obstacle) => obstacle,
        None if new.lacking.for_roofline.is_empty() => "no main kernel has both FLOPs and memory traffic",
        None => "the workload lacks counters for it, which `pmcdump report` lists",
    };
    html! {
        div.split {
            (times)
            @if let Some(chart) = roofline::chart(&points, &left_out(new.kernel_count - points.len())) { (chart) }
            @if let Some(chart) = roofline::bandwidths(&points) { (chart) }
        }
        @if !points.iter().any(Point::is_plotted) { p.note { "There is no roofline: " (sentence(no_roofline)) "." } }
    }
}
