//! Every layout, joining passes, and multiplexing.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

pub const LONG: &str = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n";

/// Dumps the counters of a workload made of `files`: some columns, then the warnings.
pub fn read(files: &[(&str, &str)], columns: &[&str]) -> (Vec<String>, String) {
    let sandbox = Sandbox::empty();
    files.iter().for_each(|(name, text)| sandbox.write(&format!("w/{name}"), text));
    let run = sandbox.ok("pmcdump -q -p w --name x --dump-values counter");
    (sandbox.columns("x_counters.csv", columns), run.stderr)
}

pub fn assert_reads(files: &[(&str, &str)], columns: &[&str], expected: &[&str]) {
    let (rows, warnings) = read(files, columns);
    assert_eq!((rows.iter().map(String::as_str).collect::<Vec<_>>().as_slice(), warnings.as_str()), (expected, ""));
}

#[test]
fn each_layout_has_the_same_launches() {
    let sandbox = Sandbox::new();
    let columns = [
        "Kernel_Name",
        "Grid_Size",
        "End_Timestamp",
        "TCC_HIT_sum",
        "TCC_MISS_sum",
        "SQ_WAVES",
        "SQ_LEVEL_WAVES_ACCUM",
    ];
    sandbox.ok("pmcdump -p fixtures/layouts/joined --name joined");
    let expected = sandbox.columns("joined_counters.csv", &columns);
    for layout in sandbox.ok("ls fixtures/layouts").stdout.lines() {
        let info = sandbox.show(0, &format!("pmcdump info fixtures/layouts/{layout} | sed '/^$/,$d'"));
        sandbox.ok(&format!("pmcdump -p fixtures/layouts/{layout} --name x --dump-values counter --strict"));
        assert_snapshot!(layout, info + &sandbox.read("x_counters.csv"));
        assert!(sandbox.columns("x_counters.csv", &columns).chunks(5).all(|process| process == expected), "{layout}");
    }
}

#[test]
fn each_multiplexing_policy() {
    let sandbox = Sandbox::new();
    for policy in ["kernel", "kernel_launch_params"] {
        let shown = sandbox.show(0, &format!("pmcdump -q -p fixtures/multiplexed/{policy} --name x -b 2.1.10"));
        let counters = sandbox
            .columns("x_counters.csv", &["Dispatch_ID", "Grid_Size", "TCC_HIT_sum", "TCC_MISS_sum", "GRBM_GUI_ACTIVE"]);
        let metrics = sandbox.columns("x_metrics.csv", &["Avg", "Note"]);
        let rows = counters.iter().zip(metrics).map(|(counters, metric)| format!("{counters} -> {metric}\n"));
        assert_snapshot!(format!("multiplexed_{policy}"), shown + &rows.collect::<String>());
    }
}

#[test]
fn without_a_policy_nothing_is_filled() {
    let sandbox = Sandbox::new();
    let dump = "pmcdump -q -p fixtures/multiplexed/kernel --name x -b 2.1.10";
    let filled = || sandbox.columns("x_metrics.csv", &["Avg"]).iter().filter(|value| !value.is_empty()).count();
    sandbox.ok(&format!("{dump} --iteration-multiplexing off --strict"));
    assert_eq!(filled(), 0);
    sandbox.ok("rm fixtures/multiplexed/kernel/*.yaml");
    assert_snapshot!(sandbox.show(0, dump));
    assert_eq!(filled(), 0);
    sandbox.ok(&format!("{dump} --iteration-multiplexing kernel -d 2"));
    assert_eq!(filled(), 1);
}

#[test]
fn passes_join_by_kernel_size_and_occurrence() {
    let first = ("pmc_perf_2.csv", "Index,KernelName,grd,A,SAME\n1,a,64,1,2\n2,b,64,2,2\n3,a,128,3,2\n4,a,64,4,2\n");
    let second =
        ("pmc_perf_10.csv", "Index,KernelName,grd,B,SAME\n9,a,64,40,10\n1,a,128,30,10\n2,a,64,10,10\n3,b,64,20,10\n");
    let columns = ["Dispatch_ID", "A", "B", "SAME"];
    assert_reads(&[first, second], &columns, &["1|1|10|2", "2|2|20|2", "3|3|30|2", "4|4|40|2"]);
    let by_kernel = ("profiling_config.yaml", "join_type: kernel\n");
    assert_reads(&[first, second, by_kernel], &["B"], &["30", "20", "10", "40"]);
}

