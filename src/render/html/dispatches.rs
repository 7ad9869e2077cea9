//! A chart of a kernel's dispatches on one device, before and after.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::times::Work;
use crate::gate::result::Basis;
use crate::render::html::axes::{Axis, key, plot};
use crate::render::subject::on_device;
use crate::util::escape::shorten;
use crate::util::stats;
use crate::util::stats::MAX_KEPT;
use crate::util::wording::{amount, count};

/// With fewer, there is nothing to see.
const MIN_DISPATCHES: usize = 3;

/// The dispatches behind one result, on the device and in the runs that it is about.
pub struct Dispatches<'a> {
    pub basis: &'a Basis,
    /// What was compared.
    pub levels: Sides<Option<f64>>,
    pub limits: Vec<f64>,
    pub quantity: &'a str,
    pub unit: &'a str,
    /// What a dot is multiplied by to be in that unit.
    pub factor: f64,
    pub is_of_steps: bool,
    /// If the job has several.
    pub device: Option<Device>,
}

impl Dispatches<'_> {
    /// `None` with too few values, or if all are the same.
    pub fn chart(&self) -> Option<Markup> {
        let dots = self.basis.dots.as_ref().map(|dots| Vec::from_iter(dots.iter().map(|dot| self.factor * dot)));
        let mut all = Vec::from_iter(dots.as_ref().both().flatten().copied().chain(self.levels.both().flatten()));
        if dots.new.len() < MIN_DISPATCHES || stats::min(&all) == stats::max(&all) {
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
        let most = self.basis.work.both().map(Work::count).max()?;
        let x = Axis::linear(if self.is_of_steps { "Step" } else { "Dispatch" }, &[0.0, most as f64], 1.0);
        let y = Axis::linear(&title, &all.iter().map(|value| value / scale).collect::<Vec<_>>(), 0.0);
        let radius = if all.len() > 100 { 2 } else { 4 };
        let marks = html! {
            @for (((dots, work), level), class) in dots.as_ref().zip(self.basis.work).zip(self.levels).both().zip(["old", "new"]) {
                @let step = work.dispatches / dots.len() as f64;
                g class=(class) {
                    @for (index, value) in dots.iter().enumerate() {
                        circle cx=(x.across((index + 1) as f64 * step)) cy=(y.down(value / scale)) r=(radius) {}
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
                    (key(self.levels.old.is_some(), self.limits.iter().map(|&limit| amount(limit, self.unit))))
                    @if self.levels.new.is_some() { "Solid lines are the values that count, and not single dots." }
                    @if self.levels.old.is_some() && dots.old.is_empty() { " A stored baseline has no dots." }
                    @if most > MAX_KEPT { " " (MAX_KEPT) " of " (count(most, noun)) " are shown, from all along the run." }
                    @if self.device.is_some() { " These ran" (on_device(self.device)) "." }
                }
            }
        })
    }
}
