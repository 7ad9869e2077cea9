//! The roofline, with an arrow where a kernel has moved.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::diagnose::roofline::RooflinePoint;
use crate::render::diagnosis::{rate, roof};
use crate::render::html::axes::{Axis, key, plot};
use crate::render::html::bars::{Bar, Bars};
use crate::render::html::page::name;
use crate::util::stats;
use crate::util::wording::{compact, count, percent};

/// In pixels. Labels are placed for a phone's width, and only get more room on a wider screen.
const WIDTH: f64 = 270.0;
const HEIGHT: u32 = 260;
/// Labels and marks keep this many pixels between their middles.
const CLEARANCE: f64 = 13.0;
/// A shorter arrow would be hidden by its marks.
const SHORTEST_ARROW: f64 = 8.0;

pub struct Point<'a> {
    pub label: String,
    pub places: Sides<Option<&'a RooflinePoint>>,
}

/// FLOP/B and TFLOP/s, or pixels.
#[derive(Clone, Copy)]
struct Position {
    x: f64,
    y: f64,
}

impl Position {
    /// A logarithmic plot has no place for a kernel without FLOPs or traffic.
    fn of(place: Option<&RooflinePoint>) -> Option<Self> {
        Some(Self { x: place?.intensity()?, y: place?.gflops / 1e3 }).filter(|at| at.x > 0.0 && at.y > 0.0)
    }

