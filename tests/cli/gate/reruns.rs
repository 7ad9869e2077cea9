//! Whole runs under the default rules: incomplete ones, ranks, filters, collectives and repeats.

use insta::assert_snapshot;
use proptest::prelude::*;

use crate::sandbox::{Sandbox, seeded};

/// Each kernel with its nanoseconds and its scratch memory.
type Step = [(&'static str, u64, u32)];
const STEP: &Step = &[("gemm", 900_000, 0), ("softmax", 200_000, 0)];

/// One process: `steps` times the kernels, each at `percent` of its time.
#[derive(Clone, Copy)]
struct Rank<'a> {
    step: &'a Step,
    steps: u64,
    percent: u64,
    gpu: u32,
}

const USUAL: Rank = Rank { step: STEP, steps: 20, percent: 100, gpu: 2 };

fn at(percent: u64) -> Rank<'static> {
    Rank { percent, ..USUAL }
}

fn write(sandbox: &Sandbox, folder: &str, ranks: &[Rank]) {
    for (pid, rank) in (100..).zip(ranks) {
        let row = |&(kernel, ns, scratch): &(&str, u64, u32)| {
            (ns * rank.percent / 100, format!("K,{kernel},{},{pid},{scratch}", rank.gpu))
        };
        let rows = (0..rank.steps).flat_map(|_| rank.step.iter().map(row));
        let header = "Kind,Kernel_Name,Agent_Id,Process_Id,Scratch_Size";
        sandbox.write_launches(&format!("{folder}/{pid}_kernel_trace.csv"), header, rows);
    }
}

/// The report on some runs, which must be the same against the old runs and against their stored baseline.
fn gate(code: i32, old: &[&[Rank]], new: &[&[Rank]], options: &str) -> String {
    let sandbox = Sandbox::empty();
    for (side, runs) in [("old", old), ("new", new)] {
        runs.iter().enumerate().for_each(|(number, ranks)| write(&sandbox, &format!("{side}{number}"), ranks));
    }
    sandbox.ok("pmcdump baseline old? -o stored.json");
    let live: String = (0..old.len()).map(|number| format!("--baseline old{number} ")).collect();
    let [live, stored] = [&live, "--baseline stored.json"]
        .map(|baseline| sandbox.json(code, &format!("pmcdump check new? {baseline} {options}")));
    assert_eq!([&live["results"], &live["notes"]], [&stored["results"], &stored["notes"]]);
    sandbox.show(code, &format!("pmcdump check new? --baseline stored.json {options}")) + "\n"
}

fn once(code: i32, old: &[Rank], new: &[Rank], options: &str) -> String {
    gate(code, &[old], &[new], options)
}

