//! ROCTx ranges, from rocprofv3's CSV files and from its databases.

use insta::assert_snapshot;
use rusqlite::Connection;

use crate::sandbox::Sandbox;

const HEADER: &str = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";

/// The ranges of dispatches with the IDs 1 to `dispatches`, and what the dump said. They run long after their ranges.
fn ranges(dispatches: u64, files: &[(&str, &str)]) -> (Vec<String>, String) {
    let sandbox = Sandbox::empty();
    let rows = (1..=dispatches).map(|id| (500, format!("KERNEL_DISPATCH,k,{id}")));
    sandbox.write_launches("w/7_kernel_trace.csv", "Kind,Kernel_Name,Correlation_Id", rows);
    files
        .iter()
        .for_each(|(api, rows)| sandbox.write(&format!("w/7_{api}_api_trace.csv"), format!("{HEADER}\n{rows}")));
    let said = sandbox.ok("pmcdump -q -p w --name x --dump-values counter").stderr;
    (sandbox.columns("x_counters.csv", &["Range"]), said)
}

#[test]
fn a_dispatch_has_the_id_of_its_range_or_of_its_call() {
    let markers = "\
        MARKER_CORE_RANGE_API,inner,7,7,2,20,50\n\
        MARKER_CORE_API,mark,7,7,5,60,60\n\
        MARKER_CORE_RANGE_API,started,7,0,6,5,99\n\
        MARKER_CORE_RANGE_API,other thread,7,8,7,30,40\n\
        MARKER_CORE_API,outer,7,7,1,10,90\n";
    let calls = "HIP_RUNTIME_API,hipLaunchKernel,7,7,3,30,40\nHIP_RUNTIME_API,hipLaunchKernel,7,7,4,95,97\n";
    let expected = ["outer", "outer > inner", "outer > inner", "", "", "", "other thread"];
    assert_eq!(ranges(7, &[("marker", markers), ("hip", calls)]), (expected.map(String::from).to_vec(), String::new()));
}

#[test]
fn a_name_can_have_commas_quotes_and_line_breaks() {
    let names = [r#""a, b""#, r#""raw "x", 1""#, r#""doubled ""x""""#, "\"two\nlines\""];
    let rows: String = (1..)
        .zip(names)
        .map(|(id, name)| format!("\"MARKER_CORE_RANGE_API\",{name},7,7,{id},{id}0,{id}5\r\n"))
        .collect();
    assert_eq!(ranges(4, &[("marker", &rows)]).0, ["a, b", "raw \"x\", 1", "doubled \"x\"", "two\nlines"]);
}

#[test]
fn a_damaged_file_keeps_its_other_ranges_and_never_stops_the_dump() {
    let rows =
        "MARKER_CORE_API,a,7,7,1,10,15\nMARKER_CORE_API,\"b\nMARKER_CORE_API,c,7,7,3,30,35\nMARKER_CORE_API,d,7,7,4";
    let (found, said) = ranges(4, &[("marker", rows)]);
    assert_eq!(found, ["a", "", "c", ""]);
    assert_snapshot!(said);
}

#[test]
fn a_deep_path_names_its_outer_ranges_and_its_innermost() {
    let rows: String = (1..=100).map(|id| format!("MARKER_CORE_API,r{id},7,7,{id},{id},{}\n", 1000 - id)).collect();
    let (found, _) = ranges(100, &[("marker", &rows)]);
    assert!(found[63].ends_with("r62 > r63 > r64") && found[99].ends_with("r62 > r63 > ... > r100"), "{}", found[99]);
}

#[test]
fn only_the_process_with_markers_has_ranges_and_its_file_is_an_input() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r fixtures/suite w && head -3 w/100_kernel_trace.csv | sed 's/,10000000/,10000001/g' > w/99_kernel_trace.csv");
    sandbox.ok("pmcdump -p w --name x --dump-values counter --manifest");
    assert_eq!(sandbox.columns("x_counters.csv", &["Range"])[..4], ["", "", "", "rmsnorm N=1024"]);
    assert!(sandbox.read("x_manifest.json").contains("100_marker_api_trace.csv"));
    sandbox.expect(2, "pmcdump check w --baseline w --junit w/100_marker_api_trace.csv");
}

#[test]
fn a_database_has_the_parent_of_each_range_and_call() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp fixtures/rocpd/kernel-trace.db w.db");
    let database = Connection::open(sandbox.path("w.db")).unwrap();
    let table: String = database
        .query_row("SELECT name FROM sqlite_schema WHERE name LIKE 'rocpd_event%' AND type = 'table'", [], |row| {
            row.get(0)
        })
        .unwrap();
    let edits = r#"
        DROP TABLE rocpd_event@; DROP TABLE IF EXISTS rocpd_string@; DROP TABLE IF EXISTS rocpd_region@;
        CREATE TABLE rocpd_event@ (id, stack_id, parent_stack_id, category_id, extdata);
        CREATE TABLE rocpd_string@ (id, string);
        CREATE TABLE rocpd_region@ (tid, event_id);
        INSERT INTO rocpd_string@ VALUES (92, 'MARKER_CORE_RANGE_API'), (93, 'HIP_RUNTIME_API_EXT');
        INSERT INTO rocpd_event@ SELECT event_id, 49 + row_number() OVER (ORDER BY start), 0, 0, '{}' FROM rocpd_kernel_dispatch@;
        INSERT INTO rocpd_event@ VALUES (903, 52, 51, 93, '{}'), (902, 51, 50, 92, '{"message":"in \"ner\""}'),
            (901, 50, 0, 92, '{"message":"outer"}'), (904, 53, 0, 92, '{"message":"started"}');
        INSERT INTO rocpd_region@ VALUES (7, 901), (7, 902), (7, 903), (0, 904);"#;
    database.execute_batch(&edits.replace('@', &table["rocpd_event".len()..])).unwrap();
    drop(database);
    sandbox.ok("pmcdump -p w.db --name x --dump-values counter --strict");
    assert_eq!(
        sandbox.columns("x_counters.csv", &["Range"])[..5],
        ["outer", "outer > in \"ner\"", "outer > in \"ner\"", "", ""]
    );
}

#[test]
fn processes_a_minute_apart_are_two_runs_only_if_they_do_the_same_job() {
    let is_mixed = |first: &[&str], second: &[&str]| {
        let sandbox = Sandbox::empty();
        for (pid, kernels) in [(1_u64, first), (2, second)] {
            let row = |(at, kernel): (u64, &&str)| {
                format!("K,2,{kernel},{0},{1}\n", pid * 90_000_000_000 + at, pid * 90_000_000_000 + at + 1)
            };
            let rows: String = (0..).zip(kernels).map(row).collect();
            sandbox.write(
                &format!("w/{pid}_kernel_trace.csv"),
                format!("Kind,Agent_Id,Kernel_Name,Grid_Size_X,Start_Timestamp,End_Timestamp\n{rows}"),
            );
        }
        sandbox.ok("pmcdump info w").stderr.contains("mixes")
    };
    let job = ["fill,64", "gemm,64", "gemm,128"];
    for (other, expected) in [
        (&["fill,64", "gemm,128", "gemm,64"][..], true),
        (&job[..2], true),
        (&["fill,64", "norm,64"], false),
        (&["fill,64", "gemm,256"], false),
    ] {
        assert_eq!([is_mixed(&job, other), is_mixed(other, &job)], [expected; 2], "{other:?}");
    }
}
