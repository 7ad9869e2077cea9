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
        "run_counters.csv\nrun_kernel_info.csv\nrun_manifest.json\nrun_metrics.csv\n"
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
    action(&sandbox, 2, "INPUT_WORKLOAD=fixtures/mi325x INPUT_BASELINE=fixtures/mi325x");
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
        assert!(sandbox.read("summary.md").starts_with("### pmcdump check"));
        assert!(sandbox.read("my out/junit.xml").contains("<testcase"));
    }
}
