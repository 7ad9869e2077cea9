//! What limits the main kernels, in words.

use crate::compare::change::MIN_SHARE;
use crate::diagnose::diagnosis::{Clock, Diagnosis, KernelDiagnosis, Lacking};
use crate::diagnose::findings::Finding;
use crate::diagnose::key_metrics::KeyMetric;
use crate::diagnose::roofline::{RoofSide, RooflinePoint};
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::operators::{OperatorTime, WithoutOperator};
use crate::render::document::{Document, Fact, LongNames, Section};
use crate::util::collections::order::Order;
use crate::util::escape::shorten;
use crate::util::wording::{compact, count, list_inline, percent, rounded, time};

const DILUTED: &str = "* The profiler also counted idle cycles around these dispatches. \
    Figures per cycle are diluted, and no finding rests on them.";

/// Below this share of its peak, the clock explains part of a kernel's distance from its roof.
const LOW_CLOCK: f64 = 0.95;

/// `plan` is the command that plans the counters for a report on this workload.
pub fn document<'a>(diagnosis: &'a Diagnosis, labels: &KernelLabels, plan: &str) -> Document<'a> {
    let total = if diagnosis.total_ns.is_nan() {
        String::new()
    } else {
        format!(", {} in all dispatches", time(diagnosis.total_ns))
    };
    let others = diagnosis.kernel_count - diagnosis.kernels.len();
    let share = 100.0 - diagnosis.kernels.iter().map(|kernel| kernel.percent).sum::<f64>();
    let share = if share.is_nan() { String::new() } else { format!(" with {} of the time", percent(share)) };
    let mut closing =
        Vec::from_iter((others > 0).then(|| format!("{}{share}; --top shows more", count(others, "other kernel"))));
    if diagnosis.kernels.iter().any(|kernel| kernel.dilution.is_some()) {
        closing.push(DILUTED.into());
    }
    closing.extend(diagnosis.obstacle.iter().map(|obstacle| format!("There is no roofline: {obstacle}.")));
    let Lacking { for_roofline, for_findings } = &diagnosis.lacking;
    for (purpose, counters) in [("the roofline", for_roofline), ("all findings", for_findings)] {
        if diagnosis.has_counters && !counters.is_empty() {
            closing.push(format!("For {purpose}, collect {}.", counters.join(" ")));
        }
    }
    if !diagnosis.has_counters && diagnosis.obstacle.is_none() {
        closing.push("The workload has no counters, which the roofline and most findings need.".into());
    }
    if for_roofline.len() + for_findings.len() > 0 {
        closing.push(format!("To write rocprofv3's input for them: {plan}"));
    }
    Document {
        command: "report",
        summary: count(diagnosis.kernel_count, "kernel") + &total,
        preamble: Vec::from_iter(without_operator(diagnosis)),
        index_titles: &["Kernel", "Median time", "Dispatches", "Share"],
        titles: &["Kind", "Evidence"],
        opening: Vec::from_iter(operator_section(diagnosis)),
        sections: diagnosis.kernels.iter().map(|kernel| section(kernel, labels)).collect(),
        closing,
        names: LongNames::of(diagnosis.kernels.iter().map(|kernel| &kernel.kernel), labels),
    }
}

/// `None` if next to all of the time has an operator.
pub fn without_operator(diagnosis: &Diagnosis) -> Option<String> {
    let WithoutOperator { total_ns, in_graphs_ns, before_trace_ns } = diagnosis.without_operator;
    let share = |ns: f64| percent(100.0 * ns / diagnosis.total_ns);
    let parts = [
        (in_graphs_ns, "is in graphs, whose kernels are launched together"),
        (before_trace_ns, "was launched before the trace began"),
        (total_ns - in_graphs_ns - before_trace_ns, "was launched outside PyTorch's operators"),
    ];
    let why = match Vec::from_iter(parts.into_iter().filter(|(ns, _)| *ns > MIN_SHARE * total_ns))[..] {
        [(_, only)] => format!("it {only}"),
        ref several => Vec::from_iter(several.iter().map(|(ns, why)| format!("{} {why}", share(*ns)))).join("; "),
    };
    let is_worth_it = total_ns > 0.0 && total_ns >= MIN_SHARE * diagnosis.total_ns;
    is_worth_it.then(|| format!("{} of the time has no operator: {why}.", share(total_ns)))
}

fn operator_section(diagnosis: &Diagnosis) -> Option<Section> {
    const SHOWN_OPERATORS: usize = 10;
    let row = |OperatorTime { name, ns, dispatches }: &OperatorTime| {
        let share = percent(100.0 * ns / diagnosis.total_ns);
        let facts = format!("{}, {share} of the time, {}", time(*ns), count(*dispatches, "dispatch"));
        vec![Fact::Words(shorten(name, 50)), Fact::Words(facts)]
    };
    let shown = &diagnosis.operators[..diagnosis.operators.len().min(SHOWN_OPERATORS)];
    let share = percent(100.0 * shown.iter().map(|operator| operator.ns).sum::<f64>() / diagnosis.total_ns);
    let headline =
        format!("{} of {}, with {share} of the time", shown.len(), count(diagnosis.operators.len(), "operator"));
    let section = Section::new("Time by operator", [Fact::Words(headline)]);
    (!shown.is_empty()).then(|| Section { rows: shown.iter().map(row).collect(), ..section })
}

