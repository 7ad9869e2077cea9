//! What changed between two workloads, in words.

use crate::compare::devices::DeviceId;
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::kernel_change::{KernelChange, TimeFinding};
use crate::diff::{Diff, KernelDiff, KernelStatus, LaunchChange};
use crate::profile::annotations::Step;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diagnosis::finding_words;
use crate::render::document::{Document, LongNames, Section};
use crate::util::collections::order::Order;
use crate::util::escape::shorten;
use crate::util::wording::{compact, count, is_percent, list_inline, percent, relative_change, rounded, time};

/// With fewer, a cold start can be most of a kernel's time.
const MIN_DISPATCHES: usize = 3;
/// What fits one screen.
const SHOWN_KERNELS: usize = 5;
const SHOWN_OPERATORS: usize = 5;
const SHOWN_CHANGES: usize = 24;

/// The kernels that are worth a section, in order.
pub fn shown<'d, 'a>(diff: &'d Diff<'a>, shows_all: bool) -> Vec<&'d KernelDiff<'a>> {
    let mut shown: Vec<_> = diff.kernels.iter().filter(|kernel| has_news(kernel)).collect();
    if !shows_all {
        shown.retain(|kernel| kernel.is_main() || has_plain_news(kernel));
        let is_slight =
            |kernel: &KernelDiff| !has_plain_news(kernel) && kernel.changes.causes.iter().all(MetricChange::is_slight);
        shown.order_by_key(|kernel| (!kernel.is_main(), is_slight(kernel)));
        shown.truncate(SHOWN_KERNELS);
    }
    shown
}

/// What is shown even of a small kernel.
fn has_plain_news(kernel: &KernelDiff) -> bool {
    kernel.has_moved()
        || kernel.status != KernelStatus::Paired
        || !kernel.launch.is_empty()
        || !kernel.new_findings.is_empty()
}

fn has_news(kernel: &KernelDiff) -> bool {
    let is_in_doubt = kernel.finding == TimeFinding::Unclear && kernel.time.is_some() && kernel.is_main();
    has_plain_news(kernel) || is_in_doubt || !main_changes(kernel).is_empty()
}

/// Counters speak only where no metric could.
fn main_changes<'d, 'a>(kernel: &'d KernelDiff<'a>) -> &'d [MetricChange<'a>] {
    let Changes { causes, counters, .. } = &kernel.changes;
    if causes.len() + kernel.unchanged == 0 { counters } else { causes }
}

/// The rows of a kernel's `most` largest changes, without a heading.
pub fn largest_changes(kernel: &KernelDiff, most: usize) -> Vec<Vec<String>> {
    let launch = kernel.launch.iter().filter(|change| change.name != "Count").take(most / 2).map(launch_row);
    let device = kernel.time.and_then(|time| time.device);
    launch.chain(main_changes(kernel).iter().map(|change| change_row(change, device))).take(most).collect()
}

fn summary(diff: &Diff) -> String {
    let total = match diff.total_ns.complete() {
        Some(Sides { old, new }) => {
            format!("Total GPU time {} -> {} ({})", time(old), time(new), relative_change(new / old - 1.0))
        }
        None => "There are no times to compare".into(),
    };
    let timed = || diff.kernels.iter().filter(|kernel| kernel.time.is_some());
    let by_time = [TimeFinding::Slower, TimeFinding::Faster, TimeFinding::Unclear]
        .map(|finding| (timed().filter(|kernel| kernel.finding == finding).count(), finding.to_string()));
    let by_status = [KernelStatus::Renamed, KernelStatus::Added, KernelStatus::Removed]
        .map(|status| (diff.kernels.iter().filter(|kernel| kernel.status == status).count(), status.to_string()));
    let counts = by_time.into_iter().chain(by_status).filter(|(number, _)| *number > 0);
    let kernels = count(diff.kernels.len(), "kernel");
    match list_inline(counts.map(|(number, word)| format!("{number} {word}"))) {
        none if none.is_empty() && timed().next().is_none() => format!("{total}; {kernels}"),
        none if none.is_empty() => format!("{total}; of {kernels}, none slower or faster"),
        counts => format!("{total}; of {kernels}, {counts}"),
    }
}

