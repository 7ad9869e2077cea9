//! The page of `check`: the verdicts, a card for each failure, the main kernels, and then every result.

use maud::{Markup, html};

use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::diagnose::diagnosis::Diagnosis;
use crate::formula::quantity::Kind;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::profile::kernel::Kernel;
use crate::render::document::LongNames;
use crate::render::gate::entries::Entry;
use crate::render::gate::report::GateReport;
use crate::render::html::bars::{Bar, Bars};
use crate::render::html::dispatches::Dispatches;
use crate::render::html::document::table;
use crate::render::html::overview;
use crate::render::html::overview::{CHARTED_KERNELS, Charted};
use crate::render::html::page::{Page, name, text, values, while_room};
use crate::util::collections::HashSet;
use crate::util::collections::order::Order;
use crate::util::wording::{amount, count};

const MAX_CARDS: usize = 8;
const MAX_PASSED_RULES: usize = 12;
const MAIN_KERNELS: usize = 4;
/// Of one rule, in the table of all results.
const MAX_ROWS: usize = 500;

/// A stored baseline has no diagnosis.
pub fn render(report: &GateReport, old: Option<&Diagnosis>, new: &Diagnosis) -> String {
    let open = report.open_entries(false);
    let passes = report.passes();
    let cards = &open[..open.len().min(MAX_CARDS)];
    let verdicts = html! {
        table.verdicts {
            (titles())
            @for (position, entry) in cards.iter().enumerate() { (row(entry, Some(format!("result-{position}")))) }
            @if open.len() > cards.len() {
                (link_to_all(&format!("{} without a pass", count(open.len() - cards.len(), "more result"))))
            }
            @for entry in passes.iter().take(MAX_PASSED_RULES) {
                (row(entry, Some(format!("rule-{}", entry.line.rule.line))))
            }
            @if passes.len() > MAX_PASSED_RULES {
                (link_to_all(&format!("{} with passes", count(passes.len() - MAX_PASSED_RULES, "more rule"))))
            }
        }
        @for note in &report.notes { p.note { (note) } }
    };
    let main = main_kernels(report);
    let rules = report.by_rule(|_| true);
    let details = html! {
        @for (position, entry) in cards.iter().enumerate() { (card(entry, Some(position))) }
        @if !report.next_steps.is_empty() {
            section {
                h2 { "Next steps" }
                @for step in &report.next_steps { p { (text(&step.purpose)) } pre { (step.command) } }
            }
        }
        @if !main.is_empty() {
            h2.part { "Main kernels that pass" }
            div.split { @for line in main { (card(&report.entry(line), None)) } }
        }
        (overview::render(&charted(report, old, new), old, new, &report.labels))
        h2.part #all { "All results" }
        (while_room(rules.iter().map(|lines| results_of_rule(report, lines)), "rule"))
    };
    let names = LongNames::of(report.lines.iter().filter_map(RuleResult::kernel), &report.labels);
    let verdict = Some(report.verdict().word());
    Page { command: "check", heading: &report.heading, verdict, sentence: &report.sentence(), names: &names }
        .render(verdicts, details)
}

fn titles() -> Markup {
    html! {
        tr.titles {
            @for title in ["Verdict", "Rule", "Kernel"] { th { (title) } }
            @for title in ["Value", "Change", "Limit"] { th.number { (title) } }
        }
    }
}

/// A row that stands for those that the table has no room for.
fn link_to_all(words: &str) -> Markup {
    html! { tr { td {} td colspan="5" { a href="#all" { (words) } } } }
}

fn subject(entry: &Entry) -> Markup {
    html! { @if entry.kernel.is_some() { (name(&entry.subject)) } @else { (text(&entry.subject)) } }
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
            td.subject { (subject(entry)) @if has_comments { " " small { (text(&entry.comments.join("; "))) } } }
            (values(&entry.values))
            td.number.change { (text(&entry.change)) }
            td.limit { (text(&entry.limit)) }
        }
    }
}

fn results_of_rule(report: &GateReport, lines: &[&RuleResult]) -> Markup {
    html! {
        details {
            summary { (text(&lines[0].title_with_unit())) ": " (count(lines.len(), "result")) }
            table.verdicts id={ "rule-" (lines[0].rule.line) } {
                (titles())
                @for line in lines.iter().take(MAX_ROWS) { (row(&report.entry(line), None)) }
            }
            @if lines.len() > MAX_ROWS { p.note { "--json has the other " (lines.len() - MAX_ROWS) "." } }
        }
    }
}

