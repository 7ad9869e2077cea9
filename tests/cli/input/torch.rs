//! Traces of torch.profiler. A step of the fixture has kernels of 400, 100, 50, 600, 200 and 30 µs, 20 µs apart.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::Sandbox;

const TRACE: &str = "fixtures/torch/trace.json";
const TIME: &str = "formula: End_Timestamp - Start_Timestamp";

#[test]
fn a_dispatch_has_exact_times_and_its_labels() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("gzip -c {TRACE} > any.name && pmcdump -p any.name -o out --name x --strict"));
    let columns = ["Start_Timestamp", "End_Timestamp", "Grid_Size", "Operator", "Range", "Step"];
    let rows = sandbox.columns("out/x_counters.csv", &columns);
    assert_eq!(rows[0], "1789999999999910123|1789999999999980123||||");
    assert_eq!(rows[1], "1790000000000020123|1790000000000420123|2048|aten::mm|forward > attention|1");
    assert_eq!(rows[3], "1790000000000560123|1790000000000610123|2048|aten::gelu|forward|1");
    // The backward pass has its own thread.
    assert_eq!(rows[10], "1790000000002130123|1790000000002730123|2048|aten::mm||2");
    assert_snapshot!(sandbox.show(0, "pmcdump info fixtures/torch"));
}

#[test]
fn a_graph_has_no_grid() {
    let sandbox = Sandbox::new();
    sandbox.edit(TRACE, "hipLaunchKernel", "hipGraphLaunch");
    sandbox.ok("pmcdump -p fixtures/torch -o out --name x");
    assert_eq!(sandbox.columns("out/x_counters.csv", &["Grid_Size"])[1..4], ["2048", "", "2048"]);
}

#[test]
fn dumps_by_operator_and_range() {
    let sandbox = Sandbox::new();
    let dump = |by| {
        format!(
            "pmcdump -q -p fixtures/torch -o out --name x -b 'Kernel Time' --group-by {by} && cat out/x_metrics.csv"
        )
    };
    let refused = sandbox.show(2, "pmcdump -q -p fixtures/mi325x -o out --group-by operator");
    assert_snapshot!(sandbox.show_all(0, &[dump("operator"), dump("range")]) + &refused);
}

#[test]
fn ranks_are_ordered_by_their_number() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        r#"mkdir job && sed 's/"rank": 0/"rank": 10/; s/4100/7/g' {TRACE} > job/a.json &&
           sed 's/"rank": 0/"rank": 2/; s/4100/9/g' {TRACE} > job/b.json && gzip -k job/b.json &&
           pmcdump -p job -o out --name x --strict"#
    ));
    let mut pids = sandbox.columns("out/x_counters.csv", &["PID"]);
    assert_eq!(pids.len(), 62);
    pids.dedup();
    assert_eq!(pids, ["9", "7"]);
    let repeated = format!("sed 's/\"rank\": 0/\"rank\": 2/' {TRACE} > job/c.json; pmcdump check job --baseline job");
    assert_snapshot!(sandbox.show(3, &repeated));
}

#[test]
fn the_gpu_comes_from_the_device_properties() {
    let gpu = |edit: &str| {
        let run = Sandbox::new().ok(&format!("sed -i '1{{{edit}}}' {TRACE} && pmcdump info fixtures/torch"));
        run.stdout.lines().find(|line| line.starts_with("GPU  ")).unwrap().to_owned()
    };
    let nvidia = r#"s/AMD Instinct MI325X/NVIDIA H100/; s/Minor": 4/Minor": 0/; s/Size": 64/Size": 32/; s/304/132/"#;
    assert_snapshot!(["s/MI325X/MI300X VF/", "s/AMD Instinct MI325X//", nvidia].map(gpu).join("\n"));
}

