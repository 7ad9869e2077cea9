//! `plan`: its files, and the whole loop from rules to verdicts without a GPU.

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

/// What rocprofv3 would write of a fully measured run, if it followed `plan/pmc.json`.
fn mask(sandbox: &Sandbox, run: &str, folder: &str) {
    sandbox.ok(&format!("pmcdump -p {run} --name full --dump-values counter"));
    let plan: Value = serde_json::from_str(&sandbox.read("plan/pmc.json")).unwrap();
    let (rows, agents) = (sandbox.rows("full_counters.csv"), sandbox.read("fixtures/kernel-trace/100_agent_info.csv"));
    for (pass, job) in (1..).zip(plan["jobs"].as_array().unwrap()) {
        let admitted = regex::Regex::new(job["kernel_include_regex"].as_str().unwrap_or("")).unwrap();
        let mut text = "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Grid_Size,Workgroup_Size,Scratch_Size,\
            Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n"
            .to_owned();
        for row in rows.iter().filter(|row| admitted.is_match(&row["Kernel_Name"])) {
            let sizes = ["Grid_Size", "Workgroup_Size", "Scratch_Per_Workitem"].map(|column| row[column].as_str());
            let [start, end] = ["Start_Timestamp", "End_Timestamp"]
                .map(|column| row[column].parse::<u64>().unwrap() + pass * 3_000_000_000);
            let launch = format!(
                "{},Agent 2,{pass}00,\"{}\",{},{start},{end}",
                row["Dispatch_ID"],
                row["Kernel_Name"],
                sizes.join(",")
            );
            for name in job["pmc"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
                text += &format!("{launch},{name},{}\n", row[name]);
            }
        }
        sandbox.write(&format!("{folder}/pass_{pass}/node/{pass}00_counter_collection.csv"), text);
        sandbox.write(&format!("{folder}/pass_{pass}/node/{pass}00_agent_info.csv"), &agents);
    }
}

#[test]
fn the_planned_passes_give_the_verdicts_of_the_full_run() {
    let many = "rules:
        - {kernel: gemm|axpy, metric: Fabric Arithmetic Intensity, max_drop: 5%}
        - {kernel: ^gemm$, metric: Wavefront Occupancy, max_drop: 5%}
        - {kernel: softmax, formula: SQ_LEVEL_WAVES + SQ_LEVEL_WAVES_ACCUM, max_rise: 5%}";
    for (rules, passes) in [("fixtures/rules.yaml", 1), ("first.yaml", 1), ("many.yaml", 3)] {
        let sandbox = Sandbox::new();
        sandbox.write("many.yaml", many);
        sandbox.ok("pmcdump init fixtures/mi325x -o first.yaml");
        let said = sandbox.ok(&format!("pmcdump plan --arch gfx942 --rules {rules} -o plan")).stdout;
        assert!(said.starts_with(&format!("{passes} pass")), "{said}");
        mask(&sandbox, "fixtures/mi325x", "old");
        mask(&sandbox, "fixtures/mi325x-regressed", "new");
        let results = |new, old| {
            let report = sandbox.json(1, &format!("pmcdump check {new} --baseline {old} --rules {rules}"));
            report["results"].to_string().replace("\"pid\":100", "\"pid\":null")
        };
        assert_eq!(results("new", "old"), results("fixtures/mi325x-regressed", "fixtures/mi325x"), "{rules}");
    }
}

#[test]
fn the_plan_for_a_report_leaves_nothing_to_collect() {
    let sandbox = Sandbox::new();
    sandbox.ok("pmcdump plan fixtures/kernel-trace --report -o plan");
    mask(&sandbox, "fixtures/mi325x", "masked");
    let report = |workload| sandbox.json(0, &format!("pmcdump report {workload} --title job"));
    assert_eq!(report("masked"), report("fixtures/mi325x"));
    // It also has the causes that `diff` finds with all counters, apart from the shares of waiting.
    mask(&sandbox, "fixtures/mi325x-regressed", "slower");
    let causes = |runs| {
        sandbox.json(0, &format!("pmcdump diff {runs}"))["kernels"][0]["changes"].as_array().unwrap()[..3].to_vec()
    };
    assert_eq!(causes("masked slower"), causes("fixtures/mi325x fixtures/mi325x-regressed"));
}

