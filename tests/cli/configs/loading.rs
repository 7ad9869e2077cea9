//! Finding configs, deltas, the built-in set, and configs that are broken.

use std::collections::BTreeSet;

use insta::assert_snapshot;

use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn the_option_wins_then_the_variable_then_rocm() {
    let sandbox = Sandbox::with_round_numbers();
    let install = "rocm/libexec/rocprofiler-compute/rocprof_compute_soc";
    sandbox.ok(&format!("mkdir -p {install} tree/src && cp -r fixtures/configs {install}/analysis_configs"));
    sandbox.ok("cp -r fixtures/configs tree/src/analysis_configs && cp -r fixtures/configs/gfx942 panels && cp -r panels tree/gfx115x");
    assert_snapshot!(sandbox.show_all(
        0,
        &[
            "ROCM_PATH=rocm PMCDUMP_CONFIG_DIR=rocm pmcdump list w --config-dir fixtures/configs > /dev/null",
            "ROCM_PATH=rocm PMCDUMP_CONFIG_DIR=tree/src pmcdump list w > /dev/null",
            "ROCM_PATH=rocm PMCDUMP_CONFIG_DIR= pmcdump list w > /dev/null",
            "pmcdump list --arch gfx1151 --config-dir tree > /dev/null",
            "pmcdump list w --config-dir panels > /dev/null",
            "pmcdump list --arch gfx90a --config-dir fixtures/configs/gfx942 > /dev/null",
        ]
    ));
    let run = sandbox.ok("ROCM_PATH=rocm PMCDUMP_CONFIG_DIR= pmcdump list --arch gfx908");
    assert!(!run.stderr.contains("from rocm/"), "an install without the architecture is passed over");
}

#[test]
fn a_delta_deletes_then_modifies_then_adds() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.ok("pmcdump -p w --name x -d 1 --config-dir fixtures/configs --specs-correction gpu_arch:gfx950 --strict");
    assert_eq!(
        sandbox.columns("x_metrics.csv", &["Metric_ID", "Metric", "Avg", "Unit"]),
        ["3.1.0|Hit Rate|75|Percent", "3.1.1|Unwritten||GB/s", "3.1.2|Hits/Launch|75|Hits", "4.2.0|Hits|75|"]
    );
    assert_eq!(sandbox.rows("x_metrics.csv")[2]["Description"], "Deleted and then added again.");
}

#[test]
fn active_cus_are_pooled_where_the_panels_pool() {
    let sandbox = Sandbox::empty();
    sandbox.write("w/pmc_perf.csv", "Kernel_Name,SQ_BUSY_CU_CYCLES,GRBM_GUI_ACTIVE\nk,40,1\nk,72,9\n");
    sandbox.write("w/sysinfo.csv", "gpu_arch,max_waves_per_cu,cu_per_gpu\ngfx90a,32,104\n");
    // Averaged, R is (160 + 32) / 2 = 96, giving 24 + 0. Pooled, R is 448 / 10, rounded to 45, giving 11 + 8.
    for (reduction, expected) in [("AVG", "24"), ("SUM", "19")] {
        let rows = format!("{{A: {{value: $numActiveCUs}}, B: {{value: {reduction}(1)}}}}");
        let table = format!("{{id: 201, header: {{value: Avg}}, metric: {rows}}}");
        sandbox.write("c/p.yaml", format!("Panel Config: {{id: 200, data source: [{{metric_table: {table}}}]}}"));
        sandbox.ok("pmcdump -p w --name x --config-dir c --group-by kernel");
        assert_eq!(sandbox.rows("x_metrics.csv")[0]["Avg"], expected);
    }
}

#[test]
fn builtin_ids_mean_the_same_on_every_architecture() {
    let sandbox = Sandbox::new();
    let mut earlier = BTreeSet::new();
    for (arch, count) in
        [("gfx908", 63), ("gfx90a", 80), ("gfx940", 81), ("gfx941", 81), ("gfx942", 81), ("gfx950", 82)]
    {
        sandbox.ok(&format!("pmcdump -p fixtures/mi325x --name x -d 0 --specs-correction gpu_arch:{arch}"));
        let distinct =
            |columns: &[&str]| sandbox.columns("x_metrics.csv", columns).into_iter().collect::<BTreeSet<_>>();
        assert_eq!([distinct(&["Metric"]).len(), distinct(&["Description"]).len()], [count; 2], "{arch}");
        let current = distinct(&["Metric_ID", "Metric", "Unit"]);
        assert!(current.is_superset(&earlier), "{arch}");
        earlier = current;
    }
    assert_snapshot!(sandbox.ok("pmcdump list --arch gfx950").stdout);
}

#[test]
fn builtin_metrics_take_both_names_of_the_mi100_fabric_counters() {
    let sandbox = Sandbox::empty();
    for name in ["TCC_EA0", "TCC_EA"] {
        sandbox.write("t.csv", format!("Kernel_Name,{name}_RDREQ_sum,{name}_RDREQ_32B_sum\nk,3,1\n"));
        sandbox.ok("pmcdump -p t.csv -b 'Fabric Read Bytes' --specs-correction gpu_arch:gfx908");
        assert_eq!(sandbox.columns("t_metrics.csv", &["Avg"]), ["160"]);
    }
}

