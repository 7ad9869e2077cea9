//! The page of `check`: the verdicts, a card for each failure, the main kernels, and then every result.

use maud::{Markup, html};

use crate::compare::change::Change;
use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::compare::values::Statistic;
use crate::diagnose::diagnosis::Diagnosis;
use crate::formula::quantity::Kind;
use crate::gate::result::{RuleResult, Verdict};
use crate::profile::kernel::Kernel;
use crate::render::document::LongNames;
use crate::render::gate::entries::Entry;
use crate::render::gate::report::GateReport;
use crate::render::gate::suite;
use crate::render::html::bars::{Bar, Bars};
use crate::render::html::cases;
use crate::render::html::cases::CaseChange;
use crate::render::html::dispatches::Dispatches;
use crate::render::html::document::table;
use crate::render::html::overview;
use crate::render::html::page::{Page, cell, name, sentence, text, while_room};
use crate::util::collections::HashSet;
use crate::util::collections::order::Order;
use crate::util::wording::{amount, count};

const MAX_CARDS: usize = 8;
const MAX_PASSED_RULES: usize = 12;
const MAIN_KERNELS: usize = 4;
/// Of one rule, in the table of all results.
const MAX_ROWS: usize = 500;

/// The diagnoses are those of the runs that stand for their sides. A stored baseline has none.
pub fn render(report: &GateReport, old: Option<&Diagnosis>, new: &Diagnosis) -> String {
    let is_shown =
        |(position, entry): &(usize, Entry)| *position < MAX_CARDS || entry.result.subject == Subject::Together;
    let (cards, others): (Vec<_>, Vec<_>) = report.open_entries(false).into_iter().enumerate().partition(is_shown);
    let passes = report.passes();
    let verdicts = html! {
        table.verdicts {
            (titles(report))
            @for (position, entry) in &cards { (row(entry, Some(format!("result-{position}")))) }
            @if !others.is_empty() {
                (link_to_all(&format!("{} without a pass", count(others.iter().map(|(_, entry)| entry.results).sum(), "more result"))))
            }
            @for entry in report.gains() { (row(&entry, None)) }
            @for entry in passes.iter().take(MAX_PASSED_RULES) { (row(entry, Some(format!("rule-{}", entry.result.rule.line)))) }
            @if passes.len() > MAX_PASSED_RULES {
                (link_to_all(&format!("{} with passes", count(passes.len() - MAX_PASSED_RULES, "more rule"))))
            }
        }
        @for note in &report.comparison.notes { p.note { (sentence(note)) } }
    };
    let main = main_kernels(report);
    let rules = report.by_rule(|_| true);
    let details = html! {
        (cases_chart(report))
        @for (position, entry) in &cards { (card(entry, Some(*position))) }
        @if !report.next_steps.is_empty() {
            section #next {
                h2 { "Next steps" }
                @for step in &report.next_steps { p { (sentence(&step.purpose)) } pre { (step.command) } }
            }
        }
        @if !main.is_empty() {
            h2.part { "Main kernels that pass" }
            div.split { @for result in main { (card(&report.entry(result), None)) } }
        }
        (overview::render(times(report), old, new, |kernel| kernel, report.labels()))
        h2.part #all { "All results" }
        (while_room(rules.iter().map(|results| results_of_rule(report, results)), "rule"))
    };
    let preamble = html! {
        @if let Some(notice) = report.notice() { p { (text(&notice)) } }
        @if !report.next_steps.is_empty() { p { a href="#next" { "Next steps" } } }
    };
    let names = LongNames::of(report.results().iter().filter_map(|result| result.subject.kernel()), report.labels());
    let verdict = Some(report.verdict().word());
    Page { command: "check", heading: &report.heading, verdict, sentence: &report.sentence(), preamble, names: &names }
        .render(verdicts, details)
}

fn titles(report: &GateReport) -> Markup {
    html! {
        tr.titles {
            @for title in ["Verdict", "Rule", report.subject_title()] { th { (title) } }
            @for title in ["Value", "Change", "Limit"] { th.number { (title) } }
        }
    }
}

/// A row that stands for those that the table has no room for.
fn link_to_all(words: &str) -> Markup {
    html! { tr { td {} td colspan="5" { a href="#all" { (words) } } } }
}

fn subject(entry: &Entry) -> Markup {
    html! { @if entry.is_named() { (name(&entry.subject)) } @else { (text(&entry.subject)) } }
}

/// A row that links to an `anchor` leaves its comments to that place.
fn row(entry: &Entry, anchor: Option<String>) -> Markup {
    let has_comments = !entry.comments.is_empty() && (anchor.is_none() || entry.verdict != Verdict::Fail);
    html! {
        tr class=(entry.verdict.word().to_lowercase()) {
            td { b.badge { (entry.verdict.word()) } }
            td.rule {
                @match &anchor {
                    Some(anchor) => a href={ "#" (anchor) } { (text(&entry.rule)) },
                    None => (text(&entry.rule)),
                }
            }
            td.subject { (subject(entry)) @if has_comments { " " small { (sentence(&entry.comments.join("; "))) } } }
            (cell(&entry.values))
            td.number.change { (text(&entry.change)) }
            td.limit { (text(&entry.limit_words())) }
        }
    }
}