fn section(kernel: &KernelDiagnosis, labels: &KernelLabels) -> Section {
    let if_timed = |text: String| if kernel.median_ns.is_nan() { String::new() } else { text };
    let share = format!("{} of the time", percent(kernel.percent));
    let facts = [if_timed(time(kernel.median_ns)), count(kernel.dispatches, "dispatch"), if_timed(share)];
    let mut section = Section::new(labels.of(&kernel.kernel), facts.map(Fact::Number));
    section.add_words("operator", kernel.operator.clone());
    section.add_words("roofline", kernel.place.as_ref().map(place_words));
    section.add_words("clock", kernel.clock.map(|clock| clock_words(clock, kernel.place.as_ref())));
    let mut peaks: Vec<_> = kernel.percents_of_peak.iter().filter(|(_, share)| *share >= 0.5).collect();
    peaks.order_by(|a, b| b.1.total_cmp(&a.1));
    let peak = |&&(metric, share): &&(KeyMetric, f64)| {
        let mark = if metric.is_per_cycle() && kernel.dilution.is_some() { "*" } else { "" };
        format!("{} {share:.0}%{mark}", short_title(metric))
    };
    section.add_words("of peak", (!peaks.is_empty()).then(|| list_inline(peaks.iter().take(6).map(peak))));
    section.add_words("findings", kernel.findings.iter().map(finding_words));
    section.add_words(
        "diluted*",
        kernel.dilution.map(|times| format!("its cycles come to {times:.1} times the chip's clock")),
    );
    section
}

fn short_title(metric: KeyMetric) -> &'static str {
    match metric {
        KeyMetric::MatrixUse => "matrix cores",
        KeyMetric::VectorUse => "vector ALUs",
        KeyMetric::LdsBandwidth => "LDS",
        KeyMetric::L1 => "L1",
        KeyMetric::L2 => "L2",
        KeyMetric::Reads => "reads",
        KeyMetric::Writes => "writes",
        KeyMetric::Occupancy => "occupancy",
        other => other.name(),
    }
}

/// `728.5 TFLOP/s` from giga-units a second.
pub fn rate(giga: f64, unit: &str) -> String {
    let (scale, prefix) =
        [(1e6, 'P'), (1e3, 'T'), (1.0, 'G')].into_iter().find(|(scale, _)| giga >= *scale).unwrap_or((1e-3, 'M'));
    format!("{} {prefix}{unit}/s", rounded(giga / scale))
}

fn clock_words(Clock { effective, peak }: Clock, place: Option<&RooflinePoint>) -> String {
    let words = format!("{} of {} MHz", compact(effective.round()), compact(peak));
    match place.filter(|place| effective < LOW_CLOCK * peak && place.side() == RoofSide::Compute && !place.is_measured)
    {
        Some(place) => {
            format!(
                "{words}; at this clock it reaches {} of the roof",
                percent(place.percent_of_roof() * peak / effective)
            )
        }
        None => words,
    }
}

pub fn roof(place: &RooflinePoint) -> &'static str {
    if place.is_measured { "measured" } else { "theoretical" }
}

fn place_words(place: &RooflinePoint) -> String {
    let work = match (place.ceiling, place.intensity()) {
        (None, _) => format!("{}, no FLOPs", rate(place.traffic, "B")),
        (Some(_), None) => format!("{}, no traffic", rate(place.gflops, "FLOP")),
        (Some(_), Some(intensity)) => format!("{} at {} FLOP/B", rate(place.gflops, "FLOP"), compact(intensity)),
    };
    let left_out =
        if place.left_out.is_empty() { String::new() } else { format!(" ({})", list_inline(&place.left_out)) };
    format!("{} side, {} of the {} roof: {work}{left_out}", place.side(), percent(place.percent_of_roof()), roof(place))
}

/// What a headline calls it.
pub fn finding_name(finding: &Finding) -> &'static str {
    match finding {
        Finding::LdsConflicts { .. } => "LDS bank conflicts",
        Finding::LdsUnaligned { .. } => "unaligned LDS accesses",
        Finding::Spills { .. } => "register spills",
        Finding::Uncoalesced { .. } => "uncoalesced accesses",
        Finding::SmallGrid { .. } => "too few workgroups",
        Finding::LowOccupancy { .. } => "a low occupancy",
    }
}

pub fn finding_words(finding: &Finding) -> String {
    match *finding {
        Finding::LdsConflicts { per_access } => {
            format!(
                "LDS bank conflicts cost {} cycles for each useful one; pad or swizzle the shared array",
                rounded(per_access)
            )
        }
        Finding::LdsUnaligned { percent: share } => {
            format!(
                "unaligned accesses stall the LDS for {} of its cycles; align each access to its size",
                percent(share)
            )
        }
        Finding::Spills { bytes } => {
            format!(
                "{bytes} B of scratch per work-item, so registers probably spill; use fewer, or relax the launch bounds"
            )
        }
        Finding::Uncoalesced { accesses } => {
            format!(
                "a memory instruction makes {accesses:.0} cache accesses, where a coalesced one makes up to 16; \
                 let neighbouring lanes use neighbouring addresses"
            )
        }
        Finding::SmallGrid { workgroups, cus } => {
            format!(
                "{} for {cus} CUs, so some have no work; split it into more",
                count(workgroups as usize, "workgroup")
            )
        }
        Finding::LowOccupancy { percent: share, vgprs, lds } => {
            let holds = [
                vgprs.map(|vgprs| format!("{vgprs} vector registers")),
                lds.filter(|&lds| lds > 0).map(|lds| format!("{} B of LDS", compact(lds as f64))),
            ];
            let holds = holds.into_iter().flatten().map(|held| format!(", {held}")).collect::<String>();
            format!(
                "{} of the wavefront slots are in use{holds}; launch more work, or hold fewer resources",
                percent(share)
            )
        }
    }
}
