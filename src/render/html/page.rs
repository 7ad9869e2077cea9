//! The frame of every page: one file that fetches nothing and needs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::render::document::{Document, MAX_WARNINGS, Section};
use crate::render::labels::Label;
use crate::util::escape::shorten;
use crate::util::warning::Warning;
use crate::util::wording::count;

/// What the sections and the names may take, so that a page stays under 2 MB.
const SECTION_BYTES: usize = 1_200_000;
const NAME_BYTES: usize = 400_000;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const MAX_NAME_CHARS: usize = 6000;
const MAX_TEXT_CHARS: usize = 1000;
/// A chart of launches takes up to 30 kB.
pub const MAX_CHARTS: usize = 24;

/// A number stays on a line with its unit.
fn text(text: &str) -> String {
    let bind = |text: String, unit| text.replace(&format!(" {unit}"), &format!("\u{a0}{unit}"));
    ["µs", "ms", "ns"].into_iter().fold(shorten(text, MAX_TEXT_CHARS).replace(" -> ", " → "), bind)
}

/// `charts` has one for each of the first sections. `overview` comes after the first `lead` sections.
pub fn render(
    document: &Document,
    charts: Vec<Option<Markup>>,
    overview: Markup,
    lead: usize,
    warnings: &[Warning],
) -> String {
    let charts = charts.into_iter().chain(std::iter::repeat_with(|| None));
    let sections = within(
        SECTION_BYTES,
        document.sections.iter().zip(charts).map(|(own, chart)| section(own, document.titles, chart)),
    );
    let (first, rest) = sections.split_at(lead.min(sections.len()));
    let names = document.labels.iter().filter(|(name, label)| *name != label.short);
    let fold = |(name, label): (&str, &Label)| {
        html! { details { summary { code { (label.text()) } } code { (shorten(name, MAX_NAME_CHARS)) } } }
    };
    let names = within(NAME_BYTES, names.map(fold));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { "pmcdump " (document.command) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "pmcdump " (document.command) }
                p { (text(&document.summary)) }
                @for warning in warnings.iter().take(MAX_WARNINGS) { p.note.warning { "Warning: " (text(&warning.to_string())) } }
                @for opening in &document.opening { (section(opening, document.titles, None)) }
                @for section in first { (section) }
                div.split { (overview) }
                @for section in rest { (section) }
                @if sections.len() < document.sections.len() {
                    p { (count(document.sections.len() - sections.len(), "section")) " left out for size; --json has all." }
                }
                @for line in &document.closing { p { (text(line)) } }
                @if !names.is_empty() { section { h2 { "Kernel names" } @for name in names { (name) } } }
            }
        }
    };
    page.into_string() + "\n"
}

fn within(mut room: usize, parts: impl Iterator<Item = Markup>) -> Vec<Markup> {
    parts.take_while(|part| room.checked_sub(part.0.len()).inspect(|left| room = *left).is_some()).collect()
}

fn section(Section { subject, headline, rows, remarks }: &Section, titles: &[&str], chart: Option<Markup>) -> Markup {
    html! {
        section {
            h2 { code { (text(subject)) } }
            p.facts { @for fact in headline.split("   ") { span { (text(fact)) } } }
            div.split {
                div {
                    @if !rows.is_empty() {
                        div.scroll {
                            table {
                                tr { @for title in titles { th { (title) } } }
                                @for row in rows { tr { @for cell in row { td { (text(cell)) } } } }
                            }
                        }
                    }
                    @for remark in remarks { p.note { (text(remark)) } }
                }
                @if let Some(chart) = chart { (chart) }
            }
        }
    }
}
