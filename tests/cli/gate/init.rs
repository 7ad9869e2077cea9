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
fn the_file_judges_as_the_default_rules_do() {
    let sandbox = Sandbox::empty();
    write(&sandbox, "old.csv", 8, &[("gemm", 100_000, 0), ("rccl_reduce", 100_000, 0)]);
    write(&sandbox, "new.csv", 8, &[("gemm", 110_000, 8), ("rccl_reduce", 900_000, 0)]);
    sandbox.ok("pmcdump init old.csv");
    let check = "pmcdump check new.csv --baseline old.csv";
    assert_eq!(sandbox.json(1, &format!("{check} --rules rules.yaml")), sandbox.json(1, check));
}

#[test]
fn the_next_steps_run_as_printed() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir 'my job' && cp -r fixtures/mi325x 'my job/a' && cp -r fixtures/mi325x 'my job/b'");
    let said = sandbox.ok("pmcdump init --ranks 'my job' -k 'gemm|axpy' -o 'my rules.yaml'").stdout;
    let steps: Vec<&str> = said.lines().filter(|line| line.starts_with("    pmcdump")).collect();
    assert_eq!(steps.len(), 3);
    steps.iter().for_each(|step| _ = sandbox.ok(step));
    assert_snapshot!(said);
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
