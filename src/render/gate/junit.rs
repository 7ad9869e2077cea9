//! JUnit XML within Jenkins's schema: a test case for each result. An unjudged one is an error.

use maud::{PreEscaped, html};

use crate::gate::result::{RuleResult, Verdict};
use crate::render::gate::entries::join;
use crate::render::gate::report::GateReport;
use crate::util::collections::HashMap;
use crate::util::escape::{printable, printable_lines};

struct Case {
    class: String,
    name: String,
    /// The kernel's time on the GPU, which CI servers then chart from build to build.
    ns: f64,
    verdict: Verdict,
    message: String,
    details: Vec<String>,
}

fn cases(report: &GateReport) -> Vec<Case> {
    let mut seen = HashMap::<(String, String), usize>::default();
    let case = |result: &RuleResult| {
        let entry = report.entry(result);
        let name = printable(&result.subject.lasting_name());
        let repeats = seen.entry((result.title(), name.clone())).and_modify(|count| *count += 1).or_insert(1);
        let facts = [entry.title(), join([&entry.numbers(), &entry.dispatches], ", ")];
        Case {
            class: if *repeats == 1 {
                result.title()
            } else {
                format!("{} (line {})", result.title(), result.rule.line)
            },
            name,
            ns: result.total_ns.unwrap_or(0.0),
            verdict: result.verdict(),
            message: result.reason().unwrap_or_default(),
            details: facts.into_iter().chain(entry.comments).collect(),
        }
    };
    let mut cases: Vec<Case> = report.results().iter().map(case).collect();
    if let Some(message) = report.heading.strict_failure() {
        let details = report.heading.warnings.iter().map(ToString::to_string).collect();
        let class = "--strict".into();
        let name = "(warnings)".into();
        cases.insert(0, Case { class, name, ns: 0.0, verdict: Verdict::Fail, message, details });
    }
    cases
}

pub fn render(report: &GateReport) -> String {
    let cases = cases(report);
    let heading = &report.heading;
    let [failures, errors] =
        [Verdict::Fail, Verdict::Unjudged].map(|verdict| cases.iter().filter(|case| case.verdict == verdict).count());
    let properties =
        [("title", Some(&heading.title)), ("baseline", heading.baseline.as_ref()), ("gpu", heading.gpu.as_ref())];
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="pmcdump" tests=(cases.len()) failures=(failures) errors=(errors) {
            "\n"
            testsuite name="pmcdump check" tests=(cases.len()) skipped="0" failures=(failures) errors=(errors) {
                "\n"
                properties {
                    @for (name, value) in properties {
                        @if let Some(value) = value { property name=(name) value=(printable(value)) {} }
                    }
                }
                "\n"
                @for case in &cases {
                    @let details = case.details.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
                    testcase name=(case.name) classname=(case.class) time=(format!("{:.3}", case.ns / 1e9)) {
                        @match case.verdict {
                            Verdict::Fail => failure message=(printable(&case.message)) { (details) },
                            Verdict::Unjudged => error message=(printable(&case.message)) { (details) },
                            Verdict::Pass => system-out { (details) },
                        }
                    }
                    "\n"
                }
            }
        }
        "\n"
    };
    printable_lines(&document.into_string())
}
