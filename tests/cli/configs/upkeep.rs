//! Changing configs: stale deltas, `deltas update`, `lint --since`, and trees with several hash databases.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::select;

use crate::sandbox::{PROJECT, Sandbox, seeded};

const CONFIGS: &str = "analysis_configs";

fn panel(rows: &[&str]) -> String {
    let rows: String = rows.iter().map(|row| format!("        {row}\n")).collect();
    format!(
        "Panel Config:\n  id: 300\n  title: Memory\n  data source:\n  - metric_table:\n      id: 301\n      title: Chart\n      \
         header: {{metric: Metric, value: Value}}\n      metric:\n{rows}"
    )
}

const ROWS: [&str; 5] = [
    "Hits: {value: A}",
    "Latency: {value: TCP_TCP_LATENCY_sum}",
    "Reads: {value: B}",
    "Writes: {value: C}",
    "Stalls: {value: D}",
];

/// Three architectures with the same panels, of which the first two have a delta to the last.
fn tree() -> Sandbox {
    let sandbox = Sandbox::empty();
    for arch in ["gfx90a", "gfx942", "gfx950"] {
        sandbox.write(&format!("{CONFIGS}/{arch}/0300.yaml"), panel(&ROWS));
    }
    for arch in ["gfx90a", "gfx942"] {
        sandbox.write(&format!("{CONFIGS}/{arch}/config_delta/gfx950_diff.yaml"), "Addition: []\n");
    }
    sandbox.ok("mkdir utils && pmcdump hashes update --hash-file config_hashes.json && pmcdump hashes update --hash-file utils/autogen_hash.yaml");
    sandbox
}

