//! The script of the composite GitHub action.

use insta::assert_snapshot;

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
    assert_eq!(sandbox.read("outputs"), "verdict=\n");
}

#[test]
fn every_error_is_reported_and_removes_the_reports_of_an_earlier_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.yaml", "rules: [{formula: X, mx: 1}]");
    sandbox.ok(&format!("cp -r '{PROJECT}/src/analysis_configs' configs; cp '{PROJECT}/config_hashes.json' ."));
    sandbox.ok("echo '# a change' >> configs/gfx908/1200_lds.yaml");
    let good = "INPUT_WORKLOAD=fixtures/mi325x INPUT_BASELINE=fixtures/mi325x";
    let mut summaries = String::new();
    for (code, input) in [
        (2, "INPUT_WORKLOAD="),
        (2, "INPUT_WORKLOAD=nowhere INPUT_TITLE=$'<b>mine\\r# two\\n# three'"),
        (2, "INPUT_RULES=bad.yaml"),
        (2, "INPUT_BASELINE=nowhere"),
        (1, "INPUT_CONFIG_DIR=configs INPUT_HASH_FILE=config_hashes.json GITHUB_ACTIONS=true"),
        (2, "RUNNER_TEMP=temp INPUT_RELEASES=no-such-scheme://mirror"),
    ] {
        action(&sandbox, 0, good);
        sandbox.ok("test -f 'my out/junit.xml' && rm outputs summary.md");
        action(&sandbox, code, &format!("{good} {input}"));
        assert_eq!(sandbox.read("outputs"), "verdict=error\n");
        assert_eq!(sandbox.ok("ls 'my out' | grep -v ^fixtures_").stdout, "summary.md\n");
        assert_eq!(sandbox.read("my out/summary.md"), sandbox.read("summary.md"));
        summaries += &sandbox.read("summary.md");
    }
    assert_snapshot!(regex::Regex::new("[0-9a-f]{32}").unwrap().replace_all(&summaries, "MD5"));
}

#[test]
fn the_default_rules_judge_repeats_under_a_title() {
    let sandbox = Sandbox::new();
    let baselines = "INPUT_TITLE='my job' INPUT_BASELINE=$'fixtures/mi325x\\nfixtures/mi325x\\n'";
    action(&sandbox, 1, &format!("{baselines} INPUT_WORKLOAD=fixtures/mi325x-regressed"));
    assert!(sandbox.read("my out/summary.md").starts_with("### ❌ FAIL my job: gemm is 14% slower"));
    action(&sandbox, 0, &format!("{baselines} INPUT_WORKLOAD=$'fixtures/mi325x-regressed\\nfixtures/mi325x\\n'"));
    assert!(sandbox.read("my out/summary.md").starts_with("### ✅ PASS my job"));
    assert_eq!(sandbox.read("outputs"), "verdict=fail\nverdict=pass\n");
}

#[test]
fn arguments_for_the_gate_reach_only_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/kernel-trace less && sed -i /softmax/d less/*kernel_trace.csv");
    let inputs = "INPUT_WORKLOAD=less INPUT_BASELINE=fixtures/kernel-trace";
    action(&sandbox, 3, inputs);
    action(&sandbox, 0, &format!("{inputs} INPUT_CHECK_ARGS=--allow-less-work"));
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
    sandbox.ok("cp fixtures/torch/*.json trace.json");
    action(&sandbox, 0, "INPUT_WORKLOAD=trace.json INPUT_BASELINE=trace.json");
    assert!(sandbox.path("my out/diff.html").exists());

    sandbox.ok("pmcdump baseline fixtures/mi325x --rules fixtures/rules.yaml -o stored");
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

#[test]
fn a_dump_that_fails_does_not_prevent_the_verdict() {
    let sandbox = Sandbox::new();
    let inputs = "INPUT_BASELINE=fixtures/mi325x INPUT_GROUP_BY=operator";
    action(&sandbox, 0, &format!("{inputs} INPUT_WORKLOAD=fixtures/mi325x"));
    action(&sandbox, 1, &format!("{inputs} INPUT_WORKLOAD=fixtures/mi325x-regressed"));
    action(&sandbox, 2, "INPUT_GROUP_BY=operator INPUT_WORKLOAD=fixtures/mi325x");
    assert_eq!(sandbox.read("outputs"), "verdict=pass\nverdict=fail\nverdict=error\n");
    assert_eq!(sandbox.read("summary.md").matches("The dump failed:").count(), 2);
    assert_eq!(sandbox.read("summary.md").matches("    error: the workload has no operators").count(), 3);
}
