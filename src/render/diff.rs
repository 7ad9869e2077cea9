//! What changed between two workloads, in words.

use crate::compare::pairing::Sides;
use crate::compare::run::Device;
use crate::compare::select::Subject;
use crate::compare::table::{Each, Text};
use crate::compare::times::MIN_TO_CAP;
use crate::diff::Diff;
use crate::diff::causes::{Changes, MetricChange};
use crate::diff::launch::LaunchChange;
use crate::diff::lineup::Timed;
use crate::diff::subject::{Status, SubjectDiff, TimeFinding};
use crate::profile::annotations::Step;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diagnosis::{finding_name, finding_words, without_operator};
use crate::render::document::{Document, Fact, LongNames, Section};
use crate::render::subject::{geometric_mean, on_device, subject_label};
use crate::util::collections::order::Order;
use crate::util::escape::shorten;
use crate::util::wording::{
    compact, count, is_percent, list_inline, percent, relative_change, rounded, signed_time, time,
};

/// What fits one screen.
const SHOWN_SUBJECTS: usize = 5;
const SHOWN_OPERATORS: usize = 5;
const SHOWN_STEP_KINDS: usize = 2;
const SHOWN_CHANGES: usize = 24;
/// Less capped time than this share of the total is not worth a line.
const MIN_CAPPED_SHARE: f64 = 0.005;

/// The subjects that are worth a section, in order.
pub fn shown<'d, 'a>(diff: &'d Diff<'a>, shows_all: bool) -> Vec<&'d SubjectDiff<'a>> {
    let mut shown = Vec::from_iter(diff.subjects.iter().enumerate().filter(|(_, changed)| has_news(changed)));
    if !shows_all {
        shown.retain(|(_, changed)| changed.is_main() || has_plain_news(changed));
        let is_slight = |changed: &SubjectDiff| {
            !has_plain_news(changed) && changed.changes.causes.iter().all(MetricChange::is_slight)
        };
        shown.order_by_key(|(place, changed)| (*place > 0 && !changed.is_main(), is_slight(changed)));
        shown.truncate(SHOWN_SUBJECTS);
        shown.order_by_key(|(place, changed)| (is_slight(changed), *place));
    }
    shown.into_iter().map(|(_, changed)| changed).collect()
}

/// What is shown even of a small kernel.
fn has_plain_news(changed: &SubjectDiff) -> bool {
    changed.has_moved()
        || changed.status != Status::Paired
        || !changed.launch.is_empty()
        || !changed.new_findings.is_empty()
}

/// A small kernel's change within the noise is no change.
fn is_in_doubt(changed: &SubjectDiff) -> bool {
    changed.finding == TimeFinding::Unclear && changed.time.moved.is_some() && changed.is_main()
}

fn has_news(changed: &SubjectDiff) -> bool {
    has_plain_news(changed) || is_in_doubt(changed) || !main_changes(changed).is_empty()
}

/// Counters speak only where no metric could.
fn main_changes<'d, 'a>(changed: &'d SubjectDiff<'a>) -> &'d [MetricChange<'a>] {
    let Changes { causes, counters, .. } = &changed.changes;
    if causes.len() + changed.unchanged == 0 { counters } else { causes }
}

fn launch_rows(changed: &SubjectDiff) -> impl Iterator<Item = Vec<Fact>> {
    changed.launch.iter().filter(|change| change.name != "Count").map(launch_row)
}

/// The rows of a subject's `most` largest changes, without a heading.
pub fn largest_changes(changed: &SubjectDiff, most: usize) -> Vec<Vec<Fact>> {
    let metrics = main_changes(changed).iter().map(|change| change_row(change, changed.device()));
    launch_rows(changed).take(most / 2).chain(metrics).take(most).collect()
}

/// `transpose is 11% slower, and now has LDS bank conflicts`.
fn main_change(changed: &SubjectDiff, labels: &KernelLabels) -> Option<String> {
    let size = changed.time.moved.map(|moved| percent(100.0 * moved.change.relative().abs())).unwrap_or_default();
    let work = changed.time.basis.work;
    let added = time(changed.added_ns().abs());
    let effect = format!("which {} {added}", if changed.added_ns() < 0.0 { "saves" } else { "adds" });
    let of_time = match (changed.status, changed.finding) {
        (Status::Added, _) if work.new.ns > 0.0 => Some(format!("is new, {effect}")),
        (Status::Removed, _) if work.old.ns > 0.0 => Some(format!("is gone, {effect}")),
        _ if changed.has_other_count() && work.new.ns > 0.0 && !work.old.has_as_many_as(work.new) => {
            Some(format!("has {} in place of {}, {effect}", count(work.new.count(), "dispatch"), work.old.count()))
        }
        (_, TimeFinding::Slower) => Some(format!("is {size} slower{}", on_device(changed.device()))),
        (_, TimeFinding::Faster) => Some(format!("takes {size} less time{}", on_device(changed.device()))),
        _ if is_in_doubt(changed) && changed.added_ns() > 0.0 => Some(format!("may be {size} slower")),
        _ => None,
    };
    let finding = changed.new_findings.first().map(|finding| format!("now has {}", finding_name(finding)));
    let clauses = Vec::from_iter(of_time.into_iter().chain(finding));
    (!clauses.is_empty()).then(|| format!("{} {}", subject_label(&changed.subject, labels), clauses.join(", and ")))
}

