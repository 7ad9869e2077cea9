//! Traces of torch.profiler. A step of the fixture has kernels of 400, 100, 50, 600, 200 and 30 µs, 20 µs apart.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::Sandbox;

const TRACE: &str = "fixtures/torch/trace.json";
const TIME: &str = "formula: End_Timestamp - Start_Timestamp";

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// Some columns of the fixture's dump after a `sed` script, and what the dump said.
fn dump_after(edit: &str, columns: &[&str]) -> (Vec<String>, String) {
    let sandbox = Sandbox::new();
    let said = sandbox.ok(&format!("sed -E '{edit}' {TRACE} > t.json && pmcdump -q -p t.json -o out")).stderr;
    (sandbox.columns("out/t_counters.csv", columns), said)
}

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
        json!(["step", null, null, 450e3]),
        json!(["operator", "aten::mm", null, 750e3]),
        json!(["range", null, "forward > attention", 750e3]),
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
    sandbox.ok("sed '/MT192x256/{s/MT192/MT256/; s/\"dur\": 550/\"dur\": 400/}' fixtures/torch-regressed/trace.json > slow.json");
    assert_snapshot!(sandbox.show(1, "pmcdump check slow.json --baseline fixtures/torch"));
}

#[test]
fn diff_splits_the_step() {
    let sandbox = Sandbox::new();
    let step = &sandbox.json(0, "pmcdump diff fixtures/torch fixtures/torch-regressed")["step"];
    let parts = ["time", "computing", "exposed_communication", "idle"];
    let times = parts.map(|part| ["old_ns", "new_ns"].map(|side| step[part][side].as_f64().unwrap() / 1e3));
    assert_eq!(times, [[1500.0, 1950.0], [1180.0, 1330.0], [200.0, 200.0], [120.0, 420.0]]);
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

#[test]
fn zstd_is_read_in_any_number_of_frames_and_checked() {
    let sandbox = Sandbox::new();
    let text = sandbox.read(TRACE);
    let mut packed = [zstd(&text.as_bytes()[..999]), zstd(&text.as_bytes()[999..])].concat();
    sandbox.write("job/x.json.zst", &packed);
    sandbox.ok(&format!("pmcdump -p job/x.json.zst -o a && pmcdump -p {TRACE} -o b --name x && diff -r a b"));
    sandbox.ok("pmcdump check job --baseline fixtures/torch");
    *packed.last_mut().unwrap() ^= 1;
    sandbox.write("job/x.json.zst", &packed);
    assert_snapshot!(sandbox.show(2, "pmcdump info job"));
}

#[test]
fn a_raw_control_character_is_text() {
    let (rows, said) = dump_after(r"s/aten::dispatch/a\x02\x1fb\nc/; s/aten::gelu/ge\x07lu/", &["Operator"]);
    assert_eq!((rows.len(), rows[3].as_str(), said.as_str()), (31, "ge\x07lu", ""));
}

#[test]
fn impossible_sizes_and_durations_are_mended_or_missing() {
    let sizes = ["Grid_Size", "Workgroup_Size"];
    let (rows, swapped) = dump_after(r#"s/"grid": .*\]/"grid": [256, 1, 1], "block": [2048, 1, 1]/"#, &sizes);
    assert!(rows.iter().all(|row| row == "2048|256"), "{rows:?}");
    let (rows, blanked) = dump_after(r#"/softmax_rows/s/"block": \[256/"block": [1025/"#, &sizes);
    assert_eq!(rows[1..4], ["2048|256", "|", "2048|256"]);
    let mut shown = swapped + &blanked;
    for duration in ["6e15", "1e300", "86400000001"] {
        let (rows, said) = dump_after(&format!(r#"0,/"dur": 400.000/s//"dur": {duration}/"#), &["End_Timestamp"]);
        assert_eq!(rows.iter().position(String::is_empty), Some(1));
        shown += &said;
    }
    assert_snapshot!(shown);
}

#[test]
fn older_traces_have_the_sizes_on_the_call() {
    let edit = r#"s/, "grid": .*\]//; /cuda_runtime/s/"args": \{/&"grid": [512, 1, 1], "block": [64, 2, 1], /"#;
    assert_eq!(dump_after(edit, &["Grid_Size", "Workgroup_Size"]).0[..3], ["|", "512|128", "65536|128"]);
}

#[test]
fn a_correlation_id_of_0_links_nothing_and_its_kernel_is_judged() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(r#"sed -i -E 's/"correlation": (1|101|102)\b/"correlation": 0/' {TRACE}"#));
    sandbox.ok("pmcdump -p fixtures/torch -o out --name x");
    assert_eq!(sandbox.columns("out/x_counters.csv", &["Operator"])[..4], ["", "", "", "aten::gelu"]);
    sandbox.ok(&format!("sed '/launched_before/s/70.000/9000.000/' {TRACE} > longer.json"));
    sandbox.expect(1, "pmcdump check longer.json --baseline fixtures/torch");
}

#[test]
fn a_merged_trace_keeps_its_ranks_apart_and_is_a_copy_beside_them() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        r#"mkdir job; cp {TRACE} 0.json; sed 's/"rank": 0/"rank": 1/; s/4100/4200/g; s/aten::/other::/; s/"ts": 17/"ts": 16/' 0.json > 1.json
           events() {{ sed -E "1d; /Record Window/,\$d; s/\"pid\": ([0-9]+)/\"pid\": \"[TP0$1] \1\"/" $1.json; }}
           {{ head -1 0.json; events 1; events 0; tail -2 0.json; }} > job/merged.json
           pmcdump -p job -o merged --name x --strict; mv 0.json 1.json job; pmcdump -p job -o beside --name x --strict
           rm job/merged.json; pmcdump -p job -o sources --name x; diff -r sources merged && diff -r sources beside"#
    ));
    let rows = sandbox.columns("merged/x_counters.csv", &["Rank", "PID", "Operator"]);
    assert_eq!((rows.len(), rows[1].as_str(), rows[32].as_str()), (62, "0|4100|aten::mm", "1|4200|other::mm"));
}

#[test]
fn other_profiles_and_gpus_get_advice_that_fits() {
    let sandbox = Sandbox::new();
    sandbox.write("jax/plugins/profile/1/node.xplane.pb", b"\x0a\x04data");
    sandbox.write("long.json", sandbox.read(TRACE).replacen("softmax_rows", &"k".repeat(20 << 20), 1));
    sandbox.ok(&format!(r#"sed '1s/AMD Instinct MI325X/H100/; 1s/Size": 64/Size": 32/' {TRACE} > h100.json"#));
    sandbox
        .ok(&format!(r#"sed '1s/deviceProperties/other/; s/"hip[A-Za-z]*"/"cudaLaunchKernel"/' {TRACE} > old.json"#));
    let dumps = sandbox.show_all(0, &["pmcdump -q -p h100.json", "pmcdump -q -p old.json"]);
    assert_snapshot!(sandbox.show_all(2, &["pmcdump info jax", "pmcdump info long.json"]) + &dumps);
}