#[test]
fn the_builtin_set_is_hashed_compiled_in_and_free_of_faults() {
    let sandbox = Sandbox::empty();
    sandbox.ok(&format!("cd '{PROJECT}' && pmcdump hashes verify"));
    sandbox.ok(&format!("pmcdump hashes verify builtin --hash-file '{PROJECT}/config_hashes.json'"));
    assert_eq!(sandbox.ok("pmcdump lint builtin").stdout, "ok: no faults in gfx908, gfx90a, gfx942, gfx950\n");
}

#[test]
fn broken_configs() {
    let (panel, collectables) = ("c/gfx942/0400_pools.yaml", "c/collectables/gfx942_collectables.yaml");
    let bomb: String =
        (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))).collect();
    let chain: String = (0..300).map(|link| format!("v{link}: $v{} + 1\n", link + 1)).collect();
    let sandbox = Sandbox::with_round_numbers();
    let mut shown = String::new();
    for (file, from, to) in [
        (panel, "AVG(HITS)", "AVG(HITS + )"),
        (panel, "100 * SUM(HITS)", "100 * SUMM(HITS)"),
        (panel, "AVG(HITS)", "[HITS]"),
        (panel, "  title: Pools\n", "\ttitle: Pools\n"),
        (panel, "id: 402", "id: second"),
        (panel, "Panel Config", "Panel"),
        (panel, "$total_l2_chan", "5000"),
        (panel, "# Made", &format!("a0: &a0 x\n{bomb}#")),
        (panel, "# Made", &"#".repeat(17 << 20)),
        (collectables, "HITS + MISSES", "HITS + $traffic"),
        (collectables, "# Made up.\n", &chain),
    ] {
        sandbox.ok("rm -rf c && cp -r fixtures/configs c");
        sandbox.edit(file, from, to);
        shown += &sandbox.expect(2, "pmcdump -q -p w --config-dir c").stderr;
    }
    sandbox.ok("mkdir -p next/metric_library");
    for folder in ["next", "w", "nowhere"] {
        shown += &sandbox.expect(2, &format!("pmcdump -q -p w --config-dir {folder}")).stderr;
    }
    assert_snapshot!(shown);
}

#[test]
fn lesser_faults_only_blank_their_metric_or_warn() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.edit("fixtures/configs/gfx942/0400_pools.yaml", "$lookups", "$unheard_of");
    sandbox.edit("fixtures/configs/gfx942/0400_pools.yaml", "Surplus", "Traffic");
    sandbox.edit("fixtures/configs/gfx942/0300_averages.yaml", "coll_level", "other_key");
    assert_snapshot!(sandbox.show(0, "pmcdump -q -p w --name x -d 1 -b 3.1.2 4.1 --config-dir fixtures/configs"));
    assert_eq!(
        sandbox.columns("x_metrics.csv", &["Avg", "Note"]),
        ["|missing counter SQ_ACCUM_PREV_HIRES", "|missing sysinfo unheard_of", "50|"]
    );
}

#[test]
fn an_empirical_peak_says_what_it_lacks() {
    let sandbox = Sandbox::with_round_numbers();
    let dump = "pmcdump -q -p w --name x -d 1 -b Traffic --config-dir fixtures/configs";
    for (change, note) in
        [("echo device,L2Bw$'\\n'0,1 >", "missing roofline.csv column HBMBw"), ("rm", "missing roofline.csv")]
    {
        sandbox.ok(&format!("{change} w/roofline.csv; {dump}"));
        assert_eq!(sandbox.columns("x_metrics.csv", &["Avg", "Pct of Peak", "Note"]), [format!("128||{note}")]);
    }
}

#[test]
fn every_command_resolves_a_counter_alike() {
    let sandbox = Sandbox::empty();
    let panel = "Panel Config: {id: 100, data source: [{metric_table: {id: 101, header: {metric: Metric, value: Avg}, metric: {\
     Optional: {value: SUM(TCC_HIT_sum), optional: TCC_HIT_sum}, Fabric: {value: SUM(TCC_EA0_RDREQ_sum)}}}}]}";
    sandbox.write("c/gfx942/0100.yaml", panel);
    sandbox.write("rules.yaml", "rules: [{metric: Fabric, max: 100}]");
    // Only rocprofv3 has an Agent_Id column, and adds up instances. Elsewhere AMD's configs keep AMD's blanks.
    for (gpu_column, values, code) in [("Agent_Id", ["77", "55"], 0), ("GPU_ID", ["0", ""], 3)] {
        sandbox.write("w.csv", format!("Kernel_Name,{gpu_column},TCC_HIT,TCC_EA_RDREQ_sum\nk,2,77,55\n"));
        sandbox.ok("pmcdump -p w.csv --config-dir c --gpu MI325X");
        assert_eq!(sandbox.columns("w_metrics.csv", &["Avg"]), values);
        sandbox.expect(code, "pmcdump check w.csv --config-dir c --gpu MI325X --rules rules.yaml");
    }
}
