//! Help, and mistakes on the command line.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn help() {
    let sandbox = Sandbox::empty();
    assert_snapshot!("help", sandbox.ok("pmcdump --help").stdout);
    assert_eq!(sandbox.expect(2, "pmcdump").stderr, sandbox.ok("pmcdump --help").stdout);
    let reading =
        |help: &str| help.split_once("\nReading:").map(|(_, rest)| rest.split("\n\n").next().unwrap().to_owned());
    let shared = reading(&sandbox.ok("pmcdump --help").stdout).unwrap();
    let commands = [
        "info",
        "list",
        "explain",
        "init",
        "plan",
        "check",
        "baseline",
        "diff",
        "report",
        "config-diff",
        "hashes",
        "hashes verify",
        "hashes update",
        "deltas update",
        "lint",
        "completions",
    ];
    let helps = commands
        .map(|command| sandbox.show(0, &format!("pmcdump {command} --help")).replace(&shared, " (as for a dump)"));
    assert_snapshot!("help_of_commands", helps.join("\n"));
}

#[test]
fn mistakes() {
    assert_snapshot!(Sandbox::new().show_all(
        2,
        &[
            "pmcdump -p a -p b",
            "pmcdump 'my run'",
            "pmcdump chek",
            "pmcdump -q info",
            "pmcdump -o out",
            "pmcdump -p nowhere",
            "pmcdump -p fixtures/mi325x --layout tall",
            "pmcdump -p fixtures/mi325x -d 9-3",
            "pmcdump -p fixtures/mi325x -k 'f('",
            "pmcdump -p fixtures/mi325x --threads 0",
            "pmcdump list",
        ]
    ));
}

#[test]
fn options_that_would_be_ignored_are_refused() {
    assert_snapshot!(Sandbox::new().show_all(
        2,
        &[
            "pmcdump info fixtures/mi325x -n per_wave",
            "pmcdump report fixtures/mi325x -n per_wave",
            "pmcdump report fixtures/mi325x --config-dir fixtures/configs",
            "pmcdump list fixtures/mi325x -k gemm",
            "pmcdump list --gpu MI325X --ranks",
            "pmcdump list --arch gfx942 --specs-correction num_xcd:8",
            "pmcdump plan fixtures/mi325x --report -o plan -d 1",
            "pmcdump plan --arch gfx942 --gpu MI100 --report -o plan",
            "pmcdump config-diff builtin builtin -k gemm",
            "pmcdump config-diff builtin builtin --config-dir builtin",
        ]
    ));
}

#[test]
fn a_dump_says_when_an_option_changes_none_of_its_files() {
    assert_snapshot!(Sandbox::new().show(0, "pmcdump -p fixtures/mi325x --dump-values counter --no-channels"));
}

#[test]
fn a_printed_command_has_only_the_options_that_it_takes() {
    let sandbox = Sandbox::new();
    let options = "-n per_wave -k gemm -d 1- --config-dir fixtures/configs";
    sandbox.ok(&format!("pmcdump baseline fixtures/mi325x -o old.json {options}"));
    let log =
        sandbox.expect(1, &format!("pmcdump check fixtures/mi325x-regressed --baseline old.json {options}")).stdout;
    let report = log.lines().find(|line| line.starts_with("  pmcdump report")).unwrap();
    assert_eq!(report, "  pmcdump report fixtures/mi325x-regressed --kernel=gemm --dispatch=1-");
    sandbox.ok(report);
}

#[test]
fn filters_that_match_nothing() {
    let options = ["-k conv", "-d 3 99", "--gpu-id 7", "-k gemm -d 0", "-b 99.1", "-b 'L2 Hit Rate'"];
    let sandbox = Sandbox::new();
    let mut shown =
        options.map(|options| sandbox.show(2, &format!("pmcdump -q -p fixtures/mi325x {options}"))).to_vec();
    shown.push(sandbox.show(2, "pmcdump -q -p fixtures/layouts/joined -b 12 --skip-empty"));
    assert_snapshot!(shown.join("\n"));
    assert_eq!(sandbox.ok("ls -A").stdout, "fixtures\n");
}

#[test]
fn bash_completes_commands_and_options() {
    let script = "source <(pmcdump completions bash); COMP_WORDS=(pmcdump check --ju); COMP_CWORD=2; _pmcdump pmcdump --ju check; echo $COMPREPLY";
    assert_eq!(Sandbox::empty().ok(script).stdout, "--junit\n");
}

#[test]
fn a_list_of_values_leaves_the_workload_alone() {
    let sandbox = Sandbox::new();

    for (options_first, workload_first) in [
        ("info --gpu-id 2 W", "info W --gpu-id 2"),
        ("info -d 1 3-5 W --json", "info W -d 1,3-5 --json"),
        ("list -b 2 12 W", "list W -b 2 -b 12"),
        ("explain -d 3 W 2.1.0", "explain W 2.1.0 -d 3"),
        ("diff W -d 1-9 W", "diff W W -d 1-9"),
    ] {
        let [left, right] = [options_first, workload_first]
            .map(|words| sandbox.ok(&format!("pmcdump {}", words.replace('W', "fixtures/mi325x"))).stdout);
        assert_eq!(left, right, "{options_first}");
    }
    // A selector stays one although a folder has its name.
    sandbox.ok("mkdir 12 && pmcdump list fixtures/mi325x -b 2 12 && pmcdump -p fixtures/mi325x -b 2 12");
}
