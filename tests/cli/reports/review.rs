//! What the author of a pull request reads.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::pages::reading;
use crate::sandbox::Sandbox;

const TIME: &str = "formula: End_Timestamp - Start_Timestamp";
const FUNCTORS: [&str; 4] = ["Fill<float>", "Fill<long>", "Add<float>", "Mul<float>"];

/// Four namesakes of 100, 200, 300 and 400 µs, in this order of first dispatches, and `factor` times as slow.
fn write_namesakes(sandbox: &Sandbox, file: &str, order: [usize; 4], factor: f64) {
    let dispatch = |kernel: usize| {
        let name = format!("\"void at::map<4, at::{}, std::array<char*, 1ul> >(int)\"", FUNCTORS[kernel]);
        ((factor * 1e5 * (kernel + 1) as f64) as u64, name)
    };
    sandbox.write_launches(file, "Kernel_Name", order.into_iter().cycle().take(40).map(dispatch));
}

#[test]
fn a_label_names_the_same_kernel_everywhere() {
    let sandbox = Sandbox::empty();
    write_namesakes(&sandbox, "old.csv", [0, 1, 2, 3], 1.0);
    write_namesakes(&sandbox, "new.csv", [3, 1, 0, 2], 1.5);
    let new_times = ["150 µs", "300 µs", "450 µs", "600 µs"];
    for (code, command) in [(1, "check new.csv --baseline old.csv"), (0, "diff old.csv new.csv"), (0, "report new.csv")]
    {
        let log = sandbox.expect(code, &format!("rm -f r.md; pmcdump {command} --markdown r.md --html r.html")).stdout;
        let markdown = sandbox.read("r.md").replace("&lt;", "<").replace("&gt;", ">");
        for text in [log.replace("\n      ", " "), markdown, reading(&sandbox.read("r.html"))] {
            for (functor, time) in FUNCTORS.iter().zip(new_times) {
                let label = format!("map<{functor}>");
                let has_both = |line: &str| line.contains(&label) && line.contains(time);
                assert!(text.lines().any(has_both), "{command} lacks {label} at {time}:\n{text}");
            }
        }
    }
    // A filter hides namesakes, and must not change a label.
    assert!(sandbox.ok("pmcdump info new.csv -k 'Fill<long'").stdout.contains("map<Fill<long>>"));
}

#[test]
fn a_green_build_stays_short_with_any_number_of_rules() {
    let sandbox = Sandbox::new();
    let rule = |number| format!("- {{name: {} {number}, {TIME}, max_rise: 5%}}\n", "a long name ".repeat(8));
    sandbox.write("rules.yaml", format!("rules:\n{}", (0..40).map(rule).collect::<String>()));
    let check = "pmcdump check fixtures/mi325x --baseline fixtures/mi325x";
    let log = sandbox.ok(&format!("{check} --rules rules.yaml --markdown long.md")).stdout;
    assert!(log.lines().count() <= 15 && sandbox.read("long.md").len() <= 2500, "{log}");
    let commands = [format!("{check} --title 'gemm, batch 16' --markdown r.md && cat r.md"), format!("{check} --all")];
    assert_snapshot!(sandbox.show_all(0, &commands));
}

#[test]
fn the_next_steps_run_as_printed_and_no_path_is_absolute() {
    for baseline in ["fixtures/mi325x", "stored.json"] {
        let sandbox = Sandbox::new();
        sandbox.ok("mv fixtures/mi325x-regressed 'new run' && pmcdump baseline fixtures/mi325x --rules fixtures/rules.yaml -o stored.json");
        let options =
            r#"--rules "$PWD/fixtures/rules.yaml" -k 'gemm|softmax|axpy' --markdown r.md --html r.html --junit r.xml"#;
        let check = format!(r#"pmcdump check "$PWD/new run" {options} --baseline "$PWD/"#);
        let log = sandbox.expect(1, &format!("{check}{baseline}\"")).stdout;
        assert!(!log.contains("SANDBOX"));
        sandbox.ok(r#"! grep -F "$PWD" r.md r.html r.xml"#);

        let steps: Vec<&str> = log.lines().filter(|line| line.starts_with("  pmcdump ")).collect();
        let [see, again, accept] = steps[..] else { panic!("{log}") };
        sandbox.ok(see);
        sandbox.ok(&format!("cp -r fixtures/mi325x 'new run-2' && {again}"));
        sandbox.ok(accept);
        let stored = accept.rsplit(' ').next().unwrap();
        let report = sandbox.json(1, &format!("{check}{stored}\""));
        // Only the bound on the hit rate still fails, and no baseline can change that.
        assert_eq!(report["failed"], 1);
    }
}

#[test]
fn every_format_fails_with_strict_and_a_shared_warning_comes_once() {
    let sandbox = Sandbox::new();
    sandbox.edit("fixtures/mi325x/sysinfo.csv", ",4,8\n", ",4,1\n");
    let command = "pmcdump check fixtures/mi325x --baseline fixtures/mi325x -k gemm --strict";
    let shown = sandbox.show(1, &format!("{command} --markdown r.md --junit r.xml --html r.html"));
    assert!(reading(&sandbox.read("r.html")).trim_start().starts_with("# FAIL"));
    let report = sandbox.json(1, command);
    assert_eq!((&report["verdict"], report["warnings"].as_array().unwrap().len()), (&json!("fail"), 1));
    assert_snapshot!(shown + &sandbox.read("r.md") + &sandbox.read("r.xml"));
}

#[test]
fn times_for_a_trend_keep_their_names() {
    let sandbox = Sandbox::new();
    let times = |code, command: &str| -> Vec<Value> {
        sandbox.expect(code, &format!("pmcdump check {command} --bench-json bench.json"));
        serde_json::from_str(&sandbox.read("bench.json")).unwrap()
    };
    let all = times(0, "fixtures/torch --baseline fixtures/torch");
    // Five steps of 1,180 µs without the collective.
    assert_eq!(all[0], json!({"name": "Total GPU time", "unit": "us", "value": 5900.0}));
    assert_snapshot!(all.iter().map(|time| format!("{} {}\n", time["name"], time["value"])).collect::<String>());
    sandbox.ok("grep -v AddFunctor fixtures/torch/trace.json > fewer.json");
    assert!(times(0, "fewer.json --baseline fewer.json")[1..].iter().all(|time| all.contains(time)));
    // A run that lacks work would show as a gain.
    assert_eq!(times(3, "fewer.json --baseline fixtures/torch"), Vec::<Value>::new());
}

#[test]
fn diff_puts_causes_first_and_shows_new_findings() {
    let sandbox = Sandbox::new();
    let kernel = &sandbox.json(0, "pmcdump diff fixtures/mi325x fixtures/mi325x-regressed")["kernels"][0];
    let changes = kernel["changes"].as_array().unwrap();
    let cause_of = |metric: &str| &changes.iter().find(|change| change["metric"] == metric).unwrap()["echoes"];
    assert_eq!(changes[0]["metric"], "L2 Cache Hit Rate");
    assert_eq!(cause_of("L2-Fabric Read BW"), "Fabric Read Bytes");

    for (file, scratch) in [("old.csv", 0), ("new.csv", 64)] {
        let rows = ["mine", "__amd_rocclr_copyBuffer"].map(|name| (100_000, format!("{name},{scratch}")));
        sandbox.write_launches(file, "Kernel_Name,Scratch_Per_Workitem", rows);
    }
    assert_snapshot!(sandbox.show(0, "pmcdump diff old.csv new.csv"));
}
