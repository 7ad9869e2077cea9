//! The charts of a run's main kernels: their time, and their place on the roofline.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::diagnose::diagnosis::Diagnosis;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::html::bars::{Bar, Bars};
use crate::render::html::roofline;
use crate::render::html::roofline::Point;
use crate::util::wording::{count, time};

pub const CHARTED_KERNELS: usize = 8;

pub struct Charted<'a> {
    pub kernel: &'a Kernel,
    /// Its partner in the earlier run.
    pub earlier: Option<&'a Kernel>,
    pub total_ns: Sides<Option<f64>>,
}

/// `new` is the diagnosis of the run that the page is about.
pub fn render(kernels: &[Charted], old: Option<&Diagnosis>, new: &Diagnosis, labels: &KernelLabels) -> Markup {
    let point = |charted: &Charted| Point {
        label: labels.of(charted.kernel),
        places: Sides { old: old.zip(charted.earlier), new: Some((new, charted.kernel)) }
            .map(|side| side.and_then(|(diagnosis, kernel)| diagnosis.of_kernel(kernel)?.place.as_ref())),
    };
    let points: Vec<Point> = kernels.iter().map(point).collect();
    let bars =
        kernels.iter().map(|charted| Bar { label: labels.of(charted.kernel), values: charted.total_ns }).collect();
    let smaller = match new.kernel_count.saturating_sub(kernels.len()) {
        0 => String::new(),
        others => format!(" Left out: {}.", count(others, "smaller kernel")),
    };
    let times = Bars { bars, full: None, limits: Vec::new(), show: &time };
    let no_roofline = match &new.obstacle {
        _ if !new.has_counters => "the workload has no counters",
        Some(obstacle) => obstacle,
        None if new.lacking.for_roofline.is_empty() => "no main kernel has both FLOPs and memory traffic",
        None => "the workload lacks counters for it, which `pmcdump report` lists",
    };
    html! {
        div.split {
            @if let Some(figure) = times.figure("Time by kernel", &format!("GPU time of all dispatches.{smaller}")) {
                section { h2 { "Time by kernel" } (figure) }
            }
            @if let Some(chart) = roofline::chart(&points, &smaller) { (chart) }
            @if let Some(chart) = roofline::bandwidths(&points) { (chart) }
        }
        @if !points.iter().any(Point::is_plotted) { p.note { "There is no roofline: " (no_roofline) "." } }
    }
}
