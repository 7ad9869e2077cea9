//! `config-diff`.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const DIFF: &str = "pmcdump config-diff -q fixtures/configs new";
const AVERAGES: &str = "new/gfx942/0300_averages.yaml";
const POOLS: &str = "new/gfx942/0400_pools.yaml";

fn with_a_copy() -> Sandbox {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.ok("cp -r fixtures/configs new");
    sandbox
}

#[test]
fn comments_layout_and_descriptions_are_no_change() {
    let sandbox = with_a_copy();
    sandbox.edit(POOLS, "100 * SUM(HITS) / SUM($lookups)", "((100.0*SUM( HITS ))/SUM($lookups))");
    sandbox.edit(POOLS, "# Made-up", "# Invented");
    sandbox.edit(POOLS, "Pct of Peak", "Percent of Peak");
    sandbox.edit(AVERAGES, "as a share", "as a part");
    assert_eq!(sandbox.ok(DIFF).stdout, "new against fixtures/configs\nNo change in gfx942, gfx950\n");
}

#[test]
fn every_kind_of_change() {
    let sandbox = with_a_copy();
    sandbox.edit(POOLS, "100 * SUM(HITS)", "10 * SUM(HITS)");
    sandbox.edit(POOLS, "unit: Hits}", "unit: Lookups}");
    sandbox.edit(POOLS, "Hits: {type", "Waves: {avg: AVG(SQ_WAVES)}\n        Hits: {type");
    sandbox.edit(AVERAGES, "SQ_ACCUM_PREV_HIRES / SQ_WAVES", "SQ_ACCUM_PREV_HIRES / HITS");
    sandbox.edit(AVERAGES, "        Unwritten: {value: None, unit: GB/s, peak: $hbmBandwidth}\n", "");
    sandbox.ok("rm -r {new,fixtures/configs}/gfx942/config_delta");
    assert_snapshot!(
        sandbox.show_all(1, &[DIFF.to_owned(), format!("{DIFF} --on w --markdown out.md >/dev/null || ! cat out.md")])
    );
}

#[test]
fn a_changed_collectable_changes_the_values_of_its_metrics() {
    let sandbox = with_a_copy();
    sandbox.edit("new/collectables/gfx942_collectables.yaml", "HITS + MISSES", "HITS");
    let changes = &sandbox.json(1, &format!("{DIFF} --arch gfx942 --on w -d 1,3"))["changes"];
    let hit_rate = changes.as_array().unwrap().iter().find(|change| change["metric"] == "Hit Rate").unwrap();
    // 175 hits in 500 lookups.
    assert_eq!([&hit_rate["old_value"], &hit_rate["new_value"]], [35.0, 100.0]);
    assert_snapshot!(serde_json::to_string_pretty(hit_rate).unwrap());
}

#[test]
fn mistakes() {
    let sandbox = with_a_copy();
    sandbox.edit(POOLS, "SUM(HITS) /", "SUM(HITS /");
    assert_snapshot!(sandbox.show_all(
        2,
        &[DIFF, "pmcdump config-diff builtin nowhere", "pmcdump config-diff builtin builtin --arch gfx1"]
    ));
}
