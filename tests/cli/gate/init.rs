//! `init`: the first rules.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

/// Each kernel with its nanoseconds and scratch size, launched `count` times in turn.
fn write(sandbox: &Sandbox, name: &str, count: usize, kernels: &[(&str, u64, u32)]) {
    let launch = |(kernel, time, scratch): &(&str, u64, u32)| (*time, format!("\"{kernel}\",{scratch}"));
    sandbox.write_launches(
        name,
        "Kernel_Name,Scratch_Per_Workitem",
        (0..count).flat_map(|_| kernels.iter().map(launch)),
    );
}

#[test]
fn the_rules_pass_on_their_run_and_fail_on_the_regressed_one() {
    let sandbox = Sandbox::new();
    assert_snapshot!(sandbox.show(0, "pmcdump init fixtures/mi325x && cat rules.yaml"));
    sandbox.ok("pmcdump check --strict fixtures/mi325x --rules rules.yaml --baseline fixtures/mi325x");
    sandbox.expect(1, "pmcdump check fixtures/mi325x-regressed --rules rules.yaml --baseline fixtures/mi325x");
}

#[test]
fn tolerances_are_round_numbers_above_the_drift_and_the_floor() {
    let sandbox = Sandbox::empty();
    write(
        &sandbox,
        "a.csv",
        8,
        &[("steady", 100_000, 0), ("drifts", 100_000, 0), ("short", 5_000, 8), ("tiny", 500, 0)],
    );
    write(
        &sandbox,
        "b.csv",
        8,
        &[("steady", 100_000, 0), ("drifts", 103_000, 0), ("short", 5_000, 8), ("tiny", 900, 0)],
    );
    // Unlike kernels of one shape are no noise. 3 x 3% makes 10%, and 1% + 0.5 of 5 µs makes 15%.
    assert_snapshot!(sandbox.show(0, "pmcdump init a.csv b.csv >/dev/null && cat rules.yaml"));
    sandbox.ok("pmcdump check a.csv --rules rules.yaml --baseline b.csv");
    sandbox.ok("pmcdump check b.csv --rules rules.yaml --baseline a.csv");
}

#[test]
fn every_kernel_that_matters_is_guarded_whatever_its_name() {
    let sandbox = Sandbox::empty();
    let long = "Cijk_".repeat(40);
    let names =
        ["f", "void f<1>(int)", "true", "007", "it's: #1", "a+b\u{85}é", "_ZN2ns4gemmIfEEvPT_.kd", &long, "null"];
    let kernels = |slower: usize| -> Vec<(&str, u64, u32)> {
        names.iter().zip(0..).map(|(name, at)| (*name, if at == slower { 120_000 } else { 100_000 }, 0)).collect()
    };
    write(&sandbox, "good.csv", 3, &kernels(usize::MAX));
    sandbox.ok("pmcdump init good.csv && pmcdump check good.csv --rules rules.yaml --baseline good.csv");
    for slower in 0..names.len() {
        write(&sandbox, "slower.csv", 3, &kernels(slower));
        sandbox.expect(1, "pmcdump check slower.csv --rules rules.yaml --baseline good.csv");
    }
}

#[test]
fn what_cannot_be_done_is_said() {
    let sandbox = Sandbox::new();
    write(&sandbox, "once.csv", 1, &[("k", 9_000, 0)]);
    sandbox.write("bare.csv", "Kernel_Name,X\nk,1\n");
    let done = [
        "pmcdump init once.csv && cat rules.yaml",
        "pmcdump init fixtures/mi325x fixtures/mi325x-regressed --force >/dev/null",
    ];
    let refused = [
        "pmcdump init once.csv",
        "pmcdump init once.csv -o once.csv --force",
        "pmcdump init bare.csv -o other.yaml",
        "pmcdump init fixtures/layouts/joined fixtures/layouts/omniperf1 -o other.yaml",
    ];
    assert_snapshot!(sandbox.show_all(0, &done) + "\n" + &sandbox.show_all(2, &refused));
    assert!(!sandbox.path("other.yaml").exists());
}