/// `A step of decode bs=32 is 20% slower`, for a job whose kernels do not explain that.
fn step_change(diff: &Diff) -> Option<String> {
    let (kind, Sides { old, new }) = diff.steps.first()?;
    let change = new.ns / old.ns - 1.0;
    let waiting = |step: &Step| step.ns - step.computing;
    let step = if kind.is_empty() { "A step".into() } else { format!("A step of {}", shorten(kind, 60)) };
    let words = format!("{step} is {} slower, mostly outside its computing", percent(100.0 * change));
    (change >= diff.threshold && waiting(new) - waiting(old) > 0.5 * (new.ns - old.ns)).then_some(words)
}

/// `5.9 ms -> 6.5 ms (+10%) on rank 13`.
fn total_words(total: &Timed) -> Option<String> {
    let Sides { old, new } = total.values.complete()?;
    let device = on_device(total.basis.device);
    Some(format!("{} -> {} ({}){device}", time(old), time(new), relative_change(new / old - 1.0)))
}

fn overall(diff: &Diff) -> String {
    let timed = || diff.subjects.iter().filter_map(|changed| Some((changed, changed.time.moved?)));
    let total = match diff.each {
        Each::Case => geometric_mean(timed().map(|(_, moved)| moved.change))
            .map(|mean| format!("Geometric mean {}", relative_change(mean))),
        _ => total_words(&diff.total).map(|words| format!("Total GPU time {words}")),
    };
    let total = total.unwrap_or("There are no times to compare".into());
    let number = |test: &dyn Fn(&SubjectDiff) -> bool| diff.subjects.iter().filter(|changed| test(changed)).count();
    let by_time = [TimeFinding::Slower, TimeFinding::Faster]
        .map(|finding| (number(&|changed| changed.finding == finding), finding.to_string()));
    let others = [
        (number(&is_in_doubt), "unclear".into()),
        (number(&|changed| changed.has_other_count()), "with more or fewer dispatches".into()),
    ];
    let by_status = [Status::Renamed, Status::Added, Status::Removed]
        .map(|status| (number(&|changed| changed.status == status), status.to_string()));
    let counts = by_time.into_iter().chain(others).chain(by_status).filter(|(number, _)| *number > 0);
    let subjects = count(diff.subjects.len(), diff.each.noun());
    match list_inline(counts.map(|(number, word)| format!("{number} {word}"))) {
        none if none.is_empty() && timed().next().is_none() => format!("{total}; {subjects}."),
        none if none.is_empty() => format!("{total}; of {subjects}, none slower or faster."),
        counts => format!("{total}; of {subjects}, {counts}."),
    }
}

/// The time that the total does not have.
fn beside_the_total(diff: &Diff) -> Vec<String> {
    let mut lines = Vec::new();
    let of_one_side = |values: Sides<Option<f64>>| match values {
        Sides { old: Some(old), new: None } => Some(format!("{} in the old run, and none in the new", time(old))),
        Sides { new, .. } => Some(format!("{} in the new run, and none in the old", time(new?))),
    };
    if let Some(words) = total_words(&diff.collectives).or_else(|| of_one_side(diff.collectives.values)) {
        lines.push(format!("Collectives, which the total leaves out: {words}."));
    }
    let work = diff.total.basis.work;
    if work.both().any(|work| work.plain_ns - work.ns > MIN_CAPPED_SHARE * work.ns) {
        let Sides { old, new } = work.map(|work| time(work.plain_ns - work.ns));
        lines.push(format!("Capped off the single slowest dispatch of each shape: {old} -> {new}."));
    }
    if diff.is_scaled {
        lines.push("The new run's work is scaled to the old one's number of steps.".into());
    }
    lines.extend(without_operator(&diff.runs.new.diagnosis));
    lines
}

