//! Bars: a row for each kernel, before and after.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::render::html::axes::key;
use crate::render::html::page::name;

/// Of the width. The rest is for the number beside the longest bar.
const BAR_PERCENT: f64 = 76.0;
const BAR_STEP: usize = 14;

pub struct Bar {
    pub label: String,
    pub values: Sides<Option<f64>>,
}

pub struct Bars<'a> {
    pub bars: Vec<Bar>,
    /// What the longest bar stands for, if not for the largest value.
    pub full: Option<f64>,
    pub limits: Vec<f64>,
    pub show: &'a dyn Fn(f64) -> String,
}

impl Bars<'_> {
    /// `None` without values.
    pub fn figure(&self, title: &str, caption: &str) -> Option<Markup> {
        let largest = self.bars.iter().flat_map(|bar| bar.values.both()).flatten().reduce(f64::max)?;
        // A limit that is far off would squeeze the bars, and the text has it too.
        let limits: Vec<f64> =
            self.limits.iter().copied().filter(|limit| (0.0..=3.0 * largest).contains(limit)).collect();
        let largest =
            Some(limits.iter().copied().chain(self.full).fold(largest, f64::max)).filter(|largest| *largest > 0.0)?;
        let has_two = self.bars.iter().any(|bar| bar.values.old.is_some());
        let width = |value: f64| format!("{:.1}%", (BAR_PERCENT * value / largest).max(0.2));
        let height = BAR_STEP * (1 + usize::from(has_two));
        Some(html! {
            figure.bars {
                @for bar in &self.bars {
                    @if !bar.label.is_empty() { div { (name(&bar.label)) } }
                    svg role="img" aria-label=(title) height=(height + 4) {
                        @for &limit in &limits { line.limit x1=(width(limit)) x2=(width(limit)) y1="-3" y2=(height + 3) {} }
                        @for (value, class, top) in [(bar.values.old, "old", 2), (bar.values.new, "new", height + 2 - BAR_STEP)] {
                            @if let Some(value) = value {
                                rect class=(class) y=(top) width=(width(value)) height="9" {}
                                text.faint.halo x=(width(value)) dx="6" y=(top + 9) { ((self.show)(value)) }
                            }
                        }
                    }
                }
                figcaption { (key(has_two, limits.iter().map(|&limit| (self.show)(limit)))) (caption) }
            }
        })
    }
}
