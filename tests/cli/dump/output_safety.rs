//! Files, text and sizes under strain.

use std::os::unix::process::ExitStatusExt;

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const CHECK: &str = "pmcdump check -q fixtures/mi325x --rules fixtures/rules.yaml --baseline fixtures/mi325x";

fn panel(sandbox: &Sandbox, metrics: &str) {
    let table = format!("{{id: 901, header: {{metric: Metric, value: Avg}}, metric: {{{metrics}}}}}");
    sandbox.write("c/gfx942/p.yaml", format!("Panel Config: {{id: 900, data source: [{{metric_table: {table}}}]}}"));
}

#[test]
fn no_output_replaces_an_input_even_one_that_is_not_needed() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.write("r.yaml", "rules: [{formula: HITS, max: 999}]");
    sandbox.write("w/profiling_config.yaml", "join_type: grid");
    sandbox.ok("pmcdump hashes update fixtures/configs --hash-file h.json; ln w/sysinfo.csv hard; ln -s w/roofline.csv soft; cp -r . ../$(basename $PWD).before");
    let configs =
        ["gfx942/0400_pools.yaml", "gfx942/config_delta/gfx950_diff.yaml", "collectables/gfx942_collectables.yaml"]
            .map(|file| format!("fixtures/configs/{file}"));
    for input in
        ["hard", "soft", "w/profiling_config.yaml", "h.json"].into_iter().chain(configs.iter().map(String::as_str))
    {
        for command in ["baseline -o", "check --junit", "check --markdown"] {
            let error = sandbox
                .expect(
                    2,
                    &format!(
                        "pmcdump {command} {input} w --rules r.yaml --config-dir fixtures/configs --hash-file h.json"
                    ),
                )
                .stderr;
            assert!(error.contains("would overwrite an input"), "{error}");
        }
    }
    sandbox.ok("before=../$(basename $PWD).before; trap 'rm -r $before' EXIT; diff -r . $before");
    assert_snapshot!(sandbox.show(2, &format!("{CHECK} --junit report --markdown ./report")));
}

#[test]
fn a_late_failure_takes_back_the_whole_set() {
    let (sandbox, name) = (Sandbox::new(), "n".repeat(241));
    sandbox.write(&format!("out/{name}_counters.csv"), "earlier");
    sandbox.expect(2, &format!("pmcdump -p fixtures/mi325x -o out --name {name}"));
    assert_eq!(sandbox.ok("ls -A out | wc -l; cat out/*").stdout, "1\nearlier");
    sandbox.expect(2, &format!("echo earlier > junit.xml; {CHECK} --junit junit.xml --markdown junit.xml/below"));
    assert_eq!(sandbox.read("junit.xml"), "earlier\n");
}

#[test]
fn two_runs_that_share_a_folder_leave_the_files_of_one() {
    let sandbox = Sandbox::empty();
    ["one", "two"]
        .iter()
        .for_each(|name| sandbox.write(&format!("{name}.csv"), format!("Kernel_Name,A\nkernel_{name},1\n")));
    let dump = "pmcdump -q -p $run.csv -o out --name x --dump-values counter,kernel";
    sandbox.ok(&format!("for _ in $(seq 20); do for run in one two; do {dump} & done; wait; test $(grep -l kernel_one out/* | wc -l) != 1 || exit 1; done"));
}

#[test]
fn streams_are_written_to_and_links_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{{ echo earlier; {CHECK} --junit /dev/stdout --markdown /dev/stdout; }} > log"));
    sandbox.ok(&format!("echo earlier > other; {CHECK} --junit /dev/fd/5 5>> other"));
    let log = sandbox.read("log");
    assert!(log.starts_with("earlier\n<?xml") && log.contains("### ✅ PASS") && log.contains("\nPASS: all 5"));
    assert!(sandbox.read("other").starts_with("earlier\n<?xml"));
    sandbox
        .ok(&format!("ln -s target link; {CHECK} --junit link && {CHECK} --junit link && test -L link -a -s target"));
}

#[test]
fn any_signal_that_ends_the_run_leaves_no_file() {
    for (name, number) in [("HUP", 1), ("USR1", 10), ("ALRM", 14), ("RTMAX", 64)] {
        let sandbox = Sandbox::empty();
        sandbox.ok("mkfifo slow.csv");
        let mut child = sandbox.command("exec env --default-signal pmcdump -p slow.csv -o out").spawn().unwrap();
        let _pipe = std::fs::File::options().write(true).open(sandbox.path("slow.csv")).unwrap();
        sandbox.ok(&format!("test -d out && kill -{name} {}", child.id()));
        let status = child.wait().unwrap();
        assert_eq!(status.signal().or(status.code().map(|code| code - 128)), Some(number));
        assert!(!sandbox.path("out").exists(), "{name}");
    }
    let nohup = "mkfifo slow.csv; nohup pmcdump -p slow.csv --dump-values counter & exec 3> slow.csv; kill -HUP $!";
    Sandbox::empty().ok(&format!("{nohup}; printf 'Kernel_Name,A\\nk,1\\n' >&3; exec 3>&-; wait $!"));
}

#[test]
fn text_cannot_forge_a_command_or_break_xml() {
    let sandbox = Sandbox::empty();
    let forged = r"x\n::error::forged \e[31m \u202e";
    panel(&sandbox, &format!(r#""{forged}": {{value: A}}, M: {{value: A, coll_level: "{forged}"}}"#));
    sandbox.write("::error::\x1b.csv", "Kernel_Name,A\nk\u{ffff}\u{9b}31m,1\n");
    sandbox.write("r.yaml", "rules: [{formula: A, max: 5}]");
    let script = "pmcdump list --arch gfx942 --config-dir c; pmcdump lint c; pmcdump info ::*; pmcdump check ::* --rules r.yaml --json --junit /dev/stdout";
    let run = sandbox.ok(script);
    let shown = run.stdout + &run.stderr;
    assert!(!shown.contains(['\x1b', '\u{9b}', '\u{ffff}', '\u{202e}']), "{shown}");
    assert!(!shown.lines().any(|line| line.trim_start().starts_with("::")), "{shown}");
    assert_snapshot!(run.stderr);
}

#[test]
fn small_inputs_that_would_grow_stay_within_little_memory() {
    let (sandbox, limit) = (Sandbox::empty(), "export MALLOC_ARENA_MAX=2; ulimit -v 700000;");
    panel(&sandbox, &format!(r#""::_1": {{value: {}A}}, placeholder_range: {{"::_1": 4096}}"#, "A+".repeat(10_000)));
    assert_snapshot!(sandbox.show(1, &format!("{limit} pmcdump lint c")));

    let nested: String = ('0'..='9').chain('A'..='V').map(|digit| format!("S_IS{digit}_S{digit}_E")).collect();
    sandbox.write("names.csv", format!("Kernel_Name,A\n_Z1a1PIiiE{nested},1\n"));
    sandbox.ok(&format!("{limit} pmcdump -p names.csv --dump-values kernel"));

    let sets: String = (0..10_000).map(|number| format!("{number},k,C{number}x,5\n")).collect();
    sandbox.write("sets.csv", format!("Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n{sets}"));
    sandbox.ok(&format!("{limit} pmcdump info sets.csv --iteration-multiplexing kernel"));
}
