//! The built-in metrics against hand arithmetic and published figures.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

/// Some columns of one metric, for a launch of 1,000 ns with these counters.
fn metric(options: &str, counters: &[(&str, u64)], name: &str, columns: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let (names, values): (Vec<_>, Vec<_>) = counters.iter().map(|(name, value)| (*name, value.to_string())).unzip();
    sandbox.write("w.csv", format!("Kernel_Name,BeginNs,EndNs,{}\nk,1,1001,{}\n", names.join(","), values.join(",")));
    sandbox.ok(&format!("pmcdump -p w.csv -b '{name}' {options}"));
    sandbox.columns("w_metrics.csv", columns).remove(0)
}

fn peak(options: &str, name: &str) -> f64 {
    metric(options, &[("A", 1)], name, &["Peak"]).parse().unwrap()
}

#[test]
fn peaks_are_the_published_ones() {
    for (options, name, published) in [
        ("--gpu MI100", "L2-Fabric Read BW", 1228.8),
        ("--gpu MI210", "L2-Fabric Read BW", 1638.4),
        ("--gpu MI300A --specs-correction max_sclk:2100", "L2-Fabric Read BW", 5324.8),
        ("--gpu MI325X", "L2-Fabric Read BW", 6144.0),
        ("--gpu MI325X --specs-correction memory_partition:NPS2", "L2-Fabric Read BW", 3072.0),
        ("--gpu MI350P", "L2-Fabric Read BW", 4096.0),
        ("--gpu MI355X", "L2-Fabric Read BW", 8192.0),
        ("--gpu MI210", "L2 Cache BW", 1.7 * 4096.0),
        ("--gpu MI100", "sL1D Cache BW", 1.502 * 40.0 * 64.0),
        ("--gpu MI355X", "Theoretical LDS Bandwidth", 2.4 * 256.0 * 256.0),
        ("--gpu MI210", "MFMA FLOPs (F16)", 181_000.0),
        ("--gpu MI300X", "MFMA FLOPs (BF16)", 1_307_400.0),
        ("--gpu MI355X", "MFMA FLOPs (F64)", 78_600.0),
        ("--gpu MI355X", "MFMA FLOPs (F6F4)", 10_066_300.0),
    ] {
        let found = peak(options, name);
        assert!((found / published - 1.0).abs() < 1e-3, "{options} {name}: {found}");
    }
}

#[test]
fn gfx950_counts_reads_by_size_and_has_64_banks() {
    let reads = [("TCC_EA0_RDREQ_128B_sum", 100), ("TCC_EA0_RDREQ_64B_sum", 10), ("TCC_EA0_RDREQ_32B_sum", 1)];
    assert_eq!(metric("--gpu MI355X", &reads, "Fabric Read Bytes", &["Avg"]), "13472");
    assert_eq!(metric("--gpu MI355X", &reads, "L2-Fabric Read BW", &["Avg"]), "13.472");
    assert_eq!(
        metric("--gpu MI355X", &reads[1..], "Fabric Read Bytes", &["Avg", "Note"]),
        "|missing counter TCC_EA0_RDREQ_128B_sum"
    );
    let cycles = [("SQ_LDS_IDX_ACTIVE", 1000), ("SQ_LDS_BANK_CONFLICT", 0)];
    assert_eq!(
        ["MI325X", "MI355X"].map(|gpu| metric(&format!("--gpu {gpu}"), &cycles, "Theoretical LDS Bandwidth", &["Avg"])),
        ["128", "256"]
    );
}

#[test]
fn only_the_builtin_set_overrules_what_was_recorded() {
    let sandbox = Sandbox::empty();
    sandbox.write("w/pmc_perf.csv", "Kernel_Name,A\nk,1\n");
    sandbox.write("w/sysinfo.csv", "gpu_model,gpu_arch,max_mclk,num_hbm_channels\nMI300A_A1,gfx942,1000,96\n");
    let table = "{id: 901, header: {metric: Metric, peak: Peak}, metric: {L2-Fabric Read BW: {peak: $hbmBandwidth}}}";
    sandbox.write("c/gfx942/p.yaml", format!("Panel Config: {{id: 900, data source: [{{metric_table: {table}}}]}}"));
    for (options, expected) in [
        ("", "4096"),
        ("--config-dir c", "3072"),
        ("--keep-sysinfo", "3072"),
        ("--specs-correction num_hbm_channels:1", "32"),
    ] {
        sandbox.ok(&format!("pmcdump -p w --name x -b 'L2-Fabric Read BW' --strict {options}"));
        assert_eq!(sandbox.columns("x_metrics.csv", &["Peak"]), [expected], "{options}");
    }
}

#[test]
fn a_shader_clock_in_place_of_the_memory_clock_is_repaired() {
    let sandbox = Sandbox::empty();
    sandbox.write("w/pmc_perf.csv", "Kernel_Name,A\nk,1\n");
    let shown = [(29861, "6144"), (4660, "")].map(|(chip, expected)| {
        sandbox.write("w/sysinfo.csv", format!("gpu_arch,chip_id,max_sclk,max_mclk\ngfx942,{chip},2100,2100\n"));
        let warning = sandbox.ok("pmcdump -q -p w --name x -b 'L2-Fabric Read BW'").stderr;
        assert_eq!(sandbox.columns("x_metrics.csv", &["Peak"]), [expected]);
        warning
    });
    assert_snapshot!(shown.concat());
}

