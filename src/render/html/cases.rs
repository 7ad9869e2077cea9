//! One chart with the change of every case of a suite.

use maud::{Markup, html};

use crate::render::html::axes::{Axis, key, plot};
use crate::util::collections::order::Order;
use crate::util::wording::{count, rounded};

/// So many take half a megabyte.
const MAX_DOTS: usize = 8000;
/// Beyond this change, a dot stays at the edge, or it would flatten all others.
const MAX_PERCENT: f64 = 200.0;

pub struct CaseChange {
    pub name: String,
    pub percent: f64,
    pub has_failed: bool,
}

/// `limit` is in percent.
pub fn chart(mut cases: Vec<CaseChange>, limit: Option<f64>) -> Markup {
    cases.retain(|case| case.percent.is_finite());
    cases.order_by(|a, b| b.percent.total_cmp(&a.percent));
    let drawn = |case: &CaseChange| case.percent.min(MAX_PERCENT);
    let x = Axis::linear("Case, worst first", &[0.0, cases.len() as f64 + 1.0], 1.0);
    let y = Axis::linear(
        "Change of time (%)",
        &Vec::from_iter(cases.iter().map(drawn).chain(limit).chain([-1.0, 1.0])),
        0.0,
    );
    let is_crowded = cases.len() > 200;
    let marks = html! {
        line.roof x2="100%" y1=(y.down(0.0)) y2=(y.down(0.0)) {}
        @if let Some(limit) = limit { line.limit x2="100%" y1=(y.down(limit)) y2=(y.down(limit)) {} }
        @for (place, case) in (1..).zip(&cases).step_by(cases.len().div_ceil(MAX_DOTS).max(1)) {
            circle class=(if case.has_failed { "failed" } else { "new" }) cx=(x.across(f64::from(place))) cy=(y.down(drawn(case))) r=(if is_crowded { 2 } else { 4 }) {
                @if !is_crowded { title { (case.name) } }
            }
        }
    };
    html! {
        @if !cases.is_empty() {
            section {
                h2 { "Change of each case" }
                figure.cases {
                    (plot("The change of each case's time", 180, &x, &y, marks))
                    figcaption {
                        (key(false, limit.iter().map(|limit| format!("+{}%", rounded(*limit)))))
                        (count(cases.len(), "case")) ", each by its time for one call."
                        @if cases[0].percent > MAX_PERCENT { " Changes of over " (MAX_PERCENT) "% are drawn at that height." }
                    }
                }
            }
        }
    }
}
