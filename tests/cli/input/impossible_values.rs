//! A value stays with its own dispatch, and one that cannot be true is missing.

use insta::assert_snapshot;

use crate::input::layouts::{LONG, assert_reads, read};
use crate::sandbox::Sandbox;

const TIMES: [&str; 3] = ["Kernel_Name", "Start_Timestamp", "End_Timestamp"];
const WIDE: &str = "Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp";

#[test]
fn times_that_were_pasted_by_position_go_back_to_their_dispatches() {
    // The grid of `fill` differs between passes, so the join has dropped it.
    let joined = format!("{WIDE},A\n1,gemm,64,100,110,7\n3,gemm,64,200,900,8\n");
    let complete = |grid: u32, first_id: u32, counter: &str| {
        let rows = [
            ("fill", grid, "100,110"),
            ("gemm", 64, "200,900"),
            ("fill", grid + 1, "1000,1011"),
            ("gemm", 64, "1100,1801"),
        ];
        let rows =
            (first_id..).zip(rows).map(|(id, (kernel, grid, times))| format!("{id},{kernel},{grid},{times},5\n"));
        format!("{WIDE},{counter}\n{}", rows.collect::<String>())
    };
    let (lds, waves) = (complete(8, 0, "SQ_INST_LEVEL_LDS"), complete(9, 0, "SQ_LEVEL_WAVES"));
    let (rows, with_side_files) =
        read(&[("pmc_perf.csv", &joined), ("SQ_INST_LEVEL_LDS.csv", &lds), ("SQ_LEVEL_WAVES.csv", &waves)], &TIMES);
    assert_eq!(rows, ["fill|100|110", "gemm|200|900", "fill|1000|1011", "gemm|1100|1801"]);
    let mut shown = with_side_files;
    for first_id in [0, 1] {
        let (rows, warnings) =
            read(&[("pmc_perf.csv", &joined), ("timestamps.csv", &complete(8, first_id, "Queue_ID"))], &TIMES);
        assert_eq!(rows, ["gemm|200|900", "gemm|1100|1801"]);
        shown += &warnings;
    }
    assert_snapshot!(shown);
}

#[test]
fn a_trace_supplies_times_by_gpu_kernel_and_order_where_ids_repeat() {
    let trace = "Kind,Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n\
     K,45,2,a,10,11\nK,45,3,a,20,22\nK,45,2,b,30,33\nK,45,2,a,40,44\n";
    let counters = "Dispatch_Id,Agent_Id,Kernel_Name,A\n45,2,b,1\n45,2,a,2\n45,3,a,3\n45,2,a,4\n";
    for name in ["moe_counter_collection.csv", "moe_counters.csv", "other.csv", "pmc_perf.csv"] {
        let (mut rows, warnings) = read(&[("moe_kernel_trace.csv", trace), (name, counters)], &["A", "End_Timestamp"]);
        rows.sort();
        assert_eq!(rows, ["1|33", "2|11", "3|22", "4|44"], "{name}");
        assert!(!warnings.contains("trace"), "{name}: {warnings}");
    }
    let one_more = "Dispatch_Id,Agent_Id,Kernel_Name,A\n45,2,b,1\n46,2,b,2\n";
    let (rows, warnings) = read(&[("moe_kernel_trace.csv", trace), ("moe_counters.csv", one_more)], &TIMES);
    assert_eq!(rows, ["b|30|33", "b||"]);
    assert_snapshot!(warnings);
}

#[test]
fn a_counter_that_returns_after_another_keeps_its_first_value() {
    let group = |id: u32, rows: [(&str, u32); 2]| {
        rows.map(|(name, value)| format!("{id},k,{id}0,{id}5,{name},{value}\n")).concat()
    };
    let dispatch = |id| {
        [
            group(id, [("W", 64), ("A", id)]),
            group(id, [("W", 65), ("B", 2 * id)]),
            group(id, [("C", 3 * id), ("W", 66)]),
        ]
        .concat()
    };
    let file = format!("{LONG}{}{}", dispatch(1), dispatch(2));
    assert_reads(&[("1_counter_collection.csv", &file)], &["W", "A", "B", "C"], &["64|1|2|3", "64|2|4|6"]);
}