fn results_of_rule(report: &GateReport, results: &[&RuleResult]) -> Markup {
    html! {
        details {
            summary { (text(&results[0].title_with_unit())) ": " (count(results.len(), "result")) }
            table.verdicts id={ "rule-" (results[0].rule.line) } {
                (titles(report))
                @for result in results.iter().take(MAX_ROWS) { (row(&report.entry(result), None)) }
            }
            @if results.len() > MAX_ROWS { p.note { "--json has the other " (results.len() - MAX_ROWS) "." } }
        }
    }
}

fn card(entry: &Entry, position: Option<usize>) -> Markup {
    let chart =
        if entry.values.is_empty() { None } else { dispatch_chart(entry.result).or_else(|| limit_chart(entry.result)) };
    html! {
        section class=(entry.verdict.word().to_lowercase()) id=[position.map(|position| format!("result-{position}"))] {
            h2 {
                b.badge { (entry.verdict.word()) } " " (text(&entry.rule))
                @if !entry.subject.is_empty() { ": " (subject(entry)) }
            }
            p.facts {
                @for fact in [&entry.values.to_string(), &entry.change, &entry.limit_words(), &entry.dispatches] {
                    @if !fact.is_empty() { span { (text(fact)) } " " }
                }
            }
            @for comment in &entry.comments { p.note { (sentence(comment)) } }
            div.split {
                @if let Some(evidence) = entry.evidence {
                    div {
                        h3 { (text(&evidence.title)) }
                        (table(&evidence.rows))
                        @for finding in &evidence.findings { p.note { (text(finding)) } }
                    }
                }
                @if let Some(chart) = chart { (chart) }
            }
        }
    }
}

/// `None` where the card's value is a total, which no dispatch shows.
fn dispatch_chart(result: &RuleResult) -> Option<Markup> {
    let is_of_steps = result.rule.each() == Each::Step;
    if result.subject.kernel().is_none() && !is_of_steps || result.method.statistic == Some(Statistic::Sum) {
        return None;
    }
    let dispatches = Dispatches {
        basis: &result.basis,
        levels: result.values(),
        limits: result.limits.levels(result.values().old),
        quantity: result.quantity(),
        unit: &result.plan.unit,
        factor: if result.method.kind == Kind::Duration { result.method.factor } else { 1.0 },
        is_of_steps,
        device: result.basis.device,
    };
    dispatches.chart()
}

/// The card's own values beside their limit. One dispatch gets no chart.
fn limit_chart(result: &RuleResult) -> Option<Markup> {
    if result.dispatches < 2 || result.values().both().flatten().any(|value| value < 0.0) {
        return None;
    }
    let bars = Bars {
        bars: vec![Bar { label: String::new(), values: result.values() }],
        full: None,
        limits: result.limits.levels(result.values().old),
        show: &|value| amount(value, &result.plan.unit),
    };
    bars.figure(result.quantity(), "")
}

/// The passing kernels with the most time, each by its rule on time if it has one. A flat line gets no card.
fn main_kernels<'r>(report: &'r GateReport) -> Vec<&'r RuleResult> {
    let (mut passes, others): (Vec<_>, Vec<_>) =
        report.results().iter().partition(|result| result.verdict() == Verdict::Pass);
    let mut seen: HashSet<&Kernel> = others.iter().filter_map(|result| result.subject.kernel()).collect();
    passes.retain(|result| !result.is_waived());
    passes.order_by_key(|result| {
        (result.method.kind != Kind::Duration, std::cmp::Reverse(result.total_ns.unwrap_or(0.0) as u64))
    });
    let is_worth_a_card = |result: &&'r RuleResult| match &result.subject {
        Subject::Kernel(kernel) => !seen.contains(kernel) && dispatch_chart(result).is_some() && seen.insert(kernel),
        _ => false,
    };
    passes.into_iter().filter(is_worth_a_card).take(MAIN_KERNELS).collect()
}

fn times(report: &GateReport) -> Markup {
    let Some(total) = &report.comparison.total else { return html! {} };
    overview::judged_times(&total.basis.kernels, total.basis.device, report.labels())
}

fn cases_chart(report: &GateReport) -> Markup {
    let changes = suite::changes(&report.comparison);
    let limit_of =
        |result: &RuleResult| result.limits.max_rise.filter(|limit| limit.is_percent).map(|limit| limit.amount);
    let limit = changes
        .first()
        .and_then(|(first, _)| limit_of(first))
        .filter(|limit| changes.iter().all(|(result, _)| limit_of(result) == Some(*limit)));
    let case = |(result, change): (&RuleResult, Change)| CaseChange {
        name: result.label(report.labels()),
        percent: 100.0 * change.relative(),
        has_failed: result.verdict() == Verdict::Fail,
    };
    cases::chart(changes.into_iter().map(case).collect(), limit)
}