#[test]
fn a_metric_is_removed_and_every_check_is_brought_along() {
    let sandbox = tree();
    sandbox.ok(&format!("mkdir old && cp -r {CONFIGS} old && pmcdump lint --since old"));
    sandbox.write(&format!("{CONFIGS}/gfx942/0300.yaml"), panel(&[&ROWS[..1], &ROWS[2..]].concat()));
    let shown = [
        sandbox.show_all(1, &["pmcdump config-diff old analysis_configs", "pmcdump lint --since old"]),
        sandbox.show_all(
            0,
            &["pmcdump deltas update", &format!("cat {CONFIGS}/gfx9{{0a,42}}/config_delta/*"), "pmcdump deltas update"],
        ),
        sandbox.show(1, "pmcdump hashes verify"),
        sandbox.show_all(0, &["pmcdump hashes update", "pmcdump hashes verify", "pmcdump lint --since old"]),
    ];
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn only_faults_that_are_new_block_a_commit() {
    let sandbox = tree();
    sandbox.ok(&format!(
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -q -m first && \
         cp '{PROJECT}/examples/pre-commit' .git/hooks"
    ));
    let commit = "pmcdump deltas update && pmcdump hashes update && .git/hooks/pre-commit";
    sandbox.expect(1, "pmcdump lint");
    sandbox.ok(&format!("sed -i '1i # Moves every line.' {CONFIGS}/gfx942/0300.yaml && {commit}"));
    sandbox.edit(&format!("{CONFIGS}/gfx942/0300.yaml"), "value: D", "value: TCP_TCP_LATENCY_sum");
    let said = sandbox.expect(1, commit).stdout;
    assert!(said.contains("`Stalls`: gfx942 has no counter") && !said.contains("`Latency`"), "{said}");
}

#[test]
fn an_update_leaves_the_other_lines_of_a_delta_alone() {
    let sandbox = tree();
    let (panels, delta) =
        (format!("{CONFIGS}/gfx942/0300.yaml"), format!("{CONFIGS}/gfx942/config_delta/gfx950_diff.yaml"));
    let by_hand = "# Kept.\nDeletion:\n  []\nAddition:\n- Panel Config: {id: 300}\n  metric_table:\n    id: 301\n    metrics:\n    \
                   - Stalls:\n        value: |\n          D\n    - Writes: {value: C}  # So is this.\n";
    sandbox.write(&delta, by_hand);
    let mut shown = String::new();
    for rows in [&[ROWS[0], ROWS[1]][..], &[ROWS[0], ROWS[1], ROWS[4], "Extra: {value: E}"], &ROWS] {
        sandbox.write(&panels, panel(rows));
        shown += &sandbox
            .ok(&format!("cp {delta} before; pmcdump deltas update > /dev/null; diff before {delta}; echo"))
            .stdout;
    }
    assert_snapshot!(shown + &sandbox.read(&delta));
}

#[test]
fn lint_finds_the_sets_that_a_removed_metric_has_moved() {
    let sandbox = tree();
    let sets = "sets:\n- set_option: memory\n  metric:\n  - 3.1.0: Hits\n  - 3.1.2: Reads\n  - 3.1.3: Writes\n  - 3.1.9: Gone\n";
    sandbox.write("profile_configs/sets/gfx942_sets.yaml", sets);
    sandbox.ok(&format!("mkdir old && cp -r {CONFIGS} old && pmcdump lint --since old"));
    sandbox.write(&format!("{CONFIGS}/gfx942/0300.yaml"), panel(&[&ROWS[..2], &ROWS[3..]].concat()));
    assert_snapshot!(sandbox.show(1, "pmcdump deltas update > /dev/null; pmcdump lint --since old"));
}

#[test]
fn nothing_is_written_while_a_panel_is_broken() {
    let sandbox = tree();
    sandbox.write(&format!("{CONFIGS}/gfx950/0300.yaml"), "Panel Config: [");
    assert_snapshot!(sandbox.show(2, "pmcdump deltas update"));
    assert_eq!(sandbox.read(&format!("{CONFIGS}/gfx942/config_delta/gfx950_diff.yaml")), "Addition: []\n");
}

/// By ID: the title, whether it has a column for the peak, and the cells of each row.
type Tables = BTreeMap<u32, (&'static str, bool, BTreeMap<&'static str, BTreeMap<&'static str, &'static str>>)>;

fn tables() -> impl Strategy<Value = Tables> {
    let formulas = select(vec!["A", "2", "AVG(A / B) if B != 0 else None", "-A", "None", "1.50", "A[3]"]);
    let names = select(vec!["Hits", "it's: #1", "true", "007", "L2 [µs]", "- a", "\"x\""]);
    let rows = btree_map(names, btree_map(select(vec!["value", "peak"]), formulas, 0..3), 0..4);
    btree_map(select(vec![301, 302, 401]), (select(vec!["T", "T: 2"]), any::<bool>(), rows), 0..4)
}

fn write_panels(sandbox: &Sandbox, folder: &str, tables: &Tables) {
    for panel in [3, 4] {
        let table = |(id, (title, has_peak, rows)): (&u32, &(&str, bool, BTreeMap<_, _>))| {
            let mut header = serde_json::json!({"metric": "Metric", "value": "Value", "peak": "Peak"});
            header.as_object_mut().unwrap().retain(|key, _| key != "peak" || *has_peak);
            serde_json::json!({"metric_table": {"id": id, "title": title, "header": header, "metric": rows}})
        };
        let listed: Vec<_> = tables.iter().filter(|(id, _)| **id / 100 == panel).map(table).collect();
        let document = serde_json::json!({"Panel Config": {"id": 100 * panel, "data source": listed}});
        sandbox.write(&format!("{folder}/0{panel}00.yaml"), document.to_string());
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// `config-diff` is the independent judge: it compares parsed metrics, where the writer compares text.
    #[test]
    fn the_first_panels_and_the_written_delta_give_the_second(earlier in tables(), first in tables(), second in tables()) {
        let sandbox = Sandbox::empty();
        write_panels(&sandbox, "both/gfx942", &earlier);
        write_panels(&sandbox, "both/gfx950", &second);
        sandbox.write("both/gfx942/config_delta/gfx950_diff.yaml", "# Mine.\n");
        sandbox.ok("pmcdump deltas update both");
        write_panels(&sandbox, "both/gfx942", &first);
        sandbox.ok("pmcdump deltas update both && grep Mine both/gfx942/config_delta/* && pmcdump lint both && mkdir alone && cp -r both/gfx942 alone");
        let run = sandbox.run("pmcdump config-diff both alone --arch gfx950 --json");
        prop_assert!(run.code < 2, "{}", run.stderr);
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        prop_assert!(report["changes"].as_array().unwrap().iter().all(|change| change["kind"] == "renumbered"), "{report}");
    }
}