#[test]
fn impossible_times_are_missing_and_unusual_ones_stay() {
    let file = |times: &[(u64, u64)]| {
        let rows: String = (1..).zip(times).map(|(id, (start, end))| format!("{id},k,64,{start},{end},1\n")).collect();
        format!("{WIDE},A\n{rows}")
    };
    let starts = |times: &[(u64, u64)]| read(&[("run.csv", &file(times))], &["Start_Timestamp"]);
    let (rows, late_zero) =
        starts(&[(7_000_000_001, 7_000_000_101), (0, 7_000_000_301), (7_000_000_401, 7_000_000_501)]);
    assert_eq!(rows, ["7000000001", "", "7000000401"]);
    assert_eq!(starts(&[(0, 5_000_000_000_001)]).0, [""]);
    let (rows, all_zero) = starts(&[(101, 101), (201, 201)]);
    assert_eq!(rows, ["", ""]);
    assert_snapshot!(late_zero + &all_zero);
    for real in
        [[(0, 2_000_000_000), (2_000_000_100, 2_000_000_200)], [(0, 900), (100, 1000)], [(1000, 1000), (2000, 3000)]]
    {
        assert_eq!(starts(&real), (real.map(|(start, _)| start.to_string()).to_vec(), String::new()));
    }
    // Another pass has the times that the first lacks.
    let second = file(&[(301, 311), (401, 412)]).replace(",A\n", ",B\n");
    let (rows, _) = read(&[("pmc_perf_0.csv", &file(&[(101, 101), (201, 201)])), ("pmc_perf_1.csv", &second)], &TIMES);
    assert_eq!(rows, ["k|301|311", "k|401|412"]);
}

#[test]
fn a_wave_level_that_was_not_accumulated_gives_no_occupancy() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "w.csv",
        "Kernel_Name,SQ_WAVES,GRBM_GUI_ACTIVE,SQ_LEVEL_WAVES,SQ_ACCUM_PREV_HIRES\nk,64,800,0,0\nk,64,800,0,3200\n",
    );
    assert_snapshot!(sandbox.ok("pmcdump -q -p w.csv --gpu MI325X -b 'Wavefront Occupancy'").stderr);
    // 3,200 waves times cycles, over the 100 cycles of each of 8 XCDs.
    assert_eq!(sandbox.columns("w_metrics.csv", &["Avg", "Note"]), ["|missing counter SQ_LEVEL_WAVES_ACCUM", "32|"]);
}

#[test]
fn a_pass_that_counted_nothing_is_dumped_with_a_note_and_never_judged() {
    let sandbox = Sandbox::empty();
    sandbox.write("rules.yaml", "rules: [{formula: SQ_INSTS_VALU, max: 1000}]");
    sandbox.write("w/pmc_perf_0.csv", "Kernel_Name,SQ_WAVES,A\nk,64,5\nk,64,5\nk,64,5\n");
    let mut shown = String::new();
    for (columns, rows, code, notes) in [
        ("SQ_WAVES,SQ_INSTS_VALU", ["64,0", "64,0", "64,0"], 0, 0),
        ("SQ_WAVES,SQ_INSTS_VALU", ["64,9", "0,0", "0,0"], 3, 2),
        ("B,SQ_INSTS_VALU", ["0,0", "0,0", "0,0"], 3, 3),
        ("SQ_WAVES,GRBM_GUI_ACTIVE,SQ_INSTS_VALU", ["0,800,0", "0,800,0", "0,800,0"], 3, 3),
    ] {
        sandbox.write(
            "w/pmc_perf_1.csv",
            format!("Kernel_Name,{columns},SQ_INSTS_MFMA\n{}", rows.map(|row| format!("k,{row},0\n")).concat()),
        );
        shown += &sandbox.show(code, "pmcdump check w --rules rules.yaml");
        sandbox.ok("pmcdump -p w --name x --gpu MI325X -b 'VALU Instructions'");
        let values = sandbox.columns("x_metrics.csv", &["Avg", "Note"]);
        assert_eq!(values.iter().filter(|value| *value == "0|its pass counted nothing").count(), notes, "{values:?}");
    }
    assert_snapshot!(shown);
}

#[test]
fn a_last_line_without_its_end_may_be_cut() {
    let (rows, warning) = read(&[("pmc_perf.csv", "Kernel_Name,A\nk,5000\nk,500")], &["A"]);
    assert_eq!(rows, ["5000", "500"]);
    assert_snapshot!(warning);
}

