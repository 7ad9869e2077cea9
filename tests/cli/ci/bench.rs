//! `pmcdump bench`, with the stand-in for rocprofv3.

use std::time::Duration;

use super::{GOOD, SLOW, runner};
use crate::sandbox::Sandbox;

const BENCH: &str = "PATH=$PWD/tools:$PATH pmcdump bench --old base/bench --new ./bench";

/// The folders that rocprofv3 was to write, in order.
fn turns(sandbox: &Sandbox) -> String {
    sandbox.ok("grep -o 'bench-[0-9]*/[^ ]* -- ' calls | cut -d/ -f2 | cut -d' ' -f1 | xargs").stdout.trim().to_owned()
}

/// `fixtures/NAME` is the good trace after a script of sed's.
fn derive(sandbox: &Sandbox, name: &str, from: &str, script: &str) {
    sandbox
        .ok(&format!("cp -r fixtures/{from} fixtures/{name} && sed -i '{script}' fixtures/{name}/*kernel_trace.csv"));
}

#[test]
fn the_builds_take_turns_until_the_first_pass() {
    for (runs, options, code, order) in [
        (&[GOOD, GOOD][..], "", 0, "new-1 old-1"),
        (&[SLOW, GOOD, GOOD, GOOD], "", 0, "new-1 old-1 old-2 new-2"),
        (&[SLOW, GOOD], "--rounds 1", 1, "new-1 old-1"),
        (&[SLOW, GOOD, GOOD, SLOW, SLOW, GOOD], "", 1, "new-1 old-1 old-2 new-2 new-3 old-3"),
    ] {
        let sandbox = runner(runs);
        sandbox.expect(code, &format!("{BENCH} {options}"));
        assert_eq!((turns(&sandbox).as_str(), sandbox.read("queue").as_str()), (order, ""));
    }
}

#[test]
fn the_verdict_is_that_of_check_on_the_same_runs() {
    let sandbox = runner(&[SLOW, GOOD, GOOD, SLOW, SLOW, GOOD]);
    let bench = sandbox.json(1, BENCH);
    let old = "--baseline old-1 --baseline old-2 --baseline old-3";
    let check = sandbox.json(1, &format!("cd runs/bench-1; pmcdump check new-1 new-2 new-3 {old}"));
    assert_eq!((&bench["failed"], &bench["results"]), (&2.into(), &check["results"]));
}

#[test]
fn a_failure_shows_its_runs_and_does_not_advise_another() {
    let sandbox = runner(&[SLOW, GOOD, GOOD, SLOW]);
    let new = r#"--new "./bench 'two words' \$HOME" --rounds 2"#;
    let shown = sandbox.show(1, &BENCH.replace("--new ./bench", new));
    insta::assert_snapshot!(shown + &sandbox.ok("cat calls; LC_ALL=C ls runs/bench-1").stdout);
}

#[test]
fn a_stored_baseline_stands_in_for_the_old_build() {
    let sandbox = runner(&[SLOW, SLOW, SLOW]);
    sandbox.ok(&format!("pmcdump baseline fixtures/{GOOD} -o baseline.json"));
    insta::assert_snapshot!(sandbox.show(1, &BENCH.replace("--old base/bench", "--baseline baseline.json")));
    assert_eq!(turns(&sandbox), "new-1 new-2 new-3");
}