#[test]
fn passes_join_on_the_gpu_where_they_share_one() {
    let first = ("results_0.csv", "Kernel_Name,GPU_ID,A\nk,0,1\nk,1,2\n");
    assert_reads(&[first, ("results_1.csv", "Kernel_Name,GPU_ID,B\nk,1,20\nk,0,10\n")], &["A", "B"], &["1|10", "2|20"]);
    let (rows, lacking) = read(&[first, ("results_1.csv", "Kernel_Name,GPU_ID,B\nk,1,20\n")], &["A", "B"]);
    assert_eq!(rows, ["1|", "2|20"]);
    let (rows, guessed) = read(&[first, ("results_1.csv", "Kernel_Name,GPU_ID,B\nk,5,10\nk,4,20\n")], &["A", "B"]);
    assert_eq!(rows, ["1|10", "2|20"]);
    assert_snapshot!(lacking + &guessed);
}

#[test]
fn a_launch_that_a_pass_lacks_is_kept() {
    // The second pass starts with an ID that the first lacks, and has a launch whose ID is taken.
    let stacked = format!("{LONG}1,a,10,11,A,1\n2,b,20,21,A,2\n0,a,30,31,B,10\n1,c,40,41,B,30\n2,a,50,51,B,40\n");
    let (rows, warnings) = read(&[("pmc_perf.csv", &stacked)], &["Dispatch_ID", "Kernel_Name", "A", "B"]);
    assert_eq!(rows, ["1|a|1|10", "2|b|2|", "3|c||30", "4|a||40"]);
    assert_snapshot!(warnings);
}

#[test]
fn stacked_passes_in_any_row_order() {
    let rows = ["1,k,10,11,A,1", "1,k,10,11,B,2", "2,k,20,21,A,3", "2,k,20,21,B,", "1,k,30,31,C,5", "2,k,40,41,C,6"];
    for order in [[0, 1, 2, 3, 4, 5], [0, 1, 4, 2, 3, 5], [0, 2, 1, 3, 4, 5]] {
        let file = LONG.to_owned() + &order.map(|row| rows[row]).join("\n") + "\n";
        assert_reads(&[("pmc_perf.csv", &file)], &["Start_Timestamp", "A", "B", "C"], &["10|1|2|5", "20|3||6"]);
    }
}

#[test]
fn files_without_ids() {
    let bare = "Kernel_Name,Counter_Name,Counter_Value\nk,A,1\nk,B,2\nk,A,3\nk,B,NA\nj,A,5\n";
    assert_reads(&[("any.csv", bare)], &["Dispatch_ID", "A", "B"], &["0|1|2", "1|3|", "2|5|"]);
    let stacked = "Kernel_Name,BeginNs,Counter_Name,Counter_Value\nk,1,A,1\nk,2,A,2\nk,3,B,3\nk,4,B,4\n";
    assert_reads(&[("any.csv", stacked)], &["A", "B"], &["1|3", "2|4"]);
}

#[test]
fn processes_whose_ids_collide_in_one_file() {
    let header = "Dispatch_ID,PID,Kernel_Name,Counter_Name,Counter_Value\n";
    let long = format!("{header}1,7,k,A,1\n1,8,k,A,2\n2,7,k,A,3\n1,17,k,B,10\n2,17,k,B,30\n1,18,k,B,20\n");
    let (rows, warnings) = read(&[("pmc_perf.csv", &long)], &["Dispatch_ID", "PID", "A", "B"]);
    assert_eq!(rows, ["0|7|1|10", "1|8|2|20", "2|7|3|30"]);
    assert!(warnings.contains("paired across passes by order"), "{warnings}");
    let wide = "Index,KernelName,A\n5,k,1\n6,k,2\n5,k,3\n";
    assert_reads(&[("run.csv", wide)], &["Dispatch_ID", "A"], &["0|1", "1|2", "2|3"]);
}

#[test]
fn a_multiplexed_run_with_a_file_per_process() {
    let [first, second] = [1, 5].map(|value| format!("{LONG}1,k,1,2,A,{value}\n2,k,3,4,B,{value}\n"));
    let files = [
        ("results_0.csv", &*first),
        ("results_1.csv", &*second),
        ("profiling_config.yaml", "iteration_multiplexing: kernel"),
    ];
    assert_reads(&files, &["Dispatch_ID", "A", "B"], &["0|1|", "1||1", "2|5|", "3||5"]);
}

