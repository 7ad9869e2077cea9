//! Bars: a row for each kernel, before and after.

use maud::{Markup, html};

use crate::render::html::axes::key;
use crate::util::wording::time;

/// Of the width. The rest is for the number beside the longest bar.
const BAR_PERCENT: f64 = 80.0;

pub struct Bar {
    pub label: String,
    /// Without the first, there is only one run.
    pub values: [Option<f64>; 2],
}

/// The longest bar stands for `full`, or for the largest value. `None` without values.
pub fn chart(title: &str, caption: &str, bars: &[Bar], full: Option<f64>, show: fn(f64) -> String) -> Option<Markup> {
    let largest = bars
        .iter()
        .flat_map(|bar| bar.values)
        .flatten()
        .chain(full)
        .reduce(f64::max)
        .filter(|&largest| largest > 0.0 && !bars.is_empty())?;
    let has_two = bars.iter().any(|bar| bar.values[0].is_some());
    let (step, sides) = if has_two { (48, 0..2) } else { (35, 1..2) };
    let width = |value: f64| format!("{:.1}%", (BAR_PERCENT * value / largest).max(0.2));
    Some(html! {
        section {
            h2 { (title) }
            figure.bars {
                svg role="img" aria-label=(title) height=(bars.len() * step + 20) {
                    @for (row, bar) in bars.iter().enumerate() {
                        text y=(row * step + 12) { (bar.label) }

                        @for (line, side) in sides.clone().enumerate() {
                            @if let Some(value) = bar.values[side] {
                                @let top = row * step + 18 + 13 * line;
                                rect class=(["old", "new"][side]) y=(top) width=(width(value)) height="8" {}
                                text.faint x=(width(value)) dx="6" y=(top + 8) { (show(value)) }
                            }
                        }
                    }
                    line.grid x2=(width(largest)) y1=(bars.len() * step) y2=(bars.len() * step) {}
                    text.faint y="100%" dy="-4" { "0" }
                    text.faint x=(width(largest)) y="100%" dy="-4" text-anchor="end" { (show(largest)) }
                }
                figcaption { @if has_two { (key()) ". " } (caption) }
            }
        }
    })
}

pub fn time_by_kernel(bars: &[Bar]) -> Option<Markup> {
    chart("Time by kernel", "GPU time of all launches.", bars, None, time)
}
