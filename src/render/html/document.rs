//! The pages of `report` and `diff`.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::table::Each;
use crate::diagnose::diagnosis::Diagnosis;
use crate::diff::Diff;
use crate::diff::subject::SubjectDiff;
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diff;
use crate::render::document::{Document, Fact, Section};
use crate::render::heading::Heading;
use crate::render::html::bars::Bar;
use crate::render::html::cases;
use crate::render::html::cases::CaseChange;
use crate::render::html::dispatches::Dispatches;
use crate::render::html::overview;
use crate::render::html::overview::CHARTED_KERNELS;
use crate::render::html::page::{Page, cell, name, sentence, text, while_room};
use crate::render::subject::subject_label;

/// A chart of dispatches takes up to 30 kB.
const MAX_CHARTS: usize = 12;
const MAX_INDEXED: usize = 12;

pub fn report(document: &Document, diagnosis: &Diagnosis, labels: &KernelLabels, heading: &Heading) -> String {
    let bars = diagnosis.kernels.iter().take(CHARTED_KERNELS).map(|main| Bar {
        label: labels.of(&main.kernel),
        values: Sides { old: None, new: Some(main.total_ns).filter(|total| total.is_finite()) },
    });
    let times = overview::times(bars.collect(), "The time of all dispatches.", diagnosis.kernel_count);
    render(document, heading, Vec::new(), overview::render(times, None, diagnosis, |kernel| kernel, labels), 0)
}

pub fn diff<'d>(document: &Document, diff: &'d Diff, shows_all: bool, heading: &Heading) -> String {
    let case = |each: &SubjectDiff| {
        let percent = 100.0 * each.time.moved?.change.relative();
        Some(CaseChange { name: subject_label(&each.subject, &diff.labels), percent, has_failed: false })
    };
    let times = match diff.each {
        Each::Case => cases::chart(diff.subjects.iter().filter_map(case).collect(), None),
        _ => overview::judged_times(&diff.total.basis.kernels, diff.total.basis.device, &diff.labels),
    };
    let earlier = |kernel: &'d Kernel| {
        let changed =
            diff.subjects.iter().find(|each| diff.each == Each::Kernel && each.kernels.new.as_ref() == Some(kernel));
        changed.and_then(|each| each.kernels.old.as_ref()).unwrap_or(kernel)
    };
    let Sides { old, new } = diff.runs.map(|run| &run.diagnosis);
    let overview = overview::render(times, Some(old), new, earlier, &diff.labels);
    let chart = |each: &&SubjectDiff| {
        let dispatches = Dispatches {
            basis: &each.time.basis,
            levels: each.time.values,
            limits: Vec::new(),
            quantity: "Duration",
            unit: "ns",
            factor: 1.0,
            is_of_steps: false,
            device: each.device(),
        };
        // A call of several kernels has no dot.
        each.subject.kernel().and_then(|_| dispatches.chart())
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
                tr.titles { @for (column, title) in document.index_titles.iter().enumerate() { th.number[column > 0] { (title) } } }
                @for (position, Section { subject, facts, .. }) in document.sections.iter().enumerate().take(MAX_INDEXED) {
                    tr {
                        td.subject { a href={ "#kernel-" (position) } { (name(subject)) } }
                        @for fact in facts { (cell(fact)) }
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
        @for line in &document.closing { p { (sentence(line)) } }
    };
    let failure = heading.strict_failure();
    let summary = failure.iter().chain([&document.summary]).cloned().collect::<Vec<_>>().join(". ");
    let preamble = html! { @for line in &document.preamble { p { (sentence(line)) } } };
    let verdict = failure.map(|_| "FAIL");
    Page { command: document.command, heading, verdict, sentence: &summary, preamble, names: &document.names }
        .render(index, rest)
}

fn section(
    Section { subject, facts, rows, remarks }: &Section,
    kernel: Option<usize>,
    chart: Option<Markup>,
) -> Markup {
    html! {
        section id=[kernel.map(|position| format!("kernel-{position}"))] {
            h2 { @if kernel.is_some() { (name(subject)) } @else { (subject) } }
            p.facts { @for fact in facts.iter().filter(|fact| !fact.is_empty()) { span { (text(&fact.to_string())) } " " } }
            div.split {
                div {
                    @if !rows.is_empty() { (table(rows)) }
                    @for remark in remarks { p.note { (sentence(remark)) } }
                }
                @if let Some(chart) = chart { (chart) }
            }
        }
    }
}

pub fn table(rows: &[Vec<Fact>]) -> Markup {
    html! { table.changes { @for row in rows { tr { @for fact in row { (cell(fact)) } } } } }
}
