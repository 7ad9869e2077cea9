//! The pages of `report` and `diff`.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::diagnose::diagnosis::Diagnosis;
use crate::diff::{Diff, KernelDiff};
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diff;
use crate::render::document::{Document, Section};
use crate::render::heading::Heading;
use crate::render::html::dispatches::Dispatches;
use crate::render::html::overview;
use crate::render::html::overview::{CHARTED_KERNELS, Charted};
use crate::render::html::page::{Page, name, text, values, while_room};
use crate::util::collections::order::Order;

/// A chart of dispatches takes up to 30 kB.
const MAX_CHARTS: usize = 12;
const MAX_INDEXED: usize = 12;

pub fn report(document: &Document, diagnosis: &Diagnosis, labels: &KernelLabels, heading: &Heading) -> String {
    let kernels = diagnosis.kernels.iter().take(CHARTED_KERNELS).map(|main| {
        let total_ns = Sides { old: None, new: Some(main.total_ns).filter(|total| total.is_finite()) };
        Charted { kernel: &main.kernel, earlier: None, total_ns }
    });
    let overview = overview::render(&kernels.collect::<Vec<_>>(), None, diagnosis, labels);
    render(document, heading, Vec::new(), overview, 0)
}

pub fn diff(document: &Document, diff: &Diff, shows_all: bool, heading: &Heading) -> String {
    let mut main: Vec<&KernelDiff> = diff.kernels.iter().collect();
    main.order_by(|a, b| b.percent.unwrap_or(0.0).total_cmp(&a.percent.unwrap_or(0.0)));
    let kernels = main.iter().take(CHARTED_KERNELS).map(|main| Charted {
        kernel: &main.kernel().kernel,
        earlier: main.sides.old.map(|old| &old.kernel),
        total_ns: main.total_ns(),
    });
    let Sides { old, new } = diff.runs.map(|run| &run.diagnosis);
    let overview = overview::render(&kernels.collect::<Vec<_>>(), Some(old), new, &diff.labels);
    let chart = |kernel: &&KernelDiff| {
        let dispatches = Dispatches {
            summaries: kernel.sides.map(|side| Some(&side?.time)),
            devices: kernel.time.map(|time| time.devices.map(Some)).unwrap_or_default(),
            levels: Sides {
                old: kernel.time.map(|time| time.change.before),
                new: kernel.time.map(|time| time.change.now),
            },
            limits: Vec::new(),
            quantity: "Duration",
            unit: "ns",
            is_of_steps: false,
        };
        dispatches.chart()
    };
    render(document, heading, diff::shown(diff, shows_all).iter().take(MAX_CHARTS).map(chart).collect(), overview, 1)
}

/// `charts` has one for each of the first sections. `overview` comes after the first `lead` sections.
fn render(
    document: &Document,
    heading: &Heading,
    charts: Vec<Option<Markup>>,
    overview: Markup,
    lead: usize,
) -> String {
    let card = |position: usize| {
        let chart = charts.get(position).cloned().flatten();
        section(&document.sections[position], Some(position), chart)
    };
    let lead = lead.min(document.sections.len());
    let all = document.sections.len();
    let index = html! {
        @if all > 1 {
            table.verdicts {
                @for (position, Section { subject, headline, .. }) in document.sections.iter().enumerate().take(MAX_INDEXED) {
                    tr {
                        td.subject { a href={ "#kernel-" (position) } { (name(subject)) } }
                        @for fact in headline.split("   ") { (values(fact)) }
                    }
                }
            }
        }
    };
    let rest = html! {
        div.split { @for opening in &document.opening { (section(opening, None, None)) } }
        @for position in 0..lead { (card(position)) }
        (overview)
        (while_room((lead..all).map(card), "section"))
        @for line in &document.closing { p { (text(line)) } }
    };
    let failure = heading.strict_failure();
    let sentence = failure.iter().chain([&document.summary]).cloned().collect::<Vec<_>>().join(". ");
    let verdict = failure.map(|_| "FAIL");
    Page { command: document.command, heading, verdict, sentence: &sentence, names: &document.names }
        .render(index, rest)
}

fn section(
    Section { subject, headline, rows, remarks }: &Section,
    kernel: Option<usize>,
    chart: Option<Markup>,
) -> Markup {
    html! {
        section id=[kernel.map(|position| format!("kernel-{position}"))] {
            h2 { @if kernel.is_some() { (name(subject)) } @else { (subject) } }
            p.facts { @for fact in headline.split("   ") { span { (text(fact)) } " " } }
            div.split {
                div {
                    @if !rows.is_empty() { (table(rows)) }
                    @for remark in remarks { p.note { (text(remark)) } }
                }
                @if let Some(chart) = chart { (chart) }
            }
        }
    }
}

/// Where a row has a value before and after, that and what follows it are numbers.
pub fn table(rows: &[Vec<String>]) -> Markup {
    html! {
        table.changes {
            @for row in rows {
                @let words = row.iter().rposition(|cell| cell.contains(" -> ")).filter(|&at| at > 0).unwrap_or(row.len());
                tr {
                    @for cell in &row[..words] { td { (text(cell)) } }
                    @for cell in &row[words..] { (values(cell)) }
                }
            }
        }
    }
}