pub fn document<'a>(diff: &Diff<'a>, shows_all: bool) -> Document<'a> {
    let shown = shown(diff, shows_all);
    let with_news = diff.kernels.iter().filter(|kernel| has_news(kernel)).count();
    let other = if shown.is_empty() { "kernel" } else { "other kernel" };
    let closing = [
        (with_news - shown.len(), other, "lesser changes, which --all shows"),
        (diff.kernels.len() - with_news, other, "no change beyond the noise"),
        (diff.one_sided, "metric", "not compared, as only one run has the counters"),
    ];
    let most = (!shows_all).then(|| (SHOWN_CHANGES / shown.len().max(1)).clamp(5, 10));
    Document {
        command: "diff",
        summary: summary(diff),
        titles: &["Kind", "Quantity", "Old and new", "Change"],
        sections: shown.iter().map(|kernel| section(kernel, &diff.labels, most)).collect(),
        opening: diff.step.map(step_section).into_iter().chain(operator_section(diff, shows_all)).collect(),
        closing: closing
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, what)| format!("{}: {what}", count(*number, noun)))
            .collect(),
        names: LongNames::of(shown.iter().map(|kernel| &kernel.kernel().kernel), &diff.labels),
    }
}

fn time_row(name: &str, times: Sides<f64>) -> Vec<String> {
    let Sides { old, new } = times;
    let sign = if new > old { "+" } else { "" };
    vec![name.to_owned(), format!("{} -> {}", time(old), time(new)), format!("{sign}{}", time(new - old))]
}

fn step_section(steps: Sides<Step>) -> Section {
    let times = steps.map(|step| step.ns);
    let headline =
        format!("{} -> {}   {}", time(times.old), time(times.new), relative_change(times.new / times.old - 1.0));
    let mut section = Section { subject: "Median step".into(), headline, ..Section::default() };
    let on_gpu = |step: Step| [step.computing, step.communication, step.copying, step.idle];
    let names = ["computing", "exposed communication", "exposed copies", "idle"].into_iter().enumerate();
    section.add("on the GPU", names.map(|(part, name)| time_row(name, steps.map(|step| on_gpu(step)[part]))));
    let rest = steps.map(|step| step.ns - on_gpu(step).iter().sum::<f64>());
    section.add("the rest", [time_row("before and after", rest)]);
    if rest.both().any(|ns| ns < 0.0) {
        section.remarks.push("a negative rest is GPU work that overlaps the next step".into());
    }
    section
}

fn operator_section(diff: &Diff, shows_all: bool) -> Option<Section> {
    let has_moved = |times: &Sides<f64>| (times.new - times.old).abs() >= diff.threshold * times.old;
    let moved: Vec<_> = diff.operators.iter().filter(|(_, times)| has_moved(times)).collect();
    let threshold = rounded(100.0 * diff.threshold);
    let headline = format!("{} of {} changed by {threshold}% or more", moved.len(), diff.operators.len());
    let mut section = Section { subject: "Time by operator".into(), headline, ..Section::default() };
    let shown =
        if shows_all { diff.operators.iter().collect() } else { moved[..moved.len().min(SHOWN_OPERATORS)].to_vec() };
    section.add("operators", shown.iter().map(|(name, times)| time_row(&shorten(name, 60), *times)));
    (!diff.operators.is_empty()).then_some(section)
}

