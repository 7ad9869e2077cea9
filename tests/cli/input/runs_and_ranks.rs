//! Runs, ranks and GPUs are never mixed up in silence.

use insta::assert_snapshot;

use crate::input::layouts::{LONG, assert_reads, read};
use crate::sandbox::Sandbox;

const HOUR: u64 = 3_600_000_000_000;
const HEADER: &str =
    "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";

/// rocprofv3's file for three launches of 100 µs, each with one counter.
fn process(pid: u64, gpu: u64, counter: &str, value: u64, start: u64) -> String {
    let row = |id: u64| {
        let start = start + id * 1_000_003;
        format!("{id},Agent {gpu},{pid},k,{counter},{value},{start},{}\n", start + 100_000)
    };
    HEADER.to_owned() + &(1..=3).map(row).collect::<String>()
}

fn with_rule(rule: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("r.yaml", format!("rules: [{{{rule}}}]"));
    sandbox
}

#[test]
fn earlier_runs_pass_nothing_until_one_is_chosen() {
    let sandbox = with_rule("formula: A, max: 5, max_rise: 900%");
    for (pid, value) in [(700, 1), (800, 1), (900, 9)] {
        sandbox.write(&format!("w/host/{pid}_counter_collection.csv"), process(pid, 2, "A", value, pid * HOUR));
    }
    sandbox.write("old/1_counter_collection.csv", process(1, 2, "A", 1, 0));
    let check = |options: &str| format!("pmcdump check w --rules r.yaml --baseline old {options}");
    sandbox.ok(&check("--pid 800 --strict"));
    assert!(sandbox.expect(3, &check("--pid 700 800 --strict")).stdout.contains("2 devices"));
    sandbox.expect(1, &check("--pid 900"));
    let stored = "pmcdump baseline -q w --rules r.yaml -o b.json; pmcdump check old --rules r.yaml --baseline b.json";
    assert_snapshot!(sandbox.show_all(3, &[&check(""), stored]) + &sandbox.show(2, "pmcdump info w --pid 800 801"));

    // A minute apart, on another GPU, or with other kernels, they are steps of one run.
    let first = process(1, 2, "A", 1, 0);
    for second in [
        process(2, 2, "A", 1, 60_000_000_000),
        process(2, 3, "A", 1, HOUR),
        process(2, 2, "A", 1, HOUR).replace(",k,", ",j,"),
    ] {
        assert_reads(&[("1_counter_collection.csv", &first), ("2_counter_collection.csv", &second)], &["A"], &["1"; 6]);
    }
}

#[test]
fn a_joined_file_must_have_the_values_of_the_passes() {
    let joined = process(700, 2, "A", 1, HOUR);
    assert_reads(&[("pmc_perf.csv", &joined), ("results_pmc_perf_0.csv", &joined)], &["A"], &["1"; 3]);
    let longer = joined.clone() + "4,Agent 2,700,k,A,1,3600009000000,3600009000007\n";
    let sandbox = with_rule("formula: A, max: 5");
    sandbox.write("w/pmc_perf.csv", &joined);
    for newer in [process(700, 2, "A", 2, HOUR), process(9, 2, "A", 1, 2 * HOUR), process(700, 2, "B", 1, HOUR), longer]
    {
        sandbox.write("w/results_pmc_perf_0.csv", newer);
        assert_snapshot!("stale", sandbox.show(3, "pmcdump check w --rules r.yaml"));
    }
}

#[test]
fn a_pass_folder_is_one_pass_and_a_missing_rank_leaves_a_gap() {
    let files = [(1, 2, "A"), (1, 3, "A"), (1, 4, "C"), (2, 3, "B"), (2, 4, "B")].map(|(pass, gpu, counter)| {
        (format!("pmc_{pass}/{pass}{gpu}_counter_collection.csv"), process(10 * pass + gpu, gpu, counter, gpu, 0))
    });
    let (mut rows, warnings) =
        read(&files.each_ref().map(|(name, text)| (&**name, &**text)), &["GPU_ID", "A", "B", "C"]);
    rows.dedup();
    assert_eq!(rows, ["2|2||", "3|3|3|", "4||4|4"]);
    assert_snapshot!(warnings);
}

