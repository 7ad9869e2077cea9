//! The files of a dump.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const DUMP: &str = "pmcdump -q -p w -o out --name x --config-dir fixtures/configs";

#[test]
fn the_fixture_with_the_builtin_metrics() {
    let sandbox = Sandbox::new();
    assert_snapshot!("fixture_messages", sandbox.show(0, "pmcdump -p fixtures/mi325x -o out"));
    // A line per column, with the first launch of each kernel.
    let counters = sandbox.read("out/fixtures_mi325x_counters.csv");
    let rows = sandbox.rows("out/fixtures_mi325x_counters.csv");
    let column = |name: &str| {
        let cells: Vec<&str> = rows[..4].iter().map(|row| row[name].as_str()).collect();
        format!("{name}: {}\n", cells.join(" | "))
    };
    assert_snapshot!("fixture_counters", counters.lines().next().unwrap().split(',').map(column).collect::<String>());
    assert_eq!(
        sandbox.columns("out/fixtures_mi325x_counters.csv", &["End_Timestamp", "TCC_HIT_sum"]),
        sandbox.columns("fixtures/mi325x/pmc_perf.csv", &["End_Timestamp", "TCC_HIT_sum"])
    );
    assert_snapshot!("fixture_kernel_info", sandbox.read("out/fixtures_mi325x_kernel_info.csv"));
    assert_eq!(sandbox.rows("out/fixtures_mi325x_metrics.csv").len(), 25 * 81);
    sandbox.ok("pmcdump -p fixtures/mi325x -o out -d 0");
    assert_snapshot!("fixture_metrics", sandbox.read("out/fixtures_mi325x_metrics.csv"));
}

#[test]
fn builtin_metrics_agree_with_the_arithmetic_of_the_kernels() {
    let sandbox = Sandbox::new();
    sandbox.ok("pmcdump -p fixtures/mi325x -o out --name x -d 4 6");
    let value = |id: &str, metric: &str, column: &str| -> f64 {
        let rows = sandbox.rows("out/x_metrics.csv");
        rows.iter().find(|row| row["Dispatch_ID"] == id && row["Metric"] == metric).unwrap()[column].parse().unwrap()
    };
    // A 4096-cube GEMM has 2 * 4096^3 FLOPs, and AMD quotes 1307.4 TFLOP/s and 6 TB/s for the card.
    let flops = value("4", "MFMA FLOPs (BF16)", "Avg") * value("4", "Kernel Time", "Avg");
    assert_eq!(flops.round(), 2.0 * 4096_f64.powi(3));
    assert_eq!((value("4", "MFMA FLOPs (BF16)", "Peak") / 100.0).round(), 13074.0);
    assert_eq!(value("4", "L2-Fabric Read BW", "Peak"), 6144.0);
    // axpy does 2 FLOPs for every 12 bytes, and writes 2^24 floats.
    assert_eq!(value("6", "vL1D Arithmetic Intensity", "Avg"), 2.0 / 12.0);
    assert_eq!(value("6", "Fabric Write Bytes", "Avg"), 4.0 * 2_f64.powi(24));
}

#[test]
fn every_grouping_and_layout() {
    let sandbox = Sandbox::with_round_numbers();
    for (name, options) in [
        ("rows_by_dispatch", ""),
        ("rows_by_kernel", "--group-by kernel --no-description"),
        ("wide_by_dispatch", "--layout wide"),
        ("wide_by_workload", "--layout wide --group-by workload"),
    ] {
        sandbox.ok(&format!("{DUMP} {options}"));
        assert_snapshot!(name, sandbox.read("out/x_metrics.csv"));
    }
}

#[test]
fn hand_computed_values_of_a_kernel() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.ok(&format!("{DUMP} --group-by kernel -k a --no-channels"));
    assert_eq!(
        sandbox.columns("out/x_metrics.csv", &["Metric_ID", "Avg", "Pct of Peak", "Note"]),
        [
            "3.1.0|50|100|partial",
            "3.1.1|75||",
            // Waves from the side file, cycles from the joined one: (100 + 20, 200 + 40, 300 + 20) / 3.
            "3.1.2|226.66666666666666||",
            "3.1.3|||missing sysinfo max_mclk; no formula",
            "4.1.0|35||partial",
            "4.1.1|128|50|partial",
            "4.1.2|50||clamped; partial",
            "4.2.0|75||",
        ]
    );
}

#[test]
fn normalization_units() {
    let sandbox = Sandbox::with_round_numbers();
    for (unit, expected) in [("kernel", "75"), ("wave", "15"), ("cycle", "3.75"), ("second", "750000000")] {
        sandbox.ok(&format!("{DUMP} -d 1 -b Hits/Launch -n per_{unit}"));
        assert_eq!(sandbox.columns("out/x_metrics.csv", &["Avg", "Unit"]), [format!("{expected}|Hits per {unit}")]);
    }
}

