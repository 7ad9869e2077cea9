//! What changed between two workloads, in words.

use crate::compare::devices::DeviceId;
use crate::compare::pairing::Sides;
use crate::compare::statistics::Statistic;
use crate::diff::kernel_change::{KernelChange, TimeFinding};
use crate::diff::{Diff, KernelDiff, KernelStatus, LaunchChange, MetricChange};
use crate::profile::annotations::Step;
use crate::profile::kernel::Kernel;
use crate::render::document::{Document, Section};
use crate::render::labels;
use crate::render::labels::Labels;
use crate::util::escape::shorten;
use crate::util::wording::{compact, count, is_percent, percent, relative_change, time};

/// With fewer, a cold start can be most of a kernel's time.
const MIN_DISPATCHES: usize = 3;
/// What fits one screen.
const SHOWN_KERNELS: usize = 5;
const SHOWN_OPERATORS: usize = 5;
const SHOWN_CHANGES: usize = 24;
/// A kernel whose metrics moved less than this, as a logarithm, gives way to others.
const SLIGHT: f64 = 0.1;

/// The kernels that are worth a section, in order.
pub fn shown<'d, 'a>(diff: &'d Diff<'a>, shows_all: bool) -> Vec<&'d KernelDiff<'a>> {
    let mut shown: Vec<_> = diff.kernels.iter().filter(|kernel| has_news(kernel)).collect();
    if !shows_all {
        shown.retain(|kernel| kernel.is_main() || has_plain_news(kernel));
        let is_slight = |kernel: &KernelDiff| {
            !has_plain_news(kernel) && kernel.changes.first().is_none_or(|largest| largest.size() < SLIGHT)
        };
        shown.sort_by_key(|kernel| (!kernel.is_main(), is_slight(kernel)));
        shown.truncate(SHOWN_KERNELS);
    }
    shown
}

/// What is shown even of a small kernel.
fn has_plain_news(kernel: &KernelDiff) -> bool {
    kernel.has_moved() || kernel.status != KernelStatus::Paired || !kernel.launch.is_empty()
}

fn has_news(kernel: &KernelDiff) -> bool {
    let is_in_doubt = kernel.finding == TimeFinding::Unclear && kernel.time.is_some() && kernel.is_main();
    has_plain_news(kernel) || is_in_doubt || !kernel.changes.is_empty() || !shown_counters(kernel).is_empty()
}

/// Counters speak only where no metric could.
fn shown_counters<'d, 'a>(kernel: &'d KernelDiff<'a>) -> &'d [MetricChange<'a>] {
    if kernel.changes.len() + kernel.unchanged == 0 { &kernel.counters } else { &[] }
}

/// `also_named` are the kernels of a page's charts.
pub fn document<'a>(diff: &Diff<'a>, shows_all: bool, also_named: &[&'a Kernel]) -> Document<'a> {
    let shown = shown(diff, shows_all);
    let labels = Labels::among(
        shown.iter().map(|kernel| &kernel.kernel().kernel).chain(also_named.iter().copied()),
        diff.kernels.iter().map(|kernel| &kernel.kernel().kernel),
    );
    let moved = |finding| diff.kernels.iter().filter(|kernel| kernel.finding == finding).count();
    let total = match diff.total_ns {
        [Some(old), Some(new)] => {
            format!("Total GPU time {} -> {} ({})", time(old), time(new), relative_change(new / old - 1.0))
        }
        _ => "There are no times to compare".into(),
    };
    let summary = format!(
        "{total}; of {}, {} slower and {} faster",
        count(diff.kernels.len(), "kernel"),
        moved(TimeFinding::Slower),
        moved(TimeFinding::Faster)
    );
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
        summary,
        titles: &["Kind", "Quantity", "Old and new", "Change"],
        sections: shown.iter().map(|kernel| section(kernel, &labels, most)).collect(),
        opening: diff.step.map(step_section).into_iter().chain(operator_section(diff, shows_all)).collect(),
        closing: closing
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, what)| format!("{}: {what}", count(*number, noun)))
            .collect(),
        labels,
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
    let shown = if shows_all { diff.operators.len() } else { diff.operators.len().min(SHOWN_OPERATORS) };
    let headline = format!("the {} of {} that changed most", shown, diff.operators.len());
    let mut section = Section { subject: "Time by operator".into(), headline, ..Section::default() };
    section.add("operators", diff.operators[..shown].iter().map(|(name, times)| time_row(&shorten(name, 60), *times)));
    (shown > 0).then_some(section)
}

