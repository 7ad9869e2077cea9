//! The GPU description and its repair.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const HEADER: &str = "gpu_model,gpu_arch,chip_id,compute_partition,cu_per_gpu,num_xcd,total_l2_chan";
const BROKEN: &str = "MI300,gfx942,29861,SPX,304,1,16";

fn with_sysinfo(text: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("w/pmc_perf.csv", "Kernel_Name,GRBM_GUI_ACTIVE\nk,800\n");
    sandbox.write("w/sysinfo.csv", text);
    sandbox
}

fn gpu(sandbox: &Sandbox, arguments: &str) -> (Value, String) {
    let run = sandbox.ok(&format!("pmcdump info --json {arguments}"));
    (serde_json::from_str::<Value>(&run.stdout).unwrap()["gpu"].take(), run.stderr)
}

#[test]
fn an_impossible_description_is_repaired_where_the_chip_is_known() {
    let mut warnings = String::new();
    for (row, options, expected) in [
        (BROKEN, "", [8, 128]),
        ("MI300,gfx942,0x74b4,tpx,76,1,16", "", [2, 32]),
        (BROKEN, "--keep-sysinfo", [1, 16]),
        (BROKEN, "--specs-correction num_xcd:8,L2Banks:128", [8, 128]),
        (BROKEN, "--specs-correction num_xcd:8", [8, 128]),
        (BROKEN, "--specs-correction num_xcd:2", [2, 0]),
        ("MI300,gfx942,MI308X,SPX,80,1,16", "", [4, 64]),
        ("MI300,gfx942,MI308X,NA,80,1,16", "", [0, 0]),
        ("MI300,gfx942,MI300A_A1,,228,1,16", "", [6, 96]),
        ("MI300,gfx942,29861,CPX,38,1,16", "", [1, 16]),
        ("MI300,gfx942,29861,NA,304,1,16", "", [8, 128]),
        ("MI399,gfx942,4660,SPX,300,1,16", "", [0, 0]),
        ("MI200,gfx90a:xnack-,4660,NA,104,,32", "", [1, 32]),
    ] {
        let (gpu, stderr) = gpu(&with_sysinfo(&format!("{HEADER}\n{row}\n")), &format!("w {options}"));
        // 0 stands for a missing field.
        assert_eq!(
            ["num_xcd", "total_l2_chan"].map(|field| gpu["fields"][field].as_u64().unwrap_or(0)),
            expected,
            "{row} {options}"
        );
        warnings += &format!("{row} {options}\n{stderr}");
    }
    assert_snapshot!(warnings);
}

#[test]
fn the_repair_reaches_the_metrics_and_fails_a_strict_run() {
    let sandbox = with_sysinfo(&format!("{HEADER}\n{BROKEN}\n"));
    let dump = "pmcdump -q -p w --name x -b 'Kernel Cycles' --strict";
    assert_snapshot!(sandbox.show(1, dump));
    assert_eq!(sandbox.columns("x_metrics.csv", &["Avg"]), ["100"]);
    sandbox.ok(&format!("{dump} --keep-sysinfo"));
    assert_eq!(sandbox.columns("x_metrics.csv", &["Avg"]), ["800"]);
}

#[test]
fn missing_fields_stay_missing_and_absent_ones_get_defaults() {
    let sandbox = with_sysinfo(
        "gpu_arch,memory_partition,max_sclk,max_mclk,num_xcd,l2_banks,total_l2_chan\ngfx950,NPS4,0,N/A,,16,128\n",
    );
    let expected = json!({
        "gpu_arch": "gfx950", "memory_partition": "NPS4", "total_l2_chan": 128,
        "num_hbm_channels": 32, "lds_banks_per_cu": 32, "pipes_per_gpu": 4,
    });
    assert_eq!(gpu(&sandbox, "w").0["fields"], expected);
}