    fn distance(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

impl Point<'_> {
    pub fn is_plotted(&self) -> bool {
        self.places.both().any(|place| Position::of(place).is_some())
    }
}

/// Kernels without FLOPs get bars for their bandwidth instead.
pub fn bandwidths(points: &[Point]) -> Option<Markup> {
    let share = |place: Option<&RooflinePoint>| {
        place.filter(|place| place.ceiling.is_none()).map(RooflinePoint::percent_of_roof)
    };
    let bars = points.iter().filter(|point| !point.is_plotted());
    let bars = bars.map(|point| Bar { label: point.label.clone(), values: point.places.map(share) });
    let bars = bars.filter(|bar| bar.values.both().any(|value| value.is_some())).collect();
    let caption = "Share of the memory bandwidth. Without floating-point work, this is a kernel's roof.";
    let figure = Bars { bars, full: Some(100.0), limits: Vec::new(), show: &percent }.figure("Bandwidth", caption)?;
    Some(html! { section { h2 { "Kernels without FLOPs" } (figure) } })
}

/// The nearest offset from `at` that keeps clear of all that is `taken`.
fn free_offset(at: Position, taken: &[Position]) -> Position {
    let around = |step: u32| {
        let angle = f64::from(step % 8 + 1) * std::f64::consts::FRAC_PI_4;
        let radius = 14.0 * f64::from(step / 8 + 1);
        Position { x: (radius * angle.cos()).round(), y: (radius * angle.sin()).round() }
    };
    let is_free = |offset: &Position| {
        let label = Position { x: at.x + offset.x, y: at.y + offset.y };
        taken.iter().all(|other| other.distance(label) >= CLEARANCE)
    };
    (0..).map(around).find(is_free).expect("there is room further out")
}

/// `left_out` tells of the kernels that are not among the points. `None` if none of them has a place.
pub fn chart(all: &[Point], left_out: &str) -> Option<Markup> {
    let points: Vec<&Point> = all.iter().filter(|point| point.is_plotted()).collect();
    let places = points.iter().flat_map(|point| [point.places.new, point.places.old]).flatten();
    let places: Vec<&RooflinePoint> = places.filter(|place| Position::of(Some(place)).is_some()).collect();
    let bandwidth = places.first()?.bandwidth / 1e3;
    let mut ceilings = Vec::<f64>::new();
    for ceiling in places.iter().filter_map(|place| Some(place.ceiling? / 1e3)) {
        if ceilings.iter().all(|known| (known / ceiling).ln().abs() > 0.1) {
            ceilings.push(ceiling);
        }
    }
    let marked: Vec<Position> = places.iter().filter_map(|&place| Position::of(Some(place))).collect();
    let ridges = ceilings
        .iter()
        .flat_map(|&y| [Position { x: y / bandwidth / 3.0, y }, Position { x: y / bandwidth * 3.0, y: y * 1.5 }]);
    let (across, up): (Vec<f64>, Vec<f64>) = marked.iter().copied().chain(ridges).map(|at| (at.x, at.y)).unzip();
    let x = Axis::logarithmic("Arithmetic intensity (FLOP/B)", &across);
    let y = Axis::logarithmic("TFLOP/s", &up);
    let pixels = |at: Position| Position { x: WIDTH * x.share(at.x), y: f64::from(HEIGHT) * (1.0 - y.share(at.y)) };

    let mut taken: Vec<Position> = marked.iter().map(|&at| pixels(at)).collect();
    // The texts of the roofs stand at the right end of their lines.
    for &ceiling in &ceilings {
        let y = pixels(Position { x: 1.0, y: ceiling }).y - 8.0;
        taken.extend((0..9).map(|step| Position { x: WIDTH - 10.0 * f64::from(step), y }));
    }
    let mut labels = Vec::new();
    for at in points.iter().filter_map(|point| Position::of(point.places.new).or(Position::of(point.places.old))) {
        let offset = free_offset(pixels(at), &taken);
        taken.push(Position { x: pixels(at).x + offset.x, y: pixels(at).y + offset.y });
        labels.push((at, offset));
    }
    let start = x.ends()[0].max(y.ends()[0] / bandwidth);
    let top = stats::max(&ceilings);
    let dot = |point: &Point, at: Position, class: &str, radius: u32| {
        html! { circle class=(class) cx=(x.across(at.x)) cy=(y.down(at.y)) r=(radius) { title { (point.label) } } }
    };
    let marks = html! {
        marker #tip viewBox="0 0 10 10" refX="15" refY="5" markerWidth="6" markerHeight="6" orient="auto" {
            path d="M0 0L10 5L0 10z" {}
        }
        line.roof x1=(x.across(start)) y1=(y.down(start * bandwidth)) x2=(x.across(top / bandwidth)) y2=(y.down(top)) {}
        @for (index, &ceiling) in ceilings.iter().enumerate() {
            line.roof x1=(x.across(ceiling / bandwidth)) x2="100%" y1=(y.down(ceiling)) y2=(y.down(ceiling)) {}
            @if ceilings[..index].iter().all(|&other| (y.share(other) - y.share(ceiling)).abs() > 0.06) {
                text.halo x="100%" y=(y.down(ceiling)) dy="-6" text-anchor="end" { (compact(ceiling)) " TFLOP/s" }
            }
        }
        // Labels go under the marks, so that they hide none.
        @for (letter, (at, offset)) in ('A'..).zip(&labels) {
            svg x=(x.across(at.x)) y=(y.down(at.y)) {
                line.leader x2=(offset.x) y2=(offset.y) {}
                text.halo.label x=(offset.x) y=(offset.y) dy="4" text-anchor="middle" { (letter) }
            }
        }
        @for point in &points {
            @let at = point.places.map(Position::of);
            @if let Some(at) = at.old { (dot(point, at, "old", 6)) }
            @if let Some(Sides { old, new }) = at.complete().filter(|at| pixels(at.old).distance(pixels(at.new)) >= SHORTEST_ARROW) {
                line.arrow x1=(x.across(old.x)) y1=(y.down(old.y)) x2=(x.across(new.x)) y2=(y.down(new.y)) marker-end="url(#tip)" {}
            }
            @if let Some(at) = at.new { (dot(point, at, "new", 4)) }
        }
    };
    Some(html! {
        section {
            h2 { "Roofline" }
            figure.roofline {
                (plot("Roofline", HEIGHT, &x, &y, marks))
                figcaption {
                    @for (letter, point) in ('A'..).zip(&points) { div { b { (letter) } " " (name(&point.label)) } }
                    (key(points.iter().any(|point| point.places.old.is_some()), std::iter::empty()))
                    "The slope is the " (roof(places[0])) " bandwidth of " (rate(places[0].bandwidth, "B"))
                    ". A level line is the peak for a kernel's own mix of operations."
                    @if all.len() > points.len() {
                        " Not drawn, for lack of FLOPs or traffic: " (count(all.len() - points.len(), "main kernel")) "."
                    }
                    (left_out)
                }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_in_one_place_get_labels_that_do_not_touch() {
        let at = Position { x: 0.0, y: 0.0 };
        let mut taken = vec![at];
        for _ in 0..8 {
            taken.push(free_offset(at, &taken));
        }
        for (index, label) in taken.iter().enumerate() {
            assert!(
                label.distance(at) < 30.0 && taken[..index].iter().all(|other| other.distance(*label) >= CLEARANCE)
            );
        }
    }
}