#[test]
fn files_and_commands() {
    let sandbox = Sandbox::new();
    sandbox.write("defined.yaml", "rules: [{formula: 'TCC_EA0_RDREQ[37] + SQ_LEVEL_WAVES_ACCUM', max: 1}]");
    sandbox.write("times.yaml", "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    assert_snapshot!(sandbox.show_all(
        0,
        &[
            "pmcdump plan -q --arch gfx942 --rules fixtures/rules.yaml -o 'my plan' && cat 'my plan'/*",
            "pmcdump plan -q --arch gfx942 --rules defined.yaml -o plan && cat plan/*.yaml",
            "pmcdump plan -q --arch gfx908 --rules defined.yaml -o plan && grep select plan/*.yaml",
            "pmcdump plan fixtures/kernel-trace --rules times.yaml -o plan",
            "pmcdump plan -q --arch gfx950 -b 'VALU FLOPs' -o plan",
        ]
    ));
}

#[test]
fn a_rule_on_the_fabric_of_an_mi100_reads_what_was_planned() {
    let sandbox = Sandbox::empty();
    sandbox.write("rules.yaml", "rules: [{formula: TCC_EA0_RDREQ_sum, min: 7, max: 7}]");
    sandbox.write("w.csv", "Kernel_Name,TCC_EA_RDREQ_sum\nk,7\n");
    sandbox.ok("pmcdump check w.csv --rules rules.yaml");
}

#[test]
fn what_rocprofv3_would_not_take_is_refused() {
    let sandbox = Sandbox::new();
    let channels: Vec<String> = (0..900).map(|channel| format!("TCC_HIT[{channel}]")).collect();
    let refusal = |formula: &str| {
        sandbox.write("rules.yaml", format!("rules:\n- formula: {formula}\n  max: 1"));
        sandbox.expect(2, "pmcdump plan -q --arch gfx942 --rules rules.yaml -o plan").stderr
    };
    let refusals = ["VALUBusy", "TCP_TCP_LATENCY_sum", &channels.join(" + ")].map(refusal).concat();
    sandbox.ok("mv fixtures/configs/gfx942 fixtures/configs/gfx1151");
    let other = "pmcdump plan -q --arch gfx1151 --config-dir fixtures/configs/gfx1151 -b 4.2 -o plan";
    assert_snapshot!(refusals + &sandbox.show(2, other));
    assert!(!sandbox.path("plan").exists());
}

#[test]
fn a_model_stands_for_its_architecture() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("pmcdump plan --gpu MI325X -b 2 -o model && pmcdump plan --arch gfx942 -b 2 -o arch && diff -r model arch");
    assert_eq!(sandbox.ok("pmcdump list --gpu mi100").stdout, sandbox.ok("pmcdump list --arch gfx908").stdout);
}

#[test]
fn only_what_rocprofv3_has_or_is_told_of_is_planned() {
    let sandbox = Sandbox::new();
    let plan = |formula: &str, options: &str| {
        format!(
            "echo 'rules: [{{formula: {formula}, min: 0}}]' > r.yaml; pmcdump plan -q --rules r.yaml -o plan {options}"
        )
    };
    let mut shown = sandbox.show(2, &plan("SQ_LEVEL_WAVE_ACCUM", "--arch gfx942"));
    shown +=
        &sandbox.show(0, &plan("SQC_DCACHE_INFLIGHT_LEVEL_ACCUM", "--arch gfx942 && cat plan/extra_counters.yaml"));
    shown += &sandbox.show(0, &plan("TCC_EA0_RDREQ_LEVEL_sum / TCC_EA0_RDREQ_sum", "--arch gfx908"));

    let list = |counters: &[(&str, &str)]| {
        let entry = |(name, how): &(&str, &str)| {
            format!("  - {{name: {name}, definitions: [{{architectures: [gfx942], {how}}}]}}\n")
        };
        format!("rocprofiler-sdk:\n  counters:\n{}", counters.iter().map(entry).collect::<String>())
    };
    sandbox.write("rocm/share/rocprofiler-sdk/counter_defs.yaml", list(&[("SQ_WAVES", "block: SQ, event: 4")]));
    let larger = [("TCC_NEW", "block: TCC, event: 77"), ("TCC_NEW_sum", "expression: 'reduce(TCC_NEW,sum)'")];
    sandbox.write("fixtures/profile_configs/counter_defs.yaml", list(&larger));
    shown += &sandbox
        .show(0, &plan("TCC_NEW_sum", "--arch gfx942 --config-dir fixtures/configs && cat plan/extra_counters.yaml"));
    shown += &sandbox.show(2, &plan("SQ_WAVE", "--arch gfx942"));
    assert_snapshot!(shown);
}
