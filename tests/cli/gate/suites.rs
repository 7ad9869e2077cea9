//! A kernel library's benchmark suite: a verdict for each case.

use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::Value;

use crate::reports::pages::reading;
use crate::sandbox::{Sandbox, seeded};

/// One entry of a range, or none if it has no name: the kernels that it launches, each with its grid and nanoseconds.
#[derive(Clone)]
struct Call(String, Vec<(&'static str, u64, u64)>);

fn calls(count: usize, name: &str, kernels: &[(&'static str, u64, u64)]) -> Vec<Call> {
    vec![Call(name.into(), kernels.to_vec()); count]
}

/// The process starts two minutes after the one with the PID before. A kernel misses L2 once in each microsecond.
fn write(sandbox: &Sandbox, folder: &str, pid: u64, calls: &[Call]) {
    let mut kernels = "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Grid_Size,Correlation_Id,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n".to_owned();
    let mut markers = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n".to_owned();
    let mut now = pid * 120_000_000_000;
    let mut dispatch = 0;
    for (id, Call(name, launched)) in (1..).zip(calls) {
        if !name.is_empty() {
            markers += &format!("MARKER_CORE_RANGE_API,\"{name}\",{pid},{pid},{id},{now},{}\n", now + 5);
        }
        for (kernel, grid, ns) in launched {
            dispatch += 1;
            kernels +=
                &format!("{dispatch},2,{pid},{kernel},{grid},{id},{now},{},TCC_MISS_sum,{}\n", now + ns, ns / 1000);
            now += ns;
        }
    }
    sandbox.write(&format!("{folder}/{pid}_counter_collection.csv"), kernels);
    sandbox.write(&format!("{folder}/{pid}_marker_api_trace.csv"), markers);
}

/// The results that are not green, which must be the same against the old run and its stored baseline.
fn judge(code: i32, old: &[Vec<Call>], new: &[Vec<Call>], options: &str) -> Vec<Value> {
    let sandbox = Sandbox::empty();
    for (folder, processes) in [("old", old), ("new", new)] {
        (1..).zip(processes).for_each(|(pid, calls)| write(&sandbox, folder, pid, calls));
    }
    sandbox.ok("pmcdump baseline old --suite -o stored.json");
    let [live, stored] = ["old", "stored.json"]
        .map(|old| sandbox.json(code, &format!("pmcdump check new --baseline {old} --suite {options}")));
    assert_eq!(live["results"], stored["results"]);
    live["results"].as_array().unwrap().iter().filter(|result| result["verdict"] != "pass").cloned().collect()
}

fn once(code: i32, old: &[Vec<Call>], new: &[Vec<Call>]) -> Vec<Value> {
    judge(code, &[old.concat()], &[new.concat()], "")
}

#[test]
fn the_reports_of_the_fixture() {
    let sandbox = Sandbox::new();
    let check = "pmcdump check fixtures/suite-regressed --baseline fixtures/suite --suite";
    let log = sandbox.show(1, &format!("{check} --markdown s.md --junit j.xml --bench-json b.json --html p.html"));
    let diff = sandbox.show(0, "pmcdump diff fixtures/suite fixtures/suite-regressed --suite");
    assert_snapshot!([log, sandbox.read("s.md"), sandbox.read("b.json"), diff].join("\n"));
    assert_eq!(sandbox.read("j.xml").matches("classname=\"Case time\"").count(), 7);
    assert!(reading(&sandbox.read("p.html")).contains("# Change of each case\n[dots: 6, limits: 1;"));

    sandbox.ok("pmcdump init fixtures/suite --suite");
    let by_file = sandbox.json(1, &check.replace("--suite", "--rules rules.yaml"));
    assert_eq!(by_file["results"], sandbox.json(1, check)["results"]);
    assert_snapshot!("rules_of_a_suite", sandbox.read("rules.yaml"));
}

#[test]
fn a_case_is_the_sum_of_its_kernels_whatever_their_names() {
    let tuning = |count| calls(count, "", &[("candidate", 64, 400_000)]);
    let old = [tuning(200), calls(20, "gemm", &[("tile64", 64, 100_000)])];
    once(0, &old, &[tuning(0), calls(9, "gemm", &[("split", 64, 90_000), ("reduce", 64, 20_000)])]);
    let failed = once(1, &old, &[tuning(900), calls(50, "gemm", &[("split", 64, 90_000), ("reduce", 64, 21_000)])]);
    assert_eq!([&failed[0]["baseline"], &failed[0]["value"]], [100e3, 111e3]);
}

#[test]
fn a_range_around_the_whole_loop_counts_its_main_kernel_and_a_flush_hides_nothing() {
    let looped = |count, ns| [calls(1, "norm", &[("flush", 4096, 60_000), ("norm", 64, ns)].repeat(count))];
    once(0, &looped(30, 10_000), &looped(90, 10_900));
    let failed = once(1, &looped(30, 10_000), &looped(90, 11_100));
    assert_eq!([&failed[0]["baseline"], &failed[0]["value"]], [70e3, 71.1e3]);
    assert_snapshot!(failed[0]["reason"].as_str().unwrap(), @"its kernel norm rose by 11%, more than 10%");

    let sandbox = Sandbox::empty();
    write(&sandbox, "old", 1, &looped(30, 10_000).concat());
    write(&sandbox, "new", 1, &looped(30, 14_000).concat());
    let log = sandbox.expect(1, "pmcdump check new --baseline old --suite").stdout;
    assert_snapshot!(log.lines().next().unwrap(), @"FAIL: norm is 5.7% slower as a whole, but its kernel norm rose by 40%, more than 10%.");
}

#[test]
fn a_change_within_the_floor_of_a_call_passes() {
    let tiny = |ns| [calls(25, "fill", &[("k", 64, ns)])];
    once(0, &tiny(2000), &tiny(2250));
    once(1, &tiny(2000), &tiny(2260));
}

#[test]
fn a_missing_case_is_unjudged_and_a_new_one_passes() {
    let case = |name| calls(5, name, &[("k", 64, 9000)]);
    assert_eq!(once(3, &[case("a"), case("b")], &[case("a")])[0]["range"], "b");
    judge(0, &[[case("a"), case("b")].concat()], &[case("a")], "--allow-less-work");
    once(0, &[case("a")], &[case("a"), case("b")]);
    judge(3, &[case("a")], &[case("b")], "--allow-less-work");
    let unmarked = once(3, &[case("a")], &[case("")]);
    assert_snapshot!(unmarked[0]["reason"].as_str().unwrap(), @"the new run has no ranges; profile it with --marker-trace, as the baseline was");
}

#[test]
fn without_ranges_each_shape_is_a_case_and_changed_grids_pair_in_order() {
    let sweep = |shapes: &[(u64, u64)]| {
        let set_up = calls(2, "", &[("fill", 64, shapes[0].1 * 9)]);
        [vec![set_up], shapes.iter().map(|&(grid, ns)| calls(5, "", &[("gemm", grid, ns)])).collect()].concat()
    };
    let old = sweep(&[(512, 12_000), (4096, 900_000)]);
    once(0, &old, &sweep(&[(512, 13_000), (4096, 900_000)]));
    assert_eq!(once(1, &old, &sweep(&[(512, 14_000), (4096, 900_000)]))[0]["groups"][0]["grid"], 512);
    once(0, &old, &sweep(&[(256, 12_000), (2048, 900_000)]));
    once(1, &old, &sweep(&[(256, 14_000), (2048, 900_000)]));
    let unpaired = once(3, &old, &sweep(&[(256, 12_000), (1024, 90_000), (2048, 900_000)]));
    assert!(unpaired[0]["reason"].as_str().unwrap().contains("name the cases"));
}

#[test]
fn processes_that_follow_each_other_are_one_suite_unless_they_share_a_case() {
    let process = |name, ns| [calls(1, "", &[("fill", 64, 900)]), calls(5, name, &[("k", 64, ns)])].concat();
    let old = [process("a", 9000), process("b", 90_000)];
    judge(0, &old, &[process("b", 90_000), process("a", 9000)], "");
    judge(1, &old, &[process("b", 90_000), process("a", 11_000)], "");
    judge(3, &old, &[[process("a", 9000), process("b", 90_000)].concat(), process("b", 90_000)], "");
}

#[test]
fn a_green_suite_is_short_and_a_failed_case_has_its_evidence() {
    let sandbox = Sandbox::empty();
    let suite = |cases: std::ops::Range<u64>, percent: fn(u64) -> u64| {
        cases.flat_map(|case| calls(3, &format!("case {case}"), &[("k", 64, 1000 * percent(case))])).collect::<Vec<_>>()
    };
    write(&sandbox, "old", 1, &suite(0..500, |_| 100));
    write(&sandbox, "green", 1, &suite(0..510, |case| 70 + case % 40));
    write(&sandbox, "red", 1, &suite(0..500, |case| if case % 250 == 7 { 120 + case } else { 100 }));
    let green = sandbox.ok("pmcdump check green --baseline old --suite").stdout;
    assert!(green.lines().count() <= 15);
    assert_snapshot!(green + &sandbox.show(1, "pmcdump check red --baseline old --suite"));
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn only_the_slower_case_fails_whatever_its_size_and_the_numbers_of_calls(
        cases in prop::collection::vec((3_000..9_000_000_u64, 3..30_usize, 3..30_usize), 1..8),
        slow in any::<prop::sample::Index>(),
    ) {
        let slow = slow.index(cases.len());
        let suite = |is_new, percent| {
            let case = |(at, &(ns, before, now)): (usize, &(u64, usize, usize))| {
                calls(if is_new { now } else { before }, &at.to_string(), &[("k", 64, if at == slow { ns * percent / 100 } else { ns })])
            };
            Vec::from_iter(cases.iter().enumerate().map(case))
        };
        once(0, &suite(false, 100), &suite(true, 109));
        let failed = once(1, &suite(false, 100), &suite(true, 111));
        prop_assert!(failed.len() == 1 && failed[0]["range"].as_str() == Some(&slow.to_string()));
    }
}