#[test]
fn every_model_can_be_named() {
    let sandbox = Sandbox::empty();
    sandbox.write("w.csv", "Kernel_Name,A\nk,1\n");
    for (name, model, xcds) in [("mi308x", "MI308X", 4), ("MI300X-HF", "MI300X HF", 8), ("MI358", "MI358", 8)] {
        let gpu = &sandbox.json(0, &format!("pmcdump info w.csv --gpu {name}"))["gpu"];
        assert_eq!((gpu["model"].as_str(), gpu["fields"]["num_xcd"].as_u64()), (Some(model), Some(xcds)));
        assert!(gpu["fields"]["cu_per_gpu"].is_null());
    }
}

#[test]
fn a_clock_of_zero_is_missing_and_casts_doubt_on_the_other_zeros_of_its_pass() {
    let sandbox = Sandbox::empty();
    let header = "Kernel_Name,SQ_WAVES,GRBM_COUNT,SQ_WAVE_CYCLES,SQ_INSTS_VALU";
    let mut shown = String::new();
    sandbox.write_launches("old.csv", header, [(5000, "k,8,900,700,40")]);
    for (cells, formula, code) in [
        ("k,8,0,700,0", "SQ_INSTS_VALU", 3),
        ("k,8,900,0,40", "SQ_WAVE_CYCLES", 3),
        ("k,8,900,0,40", "SQ_INSTS_VALU", 0),
        ("k,8,900,700,0", "SQ_INSTS_VALU", 0),
    ] {
        sandbox.write_launches("new.csv", header, [(5000, cells)]);
        sandbox.write("rules.yaml", format!("rules: [{{formula: {formula}, max_rise: 2%}}]"));
        shown += &sandbox.expect(code, "pmcdump check -q new.csv --baseline old.csv --rules rules.yaml").stderr;
    }
    assert_snapshot!(shown);
}

#[test]
fn matrix_work_that_no_counter_counts_has_no_flops() {
    let sandbox = Sandbox::new();
    let vector =
        ["ADD", "MUL", "TRANS", "FMA"].map(|kind| [16, 32, 64].map(|bits| format!("SQ_INSTS_VALU_{kind}_F{bits}")));
    let matrix = ["F16", "BF16", "F32", "F64", "F8"].map(|kind| format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}"));
    let traffic = "TCC_BUBBLE_sum,TCC_EA0_RDREQ_32B_sum,TCC_EA0_RDREQ_sum,TCC_EA0_WRREQ_64B_sum,TCC_EA0_WRREQ_sum";
    let header = format!("Kernel_Name,SQ_INSTS_MFMA,{},{},{traffic}", matrix.join(","), vector.concat().join(","));
    let row = |kernel, instructions, f16| {
        format!("{kernel},{instructions},{f16},0,0,0,0,1000{},10,20,100,5,10", ",0".repeat(11))
    };
    sandbox.write_launches(
        "w.csv",
        &header,
        [row("tf32", 7, 0), row("f16", 7, 125), row("vector", 0, 0)].map(|row| (1000, row)),
    );
    let dump =
        sandbox.ok("pmcdump -q -p w.csv --gpu MI325X -b 'Total FLOP Rate' 'MFMA FLOPs (F16)' 'L2-Fabric Total BW'");
    // 64 * 1000 vector and 512 * 125 matrix operations in 1 µs. The bytes are 128 * 10 + 32 * 20 + 64 * 70 + 64 * 5 + 32 * 5.
    let expected = ["0|", "6.88|", "|uncounted matrix operations", "64|", "6.88|", "128|", "0|", "6.88|", "64|"];
    assert_eq!(sandbox.columns("w_metrics.csv", &["Avg", "Note"]), expected);
    let report = sandbox.json(0, "pmcdump report w.csv --gpu MI325X");
    assert_eq!([0, 1, 2].map(|at| report["kernels"][at]["roofline"]["side"].is_null()), [true, false, false]);
    assert_snapshot!(dump.stderr);
}

#[test]
fn a_switch_for_multiplexing_means_kernel_launch_params() {
    let sandbox = Sandbox::new();
    let dump = "pmcdump -p fixtures/multiplexed/kernel_launch_params --name x -b 'L2 Cache Hit Rate'";
    let settings = "fixtures/multiplexed/kernel_launch_params/profiling_config.yaml";
    for (switch, policy) in [("true", "kernel_launch_params"), ("false", "off")] {
        sandbox.write(settings, format!("iteration_multiplexing: {switch}\n"));
        sandbox.ok(&format!("{dump} -o a && {dump} -o b --iteration-multiplexing {policy} && diff -r a b"));
        assert_eq!(sandbox.read("a/x_metrics.csv").contains("imputed"), switch == "true");
    }
}
