//! `equals`, `within` and `arch`: kernels of known work.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const HEADER: &str = "Kernel_Name,Grid_Size,X\n";

fn judge(code: i32, rows: &str, rules: &[&str], options: &str) -> String {
    let sandbox = Sandbox::empty();
    sandbox.write("w.csv", format!("{HEADER}{rows}"));
    sandbox.write("r.yaml", format!("rules: [{{{}}}]", rules.join("}, {")));
    format!(
        "# {}\n{}\n",
        rules.join("; "),
        sandbox.show(code, &format!("pmcdump check -q w.csv --rules r.yaml {options}"))
    )
}

#[test]
fn the_example_validates_a_copy_and_a_gemm() {
    let sandbox = Sandbox::new();
    let check = "pmcdump check -q fixtures/validation --rules fixtures/validation/rules.yaml";
    let report = sandbox.json(0, check);
    assert_eq!([&report["passed"], &report["skipped"]], [5, 1]);
    let counters = sandbox.ok("pmcdump list --arch gfx908 --rules fixtures/validation/rules.yaml --counters").stdout;
    assert!(counters.contains("SQ_WAVES") && !counters.contains("MFMA"));
    assert_snapshot!(sandbox.show(0, check));
}

#[test]
fn every_dispatch_must_have_its_own_expected_value() {
    let rows = "k,640,10\nk,6400,100\nk,6400,101\n";
    for (within, code) in [("1%", 0), ("0.9%", 1), ("1", 0), ("0.9", 1)] {
        judge(code, rows, &[&format!("formula: X, equals: Grid_Size / 64, within: {within}")], "");
    }
    judge(
        0,
        rows,
        &["formula: X, statistic: sum, equals: 211", "formula: X, statistic: median, equals: Grid_Size / 64"],
        "",
    );
    judge(0, "k,1,3\n", &["formula: X * 0.1, equals: 0.3"], "");
    let shown = [
        judge(1, rows, &["formula: X, equals: Grid_Size / 64"], ""),
        judge(1, "k,1,8388609\n", &["formula: X, equals: 8 * 1024 * 1024"], ""),
        judge(3, "k,1,5\nk,1,5\nk,1,\n", &["formula: X, equals: 5"], ""),
        judge(3, rows, &["formula: X, equals: Y"], ""),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn a_rule_for_another_architecture_is_skipped_unless_none_is_left() {
    let rules = ["arch: gfx950, metric: MFMA FLOPs (F6F4), equals: 1", "arch: [gfx908, GFX942], formula: X, equals: 5"];
    let shown = [
        judge(0, "k,1,5\n", &rules, "--gpu MI325X"),
        judge(3, "k,1,5\n", &rules, "--gpu MI210"),
        judge(3, "k,1,5\n", &[rules[1], "formula: X, min: 0"], ""),
        judge(2, "k,1,5\n", &["arch: gfx924, formula: X, min: 0"], ""),
        judge(2, "k,1,5\n", &["formula: X, min: 0, within: 1%"], ""),
    ];
    assert_snapshot!(shown.concat());
}
