//! Axes for a chart. Positions are percentages, so a chart fits any width and its text keeps its size.

use maud::{Markup, html};

use crate::util::stats;
use crate::util::wording::{compact, rounded};

pub struct Axis {
    title: String,
    ends: [f64; 2],
    is_logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Whole powers of ten around positive values.
    pub fn logarithmic(title: &str, values: &[f64]) -> Self {
        let [low, high] =
            [(stats::min(values) / 1.5).log10().floor() as i32, (stats::max(values) * 1.5).log10().ceil() as i32];
        let label = |power: i32| match power {
            3.. => compact(10_f64.powi(power)),
            _ => rounded(10_f64.powi(power)),
        };
        let ticks = (low..=high).step_by((high - low) as usize / 7 + 1).map(|power| (10_f64.powi(power), label(power)));
        Self {
            title: title.to_owned(),
            ends: [low, high].map(|power| 10_f64.powi(power)),
            is_logarithmic: true,
            ticks: ticks.collect(),
        }
    }

    /// Round steps of at least `finest` around the values.
    pub fn linear(title: &str, values: &[f64], finest: f64) -> Self {
        let low = stats::min(values);
        let high = stats::max(values);
        let rough = ((high - low) / 4.0).max(finest).max(low.abs().max(high.abs()) / 200.0);
        let power = if rough > 0.0 { 10_f64.powf(rough.log10().floor()) } else { 1.0 };
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= rough).unwrap_or(10.0 * power);
        let first = (low / step).floor() as i64;
        let last = ((high / step).ceil() as i64).max(first + 1);
        let ticks = (first..=last).map(|tick| tick as f64 * step).map(|value| (value, compact(value))).collect();
        Self {
            title: title.to_owned(),
            ends: [first, last].map(|tick| tick as f64 * step),
            is_logarithmic: false,
            ticks,
        }
    }

    pub fn ends(&self) -> [f64; 2] {
        self.ends
    }

    /// From 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.ends[0], self.ends[1], value].map(|each| if self.is_logarithmic { each.ln() } else { each });
        (value - low) / (high - low)
    }

    pub fn across(&self, value: f64) -> String {
        format!("{:.1}%", 100.0 * self.share(value))
    }

    pub fn down(&self, value: f64) -> String {
        format!("{:.1}%", 100.0 - 100.0 * self.share(value))
    }
}

/// `marks` on a grid. `label` is for those who cannot see it.
pub fn plot(label: &str, height: u32, x: &Axis, y: &Axis, marks: Markup) -> Markup {
    html! {
        div.plot {
            svg role="img" aria-label=(label) height=(height) {
                @for (value, text) in &x.ticks {
                    line.grid x1=(x.across(*value)) x2=(x.across(*value)) y2="100%" {}
                    text.faint x=(x.across(*value)) y="100%" dy="17" text-anchor="middle" { (text) }
                }
                @for (value, text) in &y.ticks {
                    line.grid y1=(y.down(*value)) y2=(y.down(*value)) x2="100%" {}
                    text.faint x="-7" y=(y.down(*value)) dy="4" text-anchor="end" { (text) }
                }
                text x="50%" y="100%" dy="36" text-anchor="middle" { (x.title) }
                text x="-52" y="-13" { (y.title) }
                (marks)
            }
        }
    }
}

/// Hollow and filled marks differ without their colours too.
pub fn key(has_two_runs: bool, limits: impl Iterator<Item = String>) -> Markup {
    html! {
        @if has_two_runs { span.key.key-old { "○ before" } " " span.key.key-new { "● after" } " " }
        @for limit in limits { span.key.key-limit { "╍ limit " (limit) } " " }
    }
}
