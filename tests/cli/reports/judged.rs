//! Every report shows what was judged, and leads with what cost the most.

use insta::assert_snapshot;
use serde_json::Value;

use crate::reports::pages::reading;
use crate::sandbox::Sandbox;

/// Each kernel with its number of dispatches and their microseconds.
type Kernels<'a> = &'a [(&'a str, usize, u64)];

fn write(sandbox: &Sandbox, name: &str, kernels: Kernels) {
    let rows = kernels.iter().flat_map(|&(kernel, count, us)| vec![(1000 * us, format!("K,{kernel},2,64")); count]);
    sandbox.write_launches(name, "Kind,Kernel_Name,Agent_Id,Grid_Size", rows);
}

/// Ranks 8 to 15, each with 10 µs more GEMM than the one before. Every rank has a cold start and waits for the others.
fn write_ranks(sandbox: &Sandbox, folder: &str, slow: &[u64], stopped: u64) {
    for rank in 8..16 {
        let gemm = (420 + 10 * rank) * if slow.contains(&rank) { 12 } else { 10 } / 10;
        let steps = if rank == stopped { 10 } else { 20 };
        let wait = if slow.is_empty() { 300 } else { 900 };
        let kernels =
            [("gemm", 1, 5000), ("gemm", steps - 1, gemm), ("softmax", steps, 100), ("ncclDevKernel", steps, wait)];
        write(sandbox, &format!("{folder}/rank{rank}/{}_kernel_trace.csv", 7000 + rank), &kernels);
    }
}

#[test]
fn the_log_the_json_the_page_and_diff_have_the_same_times() {
    let sandbox = Sandbox::empty();
    write_ranks(&sandbox, "old", &[], 0);
    write_ranks(&sandbox, "new", &[13], 0);
    let check = "pmcdump check new --baseline old --ranks";
    let log = sandbox.expect(1, &format!("{check} --html check.html")).stdout;
    let diff = sandbox.ok("pmcdump diff old new --ranks --html diff.html").stdout;
    let pages = ["check.html", "diff.html"].map(|page| reading(&sandbox.read(page)).replace('→', "->"));
    // On rank 13 a GEMM goes from 550 to 660 µs, and each of 20 steps has one beside a softmax of 100 µs.
    for text in [&log, &diff].into_iter().chain(&pages) {
        assert!(["13 ms -> 15.2 ms", "550 µs -> 660 µs", "rank 13"].iter().all(|fact| text.contains(fact)), "{text}");
    }
    assert!(pages.iter().all(|page| page.contains("[bars: 2; 11 ms | 13.2 ms]")));

    let judged = sandbox.json(1, check);
    let values = |rule: &str| {
        let result = judged["results"].as_array().unwrap().iter().find(|result| result["rule"] == rule).unwrap();
        ["baseline", "value"].map(|key| result[key].clone())
    };
    let shown = sandbox.json(0, "pmcdump diff old new --ranks");
    let of = |times: &Value, keys: [&str; 2]| keys.map(|key| times[key].clone());
    assert_eq!([values("Total GPU time"), of(&shown["total"], ["old_ns", "new_ns"])], [[13e6, 15.2e6]; 2]);
    assert_eq!([values("Kernel time"), of(&shown["kernels"][0]["time"], ["old", "new"])], [[550e3, 660e3]; 2]);
    assert_snapshot!(log + &diff);
}

#[test]
fn every_slow_rank_and_the_rank_that_stopped_are_named() {
    let sandbox = Sandbox::empty();
    write_ranks(&sandbox, "old", &[], 0);
    write_ranks(&sandbox, "slow", &[9, 14], 0);
    write_ranks(&sandbox, "stopped", &[], 11);
    let shown = [(1, "slow"), (3, "stopped")]
        .map(|(code, new)| sandbox.show(code, &format!("pmcdump check {new} --baseline old --ranks")));
    assert_snapshot!(shown.concat());
}

#[test]
fn more_dispatches_lead_if_they_added_the_most() {
    let sandbox = Sandbox::empty();
    write(&sandbox, "old.csv", &[("big_gemm", 15, 550), ("attention", 24, 140), ("norm", 24, 900)]);
    write(&sandbox, "new.csv", &[("big_gemm", 180, 550), ("attention", 24, 340), ("norm", 24, 500)]);
    let check = sandbox.show(1, "pmcdump check new.csv --baseline old.csv");
    assert_snapshot!(check + &sandbox.show(0, "pmcdump diff old.csv new.csv"));
}

#[test]
fn a_pass_says_how_large_its_waived_changes_are() {
    let sandbox = Sandbox::empty();
    write(&sandbox, "old.csv", &[("gemm", 20, 9000), ("fill", 5, 10), ("copy", 5, 10)]);
    write(&sandbox, "new.csv", &[("gemm", 20, 9000), ("fill", 5, 40), ("copy", 5, 11)]);
    assert!(sandbox.ok("pmcdump check new.csv --baseline old.csv").stdout.contains("3 waived at up to +300.00%"));
}

#[test]
fn the_page_draws_the_judged_runs_and_counts_what_it_leaves_out() {
    let sandbox = Sandbox::empty();
    let names = Vec::from_iter((0..30).map(|number| format!("k{number}")));
    let job =
        |us, gemm, gemm_us| Vec::from_iter(names.iter().map(|name| (name.as_str(), 5, us)).chain([(gemm, 5, gemm_us)]));
    write(&sandbox, "old.csv", &job(1000, "gemm_a", 100));
    write(&sandbox, "noisy.csv", &job(1900, "gemm_b", 900));
    write(&sandbox, "new.csv", &job(1200, "gemm_b", 500));
    sandbox.ok("pmcdump baseline old.csv -o stored.json");
    sandbox.expect(1, "pmcdump check noisy.csv new.csv --baseline stored.json --html page.html");
    let page = reading(&sandbox.read("page.html"));
    // 30 kernels, the total and the renamed GEMM fail, and eight of them have a card.
    assert!(page.contains("24 more results without a pass") && page.contains("FAIL | Total GPU time"), "{page}");
    assert!(
        page.contains("gemm_b\n[bars: 1; 2.5 ms]")
            && page.contains("[bars: 2; 5 ms | 6 ms]")
            && !page.contains("9.5 ms"),
        "{page}"
    );
    assert!(
        !page.contains('`') && sandbox.read("page.html").split("</header>").next().unwrap().contains("href=\"#next\"")
    );
}

#[test]
fn a_slower_kernels_worse_metrics_come_first() {
    let sandbox = Sandbox::empty();
    let header = "Kernel_Name,TCC_HIT_sum,TCC_MISS_sum,SQ_INSTS_VMEM";
    sandbox.write_launches("old.csv", header, [(100_000, "k,500,500,1000"); 4]);
    sandbox.write_launches("new.csv", header, [(200_000, "k,4500,500,5000"); 4]);
    let changes = |old, new| {
        let diff = sandbox.json(0, &format!("pmcdump diff {old} {new} --gpu MI325X"));
        Vec::from_iter(diff["kernels"][0]["changes"].as_array().unwrap().iter().map(|change| change["metric"].clone()))
    };
    assert_eq!(changes("old.csv", "new.csv"), ["VMEM Instructions", "L2 Cache Hit Rate"]);
    assert_eq!(changes("new.csv", "old.csv"), ["L2 Cache Hit Rate", "VMEM Instructions"]);
}

#[test]
fn two_long_paths_can_be_told_apart() {
    let sandbox = Sandbox::empty();
    let long = "results-of-the-nightly-benchmarks/".repeat(3);
    for side in ["old", "new"] {
        write(&sandbox, &format!("{long}{side}/run/trace.csv"), &[("gemm", 5, 100)]);
    }
    sandbox.write("elsewhere/empty", "");
    for (folder, way) in [(".", ""), ("elsewhere", "../")] {
        let paths = ["old", "new"].map(|side| format!("{way}{long}{side}/run/trace.csv")).join(" ");
        let shown = sandbox.ok(&format!("cd {folder} && pmcdump diff {paths}")).stdout;
        assert!(shown.contains("new/run/trace.csv against") && shown.contains("old/run/trace.csv"), "{shown}");
    }
}
