//! A chart of a kernel's dispatches on one device, before and after.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::summary::Summary;
use crate::render::html::axes::{Axis, key, plot};
use crate::util::escape::shorten;
use crate::util::stats;
use crate::util::stats::MAX_KEPT;
use crate::util::wording::{amount, count};

/// With fewer, there is nothing to see.
const MIN_DISPATCHES: usize = 3;

/// The dispatches behind one line of a report.
pub struct Dispatches<'a> {
    pub summaries: Sides<Option<&'a Summary>>,
    /// The positions of the devices. Without one, the first is shown.
    pub devices: Sides<Option<usize>>,
    /// What was compared, where that is a value of one dispatch.
    pub levels: Sides<Option<f64>>,
    pub limits: Vec<f64>,
    pub quantity: &'a str,
    pub unit: &'a str,
    pub is_of_steps: bool,
}

impl Dispatches<'_> {
    /// `None` with too few values, or if all are the same.
    pub fn chart(&self) -> Option<Markup> {
        let shown = self.summaries.zip(self.devices).map(|(summary, device)| {
            summary?.devices.iter().find(|on| device.is_none_or(|device| on.device == device))
        });
        let samples = || shown.both().flatten().flat_map(|on| &on.sample).copied();
        let mut all: Vec<f64> = samples().chain(self.levels.both().flatten()).collect();
        if shown.new?.sample.len() < MIN_DISPATCHES || stats::min(&all) == stats::max(&all) {
            return None;
        }
        all.extend(&self.limits);
        let noun = if self.is_of_steps { "step" } else { "dispatch" };
        let times = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")].into_iter().filter(|_| self.unit == "ns");
        let (scale, unit) = times.into_iter().find(|(scale, _)| stats::max(&all) >= *scale).unwrap_or((1.0, self.unit));
        let title = if unit.is_empty() {
            shorten(self.quantity, 40)
        } else {
            format!("{} ({})", shorten(self.quantity, 30), shorten(unit, 24))
        };
        let most = shown.both().flatten().map(|on| on.work().dispatches).max()?;
        let x = Axis::linear(if self.is_of_steps { "Step" } else { "Dispatch" }, &[0.0, most as f64], 1.0);
        let y = Axis::linear(&title, &all.iter().map(|value| value / scale).collect::<Vec<_>>(), 0.0);
        let radius = if all.len() > 100 { 2 } else { 4 };
        let marks = html! {
            @for ((on, level), class) in shown.zip(self.levels).both().zip(["old", "new"]) {
                @if let Some(on) = on {
                    @let step = on.work().dispatches as f64 / on.sample.len() as f64;
                    g class=(class) {
                        @for (index, value) in on.sample.iter().enumerate() {
                            circle cx=(x.across((index + 1) as f64 * step)) cy=(y.down(value / scale)) r=(radius) {}
                        }
                    }
                }
                @if let Some(level) = level { line class=(class) x2="100%" y1=(y.down(level / scale)) y2=(y.down(level / scale)) {} }
            }
            @for limit in &self.limits { line.limit x2="100%" y1=(y.down(limit / scale)) y2=(y.down(limit / scale)) {} }
        };
        Some(html! {
            figure.dispatches {
                (plot(&format!("{title} of each {noun}"), 150, &x, &y, marks))
                figcaption {
                    (key(shown.old.is_some(), self.limits.iter().map(|&limit| amount(limit, self.unit))))
                    @if self.levels.new.is_some() { "Solid lines are the values that count, and not single dots." }
                    @if most > MAX_KEPT { " " (MAX_KEPT) " of " (count(most, noun)) " are shown, from all along the run." }
                    @if self.summaries.new.is_some_and(|new| new.devices.len() > 1) { " One device is shown." }
                }
            }
        })
    }
}
