//! Broken files name their line and replace nothing.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn broken_counter_files() {
    let sandbox = Sandbox::empty();
    sandbox.write("out/x_counters.csv", "earlier");
    let start =
        "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n1,\"f(a)\",10,20,A,1\n";
    let endings = [
        ("cut-off", "1,\"f(a)\",10"),
        ("too-long", "1,\"f(a)\",10,20,B,2,3\n"),
        ("text", "1,\"f(a)\",10,20,B,twelve\n"),
        ("infinite", "1,\"f(a)\",10,20,B,inf\n"),
        ("open-quote", "2,\"f(a,30,40,A,1\n3,\"f(a)\",50,60,A,1\n"),
        ("stray-quote", "2,\"f\"(a),30,40,A,1\n"),
        ("bad-id", "Total,\"f(a)\",30,40,A,1\n"),
        ("no-id", ",\"f(a)\",30,40,A,1\n"),
        ("bad-time", "2,\"f(a)\",noon,40,A,1\n"),
        ("no-kernel", "2,,30,40,A,1\n"),
        ("no-counter", "2,k,30,40,,1\n"),
        ("second-value", "1,\"f(a)\",10,20,A,2\n"),
    ];
    let others = [
        ("thousands", "Kernel_Name;A\nk;5\nk;16.384\n"),
        ("half-long", "Kernel_Name,Counter_Name\nk,A\n"),
        ("header-only", "Kernel_Name,A\n"),
        ("no-counters", "Kernel_Name,Grid_Size\nk,64\n"),
        ("empty", ""),
    ];
    let files = endings.map(|(name, ending)| (name, format!("{start}{ending}"))).into_iter();
    let mut shown = String::new();
    for (name, text) in files.chain(others.map(|(name, text)| (name, text.to_owned()))) {
        let [unix, windows] = ["\n", "\r\n"].map(|end| {
            sandbox.write(&format!("{name}.csv"), text.replace('\n', end));
            sandbox.expect(2, &format!("pmcdump -p {name}.csv -o out --name x --dump-values counter")).stderr
        });
        assert_eq!(unix, windows);
        shown += &unix;
    }
    assert_snapshot!(shown);
    assert_eq!(sandbox.ok("ls -A out; cat out/*").stdout, "x_counters.csv\nearlier");
}

#[test]
fn a_truncated_gzip_stream_is_refused_wherever_it_ends() {
    let sandbox = Sandbox::new();
    let whole = std::fs::read(sandbox.path("fixtures/layouts/stacked-gzip/pmc_perf.csv.gz")).unwrap();
    for length in [5, whole.len() / 2, whole.len() - 8, whole.len() - 1] {
        sandbox.write("cut.csv.gz", &whole[..length]);
        let error = sandbox.expect(2, "pmcdump -p cut.csv.gz --dump-values counter").stderr;
        assert!(error.starts_with("error: cut.csv.gz:") && error.contains("compressed stream is cut off"), "{error}");
    }
    assert_snapshot!(sandbox.show(2, "pmcdump -p cut.csv.gz --dump-values counter"));
}

#[test]
fn limits_hold_within_little_memory() {
    let sandbox = Sandbox::empty();
    sandbox.ok("head -c 4000000 /dev/zero | tr '\\0' x | gzip > part && echo Kernel_Name,A | gzip > endless.csv.gz");
    sandbox.ok("for _ in $(seq 200); do cat part; done >> endless.csv.gz");
    sandbox.ok("{ echo Kernel_Name,Counter_Name,Counter_Value; seq -f 'k,C%.0fX,1' 100001; } > long.csv");
    sandbox.ok("{ printf Kernel_Name; seq -f ',C%.0fX' 100001 | tr -d '\\n'; } > wide.csv");
    let scripts = ["endless.csv.gz", "long.csv", "wide.csv"].map(|file| format!("ulimit -v 400000; pmcdump -p {file}"));
    assert_snapshot!(sandbox.show_all(2, &scripts));
}

#[test]
fn folders_that_are_not_one_workload() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir empty two && mkdir -p rocpd/node && touch rocpd/node/7_results.db");
    sandbox.ok("cp fixtures/layouts/rocprof-v1/results.csv two/a.csv && cp two/a.csv two/b.csv");
    sandbox.edit("fixtures/multiplexed/kernel/profiling_config.yaml", ": kernel", ": random");
    let folders = ["fixtures/multiplexed", "two", "rocpd", "empty", "fixtures/multiplexed/kernel"];
    assert_snapshot!(sandbox.show_all(2, &folders.map(|folder| format!("pmcdump -p {folder}"))));
}