#[test]
fn agent_info_describes_the_gpu_that_ran() {
    let sandbox = Sandbox::empty();
    let agents = "Logical_Node_Id,Agent_Type,Name,Device_Id,Cu_Count,Num_Shader_Banks,Num_Xcc\n\
                  0,CPU,cpu,0,0,0,0\n1,GPU,gfx90a,29711,104,8,1\n2,GPU,gfx942,29861,304,32,8\n";
    sandbox.write("w/7_agent_info.csv", agents);
    for (agent, expected) in
        [("1", ("MI210", 32, 56)), ("Agent 2", ("MI325X", 128, 160)), ("GPU 1", ("MI325X", 128, 160))]
    {
        sandbox.write("w/7_counter_collection.csv", format!("Kernel_Name,Agent_Id,A\nk,{agent},1\n"));
        let (gpu, _) = gpu(&sandbox, "w");
        assert_eq!(
            json!([gpu["model"], gpu["fields"]["total_l2_chan"], gpu["fields"]["sqc_per_gpu"]]),
            json!(expected)
        );
    }
    sandbox.write("w/8_agent_info.csv", agents);
    let shown = ["1", "5"].map(|agent| {
        sandbox.write("w/8_counter_collection.csv", format!("Kernel_Name,Agent_Id,B\nk,{agent},1\n"));
        sandbox.expect(2, "pmcdump -p w").stderr
    });
    assert_snapshot!(shown.concat());
}

#[test]
fn faults_of_the_description_matter_only_to_metrics() {
    let texts = [
        "gpu_arch,cu_per_gpu\ngfx942,many\n",
        "gpu_arch,cu_per_gpu\ngfx9",
        "gpu_arch\n",
        "",
        "cu_per_gpu\n4\n",
        "gpu_arch\ngfx1100\n",
    ];
    let mut shown = String::new();
    for text in texts {
        let sandbox = with_sysinfo(text);
        shown += &sandbox.expect(2, "pmcdump -p w --dump-values metric").stderr;
        sandbox.ok("pmcdump -p w --dump-values counter --strict --config-dir nowhere");
    }
    let sandbox = with_sysinfo("gpu_arch,cu_per_gpu\ngfx90a,104\ngfx90a,110\n");
    for correction in ["num_xdc:8", "max_sclk:2GHz", "num_xcd=8"] {
        shown += &sandbox.expect(2, &format!("pmcdump -p w --specs-correction {correction}")).stderr;
    }
    assert_snapshot!(shown);
    sandbox
        .ok("rm w/sysinfo.csv; pmcdump -p w --name x -b 'Kernel Cycles' --specs-correction gpu_arch:gfx942,num_xcd:4");
    assert_eq!(sandbox.columns("x_metrics.csv", &["Avg"]), ["200"]);
}

#[test]
fn a_known_chip_has_its_published_clocks_with_the_builtin_metrics() {
    let sandbox = Sandbox::new();
    sandbox.write_launches("w/100_counter_collection.csv", "Kernel_Name,Agent_Id,TCC_HIT_sum", [(1000, "k,2,1")]);
    sandbox.ok("cp fixtures/kernel-trace/100_agent_info.csv w && pmcdump -p w --name x -b 'L2-Fabric Read BW'");
    // 128 channels move 32 bytes each at 1,500 MHz.
    assert_eq!(sandbox.columns("x_metrics.csv", &["Peak"]), ["6144"]);
    sandbox.write("rules.yaml", "rules: [{formula: $max_mclk, min: 1500, max: 1500}]");
    sandbox.ok("pmcdump check w --rules rules.yaml");
}

#[test]
fn a_gpu_without_metrics_has_all_that_needs_only_times_and_counters() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/mi325x w");
    sandbox.write("w/sysinfo.csv", "gpu_arch,cu_per_gpu\ngfx1201,64\n");
    sandbox.write("time.yaml", "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    sandbox.write("waves.yaml", "rules: [{formula: SQ_WAVES / $cu_per_gpu, max_rise: 1%}]");
    insta::assert_snapshot!(sandbox.show_all(
        0,
        &[
            "pmcdump diff w w",
            "pmcdump plan w --rules time.yaml -o plan",
            "pmcdump list w --rules waves.yaml --counters",
            "pmcdump check w --baseline w --rules waves.yaml --html page.html > /dev/null",
            "pmcdump report w > /dev/null",
        ]
    ));
}

#[test]
fn json_gives_the_kind_of_each_warning() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(0, "pmcdump diff fixtures/mi325x fixtures/layouts/rocprof-v1 --gpu MI100");
    assert_eq!(report["warning_kinds"], serde_json::json!(["gpus_differ", "less_work", "other_gpu"]));
    assert!(report["warnings"][2].as_str().unwrap().starts_with("old: --gpu MI100 is not used"));
}
