//! `info`, `list` and `explain`.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn info() {
    assert_snapshot!(
        Sandbox::new()
            .show_all(0, &["pmcdump info fixtures/mi325x", "pmcdump info fixtures/multiplexed/kernel --json"])
    );
}

#[test]
fn list() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.write("rules.yaml", "rules: [{metric: Depth, max_rise: 1}, {formula: $lookups / Grid_Size, max: 1}]");
    let arguments = [
        "--arch gfx942",
        "w",
        "w -b 3 --skip-empty",
        "w --rules rules.yaml",
        "--arch gfx942 --rules rules.yaml --counters",
        "w -b 4.3 --counters",
    ];
    let scripts = arguments.map(|arguments| format!("pmcdump list -q --config-dir fixtures/configs {arguments}"));
    assert_snapshot!(sandbox.show_all(0, &scripts));
}

#[test]
fn explain() {
    let sandbox = Sandbox::with_round_numbers();
    let explained = sandbox.show_all(
        0,
        &[
            "pmcdump explain w Depth --config-dir fixtures/configs",
            "pmcdump explain -q w Traffic -d 4 --config-dir fixtures/configs",
            "pmcdump explain -q w Unwritten --config-dir fixtures/configs --specs-correction max_mclk:1000",
            "pmcdump explain -q fixtures/multiplexed/kernel 'L2 Cache Hit Rate' -d 7",
        ],
    );
    assert_snapshot!(
        explained + "\n" + &sandbox.show(2, "pmcdump explain -q w 'Hit Rate' --config-dir fixtures/configs")
    );
}