#[test]
fn rocprof_v2_with_a_folder_per_pass() {
    let files = [("pmc_1/results_run.csv", "Kernel_Name,A\nk,1\n"), ("pmc_2/results_run.csv", "Kernel_Name,B\nk,2\n")];
    assert_reads(&files, &["A", "B"], &["1|2"]);
}

#[test]
fn leftovers_go_and_counters_that_end_in_digits_stay() {
    let sandbox = Sandbox::empty();
    let header =
        "Kernel_Name,X[10],X[2],A,A_3,obj_1,Kernel_ID_7,SQ_WAVES_LT_16,EMPTY,SQ_IFETCH_LEVEL,SQ_ACCUM_PREV_HIRES_4";
    sandbox.write("t.csv", format!("{header}\nk,1,2,3,4,0x5,6,9007199254740991,,1.5e+03,8\n"));
    sandbox.ok("pmcdump -p t.csv --dump-values counter");
    let expected = "End_Timestamp,A,SQ_IFETCH_LEVEL,SQ_IFETCH_LEVEL_ACCUM,SQ_WAVES_LT_16,X[2],X[10]\n0,,k,,,,,,,,,,3,1500,8,9007199254740991,2,1\n";
    assert!(sandbox.read("t_counters.csv").ends_with(expected));
}

#[test]
fn accumulators_of_a_long_file_follow_their_level() {
    let file = format!(
        "{LONG}1,k,1,2,SQ_ACCUM_PREV_HIRES,7\n1,k,1,2,SQ_LEVEL_WAVES,0\n1,k,3,4,SQ_IFETCH_LEVEL,0\n1,k,3,4,SQ_ACCUM_PREV_HIRES,9\n"
    );
    assert_reads(&[("pmc_perf.csv", &file)], &["SQ_LEVEL_WAVES_ACCUM", "SQ_IFETCH_LEVEL_ACCUM"], &["7|9"]);
}

#[test]
fn the_first_layout_in_a_folder_wins() {
    let files = [
        ("pmc_perf.csv", "Kernel_Name,A\nk,1\n"),
        ("7_counter_collection.csv", "Kernel_Name,A\nk,2\n"),
        ("results_0.csv", "Kernel_Name,A\nk,3\n"),
        ("mine.CSV", "Kernel_Name,A\nk,4\n"),
        ("timestamps.csv", "Kernel_Name,A\nk,5\n"),
        ("out_spm_counter_collection_trace.csv", "Kernel_Name,A\nk,6\n"),
        ("notes.csv", "who,what\n"),
    ];
    for first in 0..4 {
        assert_eq!(read(&files[first..], &["A"]).0, [(first + 1).to_string()]);
    }
}

#[test]
fn doubtful_data_gets_a_warning() {
    let timed = |start: &str, end: &str| format!("Kernel_Name,BeginNs,EndNs,A\nk,{start},{end},1\n");
    let cases: [&[(&str, &str)]; 11] = [
        &[("a.csv", "Kernel_Name,A,B\nk,0,0\n")],
        &[("a.csv", "Kernel_Name,GRBM_GUI_ACTIVE\nk,0\nk,5\n")],
        &[("a.csv", &timed("20", "10"))],
        &[("a.csv", &timed("8.1097E+14", "8.1097E+14"))],
        &[("a.csv", &timed("810970000000000", "810970000000000"))],
        &[("a.csv", "Kernel_Name,A,SQ_ACCUM_PREV_HIRES\nk,1,2\n")],
        &[("a.csv", &format!("{LONG}1,k,1,2,A,1\n1,k,1,2,A,1\n"))],
        &[("a.csv", &format!("{LONG}1,k,1,2,A,1\n1,k,3,4,A,2\n"))],
        &[("results_0.csv", "Kernel_Name,A\n"), ("results_1.csv", "Kernel_Name,B\nk,1\n")],
        &[("results_0.csv", "Kernel_Name,lds,A\nk,0,1\n"), ("results_1.csv", "Kernel_Name,lds,B\nk,64,1\n")],
        &[
            ("old_counter_collection.csv", "Kernel_Name,A\nk,1\n"),
            ("new_counter_collection.csv", "Kernel_Name,A\nk,2\n"),
        ],
    ];
    let warnings = cases.map(|files| read(files, &[]).1);
    assert!(warnings.iter().all(|warning| warning.lines().count() == 1));
    assert_snapshot!(warnings.concat());
}
