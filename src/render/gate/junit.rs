//! JUnit XML: a test case per line. An unjudged one is an error.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::gate::result::Verdict;
use crate::render::gate::report::GateReport;
use crate::util::collections::HashMap;
use crate::util::escape::{printable, printable_lines};

pub fn render(report: &GateReport) -> String {
    let mut suite = TestSuite::new("pmcdump check");
    let mut seen = HashMap::<(String, String), usize>::default();
    for line in &report.lines {
        let numbers =
            report.number_titles().iter().zip(report.numbers(line)).map(|(title, number)| format!("{title}: {number}"));
        let facts = [format!("Limit: {}", line.limits()), format!("Dispatches: {}", line.dispatches)];
        let kernel = line.kernel().map(|name| format!("Kernel: {}", printable(name.name())));
        let details: Vec<String> = numbers.chain(facts).chain(line.comments()).chain(kernel).collect();

        let mut status = match line.verdict() {
            Verdict::Pass => TestCaseStatus::success(),
            Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Verdict::Unjudged => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status.set_message(printable(&line.reason().unwrap_or_default())).set_description(details.join("\n"));
        // CI servers follow a test by its name, so it must be unique and the same in every run.
        let name = printable(line.scope.words());
        let repeats = seen.entry((line.title(), name.clone())).and_modify(|count| *count += 1).or_insert(1);
        let class = if *repeats == 1 { line.title() } else { format!("{} (line {})", line.title(), line.rule.line) };
        let mut case = TestCase::new(name, status);
        // The kernel's time on the GPU, which CI servers then chart from build to build.
        let nanoseconds = line.total_ns().unwrap_or(0.0);
        case.set_classname(class).set_time(std::time::Duration::from_nanos(nanoseconds as u64));
        if line.verdict() == Verdict::Pass {
            case.set_system_out(details.join("\n"));
        }
        suite.add_test_case(case);
    }
    let mut document = quick_junit::Report::new("pmcdump");
    document.add_test_suite(suite);
    printable_lines(&document.to_string().expect("writing to memory cannot fail"))
}