#[test]
fn five_percent_on_a_kernel_or_new_scratch_memory_fails() {
    once(0, &[USUAL], &[at(105)], "");
    once(1, &[USUAL], &[at(106)], "");
    let with = |step| [Rank { step, ..USUAL }];
    let shown = [
        once(1, &[USUAL], &with(&[("gemm", 900_000, 0), ("softmax", 220_000, 0)]), ""),
        once(1, &[USUAL], &with(&[("gemm", 900_000, 16), ("softmax", 200_000, 0)]), ""),
        once(1, &[USUAL], &with(&[("gemm", 900_000, 0), ("softmax_v2", 200_000, 16)]), ""),
        once(0, &[USUAL], &with(&[("gemm", 800_000, 0), ("softmax_v2", 150_000, 0)]), ""),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_pass_over_its_limit_says_why() {
    // 0.6 µs more is 12% of 5 µs, and within the floor of 1 µs, which is 20%.
    let with = |step| [Rank { step, steps: 1, ..USUAL }];
    assert_snapshot!(once(0, &with(&[("copy", 5_000, 0)]), &with(&[("copy_v2", 5_600, 0)]), ""));
}

#[test]
fn an_incomplete_run_is_unjudged_unless_it_fails() {
    let short = Rank { steps: 1, ..USUAL };
    let crashed = once(3, &[USUAL], &[short], "");
    // A slower run that is whole gets this advice, and one that stopped early must not.
    let advises = |report: &str| report.contains("pmcdump baseline");
    assert_eq!([advises(&crashed), advises(&once(1, &[USUAL], &[at(110)], ""))], [false, true]);
    once(0, &[USUAL], &[short], "--allow-less-work");
    let mut one_short = [USUAL; 60];
    one_short[7].steps = 19;
    once(3, &[USUAL; 60], &one_short, "");
    assert_snapshot!(crashed + &once(3, &[USUAL; 3], &[USUAL; 2], "--allow-less-work"));
}

#[test]
fn storing_a_run_is_advised_only_if_it_is_complete() {
    let advice = |report: String| report.lines().find(|line| line.contains("pmcdump baseline")).map(str::to_owned);
    let short = Rank { steps: 1, ..at(110) };
    assert_eq!(advice(once(3, &[USUAL], &[Rank { steps: 1, ..USUAL }], "")), None);
    assert_eq!(advice(once(1, &[USUAL], &[short], "")), None);
    assert_eq!(advice(once(1, &[USUAL; 3], &[at(110); 2], "")), None);
    let repeated = gate(1, &[&[USUAL]], &[&[short], &[at(110)], &[short]], "");
    assert_eq!(advice(repeated).unwrap(), "  pmcdump baseline new1 -o stored.json");
}

#[test]
fn ranks_pair_by_their_values_and_helpers_are_ignored() {
    once(0, &[at(100), at(150), at(200)], &[at(200), at(100), at(150)], "");
    let helper = |steps| Rank { step: &[("fill", 10_000, 0)], steps, ..USUAL };
    // 0.95% and 1.05% of the busiest device's time are the same device.
    once(0, &[USUAL, Rank { percent: 105, ..helper(22) }], &[USUAL, Rank { percent: 95, ..helper(22) }], "");
    let shown = [once(1, &[USUAL; 3], &[USUAL, at(120), USUAL], ""), once(0, &[USUAL], &[USUAL, helper(2)], "")];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_stored_baseline_is_narrowed_to_the_filters_or_says_that_it_cannot_be() {
    let gpus = |second| [USUAL, Rank { gpu: 3, ..at(second) }];
    for filter in ["--gpu-id", "--pid"] {
        let [first, second] = if filter == "--pid" { [100, 101] } else { [2, 3] };
        once(0, &gpus(50), &gpus(70), &format!("{filter} {first}"));
        once(1, &gpus(50), &gpus(70), &format!("{filter} {second}"));
    }
    let sandbox = Sandbox::empty();
    write(&sandbox, "run", &gpus(100));
    let stored = |stored, wanted| {
        format!(
            "rm -f b.json; pmcdump baseline -q run {stored} -o b.json; pmcdump check run --baseline b.json {wanted}"
        )
    };
    sandbox.ok(&stored("", "-k gemm"));
    sandbox.ok(&stored("-d 1-20", "-d 1-20"));
    sandbox.expect(3, &stored("--gpu-id 2", ""));
    sandbox.expect(3, &stored("-k gemm", ""));
    assert_snapshot!(sandbox.show(3, &stored("", "-d 1-20")));
}

#[test]
fn collectives_are_left_out_unless_there_is_little_else() {
    let job = |gemm, wait| [("gemm", gemm, 0), ("ncclDevKernel", wait, 0)];
    let judge =
        |code, old: &Step, new: &Step| once(code, &[Rank { step: old, ..USUAL }], &[Rank { step: new, ..USUAL }], "");
    judge(1, &job(100_000, 5_000_000), &job(110_000, 4_000_000));
    judge(1, &job(1000, 5_000_000), &job(1000, 6_000_000));
    // The baseline decides. Here the wait grows from 98.8% of the time to 99.1%.
    judge(0, &job(120_000, 10_000_000), &job(120_000, 13_000_000));
    assert_snapshot!(judge(0, &job(100_000, 100_000), &job(100_000, 300_000)));
}

#[test]
fn the_median_of_the_baseline_meets_the_best_complete_new_run() {
    let runs = |percents: &[u64]| percents.iter().map(|&percent| [at(percent)]).collect::<Vec<_>>();
    let judge = |code, old: &[u64], new: &[u64]| {
        let (old, new) = (runs(old), runs(new));
        gate(
            code,
            &old.iter().map(|run| &run[..]).collect::<Vec<_>>(),
            &new.iter().map(|run| &run[..]).collect::<Vec<_>>(),
            "",
        )
    };
    judge(0, &[100, 80, 100], &[130, 105]);
    judge(1, &[100, 80, 100], &[130, 106]);
    // The spread widens 5% to at most 10%, however far off a run is.
    judge(0, &[100, 100, 115], &[110]);
    judge(1, &[100, 100, 115], &[111]);
    judge(1, &[100, 200], &[111]);
    let crashed = [Rank { steps: 2, ..USUAL }];
    gate(0, &[&crashed, &[USUAL]], &[&[USUAL]], "");
    gate(1, &[&[USUAL]], &[&crashed, &[at(110)]], "--allow-less-work");
    assert_snapshot!(judge(0, &[100, 100, 108], &[107]) + &gate(1, &[&[USUAL]], &[&crashed, &[at(110)]], ""));
}

#[test]
fn what_is_missing_for_a_comparison_is_said() {
    let sandbox = Sandbox::new();
    sandbox.write_launches("bare.csv", "Kernel_Name", [(1000, "k")]);
    sandbox.write_launches("scratch.csv", "Kernel_Name,Scratch_Size", [(1000, "k,0")]);
    let old = "--baseline fixtures/stored/baseline-v2.json";
    let shown = [
        sandbox.show(0, "pmcdump check scratch.csv --baseline bare.csv"),
        sandbox.show(3, "pmcdump check fixtures/kernel-trace --baseline fixtures/mi325x"),
        sandbox.show(2, "pmcdump check bare.csv"),
        sandbox.show(3, &format!("pmcdump check bare.csv {old} {old}")),
    ];
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn no_next_step_drops_kernels_or_rules_from_a_stored_file() {
    let sandbox = Sandbox::empty();
    write(&sandbox, "old", &[USUAL]);
    write(&sandbox, "new", &[at(110)]);
    sandbox.ok("pmcdump baseline old -o stored.json");
    sandbox.write("time.yaml", "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    let advised = |options| {
        let report = sandbox.expect(1, &format!("pmcdump check new --baseline stored.json {options}")).stdout;
        report.rsplit(' ').next().unwrap().trim().to_owned()
    };
    // A baseline for `time.yaml` would have no scratch sizes.
    assert_eq!(["", "-k gemm", "--rules time.yaml"].map(advised), ["stored.json", "baseline.json", "baseline.json"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    /// PIDs, and so the order of the files, go by the order of the ranks.
    #[test]
    fn the_order_of_files_and_pids_changes_no_verdict(
        ranks in prop::collection::vec((100..300_u64, 95..112_u64, 18..24_u64), 2..5),
        turn in 1..4_usize,
    ) {
        let sandbox = Sandbox::empty();
        write(&sandbox, "old", &Vec::from_iter(ranks.iter().map(|(percent, ..)| at(*percent))));
        let mut new = Vec::from_iter(ranks.iter().map(|(percent, factor, steps)| Rank { steps: (*steps).min(20), ..at(percent * factor / 100) }));
        write(&sandbox, "a", &new);
        new.rotate_left(turn % ranks.len());
        write(&sandbox, "b", &new);
        let [a, b] = ["a", "b"].map(|new| sandbox.run(&format!("pmcdump check {new} --baseline old")).code);
        prop_assert!(a == b && a != 2);
    }

    #[test]
    fn a_run_that_stops_early_never_passes(ranks in 1..4_usize, stopped in 0..4_usize, steps in 1..20_u64, percent in 50..105_u64) {
        let mut new = vec![at(percent); ranks];
        new[stopped % ranks].steps = steps;
        once(3, &vec![USUAL; ranks], &new, "");
    }

    /// Each size is a grid of its own, with its dispatches and their microseconds.
    #[test]
    fn a_sweep_that_lacks_over_two_percent_of_its_time_is_unjudged(
        sizes in prop::collection::vec((1..200_usize, 10..100_u64), 1..5),
        last_us in 1_000..100_000_u64,
        lost in 1..4_usize,
    ) {
        let sizes = sizes.into_iter().chain([(3, last_us)]).zip(1..);
        let rows: Vec<_> = sizes.flat_map(|((count, us), grid)| vec![(1000 * us, format!("k,{grid}")); count]).collect();
        let kept = &rows[..rows.len() - lost];
        let time = |rows: &[(u64, String)]| rows.iter().map(|(ns, _)| ns).sum::<u64>();
        prop_assume!(100 * time(kept) < 98 * time(&rows));
        let sandbox = Sandbox::empty();
        sandbox.write_launches("old.csv", "Kernel_Name,Grid_Size", rows.clone());
        sandbox.write_launches("new.csv", "Kernel_Name,Grid_Size", kept.to_vec());
        sandbox.expect(3, "pmcdump check new.csv --baseline old.csv");
    }
}
