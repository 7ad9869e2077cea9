//! The roofline, with an arrow where a kernel has moved.

use maud::{Markup, html};

use crate::diagnose::roofline::RooflinePoint;
use crate::render::diagnosis::rate;
use crate::render::html::axes::{Axis, key, plot};
use crate::render::html::bars;
use crate::render::html::bars::Bar;
use crate::util::stats;
use crate::util::wording::percent;

/// Marks that are closer than this share of the plot share one label.
const NEAR: f64 = 0.06;
/// A shorter arrow would be hidden by its marks.
const SHORTEST_ARROW: f64 = 0.025;

pub struct Point<'a> {
    pub label: String,
    /// Before and after.
    pub places: [Option<&'a RooflinePoint>; 2],
}

/// Intensity and GFLOP/s. A logarithmic plot has no place for a kernel without FLOPs or traffic.
fn position(place: Option<&RooflinePoint>) -> Option<[f64; 2]> {
    Some([place?.intensity()?, place?.gflops]).filter(|position| position.iter().all(|value| *value > 0.0))
}

/// Kernels without FLOPs get bars for their bandwidth instead.
pub fn charts(points: &[Point]) -> [Option<Markup>; 2] {
    let (plotted, others): (Vec<&Point>, Vec<&Point>) =
        points.iter().partition(|point| point.places.iter().any(|&place| position(place).is_some()));
    let share = |place: Option<&RooflinePoint>| {
        place.filter(|place| place.ceiling.is_none()).map(RooflinePoint::percent_of_roof)
    };
    let bars = others.iter().map(|point| Bar { label: point.label.clone(), values: point.places.map(share) });
    let bars: Vec<Bar> = bars.filter(|bar| bar.values.iter().any(Option::is_some)).collect();
    let caption = "Share of the memory bandwidth. Without floating-point work, this is a kernel's roof.";
    [
        (!plotted.is_empty()).then(|| chart(&plotted)),
        bars::chart("Kernels without FLOPs", caption, &bars, Some(100.0), percent),
    ]
}

fn chart(points: &[&Point]) -> Markup {
    let places: Vec<&RooflinePoint> = points
        .iter()
        .flat_map(|point| point.places.into_iter().rev())
        .flatten()
        .filter(|place| position(Some(place)).is_some())
        .collect();
    let (bandwidth, mut ceilings) = (places[0].bandwidth, Vec::<f64>::new());
    for ceiling in places.iter().filter_map(|place| place.ceiling) {
        if ceilings.iter().all(|known| (known / ceiling).ln().abs() > 0.1) {
            ceilings.push(ceiling);
        }
    }
    let ridges = ceilings.iter().map(|&ceiling| [ceiling / bandwidth, ceiling]);
    let corners: Vec<[f64; 2]> = places
        .iter()
        .filter_map(|&place| position(Some(place)))
        .chain(ridges.flat_map(|[x, y]| [[x / 3.0, y], [x * 3.0, y * 1.5]]))
        .collect();
    let axis =
        |title, along: usize| Axis::logarithmic(title, &corners.iter().map(|corner| corner[along]).collect::<Vec<_>>());
    let (x, y) = (axis("Arithmetic intensity (FLOP/B)", 0), axis("GFLOP/s", 1));
    let distance = |a: [f64; 2], b: [f64; 2]| (x.share(a[0]) - x.share(b[0])).hypot(y.share(a[1]) - y.share(b[1]));
    let mut labels = Vec::<([f64; 2], Vec<String>)>::new();
    for (number, point) in (1..).zip(points) {
        let Some(at) = position(point.places[1]).or(position(point.places[0])) else { continue };
        match labels.iter_mut().find(|(known, _)| distance(*known, at) < NEAR) {
            Some((_, numbers)) => numbers.push(format!("{number}")),
            None => labels.push((at, vec![format!("{number}")])),
        }
    }
    let (start, top) = (x.ends()[0].max(y.ends()[0] / bandwidth), stats::max(&ceilings));
    let dot = |point: &Point, [across, up]: [f64; 2], class: &str, radius: u32| {
        html! { circle class=(class) cx=(x.across(across)) cy=(y.down(up)) r=(radius) { title { (point.label) } } }
    };
    let marks = html! {
        marker #tip viewBox="0 0 10 10" refX="15" refY="5" markerWidth="6" markerHeight="6" orient="auto" {
            path d="M0 0L10 5L0 10z" {}
        }
        line.roof x1=(x.across(start)) y1=(y.down(start * bandwidth)) x2=(x.across(top / bandwidth)) y2=(y.down(top)) {}
        @for (index, &ceiling) in ceilings.iter().enumerate() {
            line.roof x1=(x.across(ceiling / bandwidth)) x2="100%" y1=(y.down(ceiling)) y2=(y.down(ceiling)) {}
            @if ceilings[..index].iter().all(|&other| (y.share(other) - y.share(ceiling)).abs() > 0.06) {
                text.halo x="100%" y=(y.down(ceiling)) dy="-6" text-anchor="end" { (rate(ceiling, "FLOP")) }
            }
        }
        // Labels go under the marks, so that they hide none.
        @for ([across, up], numbers) in &labels {
            text.halo x=(x.across(*across)) y=(y.down(*up)) dx="7" dy="16" { (numbers.join(",")) }
        }
        @for point in points {
            @let [old, new] = point.places.map(position);
            @if let Some(at) = old { (dot(point, at, "old", 6)) }
            @if let Some((from, to)) = old.zip(new).filter(|(from, to)| distance(*from, *to) >= SHORTEST_ARROW) {
                line.arrow x1=(x.across(from[0])) y1=(y.down(from[1])) x2=(x.across(to[0])) y2=(y.down(to[1]))
                    marker-end="url(#tip)" {}
            }
            @if let Some(at) = new { (dot(point, at, "new", 4)) }
        }
    };
    html! {
        section {
            h2 { "Roofline" }
            figure.roofline {
                (plot("Roofline", 260, &x, &y, marks))
                figcaption {
                    @if points.iter().any(|point| point.places[0].is_some()) { (key()) ". " }
                    "The slope is the " (if places[0].is_measured { "measured" } else { "theoretical" }) " bandwidth of " (rate(bandwidth, "B"))
                    ". A level line is the peak for a kernel's own mix of operations."
                    br;
                    @for (number, point) in (1..).zip(points) { b { (number) } "\u{a0}" code { (point.label) } " " }
                }
            }
        }
    }
}