#[test]
fn ranks_on_one_gpu_id_pair_by_their_file_names() {
    let texts =
        [process(11, 2, "A", 1, 0), process(12, 2, "A", 2, 0), process(22, 2, "B", 1, 0), process(21, 2, "B", 2, 0)];
    let names = ["pmc_1/r0", "pmc_1/r1", "pmc_2/r0", "pmc_2/r1"].map(|name| format!("{name}_counter_collection.csv"));
    let files: Vec<_> = names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
    assert_reads(&files, &["A", "B"], &["1|1", "1|1", "1|1", "2|2", "2|2", "2|2"]);
}

#[test]
fn a_replay_joins_by_id_and_other_passes_warn_if_ids_disagree() {
    let first = format!("{HEADER}1,2,7,k,A,1,1,2\n2,2,7,k,A,2,3,4\n");
    let later = |pid| format!("{HEADER}2,2,{pid},k,B,20,5,6\n3,2,{pid},k,B,30,7,8\n");
    assert_eq!(read(&[("results_0.csv", &first), ("results_1.csv", &later(7))], &["A", "B"]).0, ["1|", "2|20", "|30"]);
    let (rows, warnings) = read(&[("results_0.csv", &first), ("results_1.csv", &later(8))], &["A", "B"]);
    assert_eq!(rows, ["1|20", "2|30"]);
    assert_snapshot!(warnings);
}

#[test]
fn a_second_value_is_refused_wherever_it_stands() {
    let sandbox = Sandbox::empty();
    sandbox.write("long.csv", format!("{LONG}1,k,1,2,A,10\n2,k,3,4,A,1\n1,k,1,2,A,90\n1,k,1,2,B,5\n"));
    sandbox.write("wide.csv", "Index,KernelName,BeginNs,EndNs,A\n1,k,1,2,1\n2,k,3,4,2\n3,k,5,6,2\n2,k,3,4,2\n");
    assert_snapshot!(sandbox.show_all(2, &["pmcdump info long.csv", "pmcdump info wide.csv"]));
}

#[test]
fn ranks_in_folders_and_files() {
    let sandbox = with_rule("formula: A, max_rise: 5%");
    for rank in 0..3 {
        let [same, slow] = [1, 1 + rank / 2].map(|value| process(700, 2, "A", value, rank * HOUR));
        sandbox.write(&format!("old/node{rank}/700_counter_collection.csv"), same);
        sandbox.write(&format!("new/pmc_1/node{rank}/700_counter_collection.csv"), slow);
        sandbox.write(&format!("v1/run-{rank}.csv"), format!("Index,KernelName,gpu-id,A\n0,k,0,1{rank}\n"));
        sandbox.write(&format!("overlapping/results_{rank}.csv"), process(rank, rank, "A", rank + 1, 0));
    }
    sandbox.ok("pmcdump -p v1 --ranks --name x --dump-values counter --strict");
    assert_eq!(sandbox.columns("x_counters.csv", &["Rank", "A"]), ["0|10", "1|11", "2|12"]);
    sandbox.ok("pmcdump -p overlapping --name x --dump-values counter --strict");
    assert_eq!(sandbox.rows("x_counters.csv").len(), 9);
    assert_snapshot!(
        sandbox.show(2, "pmcdump info old")
            + &sandbox.show(1, "pmcdump check new --baseline old --rules r.yaml --ranks")
    );
}

#[test]
fn two_chips_have_counters_and_times_but_metrics_need_one() {
    let sandbox = with_rule("formula: End_Timestamp - Start_Timestamp, max_rise: 5%");
    for gpu in [1, 2] {
        sandbox.write(&format!("w/{gpu}_counter_collection.csv"), process(gpu, gpu, "GRBM_GUI_ACTIVE", 800, 0));
        let agents = "Node_Id,Logical_Node_Id,Agent_Type,Name,Device_Id,Num_Xcc\n5,1,GPU,gfx90a,29711,1\n1,2,GPU,gfx942,29861,8\n";
        sandbox.write(&format!("w/{gpu}_agent_info.csv"), agents);
    }
    sandbox.ok("pmcdump -p w --dump-values counter,kernel && pmcdump check w --rules r.yaml --baseline w");
    sandbox.ok("pmcdump -p w --name x --gpu-id 2 -b 'Kernel Cycles' --strict");
    assert_eq!(sandbox.columns("x_metrics.csv", &["Avg"]), ["100"; 3]);
    assert_snapshot!(sandbox.show(2, "pmcdump -p w --dump-values metric"));
}