fn card(entry: &Entry, position: Option<usize>) -> Markup {
    let chart =
        if entry.values.is_empty() { None } else { dispatch_chart(entry.line).or_else(|| limit_chart(entry.line)) };
    html! {
        section class=(entry.verdict.word().to_lowercase()) id=[position.map(|position| format!("result-{position}"))] {
            h2 {
                b.badge { (entry.verdict.word()) } " " (text(&entry.rule))
                @if !entry.subject.is_empty() { ": " (subject(entry)) }
            }
            p.facts {
                @for fact in [&entry.values, &entry.change, &entry.limit, &entry.dispatches] {
                    @if !fact.is_empty() { span { (text(fact)) } " " }
                }
            }
            @for comment in &entry.comments { p.note { (text(comment)) } }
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
fn dispatch_chart(line: &RuleResult) -> Option<Markup> {
    let is_of_steps = line.scope == LineScope::Step;
    if line.kernel().is_none() && !is_of_steps || line.method.statistic == Some(Statistic::Sum) {
        return None;
    }
    let dispatches = Dispatches {
        summaries: line.summaries,
        devices: line.worst_device().map(|worst| worst.devices).unwrap_or_default(),
        levels: line.values,
        limits: line.limits.levels(line.values.old),
        quantity: line.quantity(),
        unit: line.unit,
        is_of_steps,
    };
    dispatches.chart()
}

/// The card's own values beside their limit. One dispatch gets no chart.
fn limit_chart(line: &RuleResult) -> Option<Markup> {
    if line.dispatches < 2 || line.values.both().flatten().any(|value| value < 0.0) {
        return None;
    }
    let bars = Bars {
        bars: vec![Bar { label: String::new(), values: line.values }],
        full: None,
        limits: line.limits.levels(line.values.old),
        show: &|value| amount(value, line.unit),
    };
    bars.figure(line.quantity(), "")
}

/// The passing kernels with the most time, each by its rule on time if it has one. A flat line gets no card.
fn main_kernels<'r>(report: &'r GateReport) -> Vec<&'r RuleResult<'r>> {
    let is_pass = |line: &&RuleResult| line.verdict() == Verdict::Pass;
    let mut seen: HashSet<&Kernel> =
        report.lines.iter().filter(|line| !is_pass(line)).filter_map(RuleResult::kernel).collect();
    let mut lines: Vec<&RuleResult> = report.lines.iter().filter(is_pass).filter(|line| !line.is_waived()).collect();
    lines.order_by_key(|line| {
        (line.method.kind != Kind::Duration, std::cmp::Reverse(line.total_ns().unwrap_or(0.0) as u64))
    });
    let is_worth_a_card = |line: &&RuleResult<'r>| {
        line.kernel()
            .is_some_and(|kernel| !seen.contains(kernel) && dispatch_chart(line).is_some() && seen.insert(kernel))
    };
    lines.into_iter().filter(is_worth_a_card).take(MAIN_KERNELS).collect()
}

fn charted<'r>(report: &GateReport, old: Option<&Diagnosis>, new: &'r Diagnosis) -> Vec<Charted<'r>> {
    let before = |kernel: &Kernel| {
        let mut summaries =
            report.lines.iter().filter(|line| line.kernel() == Some(kernel)).filter_map(|line| line.summaries.old);
        let stored = || summaries.find_map(|summary| Some(summary.total_ns? + summary.skipped_ns));
        old.and_then(|old| old.of_kernel(kernel)).map(|main| main.total_ns).filter(|ns| ns.is_finite()).or_else(stored)
    };
    let kernels = new.kernels.iter().take(CHARTED_KERNELS).map(|main| Charted {
        kernel: &main.kernel,
        earlier: Some(&main.kernel),
        total_ns: Sides { old: before(&main.kernel), new: Some(main.total_ns).filter(|ns| ns.is_finite()) },
    });
    // A stored baseline has only the kernels that its rules judge, and the others did not appear from nowhere.
    let is_stored = old.is_none() && report.heading.baseline.is_some();
    kernels.filter(|charted| !is_stored || charted.total_ns.old.is_some()).collect()
}