pub fn document<'d>(diff: &'d Diff, shows_all: bool) -> Document<'d> {
    let shown = shown(diff, shows_all);
    let with_news = diff.subjects.iter().filter(|changed| has_news(changed)).count();
    let other = format!("{}{}", if shown.is_empty() { "" } else { "other " }, diff.each.noun());
    let kinds = if shows_all { diff.steps.len() } else { diff.steps.len().min(SHOWN_STEP_KINDS) };
    let closing = [
        (with_news - shown.len(), other.as_str(), "lesser changes, which --all shows"),
        (diff.subjects.len() - with_news, &other, "no change beyond the noise"),
        (diff.steps.len() - kinds, "other step kind", "lesser changes, which --all shows"),
        (diff.one_sided, "metric", "not compared, as only one run has the counters"),
    ];
    let most = (!shows_all).then(|| (SHOWN_CHANGES / shown.len().max(1)).clamp(5, 10));
    let lead =
        step_change(diff).into_iter().chain(shown.first().and_then(|changed| main_change(changed, &diff.labels)));
    let mut opening = lead.map(|lead| lead + ".").chain([overall(diff)]).chain(beside_the_total(diff));
    Document {
        command: "diff",
        summary: opening.next().unwrap_or_default(),
        preamble: opening.collect(),
        index_titles: match diff.each {
            Each::Case => &["Case", "Time of a call", "Change", "Dispatches", ""],
            _ => &["Kernel", "Time of a dispatch", "Change", "Dispatches", "In all"],
        },
        titles: &["Kind", "Quantity", "Old and new", "Change"],
        sections: shown.iter().map(|changed| section(changed, diff, most)).collect(),
        opening: diff.steps[..kinds].iter().map(step_section).chain(operator_section(diff, shows_all)).collect(),
        closing: closing
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, what)| format!("{}: {what}", count(*number, noun)))
            .collect(),
        names: LongNames::of(shown.iter().map(|changed| changed.kernel()), &diff.labels),
    }
}

fn time_row(name: &str, times: Sides<f64>) -> Vec<Fact> {
    vec![Fact::Words(name.into()), Fact::Change(times.map(time)), Fact::Number(signed_time(times.new - times.old))]
}

fn step_section((kind, steps): &(Text, Sides<Step>)) -> Section {
    let times = steps.map(|step| step.ns);
    let subject = if kind.is_empty() { "Mean step".into() } else { format!("Mean step, {}", shorten(kind, 60)) };
    let mut section = Section::new(
        subject,
        [Fact::Change(times.map(time)), Fact::Number(relative_change(times.new / times.old - 1.0))],
    );
    let parts = |step: Step| [step.computing, step.communication, step.copying, step.idle];
    let names = ["computing", "exposed communication", "exposed copies", "idle"].into_iter().enumerate();
    section.add("on the GPU", names.map(|(part, name)| time_row(name, steps.map(|step| parts(step)[part]))));
    section
}

fn operator_section(diff: &Diff, shows_all: bool) -> Option<Section> {
    let has_moved = |times: &Sides<f64>| (times.new - times.old).abs() >= diff.threshold * times.old;
    let moved: Vec<_> = diff.operators.iter().filter(|(_, times)| has_moved(times)).collect();
    let threshold = rounded(100.0 * diff.threshold);
    let headline = format!("{} of {} changed by {threshold}% or more", moved.len(), diff.operators.len());
    let mut section = Section::new("Time by operator", [Fact::Words(headline)]);
    let shown =
        if shows_all { diff.operators.iter().collect() } else { moved[..moved.len().min(SHOWN_OPERATORS)].to_vec() };
    section.add("operators", shown.iter().map(|(name, times)| time_row(&shorten(name, 60), *times)));
    (!diff.operators.is_empty()).then_some(section)
}