#[test]
fn input_that_is_not_read_gets_a_warning_and_a_stray_file_none() {
    let sandbox = Sandbox::empty();
    sandbox.write("w/pmc_1/1_counter_collection.csv", process(1, 2, "A", 1, 0));
    sandbox.write("elsewhere/2_counter_collection.csv", process(2, 3, "A", 1, 0));
    sandbox.write("w/owners.csv", "Kernel_Name,Owner\nk,team\n");
    sandbox.write("w/broken.csv.gz", b"\x1f\x8bnot gzip");
    sandbox.write("w/cache.db", "not SQLite");
    sandbox.ok("ln -s ../../elsewhere w/pmc_1/host && ln -s host w/pmc_1/latest && ln -s nowhere w/dangling.csv");
    sandbox.ok("pmcdump -p w --name x --dump-values counter --strict");
    assert_eq!(sandbox.rows("x_counters.csv").len(), 6);
    sandbox.write("elsewhere.csv", process(2, 3, "A", 1, 9));
    sandbox.ok("mkdir w/retry; for to in 'pmc_1/3_counter_collection (1).csv' 4_counter_collection.csv.zst retry/5_counter_collection.csv; do cp elsewhere.csv \"w/$to\"; done");
    sandbox.ok("mkdir -p top/two && mv w top && cp elsewhere/* top/two/a.csv && cp elsewhere/* top/two/b.csv");
    assert_snapshot!(sandbox.show(0, "pmcdump -q -p top --dump-values counter"));
}

#[test]
fn a_trace_is_a_workload_without_counters() {
    let sandbox = Sandbox::new();
    sandbox.write("r.yaml", "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    sandbox.ok(
        "pmcdump check fixtures/kernel-trace/100_kernel_trace.csv --rules r.yaml --baseline fixtures/kernel-trace --strict",
    );
    sandbox.write("old.csv", "Kind,Kernel_Name,Start_Timestamp,End_Timestamp,Private_Segment_Size,Group_Segment_Size,New\nKERNEL_DISPATCH,k,1,8,16,512,x\n");
    sandbox.ok("pmcdump -p old.csv --dump-values kernel");
    assert_eq!(
        sandbox.columns("old_kernel_info.csv", &["Scratch_Per_Workitem", "LDS_Per_Workgroup", "Sum(ns)"]),
        ["16|512|7"]
    );
    sandbox.edit("fixtures/layouts/rocprofv3-traced/100_kernel_trace.csv", "axpy", "other");
    let errors = sandbox
        .show_all(2, &["pmcdump -p fixtures/kernel-trace -b IPC", "pmcdump info fixtures/layouts/rocprofv3-traced"]);
    assert_snapshot!(sandbox.show(0, "pmcdump info fixtures/kernel-trace") + &errors);
}

#[test]
fn a_model_describes_the_gpu_and_a_counter_stands_for_its_sum() {
    let sandbox = Sandbox::new();
    sandbox.write("v3.csv", "Agent_Id,Kernel_Name,TCC_HIT,TCC_MISS\n2,k,800,200\n");
    sandbox.write("v1.csv", "gpu-id,Kernel_Name,TCC_HIT,TCC_MISS\n2,k,800,200\n");
    for (file, expected) in [("v3", "80"), ("v1", "")] {
        sandbox.ok(&format!("pmcdump -p {file}.csv --gpu mi325x --name x -b 'L2 Cache Hit Rate' --strict"));
        assert_eq!(sandbox.columns("x_metrics.csv", &["Avg"]), [expected]);
    }
    let shown = ["pmcdump info v3.csv --gpu MI210 | grep gfx", "pmcdump info fixtures/mi325x --gpu MI210 | grep gfx"];
    assert_snapshot!(sandbox.show_all(0, &shown) + &sandbox.show(2, "pmcdump info v3.csv --gpu H100"));
}

#[test]
fn sets_that_rotate_by_gpu_are_filled() {
    let sandbox = Sandbox::empty();
    // Two dispatches for each set, whatever the kernel. `j` always meets the first set.
    let rows =
        "k,A,1 j,A,9 k,B,2 k,B,3 k,A,4 j,A,9 k,B,5 k,B,6".split(' ').zip(1..).map(|(row, id)| format!("{id},{row}\n"));
    sandbox.write("w.csv", format!("Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n{}", rows.collect::<String>()));
    // The launches of k have A and B of 1 2, 1 2, 4 3, 4 3, 4 5 and 4 6.
    sandbox.write("r.yaml", "rules: [{kernel: k, formula: 10 * A + B, statistic: sum, min: 201, max: 201}]");
    assert_snapshot!(sandbox.show(0, "pmcdump check w.csv --rules r.yaml --iteration-multiplexing kernel"));
}