#[test]
fn selectors_and_filters() {
    let sandbox = Sandbox::with_round_numbers();
    let chosen = |options: &str, column: &str| {
        sandbox.ok(&format!("{DUMP} {options}"));
        sandbox.columns("out/x_metrics.csv", &[column]).join(" ")
    };
    assert_eq!(chosen("-d 1 -b 'hit rate'", "Metric_ID"), "3.1.0 4.1.0");
    assert_eq!(chosen("-d 1 -b 4.3 'POOLS/hit rate' 4.1.0", "Metric_ID"), "4.1.0 4.3.0 4.3.1");
    assert_eq!(chosen("-d 1 -b 3 --skip-empty", "Metric_ID"), "3.1.0 3.1.1 3.1.2");
    assert_eq!(chosen("-b 3.1.0 -d 1 3-", "Dispatch_ID"), "1 3 4");
    assert_eq!(chosen("-b 3.1.0 -d 2-4 -k '^a$'", "Dispatch_ID"), "3 4");
    assert_eq!(chosen("-b 3.1.0 --gpu-id 1", "Dispatch_ID"), "2");
}

#[test]
fn kernel_info_by_hand() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "t.csv",
        "Kernel_Name,Grid_Size_X,Grid_Size_Y,Grid_Size_Z,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,BeginNs,EndNs\n\
         untimed,1,1,1,1,1,1,,\n_Z3addPf,10,10,1,4,4,1,10,20\ntie,1,1,1,1,1,1,0,40\n_Z3addPf,10,10,1,4,4,1,30,60\n\
         _Z3addPf,100,1,1,16,1,1,0,20\n",
    );
    sandbox.ok("pmcdump -p t.csv --dump-values kernel");
    assert_eq!(
        sandbox.columns(
            "t_kernel_info.csv",
            &["Short_Name", "Grid_Size", "Workgroups", "Count", "Sum(ns)", "Median(ns)", "Pct"]
        ),
        ["add|100|9|2|40|20|40", "tie|1|1|1|40|40|40", "add|100|7|1|20|20|20", "untimed|1|1|1|||"]
    );
}

#[test]
fn the_manifest_has_the_hashes_that_sha256sum_gives() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.ok(&format!(
        "{DUMP} --manifest -d 1-3 --specs-correction chip_id:0x74a5,compute_partition:DPX,cu_per_gpu:152"
    ));
    let manifest = sandbox.read("out/x_manifest.json");
    assert_snapshot!(manifest.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    let sums = sandbox.ok("sha256sum w/* out/*.csv fixtures/configs/{gfx942,collectables}/*.yaml").stdout;
    assert!(sums.lines().all(|line| manifest.contains(&line[..64])), "{sums}");
}

#[test]
fn text_stays_text() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.write("w/pmc_perf.csv", "Kernel_Name,HITS,@X\n\"=A1,\"\"2\"\"\",1,-1\n\t+b,1,2\n\"two\nlines\",1,3\n");
    sandbox.ok(&format!("rm w/SQ_*; {DUMP} -b 4.2"));
    for kind in ["counters", "metrics", "kernel_info"] {
        assert_eq!(
            sandbox.columns(&format!("out/x_{kind}.csv"), &["Kernel_Name"]),
            ["'=A1,\"2\"", "'\t+b", "two\nlines"]
        );
    }
    assert_eq!(sandbox.columns("out/x_counters.csv", &["'@X"]), ["-1", "2", "3"]);
}

#[test]
fn default_names() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir -p 'my runs/é 1' && cp fixtures/layouts/stacked-gzip/* 'my runs/é 1'");
    for path in ["'my runs/é 1/'", "'my runs'", "'my runs/é 1/pmc_perf.csv.gz'", "fixtures/layouts/../mi325x"] {
        sandbox.ok(&format!("pmcdump -p {path} -o out --dump-values kernel"));
    }
    let names = sandbox.ok("ls out").stdout;
    assert_eq!(names, "fixtures_mi325x_kernel_info.csv\nmy runs_é 1_kernel_info.csv\npmc_perf_kernel_info.csv\n");
}

#[test]
fn the_tidy_layout_has_a_row_per_value_and_tags_come_last() {
    let sandbox = Sandbox::with_round_numbers();
    let dump = "pmcdump -q -p w --config-dir fixtures/configs --name x --layout tidy";
    assert_snapshot!(sandbox.show_all(
        0,
        &[
            format!("{dump} -d 1,2 -b 4.1 4.3.0 --tag commit=1a2b --tag 'who==a,b'; cat x_*.csv"),
            format!("{dump} -b 4.1.0 --group-by workload --tag Value=1; cat x_metrics.csv"),
        ]
    ));
    assert!(sandbox.expect(2, &format!("{dump} --tag commit")).stderr.contains("write KEY=VALUE"));
}

#[test]
fn a_bare_dump_writes_what_the_workload_supports() {
    let sandbox = Sandbox::new();
    let mut shown = sandbox.show(0, "pmcdump -p fixtures/kernel-trace --name trace --strict");
    assert_eq!(sandbox.rows("trace_counters.csv").len(), 25);
    let metrics = sandbox.rows("trace_metrics.csv");
    assert_eq!(metrics.iter().filter(|row| row["Metric"] == "Kernel Time").count(), 25);
    assert!(metrics.iter().all(|row| !row["Avg"].is_empty()));

    shown += &sandbox.show(0, "pmcdump -p fixtures/layouts/rocprof-v1 --name bare && cat bare_metrics.csv");
    shown += &sandbox.show(2, "pmcdump -p fixtures/layouts/rocprof-v1 --dump-values metric");
    shown += &sandbox.show(0, "pmcdump -p fixtures/layouts/joined --name few --dump-values metric");
    assert_snapshot!(shown);
}