#[test]
fn flops_do_without_a_counter_that_the_profiler_lacks() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/mi325x older");
    sandbox.edit("older/pmc_perf.csv", "SQ_INSTS_VALU_MFMA_MOPS_F8", "OTHER");
    let [whole, without] = ["fixtures/mi325x", "older"].map(|run| {
        sandbox.ok(&format!("pmcdump -p {run} --name x -d 1 -b 'Total FLOP Rate' 'MFMA FLOPs (F8)'"));
        sandbox.columns("x_metrics.csv", &["Avg", "Note"])
    });
    assert_eq!(without, ["|missing counter SQ_INSTS_VALU_MFMA_MOPS_F8".to_owned(), format!("{}without F8", whole[1])]);
    sandbox.write("r.yaml", "rules: [{kernel: gemm, metric: Total FLOP Rate, max_drop: 5%}]");
    assert!(sandbox.ok("pmcdump check older --rules r.yaml --baseline older").stdout.contains("without F8"));
    sandbox.expect(3, "pmcdump check older --rules r.yaml --baseline fixtures/mi325x");
    sandbox.ok("pmcdump list older --rules r.yaml --counters | grep _F8");
}

#[test]
fn impossible_values_have_a_note() {
    let note = |counters: &[(&str, u64)], name| metric("--gpu MI325X", counters, name, &["Avg", "Note"]);
    assert_eq!(note(&[("SQ_INSTS_VALU", 1), ("SQ_INSTS_MFMA", 5)], "VALU Instructions"), "-4|negative");
    assert_eq!(note(&[("TCC_EA0_RDREQ_DRAM_sum", 5), ("TCC_EA0_RDREQ_sum", 4)], "Local Read Share"), "125|above peak");
    assert_eq!(note(&[("GRBM_GUI_ACTIVE", 16_800)], "Effective Clock"), "2100|");
    assert_eq!(note(&[("GRBM_GUI_ACTIVE", 24_000)], "Effective Clock"), "3000|above peak");
    let lds = [
        ("SQ_LDS_BANK_CONFLICT", 1),
        ("SQ_LDS_ADDR_CONFLICT", 2),
        ("SQ_LDS_UNALIGNED_STALL", 4),
        ("SQ_LDS_IDX_ACTIVE", 10),
    ];
    assert_eq!(note(&lds, "LDS Stall Share"), "70|");
}

/// A baseline finds its values by the text of the formula.
#[test]
fn a_baseline_of_every_builtin_metric_keeps_judging() {
    let check = "pmcdump check fixtures/mi325x --rules fixtures/stored/rules-v1-builtin.yaml";
    let report = Sandbox::new().json(3, &format!("{check} --baseline fixtures/stored/baseline-v1-builtin.json"));
    let others = report["results"].as_array().unwrap().iter().filter(|line| line["verdict"] != "pass");
    // Their stored values are wrong: they charge a write of 64 bytes a whole line.
    assert_eq!(
        others.map(|line| &line["rule"]).collect::<Vec<_>>(),
        ["L2 Cache BW", "L2 Bytes", "L2 Arithmetic Intensity"]
    );
}

#[test]
fn l2_counts_reads_and_writes_at_their_own_sizes() {
    let sandbox = Sandbox::empty();
    // A copy of 8 MiB in 1 ms: a read has 64 bytes on an MI100 and 128 later, and a write has 64.
    for (gpu, reads) in [("MI100", 131_072), ("MI210", 65_536), ("MI325X", 65_536), ("MI355X", 65_536)] {
        let row = format!("k,{},131072,0", reads + 131_072);
        sandbox.write_launches("w.csv", "Kernel_Name,TCC_REQ_sum,TCC_WRITE_sum,TCC_ATOMIC_sum", [(1_000_000, row)]);
        sandbox.ok(&format!("pmcdump -p w.csv --gpu {gpu} -b 'L2 Cache BW' 'L2 Bytes'"));
        assert_eq!(sandbox.columns("w_metrics.csv", &["Avg", "Note"]), ["16.777216|", "16777216|"], "{gpu}");
    }
    sandbox.write_launches("w.csv", "Kernel_Name,TCC_REQ_sum,TCC_ATOMIC_sum", [(128, "k,5,0")]);
    sandbox.ok("pmcdump -p w.csv --gpu MI325X -b 'L2 Cache BW'");
    assert_eq!(sandbox.columns("w_metrics.csv", &["Avg", "Note"]), ["5|without TCC_WRITE_sum"]);
    sandbox.ok("pmcdump -p w.csv --gpu MI325X -b 'VALU IOPs'");
    // 2.1 GHz, 304 CUs and 64 lanes.
    assert_eq!(sandbox.columns("w_metrics.csv", &["Peak"])[0].parse::<f32>(), Ok(40_857.6));
}
