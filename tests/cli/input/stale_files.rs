//! Every file with dispatches is read, is a copy of one that is read, or keeps `check` from passing.

use insta::assert_snapshot;

use crate::input::jobs::{Process, RULES};
use crate::sandbox::Sandbox;

const OLD: Process = Process { pid: 100, start: 5_000_000_000_000, dispatches: 4, counter: Some("A") };
const NEW: Process = Process { pid: 200, start: 5_010_000_000_000, ..OLD };
const CHECK: &str = "pmcdump check w --rules rules.yaml";

fn workload(files: &[(&str, Process)]) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("rules.yaml", RULES);
    files.iter().for_each(|(name, process)| process.write(&sandbox, &format!("w/{name}")));
    sandbox
}

#[test]
fn an_old_file_never_stands_in_for_a_new_one() {
    let mut shown = String::new();
    for (old, new) in [
        ("app_counter_collection.csv", "app_results.db"),
        ("app_counter_collection.csv", "app_kernel_trace.csv"),
        ("app_counter_collection.csv", "app_counter_collection.csv.gz"),
        ("100_counter_collection.csv", "200_kernel_trace.csv"),
        ("app_results.db", "app_kernel_trace.csv"),
        ("100_kernel_trace.csv", "host/200_kernel_trace.csv"),
        ("pmc_perf.csv", "200_results.db"),
        ("run.csv", "200_kernel_trace.csv"),
        ("100_counter_collection.csv", "pmc_1/200_counter_collection.csv"),
        ("results_100.csv", "results_pmc_perf_0.csv"),
    ] {
        shown += &workload(&[(old, OLD), (new, NEW)]).expect(3, CHECK).stderr;
    }
    assert_snapshot!(shown);
}

#[test]
fn true_copies_are_quiet_and_count_once() {
    for files in [
        &["100_counter_collection.csv", "100_kernel_trace.csv", "100_results.db", "100_counter_collection.csv.gz"][..],
        &["100_kernel_trace.csv", "100_results.db", "converted/out_kernel_trace.csv"],
        &["results_pmc_perf_0.csv", "pmc_perf_0.db"],
    ] {
        let sandbox = workload(&files.iter().map(|name| (*name, OLD)).collect::<Vec<_>>());
        sandbox.ok(&format!("{CHECK} --strict && pmcdump -p w --name x --dump-values counter --strict"));
        assert_eq!(sandbox.columns("x_counters.csv", &["A"]), ["1001", "1002", "1003", "1004"], "{files:?}");
    }
    for copy in ["torch_trace_pmc_perf_0_counter_collection.csv", "ml_api_trace_pmc_perf_0_counter_collection.csv"] {
        let report = workload(&[("results_pmc_perf_0.csv", OLD), (copy, OLD)]).json(0, "pmcdump info w --strict");
        assert_eq!(report["files"], serde_json::json!(["results_pmc_perf_0.csv"]));
    }
}

#[test]
fn a_trace_may_have_more_than_the_counters_but_a_database_may_not() {
    let longer = Process { dispatches: 7, ..OLD };
    let filtered = workload(&[("100_counter_collection.csv", OLD), ("100_kernel_trace.csv", longer)]);
    assert_snapshot!(filtered.ok(CHECK).stderr);
    workload(&[("100_counter_collection.csv", OLD), ("100_results.db", longer)]).expect(3, CHECK);
}

#[test]
fn no_output_replaces_a_profile_wherever_it_is() {
    let sandbox = workload(&[("100_counter_collection.csv", OLD), ("100_results.db", OLD), ("../elsewhere.csv", NEW)]);
    sandbox.ok("cp -r w before && cp elsewhere.csv kept.csv");
    let outputs = ["--junit w/100_results.db", "--markdown elsewhere.csv"];
    assert_snapshot!(sandbox.show_all(2, &outputs.map(|output| format!("{CHECK} {output}"))));
    sandbox.ok("diff -r w before && cmp elsewhere.csv kept.csv");
}

#[test]
fn other_formats_are_called_by_their_name() {
    let sandbox = workload(&[("100_kernel_trace.csv", OLD)]);
    let json = |start: u64| {
        format!(
            r#"{{"rocprofiler-sdk-tool":[{{"metadata":{{"init_time":{},"fini_time":{}}}}}]}}"#,
            start - 9,
            start + 1_000_000_000
        )
    };
    sandbox.write("json/100_results.json", json(OLD.start));
    sandbox.write("perfetto/100_results.pftrace", b"\x0a\x08binary");
    let rpd = rusqlite::Connection::open(sandbox.path("trace.rpd")).unwrap();
    rpd.execute_batch("CREATE TABLE rocpd_metadata (tag); CREATE TABLE rocpd_op (id); CREATE TABLE rocpd_api (id)")
        .unwrap();
    let commands = ["info json", "info perfetto/*", "info trace.rpd", "check w --rules rules.yaml --baseline json/*"];
    assert_snapshot!(sandbox.show_all(2, &commands.map(|command| format!("pmcdump {command}"))));

    sandbox.ok(&format!("cp json/* perfetto/* w && {CHECK} --strict"));
    sandbox.expect(3, &format!("cp perfetto/* w/200_results.pftrace && {CHECK}"));
    sandbox.write("w/100_results.json", json(NEW.start));
    sandbox.expect(3, &format!("rm w/200* && {CHECK}"));
}
