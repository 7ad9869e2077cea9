//! rocpd databases: odd, newer, foreign and damaged ones.

use insta::assert_snapshot;
use rusqlite::Connection;

use crate::sandbox::Sandbox;

const DUMP: &str = "pmcdump -q -p w --name x --dump-values counter";

/// The first pass of the fixture as `w/100_results.db`, after some SQL in which `@` is the suffix of its tables.
fn edited(statements: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/layouts/rocpd/pass_1/node w");
    let statements = statements.replace('@', "_00000000_0000_7000_8000_000000000100");
    Connection::open(sandbox.path("w/100_results.db")).unwrap().execute_batch(&statements).unwrap();
    sandbox
}

fn counters(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok(&format!("{DUMP} --strict"));
    sandbox.columns("x_counters.csv", &["Dispatch_ID", "End_Timestamp", "SQ_WAVES", "TCC_HIT_sum"])
}

#[test]
fn the_order_of_rows_and_what_is_no_dispatch_do_not_matter() {
    let expected = counters(&edited(""));
    for statements in [
        "UPDATE rocpd_pmc_event@ SET id = 1000 + (id * 7) % 16",
        "ALTER TABLE rocpd_pmc_event@ ADD sample_id; INSERT INTO rocpd_pmc_event@ VALUES (NULL, 5, 1, 99, 3)",
        "INSERT INTO rocpd_pmc_event@ VALUES (NULL, 77, 1, 99), (NULL, NULL, 1, 99)",
        "UPDATE rocpd_metadata@ SET value = '3.1.0'; DROP TABLE rocpd_info_process@",
    ] {
        assert_eq!(counters(&edited(statements)), expected, "{statements}");
    }
}

/// A range has about 262,144 rows, so the first cut falls within the third dispatch and must move to its end.
#[test]
fn rows_in_several_ranges_add_up() {
    let sandbox = edited(
        "DELETE FROM rocpd_pmc_event@; \
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) \
         INSERT INTO rocpd_pmc_event@ SELECT NULL, event_id, 1, dispatch_id + 1 FROM rocpd_kernel_dispatch@, n ORDER BY event_id",
    );
    sandbox.ok(&format!("{DUMP} --threads 3"));
    let rows = sandbox.rows("x_counters.csv");
    assert!(rows.len() > 3);
    for row in rows {
        assert_eq!(row["SQ_WAVES"], (100_000 * (row["Dispatch_ID"].parse::<u32>().unwrap() + 1)).to_string());
    }
}

#[test]
fn a_process_is_read_once() {
    let sandbox = edited("");
    let expected = counters(&sandbox);
    sandbox.ok("cp w/100_results.db 'w/merged #1?.db'");
    assert_eq!(counters(&sandbox), expected);
}

#[test]
fn a_replayed_counter_keeps_its_first_sum() {
    // Counter 1 is SQ_WAVES, here with two instances, and counter 0 is TCC_HIT_sum.
    for rows in [
        "(1, 3), (1, 4), (0, 50), (1, 30), (1, 40), (0, 60)",
        "(0, 50), (0, 60), (1, 3), (1, 4)",
        "(1, 3), (1, 4), (1, 30), (1, 40), (0, 50), (1, 5), (1, 6)",
    ] {
        let sandbox = edited(&format!(
            "DELETE FROM rocpd_pmc_event@; DELETE FROM rocpd_kernel_dispatch@ WHERE event_id > 1; \
             INSERT INTO rocpd_pmc_event@ SELECT NULL, 1, * FROM (VALUES {rows})"
        ));
        assert_eq!(counters(&sandbox), ["0|12000000000252798|7|50"], "{rows}");
    }
}

#[test]
fn a_range_takes_the_place_of_the_kernels_name() {
    let sandbox = edited(
        "CREATE TABLE rocpd_string@ AS SELECT 1 AS id, '' AS string UNION SELECT 2, 'decode'; \
         ALTER TABLE rocpd_kernel_dispatch@ ADD region_name_id DEFAULT 1; \
         UPDATE rocpd_kernel_dispatch@ SET region_name_id = 2 WHERE dispatch_id IN (1, 2)",
    );
    counters(&sandbox);
    let is_renamed: Vec<bool> =
        sandbox.columns("x_counters.csv", &["Kernel_Name"]).iter().map(|name| name == "decode").collect();
    assert_eq!(is_renamed, [false, true, true, false, false]);
}

#[test]
fn what_a_database_lacks_is_missing_and_counted() {
    let sandbox = edited(
        "DELETE FROM rocpd_pmc_event@ WHERE event_id IN (1, 2); \
         UPDATE rocpd_pmc_event@ SET value = NULL WHERE id = (SELECT max(id) FROM rocpd_pmc_event@ WHERE pmc_id = 1)",
    );
    assert_snapshot!(sandbox.ok(DUMP).stderr);
    assert_eq!(sandbox.columns("x_counters.csv", &["Dispatch_ID", "SQ_WAVES"]), ["2|2048", "3|65536", "4|"]);
}

#[test]
fn an_unfinished_or_cut_database_is_refused() {
    let shown = [
        "echo x > w/100_results.db-journal",
        "mv w real; mkdir w; ln -s ../real/100_results.db w; echo x > real/100_results.db-wal",
        "truncate -s -100 w/100_results.db",
    ];
    let shown = shown.map(|damage| edited("").expect(2, &format!("{damage}; {DUMP}")).stderr);
    assert_snapshot!(shown.concat());
    edited("").ok(&format!("touch w/100_results.db-wal; {DUMP} --strict"));
}

#[test]
fn the_environment_is_not_shown_and_nothing_appears_beside_it() {
    let sandbox = edited("PRAGMA journal_mode = WAL");
    let run = sandbox.ok("pmcdump -p w -o out --name x --manifest && pmcdump info w --json && cat out/*");
    assert!(!run.stdout.contains("never-shown") && run.stdout.contains("\"max_mclk\": 1500"));
    assert_eq!(sandbox.ok("ls -A w").stdout, "100_results.db\n");
}

#[test]
fn doubts_and_errors() {
    let mut shown = edited("DELETE FROM rocpd_pmc_event@").show(0, "pmcdump info w | head -1");
    for statements in [
        "UPDATE rocpd_metadata@ SET value = '4.0.0'",
        "DROP TABLE rocpd_metadata@; DROP TABLE rocpd_kernel_dispatch@; CREATE TABLE compute_metric (id)",
        "DROP TABLE rocpd_kernel_dispatch@",
        "ALTER TABLE rocpd_kernel_dispatch@ DROP start",
        "DELETE FROM rocpd_info_kernel_symbol@",
        "UPDATE rocpd_pmc_event@ SET value = 'many'",
        "UPDATE rocpd_info_agent@ SET extdata = '{'",
    ] {
        shown += &edited(statements).expect(2, "pmcdump -p w").stderr;
    }
    shown += &edited("").expect(2, "truncate -s 5000 w/*.db; pmcdump -p w").stderr;
    assert_snapshot!(shown);
}
