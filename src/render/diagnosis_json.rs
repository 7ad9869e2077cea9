//! What limits the main kernels, as JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diagnose::diagnosis::{Diagnosis, KernelDiagnosis};
use crate::diagnose::findings::Finding;
use crate::diagnose::roofline::RooflinePoint;
use crate::profile::kernel_labels::KernelLabels;
use crate::profile::operators::{OperatorTime, WithoutOperator};
use crate::render::diagnosis::{finding_words, roof};
use crate::render::heading::Heading;
use crate::util::wording::list_inline;

#[derive(Serialize)]
struct ReportJson<'a> {
    gpu: String,
    total_ns: f64,
    operators: &'a [OperatorTime],
    without_operator: WithoutOperator,
    kernels: Vec<KernelJson<'a>>,
    counters_to_collect: BTreeSet<&'a String>,
}

#[derive(Serialize)]
struct KernelJson<'a> {
    kernel: &'a str,
    short_name: &'a str,
    label: String,
    operator: Option<&'a str>,
    dispatches: usize,
    percent: f64,
    median_ns: f64,
    roofline: Option<RooflineJson>,
    percent_of_peak: BTreeMap<&'static str, f64>,
    clock_mhz: Option<f64>,
    diluted: bool,
    findings: Vec<FindingJson>,
}

#[derive(Serialize)]
struct RooflineJson {
    side: String,
    intensity: Option<f64>,
    gflops: f64,
    percent_of_roof: f64,
    roof: &'static str,
    note: Option<String>,
}

#[derive(Serialize)]
pub struct FindingJson {
    kind: &'static str,
    text: String,
}

impl FindingJson {
    pub fn of(finding: &Finding) -> Self {
        Self { kind: finding.into(), text: finding_words(finding) }
    }
}

pub fn render(diagnosis: &Diagnosis, labels: &KernelLabels, heading: &Heading) -> String {
    let body = ReportJson {
        gpu: diagnosis.gpu.title(),
        total_ns: diagnosis.total_ns,
        operators: &diagnosis.operators,
        without_operator: diagnosis.without_operator,
        kernels: diagnosis.kernels.iter().map(|kernel| kernel_json(kernel, labels)).collect(),
        counters_to_collect: diagnosis.lacking.for_roofline.iter().chain(&diagnosis.lacking.for_findings).collect(),
    };
    heading.json(body)
}

fn kernel_json<'a>(kernel: &'a KernelDiagnosis, labels: &KernelLabels) -> KernelJson<'a> {
    let roofline = |place: &RooflinePoint| RooflineJson {
        side: place.side().to_string(),
        intensity: place.intensity(),
        gflops: place.gflops,
        percent_of_roof: place.percent_of_roof(),
        roof: roof(place),
        note: Some(list_inline(&place.left_out)).filter(|note| !note.is_empty()),
    };

    KernelJson {
        kernel: kernel.kernel.name(),
        short_name: kernel.kernel.short_name(),
        label: labels.of(&kernel.kernel),
        operator: kernel.operator.as_deref(),
        dispatches: kernel.dispatches,
        percent: kernel.percent,
        median_ns: kernel.median_ns,
        roofline: kernel.place.as_ref().map(roofline),
        percent_of_peak: kernel.percents_of_peak.iter().map(|(metric, share)| (metric.name(), *share)).collect(),
        clock_mhz: kernel.clock.map(|clock| clock.effective),
        diluted: kernel.dilution.is_some(),
        findings: kernel.findings.iter().map(FindingJson::of).collect(),
    }
}
