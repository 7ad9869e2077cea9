//! Outputs appear whole or not at all, and are the same every time.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

/// A file is read in parts from 32 MiB on. Long names get there with few rows.
#[test]
fn a_file_that_is_read_in_parts_gives_each_value_once() {
    let sandbox = Sandbox::empty();
    let name = "x".repeat(4000);
    let row = |number: usize| format!("{},k{}_{name},C{},{number}\n", number / 3, number % 9 / 3, number % 3);
    let rows: String = (0..9000).map(row).collect();
    assert!(rows.len() > 32 << 20);
    sandbox.write("w.csv", format!("Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value\n{rows}"));
    let expected: Vec<String> = (0..3000).map(|id| format!("{id}|{}|{}|{}", 3 * id, 3 * id + 1, 3 * id + 2)).collect();
    for threads in [1, 7] {
        sandbox.ok(&format!("pmcdump -p w.csv --dump-values counter --threads {threads} --strict"));
        assert_eq!(sandbox.columns("w_counters.csv", &["Dispatch_ID", "C0", "C1", "C2"]), expected);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads_or_the_place() {
    let sandbox = Sandbox::new();
    let rows: String = (0..900).map(|id| format!("k{},{},{}\n", id % 300, id * 7 % 13, id % 5)).collect();
    sandbox.write("w/pmc_perf.csv", format!("Kernel_Name,TCC_HIT_sum,TCC_MISS_sum\n{rows}"));
    sandbox.ok("cp fixtures/mi325x/sysinfo.csv w && cp -r w before");
    for grouping in ["dispatch", "kernel"] {
        let options = format!("--name x --manifest --group-by {grouping} -b 2");
        sandbox.ok(&format!("pmcdump -p w -o one --threads 1 {options}"));
        sandbox.ok(&format!("pmcdump -p \"$PWD/before\" -o many --threads 7 {options}"));
        sandbox.ok("diff -r one many && diff -r before w");
    }
}

#[test]
fn a_run_that_cannot_write_leaves_earlier_files_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok("pmcdump -p fixtures/mi325x -o out --name x -d 1 && cp -r out before && touch file && mkdir -p odd/x_metrics.csv");
    assert_snapshot!(sandbox.show_all(
        2,
        &[
            "ulimit -f 100; pmcdump -q -p fixtures/mi325x -o out --name x",
            "ln -s /dev/full out/x_manifest.json; trap 'rm out/*.json' EXIT; pmcdump -q -p fixtures/mi325x -o out --name x --manifest",
            "pmcdump -p fixtures/mi325x -o file/out",
            "pmcdump -p fixtures/mi325x -o odd --name x",
            "pmcdump -p out/x_counters.csv -o out --name x",
            "pmcdump -p fixtures/mi325x --name a/b",
            "cd fixtures/mi325x; pmcdump -p .",
            "pmcdump -q -p fixtures/mi325x -o new/folder -b 99",
            "pmcdump info fixtures/mi325x > /dev/full",
        ]
    ));
    sandbox.ok("diff -r before out && test ! -e new && test \"$(ls -A odd)\" = x_metrics.csv");
}

#[test]
fn a_signal_leaves_no_file() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let sandbox = Sandbox::empty();
        sandbox.write("out/slow_counters.csv", "earlier");
        sandbox.ok("mkfifo slow.csv");
        // A test run in the background ignores SIGINT, and pmcdump would keep to that.
        let mut child = sandbox.command("exec env --default-signal pmcdump -p slow.csv -o out").spawn().unwrap();
        // Opening the pipe returns once pmcdump reads it, which is after it has made its temporary files.
        let mut pipe = std::fs::File::options().write(true).open(sandbox.path("slow.csv")).unwrap();
        pipe.write_all(b"Kernel_Name,A\nk,1\n").unwrap();
        assert_eq!(sandbox.ok("ls -A out").stdout.lines().count(), 4);
        sandbox.ok(&format!("kill -{name} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(sandbox.ok("ls -A out; cat out/*").stdout, "slow_counters.csv\nearlier");
    }
}

#[test]
fn files_get_the_usual_permissions() {
    let run = Sandbox::new().ok("umask 022; pmcdump -p fixtures/mi325x -o out && stat -c %a out/*");
    assert_eq!(run.stdout, "644\n644\n644\n");
}

#[test]
fn outputs_in_the_workload_are_not_read_as_input() {
    let sandbox = Sandbox::new();
    let dump = "pmcdump -p fixtures/layouts/results -o fixtures/layouts/results --name results_x --strict";
    sandbox.ok(&format!(
        "{dump} && cp -r fixtures/layouts/results first && {dump} && diff -r first fixtures/layouts/results"
    ));
}

#[test]
fn a_large_file_gets_a_hint_before_it_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("w/pmc_perf.csv", format!("Kernel_Name,A\n{}", format!("{},1\n", "k".repeat(5000)).repeat(3000)));
    // The size limit ends the run as soon as it starts to write.
    let run = sandbox.expect(2, "cp fixtures/mi325x/sysinfo.csv w; ulimit -f 1; pmcdump -p w -o out");
    assert_snapshot!(run.stderr.lines().find(|line| line.starts_with("hint")).unwrap());
}
