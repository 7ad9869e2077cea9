//! A chart of a kernel's launches, before and after.

use maud::{Markup, html};

use crate::compare::sample::{MAX_KEPT, Sample, kept_positions};
use crate::render::html::axes::{Axis, key, plot};
use crate::util::escape::shorten;

/// `None` without values.
pub fn chart(samples: [Option<&Sample>; 2], quantity: &str, unit: &str, group: &str) -> Option<Markup> {
    let present = || samples.iter().flatten();
    let most = present().map(|sample| sample.count).max()?;
    let largest = present().map(|sample| sample.median.abs()).fold(0.0, f64::max);
    let times = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")].into_iter().filter(|_| unit == "ns");
    let (scale, unit) = times.into_iter().find(|(scale, _)| largest >= *scale).unwrap_or((1.0, unit));
    let values: Vec<f64> = present().flat_map(|sample| &sample.values).map(|value| value / scale).collect();
    let title = if unit.is_empty() {
        shorten(quantity, 40)
    } else {
        format!("{} ({})", shorten(quantity, 30), shorten(unit, 24))
    };
    let (x, y) = (Axis::linear("Launch, in order", &[0.0, most as f64], 1.0), Axis::linear(&title, &values, 0.0));
    let radius = if values.len() > 100 { 2 } else { 4 };
    let sides = samples.iter().zip(["old", "new"]).filter_map(|(sample, class)| Some(((*sample)?, class)));
    let marks = html! {
        @for (sample, class) in sides {
            g class=(class) {
                @for (position, value) in kept_positions(sample.count).zip(&sample.values) {
                    circle cx=(x.across(position as f64 + 1.0)) cy=(y.down(value / scale)) r=(radius) {}
                }
            }
            line class=(class) x2="100%" y1=(y.down(sample.median / scale)) y2=(y.down(sample.median / scale)) {}
        }
    };
    Some(html! {
        figure.launches {
            (plot(&format!("{title} of each launch"), 150, &x, &y, marks))
            figcaption {
                @if samples[0].is_some() { (key()) ". " }
                "A line is a median."
                @if most > MAX_KEPT { " " (MAX_KEPT) " of " (most) " launches are shown." }
                @if !group.is_empty() { " Only " (group) "." }
            }
        }
    })
}