#[test]
fn a_run_that_fails_or_records_nothing_ends_it_and_leaves_no_green_report() {
    let reports = "-q --junit junit.xml --html check.html --bench-json times.json --markdown summary.md";
    let mut shown = Vec::new();
    for (runs, program) in [(&["crashed"][..], "./bench"), (&[GOOD], "tools/noisy"), (&["nothing"], "'echo no GPU'")] {
        let sandbox = runner(&[&[GOOD, GOOD], runs].concat());
        sandbox.write("tools/noisy", "#!/bin/bash\nseq 30; printf '::error::\\033[31mred' >&2; exit 3\n");
        sandbox.ok(&format!("chmod +x tools/noisy; {BENCH} {reports}; ls junit.xml check.html times.json"));
        shown.push(sandbox.show(2, &format!("{} {reports}", BENCH.replace("./bench", program))));
        assert_eq!(turns(&sandbox), "new-1 old-1 new-1");
        sandbox.ok("! ls junit.xml && ! ls check.html && ! ls times.json");
        assert!(sandbox.read("summary.md").rsplit_once("### ").unwrap().1.contains("the run new-1 "));
    }
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_used_folder_loses_nothing_and_mixes_nothing_in() {
    let sandbox = runner(&[GOOD, GOOD, SLOW, GOOD]);
    sandbox.ok(&format!("mkdir -p runs && echo mine > runs/bench-2 && {BENCH} && cp -r runs before"));
    sandbox.expect(1, &format!("{BENCH} --rounds 1"));
    assert_eq!(sandbox.run("diff -r before runs").stdout, "Only in runs: bench-3\n");
}

#[test]
fn less_work_is_intended_once_two_finished_runs_lack_the_same() {
    let with = |runs: &[&str]| {
        let sandbox = runner(runs);
        derive(&sandbox, "less", GOOD, "/axpy/d");
        derive(&sandbox, "other", GOOD, "/softmax/d");
        derive(&sandbox, "cut", GOOD, "15,$d");
        derive(&sandbox, "less-and-slow", SLOW, "/axpy/d");
        sandbox
    };
    let twice =
        |first, second, code| with(&[first, GOOD, GOOD, second]).expect(code, &format!("{BENCH} --rounds 2")).stdout;
    with(&["less", GOOD]).expect(3, &format!("{BENCH} --rounds 1"));
    twice("less", "other", 3);
    twice("less-and-slow", "less-and-slow", 1);
    insta::assert_snapshot!([twice("less", "less", 0), twice("cut", "cut", 3)].join("\n"));
}

#[test]
fn so_is_work_that_only_one_rule_misses() {
    let rule = "rules:\n  - {kernel: 'axpy|softmax', formula: End_Timestamp - Start_Timestamp, max_rise: 5%}\n";
    let twice = |first, second, code| {
        let sandbox = runner(&[first, "whole", "whole", second]);
        sandbox.write("rules.yaml", rule);
        // The GEMM has over 99% of the time, so the whole run lacks too little to notice.
        for (name, kernels) in [("whole", &["axpy", "softmax"][..]), ("less", &["softmax"]), ("other", &["axpy"])] {
            let all = kernels.iter().map(|kernel| (10_000, *kernel)).chain([(9_000_000, "gemm")]);
            let trace = format!("fixtures/{name}/100_kernel_trace.csv");
            sandbox.write_launches(&trace, "Kernel_Name", all.flat_map(|launch| [launch; 3]));
        }
        sandbox.expect(code, &format!("{BENCH} --rules rules.yaml --rounds 2")).stdout
    };
    insta::assert_snapshot!([twice("less", "less", 0), twice("less", "other", 3)].join("\n"));
}

#[test]
fn a_suite_is_traced_with_its_ranges_and_may_not_lose_a_case() {
    let sandbox = runner(&["suite-regressed", "suite"]);
    let failed = sandbox.expect(1, &format!("{BENCH} --suite --rounds 1")).stdout;
    assert!(failed.starts_with("FAIL: rmsnorm N=1024 is 50% slower"), "{failed}");
    assert!(sandbox.read("calls").lines().all(|call| call.starts_with("--kernel-trace --marker-trace ")));

    let sandbox = runner(&["fewer", "suite", "suite", "fewer"]);
    derive(&sandbox, "fewer", "suite", "/rmsnorm/d");
    sandbox.expect(3, &format!("{BENCH} --suite --rounds 2"));
}

#[test]
fn rules_on_counters_are_profiled_with_a_plan() {
    let rule = "rules:\n  - {kernel: gemm, metric: System Speed-of-Light/L2 Cache Hit Rate, max_drop: 2%}\n";
    let mut shown = Vec::new();
    for (runs, options) in [(&[SLOW, GOOD][..], "--gpu MI325X"), (&[SLOW, SLOW, GOOD], "")] {
        let sandbox = runner(runs);
        sandbox.write("rules.yaml", rule);
        let result = &sandbox.json(1, &format!("{BENCH} --rules rules.yaml --rounds 1 {options}"))["results"][0];
        // 4,096 hits, with as many misses and with three times as many.
        assert_eq!((&result["baseline"], &result["value"]), (&50.0.into(), &25.0.into()));
        shown.push(sandbox.read("calls"));
    }
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_command_with_dir_records_itself() {
    let bench =
        "PATH=$PWD/tools:$PATH pmcdump bench --old 'python old.py {dir}' --new 'python new.py {dir}' --rounds 1";
    for (run, code, verdict) in [("torch", 0, "PASS"), ("torch-regressed", 1, "FAIL: a step is 30% slower")] {
        let sandbox = runner(&[run, "torch"]);
        assert!(sandbox.expect(code, bench).stdout.starts_with(verdict));
        assert!(!sandbox.path("calls").exists());
    }
}

#[test]
fn explain_counts_the_failing_kernels_and_never_changes_the_verdict() {
    let explain = format!("{BENCH} --explain --rounds 1 -q");
    let green = runner(&[GOOD, GOOD]);
    green.ok(&explain);
    assert_eq!(turns(&green), "new-1 old-1");

    // The counted run of the new build is as fast as the old one.
    let recovered = runner(&[SLOW, GOOD, GOOD, GOOD]);
    let verdict = recovered.expect(1, &explain).stdout;
    assert!(verdict.starts_with("FAIL: gemm is 13% slower"), "{verdict}");

    let red = runner(&[SLOW, GOOD, SLOW, GOOD]);
    let shown = red.show(1, &explain) + &red.ok("tail -2 calls; grep -h regex runs/*/*/pmc.json | uniq").stdout;
    insta::assert_snapshot!([shown, runner(&[SLOW, GOOD, "crashed"]).show(1, &explain)].join("\n"));
}

#[test]
fn a_signal_stops_the_program_with_its_children() {
    let sandbox = runner(&[GOOD]);
    // One child ignores the signal, and one has left the process group.
    let program = "(trap '' TERM; exec sleep 600) & a=$!; setsid sleep 600 & echo $$ $a $! > new; mv new pids; wait";
    sandbox.write("tools/hang", format!("#!/bin/bash\n{program}\n"));
    let script =
        format!("chmod +x tools/hang; {}", BENCH.replace("pmcdump", "exec pmcdump").replace("./bench", "hang"));
    let mut bench = sandbox.command(&format!("{script} -q")).spawn().unwrap();
    while !sandbox.path("pids").exists() {
        assert!(bench.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    sandbox.ok(&format!("kill -TERM {}", bench.id()));
    assert!(!bench.wait().unwrap().success());
    // A process that has ended stays in /proc until it is reaped, but without a command line.
    sandbox.ok(
        "for pid in $(< pids); do timeout 20 sh -c \"while grep -qs . /proc/$pid/cmdline; do :; done\" || exit; done",
    );
}

#[test]
fn what_cannot_work_is_refused_before_anything_runs() {
    let sandbox = runner(&[]);
    sandbox.ok(&format!("pmcdump baseline fixtures/{GOOD} -o baseline.json"));
    let options = [
        "--new ./bench",
        "--new ./bench --old base/bench --baseline baseline.json",
        "--new ./bench --baseline missing.json",
        "--new ./bench --baseline baseline.json --explain",
        "--new './bench {dir}' --old base/bench",
        "--new \"./bench 'open\" --old base/bench",
        "--new '' --old base/bench",
        "--new ./bench --old base/bench --rounds 0",
        "--new ./bench --old base/bench --rules missing.yaml",
        "--new ./bench --old base/bench --junit fixtures",
        "--new ./bench --old base/bench --pid 7",
        "--new ./bench --old base/bench -o baseline.json",
    ];
    let commands = options.map(|options| format!("pmcdump bench {options}"));
    let shown = sandbox.show_all(2, &commands);
    assert!(!sandbox.path("runs").exists());
    let missing = ["--new ./bench --old base/bench", "--new './bench {dir}' --old 'base/bench {dir}'"];
    let missing = missing.map(|options| format!("PATH=$(dirname \"$(which pmcdump)\") pmcdump bench {options}"));
    insta::assert_snapshot!([shown, sandbox.show_all(2, &missing)].join("\n"));
}
