//! `diff`: pairing kernels, and what is listed.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const HEADER: &str = "Kernel_Name,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,TCC_HIT_sum,TCC_MISS_sum,TCC_REQ_sum";

/// How many launches, their nanoseconds, and their cells under `HEADER`.
type Launches = (usize, u64, &'static str);

fn pair(old: &[Launches], new: &[Launches]) -> Sandbox {
    let sandbox = Sandbox::empty();
    for (name, run) in [("old.csv", old), ("new.csv", new)] {
        sandbox.write_launches(name, HEADER, run.iter().flat_map(|&(count, time, cells)| vec![(time, cells); count]));
    }
    sandbox
}

const DIFF: &str = "pmcdump diff -q old.csv new.csv --gpu MI325X";

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(key).unwrap().clone()).collect()
}

#[test]
fn the_regressed_fixture() {
    let diff = "pmcdump diff -q fixtures/mi325x";
    assert_snapshot!(Sandbox::new().show_all(
        0,
        &[
            format!("{diff} fixtures/mi325x-regressed --markdown diff.md; cat diff.md"),
            format!("{diff} fixtures/mi325x-regressed -k gemm --all --threshold 13"),
            format!("{diff} fixtures/mi325x"),
            format!("{diff} fixtures/kernel-trace"),
        ]
    ));
}

#[test]
fn a_rate_that_mirrors_the_time_is_set_aside() {
    let sandbox = pair(&[(6, 100_000, "k,640,64,2048,90,10,100")], &[(6, 125_000, "k,640,64,2560,60,40,100")]);
    let kernel = &sandbox.json(0, DIFF)["kernels"][0];
    assert_eq!(kernel["time"]["change_percent"], 25.0);
    assert_eq!(kernel["launch"], json!([{"name": "LDS_Per_Workgroup", "old": 2048, "new": 2560}]));
    assert_eq!(each(&kernel["follows_time"], "/metric"), json!(["L2 Cache BW"]));
    // Four times the misses is further than two thirds of the hits.
    assert_eq!(each(&kernel["counters"], "/new"), json!([40.0, 60.0]));
    assert_snapshot!(sandbox.show(0, &format!("{DIFF} --json")));
}

#[test]
fn kernels_pair_by_name_by_being_left_over_or_as_told() {
    let same = (6, 100_000, "same.kd,64,64,0,1,1,2");
    let (a, b) = ((6, 200_000, "f<1>,64,64,0,1,1,2"), (6, 50_000, "g,64,64,0,1,1,2"));
    let (c, d) = ((6, 300_000, "f<2>,64,64,0,1,1,2"), (6, 10_000, "h,64,64,0,1,1,2"));
    let renamed = pair(&[same, a], &[(6, 100_000, "same,64,64,0,1,1,2"), c]);
    assert_eq!(each(&renamed.json(0, DIFF)["kernels"], "/status"), json!(["renamed", "paired"]));
    let several = pair(&[same, a, b], &[same, c, d]);
    assert_snapshot!(
        [
            renamed.show(0, DIFF),
            several.show_all(0, &[DIFF.to_owned(), format!("{DIFF} --pair ^f=^h")]),
            several.show_all(
                2,
                &["--pair .=h", "--pair g", "--threshold=-1", "-k none"].map(|more| format!("{DIFF} {more}"))
            ),
        ]
        .join("\n")
    );
}

#[test]
fn a_slower_minority_shape_is_found() {
    let small = (20, 10_000, "k,64,64,0,1,1,2");
    let sandbox = pair(&[small, (4, 500_000, "k,6400,64,0,1,1,2")], &[small, (4, 1_000_000, "k,6400,64,0,1,1,2")]);
    assert_snapshot!(sandbox.show(0, DIFF));
}

#[test]
fn noise_floors_and_the_threshold_decide_the_finding() {
    let finding = |old: &[u64], new: &[u64], options: &str| {
        let run = |times: &[u64]| times.iter().map(|&time| (1, time, "k,64,64,0,1,1,2")).collect::<Vec<_>>();
        pair(&run(old), &run(new)).json(0, &format!("{DIFF} {options}"))["kernels"][0]["time"]["finding"].clone()
    };
    assert_eq!(finding(&[100_000; 6], &[101_900; 6], ""), "same");
    assert_eq!(finding(&[100_000; 6], &[97_000; 6], ""), "faster");
    assert_eq!(finding(&[100_000; 6], &[103_000; 6], "--threshold 5%"), "same");
    assert_eq!(finding(&[2_000; 6], &[2_200; 6], ""), "unclear", "within the floor of 0.25 µs");
    assert_eq!(finding(&[100_000; 3], &[100_000, 300_000, 100_000], ""), "same", "the slowest is trimmed");
}

#[test]
fn single_launches_and_other_gpus_are_pointed_out() {
    let sandbox = pair(&[(1, 100_000, "k,64,64,0,9,1,10")], &[(1, 300_000, "k,64,64,0,1,9,10")]);
    let other = "pmcdump diff -q fixtures/layouts/omniperf1 fixtures/layouts/joined --threshold 1000";
    assert_snapshot!(sandbox.show(0, DIFF) + "\n" + &Sandbox::new().show(0, other));
}