/// With `most` rows of each kind. Without a limit, it also has the kinds that are mostly left out.
fn section(kernel: &KernelDiff, labels: &Labels, most: Option<usize>) -> Section {
    let mut section =
        Section { subject: labels.of(&kernel.kernel().kernel), headline: headline(kernel), ..Section::default() };
    let group = kernel.time.and_then(|time| time.device);
    let (shows_all, most) = (most.is_none(), most.unwrap_or(usize::MAX));
    let rows = |changes: &[MetricChange]| {
        changes.iter().take(most).map(|change| change_row(change, group)).collect::<Vec<_>>()
    };
    section.add("launch", kernel.launch.iter().map(launch_row));
    section.add("changed", rows(&kernel.changes));
    section.add("with time", rows(if shows_all { &kernel.follows_time } else { &[] }));
    let counters = if shows_all { &kernel.counters } else { shown_counters(kernel) };
    section.add("counters", rows(counters));

    if let (KernelStatus::Renamed, Some(old)) = (kernel.status, kernel.sides[0]) {
        section
            .remarks
            .push(format!("renamed from {}", labels::difference(old.kernel.name(), kernel.kernel().kernel.name())));
    }
    section.remarks.extend(kernel.kernel().operator.iter().map(|operator| format!("in {operator}")));
    if let Some(group) = group {
        section.remarks.push(format!("the figures are those of {group}"));
    }
    let hidden = kernel.changes.len().max(counters.len()).saturating_sub(most);
    let counts = [
        (hidden, "more change", ["", ""], " under --all"),
        (if shows_all { 0 } else { kernel.follows_time.len() }, "rate", [" only follows", " only follow"], " the time"),
        (kernel.unchanged, "metric", [" is", " are"], " unchanged"),
    ];
    let counts = counts.iter().filter(|(number, ..)| *number > 0);
    let counts: Vec<_> = counts
        .map(|&(number, noun, verbs, end)| format!("{}{}{end}", count(number, noun), verbs[usize::from(number > 1)]))
        .collect();
    section.remarks.extend((!counts.is_empty()).then(|| counts.join("; ")));
    if has_no_noise(kernel) {
        section
            .remarks
            .push(format!("with fewer than {MIN_DISPATCHES} dispatches, a change of time or cycles may be chance"));
    }
    section
}

pub(super) fn has_no_noise(kernel: &KernelDiff) -> bool {
    kernel.sides.iter().all(Option::is_some)
        && kernel.sides.iter().flatten().any(|side| side.time.dispatches < MIN_DISPATCHES)
}

fn headline(kernel: &KernelDiff) -> String {
    let own = &kernel.kernel().time;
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
            own.value(Statistic::Median).map_or(status.to_string(), |median| format!("{}   {status}", time(median)))
        }
        (None, _) => "no times".into(),
    };
    format!("{what}   {}{share}", count(own.dispatches, "dispatch"))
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
    let [old, new] = values.map(|value| value as f64);
    vec![
        title.replace("_S", " s"),
        format!("{} -> {}{unit}", compact(old), compact(new)),
        relative_change(new / old - 1.0),
    ]
}

/// `usual` is the device that the section is about.
fn change_row(MetricChange { quantity, moved }: &MetricChange, usual: Option<DeviceId>) -> Vec<String> {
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
