//! Verdicts on whole jobs: shapes, GPUs, floors and the waiver.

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
    let [direct, stored] = ["before.csv", "stored.json"].map(|baseline| {
        sandbox.expect(code, &format!("pmcdump check now.csv --rules r.yaml --baseline {baseline}")).stdout
    });
    assert_eq!(direct, stored);
    format!("# {rule}\n{direct}\n")
}

fn slowdown(code: i32, before: &[Launch], now: &[Launch]) -> String {
    judge(code, before, now, &format!("{TIME}, max_rise: 5%"))
}

#[test]
fn the_worst_shape_or_gpu_decides() {
    let shapes = |large, hits| [times(15, ("k", 0, 64, 20_000, 90)), times(5, ("k", 0, 4096, large, hits))].concat();
    let gpus = |first: u32, slow| {
        (0..24).map(|n| ("k", first + n % 8, 64, if n % 8 == 3 { slow } else { 50_000 }, 1)).collect::<Vec<_>>()
    };
    slowdown(0, &gpus(0, 50_000), &gpus(2, 50_000));
    let shown = [
        slowdown(1, &shapes(1_000_000, 90), &shapes(1_100_000, 90)),
        judge(1, &shapes(1_000_000, 90), &shapes(1_000_000, 20), "formula: X, max_drop: 2%"),
        slowdown(1, &gpus(0, 50_000), &gpus(2, 100_000)),
        slowdown(3, &shapes(1_000_000, 90)[..15], &shapes(1_000_000, 90)),
        slowdown(0, &shapes(1_000_000, 90), &shapes(500_000, 90)),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_slow_tail_or_wide_noise_does_not_pass() {
    let run = |of: fn(u64) -> u64| (0..10).map(|n| ("k", 0, 64, of(n), 1)).collect::<Vec<_>>();
    let tail = slowdown(3, &run(|_| 100_000), &run(|n| if n == 4 { 300_000 } else { 100_000 }));
    let noisy = slowdown(3, &run(|_| 100_000), &run(|n| 80_000 + 40_000 * (n % 2)));
    assert_snapshot!(tail + &noisy);
}

#[test]
fn the_floor_is_one_percent_and_a_time() {
    for (launches, before, within, beyond) in [(3, 4000, 4539, 4541), (2, 100_000, 150_999, 151_001)] {
        let run = |nanoseconds| times(launches, ("k", 0, 64, nanoseconds, 1));
        slowdown(3, &run(before), &run(within));
        slowdown(1, &run(before), &run(beyond));
    }
}

#[test]
fn small_kernels_are_waived_unless_they_add_up() {
    let job = |small: &[&'static str], nanoseconds| {
        let small = small.iter().map(|&name| (name, 0, 64, nanoseconds, 1));
        times(10, ("main", 0, 64, 100_000, 1)).into_iter().chain(small).collect::<Vec<_>>()
    };
    let shown = [
        slowdown(0, &job(&["a", "b"], 4000), &job(&["a", "b"], 8000)),
        // Three of them add 12 of 1,012 µs.
        slowdown(3, &job(&["a", "b", "c"], 4000), &job(&["a", "b", "c"], 8000)),
        judge(3, &job(&["a"], 4000), &job(&["a"], 8000), &format!("{TIME}, kernel: ^a, max_rise: 5%")),
        judge(0, &job(&["a"], 4000), &job(&["a"], 8000), &format!("{TIME}, skip: 1, max_rise: 5%")),
    ];
    assert_snapshot!(shown.concat());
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
    sandbox.write("r.yaml", format!("rules: [{{name: {}, formula: X, max: 1498}}]", "a_|".repeat(130)));
    sandbox.expect(1, "pmcdump check w.csv --rules r.yaml --markdown s.md");
    let summary = sandbox.read("s.md");
    assert!(summary.len() < 1 << 20 && summary.contains("k1499") && summary.contains("left out for size"));
}