#[test]
fn rules_follow_operators_ranges_and_steps() {
    let sandbox = Sandbox::new();
    let rules = format!(
        "rules:\n- {{operator: 'aten::', {TIME}, max_rise: 5%}}\n- {{range: attention, {TIME}, max_rise: 5%}}\n\
         - {{time: step, max_rise: 10%}}\n"
    );
    sandbox.write("rules.yaml", rules);
    sandbox.ok("pmcdump baseline fixtures/torch --rules rules.yaml -o stored.json");
    let check =
        |old| sandbox.json(1, &format!("pmcdump check fixtures/torch-regressed --rules rules.yaml --baseline {old}"));
    let report = check("fixtures/torch");
    let failed = report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "fail");
    let failed: Vec<_> =
        failed.map(|line| json!([line["scope"], line["operator"], line["range"], line["change"]])).collect();
    // The GEMM takes 150 µs more in each of five steps, and the GPU waits for 300 µs more.
    let expected = [
        json!(["operator", "aten::mm", null, 750e3]),
        json!(["range", null, "forward > attention", 750e3]),
        json!(["step", null, null, 450e3]),
    ];
    assert_eq!(failed, expected);
    assert_eq!(check("stored.json")["results"], report["results"]);
    assert_snapshot!(
        sandbox.show(3, "pmcdump check fixtures/kernel-trace --rules rules.yaml --baseline fixtures/kernel-trace")
    );
}

#[test]
fn an_idle_gap_alone_fails_the_default_rules() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("sed -E '/ProfilerStep#/s/\"dur\": 1500.000/\"dur\": 1950.000/' {TRACE} > slow.json"));
    assert_snapshot!(sandbox.show(1, "pmcdump check slow.json --baseline fixtures/torch"));
}

#[test]
fn diff_splits_the_step() {
    let sandbox = Sandbox::new();
    let step = &sandbox.json(0, "pmcdump diff fixtures/torch fixtures/torch-regressed")["step"];
    let parts = ["time", "computing", "exposed_communication", "idle"];
    let times = parts.map(|part| ["old_ns", "new_ns"].map(|side| step[part][side].as_f64().unwrap() / 1e3));
    assert_eq!(times, [[1500.0, 1950.0], [1180.0, 1330.0], [200.0, 200.0], [100.0, 400.0]]);
    let commands = ["pmcdump diff fixtures/torch fixtures/torch-regressed", "pmcdump report fixtures/torch"];
    assert_snapshot!(sandbox.show_all(0, &commands));
}

#[test]
fn kernels_from_before_the_trace_are_not_compared() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("sed '/launched_before/s/70.000/9000.000/' {TRACE} > longer.json"));
    sandbox.ok(
        "pmcdump check longer.json --baseline fixtures/torch && pmcdump check fixtures/torch --baseline longer.json",
    );
    assert_eq!(sandbox.json(0, "pmcdump diff fixtures/torch longer.json")["total"]["change_percent"], 0.0);
}

#[test]
fn bad_traces_get_errors_that_never_quote_them() {
    let sandbox = Sandbox::new();
    sandbox.edit(TRACE, r#""note""#, r#""metadata": {"env": {"TOKEN": "secret"}}, "note""#);
    let damages = [
        "head -c 3000",
        "gzip | head -c 900",
        r#"sed 's/"secret"/"secret" secret/'"#,
        r#"sed '/softmax_rows/s/"stream": 0/"stream": "secret"/'"#,
        r#"grep -v '"cat": "kernel"'"#,
        r#"echo '{"token": "secret"}'"#,
    ];
    let mut shown = String::new();
    for damage in damages {
        sandbox.ok(&format!("cat {TRACE} | {damage} > bad.json"));
        shown += &sandbox.show(2, "pmcdump -p bad.json -o out");
    }
    assert!(!shown.contains("secret"));
    assert_snapshot!(shown);
    sandbox.ok(
        "t=fixtures/torch; { pmcdump -p $t -o out --manifest && pmcdump baseline $t -o out/b.json && pmcdump info $t --json &&
         pmcdump check $t --baseline $t --json --html out/r.html; } > log 2>&1 && ! grep -r secret out log",
    );
}
