//! Verdicts on whole jobs: shapes, GPUs, floors, and small and renamed kernels.

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

const TIME: &str = "formula: End_Timestamp - Start_Timestamp";

/// Kernel, GPU, grid size, nanoseconds and the counter `X`.
type Launch = (&'static str, u32, u32, u64, u32);

fn times(count: usize, launch: Launch) -> Vec<Launch> {
    vec![launch; count]
}

fn write(sandbox: &Sandbox, name: &str, launches: &[Launch]) {
    let rows = launches.iter().map(|(kernel, gpu, grid, time, x)| (*time, format!("{kernel},{gpu},{grid},64,{x},1")));
    sandbox.write_launches(name, "Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,X,SQ_WAVES", rows);
}

/// The report, which must be the same against the workload and its stored baseline.
fn judge(code: i32, before: &[Launch], now: &[Launch], rule: &str) -> String {
    let sandbox = Sandbox::empty();
    write(&sandbox, "before.csv", before);
    write(&sandbox, "now.csv", now);
    sandbox.write("r.yaml", format!("rules: [{{{rule}}}]"));
    sandbox.ok("pmcdump baseline before.csv --rules r.yaml -o stored.json");
    let direct = sandbox.expect(code, "pmcdump check now.csv --all --rules r.yaml --baseline stored.json").verdicts();
    let results = |baseline| {
        sandbox.json(code, &format!("pmcdump check now.csv --rules r.yaml --baseline {baseline}"))["results"].take()
    };
    assert_eq!(results("before.csv"), results("stored.json"));
    format!("# {rule}\n{direct}\n")
}

fn slowdown(code: i32, before: &[Launch], now: &[Launch]) -> String {
    judge(code, before, now, &format!("{TIME}, max_rise: 5%"))
}

#[test]
fn shapes_count_by_their_time_and_the_worst_gpu_decides() {
    let shapes = |large, hits| [times(15, ("k", 0, 64, 20_000, 90)), times(5, ("k", 0, 4096, large, hits))].concat();
    let gpus = |first: u32, slow| {
        (0..24).map(|n| ("k", first + n % 8, 64, if n % 8 == 3 { slow } else { 50_000 }, 1)).collect::<Vec<_>>()
    };
    slowdown(0, &gpus(0, 50_000), &gpus(2, 50_000));
    let shown = [
        // 5.3 ms become 5.8 ms, in 20 dispatches.
        slowdown(1, &shapes(1_000_000, 90), &shapes(1_100_000, 90)),
        // (0.3 * 90 + 5 * 20) / 5.3 = 23.96.
        judge(1, &shapes(1_000_000, 90), &shapes(1_000_000, 20), "formula: X, max_drop: 2%"),
        slowdown(1, &gpus(0, 50_000), &gpus(2, 100_000)),
        slowdown(1, &shapes(1_000_000, 90)[..15], &shapes(1_000_000, 90)),
        slowdown(0, &shapes(1_000_000, 90), &shapes(500_000, 90)),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_count_is_exact_whatever_the_times_do() {
    let run = |small, count| [times(4, ("k", 0, 64, small, count)), times(4, ("k", 0, 4096, 90_000, 7000))].concat();
    judge(0, &run(10_000, 3), &run(30_000, 3), "formula: X, max_rise: 0, max_drop: 0");
    judge(1, &run(10_000, 3), &run(10_000, 4), "formula: X, max_rise: 0");
    // No dispatch is trimmed from a count, but one is from a number of cycles.
    let sandbox = Sandbox::empty();
    for (name, last) in [("old.csv", 100), ("new.csv", 900)] {
        let rows =
            (0..10).map(|n| if n == 9 { last } else { 100 }).map(|value| (100_000, format!("k,{value},{value}")));
        sandbox.write_launches(name, "Kernel_Name,SQ_INSTS_VALU,SQ_WAVE_CYCLES", rows);
    }
    for (counter, code) in [("SQ_INSTS_VALU", 1), ("SQ_WAVE_CYCLES", 0)] {
        sandbox.write("r.yaml", format!("rules: [{{formula: {counter}, max_rise: 5%}}]"));
        sandbox.expect(code, "pmcdump check new.csv --baseline old.csv --rules r.yaml");
    }
}

#[test]
fn the_slowest_tenth_counts_only_in_the_plain_sum() {
    let run = |usual, odd| (0..10).map(|n| ("k", 0, 64, if n == 4 { odd } else { usual }, 1)).collect::<Vec<_>>();
    slowdown(0, &run(100_000, 100_000), &run(100_000, 300_000));
    let sum = format!("{TIME}, statistic: sum, max_rise: 5%");
    let shown = [
        slowdown(1, &run(100_000, 100_000), &run(100_000, 301_000)),
        judge(1, &run(100_000, 100_000), &run(100_000, 160_000), &sum),
        judge(1, &run(100_000, 9_000_000), &run(110_000, 110_000), &sum),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn the_floor_is_250_ns_for_each_of_at_least_four_dispatches() {
    for (dispatches, before, floor) in [(8, 4000, 250), (2, 4000, 500), (1, 10_000, 1000)] {
        let run = |nanoseconds| times(dispatches, ("k", 0, 64, nanoseconds, 1));
        slowdown(0, &run(before), &run(before + floor - 1));
        slowdown(1, &run(before), &run(before + floor + 1));
    }
    // A kernel with 2% of the time must also add 0.2% to the total.
    let job = |ns| [times(1, ("main", 0, 64, 98_000_000, 1)), times(1, ("k", 0, 64, ns, 1))].concat();
    slowdown(1, &job(2_000_000), &job(2_201_000));
    assert_snapshot!(slowdown(0, &job(2_000_000), &job(2_199_000)));
}

#[test]
fn small_kernels_are_judged_together() {
    let job = |small: &[&'static str], nanoseconds| {
        let small = small.iter().map(|&name| (name, 0, 64, nanoseconds, 1));
        times(10, ("main", 0, 64, 100_000, 1)).into_iter().chain(small).collect::<Vec<_>>()
    };
    let (before, now) = (job(&["a"], 2000), job(&["a"], 4000));
    judge(1, &before, &now, &format!("{TIME}, min_share: 0%, max_rise: 5%"));
    judge(1, &before, &now, &format!("{TIME}, kernel: ^a, max_rise: 5%"));
    let shown = [
        slowdown(0, &job(&["a", "b"], 2000), &job(&["a", "b"], 4000)),
        // Three of them are 12 of 1,006 µs.
        slowdown(1, &job(&["a", "b", "c"], 2000), &job(&["a", "b", "c"], 4000)),
        judge(0, &before, &now, &format!("{TIME}, skip: 1, max_rise: 5%")),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn kernels_of_new_names_are_compared_with_those_that_went() {
    let job = |name, count, ns| [times(10, ("main", 0, 64, 100_000, 1)), times(count, (name, 0, 64, ns, 1))].concat();
    slowdown(0, &job("MT256", 4, 100_000), &job("MT192", 2, 219_000));
    let shown = [
        slowdown(1, &job("MT256", 4, 100_000), &job("MT192", 2, 221_000)),
        slowdown(0, &job("none", 0, 0), &job("tiny", 1, 9000)),
        slowdown(1, &job("none", 0, 0), &job("large", 1, 11_000)),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_sweep_that_dies_at_its_largest_size_is_incomplete() {
    let sweep =
        |small, large| [times(small, ("k", 0, 64, 10_000, 1)), times(large, ("k", 0, 4096, 1_000_000, 1))].concat();
    // 9 of 1,010 dispatches are missing, which are 9 of 20 ms.
    for rule in ["max_rise: 5%", "together: true, max_rise: 5%"] {
        let shown = judge(3, &sweep(1000, 10), &sweep(1000, 1), &format!("{TIME}, {rule}"));
        assert!(shown.contains("has only 55% of the baseline's work"), "{shown}");
    }
    slowdown(0, &sweep(1000, 10), &sweep(991, 10));
    // Another grid took their place.
    slowdown(0, &sweep(1000, 10), &[sweep(1000, 0), times(5, ("k", 0, 8192, 1_100_000, 1))].concat());

    let sandbox = Sandbox::empty();
    write(&sandbox, "old.csv", &sweep(1000, 10));
    write(&sandbox, "new.csv", &sweep(1000, 1));
    sandbox.expect(3, "pmcdump check new.csv --baseline old.csv --bench-json times.json");
    assert_eq!(sandbox.read("times.json"), "[]\n");
    // Such a run is left out of a baseline, and out of the advice to store one.
    sandbox.ok("pmcdump check old.csv --baseline new.csv --baseline old.csv");
    write(&sandbox, "slow.csv", &[sweep(1000, 0), times(10, ("k", 0, 4096, 1_200_000, 1))].concat());
    let advice = sandbox.expect(1, "pmcdump check new.csv slow.csv --baseline old.csv").stdout;
    assert!(advice.ends_with("pmcdump baseline slow.csv -o baseline.json\n"), "{advice}");
}

#[test]
fn a_run_that_lacks_the_work_of_one_rule_neither_passes_it_nor_outvotes_another() {
    // The last kernel has 1 of 181 ms, so the job as a whole is complete without it.
    let job = |count, ns| [times(20, ("main", 0, 64, 9_000_000, 1)), times(count, ("last", 0, 64, ns, 1))].concat();
    let sandbox = Sandbox::empty();
    for (name, run) in [("old.csv", job(20, 50_000)), ("slow.csv", job(20, 70_000)), ("short.csv", job(5, 70_000))] {
        write(&sandbox, name, &run);
    }
    for (keys, alone) in
        [("statistic: sum, max_rise: 5%", 3), ("together: true, max_rise: 5%", 3), ("statistic: sum, max: 1050000", 3)]
    {
        sandbox.write("r.yaml", format!("rules: [{{kernel: last, {TIME}, {keys}}}]"));
        for (runs, code) in [("short.csv", alone), ("short.csv slow.csv", 1), ("slow.csv short.csv", 1)] {
            sandbox.expect(code, &format!("pmcdump check {runs} --baseline old.csv --rules r.yaml"));
        }
    }
}

#[test]
fn a_kernel_with_a_new_grid_in_every_dispatch_makes_a_small_baseline() {
    let run = |percent: u64| (1..5000).map(|n| ("k", 0, 64 * n, u64::from(n) * percent, 1)).collect::<Vec<_>>();
    slowdown(0, &run(100), &run(104));
    slowdown(1, &run(100), &run(106));
    let sandbox = Sandbox::empty();
    write(&sandbox, "w.csv", &run(100));
    // A row for each of the 4,999 grids would take over 200 KB.
    assert!(sandbox.ok("pmcdump baseline w.csv -o /dev/stdout").stdout.len() < 20_000);
}

#[test]
fn a_bound_holds_on_each_gpu() {
    let run: Vec<Launch> = (0..9).map(|n| ("k", n % 3, 64, 1000, if n % 3 == 1 { 9 } else { 1 })).collect();
    assert_snapshot!(judge(1, &run, &run, "formula: X, max: 5"));
}

#[test]
fn together_sees_new_kernels_and_more_launches() {
    let (total, k) =
        (format!("{TIME}, statistic: sum, together: true, max_rise: 5%"), times(10, ("k", 0, 64, 100_000, 1)));
    let with = |name| [k.clone(), times(1, (name, 0, 64, 100_000, 1))].concat();
    judge(0, &k, &times(10, ("renamed", 0, 64, 100_000, 1)), &total);
    judge(1, &k, &with("k"), &total);
    judge(0, &k, &with("new"), &format!("{total}, exclude: new"));
    assert_snapshot!(judge(1, &k, &with("new"), &total) + &slowdown(0, &k, &with("k")));
}

#[test]
fn skip_counts_for_each_gpu() {
    let run: Vec<Launch> = (0..8).map(|n| ("k", n % 4, 64, if n < 4 { 900 } else { 100 }, 1)).collect();
    judge(0, &run, &run, &format!("{TIME}, skip: 1, statistic: max, max: 100"));
}

#[test]
fn zero_is_a_value_and_time_needs_no_counter() {
    let run = times(3, ("k", 0, 64, 100, 0));
    judge(0, &run, &run, "formula: X, max: 0, max_rise: 0%");
    let sandbox = Sandbox::empty();
    sandbox.write("dead.csv", "Kernel_Name,BeginNs,EndNs,X,SQ_WAVES\nk,1,3,5,0\n");
    sandbox.write("bare.csv", "Kernel_Name,BeginNs,EndNs\nk,1,3\n");
    for (file, formula, code) in [("dead", "formula: X", 3), ("dead", TIME, 0), ("bare", TIME, 0)] {
        sandbox.write("r.yaml", format!("rules: [{{{formula}, max: 9}}]"));
        sandbox.expect(code, &format!("pmcdump check {file}.csv --rules r.yaml"));
    }
}

#[test]
fn a_pattern_keeps_its_text_and_finds_short_names() {
    let run = [("void ns::gemm_128_128(int).kd", 0, 64, 1, 9), ("gemm_128128", 0, 64, 1, 1)];
    for (keys, code) in
        [("kernel: 128_128", 1), ("kernel: ^gemm_128_128$", 1), ("kernel: 'int\\)$'", 1), ("exclude: _128_128", 0)]
    {
        judge(code, &run, &run, &format!("{keys}, formula: X, max: 5"));
    }
}

#[test]
fn strict_json_agrees_with_the_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.write("r.yaml", "rules: [{formula: SUM(End_Timestamp - Start_Timestamp), min: 1}]");
    let run = sandbox.expect(1, "pmcdump check -q fixtures/mi325x --rules r.yaml --json --strict --gpu MI100");
    assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()["verdict"], "fail");
    assert_snapshot!(run.stderr);
}

#[test]
fn markdown_leaves_out_passes_first() {
    let sandbox = Sandbox::empty();
    let rows: String = (0..1500).map(|kernel| format!("k{kernel},{kernel}\n")).collect();
    sandbox.write("w.csv", format!("Kernel_Name,X\n{rows}"));
    sandbox.write("r.yaml", format!("rules: [{{name: '{}', formula: X, max: 1498}}]", "|".repeat(130)));
    sandbox.expect(1, "pmcdump check w.csv --rules r.yaml --all --markdown s.md");
    let summary = sandbox.read("s.md");
    assert!(summary.len() < 1 << 20 && summary.contains("k1499") && summary.contains("rows left out for size"));
}