/// With `most` rows of each kind. Without a limit, it also has the kinds that are mostly left out.
fn section(kernel: &KernelDiff, labels: &KernelLabels, most: Option<usize>) -> Section {
    let mut section =
        Section { subject: labels.of(&kernel.kernel().kernel), headline: headline(kernel), ..Section::default() };
    let group = kernel.time.and_then(|time| time.device);
    let shows_all = most.is_none();
    let most = most.unwrap_or(usize::MAX);
    let rows = |changes: &[MetricChange]| {
        changes.iter().take(most).map(|change| change_row(change, group)).collect::<Vec<_>>()
    };
    section.add("launch", kernel.launch.iter().map(launch_row));
    let Changes { causes, echoes, follows_time, counters } = &kernel.changes;
    if shows_all {
        for (heading, changes) in
            [("changed", causes), ("echoes", echoes), ("with time", follows_time), ("counters", counters)]
        {
            section.add(heading, rows(changes));
        }
    } else {
        section.add(if causes.is_empty() { "counters" } else { "changed" }, rows(main_changes(kernel)));
    }

    section
        .remarks
        .extend(kernel.new_findings.iter().map(|finding| format!("new finding: {}", finding_words(finding))));
    if let (KernelStatus::Renamed, Some(old)) = (kernel.status, kernel.sides.old) {
        section.remarks.push(format!("renamed from {}", labels.of(&old.kernel)));
    }
    section.remarks.extend(kernel.kernel().operator.iter().map(|operator| format!("in {operator}")));
    if let Some(group) = group {
        section.remarks.push(format!("the figures are those of {group}"));
    }
    let hidden = [
        (main_changes(kernel).len().saturating_sub(most), "other"),
        (echoes.len(), "following from these"),
        (follows_time.len(), "following from the time"),
    ];
    let hidden = hidden.iter().filter(|(number, _)| *number > 0 && !shows_all);
    let hidden = list_inline(hidden.map(|(number, which)| format!("{number} {which}")));
    if !hidden.is_empty() {
        section.remarks.push(format!("--all lists more changed metrics: {hidden}"));
    }
    if has_no_noise(kernel) && kernel.time.is_some() && kernel.finding != TimeFinding::Same {
        section.remarks.push(format!("with fewer than {MIN_DISPATCHES} dispatches, the change of time may be noise"));
    }
    section
}

pub(super) fn has_no_noise(kernel: &KernelDiff) -> bool {
    kernel.sides.complete().is_some_and(|sides| sides.both().any(|side| side.time.dispatches < MIN_DISPATCHES))
}

fn headline(kernel: &KernelDiff) -> String {
    let times = &kernel.kernel().time;
    let share = kernel.percent.map(|share| format!(", {} of the time", percent(share))).unwrap_or_default();
    let what = match (&kernel.time, kernel.status) {
        (Some(KernelChange { change, .. }), _) => format!(
            "{} -> {}   {} {}",
            time(change.before),
            time(change.now),
            // A ratio would read as `1/20 faster`.
            if change.relative() < -0.5 {
                percent(100.0 * change.relative())
            } else {
                relative_change(change.relative())
            },
            kernel.finding
        ),
        (None, status @ (KernelStatus::Added | KernelStatus::Removed)) => {
            times.value(Statistic::Median).map_or(status.to_string(), |median| format!("{}   {status}", time(median)))
        }
        (None, _) => "no times".into(),
    };
    format!("{what}   {}{share}", count(times.dispatches, "dispatch"))
}

fn launch_row(&LaunchChange { name, values }: &LaunchChange) -> Vec<String> {
    let (title, unit) = match name {
        "Count" => ("Dispatches", ""),
        "LDS_Per_Workgroup" => ("LDS allocation", " B"),
        "Scratch_Per_Workitem" => ("Scratch per work-item", " B"),
        "Arch_VGPR" => ("VGPRs", ""),
        "Accum_VGPR" => ("AGPRs", ""),
        "SGPR" => ("SGPRs", ""),
        other => (other, ""),
    };
    let Sides { old, new } = values.map(|value| value as f64);
    vec![
        title.replace("_S", " s"),
        format!("{} -> {}{unit}", compact(old), compact(new)),
        relative_change(new / old - 1.0),
    ]
}

/// `usual` is the device that the section is about.
fn change_row(MetricChange { quantity, moved, .. }: &MetricChange, usual: Option<DeviceId>) -> Vec<String> {
    let [old, new] = [moved.change.before, moved.change.now].map(compact);
    let values = match quantity.unit.trim_end_matches(" per kernel") {
        unit if is_percent(unit) => format!("{old}% -> {new}%"),
        unit if quantity.name.to_lowercase().contains(&unit.to_lowercase()) => format!("{old} -> {new}"),
        unit => format!("{old} -> {new} {unit}"),
    };
    let place = moved.device.filter(|_| moved.device != usual);
    vec![
        place.map_or(quantity.name.clone(), |group| format!("{} ({group})", quantity.name)),
        values,
        relative_change(moved.change.relative()),
    ]
}
