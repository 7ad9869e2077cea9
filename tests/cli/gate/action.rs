//! The script of the composite GitHub action.

use crate::sandbox::{PROJECT, Run, Sandbox};

fn action(sandbox: &Sandbox, code: i32, inputs: &str) -> Run {
    let files =
        "GITHUB_OUTPUT=outputs GITHUB_STEP_SUMMARY=summary.md INPUT_OUTPUT_DIR='my out' INPUT_CONFIG_DIR=builtin";
    sandbox.expect(code, &format!("{files} {inputs} bash '{PROJECT}/.github/actions/pmcdump/run.sh'"))
}

#[test]
fn verifies_then_dumps() {
    let sandbox = Sandbox::new();
    sandbox.ok("mv fixtures/mi325x '$(touch hacked) `x` *'");
    let inputs = format!("INPUT_WORKLOAD='$(touch hacked) `x` *' INPUT_HASH_FILE='{PROJECT}/config_hashes.json'");
    let run = action(
        &sandbox,
        0,
        &format!("{inputs} INPUT_NAME=run INPUT_GROUP_BY=kernel INPUT_DUMP_ARGS=$'--block\\nL2 Cache Hit Rate\\n'"),
    );
    assert!(run.stdout.starts_with("ok: 8 files"));
    assert_eq!(
        sandbox.ok("ls 'my out'").stdout,
        "report.html\nrun_counters.csv\nrun_kernel_info.csv\nrun_manifest.json\nrun_metrics.csv\n"
    );
    assert_eq!(sandbox.columns("my out/run_metrics.csv", &["Dispatches"]), ["1", "8", "8", "8"]);
    assert!(!sandbox.path("hacked").exists());
}

#[test]
fn stops_at_drifted_configs_or_a_missing_input() {
    let sandbox = Sandbox::new();
    action(
        &sandbox,
        1,
        &format!(
            "INPUT_WORKLOAD=fixtures/mi325x INPUT_CONFIG_DIR=fixtures/configs INPUT_HASH_FILE='{PROJECT}/config_hashes.json'"
        ),
    );
    action(&sandbox, 2, "INPUT_WORKLOAD=");
    action(&sandbox, 2, "INPUT_WORKLOAD=fixtures/mi325x INPUT_BASELINE=fixtures/stored/baseline-v2.json");
    assert!(!sandbox.path("my out").exists());
}

#[test]
fn passes_on_the_verdict_of_the_gate() {
    for (workload, code, verdict) in
        [("mi325x", 0, "pass"), ("mi325x-regressed", 1, "fail"), ("layouts/joined", 3, "unjudged")]
    {
        let sandbox = Sandbox::new();
        action(
            &sandbox,
            code,
            &format!(
                "INPUT_WORKLOAD=fixtures/{workload} INPUT_RULES=fixtures/rules.yaml INPUT_BASELINE=fixtures/mi325x"
            ),
        );
        assert_eq!(sandbox.read("outputs"), format!("verdict={verdict}\n"));
        assert!(sandbox.read("summary.md").contains("pmcdump checked"));
        assert!(sandbox.read("my out/junit.xml").contains("<testcase"));
        assert!(sandbox.read("summary.md").contains("\n### pmcdump diff: "));
        assert_eq!(sandbox.ok("cd 'my out'; ls *.html").stdout, "check.html\ndiff.html\nreport.html\n");
    }
}

#[test]
fn only_a_baseline_workload_gets_a_diff() {
    let sandbox = Sandbox::new();
    action(&sandbox, 0, "INPUT_WORKLOAD=fixtures/mi325x-regressed INPUT_BASELINE=fixtures/mi325x");
    assert!(sandbox.read("summary.md").starts_with("### pmcdump diff"));

    sandbox.ok("rm -r summary.md 'my out'; pmcdump baseline fixtures/mi325x --rules fixtures/rules.yaml -o stored");
    let run =
        action(&sandbox, 0, "INPUT_WORKLOAD=fixtures/mi325x INPUT_RULES=fixtures/rules.yaml INPUT_BASELINE=stored");
    assert!(!run.stderr.contains("warning") && !sandbox.path("my out/diff.html").exists());
}

#[test]
fn a_page_that_cannot_be_written_leaves_the_verdict() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir -p 'my out/report.html'");
    let inputs = "INPUT_WORKLOAD=fixtures/mi325x INPUT_RULES=fixtures/rules.yaml INPUT_BASELINE=fixtures/mi325x";
    assert!(action(&sandbox, 0, inputs).stderr.ends_with("warning: pmcdump report exited with 2\n"));
}