/// With `most` rows of each kind. Without a limit, it also has the kinds that are mostly left out.
fn section(changed: &SubjectDiff, diff: &Diff, most: Option<usize>) -> Section {
    let labels = &diff.labels;
    let mut section = Section::new(subject_label(&changed.subject, labels), facts(changed, diff.each));
    let shows_all = most.is_none();
    let most = most.unwrap_or(usize::MAX);
    let rows = |changes: &[MetricChange]| {
        Vec::from_iter(changes.iter().take(most).map(|change| change_row(change, changed.device())))
    };
    section.add("launch", launch_rows(changed));
    let Changes { causes, echoes, follows_time, counters } = &changed.changes;
    if shows_all {
        for (heading, changes) in
            [("changed", causes), ("echoes", echoes), ("with time", follows_time), ("counters", counters)]
        {
            section.add(heading, rows(changes));
        }
    } else {
        section.add(if causes.is_empty() { "counters" } else { "changed" }, rows(main_changes(changed)));
    }

    let remarks = &mut section.remarks;
    remarks.extend(changed.new_findings.iter().map(|finding| format!("new finding: {}", finding_words(finding))));
    match (&changed.subject, changed.status, &changed.kernels.old) {
        (Subject::Range(_), Status::Renamed, Some(old)) => {
            remarks.push(format!("its main kernel is {}, and was {}", labels.of(changed.kernel()), labels.of(old)))
        }
        (_, Status::Renamed, Some(old)) => remarks.push(format!("renamed from {}", labels.of(old))),
        _ => {}
    }
    remarks.extend(changed.time.basis.operator.iter().map(|operator| format!("in {operator}")));
    remarks.extend(changed.device().map(|device| format!("the figures are those of {device}")));
    let hidden = [
        (main_changes(changed).len().saturating_sub(most), "other"),
        (echoes.len(), "following from these"),
        (follows_time.len(), "following from the time"),
    ];
    let hidden = hidden.iter().filter(|(number, _)| *number > 0 && !shows_all);
    let hidden = list_inline(hidden.map(|(number, which)| format!("{number} {which}")));
    if !hidden.is_empty() {
        remarks.push(format!("--all lists more changed metrics: {hidden}"));
    }
    if changed.has_few_dispatches() && changed.time.moved.is_some() && changed.finding != TimeFinding::Same {
        remarks.push(format!("with fewer than {MIN_TO_CAP} dispatches, the change of time may be noise"));
    }
    section
}

fn facts(changed: &SubjectDiff, kind: Each) -> [Fact; 4] {
    let change = match (changed.time.moved.map(|moved| moved.change.relative()), changed.status) {
        // A ratio would read as `1/20 faster`.
        (Some(change), _) if change < -0.5 => format!("{} {}", percent(100.0 * change), changed.finding),
        (Some(change), _) if changed.finding == TimeFinding::Same && changed.has_other_count() => {
            relative_change(change)
        }
        (Some(change), _) => format!("{} {}", relative_change(change), changed.finding),
        (None, Status::Added | Status::Removed) => changed.status.to_string(),
        (None, _) => "no times".into(),
    };
    let Sides { old, new } = changed.dispatches;
    let dispatches = match changed.status {
        _ if changed.has_other_count() => Fact::Change(Sides { old: old.to_string(), new: count(new, "dispatch") }),
        Status::Removed => Fact::Number(count(old, "dispatch")),
        _ => Fact::Number(count(new, "dispatch")),
    };
    let share = changed.percent.filter(|_| kind != Each::Case).map(|share| format!("{} of the time", percent(share)));
    let added = share.as_ref().filter(|_| changed.has_moved()).map(|_| signed_time(changed.added_ns()));
    [
        Fact::of(changed.time.values.map(|ns| ns.map(time))),
        Fact::Number(change),
        dispatches,
        Fact::Number(list_inline(added.into_iter().chain(share))),
    ]
}

fn launch_row(&LaunchChange { name, values }: &LaunchChange) -> Vec<Fact> {
    let (title, unit) = match name {
        "Grid_Size" => ("Grid size", ""),
        "Workgroup_Size" => ("Workgroup size", ""),
        "LDS_Per_Workgroup" => ("LDS allocation", " B"),
        "Scratch_Per_Workitem" => ("Scratch per work-item", " B"),
        "Arch_VGPR" => ("VGPRs", ""),
        "Accum_VGPR" => ("AGPRs", ""),
        "SGPR" => ("SGPRs", ""),
        other => (other, ""),
    };
    let Sides { old, new } = values.map(|value| value as f64);
    let values = Sides { old: compact(old), new: compact(new) + unit };
    vec![Fact::Words(title.into()), Fact::Change(values), Fact::Number(relative_change(new / old - 1.0))]
}

/// `usual` is the device that the section is about.
fn change_row(MetricChange { quantity, moved, .. }: &MetricChange, usual: Option<Device>) -> Vec<Fact> {
    let values = Sides { old: moved.change.before, new: moved.change.now }.map(compact);
    let values = match quantity.unit.trim_end_matches(" per kernel") {
        unit if is_percent(unit) => values.map(|value| value + "%"),
        unit if quantity.name.to_lowercase().contains(&unit.to_lowercase()) => values,
        unit => Sides { new: format!("{} {unit}", values.new), ..values },
    };
    let place = moved.device.filter(|_| moved.device != usual);
    let name = format!("{}{}", quantity.name, on_device(place));
    vec![Fact::Words(name), Fact::Change(values), Fact::Number(relative_change(moved.change.relative()))]
}
